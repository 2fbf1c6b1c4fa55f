"""An idea or an issue, as the source of a `plan` loop. One unit stands in until the plan is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from loopboard.core.formats import goal
from loopboard.core.formats.source import Format, Source
from loopboard.core.model.contract import Plan, Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.options import Options
from loopboard.core.model.text import one_line

LONGEST = 100_000  # characters
_TICKS = 15  # for questions, invalid plans and revisions; the plan's own ticks are added later


def headline(text: str) -> str:
    return one_line(text.strip().partition("\n")[0].lstrip("# "))


@dataclass(frozen=True, slots=True)
class Idea(Format):
    options: Options

    @property
    def _text(self) -> str:
        return self.options.idea or ""

    def recognise(self, paths: Sequence[Path]) -> tuple[Path, ...]:
        if not self._text.strip():
            raise BadInput("there is nothing to plan", 'Say what you want: loopboard plan "Add CSV export".')
        if len(self._text) > LONGEST:
            raise BadInput(f"the idea is longer than {LONGEST:,} characters", "Name the files that hold the rest.")
        return ()

    def name(self, paths: Sequence[Path], project: Path) -> str:
        return goal.name(headline(self._text))

    def read(self, paths: Sequence[Path], target: Path) -> Source:
        unit = Unit("plan", f"Plan: {headline(self._text)}", self._text, (), provisional=True)
        plan = Plan((unit,), gene=goal.gene(self._text), listed=True)
        return Source("plan", plan, _TICKS, finds_assets=False, many_units=True, looks_only=True)
