"""Numbered headings, such as `Task 3`, `Step 2` or `Phase 1`, and which of them are a file's units."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from loopboard.core.formats.plans import limits
from loopboard.core.formats.plans.markdown import Heading, Outline
from loopboard.core.model.text import one_line


class Kind(IntEnum):
    """The first kind that a file has gives its units."""

    TASK = 1
    STEP = 2
    NUMBER = 3
    PHASE = 4


KINDS = {"task": Kind.TASK, "iteration": Kind.TASK, "step": Kind.STEP}
KINDS |= dict.fromkeys(("phase", "stage", "milestone"), Kind.PHASE)
_FINISHED = r"(?:done|completed?)"
_CHECK_MARK = r"[✅✔✓]\ufe0f?"
_REMARK = r"(?: ?\([^()]{0,80}\))?"
DONE_AT_END = re.compile(
    rf"(?:[ \t\xa0]{{0,8}}[—–-])?[ \t\xa0]{{0,8}}(?:{_CHECK_MARK}(?: ?[*(\[]{{0,2}}{_FINISHED}[*)\]]{{0,2}})?{_REMARK}"
    rf"|[(\[](?:{_CHECK_MARK} ?)?{_FINISHED}(?: ?{_CHECK_MARK})?[)\]]|(?<=[—–-] )(?-i:DONE|COMPLETED?))(?=\**$)",
    re.I,
)
DONE_AT_START = re.compile(rf"{_CHECK_MARK} ?")
_BOX = r"\[[ xX]\]"
_LEAD = rf"(?:(?P<early>{_BOX})|\W){{0,8}}?"
_TAIL = rf"\**\s*(?P<box>{_BOX})?\s*(?P<stop>[:：.)–—-]|(?=[^\w\s])|$)?\**\s*(?P<late>{_BOX})?\s*(?P<title>.*)"
_ID = r"\d\w*+(?:[.-]\d\w*+)*+|[A-Z]{1,3}[.-]?\d\w*+(?:[.-]\d\w*+)*+|(?:[A-Z]|[IVX]{2,5})(?=\**\s*(?:[:：.(–—-]|$))"
_WORDED = re.compile(
    rf"{_LEAD}(?:\d[\d.]*\s+)?(?P<word>{'|'.join(KINDS)})\s+#?(?:(?P<id>{_ID})|(?P<name>[A-Z][\w.-]{{0,8}})(?=:)){_TAIL}",
    re.I,
)
_NUMBERED = re.compile(rf"{_LEAD}(?P<id>\d{{1,4}}(?:\.\d+)+[a-z]?(?!\w)|\d{{1,4}}[a-z]?(?=[.):](?!\d))){_TAIL}", re.I)
_HOLDS_STEPS = re.compile(r"\b(?:phases?|steps|tasks|changes|implementation)\b", re.I)
_ABOUT_CHECKING = re.compile(r"criteria|definition of done|verification|testing", re.I)


@dataclass(frozen=True, slots=True)
class Numbered:
    heading: Heading
    kind: Kind
    word: str  # as in "Task"; empty for a bare number
    id: str
    title: str
    done: bool
    box: str  # "[ ]" or "[x]", if the heading has one
    loose: bool  # nothing parts the number from the title, as in "Phase 1 summary"
    named: bool  # its id is a word, as in "Task Final:"


def parse(heading: Heading) -> Numbered | None:
    text = heading.text
    ending = DONE_AT_END.search(text, max(0, len(text) - 200))
    text = one_line(text[: ending.start()] + text[ending.end() :] if ending else text, limits.LONGEST_CONTEXT)
    if not (match := _WORDED.fullmatch(text) or _NUMBERED.fullmatch(text)):
        return None
    parts = match.groupdict()
    word, box = (parts.get("word") or "").title(), parts["early"] or parts["box"] or parts["late"] or ""
    title = parts["title"].removesuffix("**") if parts["title"].count("**") % 2 else parts["title"]
    return Numbered(
        heading,
        KINDS.get(word.lower(), Kind.NUMBER),
        word,
        parts["id"] or parts["name"],
        title.replace("**", "", title.count("**") % 2).strip(),
        done=bool(ending or DONE_AT_START.match(text)) or box.lower() == "[x]",
        box=box,
        loose=bool(word) and parts["stop"] is None and not box,
        named=not parts["id"],
    )


def numbered(outline: Outline) -> Iterator[Numbered]:
    """Every heading that looks like a task, at any level. A bare number does only where steps are listed."""
    above: list[Heading] = []
    for heading in outline.headings:
        while above and above[-1].level >= heading.level:
            above.pop()
        if found := parse(heading):
            lists_steps = heading.level in (3, 4) and above and _HOLDS_STEPS.search(above[-1].text)
            if found.kind is not Kind.NUMBER or lists_steps:
                yield found
        above.append(heading)


def of_units(outline: Outline, boxes: Sequence[int]) -> list[Numbered]:
    """`boxes` are the lines of the file's list boxes."""
    every = [each for each in numbered(outline) if 2 <= each.heading.level <= 4]
    clear = {(each.kind, each.id) for each in every if not each.loose}

    def counts(each: Numbered) -> bool:
        if each.named:  # "Task list:" is no task, but ralphex takes "Task Final:" for one
            has_boxes = bisect_left(boxes, each.heading.start) < bisect_left(boxes, each.heading.end)
            return each.kind is Kind.TASK and each.heading.level == 3 and has_boxes
        return not (each.loose and (each.kind, each.id) in clear)

    for kind in Kind:
        found = [each for each in every if each.kind is kind and counts(each)]
        if len(found) >= (1 if kind is Kind.TASK else 2):
            return found
    return []


def directly_under(outline: Outline, title: re.Pattern[str], lines: Sequence[int]) -> list[bool]:
    """For each line, whether the nearest heading above it matches."""
    starts = [heading.start for heading in outline.headings]
    matches = [False, *(bool(title.search(heading.text)) for heading in outline.headings)]
    return [matches[bisect_right(starts, line)] for line in lines]


def only_check(outline: Outline, boxes: Sequence[int]) -> bool:
    """Do these boxes only say how to check the work? If not, they are the work."""
    return all(directly_under(outline, _ABOUT_CHECKING, boxes))
