"""What a runner has at hand. Every change of state goes through `append`."""

import copy
import os
import shutil
import tempfile
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec import structs

from loopboard.core import formats
from loopboard.core.formats.source import Source, WriteBack
from loopboard.core.missions import MISSIONS
from loopboard.core.missions.mission import Mission
from loopboard.core.model import events as ev
from loopboard.core.model import rails, secrets
from loopboard.core.model.contract import Contract
from loopboard.core.model.facts import Snapshot
from loopboard.core.model.state import LoopState, Run, Tick
from loopboard.core.store.home import LoopHome
from loopboard.core.store.ledger import Ledger, Listener
from loopboard.core.workspace.assets import Assets
from loopboard.core.workspace.snapshots import Snapshots

_A_MOMENT = 0.05  # seconds


@dataclass(slots=True)
class Runner:
    """What this process knows and the ledger does not. All its lanes share it."""

    worked: float
    scratch: Path | None = None
    signal: str | None = None  # set by a signal handler, and turned into an abort
    waits: bool = True  # for answers, when only gates are left
    shims: dict[str, str] | None = None
    waiting: set[str] = field(default_factory=set)  # live ticks
    # Monotonic, so that neither a laptop's sleep nor a clock that is set back counts as work.
    since: float | None = field(default_factory=time.monotonic)
    seen: tuple[Snapshot | None, float] = (None, 0.0)  # the run's own tree, and when
    lanes: dict[int, "Context"] = field(default_factory=dict)


class Context:
    """One run, in the runner that holds its loop's lock, as seen from its own tree or from a lane."""

    def __init__(self, home: LoopHome, ledger: Ledger, listener: Listener | None, new: Contract | None = None) -> None:
        """`new` is the contract of a run that is about to start; without it, this is the ledger's last run."""
        self.home = home
        self.main = self
        self.lane: int | None = None
        self.runner = Runner(0.0 if new else ledger.state.run.worked)
        self.reading: tuple[object, Source] | None = None  # the source as last read, and its files' signature
        self.has_oriented = False
        self.secrets = secrets.among(os.environ)
        self._ledger, self._listener = ledger, listener
        self._is_new = new is not None
        self._first_contract = new or ledger.state.run.contract
        # Each unit with its marks as they were while no worker ran.
        self.trusted = self._first_contract.plan.by_id

    def in_lane(self, lane: int | None) -> "Context":
        if lane is None:
            return self.main
        if lane not in self.runner.lanes:
            view = self.runner.lanes[lane] = copy.copy(self.main)
            view.lane, view._first_contract, view._is_new = lane, self.run.contract.in_lane(lane), False
            for name in ("snapshots", "assets"):
                vars(view).pop(name, None)
        return self.runner.lanes[lane]

    @property
    def state(self) -> LoopState:
        return self._ledger.state

    @property
    def run(self) -> Run:
        return self.state.run

    @property
    def contract(self) -> Contract:
        return self.run.contract if self.lane is None else self.run.contract.in_lane(self.lane)

    @property
    def folder(self) -> Path:
        """For what belongs to this tree alone."""
        return self.home.path if self.lane is None else self.home.path / "lanes" / str(self.lane)

    @property
    def baseline(self) -> str:
        ours = (tick.baseline for tick in self.run.live.values() if tick.lane == self.lane)
        return next(ours, None) or self.run.baseline

    @property
    def mission(self) -> Mission:
        return MISSIONS[self.contract.mission]

    @cached_property
    def snapshots(self) -> Snapshots:
        return Snapshots(self._first_contract, self.folder, fresh=self._is_new)

    @cached_property
    def assets(self) -> Assets:
        return Assets(Path(self._first_contract.root), self.home.path / "assets", self._first_contract.own_paths)

    @property
    def scratch(self) -> Path:
        """For throwaway checkouts and the like. An agent's own sandbox lets it write there."""
        if not (self.runner.scratch and self.runner.scratch.is_dir()):
            # Behind a launcher, the system's temporary folder is another one.
            shared = self.home.path if self.run.contract.chosen.wrap else None
            self.runner.scratch = Path(tempfile.mkdtemp(prefix=f"loopboard-{self.run.id}-", dir=shared)).resolve()
        return self.runner.scratch

    def clear_scratch(self) -> None:
        """This runner's, or a dead one's."""
        for folder in (Path(tempfile.gettempdir()), self.home.path) if self.state.runs else ():
            for leftover in folder.glob(f"loopboard-{self.run.id}-*"):
                shutil.rmtree(leftover, ignore_errors=True)

    def waits_in(self, tick: Tick, waiting: bool) -> None:
        """The run's clock stands still while every live tick waits for something."""
        self.runner.waiting = self.runner.waiting | {tick.id} if waiting else self.runner.waiting - {tick.id}
        self.rest_if_all_wait()

    def rest_if_all_wait(self) -> None:
        if (rests := self.runner.waiting >= self.run.live.keys()) != self.run.resting:
            self.append(ev.Rested() if rests else ev.Woke())

    @property
    def worked(self) -> float:
        return self.runner.worked + (0.0 if self.runner.since is None else time.monotonic() - self.runner.since)

    @property
    def time_left(self) -> float:
        return rails.time_left(self.run, self.worked, time.time())

    @property
    def just_seen(self) -> Snapshot | None:
        """The tree as the last tick left it a moment ago. Whatever the runner does to it since is in the ledger."""
        snapshot, at = self.runner.seen
        return snapshot if self.lane is None and time.monotonic() - at < _A_MOMENT else None

    @just_seen.setter
    def just_seen(self, snapshot: Snapshot | None) -> None:
        self.runner.seen = (snapshot if self.lane is None else None, time.monotonic())

    def append(self, event: ev.Event) -> None:
        self.just_seen = None
        if isinstance(event, ev.Rested | ev.Woke):
            self.runner.worked = self.worked
            self.runner.since = time.monotonic() if isinstance(event, ev.Woke) else None
        stored = self._ledger.append(structs.replace(event, at=round(time.time(), 3), worked=round(self.worked, 3)))
        if self._listener:
            self._listener(stored, self.state)

    def note(self, text: str, tick: str | None = None) -> None:
        """Tell the user, once."""
        text = secrets.mask(text, self.secrets)
        if not any(isinstance(said, ev.Noted) and said.text == text for said in self.run.remarks):
            self.append(ev.Noted(text, tick))

    def keep_evidence(self, diff: str) -> str:
        """For the gate that opens next. Returns where it is, relative to the loop's folder."""
        return self.keep(f"gates/{self.state.next_gate_id}.diff", diff)

    def keep(self, name: str, text: str) -> str:
        (self.home.path / name).parent.mkdir(exist_ok=True)
        (self.home.path / name).write_text(secrets.mask(text, self.secrets), encoding="utf-8", errors="replace")
        return name

    def worked_at_least(self, seconds: float) -> None:
        self.runner.worked += max(0.0, seconds - self.worked)

    def write_back(self) -> None:
        try:
            if self.main._writer:
                self.main._writer(self.state)
        except OSError as error:  # the ledger is the memory; a copy for other tools must not stop the run
            self.note(f"Could not write {error.filename or self.contract.log}: {error.strerror}.")

    @cached_property
    def _writer(self) -> WriteBack | None:
        return formats.reader(self.contract.format).write_back(self.home.ledger) if self.contract.format else None
