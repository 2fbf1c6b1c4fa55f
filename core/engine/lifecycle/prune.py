"""Pruning old logs and snapshots. Whatever holds work that is nowhere else stays, however old it is."""

import re
import shutil
from collections.abc import Iterator

import msgspec

from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model import events as ev
from loopboard.core.model.errors import GitFailed
from loopboard.core.model.facts import FINISHED, Outcome
from loopboard.core.model.state import LoopState, Run, Tick
from loopboard.core.model.text import count

LOG_DAYS, SNAPSHOT_DAYS = 30, 90
# These floors go by count, so that a clock that jumps ahead cannot take what a rewind would need.
RECENT_RUNS, RECENT_TICKS = 2, 200
_REF = re.compile(r"refs/loopboard/[^\s\"'\\]*\w")


def prune(journal: Journal, checkout: Checkout) -> None:
    """The files go first and the event after, so a crash in between only means that it is done again."""
    now = journal.clock.time()
    spare = list(_spare_ticks(journal.state, now))
    logs = [tick.id for tick in spare if _has_old_logs(tick, now)]
    snapshots = [tick.id for tick in spare if _has_old_snapshots(tick, now)]
    if not (logs or snapshots):
        return
    try:
        _drop_refs(journal, checkout, set(snapshots))
    except GitFailed as error:  # tidying up must not stop a run
        journal.note(f"Old snapshots could not be pruned: {error.cause}")
        snapshots = []
    gone = set(logs)
    for folder in (folder for folder in journal.home.path.glob("ticks/*") if folder.name in gone):
        shutil.rmtree(folder, ignore_errors=True)
    parts = []
    if logs:
        parts.append(f"the logs of {count(len(logs), 'tick')} older than {LOG_DAYS} days")
    if snapshots:
        parts.append(f"the snapshots of {count(len(snapshots), 'tick')} older than {SNAPSHOT_DAYS} days")
    if parts:
        journal.append(ev.Pruned(tuple(logs), tuple(snapshots)))
        journal.note(f"Pruned {', and '.join(parts)}.")


def _has_old_logs(tick: Tick, now: float) -> bool:
    return not tick.logs_pruned and _days(tick, now) > LOG_DAYS


def _has_old_snapshots(tick: Tick, now: float) -> bool:
    return not tick.snapshots_pruned and _days(tick, now) > SNAPSHOT_DAYS


def _days(tick: Tick, now: float) -> float:
    return (now - (tick.ended_at or tick.started_at)) / 86400


def _spare_ticks(state: LoopState, now: float) -> Iterator[Tick]:
    """Those that have something old, and nothing that is still needed."""
    runs = state.runs[:-RECENT_RUNS]
    if not runs or state.last_number <= RECENT_TICKS:
        return
    # A unit stands where its latest run left it, also if a later plan no longer has it.
    standings = {unit: standing for run in state.runs for unit, standing in run.standings.items()}
    needed = {
        name
        for each in standings.values()
        if each.status not in FINISHED
        for name in (
            each.since,
            each.last,
            each.offer,
            each.lands,
            each.superseded,
            each.replays,
            each.gate and each.gate.tick,
            *each.unaccepted,
        )
    }
    needed.update(state.unreviewed.ticks if state.unreviewed else ())
    trees = {tree for suspects in (state.suspects, *state.lane_suspects.values()) for tree in suspects.values()}
    trees |= {tree for each in standings.values() if each.gate for _, tree in each.gate.originals}
    undone = {said.kept.tree for run in state.runs for said in run.remarks if isinstance(said, ev.WorkUndone)}
    landed = {tick.brings for tick in state.ticks.values() if tick.outcome is Outcome.PASSED}
    for run in runs:
        for tick in run.ticks:
            if tick.number and tick.number > state.last_number - RECENT_TICKS:
                return
            if not (_has_old_logs(tick, now) or _has_old_snapshots(tick, now)):
                continue
            standing = standings.get(tick.unit)
            is_open = standing and standing.since and tick.number and tick.number >= int(standing.since)
            was_undone = tick.undone or (tick.builds and tick.seen and tick.seen.after.tree in undone)
            is_unmerged = tick.builds and ((tick.lane and tick.id not in landed) or _was_left_on_a_branch(run))
            if not (is_open or was_undone or is_unmerged or tick.id in needed or tick.before.tree in trees):
                yield tick


def _was_left_on_a_branch(run: Run) -> bool:
    """Only its own run can show that work in a worktree has been merged. In doubt, it has not."""
    return run.contract.worktree is not None and not run.merged


def _drop_refs(journal: Journal, checkout: Checkout, ticks: set[str]) -> None:
    """Ticks share a ref where their trees are the same, so one goes only if no other line of the ledger names it."""
    if not ticks:
        return
    theirs: set[str] = set()
    others: set[str] = set()

    def sort(event: ev.Event, _: LoopState) -> None:
        is_theirs = (
            isinstance(event, ev.TickStarted | ev.TreeSeen | ev.TreeChecked | ev.TickRecorded) and event.tick in ticks
        )
        (theirs if is_theirs else others).update(_REF.findall(msgspec.json.encode(event).decode()))

    journal.replay(sort)
    checkout.snapshots.drop(theirs - others)
