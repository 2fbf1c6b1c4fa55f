"""Where a program runs, in what environment, and what may stop it."""

import math
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from loopboard.core.engine.programs import isolation
from loopboard.core.engine.programs.environment import environment
from loopboard.core.engine.programs.turns import Turns
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.commands import Commands
from loopboard.core.engine.run.host import Clock, Process, StartProgram
from loopboard.core.engine.run.journal import Journal
from loopboard.core.engine.run.scratch import Scratch
from loopboard.core.model.events import ProcessStarted, Queued
from loopboard.core.model.facts import WorkerEnd
from loopboard.core.model.secrets import Secrets
from loopboard.core.model.state import Tick
from loopboard.core.process.sandbox import SandboxPaths
from loopboard.core.process.shims import Shims
from loopboard.core.process.supervised import Program
from loopboard.core.store.home import LoopHome


@dataclass(frozen=True, slots=True)
class Stop:
    """Why a program was stopped. With no `end`, its own account of itself stands."""

    end: WorkerEnd | None
    why: str = ""


@dataclass(slots=True)
class Shared:
    """What the programs of one runner share."""

    waits: bool = True  # for answers, when only gates are left
    shims: Shims | None = None  # once they are written
    watchers: set[str] = field(default_factory=set)  # checks that end only with CI set
    vetted: set[str] = field(default_factory=set)  # checks that showed no sign of testing another tree
    siblings: list[Path] | None = None  # what the checks may need beside the checkout; finding that reads every file
    turns: Turns = field(default_factory=Turns)
    next_poll: float = -math.inf  # of a pull request, by the monotonic clock
    launcher_failures: dict[tuple[str, str], int] = field(default_factory=dict)  # in a row, by unit and program


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True, slots=True)
class ProgramSetup:
    home: LoopHome  # for its logs
    target: Path
    env: dict[str, str]
    run_id: str
    clock: Clock
    scratch: Scratch
    shared: Shared
    secrets: Secrets
    start: StartProgram
    enclose: Callable[[Program], AbstractContextManager[Program]]
    note: Callable[[str], None]
    started: Callable[[str, str, Process], None] = _ignore  # with its log and its label
    queued: Callable[[str, bool], None] = _ignore  # with its log, and whether it waits in a launcher's queue
    interruption: Callable[[], Stop | None] = _ignore
    sandbox_paths: SandboxPaths = field(default_factory=SandboxPaths)
    finishes: bool = False  # it gets a moment to end by itself: git that is cut short leaves locks and half a checkout
    junit: tuple[str, ...] = ()  # where a check writes its reports


@dataclass(frozen=True, slots=True)
class Programs:
    """Gives a program its set-up: its tree's variables, sandbox and launcher. That needs no ledger."""

    home: LoopHome  # any folder, for the logs
    clock: Clock
    start: StartProgram
    scratch: Scratch
    secrets: Secrets = field(default_factory=lambda: Secrets(os.environ))
    note: Callable[[str], None] = _ignore
    shared: Shared = field(default_factory=Shared)

    def setup(self, checkout: Checkout, run_id: str, *, wrapped: bool = True) -> ProgramSetup:
        """`wrapped` is false for one that must stay on this machine, whatever the launcher."""
        contract = checkout.contract
        ours = {"LOOPBOARD_RUN": run_id}
        if contract.lanes:
            ours["LOOPBOARD_LANE"] = str(checkout.lane or 0)
        return ProgramSetup(
            self.home,
            Path(contract.target),
            environment(contract) | ours,
            run_id,
            self.clock,
            self.scratch,
            self.shared,
            self.secrets,
            self.start,
            enclose=partial(isolation.enclosed, checkout, self.scratch, self.note, wrapped=wrapped),
            note=self.note,
            junit=contract.chosen.junit,
        )


class Supervisor:
    """Ties a run's programs to its ledger. While one runs, it takes commands and watches the run's time."""

    def __init__(self, journal: Journal, commands: Commands, scratch: Scratch, start: StartProgram) -> None:
        self.scratch, self.shared = scratch, Shared()
        self._journal, self._commands = journal, commands
        self._programs = Programs(
            journal.home, journal.clock, start, scratch, journal.secrets, journal.note, self.shared
        )

    def setup(
        self, checkout: Checkout, tick: Tick | None, *, bounded: bool = True, wrapped: bool = True
    ) -> ProgramSetup:
        """`bounded` is false where the run's time limit must not cut the program short."""
        journal = self._journal
        ours = {"LOOPBOARD_UNIT": tick.unit} if tick else {}
        if tick and tick.number:
            ours["LOOPBOARD_TICK"] = str(tick.number)

        def started(log: str, label: str, process: Process) -> None:
            if tick:
                journal.append(ProcessStarted(tick.id, log, process.pid, process.born, label))

        def queued(log: str, waits: bool) -> None:
            if tick:
                journal.append(Queued(tick.id, log, waits))

        plain = self._programs.setup(checkout, journal.run.id, wrapped=wrapped)
        interruption = partial(self._interruption, bounded)
        return replace(plain, env=plain.env | ours, started=started, queued=queued, interruption=interruption)

    def _interruption(self, bounded: bool) -> Stop | None:
        self._commands.take()
        if self._journal.run.aborted_by and not self._journal.run.ending:  # `merge` runs checks after the end
            return Stop(WorkerEnd.ABORTED, "the run was aborted")
        if bounded and self._journal.time_left <= 0:
            return Stop(WorkerEnd.TIMED_OUT, "the run's time was up")
        return None
