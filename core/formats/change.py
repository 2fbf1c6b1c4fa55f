"""A change, as the source of a `review` loop. It is no file, so the engine completes it from git and the settings."""

from collections.abc import Sequence
from pathlib import Path

from loopboard.core.formats.source import Format, Source
from loopboard.core.model.contract import Plan, Unit
from loopboard.core.model.options import Options

_TICKS = 34  # eight cycles of a review and two tries at a fix, and some to spare


class Change(Format):
    def recognise(self, paths: Sequence[Path]) -> tuple[Path, ...]:
        return ()

    def name(self, paths: Sequence[Path], project: Path) -> str:
        return "review"

    def read(self, paths: Sequence[Path], target: Path) -> Source:
        plan = Plan((Unit("cycle-1", "Cycle 1", "Review the change.", ()),), listed=True)
        return Source("review", plan, _TICKS, defaults=Options(commit=True), finds_assets=False)
