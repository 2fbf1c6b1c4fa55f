"""The real runner, with its missions, rails and recovery, in a world whose edges are all stand-ins."""

import random
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from simulation import disk
from simulation.actors import User, Workers
from simulation.clock import Clock
from simulation.invariants import Invariants
from simulation.loops import FILES

from loopboard.core.engine.git import commit as committing
from loopboard.core.engine.git import merge as landing
from loopboard.core.engine.git import merge_gate as merge_gates
from loopboard.core.engine.git import rewind as rewinding
from loopboard.core.engine.git import stale_locks
from loopboard.core.engine.git import undo_work as undoing
from loopboard.core.engine.lifecycle import recovery
from loopboard.core.engine.programs import read_only_workers as hearing
from loopboard.core.engine.programs import workers
from loopboard.core.engine.run import context
from loopboard.core.engine.steps import loop as runner
from loopboard.core.engine.steps import pace as sleeping
from loopboard.core.engine.verify import audit as suspicion
from loopboard.core.engine.verify import checks
from loopboard.core.missions import MISSIONS
from loopboard.core.model import events as ev
from loopboard.core.model.facts import CheckResult
from loopboard.core.model.fold import fold
from loopboard.core.process import tree
from loopboard.core.store import inbox
from loopboard.core.store.home import LoopHome
from loopboard.core.workspace import commits, files, merging, undo, worktree

_RUNS = 2
_MOST_CRASHES = 12


class World:
    def __init__(self, contract, folder, seed, unruly, fragile):
        self.contract, self.home = contract, LoopHome(folder)
        # Hypothesis often keeps a seed and changes the rest, which should give another story.
        self.chance = random.Random(repr((seed, unruly, fragile, contract.plan, contract.budget, contract.chosen)))
        self.clock, self.crashes, self.state = Clock(), 0, None
        self.disk = disk.Disk(lambda: self.crashes < _MOST_CRASHES and self.chance.random() < fragile)
        self.workers, self.user = Workers(self.disk, self.chance, unruly), User(self, self.chance, patience=25)
        self.disk.folders[contract.origin] = dict(FILES)
        self.disk.commit(contract.origin, FILES)
        self.disk.check_out(contract.root, "commit-0")
        self.invariants = Invariants(self)
        Path(contract.root).mkdir(exist_ok=True)

    def live(self):
        """Until its runs have ended, or it waits for a user who has gone."""
        while True:
            state = fold(self.disk.events)
            if state.unfinished and state.run.left:
                self.invariants.when_it_waits(state)
                if self.user.patience <= 0:
                    return
                self.user.act(state)
            elif not (state.unfinished or state.rewinding) and len(state.runs) == _RUNS:
                return
            self.disk.dead = False
            try:
                self.clock.run(self._run())
            except disk.Crash:
                self.crashes += 1

    def change_by_hand(self, typed):
        self.disk.folders[self.contract.root] |= typed
        self.invariants.theirs |= typed if self.contract.root == self.contract.origin else {}

    async def _run(self):
        ledger = disk.Ledger(self.disk, self.invariants.before)
        state = self.state = ledger.state
        if state.rewinding:
            rewinding.finish(context.Context(self.home, ledger, None))
        if state.unfinished:
            here = context.Context(self.home, ledger, None)
            here.append(ev.RunResumed(1))
            recovery.recover(here)
        else:
            here = context.Context(self.home, ledger, None, new=self.contract)
            standings = MISSIONS[self.contract.mission].opening(state, self.contract)
            base = here.snapshots.take("start")
            here.append(ev.RunStarted(ev.FORMAT, f"run-{len(state.runs)}", self.contract, base, "none", 1, standings))
        await runner.drive(here, wait=False)
        assert fold(self.disk.events) == state, "the runner knows something that its ledger does not"

    def install(self, patch):
        stored = self.disk

        def snapshots(contract, *_, **__):
            return disk.Snapshots(stored, contract)

        def nothing(*_, **__):
            return ()

        def no_words(*_):
            return ""

        edges = {
            context: {
                "Snapshots": snapshots,
                "Assets": lambda *_: disk.NoAssets(),
                "Runner": lambda worked, real=context.Runner: real(worked, since=self.clock.monotonic()),
            },
            context.Context: {"keep": lambda _, name, text: name, "clear_scratch": nothing},
            Path: {"write_text": nothing, "write_bytes": nothing},
            inbox: {"waiting": self._waiting, "remove": lambda _, command: self.user.inbox.remove(command)},
            workers: {
                "run_worker": self.workers.work,
                "recover_worker": self.workers.recover,
                "final_message": no_words,
            },
            hearing: {"_ask": self.workers.work},
            checks: {"run_check": self.workers.check},
            suspicion: {"run_check": self.workers.check, "judging_scripts": nothing},
            committing: {
                "commit": self._commit,
                "withdraw": nothing,
                "commit_between_ticks": self._commit_between_ticks,
            },
            commits: {"find": self._find, "unstage": nothing},
            undo: dict.fromkeys(("remember_index", "quit_half_done"), nothing)
            | {"undo": disk.Snapshots.undo, "keep_commit": lambda *_: "kept"},
            undoing: {"unstage": nothing},
            files: {"forget_bytecode": nothing},
            merging: {"_merged": lambda *_, **__: None},
            landing: {"Git": disk.Git, "_merge": self._merge},
            merge_gates: {"Git": disk.Git, "_size": no_words, "_work_first": nothing},
            rewinding: {
                "History": snapshots,
                "shutil": SimpleNamespace(copy2=nothing),
                "Ledger": lambda _: disk.Ledger(stored),
                "_commits_to_go": lambda *_: (0, False),
            },
            sleeping: {"Stirring": lambda _: SimpleNamespace(is_due=True, looked=nothing, close=self._close)},
            stale_locks: {"remove": nothing},
            tree: {"end_survivors": nothing},
            worktree: {
                "exists": lambda path: str(path) in stored.folders,
                "add_at": lambda _, path, commit: stored.check_out(str(path), commit),
                "detach_at": lambda git, _, commit: stored.heads.update({git.root: commit}),
                "copy_in": nothing,
                "start_branch": lambda git, name: (name, stored.heads[git.root]),
                "free_branch": lambda _, name, commit: name,
                "current_branch": lambda _: "main",
                "commit_of": lambda _, ref: stored.heads[self.contract.origin if "main" in ref else self.contract.root],
                "commits_beyond": lambda _, tip, base: len(stored.beyond(tip, base)),
            },
        }
        for owner, stand_ins in edges.items():
            for name, stand_in in stand_ins.items():
                patch.setattr(owner, name, stand_in)
        for name, module in list(sys.modules.items()):
            if name.startswith("loopboard.core.engine.") and getattr(module, "time", None) is time:
                patch.setattr(module, "time", self.clock)

    def _waiting(self, _):
        self.invariants.at_each_look()
        if self.disk.dead:
            raise disk.Crash
        self.user.look_in(self.state)
        return list(self.user.inbox)

    async def _close(self):
        pass

    async def _commit(self, here, site, tick, subject, marks):
        if self.chance.random() < 0.04:
            return here.snapshots.take("checked"), None, CheckResult("git commit", False, "log", 1)
        self.disk.step()
        self.disk.commit(here.contract.root, here.state.work.get(tick.unit, ()), tick.brings or tick.id)
        made = self._find(here.snapshots.git, tick.brings or tick.id, tick.before.head)
        return here.snapshots.take("checked"), made, None

    async def _commit_between_ticks(self, here, paths, subject):
        if here.contract.commits:
            self.disk.commit(here.contract.root, paths)

    def _find(self, git, tick, since):
        made = self.disk.beyond(self.disk.heads[git.root], since)
        return next((commit for commit in made if self.disk.commits[commit].tick == tick), None)

    async def _merge(self, here, tip, top, into):
        stored, origin = self.disk, self.contract.origin
        if self.chance.random() < 0.1:
            raise landing._Failed("it conflicts.")
        commits_to_merge = stored.beyond(tip, stored.heads[origin])
        fork = stored.commits[commits_to_merge[-1]].parent if commits_to_merge else tip
        paths = stored.changes(fork, tip)
        stored.folders[origin] = disk.overlaid(stored.folders[origin], stored.trees[tip], paths)
        if fork == stored.heads[origin]:
            stored.heads[origin] = tip
        else:
            stored.commit(origin, paths)
        self.invariants.at_a_merge(tip)
        return f"Merged into {into}"
