"""ralphex plans. A unit is a `### Task N: title` section, done when its boxes are ticked."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

from loopboard.core.formats.plans import boxes, checklist, folders, limits, listfile
from loopboard.core.formats.plans.document import Document
from loopboard.core.formats.plans.listfile import ListFile, Task
from loopboard.core.formats.plans.markdown import Heading, Outline
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import one_line

_TASK = re.compile(
    r"\W{0,8}(?:Task|Iteration)\s+(\d\w*(?:[.-]\d\w*)*|[A-Z][\w.-]{0,8}(?=:))\**\s*(?:[:：.–—-]|\(|$)\**\s*(.*)", re.I
)
_DONE = re.compile(r"(?:[✅✔✓]\ufe0f?|[(\[](?:done|completed?)[)\]])$", re.I)
_HINT = re.compile(r"###[^\r\n]{0,12}(?:Task|Iteration)\s", re.I)
_QUOTES_A_BOX = re.compile(r"(?<![\w\]])\[[ xX]\]")


class Ralphex(ListFile):
    def recognise(self, paths: Sequence[Path]) -> tuple[Path, ...] | None:
        path = folders.one_file(paths, checklist.NAMES)
        if not path or path.suffix.lower() not in listfile.SUFFIXES:
            return None
        try:
            document = Document(path)
            found = _HINT.search(document.text) and any(map(_match, listfile.outline_of(document).headings))
        except BadInput:
            return None  # the checklist reader claims it, and gives the same error
        return (path,) if found else None

    def find(self, project: Path) -> list[Path]:
        return [path for path in folders.matching(project, ["docs/plans/*.md"]) if self.recognise([path])]

    def tasks(self, document: Document) -> tuple[Outline, list[Task]]:
        outline = listfile.outline_of(document)
        every = boxes.find(document, outline)
        lines = [box.item.start for box in every]
        borders = [heading for heading in outline.headings if heading.level < 3 or _match(heading)]
        ends = [heading.start for heading in borders[1:]] + [len(document.lines)]
        tasks = []
        for heading, end in zip(borders, ends, strict=False):
            if not (match := _match(heading)):
                continue
            own = every[bisect_left(lines, heading.start) : bisect_left(lines, end)]
            # A box that quotes checkbox syntax describes the format, and ralphex does not wait for it.
            required = [box for box in own if not box.optional and not _QUOTES_A_BOX.search(box.text)] or own
            title = _DONE.sub("", match[2]).strip() or f"Task {match[1]}"
            goal = f"Task {match[1]}: {title}\n\n{boxes.quoted(own)}".strip()
            marked = bool(own) and all(box.ticked for box in required)
            tasks.append(Task(match[1], title, goal, heading.start, end, own, required, marked))
        return outline, tasks


def _match(heading: Heading) -> re.Match[str] | None:
    return _TASK.fullmatch(one_line(heading.text, limits.LONGEST_CONTEXT)) if heading.level == 3 else None
