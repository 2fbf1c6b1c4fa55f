"""`--goal TEXT --verify CMD`: an `until` loop with no file."""

import hashlib
import re

from loopboard.core.formats.source import Source
from loopboard.core.model.contract import Plan, Unit
from loopboard.core.model.text import one_line

DEFAULT_TICKS = 15
_LONGEST_NAME = 32


def name(goal: str) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", goal.lower()))
    if 0 < len(slug) <= _LONGEST_NAME:
        return slug
    # Two long goals may start alike, and must still be two loops.
    return f"{slug[: _LONGEST_NAME - 4].rpartition('-')[0] or slug[:20] or 'goal'}-{gene(goal)[:4]}"


def read(goal: str, loop: str) -> Source:
    unit = Unit(loop, one_line(goal), goal, checks=())
    return Source("until", Plan((unit,), gene=gene(goal)), DEFAULT_TICKS)


def gene(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
