"""Phases that a plan keeps under a heading such as "Shipped". They are finished, although nothing marks them."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from loopboard.core.formats.plans import headings, unread
from loopboard.core.formats.plans.markdown import Outline
from loopboard.core.model.contract import Unit

_WORK = r"(?:work|phases?|milestones?|stages?|tasks?|steps?|features|items|implementation|project|plan)"
_OVER = r"(?:shipped|completed|done|finished|delivered|archived|released|implemented)"
_WHEN = r"(?: (?:(?:in|on|as of|up to) |v?\d).*|[\W_]*(?:[(—–:]| - ).*)"
_HEADING = re.compile(
    r"[\W\d_]*(?:appendix(?: \w)?\W+)?(?:(?:(?:what(?:['’]s| is| has been| was)? |already |previously |recently )?"
    rf"{_OVER}(?: (?:and|&|/) {_OVER})?(?: {_WORK})?(?: so far)?|{_WORK} {_OVER}|(?:past|previous) {_WORK}"
    rf"|(?:배포 ?|출시 ?)?완료[된한]?(?: ?(?:작업|단계|항목|기능|내역))?){_WHEN}?"
    rf"|(?:(?:{_WORK} |release )?history|archive|change ?log|(?:변경 ?|작업 ?)?이력|히스토리)"
    r"(?:[\W_]*[(—–].*)?)[\W_]*$",
    re.I,
)
_NOT_YET = re.compile(r"\b(?:part(?:ial)?ly|partial|not|none|when|in progress|remaining|next|planned)\b", re.I)


def finished(
    units: Sequence[Unit], starts: Sequence[int], outline: Outline, path: Path, warnings: list[str]
) -> tuple[Unit, ...]:
    """`starts` are the units' lines. Such a unit has no `marks`, and a goal that says where it stands.

    So a worker that moves an open phase there has changed the plan, and the user is asked.
    """
    lines = _phases(outline)
    found = {unit.id: start for unit, start in zip(units, starts, strict=True) if start in lines and not unit.marked}
    has_open_boxes = any(unit.id in found and len(unit.marks) > 1 for unit in units)  # a heading has one mark
    if has_open_boxes or (found and all(unit.marked or unit.id in found for unit in units)):
        what = "tasks that count as finished only because of the heading above them"
        warnings.append(unread.at_lines(path, list(found.values()), what, "If they are work, move them."))
    return tuple(
        structs.replace(unit, marked=True, marks=(), goal=f"{unit.goal}\n\nThe plan lists this as finished.")
        if unit.id in found
        else unit
        for unit in units
    )


def _says_so(heading: str) -> bool:
    return bool(_HEADING.match(heading)) and not _NOT_YET.search(heading)


def _phases(outline: Outline) -> set[int]:
    """Only numbered headings count. A plain open box under "History" may well be work on a feature of that name."""
    title = outline.headings[0] if outline.headings and outline.headings[0].level == 1 else None
    lines: set[int] = set()
    section_end = phase_end = 0
    for heading in outline.headings:
        if heading.start >= section_end:
            section_end = heading.end if heading is not title and _says_so(heading.text[:200]) else 0
        elif heading.start >= phase_end and headings.parse(heading):
            phase_end = heading.end
            lines.update(range(heading.start, heading.end))
    return lines
