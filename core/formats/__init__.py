"""The kinds of file that a loop can come from. A new one is a module and a line in this table."""

import os
from pathlib import Path

from loopboard.core.formats.loop_md import LoopMd
from loopboard.core.formats.plan_file import PlanFile
from loopboard.core.formats.source import Format
from loopboard.core.formats.spec import Spec

SPEC = "spec"  # any Markdown file could be one, so it is never guessed
CHANGE = "change"  # not a file at all, but what git says has changed
# In the order in which they are tried.
FORMATS: dict[str, Format] = {
    "loop": LoopMd(),
    "gsd": PlanFile("gsd"),
    "dcness": PlanFile("dcness", keeps_marks=False, stacked=True),
    "prd": PlanFile("prd"),
    "ralphex": PlanFile("ralphex"),
    "checklist": PlanFile("checklist"),
    SPEC: Spec(),
}


def found_in(project: Path) -> list[str]:
    """The sources in a project's usual places, as they would be typed here."""
    kinds = (kind for name, kind in FORMATS.items() if name != SPEC)
    return list(dict.fromkeys(os.path.relpath(path) for kind in kinds for path in kind.find(project)))
