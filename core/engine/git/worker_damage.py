"""Telling the user what a worker did to git, or to work of theirs, and how to get it back."""

from loopboard.core.engine.run.context import Context
from loopboard.core.model.facts import Snapshot, WorkerEnd
from loopboard.core.model.state import Tick
from loopboard.core.model.text import listing
from loopboard.core.workspace import undo


def end_half_done(context: Context, tick: Tick) -> None:
    """In the middle of a merge, git would refuse every commit of the loop's."""
    for operation in undo.quit_half_done(context.snapshots) if context.contract.commits else ():
        context.note(f"Tick {tick.id} left a {operation} half done. It was given up, and its files stay.", tick.id)


def report_moved_head(context: Context, tick: Tick, after: Snapshot) -> None:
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


def report_lost_work(context: Context, tick: Tick, after: Snapshot, changed: list[str]) -> None:
    """A stash, reset or clean takes the user's uncommitted work with it."""
    base, snapshots = context.run.base, context.snapshots
    if vanished := snapshots.take_vanished():
        context.note(f"Tick {tick.id} deleted ignored files, which no snapshot holds: {listing(vanished)}.", tick.id)
    will_be_undone = tick.result and tick.result.end is WorkerEnd.TIMED_OUT
    if not changed or tick.lane or will_be_undone:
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
        context.note(text + snapshots.restore_command(base, lost), tick.id)


def _place(snapshot: Snapshot) -> str:
    branch = snapshot.branch.removeprefix("refs/heads/") if snapshot.branch else "no branch"
    return f"{(snapshot.head or 'nothing')[:7]} ({branch})"
