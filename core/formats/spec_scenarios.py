"""Criteria that a Markdown spec writes as scenarios: OpenSpec's sections, and BMAD's Given, When and Then lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loopboard.core.formats.plans.markdown import Heading, Outline
from loopboard.core.model.text import plain

_SCENARIO = re.compile(r"\W{0,4}scenario\s*[:：]\**\s*(.*)", re.I | re.S)
_REQUIREMENT = re.compile(r"\W{0,4}requirement\s*[:：]", re.I)
_REMOVED = re.compile(r"^\W*removed\s+requirements", re.I)
_GIVEN = re.compile(r"\s*(?:\*\*|__)given:?(?:\*\*|__)", re.I)
_GOES_ON = re.compile(r"\s*(?:[-*+]\s+)?(?:\*\*|__)(?:when|then|and|but):?(?:\*\*|__)", re.I)
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s")
_OTHER_BLOCK = re.compile(r"\s*(?:#{1,6}\s|\*\*[^*]*(?::\*\*|\*\*:|\*\*\s*$)|[-*_]{3,}\s*$|\||>|<!--)")
_LONGEST_REQUIREMENT = 4000  # each of its scenarios carries a copy


class Scenario(NamedTuple):
    lines: range
    title: str
    text: str


def removed(outline: Outline) -> set[int]:
    return outline.lines_of(_REMOVED)


def sections(outline: Outline) -> Iterator[Scenario]:
    """Each `#### Scenario:`, with the requirement that it stands under."""
    requirement: Heading | None = None
    asked = ""
    ends = [heading.start for heading in outline.headings[1:]] + [len(outline.lines)]
    for heading, end in zip(outline.headings, ends, strict=False):
        if _REQUIREMENT.match(heading.text):
            requirement = heading
            asked = f"{heading.text}\n{outline.text(heading.start + 1, end)}".strip()[:_LONGEST_REQUIREMENT]
        elif match := _SCENARIO.match(heading.text):
            is_inside = requirement is not None and heading.start < requirement.end
            if is_inside or heading.level == 4:
                own = f"{heading.text}\n{outline.text(heading.start + 1, heading.end)}".strip()
                text = plain(f"{own}\n\n{asked}" if is_inside else own)
                yield Scenario(range(heading.start, heading.end), match[1].strip("* ") or heading.text, text)


def paragraphs(outline: Outline, within: set[int]) -> Iterator[Scenario]:
    """Each one that opens with `**Given**`, outside a list. Blank lines may stand between its parts."""
    listed = {line for item in outline.items if item.parent is None for line in range(item.start, item.end)}
    lines, skipped = outline.lines, listed | outline.hidden()
    starts = [line for line in sorted(within - skipped) if _GIVEN.match(lines[line])]
    for start, limit in zip(starts, [*starts[1:], len(lines)], strict=False):
        end = start + 1
        for line in range(start + 1, limit):
            text = lines[line]
            follows = line == end and not _OTHER_BLOCK.match(text)
            announced = _BULLET.match(text) and (line == end or lines[end - 1].rstrip().endswith(":"))
            if text.strip() and not (follows or announced or _GOES_ON.match(text)):
                break
            end = line + 1 if text.strip() else end
        text = plain("\n".join(line.strip() for line in lines[start:end] if line.strip()))
        yield Scenario(range(start, end), "", text)
