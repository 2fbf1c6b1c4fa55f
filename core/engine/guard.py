"""Looking after the tree: putting assets back, seeing what a worker changed, and undoing a tick."""

import math

from loopboard.core.engine.context import Context
from loopboard.core.engine.suspicion import judge_of
from loopboard.core.model import events as ev
from loopboard.core.model.facts import Snapshot, WorkerEnd
from loopboard.core.model.state import Tick
from loopboard.core.model.text import listing
from loopboard.core.workspace import assets, files, undo


def restore_assets(context: Context, tick: Tick | None, before: float = math.inf) -> None:
    """`tick` is the one whose worker is to blame, if any is. Files written after `before` are left as they are."""
    tampering = context.assets.compare(context.run.baseline, before)
    if not tampering.paths:
        return
    label = f"{tick.id if tick else 'between'}-tampered"
    kept = context.snapshots.take(label, also=tampering.changed + tampering.added)
    # Recorded first: a crash in between may say it twice, but cannot hide it.
    way_back = context.snapshots.way_back(kept, tampering.paths)
    blamed = tick.id if tick else None
    context.append(ev.AssetsRestored(tampering.changed, tampering.deleted, tampering.added, kept, way_back, blamed))
    context.assets.restore(context.run.baseline, tampering)
    context.snapshots.forget(context.snapshots.git.ignored(list(tampering.paths)) - set(_known(context, tick)))


def see_tree(context: Context, tick: Tick, before: float = math.inf) -> None:
    """Put the assets back, and record the tree that is left."""
    restore_assets(context, tick if tick.number else None, before)
    snapshots, contract = context.snapshots, context.contract
    after = snapshots.take(f"{tick.id}-after")
    changed = list(snapshots.changes(tick.before.tree, after.tree)) if tick.number else []
    whole = snapshots.changes(context.run.base.tree, after.tree)
    files.forget_bytecode(snapshots.root, changed)
    judge = judge_of(context)
    suspects = tuple(path for path in changed if path in whole and judge.includes(path, is_new=whole[path] == "A"))
    watched = contract.stop.progress_paths
    progressed = any(
        (not watched or assets.covers(watched, path)) and not files.is_under(path, contract.stop.not_progress)
        for path in changed
    )
    context.append(ev.TreeSeen(tick.id, after, len(changed), progressed, len(whole), suspects))
    if tick.number:
        _report_moved_head(context, tick, after)
        _report_lost_work(context, tick, after, changed)


def undo_tick(context: Context, tick: Tick, reason: str) -> None:
    assert tick.seen
    now = context.snapshots.take(f"{tick.id}-undone")
    if now.tree != tick.seen.after.tree:  # an earlier runner died halfway through this
        changed = context.snapshots.changes(tick.before.tree, tick.seen.after.tree)
        way_back = context.snapshots.way_back(tick.seen.after, changed)
        context.note(f"The files as the worker of tick {tick.id} left them come back with: {way_back}", tick.id)
    paths, commits = undo.undo(context.snapshots, tick.before, now, tick.id)
    context.append(ev.WorkUndone(tuple(paths), now, context.snapshots.way_back(now, paths), reason, tick.id, commits))


def _known(context: Context, tick: Tick | None) -> list[str]:
    return context.snapshots.names((tick.before if tick else context.run.base).tree)


def _report_moved_head(context: Context, tick: Tick, after: Snapshot) -> None:
    before = tick.before
    if (before.head, before.branch) == (after.head, after.branch):
        return
    text = f"In tick {tick.id}, HEAD moved from {_place(before)} to {_place(after)}."
    unreachable = [before.head, *([f"^{after.head}"] if after.head else [])] if before.head else []
    if unreachable and context.snapshots.git.text("rev-list", "-1", *unreachable, "--"):
        text += (
            f" The commits that it left are kept under {undo.keep_commit(context.snapshots, unreachable[0], tick.id)}."
        )
    if after.head and (weakened := sorted(context.snapshots.changes(after.head, after.tree).keys() & {*tick.tampered})):
        text += f" Its commits may still hold its changes to {listing(weakened)}; only the files were put back."
    context.note(text, tick.id)


def _report_lost_work(context: Context, tick: Tick, after: Snapshot, changed: list[str]) -> None:
    """A stash, reset or clean takes the person's uncommitted work with it."""
    base, snapshots = context.run.base, context.snapshots
    if vanished := snapshots.take_vanished():
        context.note(f"Tick {tick.id} deleted ignored files, which no snapshot holds: {listing(vanished)}.", tick.id)
    if not changed or (tick.result and tick.result.end is WorkerEnd.TIMED_OUT):  # the undo brings it all back
        return
    if base.head is None:  # nothing is committed, so whatever is deleted is lost
        lost = sorted(
            {path for path, how in snapshots.changes(base.tree, after.tree).items() if how == "D"} & {*changed}
        )
    elif theirs := snapshots.changes(base.head, base.tree).keys() & changed:
        lost = sorted(theirs - snapshots.changes(base.head, after.tree).keys())
    else:
        return
    if lost:
        text = f"Tick {tick.id} took away your uncommitted changes to {listing(lost)}. They come back with: "
        context.note(text + snapshots.way_back(base, lost), tick.id)


def _place(snapshot: Snapshot) -> str:
    branch = snapshot.branch.removeprefix("refs/heads/") if snapshot.branch else "no branch"
    return f"{(snapshot.head or 'nothing')[:7]} ({branch})"
