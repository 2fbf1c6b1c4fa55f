"""Removing what a finished loop no longer needs. Its ledger, snapshots and branches stay."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from loopboard.core.engine.git import worktrees
from loopboard.core.engine.lifecycle.locks import open_ledger, own_tree
from loopboard.core.model.contract import Contract
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import listing
from loopboard.core.store.home import SERVICES, LoopHome
from loopboard.core.workspace.snapshots import Snapshots
from loopboard.core.workspace.tree import Tree

MayRemove = Callable[[Path, str], bool]


def clean_loop(home: LoopHome, may_remove: MayRemove) -> Iterator[str]:
    """Says what it does. `may_remove` is asked about a worktree that holds work, and told what kind."""
    with ExitStack() as locks:
        state = open_ledger(home, locks)[0].state
        if state.unfinished:
            return
        contracts = {run.contract.root: run.contract for run in state.runs if run.contract.is_apart}
        for contract in (contract for contract in contracts.values() if _tree(contract).exists):
            yield from (_remove_worktree if contract.worktree else _remove_own_tree)(home, contract, may_remove)
        lanes = {run.contract.lanes.folder: run.contract for run in state.runs if run.contract.lanes}
        for name, contract in lanes.items():
            yield from _remove_lanes(home, Path(name), contract, may_remove)
        logs = [home.path / name for name in ("ticks", "setup", "landing", SERVICES) if (home.path / name).exists()]
        for folder in logs:
            shutil.rmtree(folder)
        if logs:
            yield "removed its logs"


def _remove_own_tree(home: LoopHome, contract: Contract, may_remove: MayRemove) -> Iterator[str]:
    """Whatever it holds is in a snapshot, from which a run makes it again. All loops of the checkout share it."""
    with ExitStack() as locks, suppress(BadInput):
        own_tree(home, contract, locks)
        if Path.cwd().is_relative_to(contract.root):
            os.chdir(contract.origin)
        _tree(contract).remove()
        yield f"removed the loop's tree {contract.root}"


def _remove_worktree(home: LoopHome, contract: Contract, may_remove: MayRemove) -> Iterator[str]:
    snapshots = Snapshots(contract, home.path, fresh=True)
    copies = worktrees.only_copies(contract, snapshots, _tree(contract))
    yield _remove(contract, snapshots, worktrees.why_to_keep(contract), copies, may_remove)


def _remove_lanes(home: LoopHome, folder: Path, contract: Contract, may_remove: MayRemove) -> Iterator[str]:
    """What passed in a lane is on a branch, and the rest is in its ticks' snapshots, but for what those leave out."""
    lanes = {path.name: contract.in_lane(int(path.name)) for path in sorted(folder.glob("*")) if path.name.isdigit()}
    for number, lane in lanes.items():
        if _tree(lane).exists:
            snapshots = Snapshots(lane, home.path / "lanes" / number, fresh=True)
            copies = worktrees.only_copies(lane, snapshots, _tree(lane), uncommitted=False)
            yield _remove(lane, snapshots, None, copies, may_remove)
    if not any(_tree(lane).exists for lane in lanes.values()):
        shutil.rmtree(folder, ignore_errors=True)


def _remove(contract: Contract, snapshots: Snapshots, work: str | None, files: list[str], may_remove: MayRemove) -> str:
    path = Path(contract.root)
    only_copies = f"the only copy of {listing(files, 20)}" if files else None
    holds = " and ".join(filter(None, (work, only_copies)))
    if holds and not may_remove(path, holds):
        return f"kept the worktree {path}, which holds {holds}; --yes removes it"
    last = snapshots.take("cleaned")
    if last.head and not last.branch and work:
        snapshots.keep_commit(last.head, "cleaned")
    lost = worktrees.only_copies(contract, snapshots, _tree(contract), uncommitted=False)
    kept = f"; its files are kept in {last.ref}" if holds else ""
    if lost:
        kept += f", except {listing(lost, 20)}"
    if Path.cwd().is_relative_to(path):
        os.chdir(contract.origin)
    _tree(contract).remove()
    return f"removed the worktree {path}{kept}"


def _tree(contract: Contract) -> Tree:
    return Tree(Path(contract.root), Path(contract.origin), Path(contract.origin))
