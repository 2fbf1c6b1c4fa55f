"""A line of code as it is shown, and which of its words differ from the line that it replaces."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from loopboard.core.model.diff import ADDED, REMOVED, DiffLine

_WORD = re.compile(r"\w+|\s+|.")
_LONGEST, _MOST_LINES, _LEAST_LIKENESS = 400, 20, 0.5
# Python takes these for printable: Hangul fillers, and the variation selectors that no emoji needs.
_INVISIBLE = re.compile("[\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0d\U000e0100-\U000e01ef]")


@lru_cache(maxsize=4)  # each row of a wrapped line asks
def shown(text: str) -> str:
    """A character that a terminal would act on, or not show, becomes its escape, so that no code can hide."""
    if not text.isprintable():
        text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text.expandtabs(4))
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text)


def changed_words(lines: Sequence[DiffLine], at: int) -> list[tuple[int, int]]:
    """Each stretch of characters. None, if no line on the other side is much like it."""
    text = shown(lines[at].text)
    if len(text) > _LONGEST:
        return []
    words, best, most = _WORD.findall(text), None, _LEAST_LIKENESS
    for other in _other_side(lines, at):
        if len(other.text) <= _LONGEST:
            matcher = SequenceMatcher(None, words, _WORD.findall(shown(other.text)), autojunk=False)
            if matcher.quick_ratio() > most and (likeness := _likeness(matcher, words)) > most:
                best, most = matcher, likeness
    found = []
    for how, start, end, _, _ in best.get_opcodes() if best else ():
        if how != "equal" and end > start:
            first = len("".join(words[:start]))
            found.append((first, first + len("".join(words[start:end]))))
    return found


def _likeness(matcher: "SequenceMatcher[str]", words: list[str]) -> float:
    """Lines that share only their spaces are not alike."""
    shares_a_word = any(
        "".join(words[start : start + size]).strip() for start, _, size in matcher.get_matching_blocks()
    )
    return matcher.ratio() if shares_a_word else 0.0


def _other_side(lines: Sequence[DiffLine], at: int) -> list[DiffLine]:
    """The lines near the same place among those that it replaces, or that replace it."""
    sign = lines[at].sign
    step, other = (1, ADDED) if sign == REMOVED else (-1, REMOVED)
    own_edge = _edge(lines, at, step, sign)
    if own_edge is None or not 0 <= own_edge + step < len(lines) or lines[own_edge + step].sign != other:
        return []
    other_edge, far_edge = _edge(lines, own_edge + step, step, other), _edge(lines, at, -step, sign)
    if other_edge is None or far_edge is None:
        return []
    others = lines[min(own_edge + step, other_edge) : max(own_edge + step, other_edge) + 1]
    place = min(at - min(own_edge, far_edge), len(others) - 1)
    return list(others[max(0, place - 1) : place + 2])


def _edge(lines: Sequence[DiffLine], at: int, step: int, sign: str) -> int | None:
    """The last line with this sign in that direction. None if it is far away: such a block is a rewrite."""
    for _ in range(_MOST_LINES):
        if not 0 <= at + step < len(lines) or lines[at + step].sign != sign:
            return at
        at += step
    return None
