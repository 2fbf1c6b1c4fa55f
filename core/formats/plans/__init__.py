"""The kinds of plan, in the order in which to ask them whether they recognise a path."""

from loopboard.core.formats.plans.checklist import Checklist
from loopboard.core.formats.plans.dcness import Dcness
from loopboard.core.formats.plans.gsd import Gsd
from loopboard.core.formats.plans.plan import PlanFormat
from loopboard.core.formats.plans.prd import Prd
from loopboard.core.formats.plans.ralphex import Ralphex

PLANS: dict[str, PlanFormat] = {
    "gsd": Gsd(),
    "dcness": Dcness(),
    "prd": Prd(),
    "ralphex": Ralphex(),
    "checklist": Checklist(),
}
