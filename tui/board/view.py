"""What the panes draw: one loop, one of its ticks, and the time."""

from dataclasses import dataclass

from loopboard.core.model.facts import Gate
from loopboard.core.model.state import Run, Tick
from loopboard.core.store.loop import Loop
from loopboard.tui.board.look import Look


@dataclass(frozen=True, slots=True)
class View:
    look: Look
    loops: list[Loop]
    loop: Loop
    chosen_tick: str | None  # None follows the latest
    now: float
    stale: list[str]  # files that have changed since the proof

    @property
    def run(self) -> Run:
        return self.loop.run

    @property
    def tick(self) -> Tick | None:
        ticks = self.run.ticks
        if self.chosen_tick in self.loop.state.ticks:
            return self.loop.state.ticks[self.chosen_tick]
        # Once it is over, the last worker says more than the checks that confirmed its work.
        worked = (tick for tick in reversed(ticks) if tick.number or not self.run.ending)
        return next(worked, ticks[-1] if ticks else None)

    @property
    def gate(self) -> Gate | None:
        return next(iter(self.loop.gates), None)

    def is_live(self, tick: Tick) -> bool:
        return tick.outcome is None and self.loop.alive
