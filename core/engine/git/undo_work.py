"""Taking work out of the tree, and bringing it back. Every undo takes a snapshot first."""

from itertools import dropwhile, takewhile

from msgspec import structs

from loopboard.core.engine.git import commit
from loopboard.core.engine.programs.setup import Supervisor
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model import events as ev
from loopboard.core.model.facts import BUILT, Outcome, Standing
from loopboard.core.model.state import Tick
from loopboard.core.model.text import listing
from loopboard.core.workspace import files, undo


def undo_tick(journal: Journal, checkout: Checkout, tick: Tick, reason: str) -> None:
    assert tick.seen
    now = checkout.snapshots.take(f"{tick.id}-undone")
    if now.tree != tick.seen.after.tree:  # an earlier runner died halfway through this
        changed = checkout.snapshots.changes(tick.before.tree, tick.seen.after.tree)
        restore_command = checkout.snapshots.restore_command(tick.seen.after, changed)
        journal.note(f"The files as the worker of tick {tick.id} left them come back with: {restore_command}", tick.id)
    paths, commits = undo.undo(checkout.snapshots, tick.before, now, tick.id)
    journal.append(
        ev.WorkUndone(tuple(paths), now, checkout.snapshots.restore_command(now, paths), reason, tick.id, commits)
    )


def before_another_agent(journal: Journal, checkout: Checkout, agent: str) -> None:
    """Undo what an agent had half done when it was turned away. Only that agent could make sense of it."""
    worked = (tick for tick in reversed(journal.run.worked_ticks) if tick.builder and tick.lane == checkout.lane)
    ticks = list(takewhile(lambda tick: tick.outcome is Outcome.TURNED_AWAY and not tick.undone, worked))
    ticks = list(takewhile(lambda tick: tick.builder and tick.builder.agent != agent, ticks))
    for tick in ticks:
        assert tick.seen and tick.builder
        if tick.seen.paths or tick.seen.after.head != tick.before.head:
            snapshots, before = checkout.snapshots, tick.before
            now = snapshots.take(f"{tick.id}-undone")
            if now.head != tick.seen.after.head:  # the user has committed during the wait
                before = structs.replace(before, head=now.head, branch=now.branch)
            paths, commits = undo.undo(snapshots, before, now, tick.id, set(tick.seen.paths))
            reason = f"{agent} takes over from {tick.builder.agent}"
            journal.append(
                ev.WorkUndone(tuple(paths), now, snapshots.restore_command(now, paths), reason, tick.id, commits)
            )


def dropped_commits(checkout: Checkout, tick: Tick) -> str:
    """Why the tick must be undone, if its worker went back behind finished work. The next commit would erase that."""
    base, before, after = tick.base.head, tick.before.head, tick.seen.after.head if tick.seen else None
    if not (checkout.contract.commits and tick.builds and base and before) or after == before:
        return ""
    history = checkout.repo.history
    if history.count(base, before) or (after and not history.count(base, after)):
        return ""
    return "it moved HEAD back behind commits that were there before it"


async def take_back(
    journal: Journal, checkout: Checkout, supervisor: Supervisor, main: Checkout, unit: str, reason: str
) -> None:
    """Undo a unit's open work, and its work that was committed and then not accepted."""
    _undo_open_work(journal, checkout, unit, reason)
    standing, snapshots, contract = journal.run.standings[unit], main.snapshots, main.contract
    ticks = [tick for tick in journal.state.ticks.values() if tick.unit == unit] if standing.unaccepted else []
    theirs = {path for tick in ticks if tick.seen for path in tick.seen.paths if not contract.is_bookkeeping(path)}
    reverted: set[str] = set()
    for tick in (tick for tick in reversed(ticks) if tick.id in standing.unaccepted):
        assert tick.seen
        now = snapshots.take(f"{tick.id}-undone")
        work = theirs & snapshots.changes(tick.base.tree, tick.seen.after.tree).keys()
        left = work & snapshots.changes(tick.base.tree, now.tree).keys()
        overtaken = left & snapshots.changes(tick.seen.after.tree, now.tree).keys()
        if overtaken:
            journal.note(
                f"The changes of {unit} to {listing(sorted(overtaken))} stay, since later work builds on them."
            )
        if paths := tuple(sorted(left - overtaken)):
            journal.append(ev.WorkUndone(paths, now, snapshots.restore_command(now, paths), reason))
            snapshots.put_back(tick.base.tree, paths)
        reverted |= work - overtaken
    if reverted:
        await commit.between_ticks(journal, main, supervisor, reverted, f"Undo the work on {unit}")


async def drop_late_work(journal: Journal, checkout: Checkout, supervisor: Supervisor) -> None:
    """No later run takes up work on a unit that is built already, such as a closing fix that was cut short."""
    for standing in list(journal.run.standings.values()):
        if standing.since and standing.status in BUILT:
            await take_back(
                journal, checkout, supervisor, checkout, standing.unit, "the run ended before that work was accepted"
            )


def _undo_open_work(journal: Journal, checkout: Checkout, unit: str, reason: str) -> None:
    """Undo all of a unit's open work, and nothing that anyone else did meanwhile to other files."""
    since, snapshots = journal.run.standings[unit].since, checkout.snapshots
    # Work in another lane needs no undo, since a lane is cleared before its next use.
    if since is None or (since in journal.state.ticks and journal.state.ticks[since].lane != checkout.lane):
        return
    ticks = [
        tick for tick in dropwhile(lambda tick: tick.id != since, journal.state.ticks.values()) if tick.unit == unit
    ]
    now, before = snapshots.take(f"{since}-undone"), ticks[0].before
    heads = [tick.before if tick.undone or tick.seen is None else tick.seen.after for tick in ticks]
    if [head.head for head in heads] != [snapshot.head for snapshot in (*(tick.before for tick in ticks[1:]), now)]:
        before = structs.replace(before, head=now.head, branch=now.branch)  # the user has committed in between
    only = {path for path in journal.state.work.get(unit, ()) if not checkout.contract.is_bookkeeping(path)}
    if (last := ticks[-1].seen) and not ticks[-1].undone:  # an earlier runner may have died halfway through this
        work = only & snapshots.changes(before.tree, last.after.tree).keys()
        if restore_command := snapshots.restore_command(
            last.after, work - snapshots.changes(before.tree, now.tree).keys()
        ):
            journal.note(
                f"The files as the worker of tick {last.tick} left them come back with: {restore_command}", last.tick
            )
    paths, commits = undo.undo(snapshots, before, now, since, only)
    if checkout.contract.in_git and (marks := journal.state.work.get(unit, set()) - only):
        snapshots.repo.index.unstage(marks)  # or the user's next commit would hold the worker's ticks
    if paths or commits:
        journal.append(ev.WorkUndone(tuple(paths), now, snapshots.restore_command(now, paths), reason, commits=commits))


def unshelve(journal: Journal, checkout: Checkout, tick: Tick) -> None:
    """Bring back the work that was set aside for a question, but for files that others have changed since."""
    standing, snapshots = journal.run.standings[tick.unit], checkout.snapshots
    asked = journal.state.ticks.get(standing.last or "")
    if not (standing.shelf and asked and asked.seen):
        return
    shelf = {path for path in standing.shelf if not checkout.contract.is_bookkeeping(path)}
    overtaken = snapshots.changes(asked.base.tree, tick.before.tree).keys() & shelf
    snapshots.put_back(asked.seen.after.tree, shelf - overtaken)
    if lost := sorted(overtaken & snapshots.changes(asked.seen.after.tree, tick.before.tree).keys()):
        text = f"The work on {listing(lost)} that was set aside stays out, because those files have changed since."
        journal.note(f"{text} It comes back with: {snapshots.restore_command(asked.seen.after, lost)}", tick.id)


def return_own_marks(journal: Journal, checkout: Checkout, standing: Standing) -> list[str]:
    """A summary that the worker wrote was taken back while its unit waited at a gate, and is now earned."""
    tick, snapshots = journal.state.ticks.get(standing.last or ""), checkout.snapshots
    if not (tick and tick.seen and checkout.contract.keeps_marks):
        return []
    added = [path for path, how in snapshots.changes(tick.before.tree, tick.seen.after.tree).items() if how == "A"]
    own = [path for path in added if checkout.contract.is_bookkeeping(path)]
    missing = [path for path in own if files.status(snapshots.root, path) is None]
    snapshots.put_back(tick.seen.after.tree, missing)
    return missing
