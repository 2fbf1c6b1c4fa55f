"""The kinds of file that a loop can come from. A new one is a module and a line in this table."""

import os
from pathlib import Path

from loopboard.core.formats.loop_md import LoopMd
from loopboard.core.formats.plan_file import PlanFile
from loopboard.core.formats.source import Format

# In the order in which they are tried.
FORMATS: dict[str, Format] = {
    "loop": LoopMd(),
    "gsd": PlanFile("gsd"),
    "dcness": PlanFile("dcness", keeps_marks=False, stacked=True),
    "prd": PlanFile("prd"),
    "ralphex": PlanFile("ralphex"),
    "checklist": PlanFile("checklist"),
}


def found_in(project: Path) -> list[str]:
    """The sources in a project's usual places, as they would be typed here."""
    return list(dict.fromkeys(os.path.relpath(path) for kind in FORMATS.values() for path in kind.find(project)))
