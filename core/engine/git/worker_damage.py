"""Telling the user what a worker did to git, or to work of theirs, and how to get it back."""

from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model.facts import Snapshot, WorkerEnd
from loopboard.core.model.state import Tick
from loopboard.core.model.text import listing
from loopboard.core.workspace import undo


def end_half_done(journal: Journal, checkout: Checkout, tick: Tick) -> None:
    """In the middle of a merge, git would refuse every commit of the loop's."""
    for operation in undo.quit_half_done(checkout.snapshots) if checkout.contract.commits else ():
        journal.note(f"Tick {tick.id} left a {operation} half done. It was given up, and its files stay.", tick.id)


def report_moved_head(journal: Journal, checkout: Checkout, tick: Tick, after: Snapshot) -> None:
    before = tick.before
    if (before.head, before.branch) == (after.head, after.branch):
        return
    text = f"In tick {tick.id}, HEAD moved from {_place(before)} to {_place(after)}."
    if before.head and checkout.repo.history.count(before.head, after.head):
        text += f" The commits that it left are kept under {checkout.snapshots.keep_commit(before.head, tick.id)}."
    if after.head and (
        weakened := sorted(checkout.snapshots.changes(after.head, after.tree).keys() & {*tick.tampered})
    ):
        text += f" Its commits may still hold its changes to {listing(weakened)}; only the files were put back."
    journal.note(text, tick.id)


def report_lost_work(journal: Journal, checkout: Checkout, tick: Tick, after: Snapshot, changed: list[str]) -> None:
    """A stash, reset or clean takes the user's uncommitted work with it."""
    base, snapshots = journal.run.base, checkout.snapshots
    if vanished := snapshots.take_vanished():
        journal.note(f"Tick {tick.id} deleted ignored files, which no snapshot holds: {listing(vanished)}.", tick.id)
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
        journal.note(text + snapshots.restore_command(base, lost), tick.id)


def _place(snapshot: Snapshot) -> str:
    return f"{(snapshot.head or 'nothing')[:7]} ({snapshot.branch_name or 'no branch'})"
