"""Lanes: worktrees in which a tick works apart from the run's own tree. One is cleared for each piece of work."""

from pathlib import Path

from msgspec import structs

from loopboard.core.engine import worktrees
from loopboard.core.engine.context import Context
from loopboard.core.model.contract import Contract, Lanes
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Assignment
from loopboard.core.store.home import LoopHome
from loopboard.core.workspace import files, worktree
from loopboard.core.workspace.git import Git


def for_fixes(contract: Contract, home: LoopHome, copy_at: tuple[Path, int] | None) -> Contract:
    """A loop that only looks at its tree gets a lane if it can, since it may be promoted at any time."""
    origin, chosen = Path(contract.origin), contract.chosen
    if not (contract.in_git and worktree.commit_of(Git(origin), "HEAD")):
        if chosen.write:
            cause = "a fix is made in a worktree, which needs a git repository with a commit"
            raise BadInput(cause, "Commit first, or leave out --write.", file=origin)
        return contract
    if chosen.write and contract.options.worktree is False:
        raise BadInput("a fix always waits in a worktree for your yes", "Leave out --in-place.")
    folder = worktree.place(origin, f"{home.name}-lanes").parent
    source = () if chosen.no_assets else files.inside(origin, *map(Path, contract.sources))  # it is the judge
    lanes = Lanes(str(folder), 1, *worktrees.furnishings(contract, copy_at))
    return structs.replace(contract, lanes=lanes, assets=tuple(dict.fromkeys(contract.assets + source)))


def enter(context: Context, assignment: Assignment) -> Assignment:
    """Make the lane a copy of the run's tree as it now is, unless the assignment goes on with work that is there."""
    lane, origin = Path(context.contract.root), Path(context.contract.origin)
    if context.lane is None or (assignment.base and worktree.exists(lane)):
        return assignment
    now = context.main.snapshots.take("lane")
    assert now.head
    if worktree.exists(lane):
        context.snapshots.take("lane-cleared")
        worktree.clear(lane, now.head)
    else:
        worktrees.forget_setup(context.folder)
        vars(context).pop("snapshots", None)
        worktree.add_at(origin, lane, now.head)
    # What is not committed is part of the delivery too.
    context.snapshots.put_back(now.tree, context.snapshots.changes(now.head, now.tree))
    worktree.copy_in(origin, lane, [*context.contract.chosen.copy, *context.contract.assets])
    Path(context.contract.target).mkdir(parents=True, exist_ok=True)
    begun = assignment.standing and structs.replace(assignment.standing, since=str(context.state.last_number + 1))
    return structs.replace(assignment, base=None, standing=begun)


def baseline(context: Context, assignment: Assignment) -> str | None:
    """Where the person's tree is theirs to change, a lane's assets are held to how its work found them."""
    if context.lane is None or not context.main.contract.looks_only:
        return None
    earlier = (tick.baseline for tick in reversed(context.run.ticks) if assignment.base and tick.lane == context.lane)
    return next(earlier, None) or context.assets.capture(context.contract.assets)
