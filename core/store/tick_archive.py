"""Ticks that ended long ago leave memory, so that a loop can run for weeks. The ledger has all that they said.

An archived tick stays the same object. It keeps what lists and totals ask of every tick, and reads the rest back.
"""

import dataclasses
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from loopboard.core.model import events as ev
from loopboard.core.model.facts import Snapshot
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.model.tick_fold import advance, begin, tick_of

WHOLE = 100  # the newest ticks, which rails, prompts and charts look at all the time
_READ_BACK = 200  # more than a screen shows
KEPT = (
    *("id", "unit", "number", "outcome", "purpose", "reads", "lane", "brings", "commit"),
    *("started_at", "ended_at", "restored", "logs_pruned", "snapshots_pruned"),
)
_DROPPED = tuple(field.name for field in dataclasses.fields(Tick) if field.name not in KEPT)
kept_of = attrgetter(*KEPT)

Span = tuple[int, int]  # the bytes of the ledger that hold a tick's events
Decode = Callable[[bytes], ev.Event]


class Archived(NamedTuple):
    start: int
    end: int
    cost: float | None
    estimated: bool
    is_iteration: bool
    read: Callable[[str, int, int], Tick]


class ArchivedTick(Tick):
    __slots__ = ()
    archived: Archived
    __eq__ = object.__eq__  # comparing every field would read it back

    @property
    def cost(self) -> float | None:
        return self.archived.cost

    @property
    def estimated(self) -> bool:
        return self.archived.estimated

    @property
    def is_iteration(self) -> bool:
        return self.archived.is_iteration

    def __getattr__(self, name: str) -> Any:
        if name not in _DROPPED:
            raise AttributeError(name)
        return getattr(self.archived.read(self.id, self.archived.start, self.archived.end), name)


class TickArchive:
    """Knows where one ledger's ticks lie."""

    def __init__(self, ledger: Path, decode: Decode) -> None:
        self.whole: dict[str, Span] = {}  # oldest first
        self.read = lru_cache(_READ_BACK)(partial(_read, ledger, decode))

    def saw(self, event: ev.Event, state: LoopState, start: int, end: int) -> None:
        """Call it once the event, which lies at these bytes, has been folded."""
        if (name := tick_of(event)) is None:
            return
        tick = state.ticks[name]
        if isinstance(tick, ArchivedTick):
            tick.archived = tick.archived._replace(end=end)
            return
        self.whole[name] = (start if isinstance(event, ev.TickStarted) else self.whole[name][0], end)
        if len(self.whole) > WHOLE:
            oldest = [state.ticks[each] for each in islice(self.whole, len(self.whole) - WHOLE)]
            for old in (old for old in oldest if old.outcome):
                self._archive(old)

    def _archive(self, tick: Tick) -> None:
        tick.archived = Archived(*self.whole.pop(tick.id), tick.cost, tick.estimated, tick.is_iteration, self.read)
        tick.unit, tick.__class__ = sys.intern(tick.unit), ArchivedTick
        for field in _DROPPED:
            delattr(tick, field)


def _read(ledger: Path, decode: Decode, name: str, start: int, end: int) -> Tick:
    """If the ledger has been deleted under a board, the tick is blank for the moment that it is still shown."""
    tick = begin(ev.TickStarted(name, "", None, Snapshot("", "")))
    with suppress(OSError, LookupError):
        for event in (event for event in _events(ledger, decode, start, end) if tick_of(event) == name):
            if isinstance(event, ev.TickStarted):
                tick = begin(event)
            else:
                advance(tick, event)
    return tick


def _events(ledger: Path, decode: Decode, start: int, end: int) -> Iterator[ev.Event]:
    with ledger.open("rb") as file:
        file.seek(start)
        while line := file.readline(end - file.tell()):
            with suppress(msgspec.DecodeError, UnicodeError, RecursionError):  # a kind that a later version wrote
                yield decode(line)
