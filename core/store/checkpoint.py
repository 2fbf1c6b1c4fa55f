"""A long ledger's state, kept so that a reader folds only what came after. It is derived, and safe to delete.

The runner never reads it. Ticks are most of a state and few are looked at, so each is decoded when it is first used.
"""

import dataclasses
import os
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from loopboard.core import model
from loopboard.core.model.facts import Outcome
from loopboard.core.model.state import LoopState, Tick

_TAIL = 4096  # bytes of the ledger that must still be as they were
_Light = tuple[str, str, int | None, Outcome | None, str, bool, int | None, str | None, str | None, float | None, bool]
_TICKS = msgspec.msgpack.Decoder(Tick)


class _Stored(msgspec.Struct, array_like=True):
    stamp: str
    offset: int
    lines: int
    state: LoopState
    light: list[_Light]
    ticks: list[msgspec.Raw]
    runs: list[tuple[list[int], list[int], int | None]]  # each one's ticks, worked ticks and last paced tick


class _Sleeping(Tick):
    __slots__ = ("_cost", "_stored")
    _stored: msgspec.Raw | None
    _cost: float | None

    @property
    def cost(self) -> float | None:
        return super().cost if self._stored is None else self._cost

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or self._stored is None:
            raise AttributeError(name)
        whole, self._stored = _TICKS.decode(self._stored), None
        for each in dataclasses.fields(Tick):
            if not hasattr(self, each.name):  # a later event may have set it
                setattr(self, each.name, getattr(whole, each.name))
        return getattr(self, name)


def save(ledger: Path, state: LoopState, offset: int, lines: int) -> None:
    places = {name: place for place, name in enumerate(state.ticks)}
    runs = [dataclasses.replace(run, ticks=[], live={}, worked_ticks=[], last_paced=None) for run in state.runs]
    draft = ledger.with_name(f"checkpoint.{os.getpid()}")
    try:
        stored = _Stored(
            _stamp(ledger, offset),
            offset,
            lines,
            dataclasses.replace(state, runs=runs, ticks={}),
            list(map(_light, state.ticks.values())),
            [msgspec.Raw(msgspec.msgpack.encode(tick)) for tick in state.ticks.values()],
            [
                (
                    [places[tick.id] for tick in run.ticks],
                    [places[tick.id] for tick in run.worked_ticks],
                    places[run.last_paced.id] if run.last_paced else None,
                )
                for run in state.runs
            ],
        )
        draft.write_bytes(msgspec.msgpack.encode(stored))
        draft.replace(ledger.with_name("checkpoint"))
    except (OSError, OverflowError):
        with suppress(OSError):
            draft.unlink()


def load(ledger: Path) -> tuple[LoopState, int, int] | None:
    """The state, with the bytes and lines of the ledger that it covers."""
    try:
        stored = msgspec.msgpack.decode(ledger.with_name("checkpoint").read_bytes(), type=_Stored)
        if stored.stamp != _stamp(ledger, stored.offset):
            return None
        state, ticks = stored.state, []
        for light, raw in zip(stored.light, stored.ticks, strict=True):
            tick = _Sleeping.__new__(_Sleeping)
            tick.id, tick.unit, tick.number, tick.outcome, tick.purpose = light[:5]
            tick.reads, tick.lane, tick.brings, tick.commit, tick._cost, has_restored = light[5:]
            tick._stored = raw
            if not has_restored:
                tick.restored = []
            ticks.append(tick)
        state.ticks = {tick.id: tick for tick in ticks}
        for run, (its, worked, paced) in zip(state.runs, stored.runs, strict=True):
            run.ticks, run.worked_ticks = [ticks[place] for place in its], [ticks[place] for place in worked]
            run.live = {tick.id: tick for tick in run.ticks if tick.outcome is None}
            run.last_paced = None if paced is None else ticks[paced]
    except (OSError, msgspec.DecodeError, ValueError, IndexError):
        return None
    return state, stored.offset, stored.lines


def _light(tick: Tick) -> _Light:
    """What boards and reports ask of every tick."""
    kind = (tick.purpose, tick.reads, tick.lane, tick.brings)
    return tick.id, tick.unit, tick.number, tick.outcome, *kind, tick.commit, tick.cost, bool(tick.restored)


def _stamp(ledger: Path, offset: int) -> str:
    with ledger.open("rb") as file:
        file.seek(max(0, offset - _TAIL))
        tail = file.read(min(offset, _TAIL))
        return f"{_code()} {os.fstat(file.fileno()).st_ino} {len(tail)} {zlib.crc32(tail)}"


@cache
def _code() -> int:
    """Another version of loopboard may fold the same lines into another state."""
    files = sorted(Path(model.__file__).parent.glob("*.py"))
    return zlib.crc32(b"".join(file.read_bytes() for file in (*files, Path(__file__))))
