"""A loop in a few plain values, for lists and status bars. It imports little, since a prompt waits for it."""

from typing import NamedTuple


class LoopSummary(NamedTuple):
    name: str
    status: str
    done: int = 0
    of: float | None = None
    in_ticks: bool = False  # a lone goal has no units to count
    usd: float | None = None
    estimated: bool = False
    waits: int = 0  # for the user: its gates, or one for another tool's loop
    alive: bool = False
    at_work: bool = False
    started_at: float = 0.0
    foreign: bool = False
    damaged: bool = False

    @property
    def urgency(self) -> tuple[int, bool, float]:
        """Those that need the user come first, then those at work, then the newest. Ours come before others'."""
        # Another tool's loop that went quiet long ago is no emergency.
        needs_user = self.waits or (self.status == "interrupted" and not self.foreign)
        return 0 if needs_user else 1 if self.at_work else 2, self.foreign, -self.started_at


class Footprint(NamedTuple):
    """Where a run writes files that could be taken for another tool's."""

    source: str
    origin: str
    keeps_marks: bool
    worktree: str | None
