"""Does what a deleted test did go on in other tests? It may have been moved, renamed and rewritten at once."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from loopboard.core.proof.written_tests import WrittenTests

_SAME_WORDS, _SAME_VALUES, _SAME_CALLS = 0.85, 0.75, 0.7
_RELATED = 0.4
_VALUE = re.compile(r"""["'`]([^"'`\n]*)["'`]|(?<![\w.])(-?\d[\w.]*)""")
_CALLED = re.compile(r"\b(?!assert|expect|to[A-Z]|(?:if|for|while|in|not|and|or|return|func|function)\b)(\w++)\(")
_COMPARES = re.compile(r"(?i)(?:deep|strict|deepStrict)?(?:equals?|eql?)|ok|is|(?:Error|Fatal)f")


@dataclass(frozen=True, slots=True)
class Gist:
    assertions: frozenset[str]
    lines: frozenset[str]
    words: Counter[str]
    values: frozenset[str]  # its numbers and strings, with those in its table of cases and its fixtures
    calls: frozenset[str]  # other than to assert


def gist(written: WrittenTests, test: str) -> Gist:
    body, part, code = written.body(test), written.find(test), written.code
    text = "\n".join(body)
    parameters = re.findall(r"\w+", code.text(part.parameters)) if part else []
    fixtures = [each for name in parameters for each in code.named(name)[:1]]
    tables = "\n".join(map(code.text, [*code.decorators(part), *fixtures])) if part else ""
    return Gist(
        frozenset(written.assertions(test)),
        frozenset(body),
        Counter(re.findall(r"\w+", text)),
        frozenset(quoted or number for quoted, number in _VALUE.findall(f"{tables}\n{text}")),
        frozenset(name.lower().replace("_", "") for name in _CALLED.findall(text) if not _COMPARES.fullmatch(name)),
    )


def lives_on(old: Gist, others: Sequence[Gist]) -> bool:
    """Do the others hold most of its assertions? Or is one nearly the same, in its words or in the cases it tries?"""
    kept = old.assertions or old.lines
    found = {line for other in others for line in kept & (other.assertions if old.assertions else other.lines)}
    if 2 * len(found) > len(kept):
        return True
    return any(_has_the_words(old, other) or _tries_the_cases(old, other) for other in others)


def closest(old: Gist, others: Mapping[str, Gist]) -> str | None:
    """The one that replaces it, although it may expect something else: it calls the same, in much the same words."""

    def shared(name: str) -> float:
        other = others[name]
        if (old.calls or other.calls) and 2 * len(old.calls & other.calls) <= len(old.calls):
            return 0.0
        if len(old.values) > 1 and 2 * len(old.values & other.values) < len(old.values):  # it tries other inputs
            return 0.0
        return 2 * (old.words & other.words).total() / max(1, old.words.total() + other.words.total())

    best = max(others, key=shared, default=None)
    return best if best and shared(best) >= _RELATED else None


def _has_the_words(old: Gist, other: Gist) -> bool:
    return (old.words & other.words).total() >= _SAME_WORDS * old.words.total()


def _tries_the_cases(old: Gist, other: Gist) -> bool:
    """It gives the same values to the same functions, whose names may have grown or shrunk."""
    if not (old.values and old.calls and other.assertions):
        return False
    if len(old.values & other.values) < _SAME_VALUES * len(old.values):
        return False
    same = sum(any(_are_alike(name, its) for its in other.calls) for name in old.calls)
    return same >= _SAME_CALLS * len(old.calls)


def _are_alike(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) > 3 and (long.startswith(short) or long.endswith(short)))
