"""A loop as seen from outside: its ledger, whether its runner lives, and the commands that still wait."""

import time
from functools import reduce
from typing import Any

from msgspec import structs

from loopboard.core.model import report
from loopboard.core.model.commands import Answer, Order, Retry, Skip
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Gate, RunStatus, UnitStatus
from loopboard.core.model.loop_summary import LoopSummary
from loopboard.core.model.memory import Memo, after_request
from loopboard.core.model.state import LoopState, Run
from loopboard.core.store import inbox, lock
from loopboard.core.store.home import LoopHome, has_moved
from loopboard.core.store.ledger import Ledger
from loopboard.core.store.ledger_secrets import LedgerSecrets


class Loop:
    reworded: tuple[str, str, str] | None = None  # a `plan` gate's id, the digest of its edited file, and its text

    def __init__(self, home: LoopHome) -> None:
        self.home = home
        self.alive = False
        self.damage: BadInput | None = None
        self.answered: set[str] = set()  # gates whose answer is still in the inbox
        self.ordered: dict[str, Order] = {}  # and the same for retries and skips
        self._ledger = Ledger(home.ledger, from_checkpoint=True)
        self.refresh()
        if not self.damage:
            self._ledger.keep_checkpoint()

    def refresh(self) -> bool:
        """Read what is new, and say whether anything changed."""
        before = (self.alive, self.answered, self.ordered, str(self.damage))
        # The ledger is read last: a runner that ends, or an answer that is applied, in between is then not missed.
        self.alive = lock.is_held(self.home.lock)
        requests = [command.request for command in inbox.waiting(self.home)]
        self.answered = {request.gate for request in requests if isinstance(request, Answer)}
        self.ordered = {request.unit: request for request in requests if isinstance(request, Retry | Skip)}
        try:
            grew, self.damage = self._ledger.catch_up(), None
        except BadInput as damage:
            grew, self.damage = False, damage
        if grew and not self.alive and self.state.unfinished:
            self.alive = lock.is_held(self.home.lock)  # one may have started meanwhile
        return grew or before != (self.alive, self.answered, self.ordered, str(self.damage))

    @property
    def name(self) -> str:
        return self.home.name

    @property
    def state(self) -> LoopState:
        return self._ledger.state

    @property
    def run(self) -> Run:
        return self.state.run

    @property
    def gates(self) -> list[Gate]:
        ordered = [gate.id for gate in self.run.open_gates if gate.unit in self.ordered and gate.holds_its_unit]
        gates = [gate for gate in self.run.open_gates if gate.id not in (*self.answered, *ordered)]
        name, _, question = self.reworded or ("", "", "")
        return [structs.replace(gate, question=question) if gate.id == name else gate for gate in gates]

    @property
    def status(self) -> RunStatus:
        return report.run_status(self.run, self.gates, alive=self.alive)

    @property
    def summary(self) -> LoopSummary:
        if not self.state.runs:
            return LoopSummary(self.name, RunStatus.INTERRUPTED, alive=self.alive, damaged=bool(self.damage))
        return report.loop_summary(self.run, self.gates, alive=self.alive)._replace(
            name=self.name, damaged=bool(self.damage)
        )

    @property
    def memory(self) -> list[Memo]:
        """As it will be once the commands that still wait are applied."""
        waiting = (command.request for command in inbox.waiting(self.home) if command.id not in self.state.applied)
        return reduce(after_request, waiting, self.state.memory)

    @property
    def has_moved(self) -> bool:
        return has_moved(self.home, self.run.contract.origin)

    @property
    def pid(self) -> int | None:
        return self.run.pid if self.alive and not self.run.ending else None

    def unit_status(self, unit: str) -> UnitStatus:
        if unit in self.ordered and not self.alive:
            return UnitStatus.SKIPPED if isinstance(self.ordered[unit], Skip) else UnitStatus.PENDING
        return self.run.unit_status(unit, self.alive)

    def worked(self, now: float) -> float:
        run = self.run
        busy = self.alive and not (run.resting or run.ending)
        return run.worked + (max(0.0, now - run.last_at) if busy else 0.0)

    def report_json(self) -> dict[str, Any]:
        found = report.report_json(self.run, self.status, self.gates, str(self.home.ledger))
        if self.run.contract.options.idea is not None:
            found["plan"] = self.state.written_plan and self.state.written_plan.file
        if self.state.caveats:
            found["caveats"] = self.state.caveats
        return LedgerSecrets(self.home.ledger).for_others(found)

    def status_json(self) -> dict[str, Any]:
        run = self.run if self.state.runs else None
        found = {
            "name": self.name,
            "mission": run and run.contract.mission,
            "status": self.status if run else RunStatus.INTERRUPTED,
            "foreign": False,
            "pid": self.pid if run else None,
            "ledger": str(self.home.ledger),
            "run-id": run and run.id,
            "iterations": run.iterations if run else 0,
            "cost-usd": run and run.cost,
            "units": [
                report.unit_json(run, unit, self.unit_status(unit.id))
                for unit in run.contract.plan.units
                if not unit.provisional
            ]
            if run
            else [],
            "gates": report.gates_json(self.gates) if run else [],
            "worked-seconds": round(self.worked(time.time()), 1) if run else 0,
            "error": str(self.damage) if self.damage else None,
        }
        return LedgerSecrets(self.home.ledger).for_others(found)


class PastRun(Loop):
    """A loop as it was when one of its earlier runs had ended."""

    def __init__(self, home: LoopHome, run: str) -> None:
        self.home, self.alive, self.damage, self.answered, self.ordered = home, False, None, set(), {}
        self._ledger = Ledger(home.ledger, up_to_run=run)
        self._ledger.catch_up()
