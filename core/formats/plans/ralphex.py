"""ralphex plans: those with a `### Task N: title` section. They are read as any plan with task headings is."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from loopboard.core.formats.plans import boxes, limits, listfile, tasks
from loopboard.core.formats.plans.document import Document
from loopboard.core.formats.plans.headings import Kind, Numbered
from loopboard.core.formats.plans.listfile import Task
from loopboard.core.formats.plans.markdown import Heading, Outline
from loopboard.core.model.text import one_line

_TASK = re.compile(
    r"\W{0,8}(?:Task|Iteration)\s+(\d\w*(?:[.-]\d\w*)*|[A-Z][\w.-]{0,8}(?=:))\**\s*(?:[:：.–—-]|\(|$)\**\s*(.*)", re.I
)
_DONE = re.compile(r"(?:[✅✔✓]\ufe0f?|[(\[](?:done|completed?)[)\]])$", re.I)


class Ralphex(tasks.Tasks):
    def claims(self, found: Sequence[Numbered]) -> bool:
        return any(each.kind is Kind.TASK and each.heading.level == 3 for each in found)

    def tasks(self, document: Document) -> tuple[Outline, list[Task]]:
        return _in_first_edition(document) if self.first_edition else super().tasks(document)


def _in_first_edition(document: Document) -> tuple[Outline, list[Task]]:
    """Only level 3 holds tasks, each runs up to the next, and one with no box takes no mark."""
    outline = listfile.outline_of(document)
    every = boxes.find(document, outline, wrapped_at=0)
    lines = [box.item.start for box in every]
    borders = [heading for heading in outline.headings if heading.level < 3 or _match(heading)]
    ends = [heading.start for heading in borders[1:]] + [len(document.lines)]
    found = []
    for heading, end in zip(borders, ends, strict=False):
        if not (match := _match(heading)):
            continue
        own = every[bisect_left(lines, heading.start) : bisect_left(lines, end)]
        required = tasks.required(own)
        title = _DONE.sub("", match[2]).strip() or f"Task {match[1]}"
        goal = f"Task {match[1]}: {title}\n\n{boxes.quoted(own)}".strip()
        marked = bool(own) and all(box.ticked for box in required)
        found.append(Task(match[1], title, goal, (range(heading.start, end),), own, required, marked))
    return outline, found


def _match(heading: Heading) -> re.Match[str] | None:
    return _TASK.fullmatch(one_line(heading.text, limits.LONGEST_CONTEXT)) if heading.level == 3 else None
