"""How a section with no boxes says that it is done: in its heading, or in a `Status:` line."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from loopboard.core.formats.plans import headings, status_line
from loopboard.core.formats.plans.document import Document, Edit
from loopboard.core.formats.plans.headings import Numbered
from loopboard.core.formats.plans.status_line import Status

_DONE = ("done", "complete", "completed")
_PROGRESS = re.compile(
    r"[\W_]*(?:$|not |to.?do|pending|in.progress|plan|blocked|draft|ready|open|wip|started|next|partial|done|complete)",
    re.I,
)
_OPEN = "Not Started"


@dataclass(frozen=True, slots=True)
class HeadingMark:
    numbered: Numbered
    status: Status | None

    @property
    def done(self) -> bool:
        return self.numbered.done or self._status_is_done

    @property
    def _status_is_done(self) -> bool:
        return self.status is not None and (self.status.says(*_DONE) or self.status.value == "✅")

    def marked(self, document: Document) -> Iterator[Edit]:
        if self.done:
            return
        start, text = self._heading(document)
        if self.numbered.box and (box := re.search(r"\[\s\]", text)):
            yield Edit(start + box.start() + 1, start + box.end() - 1, "x")
        elif self.status:
            yield self.status.set("Complete")
        else:
            yield Edit(start + len(text), start + len(text), " (done)")

    def opened(self, document: Document, status_before: str | None) -> Iterator[Edit]:
        start, text = self._heading(document)
        if self.numbered.box.lower() == "[x]":
            box = start + text.index(self.numbered.box) + 1
            yield Edit(box, box + 1, " ")
        ending = headings.DONE_AT_END.search(text, max(0, len(text) - 200))
        opening = headings.DONE_AT_START.match(text, len(text) - len(text.lstrip("# \t")))
        yield from (Edit(start + sign.start(), start + sign.end(), "") for sign in (opening, ending) if sign)
        if self.status and self._status_is_done:
            yield self.status.set(_OPEN if status_before is None else status_before)

    def _heading(self, document: Document) -> tuple[int, str]:
        """Where the heading starts, and its text up to any closing hashes."""
        first = self.numbered.heading.start
        last = first + self.numbered.heading.text.count("\n")  # an underlined heading may be wrapped
        start = document.starts[first]
        text = document.text[start : document.starts[last] + len(document.lines[last])].rstrip()
        bare = text.rstrip("#")
        return start, bare.rstrip() if bare[-1:].isspace() else text


def find(document: Document, numbered: Numbered, lines: Iterable[int]) -> HeadingMark:
    """`lines` are the section's own, outside fences."""
    found = (status for line in lines if (status := status_line.in_markdown(document, line)))
    return HeadingMark(numbered, next((each for each in found if _is_progress(each, document)), None))


def _is_progress(status: Status, document: Document) -> bool:
    """A plan also describes fields and replies, as in "- status: pending | paid" or "Status: 404"."""
    is_bullet = bool(re.match(r"\s*[-*+]\s", document.lines[status.line]))
    if is_bullet and re.search(r"[|`]|, \w+,", status.value):
        return False
    return bool(_PROGRESS.match(status.value)) or not (is_bullet or re.match(r"[\d`'\"]", status.value))
