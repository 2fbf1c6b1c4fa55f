"""Lanes: worktrees in which a tick works apart from the run's own tree. One is cleared for each piece of work."""

from pathlib import Path

from msgspec import structs

from loopboard.core.engine.git import worktrees
from loopboard.core.engine.run.context import Context
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Contract, Lanes
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Assignment
from loopboard.core.model.state import Tick
from loopboard.core.store.home import LoopHome
from loopboard.core.workspace import files, merging, undo, worktree
from loopboard.core.workspace.git import Git


def plan(contract: Contract, home: LoopHome, copy_at: tuple[Path, int] | None) -> Contract:
    """The contract with its lanes. A loop that only looks gets one if it can, since it may be promoted at any time."""
    origin, chosen = Path(contract.origin), contract.chosen
    if not (contract.in_git and worktree.commit_of(Git(origin), "HEAD")):
        if chosen.write or not contract.looks_only:
            flag = "--write" if contract.looks_only else "--lanes"
            cause = f"{flag} works in worktrees, which need a git repository with a commit"
            raise BadInput(cause, f"Commit first, or leave out {flag}.", file=origin)
        return contract
    if contract.looks_only and chosen.write and contract.options.worktree is False:
        raise BadInput("a fix always waits in a worktree for your yes", "Leave out --in-place.")
    folder = worktree.place(origin, f"{home.name}-lanes").parent
    lockfiles = worktree.lockfiles(Path(contract.origin_target), origin)
    lanes = Lanes(str(folder), chosen.lanes or 1, *worktrees.furnishings(contract, copy_at), lockfiles)
    if not contract.looks_only:
        alone = "No unit says what it depends on (a wave, [P], a dependency list), so they run one at a time."
        warnings = () if any(unit.independent for unit in contract.plan.units) else (alone,)
        return structs.replace(contract, lanes=lanes, warnings=contract.warnings + warnings)
    source = () if chosen.no_assets else files.inside(origin, *map(Path, contract.sources))  # it is the judge
    return structs.replace(contract, lanes=lanes, assets=tuple(dict.fromkeys(contract.assets + source)))


def enter(context: Context, assignment: Assignment) -> Assignment:
    """Make the lane a copy of the run's tree as it now is, unless the assignment goes on with work that is there."""
    contract = context.contract
    lane, origin = Path(contract.root), Path(contract.origin)
    if context.lane is None or (assignment.base and worktree.exists(lane)):
        return assignment
    # Work that is being landed is not on the tip until it has passed there.
    landings = (tick.before for tick in context.run.live.values() if tick.lane is None)
    tip = next(landings, None) or context.main.snapshots.take("tip")
    assert tip.head
    if is_new := not worktree.exists(lane):
        worktrees.forget_setup(context.folder)
        vars(context).pop("snapshots", None)
        worktree.add_at(origin, lane, tip.head)
    snapshots = context.snapshots
    now = snapshots.take("lane-cleared")
    if (now.tree, now.head, now.branch) != (tip.tree, tip.head, None):
        snapshots.put_back(tip.tree, snapshots.changes(now.tree, tip.tree))  # with whatever is not committed
        worktree.detach_at(snapshots.git, snapshots.git_dir, tip.head)
    if is_new or contract.looks_only:
        worktree.copy_in(origin, lane, contract.assets if not is_new else [*contract.chosen.copy, *contract.assets])
    Path(contract.target).mkdir(parents=True, exist_ok=True)
    standing = assignment.standing
    if standing and standing.since:
        standing = structs.replace(standing, since=str(context.state.last_number + 1))
    return structs.replace(assignment, base=None, standing=standing)


def bring(context: Context, tick: Tick) -> list[str]:
    """Put the work that a landing is about on the run's own tree. Returns the paths that conflict."""
    built = context.state.ticks[tick.brings or ""]
    assert built.seen
    trees = (tick.before.tree, built.base.tree, built.seen.after.tree)
    contract = context.contract
    # Every worker adds to the likes of progress.txt and STATE.md. In the plan itself, a union would list units twice.
    plan = {unit.file for unit in contract.plan.units}
    own = [path for path in built.seen.work if contract.is_bookkeeping(path)]
    notes = {path: path not in plan and path.endswith((".txt", ".md", ".log")) for path in own}
    return merging.bring(context.snapshots, *trees, built.seen.work, notes)


def take_off(context: Context, tick: Tick) -> None:
    """Undo a landing that did not pass. The work itself stays in its lane's snapshots."""
    built, snapshots = context.state.ticks[tick.brings or ""], context.snapshots
    assert built.seen
    now = snapshots.take(f"{tick.id}-undone")
    before = tick.before if tick.commit else structs.replace(tick.before, head=now.head, branch=now.branch)
    paths, commits = undo.undo(snapshots, before, now, tick.id, set(built.seen.work))
    if paths and not tick.undone:
        reason = "it did not land"
        context.append(
            ev.WorkUndone(tuple(paths), now, snapshots.restore_command(now, paths), reason, tick.id, commits)
        )


def baseline(context: Context, assignment: Assignment) -> str | None:
    """Where the user's tree is theirs to change, a lane's assets are held to how its work found them."""
    if context.lane is None or not context.main.contract.looks_only:
        return None
    earlier = (tick.baseline for tick in reversed(context.run.ticks) if assignment.base and tick.lane == context.lane)
    return next(earlier, None) or context.assets.capture(context.contract.assets)
