"""The user's own regular expressions. They meet text from workers and checks, so each search has a time limit."""

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from loopboard.core.model.text import one_line

if TYPE_CHECKING:
    from regex import Match

PATIENCE = 2.0  # seconds of CPU
_MOST_REPEATS = 100_000


class Unusable(Exception):
    """Says what is wrong with a pattern, in words for the user."""


def require_valid(pattern: str) -> None:
    """The syntax is that of Python's `re`."""
    try:
        re.compile(pattern)
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise Unusable(f"is not a valid regular expression: {error}") from None
    # `regex` writes counted repeats out in memory, before its time limit applies.
    counts = [(bool(group), int(count)) for group, count in re.findall(r"(\)?)\{0*([1-9][0-9]{0,11})", pattern)]
    single = max((count for group, count in counts if not group), default=1)
    if single * math.prod(count for group, count in counts if group) > _MOST_REPEATS:
        raise Unusable(f"repeats a part more than {_MOST_REPEATS:,} times")


def matches(pattern: str, text: str, *, any_case: bool = False) -> Iterator["Match[str]"]:
    """`^` and `$` match at each line. The time limit is for all matches together."""
    import regex  # late: few loops have a pattern, and `re` cannot be given a limit

    try:
        yield from regex.finditer(pattern, text, regex.M | (regex.I if any_case else 0), timeout=PATIENCE)
    except (TimeoutError, MemoryError):
        raise Unusable(f"`{one_line(pattern, 60)}` was stopped after {PATIENCE:g} seconds; simplify it") from None
    except (regex.error, ValueError, RecursionError) as error:
        raise Unusable(f"`{one_line(pattern, 60)}` cannot be used: {error}") from None
