"""What another tool's file says of its loop, and what can be told from that about whether it is at work."""

from dataclasses import dataclass, field
from pathlib import Path

from loopboard.core.model.facts import FINISHED, RunStatus, Step, UnitStatus

STALE_BEAT, DEAD_BEAT = 45.0, 180.0  # superloop's own thresholds, in seconds
LONGEST_STILLNESS = 30 * 60.0  # a file with no heartbeat moves once a tick, and a tick may take this long


@dataclass(frozen=True, slots=True)
class Item:
    """A unit. Another tool's word is no proof, so none is ever `proven`."""

    id: str
    title: str
    status: UnitStatus
    attempts: int = 0
    checks: tuple[str, ...] = ()
    group: str = ""
    note: str = ""
    named: bool = True  # the id is the tool's own, and worth showing


@dataclass(frozen=True, slots=True)
class Move:
    """A tick that has ended."""

    number: int  # 0 for the checks before the first
    unit: str
    text: str
    passed: bool | None = None
    at: float | None = None
    score: float | None = None
    usd: float | None = None


@dataclass(frozen=True, slots=True)
class Counter:
    name: str
    used: float
    limit: float | None = None


@dataclass(frozen=True, slots=True)
class ForeignState:
    tool: str
    name: str
    mission: str
    file: Path
    items: tuple[Item, ...]
    moved_at: float
    run_id: str = ""
    started_at: float | None = None
    iterations: int = 0
    usd: float | None = None
    ending: RunStatus | None = None  # where the file says so
    reason: str = ""
    beat_at: float | None = None
    step: Step | None = None
    terms: tuple[tuple[str, str], ...] = ()  # its contract, as labelled rows
    counters: tuple[Counter, ...] = ()
    moves: tuple[Move, ...] = ()
    parts: frozenset[str] = field(default_factory=frozenset)  # of its file; one that loses some is being rewritten

    @property
    def alive_until(self) -> float:
        return self.moved_at + LONGEST_STILLNESS if self.beat_at is None else self.beat_at + DEAD_BEAT

    def status(self, now: float) -> RunStatus:
        statuses = {item.status for item in self.items}
        if self.ending:
            return self.ending
        recent = now < self.alive_until
        beating = recent and self.beat_at is not None
        if statuses and statuses <= FINISHED and not (beating and self.step):
            return RunStatus.COMPLETED
        has_work = not statuses or not statuses.isdisjoint((UnitStatus.PENDING, UnitStatus.RUNNING))
        if beating or (recent and has_work):
            return RunStatus.RUNNING
        if UnitStatus.AWAITING_APPROVAL in statuses and (self.beat_at is None or not has_work):
            return RunStatus.AWAITING_APPROVAL
        return RunStatus.INTERRUPTED if has_work else RunStatus.STALLED
