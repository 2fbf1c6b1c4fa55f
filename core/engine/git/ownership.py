"""The one place that says whose a commit or an edit is.

What changes while a worker runs is the worker's, and what changes between ticks is the user's. Commits are told apart
by the rules in `model/ownership.py`.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from msgspec import structs

from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.environment import EnvironmentProblem
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model import line_edits, ownership
from loopboard.core.model.facts import Snapshot
from loopboard.core.model.ownership import WORKER_ACTION, HeadMove
from loopboard.core.model.paths import is_under
from loopboard.core.model.state import LoopState, Run, Tick
from loopboard.core.store import logs
from loopboard.core.workspace import files, merging, undo
from loopboard.core.workspace.snapshot_reader import SnapshotReader

_SWEEP = 4.0  # the most seconds that a keeper takes to end a tree, after it has written its record


@dataclass(frozen=True, slots=True)
class Share:
    """A tick's start, with what the user has done since put into it. What differs from that is the loop's."""

    before: Snapshot
    base: Snapshot
    commits: tuple[str, ...] = ()  # that the worker made
    user_moved: bool = False


def obstacle(journal: Journal, checkout: Checkout) -> EnvironmentProblem | None:
    """Why the loop must keep its hands off this tree for now."""
    contract = checkout.contract
    if not contract.in_git or contract.looks_only or checkout.lane is not None:
        return None
    tick = next((tick for tick in journal.run.live.values() if tick.lane is None), None)
    if not contract.is_apart and (operations := _users_operations(checkout, tick)):
        return under_way(operations[0], contract.root)
    if contract.is_apart and tick is None:  # between ticks, the loop itself goes from branch to branch there
        return None
    expected, current = _last_seen(journal.run).branch_name, checkout.repo.branches.current()
    if current == expected:
        return None
    if tick and (contract.delivers or (tick.changes_the_tree and not ownership.user_switched(_moves(checkout, tick)))):
        return None
    cause = f"The run works on {expected or 'a detached HEAD'}, but {contract.root} is now on {current or 'no branch'}."
    return EnvironmentProblem(cause, "Switch back and approve, or reject and start a new run where you are.")


def under_way(operation: str, root: object) -> EnvironmentProblem:
    return EnvironmentProblem(f"A {operation} is under way in {root}.", "Finish it or abort it.")


def require_free(journal: Journal, checkout: Checkout) -> None:
    if problem := obstacle(journal, checkout):
        raise problem


def may_quit_half_done(checkout: Checkout, tick: Tick) -> bool:
    """Is a merge or the like that began in this tick its worker's?"""
    return checkout.contract.is_apart or bool(tick.result and tick.result.merged)


def share_of(journal: Journal, checkout: Checkout, tick: Tick, now: Snapshot) -> Share:
    snapshots = checkout.snapshots
    has_moved = (now.head, now.branch) != (tick.before.head, tick.before.branch)
    moves = _moves(checkout, tick) if has_moved else []
    user_moved = has_moved and (not moves or any(move.by_user for move in moves))
    changed = set(snapshots.changes(tick.before.tree, now.tree)) if tick.changes_the_tree else set()
    changed -= set(tick.seen.paths if tick.seen else ())  # work that was seen stays work, even if the user commits it
    theirs = _committed_by_user(checkout, moves, tick.before, now) if user_moved else {}
    theirs = {path: commit for path, commit in theirs.items() if path in changed}
    theirs |= dict.fromkeys(_edited_by_user(journal, checkout, tick, now, changed), now.tree)
    before, base = tick.before, tick.base
    if theirs:
        before = snapshots.keep_tree(before, snapshots.overlay(before.tree, theirs), f"{tick.id}-yours")
        base = snapshots.keep_tree(base, snapshots.overlay(base.tree, theirs), f"{tick.id}-yours")
    return Share(before, base, ownership.worker_commits(moves), user_moved)


def committed_since(journal: Journal, checkout: Checkout, paths: Collection[str]) -> set[str]:
    """Of these paths, those that are now exactly as the user has committed them during the run."""
    base, first = journal.run.base, next((tick for tick in journal.run.ticks if tick.lane is None), None)
    if checkout.contract.is_apart or first is None or not base.head or checkout.repo.history.head() == base.head:
        return set()
    now = checkout.snapshots.take("yours")
    theirs = _committed_by_user(checkout, _moves(checkout, first), base, now)
    return {path for path in paths if path in theirs and path not in checkout.snapshots.changes(theirs[path], now.tree)}


def open_ticks(state: LoopState, unit: str, since: str | None) -> list[Tick]:
    """The unit's ticks from that one on, less those that a rewind has given up."""
    found, resumes_at, is_skipping = [], state.last_tick, True
    for tick in reversed(state.ticks.values()) if since in state.ticks else ():
        is_skipping = is_skipping and tick.id != resumes_at
        if tick.unit == unit and (tick.id == since or not is_skipping):
            found.append(tick)
        if tick.id in state.forks and not is_skipping:
            resumes_at, is_skipping = state.forks[tick.id], True
        if tick.id == since:
            break
    return found[::-1]


def without_work(checkout: Checkout, ticks: Sequence[Tick], now: Snapshot, paths: Collection[str]) -> str:
    """A tree that has these paths as they would be without those ticks: with the user's edits in between."""
    snapshots, tree = checkout.snapshots, ticks[0].before.tree
    for tick, following in zip(ticks, [*(tick.before for tick in ticks[1:]), now], strict=True):
        if tick.left and not checkout.contract.worktree and tick.left.tree != following.tree:
            tree, mixed = merging.replay(snapshots, tree, tick.left.tree, following.tree, paths)
            tree = snapshots.overlay(tree, dict.fromkeys(mixed, following.tree))
    return tree


def uncommitted(
    checkout: Checkout, ticks: Sequence[Tick], now: Snapshot, paths: Collection[str]
) -> tuple[str, set[str]]:
    """The tree without those ticks' work on these paths, and the paths in which it has work that is in no commit."""
    snapshots, start = checkout.snapshots, ticks[0].before
    if checkout.contract.worktree and checkout.lane is None:
        return start.tree, set()
    theirs = without_work(checkout, ticks, now, paths)
    found = set(paths)
    for head in dict.fromkeys((start.head, ticks[-1].before.head, now.head)):  # they may have committed it meanwhile
        found = found and found & snapshots.changes(head or checkout.repo.history.tree_of(None), theirs).keys()
    return theirs, {path for path in found if not checkout.contract.is_bookkeeping(path)}


def moved_with_users_work(checkout: Checkout, head: str, before: str, now: str) -> dict[str, str]:
    """The new paths of files that had uncommitted work before a worker moved them, each with its old path."""
    snapshots = checkout.snapshots
    gone = {path for path, how in snapshots.changes(before, now).items() if how == "D"}
    theirs = gone and gone & snapshots.changes(head, before).keys()
    if not theirs or (checkout.contract.worktree and checkout.lane is None):  # that has no work of the user's
        return {}
    return {new: old for how, _, old, new in snapshots.changed_files(before, now) if how == "R" and old in theirs}


def separated(
    checkout: Checkout, head: str, theirs: str, now: str, path: str, old_path: str | None = None
) -> line_edits.Separated:
    """The worker's part of a file in which the user has uncommitted work. It is empty if there is none to commit."""
    versions = (head, old_path or path), (theirs, old_path or path), (now, path)
    committed, users, latest = (checkout.snapshots.content(*version) or b"" for version in versions)
    if b"\0" in users + latest:
        return line_edits.Separated(committed, is_whole=False, keeps_theirs=users == latest)
    found = line_edits.separate(committed, users, latest)
    is_part_of_their_file = not committed and users and (found.keeps_theirs or not found.is_whole)
    return found._replace(work=b"", is_whole=False) if is_part_of_their_file else found


def undo_target(
    checkout: Checkout, ticks: Sequence[Tick], now: Snapshot, paths: Collection[str]
) -> tuple[Snapshot, list[str]]:
    """Where undoing these ticks leads, and the commits of their workers that must stay on the branch.

    HEAD goes back only over moves that a worker made, and never behind a commit that has been pushed.
    """
    start, history = ticks[0].before, checkout.repo.history
    target = structs.replace(start, tree=without_work(checkout, ticks, now, paths))
    if (now.head, now.branch) == (start.head, start.branch):
        return target, []
    moves = _moves(checkout, ticks[0])
    ours = ownership.undoable(moves)
    head = ours[0].old if ours else now.head
    if now.head and history.count(now.head, head, unpushed=True) < history.count(now.head, head):
        ours, head = [], now.head
    branch = ticks[-1].before.branch if ours else now.branch
    theirs = _committed_by_user(checkout, moves, start, now) if len(ours) < len(moves) or not moves else {}
    tree = checkout.snapshots.overlay(target.tree, {path: theirs[path] for path in paths if path in theirs})
    on_branch = history.commits(head, start.head) if head else []
    made = {*ownership.worker_commits(moves), *(history.commit_of_tick(tick.id, start.head) for tick in ticks)}
    staying = [commit for commit in on_branch if commit in made]
    return Snapshot(tree, start.ref, head, branch), staying


def users_commits(state: LoopState, reader: SnapshotReader, since: str | None) -> dict[str, list[str]]:
    """Those on HEAD since that commit which the loop did not make, each with the paths that it changes."""
    history = reader.repo.history
    others = set(history.commits("HEAD", since)).difference(history.loops_commits("HEAD", since))
    others -= {
        each.to.snapshot.head
        for each in state.rewinds
        if each.reverts and each.to.snapshot.head != each.was.snapshot.head
    }
    for tick in (tick for tick in reversed(state.ticks.values()) if others and tick.seen and tick.builds):
        assert tick.seen
        after = tick.seen.after.head
        is_unmarked = tick.reflog is None and after and after != tick.before.head
        others.difference_update(
            history.commits(after, tick.before.head) if after and is_unmarked else tick.seen.commits
        )
    return {each: list(reader.changes(history.parent_of(each) or history.tree_of(None), each)) for each in others}


def can_take_off(checkout: Checkout, tick: Tick, now: Snapshot) -> bool:
    """Are all commits since the tick began its worker's, on the same branch, and not pushed?"""
    history, moves = checkout.repo.history, ownership.undoable(_moves(checkout, tick))
    if not now.head or now.branch != tick.before.branch:
        return False
    made = history.commits(now.head, tick.before.head)
    is_private = history.count(now.head, tick.before.head, unpushed=True) == len(made)
    return is_private and set(made) <= set(ownership.worker_commits(moves))


def worker_ended_at(journal: Journal, tick: Tick) -> float | None:
    """By the file system's clock. No process of the worker's can have written anything later."""
    ended = logs.modified_at(journal.home.log(tick.builder.log, "exit")) if tick.builder else None
    return ended and ended + _SWEEP


def _moves(checkout: Checkout, tick: Tick) -> list[HeadMove]:
    """Of HEAD, since the tick began."""
    history = checkout.repo.history
    if tick.reflog is None or tick.lane is not None:  # a lane is the loop's alone, and older runs marked nothing
        head = history.head()
        made = history.commits(head, tick.before.head)[::-1] if head else []
        return [HeadMove(tick.before.head, each, f"{WORKER_ACTION}: ", "") for each in made or [head or ""]]
    moves = history.moves_since(tick.reflog)
    # Plumbing such as `update-ref` leaves no words. If it only went back, putting that right harms nobody.
    return [
        move._replace(message=WORKER_ACTION) if not (move.message or history.count(move.new, move.old)) else move
        for move in moves
    ]


def _last_seen(run: Run) -> Snapshot:
    tick = next((tick for tick in reversed(run.ticks) if tick.lane is None), None)
    if tick is None or run.rewound:
        return run.rewound or run.base
    return (tick.left if tick.changes_the_tree else None) or tick.before


def _users_operations(checkout: Checkout, tick: Tick | None) -> list[str]:
    """One that was there before matters only to commits: a loop may well be asked to resolve its conflicts."""
    under_way = checkout.repo.index.half_done()
    begun = undo.begun_since(checkout.snapshots) if under_way and tick and tick.changes_the_tree else []
    if tick and may_quit_half_done(checkout, tick):
        under_way, begun = under_way.difference(begun), []
    return sorted(under_way) if checkout.contract.commits else begun


def _committed_by_user(checkout: Checkout, moves: Sequence[HeadMove], start: Snapshot, now: Snapshot) -> dict[str, str]:
    """Each path that the user's moves of HEAD changed, with the commit that has their latest version."""
    history, changes = checkout.repo.history, checkout.snapshots.changes
    theirs = [(move.old, move.new) for move in moves if move.by_user] if moves else [(start.head, now.head)]
    versions = {path: new for old, new in theirs if new for path in changes(old or history.tree_of(None), new)}
    return {path: new for path, new in versions.items() if path in changes(start.head or history.tree_of(None), new)}


def _edited_by_user(journal: Journal, checkout: Checkout, tick: Tick, now: Snapshot, changed: set[str]) -> set[str]:
    """In the checkout, what has changed since the worker ended."""
    if checkout.contract.is_apart or not changed:
        return set()
    snapshots = checkout.snapshots
    if tick.seen:  # its worker is long gone, so only a hook can have added to its work
        made = checkout.repo.history.commit_of_tick(tick.brings or tick.id, tick.before.head) if now.head else None
        parent = made and (checkout.repo.history.parent_of(made) or checkout.repo.history.tree_of(None))
        work = {*journal.state.work.get(tick.unit, ()), *(snapshots.changes(parent, made) if made and parent else ())}
        left_out = journal.state.left_out.get(tick.unit, {})  # which show up once the user has said yes
        return {path for path in changed - work if not is_under(path, left_out)}
    if tick.brings:
        built = journal.state.ticks[tick.brings].seen
        return changed.difference(built.work if built else ())
    ended = worker_ended_at(journal, tick)
    return {path for path in changed if ended and (it := files.status(snapshots.root, path)) and it.st_ctime > ended}
