"""Codex's ExecPlans. They are checklists whose tasks are the boxes under Progress."""

import re

from loopboard.core.formats.plans.markdown import Outline
from loopboard.core.model.text import plain

_TITLED = r"(?:^[\W\d_]*|[(（])(?:{})[\W_]*(?:[(（].*)?$"  # a translation may come before or after it
_PROGRESS = re.compile(_TITLED.format("progress|진행 ?상황"), re.I)
_BOTH = r"validation (?:and|&|/) acceptance\b.*|검증 ?(?:및|과) ?(?:수용|인수).*"
_VALIDATION = re.compile(_TITLED.format(f"{_BOTH}|validation|acceptance(?: criteria)?"), re.I)
_OWN_SECTIONS = re.compile(
    _TITLED.format(rf"{_BOTH}|(?:decision log|surprises (?:and|&) discoveries|outcomes (?:and|&) retrospective).*"),
    re.I,
)
_TIME = r"(?:[T ,]{1,2}[\dHMX]{1,2}:[\dHMX:.]{2,12} ?(?:[AP]M ?)?(?:Z|[A-Z]{2,5}\b)? ?(?:[+-][\d:]{1,5})?| UTC|Z)?"
_DATE = rf"[\dY]{{4}}[-/.][\dMX]{{2}}[-/.][\dDX]{{2}}{_TIME}"
_TIMESTAMP = re.compile(rf"[*_`]{{0,2}}(?:[(\[]{_DATE}[^()\[\]]{{0,200}}[)\]]|{_DATE})[*_`]{{0,2}}[\s:—–-]+(?=\S)")


def progress(outline: Outline) -> set[int]:
    """The lines that hold its tasks. Empty if it is no ExecPlan."""
    lines = outline.lines_of(_PROGRESS) if any(outline.sections(_OWN_SECTIONS)) else set()
    return lines if _boxes(outline, lines) else set()


def criteria(outline: Outline) -> tuple[str, ...]:
    tasks = progress(outline)
    return _boxes(outline, outline.lines_of(_VALIDATION) - tasks) if tasks else ()


def no_tasks(outline: Outline) -> set[int]:
    """Lines that only look like tasks: its criteria, and the milestones that Progress divides into steps."""
    return outline.lines_of(_VALIDATION) | {each.start for each in outline.headings} if progress(outline) else set()


def _boxes(outline: Outline, lines: set[int]) -> tuple[str, ...]:
    texts = (item.text for item in outline.items if item.start in lines)
    return tuple(" ".join(plain(text[3:]).split()) for text in texts if text.startswith("[ ] "))


def without_timestamp(text: str) -> str:
    """A timestamp comes with a tick, so it is no part of the task."""
    return text[stamp.end() :] if (stamp := _TIMESTAMP.match(text)) else text
