"""The text of a BMAD story: a file of its own, or a section of `epics.md`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from loopboard.core.formats.plans import boxes, frontmatter, listfile, markdown, status_line
from loopboard.core.formats.plans.boxes import Box
from loopboard.core.formats.plans.document import Document, Edit
from loopboard.core.formats.plans.status_line import Status
from loopboard.core.model.text import one_line, plain

DONE = ("done", "review")
HEADING = re.compile(r"^\W{0,4}story\s+(\d+[a-z]?)[.-](\d+[a-z]?(?:\.\d+)?)\b[\s:：.—–*-]*(.*)", re.I)
_EPIC = re.compile(r"\W{0,4}epic\s+(\d+[a-z]?)\b", re.I)
_TASKS = re.compile(r"^\W*tasks\b(?:\W*(?:and\W*)?subtasks)?\W*$", re.I)
_ASKED = re.compile(r"^\W*(?:(?:user )?story|acceptance criteria.*)\W*$", re.I)


@dataclass(frozen=True, slots=True)
class Story:
    title: str
    goal: str
    guidance: str = ""
    status: Status | None = None
    boxes: Sequence[Box] = ()

    @property
    def is_done(self) -> bool:
        return self.status is not None and is_done(self.status)

    def marked(self) -> Iterator[Edit]:
        if self.status and not self.is_done:
            yield self.status.set("review")
        yield from (box.set("x") for box in self.boxes if not box.ticked)


def is_done(status: Status) -> bool:
    return status.says(*DONE, "ready-for-review") or status.value.lower() == "ready for review"


def read(document: Document) -> Story:
    """Its developer writes notes into it, so only the story, its criteria and its tasks are what it asks for."""
    outline = listfile.outline_of(document)
    first = outline.headings[0].text if outline.headings else ""
    title = one_line(match[3].strip("* ") if (match := HEADING.match(first)) else first)
    asked, tasks = outline.lines_of(_ASKED), outline.lines_of(_TASKS)
    own = [box for box in boxes.find(document, outline) if box.item.start in tasks]
    quoted = {line for box in own for line in range(box.item.start, box.item.start + box.length)}
    status = _status(document, outline)
    lines = {
        at: text for at, text in enumerate(document.lines) if at not in quoted and not (status and at == status.line)
    }
    terms, rest = (
        plain("\n".join(text for at, text in lines.items() if (at in asked) is wanted)).strip()
        for wanted in (True, False)
    )
    # Only its tasks keep their boxes, since marks are put back by the boxes that the goal quotes.
    terms = re.sub(r"(?m)^([ \t]*[-*+] )\[ \] ", r"\1", markdown.unticked(terms))
    return Story(title, "\n\n".join(filter(None, (title, terms, boxes.quoted(own)))), rest, status, own)


def in_epics(document: Document) -> tuple[dict[tuple[str, str], Story], dict[str, str]]:
    """The stories by their numbers, and the titles of the epics."""
    outline = listfile.outline_of(document)
    stories = {}
    for section in outline.sections(HEADING):
        epic, number, title = HEADING.findall(section.text)[0]
        text = markdown.unticked(plain(outline.text(section.start + 1, section.end)))
        stories[epic.lower(), number.lower()] = Story(
            one_line(title.strip("* ")), f"{one_line(title)}\n\n{text}".strip()
        )
    return stories, {m[1].lower(): one_line(each.text) for each in outline.headings if (m := _EPIC.match(each.text))}


def _status(document: Document, outline: markdown.Outline) -> Status | None:
    """Near the top, as a line, as a key of the frontmatter, or as a section of one line."""
    hidden, head = outline.hidden(), frontmatter.span(document.lines)
    sections = (each for each in outline.headings if each.text.strip("*: ").lower() == "status")
    end = next((each.start for each in outline.headings if _TASKS.search(each.text)), len(document.lines))
    for line in (line for line in range(head.stop, end) if line not in hidden):
        if status := status_line.in_markdown(document, line):
            return status
    for line in (line for each in sections for line in range(each.start + 1, each.end)):
        if value := document.lines[line].strip():
            return Status(line, document.starts[line] + document.lines[line].index(value), value)
    return next((status_line.in_yaml(document, at) for at in head if document.lines[at].startswith("status:")), None)
