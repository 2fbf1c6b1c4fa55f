"""Another tool's loop, in the same state type as ours, so that there is one way to draw a loop."""

import os
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from loopboard.core.model.contract import Budget, Check, Contract, Plan, Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import (
    CheckResult,
    Ending,
    Outcome,
    Role,
    RunStatus,
    Snapshot,
    Spend,
    Standing,
    Step,
    UnitStatus,
    WorkerEnd,
    WorkerResult,
)
from loopboard.core.model.loop_summary import LoopSummary
from loopboard.core.model.report import unit_json
from loopboard.core.model.state import LoopState, Run, Tick, Worker
from loopboard.core.store.home import LoopHome
from loopboard.core.store.loop import Loop

if TYPE_CHECKING:  # importing any format costs a YAML parser, which a project with no such loop should not pay for
    from loopboard.core.formats.foreign.foreign_state import ForeignState, Move

_NO_TREE = Snapshot("", "")
_UNENDED = (RunStatus.RUNNING, RunStatus.INTERRUPTED, RunStatus.AWAITING_APPROVAL)


class ForeignLoop(Loop):
    def __init__(
        self, name: str, root: Path, foreign_state: "ForeignState", clock: Callable[[], float] = time.time
    ) -> None:
        self.seen, self._name, self._root, self._clock = foreign_state, name, root, clock
        self._drawn_from: tuple[ForeignState, RunStatus] | None = None
        super().__init__(LoopHome(Path(os.devnull, "foreign")))  # where nothing can ever be written

    def refresh(self) -> bool:
        seen, status = self.seen, self.seen.status(self._clock())
        if self._drawn_from == (seen, status):
            return False
        self._drawn_from, self._status, self.alive = (seen, status), status, status is RunStatus.RUNNING
        self.items = {item.id: item for item in seen.items}
        run = self._run()
        self._state = LoopState([run], {tick.id: tick for tick in run.ticks})
        return True

    @property
    def name(self) -> str:
        return self._name

    @property
    def state(self) -> LoopState:
        return self._state

    @property
    def status(self) -> RunStatus:
        return self._status

    @property
    def pid(self) -> None:
        return None

    @property
    def summary(self) -> LoopSummary:
        seen, own = self.seen, super().summary
        asks = self.alive and any(item.status is UnitStatus.AWAITING_APPROVAL for item in seen.items)
        waits = int(asks or self.status is RunStatus.AWAITING_APPROVAL)  # its gates cannot be answered here
        if seen.mission == "until":
            limit = next((counter.limit for counter in seen.counters if counter.name == "ticks"), None)
            own = own._replace(done=self.run.iterations, of=limit or None, in_ticks=True)
        return own._replace(status=self.status, waits=waits, at_work=self.alive, foreign=True)

    def unit_status(self, unit: str) -> UnitStatus:
        status = self.items[unit].status
        # A log with no last line does not say that its goal is being worked on, only that it once was.
        is_guess = status is UnitStatus.RUNNING and self.seen.mission == "until"
        return UnitStatus.PENDING if is_guess and not self.alive else status

    def worked(self, now: float) -> float:
        return max(0.0, self.seen.moved_at - self.run.started_at)

    def refusal(self) -> BadInput:
        cause = f"{self.name} is an external loop, run by {self.seen.tool}, and is read-only here"
        return BadInput(cause, "Control it with that tool. `loopboard status` and the board show it.")

    def status_json(self) -> dict[str, Any]:
        seen = self.seen
        return {
            "name": self.name,
            "mission": seen.mission,
            "status": self.status,
            "foreign": True,
            "pid": None,
            "ledger": str(seen.file),
            "run-id": self.run.id,
            "iterations": seen.iterations,
            "cost-usd": seen.usd,
            "units": [unit_json(self.run, unit, self.unit_status(unit.id)) for unit in self.run.contract.plan.units],
            "gates": [],  # what waits there cannot be answered here
            "worked-seconds": round(self.worked(0.0), 1),
            "error": None,
            "tool": seen.tool,
            "moved-at": datetime.fromtimestamp(seen.moved_at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        }

    def _run(self) -> Run:
        seen, root = self.seen, str(self._root)
        file = "" if seen.mission == "until" else seen.file.name
        units = tuple(
            Unit(item.id, item.title, item.title, tuple(map(Check, item.checks)), group=item.group, file=file)
            for item in seen.items
        )
        contract = Contract(self.name, seen.mission, None, str(seen.file), root, root, Plan(units), (), Budget(1))
        standings = {item.id: Standing(item.id, item.status, item.attempts) for item in seen.items}
        started = seen.started_at or seen.moved_at
        run = Run(seen.run_id or self.name, contract, _NO_TREE, "", started, 0, standings)
        run.iterations, run.cost, run.last_at = seen.iterations, seen.usd, seen.moved_at
        run.ticks = [_tick(f"move-{place}", move) for place, move in enumerate(seen.moves)]
        if self.alive and seen.step:
            unit = next((item.id for item in seen.items if item.status is UnitStatus.RUNNING), "")
            number = seen.iterations + 1 if seen.step is not Step.PACE else max(1, seen.iterations)
            run.live["live"] = live = Tick("live", unit, number, _NO_TREE, seen.moved_at, _NO_TREE)
            live.step, live.step_at = seen.step, seen.beat_at or seen.moved_at
            run.ticks.append(live)
        if self.status not in _UNENDED:
            run.ending = Ending(self.status, seen.reason)
        return run


def _tick(name: str, move: "Move") -> Tick:
    tick = Tick(name, move.unit, move.number or None, _NO_TREE, move.at or 0.0, _NO_TREE)
    tick.purpose, tick.step = "" if move.number else move.text, Step.PACE
    tick.outcome = Outcome.PASSED if move.passed else Outcome.FAILED  # which only counts where it has a check
    if move.number:
        result = WorkerResult(WorkerEnd.FINISHED, action=move.text)
        tick.workers["build"] = Worker("build", Role.BUILD, "", "", 0.0, Spend(move.usd), result)
    if move.passed is not None:
        tick.checks[0] = CheckResult("its own check", move.passed, "", score=move.score)
    return tick
