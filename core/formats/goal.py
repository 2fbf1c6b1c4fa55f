"""`--goal TEXT --verify CMD`: an `until` loop with no file."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from loopboard.core.formats.source import Format, Source
from loopboard.core.model.contract import Plan, Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.options import Options
from loopboard.core.model.text import one_line

DEFAULT_TICKS = 15
_LONGEST_NAME = 32


def name(goal: str) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", goal.lower()))
    if 0 < len(slug) <= _LONGEST_NAME:
        return slug
    # Two long goals may start alike, and must still be two loops.
    return f"{slug[: _LONGEST_NAME - 4].rpartition('-')[0] or slug[:20] or 'goal'}-{gene(goal)[:4]}"


@dataclass(frozen=True, slots=True)
class Goal(Format):
    options: Options

    @property
    def _text(self) -> str:
        return self.options.goal or ""

    def recognise(self, paths: Sequence[Path]) -> tuple[Path, ...]:
        if paths:
            raise BadInput("both a file and --goal were given", "Give one: a file has its own goals.")
        if not self._text.strip():
            raise BadInput("--goal is empty", "Say what must be true at the end.")
        return ()

    def name(self, paths: Sequence[Path], project: Path) -> str:
        return name(self._text)

    def read(self, paths: Sequence[Path], target: Path) -> Source:
        unit = Unit(self.options.name or name(self._text), one_line(self._text), self._text, checks=())
        return Source("until", Plan((unit,), gene=gene(self._text)), DEFAULT_TICKS)


def gene(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
