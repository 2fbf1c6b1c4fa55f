"""Markdown checklists: spec-kit, Kiro, OpenSpec and plain lists. A unit is a box that lies within no other."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from loopboard.core.formats.plans import boxes, execplan, folders, headings, limits, listfile, manual
from loopboard.core.formats.plans.boxes import Box
from loopboard.core.formats.plans.document import Document
from loopboard.core.formats.plans.listfile import ListFile, Task
from loopboard.core.formats.plans.markdown import Outline
from loopboard.core.model.errors import BadInput

_PLACES = ("specs/*/tasks.md", ".kiro/specs/*/tasks.md", "openspec/changes/*/tasks.md", *folders.LIST_NAMES)
_MAYBE = ("PLAN.md", "TODO.md")  # often prose
_LABEL = re.compile(
    r"(?P<bold>\*{1,3}|_{1,2}|`)?\[?(?P<label>T-?\d+(?:\.\d+)*[a-z]?|CHK\d+|\d+(?:\.\d+)+[a-z]?|\d+(?=\.)"
    r"|[A-Z]{1,6}\d*(?:[.-]\d+)+(?:-?[a-z])?(?=[*_`]* ?[:：])|[A-Z]{1,3}\d+(?:-\d{1,3})+(?:-?[a-z])?)"
    r"\]?[.:：]?(?P<end>(?P=bold))? ?[:：]?(?:\s+|(?<=：))(?:[-–—]\s+)?(?=\S)"
)
_TAGS = re.compile(r"(?:\[(?:P|US\d+)\]\s+)*")
_PHASE = re.compile(r"\W*(?:phase|stage|milestone) \w{1,4}\b", re.I)
_CRITERIA = re.compile(r"criteria|definition of done", re.I)
_UNINDENTED = re.compile(r"^[-*+] \[[ xX]\]", re.M)


class Checklist(ListFile):
    def recognise(self, paths: Sequence[Path]) -> tuple[Path, ...] | None:
        path = folders.one_file(paths, folders.LIST_NAMES)
        return (path,) if path and path.suffix.lower() in listfile.SUFFIXES else None

    def find(self, project: Path) -> list[Path]:
        maybe = [path for name in _MAYBE if (path := project / name).is_file()]
        return folders.matching(project, _PLACES) + [path for path in maybe if _has_boxes(path)]

    def tasks(self, document: Document) -> tuple[Outline, list[Task]]:
        # A rough count, to refuse before the slow part.
        limits.at_most(limits.MOST_UNITS, len(_UNINDENTED.findall(document.text)), "units", document.path)
        outline = listfile.outline_of(document)
        families: list[list[Box]] = []
        every = boxes.find(document, outline)
        if progress := execplan.progress(outline):
            every = [box for box in every if box.item.start in progress]
            every = [replace(box, text=execplan.without_timestamp(box.text)) for box in every]
        for box in every:
            if box.depth:
                families[-1].append(box)
            else:
                families.append([box])
        # Indented boxes outside any list are an example in a code block, unless there are no others.
        listed = [family for family in families if not _is_indented_code(family[0], document)]
        listed = listed or families
        are_criteria = headings.directly_under(outline, _CRITERIA, [family[0].item.start for family in listed])
        listed = [family for family, skip in zip(listed, are_criteria, strict=True) if not skip] or listed
        return outline, [_task(family) for family in listed]


def _is_indented_code(box: Box, document: Document) -> bool:
    return box.item.parent is None and document.lines[box.item.start].startswith(("    ", "\t"))


def _task(family: list[Box]) -> Task:
    own = family[0]
    label, title = "", own.text
    if match := _LABEL.match(title):
        label, title = match["label"], title[match.end() :]
        if match["bold"] and not match["end"]:
            title = title.replace(match["bold"], "", 1)
    tags = _TAGS.match(title)
    title = _TAGS.sub("", title, count=1) or title
    required = [own, *(box for box in family[1:] if not box.optional)]
    # A box is work in itself, unless it only names a phase, or a check.
    holds_only_checks = len(family) > 1 and all(box.manual for box in family[1:])
    is_manual = own.manual or (holds_only_checks and manual.names_no_work(title, has_text=not _PHASE.match(title)))
    return Task(
        label,
        title,
        boxes.quoted(box for box in family if not box.manual),
        (range(own.item.start, own.item.end),),
        boxes.persons_last(family),
        required,
        own.ticked,
        own.optional,
        parallel=bool(tags and "[P]" in tags[0]),
        is_manual=is_manual,
        is_built=not own.ticked and boxes.only_a_person_is_left(required[1:]),
    )


def _has_boxes(path: Path) -> bool:
    try:
        return bool(_UNINDENTED.search(Document(path).text))
    except BadInput:
        return False
