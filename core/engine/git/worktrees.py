"""Working in a worktree: entering it, setting it up, and the stack of branches in it."""

import hashlib
import os
from pathlib import Path

from loopboard.core.engine.programs.setup import Supervisor
from loopboard.core.engine.programs.supervise import run_program, shell
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.formats import goal
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Contract, Unit
from loopboard.core.model.facts import Branch, Ending, RunStatus
from loopboard.core.model.paths import is_under
from loopboard.core.model.state import LoopState
from loopboard.core.model.text import one_line
from loopboard.core.store import logs
from loopboard.core.store.home import LoopHome
from loopboard.core.workspace import files
from loopboard.core.workspace.repository import Repository

_SET_UP = "set-up"  # in the loop's folder: which commands the worktree has had


def forget_setup(folder: Path) -> None:
    (folder / _SET_UP).unlink(missing_ok=True)


def enter(contract: Contract, home: LoopHome, state: LoopState) -> None:
    """Create the worktree, or bring one whose work has all been merged up to its base."""
    assert contract.worktree
    origin, path, base = Path(contract.origin), Path(contract.root), contract.worktree.base
    repo, given = Repository(origin), _given(contract)
    if not repo.worktrees.exists(path):
        forget_setup(home.path)
        top = state.branches[-1].name if state.branches and repo.branches.tip(state.branches[-1].name) else None
        repo.worktrees.add(path, top or base, detached=top is None)
    elif not state.branches and not why_to_keep(contract):
        repo.worktrees.check_out(path, base)
    else:
        given = [name for name in given if not os.path.lexists(path / name)]
    files.copy_in(origin, path, given)
    Path(contract.target).mkdir(parents=True, exist_ok=True)


def why_to_keep(contract: Contract) -> str | None:
    """What removing its worktree would put out of sight, in words."""
    assert contract.worktree
    repo, given = Repository(Path(contract.root)), _given(contract)
    left = [name for name in repo.index.uncommitted(untracked=True) if not is_under(name, given)]
    if any(files.BYPRODUCTS.isdisjoint(name.split("/")) for name in left):
        return "uncommitted work"
    base = repo.branches.tip(contract.worktree.base)
    return "unmerged work" if base is None or repo.history.count("HEAD", base) else None


async def set_up(journal: Journal, checkout: Checkout, supervisor: Supervisor) -> Ending | None:
    """Run `setup:` once in a new worktree. A failure ends the run, and uses no attempt."""
    setup = checkout.contract.worktree.setup if checkout.contract.worktree else ()
    names = checkout.contract.lanes.lockfiles if checkout.contract.lanes and checkout.lane and setup else ()
    locked = [logs.head(Path(checkout.contract.root, name), 2**25) for name in names]
    record, stamp = checkout.folder / _SET_UP, hashlib.sha256(repr((*setup, *locked)).encode()).hexdigest()
    if not setup or logs.head(record, 64) == stamp:
        return None
    timeout = checkout.contract.budget.tick_timeout
    for number, command in enumerate(setup, 1):
        log = f"setup/{number}" if checkout.lane is None else f"setup/lane-{checkout.lane}-{number}"
        journal.append(ev.SetupStarted(command, log))
        argv = shell(command)
        code, _, remark = await run_program(supervisor.setup(checkout, None), argv, log, command, lambda: timeout)
        journal.append(ev.SetupEnded(code == 0))
        if code != 0:
            words = one_line(logs.tail(journal.home.log(log), 400), 400)
            reason = f"the worktree's setup, `{one_line(command)}`, failed ({remark}){words and ': '}{words}"
            return Ending(RunStatus.STALLED, f"{reason}. Fix `setup:` in loopboard.yaml, and run again")
    record.write_text(stamp)
    return None


def ensure_branch(journal: Journal, checkout: Checkout, unit: Unit) -> None:
    """A story's branch starts from the story before. Going back to an earlier story stays on the top one."""
    settings, branches = checkout.contract.worktree, journal.state.branches
    group = unit.group if settings and settings.stacked else ""
    if settings is None or any(branch.group == group for branch in branches):
        return
    suffix = f"-{goal.name(group)}" if group else ""
    name, base = checkout.repo.branches.start(f"loopboard/{checkout.contract.loop}{suffix}")
    journal.append(ev.BranchStarted(Branch(name, group, base)))


def _given(contract: Contract) -> list[str]:
    """What a fresh checkout lacks: `copy:`, the assets as they now are, and a plan that is not committed."""
    assert contract.worktree
    plan = contract.stop.not_progress if contract.worktree.copies_plan else ()
    names = [*contract.assets, *plan]
    return [*contract.worktree.copy, *(name for name in names if not is_under(name, contract.own_paths))]
