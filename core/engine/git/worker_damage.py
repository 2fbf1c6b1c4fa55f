"""Telling the user what a worker did to git, or to work of theirs, and how to get it back."""

import os
from dataclasses import replace
from pathlib import Path

from loopboard.core.engine.git import ownership
from loopboard.core.engine.programs import leaks
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.formats import settings
from loopboard.core.model.facts import Snapshot, WorkerEnd
from loopboard.core.model.state import Tick
from loopboard.core.model.text import listing
from loopboard.core.workspace import conflicts, files, omissions, undo


def end_half_done(journal: Journal, checkout: Checkout, tick: Tick) -> None:
    """In the middle of a merge, git would refuse every commit of the loop's."""
    is_in_the_way = checkout.contract.commits and ownership.may_quit_half_done(checkout, tick)
    for operation in undo.quit_half_done(checkout.snapshots) if is_in_the_way else ():
        journal.note(f"Tick {tick.id} left a {operation} half done. It was aborted, and its files stay.", tick.id)


def take_off_unfit(journal: Journal, checkout: Checkout, tick: Tick, share: ownership.Share, now: Snapshot) -> bool:
    """Take the worker's commits off the branch if they hold what no commit may. Their files stay."""
    snapshots, history = checkout.snapshots, checkout.repo.history
    held = {
        path
        for commit in share.commits
        for path in snapshots.changes(history.parent_of(commit) or history.tree_of(None), commit)
    }
    unfit = {top for top, _ in snapshots.unfit(held, tick.before.head).values()}
    start = tick.before.head or history.tree_of(None)
    added = [path for path, how in snapshots.changes(start, now.head or start).items() if how == "A"]
    unfit.update(
        path
        for path in held
        if omissions.has_secret_name(path)
        and not files.status(snapshots.root, path)
        and path not in snapshots.names(start)
    )
    unfit.update(
        path
        for path in added
        if os.path.lexists(snapshots.root / path / ".git") and path not in checkout.repo.submodules()
    )
    unfit.update(conflicts.with_markers(snapshots, tick.before.tree, held))
    unfit.update(leaks.in_workers_commits(journal, checkout, tick, share.commits), held & {settings.NAME})
    is_undone = tick.worker_end is WorkerEnd.TIMED_OUT
    if not (is_undone or share.user_moved):  # the user's edits, which `git add -A` takes along
        ticks = ownership.open_ticks(journal.state, tick.unit, journal.run.standings[tick.unit].since) or [tick]
        ticks[-1] = replace(tick, before=share.before)
        unfit.update(ownership.uncommitted(checkout, ticks, share.before, held)[1].difference(tick.tampered))
        if held:
            unfit.update(held & ownership.moved_with_users_work(checkout, start, share.before.tree, now.tree).keys())
    what = f"The commits of tick {tick.id} hold {listing(sorted(unfit))}, which loopboard would not commit."
    if not unfit:
        if not (checkout.contract.keeps_only_gains and checkout.contract.commits):
            return False
        what = f"The worker of tick {tick.id} made commits, but only its whole change is measured."
    if not ownership.can_take_off(checkout, tick, now):
        journal.note(f"{what} They could not be taken off the branch. Look at them before you push.", tick.id)
        return False
    checkout.repo.branches.move_head(tick.before.head, now.head, "undo")
    checkout.repo.index.unstage(held)
    journal.note(f"{what} They were taken off the branch, and their files stay.", tick.id)
    return True


def report_moved_head(journal: Journal, checkout: Checkout, tick: Tick, after: Snapshot) -> None:
    before = tick.before
    if (before.head, before.branch) == (after.head, after.branch):
        return
    if tick.seen and tick.seen.user_moved and not tick.seen.commits:
        journal.note(f"During tick {tick.id} you moved HEAD to {_place(after)}. The run goes on from there.", tick.id)
        return
    text = f"In tick {tick.id}, HEAD moved from {_place(before)} to {_place(after)}."
    if before.head and checkout.repo.history.count(before.head, after.head):
        text += f" The commits that it left are kept under {checkout.snapshots.keep_commit(before.head, tick.id)}."
    if after.head and (
        weakened := sorted(checkout.snapshots.changes(after.head, after.tree).keys() & {*tick.tampered})
    ):
        text += f" Its commits may still hold its changes to {listing(weakened)}; only the files were put back."
    journal.note(text, tick.id)


def report_stray_writes(journal: Journal, checkout: Checkout, tick: Tick) -> None:
    """They are not put back, since the user may be working on the same files."""
    contract, writes = checkout.contract, tick.result and tick.result.writes
    outside = [Path(path) for path in writes.files if not Path(path).is_relative_to(contract.root)] if writes else []
    written = [path for path in outside if path.exists() and path.stat().st_ctime >= tick.started_at]  # not denied
    if contract.is_apart and (stray := files.inside(Path(contract.origin), *written)):
        text = f"Tick {tick.id} wrote to {listing(stray)} in your own checkout, outside the loop's tree."
        journal.note(f"{text} That is not checked, committed or undone: look at it with `git diff`.", tick.id)


def report_lost_work(journal: Journal, checkout: Checkout, tick: Tick, after: Snapshot, changed: list[str]) -> None:
    """In the checkout, a stash, reset or clean takes the user's uncommitted work with it."""
    base, snapshots = journal.run.base, checkout.snapshots
    if checkout.contract.is_apart:
        return
    if vanished := snapshots.take_vanished():
        journal.note(f"Tick {tick.id} deleted ignored files, which no snapshot holds: {listing(vanished)}.", tick.id)
    will_be_undone = tick.result and tick.result.end is WorkerEnd.TIMED_OUT
    if not changed or will_be_undone:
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
