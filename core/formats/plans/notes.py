"""Parting what a plan asks for from the progress that people and workers record in it."""

import re

from loopboard.core.formats.plans.markdown import Outline, unticked
from loopboard.core.model.text import plain

_WORDS = r"(?:(?:implementation|completion|worker) )?(?:notes?|progress|status|log|done|completed)|진행 ?\w*|메모|상태"
_NOTE = re.compile(rf"[\s>*+_-]*(?:{_WORDS})[*_]*(?: \([^)]*\))?:", re.I)
_NOTES = re.compile(rf"^\W*(?:{_WORDS})(?: log| notes)?\W*$", re.I)


def part(outline: Outline, start: int) -> tuple[str, str]:
    """The terms from this line on, and the notes among them."""
    aside = sections(outline)
    code = {line for fence in outline.fences for line in fence}
    terms: list[str] = []
    notes: list[str] = []
    for number, line in enumerate(outline.lines[start:], start):
        if number in aside or (number not in code and _NOTE.match(line)):
            notes.append(line)
        elif number in code or line.strip() or (terms and terms[-1]):
            terms.append(line.rstrip())
    return unticked(plain("\n".join(terms))).strip(), plain("\n".join(notes)).strip()


def sections(outline: Outline) -> set[int]:
    """The lines under headings such as "Notes" or "Progress"."""
    return outline.lines_of(_NOTES)


def is_note(text: str) -> bool:
    return bool(_NOTE.match(text))
