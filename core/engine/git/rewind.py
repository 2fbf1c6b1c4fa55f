"""Rewind: files, branch, plan marks and unit statuses as they were after a tick. The ledger only grows."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from loopboard.core.engine.plan import marks
from loopboard.core.engine.plan import reload as rereading
from loopboard.core.engine.run.context import Context
from loopboard.core.model import events as ev
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Ending, Moment, RunStatus, Snapshot, Standing, UnitStatus
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.model.text import when
from loopboard.core.store.home import LoopHome
from loopboard.core.store.ledger import Ledger
from loopboard.core.workspace import commits, undo, worktree
from loopboard.core.workspace.git import Git
from loopboard.core.workspace.snapshot_reader import SnapshotReader


@dataclass(frozen=True, slots=True)
class Preview:
    to: Moment
    paths: list[str]
    units: list[tuple[str, UnitStatus, UnitStatus]]  # each that changes, with its status now and then
    commits: int  # that are taken off the branch, or reverted
    reverts: bool
    now: str | None  # the tree as the loop last saw it, for a diff


def preview(home: LoopHome, state: LoopState, tick: str | None) -> Preview:
    """It changes nothing. `tick` is None to undo the last rewind. Raises BadInput if it cannot be done."""
    run, history = state.run, SnapshotReader(state.run.contract, home.path)
    to = _after(home, state, tick) if tick else _before_the_last_rewind(state)
    if not history.root.is_dir():
        raise BadInput("its tree is gone, so there is nothing to rewind", "Its branches are in git.", file=history.root)
    if not history.git.text("cat-file", "-t", to.snapshot.tree, allow=(128,)):
        raise BadInput("the snapshot of that moment is no longer kept", "Pick a later tick.")
    if (
        run.contract.in_git
        and (lock := history.root / history.git.text("rev-parse", "--git-path", "index.lock")).exists()
    ):
        raise BadInput("git's index is locked", "Wait for the other git command, or remove this file.", file=lock)
    count, reverts = _commits_to_go(state, history.git, to.snapshot) if run.contract.in_git else (0, False)
    now = {unit: standing.status for unit, standing in run.standings.items()}
    units = [
        (each.unit, now[each.unit], each.status)
        for each in to.standings
        if now.get(each.unit, each.status) != each.status
    ]
    seen = (each.left for each in reversed(state.ticks.values()) if each.lane is None)
    last = next(filter(None, seen), None)
    return Preview(to, history.changed_since(to.snapshot), units, count, reverts, last.tree if last else None)


def carry_out(context: Context, tick: str | None) -> None:
    state, snapshots = context.state, context.snapshots
    try:
        planned = preview(context.home, state, tick)
        now, then = snapshots.take("rewound"), planned.to.snapshot
        if planned.reverts and now.head:
            commits.require_identity(snapshots.git)
            subject = f"Revert {context.contract.loop} to {when(tick)}"
            tree = f"{then.head}^{{tree}}" if then.head else snapshots.git.text("mktree")
            reverted = snapshots.git.text("commit-tree", tree, "-p", now.head, "-m", subject)
            then = structs.replace(then, head=reverted, branch=now.branch)
    except BadInput as error:
        context.append(ev.RewindEnded(f"{error.cause}. {error.remedy}"))
        return
    kept = undo.keep_commit(snapshots, now.head, "rewound") if now.head and now.head != then.head else None
    paths = tuple(snapshots.changes(then.tree, now.tree))
    to, was = structs.replace(planned.to, snapshot=then), _moment(state, now)
    if context.contract.in_git:
        with suppress(FileNotFoundError):
            shutil.copy2(snapshots.git_dir / "index", _kept_index(context, len(state.rewinds)))
    context.append(ev.RewindStarted(tick, to, was, paths, kept, planned.reverts))
    finish(context)


def finish(context: Context) -> None:
    """Bring the files into line with the ledger. It is safe to repeat."""
    rewind, snapshots = context.state.rewinds[-1], context.snapshots
    then, was = rewind.to.snapshot, rewind.was.snapshot
    now = snapshots.take("rewound")
    if context.contract.in_git:
        undo.remember_index(snapshots)
    undo.undo(snapshots, then, now, "rewound", set(rewind.paths))
    if then.head != was.head and (between := snapshots.changes(then.head or then.tree, was.head or was.tree)):
        commits.unstage(snapshots.git, between)
    staged = _kept_index(context, len(context.state.rewinds) - 2)
    if rewind.tick is None and not rewind.reverts and staged.exists():
        undo.put_index(snapshots, staged)
    marks.settle(context, rewind.to.standings)  # a plan that git ignores, or that lies elsewhere, is in no snapshot
    if source := rereading.reread(context):
        context.trusted = source.plan.by_id
    context.append(ev.RewindEnded())


def _kept_index(context: Context, rewind: int) -> Path:
    """What the user had staged before that rewind."""
    return context.home.path / f"staged-{rewind % 2}"


def _after(home: LoopHome, state: LoopState, name: str) -> Moment:
    is_start = name == "0"
    if not (is_start or (name.isdigit() and name in state.ticks and state.ticks[name].outcome)):
        last = max((tick.number or 0 for tick in state.ticks.values() if tick.outcome), default=0)
        remedy = f"Its finished ticks are 1 to {last}." if last else "No tick has ended yet."
        raise BadInput(f"{home.name} has no finished tick {name}", remedy)
    if not is_start and state.ticks[name].snapshots_pruned:
        raise BadInput(f"the snapshots of tick {name} were pruned", "Pick a later tick.")
    # Work in a lane reaches the tree only with its landing.
    landings = (tick for tick in reversed(state.ticks.values()) if tick.brings == name and tick.outcome)
    wanted, moments = next((tick.id for tick in landings), name), list[tuple[Moment, str]]()

    def listen(event: ev.Event, then: LoopState) -> None:
        if (is_start and isinstance(event, ev.RunStarted) and event.run == state.run.id) or (
            isinstance(event, ev.TickRecorded) and event.tick == wanted
        ):
            moments.append((_moment(then, _tree_after(then, state)), then.run.contract.root))

    Ledger(home.ledger).catch_up(listen)
    run = state.run
    moment, root = moments[-1]
    if root != run.contract.root:
        raise BadInput(f"tick {name} worked in {root}, and the loop now works elsewhere", "Pick a later tick.")
    if run.contract.worktree and not state.branches and (moment.branches or run.merge_outcome):
        remedy = "Undo it there with `git revert`, or open a unit again with `loopboard retry`."
        raise BadInput(f"the work of {home.name} has been merged or published, and left its worktree", remedy)
    then = {standing.unit: _resumable(state, standing) for standing in moment.standings}
    units = (moment.plan or run.contract.plan).units
    return structs.replace(
        moment,
        standings=tuple(then.get(unit.id) or Standing(unit.id) for unit in units),
        ending=Ending(RunStatus.STALLED, f"it was rewound to {when(name)}. The same command goes on from there"),
    )


def _before_the_last_rewind(state: LoopState) -> Moment:
    if not state.rewinds:
        raise BadInput("there is no rewind to undo", "Name a tick to go back to.")
    was = state.rewinds[-1].was
    then = {standing.unit: _resumable(state, standing) for standing in was.standings}
    standings = tuple(then.get(unit.id) or Standing(unit.id) for unit in (was.plan or state.run.contract.plan).units)
    return structs.replace(
        was, standings=standings, ending=was.ending or Ending(RunStatus.STALLED, "a rewind was undone")
    )


def _moment(state: LoopState, snapshot: Snapshot) -> Moment:
    plan, work = state.run.contract.plan, {unit: tuple(sorted(paths)) for unit, paths in state.work.items()}
    standings, grows = tuple(state.run.standings.values()), plan if plan.listed else None
    return Moment(snapshot, standings, grows, work, dict(state.suspects), tuple(state.branches), state.run.ending)


def _tree_after(then: LoopState, now: LoopState) -> Snapshot:
    """The run's own tree, as the last tick that had ended there left it."""
    ended = [tick for tick in then.run.ticks if tick.lane is None and tick.outcome]
    return _left_by(ended[-1], now) if ended else then.run.base


def _left_by(tick: Tick, state: LoopState) -> Snapshot:
    """A tick that a crash cut short did not say, so it is what the next one found."""
    names = list(state.ticks)
    later = (state.ticks[name] for name in names[names.index(tick.id) + 1 :])
    found = next((each.before for each in later if each.lane is None), None)
    was_taken_off = tick.brings and not tick.commit
    return tick.left or found or (tick.seen.after if tick.seen and not was_taken_off else tick.before)


def _resumable(state: LoopState, standing: Standing) -> Standing:
    """Its gate is gone unless it holds that itself, and its lane has been used for other work since."""
    if standing.status is UnitStatus.AWAITING_APPROVAL and not (standing.gate or standing.offer):
        return structs.replace(standing, status=UnitStatus.PENDING, tried=False)
    if standing.lands:  # it had not reached the tree, and may be the very work that the user is going back from
        return structs.replace(standing, lands=None, earned=None, tried=False, attempts=max(0, standing.attempts - 1))
    if standing.since in state.ticks and state.ticks[standing.since].lane is not None:
        return structs.replace(standing, since=None, tried=False)
    return standing


def _commits_to_go(state: LoopState, git: Git, then: Snapshot) -> tuple[int, bool]:
    """How many there are, and whether any has been pushed."""
    branch = worktree.current_branch(git)
    if then.branch and then.branch != f"refs/heads/{branch}" and not state.run.contract.worktree:
        name = then.branch.removeprefix("refs/heads/")
        raise BadInput(
            f"that tick was on the branch {name}, and this is not", f"Check out {name} first.", file=git.root
        )
    if not worktree.commit_of(git, "HEAD"):
        return 0, False
    span = ["HEAD", *([f"^{then.head}"] if then.head else [])]
    total, unpushed = (
        int(git.text("rev-list", "--count", *span, *more, "--")) for more in ([], ["--not", "--remotes"])
    )
    return total, unpushed < total
