"""A long ledger's state, kept so that a reader folds only what came after. It is derived, and safe to delete.

The runner never reads it.
"""

import dataclasses
import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from loopboard.core import model
from loopboard.core.model.events import AssetsRestored
from loopboard.core.model.facts import Outcome
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.store import tick_archive
from loopboard.core.store.tick_archive import Archived, ArchivedTick, Span, TickArchive

_TAIL = 4096  # bytes of the ledger that must still be as they were


class _Archived(msgspec.Struct, array_like=True, gc=False):
    """The fields of `tick_archive.KEPT`, and then those of `Archived`."""

    id: str
    unit: str
    number: int | None
    outcome: Outcome
    purpose: str
    reads: bool
    lane: int | None
    brings: str | None
    commit: str | None
    started_at: float
    ended_at: float
    restored: tuple[AssetsRestored, ...]
    logs_pruned: bool
    snapshots_pruned: bool
    start: int
    end: int
    cost: float | None
    estimated: bool
    is_iteration: bool


class _Stored(msgspec.Struct, array_like=True):
    stamp: str
    offset: int
    lines: int
    state: LoopState
    ticks: list[_Archived | Tick]
    spans: dict[str, Span]
    runs: list[tuple[list[int], list[int], int | None]]  # each one's ticks, worked ticks and last paced tick


def save(ledger: Path, state: LoopState, archive: TickArchive, offset: int, lines: int) -> None:
    places = {name: place for place, name in enumerate(state.ticks)}
    runs = [dataclasses.replace(run, ticks=[], live={}, worked_ticks=[], last_paced=None) for run in state.runs]
    draft = ledger.with_name(f"checkpoint.{os.getpid()}")
    try:
        stored = _Stored(
            _stamp(ledger, offset),
            offset,
            lines,
            dataclasses.replace(state, runs=runs, ticks={}),
            [
                _Archived(*tick_archive.kept_of(tick) + tick.archived[:-1]) if isinstance(tick, ArchivedTick) else tick
                for tick in state.ticks.values()
            ],
            archive.whole,
            [
                (
                    [places[tick.id] for tick in run.ticks],
                    [places[tick.id] for tick in run.worked_ticks],
                    places[run.last_paced.id] if run.last_paced else None,
                )
                for run in state.runs
            ],
        )
        draft.touch(0o600)  # the state has the secrets for which the ledger has placeholders
        draft.write_bytes(msgspec.msgpack.encode(stored))
        draft.replace(ledger.with_name("checkpoint"))
    except (OSError, OverflowError):
        with suppress(OSError):
            draft.unlink()


def load(ledger: Path, archive: TickArchive) -> tuple[LoopState, int, int] | None:
    """The state, with the bytes and lines of the ledger that it covers. `stowage` learns where its ticks lie."""
    try:
        stored = msgspec.msgpack.decode(ledger.with_name("checkpoint").read_bytes(), type=_Stored)
        if stored.stamp != _stamp(ledger, stored.offset):
            return None
        state = stored.state
        ticks = [_tick(each, archive) if isinstance(each, _Archived) else each for each in stored.ticks]
        state.ticks = {tick.id: tick for tick in ticks}
        for run, (its, worked, paced) in zip(state.runs, stored.runs, strict=True):
            run.ticks, run.worked_ticks = [ticks[place] for place in its], [ticks[place] for place in worked]
            run.live = {tick.id: tick for tick in run.ticks if tick.outcome is None}
            run.last_paced = None if paced is None else ticks[paced]
    except (OSError, msgspec.DecodeError, ValueError, IndexError):
        return None
    archive.whole = stored.spans
    return state, stored.offset, stored.lines


def _tick(kept: _Archived, archive: TickArchive) -> Tick:
    tick = ArchivedTick.__new__(ArchivedTick)
    tick.id, tick.unit, tick.number, tick.outcome = kept.id, sys.intern(kept.unit), kept.number, kept.outcome
    tick.purpose, tick.reads, tick.lane, tick.brings = kept.purpose, kept.reads, kept.lane, kept.brings
    tick.commit, tick.started_at, tick.ended_at = kept.commit, kept.started_at, kept.ended_at
    tick.restored, tick.logs_pruned, tick.snapshots_pruned = kept.restored, kept.logs_pruned, kept.snapshots_pruned
    tick.archived = Archived(kept.start, kept.end, kept.cost, kept.estimated, kept.is_iteration, archive.read)
    return tick


def _stamp(ledger: Path, offset: int) -> str:
    with ledger.open("rb") as file:
        file.seek(max(0, offset - _TAIL))
        tail = file.read(min(offset, _TAIL))
        return f"{_code()} {os.fstat(file.fileno()).st_ino} {len(tail)} {zlib.crc32(tail)}"


@cache
def _code() -> int:
    """Another version of loopboard may fold the same lines into another state."""
    files = sorted(Path(model.__file__).parent.glob("*.py"))
    return zlib.crc32(b"".join(file.read_bytes() for file in (*files, Path(__file__), Path(tick_archive.__file__))))
