"""Removing what a finished loop no longer needs. Its ledger, snapshots and branches stay."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from loopboard.core.engine.git import worktrees
from loopboard.core.engine.lifecycle.locks import open_ledger
from loopboard.core.model.contract import Contract
from loopboard.core.store.home import LoopHome
from loopboard.core.workspace.repository import Repository
from loopboard.core.workspace.snapshots import Snapshots
from loopboard.core.workspace.worktrees import Worktrees


def clean_loop(home: LoopHome, may_remove: Callable[[Path, str], bool]) -> Iterator[str]:
    """Says what it does. `may_remove` is asked about a worktree that holds work, and told what kind."""
    with ExitStack() as locks:
        state = open_ledger(home, locks)[0].state
        if state.unfinished:
            return
        contracts = {run.contract.root: run.contract for run in state.runs if run.contract.worktree}
        for contract in (contract for root, contract in contracts.items() if _worktrees(contract).exists(Path(root))):
            yield _remove_worktree(home, contract, may_remove)
        yield from _remove_lanes(
            home, {run.contract.lanes.folder: run.contract for run in state.runs if run.contract.lanes}
        )
        logs = [home.path / name for name in ("ticks", "setup", "landing") if (home.path / name).exists()]
        for folder in logs:
            shutil.rmtree(folder)
        if logs:
            yield "removed its logs"


def _remove_worktree(home: LoopHome, contract: Contract, may_remove: Callable[[Path, str], bool]) -> str:
    path, holds = Path(contract.root), worktrees.why_to_keep(contract)
    if holds and not may_remove(path, holds):
        return f"kept the worktree {path}, which holds {holds}; --yes removes it"
    kept = f"; its files are kept in {Snapshots(contract, home.path, fresh=True).take('cleaned').ref}" if holds else ""
    if Path.cwd().is_relative_to(path):
        os.chdir(contract.origin)
    _worktrees(contract).remove(path)
    with suppress(OSError):
        path.parent.rmdir()
    return f"removed the worktree {path}{kept}"


def _remove_lanes(home: LoopHome, contracts: dict[str, Contract]) -> Iterator[str]:
    """What passed in a lane is on a branch, and the rest is in its ticks' snapshots."""
    for folder, contract in contracts.items():
        for path in (path for path in sorted(Path(folder).glob("*/*")) if _worktrees(contract).exists(path)):
            lane = contract.in_lane(int(path.parent.name))
            Snapshots(lane, home.path / "lanes" / path.parent.name, fresh=True).take("cleaned")
            _worktrees(contract).remove(path)
            yield f"removed the worktree {path}"
        shutil.rmtree(folder, ignore_errors=True)


def _worktrees(contract: Contract) -> Worktrees:
    return Repository(Path(contract.origin)).worktrees
