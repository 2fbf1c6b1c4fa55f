"""Markdown with one heading for each task: superpowers, Claude Code's plan mode, and phased plans."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from loopboard.core.formats.plans import (
    boxes,
    execplan,
    folders,
    heading_marks,
    headings,
    limits,
    listfile,
    manual,
    notes,
)
from loopboard.core.formats.plans.boxes import Box
from loopboard.core.formats.plans.document import Document
from loopboard.core.formats.plans.headings import Kind, Numbered
from loopboard.core.formats.plans.listfile import ListFile, Task
from loopboard.core.formats.plans.markdown import Outline
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import plain

_PLACES = ("docs/plans/*.md", "docs/superpowers/plans/*.md", ".claude/plans/*.md", "PLAN.md")
_HINT = re.compile(rf"(?:{'|'.join(headings.KINDS)})\s|###", re.I)
_QUOTES_A_BOX = re.compile(r"(?<![\w\]])\[[ xX]\]")
_NO_WORK = re.compile(
    r"^\W*+(?:$|(?:status|depends(?: on)?)\W{0,3}:)|:[*_\s]{0,4}$", re.I
)  # a rule, a label or a lead-in


class Tasks(ListFile):
    def recognise(self, paths: Sequence[Path]) -> tuple[Path, ...] | None:
        path = folders.one_file(paths, folders.LIST_NAMES)
        if not path or path.suffix.lower() not in listfile.SUFFIXES:
            return None
        try:
            document = Document(path)
            if not _HINT.search(document.text):
                return None
            outline = listfile.outline_of(document)
        except BadInput:
            return None  # the checklist reader claims it, and gives the same error
        if execplan.progress(outline):
            return None
        lines = [box.item.start for box in boxes.find(document, outline)]
        found = headings.of_units(outline, lines)
        is_plan = found and (found[0].kind is Kind.TASK or headings.only_check(outline, lines))
        return (path,) if is_plan and self.claims(found) else None

    def claims(self, found: Sequence[Numbered]) -> bool:
        return True

    def find(self, project: Path) -> list[Path]:
        return [path for path in folders.matching(project, _PLACES) if self.recognise([path])]

    def tasks(self, document: Document) -> tuple[Outline, list[Task]]:
        outline = listfile.outline_of(document)
        every = boxes.find(document, outline)
        by_line = {box.item.start: box for box in every}
        found = headings.of_units(outline, list(by_line))
        limits.at_most(limits.MOST_UNITS, len(found), "units", document.path)
        starts = [each.heading.start for each in found]
        hidden, aside = outline.hidden(), notes.sections(outline)
        for_a_person = manual.sections(outline)
        no_text = for_a_person | {heading.start for heading in outline.headings}
        no_text |= {line for box in every if box.manual for line in range(box.item.start, box.item.end)}
        tasks: list[Task] = []
        groups: list[tuple[Numbered, range]] = []
        for index, each in enumerate(found):
            inner = found[index + 1 : bisect_left(starts, each.heading.end)]
            spans = _own_lines(each, inner)
            own = [by_line[line] for span in spans for line in span if line in by_line]
            groups = [group for group in groups if group[0].heading.end > each.heading.start]
            if inner and not own:
                groups.append((each, spans[0]))
                continue
            above = tuple(span for _, span in groups)
            if own:
                task = _boxed(each, own, spans, above)
                text = (outline.lines[line] for span in spans for line in span if line not in no_text)
                is_manual = all(box.manual for box in own) and manual.names_no_work(
                    task.title, has_text=_says_more(text)
                )
            else:
                task, is_manual = _bare(document, each, above, hidden, aside), each.heading.start in for_a_person
            tasks.append(replace(task, is_manual=is_manual))
        return outline, tasks


def _says_more(lines: Iterable[str]) -> bool:
    return any(not (_NO_WORK.search(line) or notes.is_note(line)) for line in lines)


def _required(own: Sequence[Box]) -> Sequence[Box]:
    # A box that quotes checkbox syntax describes the format, and ralphex does not wait for it.
    return [box for box in own if not box.optional and not _QUOTES_A_BOX.search(box.text)] or own


def _own_lines(section: Numbered, inner: Sequence[Numbered]) -> tuple[range, ...]:
    spans, start = [], section.heading.start
    for heading in (each.heading for each in inner):
        if heading.start >= start:
            spans.append(range(start, heading.start))
            start = heading.end
    return (*spans, range(start, section.heading.end))


def _titles(section: Numbered) -> tuple[str, str]:
    name = f"{section.word or 'Step'} {section.id}"
    return section.title or name, f"{name}: {section.title or name}"


def _boxed(section: Numbered, own: Sequence[Box], spans: tuple[range, ...], above: tuple[range, ...]) -> Task:
    title, headline = _titles(section)
    needed = _required(own)
    done = all(box.ticked for box in needed)
    goal = f"{headline}\n\n{boxes.quoted(box for box in own if not box.manual)}"
    is_built = boxes.only_a_person_is_left(needed)
    return Task(section.id, title, goal, spans, boxes.persons_last(own), needed, done, above=above, is_built=is_built)


def _bare(document: Document, section: Numbered, above: tuple[range, ...], hidden: set[int], aside: set[int]) -> Task:
    """With no boxes, the text itself says what to build. Its status and its notes may still change."""
    title, headline = _titles(section)
    span = range(section.heading.start, section.heading.end)
    mark = heading_marks.find(document, section, (line for line in span if line not in hidden))
    body = span[1 + section.heading.text.count("\n") :]
    noted = {line for line in body if line in aside or (line not in hidden and notes.is_note(document.lines[line]))}
    noted |= {mark.status.line} if mark.status else set()
    text, remarks = (
        plain("\n".join(document.lines[line] for line in body if (line in noted) is wanted)).strip()
        for wanted in (False, True)
    )
    goal = f"{headline}\n\n{text}".strip()
    return Task(section.id, title, goal, (span,), (), (), mark.done, heading=mark, remarks=remarks, above=above)
