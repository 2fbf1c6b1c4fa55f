"""A LOOP.md's own log, for other tools. It is derived from the ledger, and lines are only ever added to it."""

import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import Any

from loopboard.core.model.facts import Outcome, Tokens
from loopboard.core.model.report import report_json
from loopboard.core.model.state import LoopState, Run, Tick

Line = dict[str, Any]


class LoopLog:
    def __init__(self, ledger: Path) -> None:
        self._ledger = ledger
        self._written: set[tuple[object, ...]] = set()  # as the file was found
        self._reached: dict[str, tuple[int, int]] = {}  # by run: how many ticks and iterations have been gone through
        self._left_as: tuple[int, int] | None = None

    def __call__(self, state: LoopState) -> None:
        if state.run.contract.log is None:
            return
        path = Path(state.run.contract.log)
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o666), "r+b") as file:
            runs, lead = [state.run], b""
            if self._left_as != _identity(file.fileno()):
                if self._left_as is not None:  # a worker emptied or replaced it, so earlier runs may be gone too
                    runs = [run for run in state.runs if run.contract.log == str(path)]
                self._written, self._reached = set(), {}
                while stored := file.readline(2**20):
                    self._written.add(_stored_key(stored))
                    lead = b"" if stored.endswith(b"\n") else b"\n"
                if len(runs) == 1:  # a crash just after the last run's end may have kept its report from the log
                    runs[:0] = [run for run in state.runs[-2:-1] if (run.id, 0, False) in self._written]
            self._left_as = None if self._left_as is None else (0, 0)  # should the write fail, it is read anew
            lines = [line for run in runs for line in self._missing(run)]
            file.write(lead + b"".join(json.dumps(line).encode() + b"\n" for line in lines))
            file.flush()
            self._written.update(_key(line) for line in lines if "terminate" in line)
            self._left_as = _identity(file.fileno())

    def _missing(self, run: Run) -> Iterator[Line]:
        seen, iteration = self._reached.get(run.id, (0, 0))
        for tick in takewhile(lambda tick: tick.outcome, run.ticks[seen:]):
            seen, iteration = seen + 1, iteration + tick.is_iteration
            if (tick.is_iteration or seen == 1) and (run.id, iteration, False) not in self._written:
                yield _opening(run, iteration, tick.ended_at or 0.0) | _iteration(tick)
        self._reached[run.id] = seen, iteration
        if run.ending and (run.id, iteration, True) not in self._written:
            report = report_json(run, run.ending.status, [], str(self._ledger))
            yield _opening(run, iteration, run.last_at) | {"action": "terminate", "verify": None, "terminate": report}


def _opening(run: Run, iteration: int, at: float) -> Line:
    stamp = datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"iteration": iteration, "run-id": run.id, "gene": run.contract.plan.gene, "timestamp": stamp}


def _iteration(tick: Tick) -> Line:
    score = tick.score
    verify: Line = {"pass": tick.outcome is Outcome.PASSED, "score": int(score) if score and score % 1 == 0 else score}
    if tick.tampered:
        verify["tampered"] = tick.tampered
    if tick.result is None:
        return {"action": "pre-check", "verify": verify}
    # Readers take these two actions for the runner's own lines.
    action = tick.result.action + ("." if tick.result.action in ("terminate", "pre-check") else "")
    tokens = sum((worker.spend.tokens for worker in tick.workers.values() if worker.spend.tokens), Tokens()).total
    known = {"delta": tick.result.delta or None, "tokens": tokens or None, "model": tick.result.spend.model}
    line = {
        "action": action or f"(not stated; the worker {tick.result.end})",
        "verify": verify,
        "outcome": tick.outcome,
    }
    return line | {key: value for key, value in (known | {"cost-usd": tick.cost}).items() if value is not None}


def _key(line: Line) -> tuple[object, ...]:
    return str(line["run-id"]), int(line["iteration"]), "terminate" in line


def _stored_key(stored: bytes) -> tuple[object, ...]:
    try:
        return _key(json.loads(stored))
    except (ValueError, LookupError, TypeError, RecursionError, OverflowError):
        return ()


def _identity(descriptor: int) -> tuple[int, int]:
    status = os.fstat(descriptor)
    return status.st_ino, status.st_size
