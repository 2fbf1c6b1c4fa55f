"""Working in a worktree: entering it, what only it holds, and the stack of branches in it."""

import os
from pathlib import Path

from loopboard.core.engine.git import furnish
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.formats import goal
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Contract, Unit
from loopboard.core.model.facts import Branch, LeftOut, Omission
from loopboard.core.model.paths import is_under
from loopboard.core.model.state import LoopState
from loopboard.core.store.home import LoopHome
from loopboard.core.workspace import files, inventory, omissions
from loopboard.core.workspace.repository import Repository
from loopboard.core.workspace.snapshots import Snapshots

_NOT_IN_GIT = (Omission.IGNORED, Omission.SECRET, Omission.LARGE, Omission.REPOSITORY)


def enter(contract: Contract, home: LoopHome, state: LoopState) -> None:
    """Create the worktree, or bring one whose work has all been merged up to its base."""
    assert contract.worktree
    origin, path, base = Path(contract.origin), Path(contract.root), contract.worktree.base
    repo, given = Repository(origin), _given(contract)
    if not repo.worktrees.exists(path):
        furnish.forget_setup(home.path)
        goes_on = state.branches and not contract.worktree.starts_over and repo.branches.tip(state.branches[-1].name)
        top = state.branches[-1].name if goes_on else None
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
    if any(not _is_replaceable(contract, name) for name in left):
        return "uncommitted work"
    base = repo.branches.tip(contract.worktree.base)
    return "unmerged work" if base is None or repo.history.count("HEAD", base) else None


def only_copies(contract: Contract, snapshots: Snapshots, *, uncommitted: bool = True) -> list[str]:
    """The files in a worktree that no commit has, and that neither a tool nor the user's checkout would bring back.

    Without `uncommitted`, only those that no snapshot can hold either.
    """
    snapshots.take("left-over")
    given, found = _given(contract), inventory.take(snapshots)
    changed = snapshots.repo.index.uncommitted(untracked=True)
    left = {path: LeftOut(path, entry.why).text for path, entry in found.items() if entry.why in _NOT_IN_GIT}
    for path in (path.rstrip("/") for path in changed if not is_under(path, given)):
        if path in found or uncommitted:
            left[path] = LeftOut(path, found[path].why).text if path in found else f"{path} (it is not committed)"
    return [
        text
        for path, text in sorted(left.items())
        if not (_is_replaceable(contract, path) or contract.is_bookkeeping(path))
    ]


def _is_replaceable(contract: Contract, path: str) -> bool:
    root = Path(contract.root)
    if (
        omissions.is_tool_output(root, path)
        or omissions.dependency_folder(root, path)
        or is_under(path, contract.own_paths)
    ):
        return True
    return files.digest(root / path) == (files.digest(Path(contract.origin, path)) or None)


def ensure_branch(journal: Journal, checkout: Checkout, unit: Unit) -> None:
    """A story's branch starts from the story before. Going back to an earlier story stays on the top one."""
    settings, branches = checkout.contract.worktree, journal.state.branches
    group = unit.group if settings and settings.stacked else ""
    if settings is None or (unit.revision and branches) or any(branch.group == group for branch in branches):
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
