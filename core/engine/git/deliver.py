"""Delivery: the only code that changes the user's files, index or branch with a loop's work. It never overwrites.

Files go first, then the index, and then the branch. Each step is safe to repeat.
"""

from collections.abc import Collection
from pathlib import Path

from loopboard.core import ecosystems
from loopboard.core.engine.git import ownership
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.environment import EnvironmentProblem, NotDone
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model.errors import GitFailed
from loopboard.core.model.facts import Snapshot
from loopboard.core.model.text import listing
from loopboard.core.workspace import merging
from loopboard.core.workspace.repository import Repository
from loopboard.core.workspace.snapshots import Snapshots


class Overtaken(NotDone):
    """The user saved or committed just then."""


class UnderWay(NotDone):
    def __init__(self, problem: EnvironmentProblem) -> None:
        super().__init__(str(problem))
        self.problem = problem


class Locked(NotDone):
    def __init__(self, repo: Repository) -> None:
        super().__init__(f"git's index is locked by {repo.index.held_lock()}. Remove that file if no git command runs.")
        self.repo = repo


def to_branch(checkout: Checkout, name: str, old: str, new: str, resolve: merging.Resolve | None = None) -> None:
    """Move a branch forward, with the files of whichever working tree has it checked out."""
    repo = checkout.origin
    folder = repo.branches.checked_out_in(name)
    # During a rebase or a bisect no tree has the branch checked out, so the user's own is looked at too.
    if busy := folder or (None if repo.branches.current() else repo.root):
        _require_no_operation(checkout, busy)
    if folder is None:
        _move(repo, name, old, new)
        return
    there = checkout.users_at(folder).snapshots
    now = there.take(None)
    if now.head != old:
        raise Overtaken(f"{name} keeps moving.")
    tree, conflicts = merging.replay(there, now.tree, old, new, resolve=resolve)
    if conflicts:
        raise in_the_way(conflicts, folder)
    write(there, now, now.tree, tree, new)


def write(there: Snapshots, now: Snapshot, old: str, new: str, head: str | None) -> None:
    """Make the change between two trees in a working tree that is as `now` has it, and move its HEAD."""
    repo, moves = there.repo, head != now.head
    if moves and repo.index.held_lock():
        raise Locked(repo)
    whole = there.conversions.filtered([path for path, how in there.changes(old, new).items() if how != "A"], old, new)
    if blocked := there.in_the_way(old, new) or [path for path, content in whole.items() if content is None]:
        raise in_the_way(blocked, there.root)
    staged = _staged_after(there, now.head, head) if moves and head else None
    try:
        there.switch(old, new)
        for path, content in whole.items():
            there.write(path, content or b"")
        if staged:
            repo.index.switch(*staged)
        if staged and there.assumed_unchanged:  # or their next `git commit -a` would take what they hid
            repo.index.assume_unchanged(there.assumed_unchanged.intersection(there.names(staged[1])))
    except GitFailed as error:
        raise Overtaken(f"{error.cause}. Fix that in {there.root}.") from None
    if moves:
        _move(repo, now.branch_name, now.head, head)


def name_installs(journal: Journal, checkout: Checkout, paths: Collection[str]) -> None:
    """Installed packages are not delivered."""
    origin = checkout.origin.root
    for path in filter(ecosystems.is_manifest, paths):
        folder = (origin / path).parent
        if path in ecosystems.lockfiles(folder, origin) and (commands := ecosystems.usual_setup(folder, folder)):
            journal.note(f"{path} has changed. Install from it with `{' && '.join(commands)}` in {folder}.", warns=True)


def in_the_way(paths: list[str], folder: Path) -> NotDone:
    return NotDone(f"it would overwrite your changes to {listing(paths)} in {folder}. Stash or move them.")


def _staged_after(there: Snapshots, old: str | None, new: str) -> tuple[str, str]:
    """The two trees between which the index changes. What the user has staged stays staged."""
    index, start = there.repo.index, old or there.repo.history.tree_of(None)
    differing = index.staged(start)
    if unmerged := [path for path, how in differing.items() if how == "U"]:  # as after a `git stash pop`
        raise NotDone(f"there are conflicts in {listing(unmerged)} in {there.root}. Resolve them.")
    if there.changes(start, new).keys().isdisjoint(differing):
        return start, new
    staged = index.as_tree()
    merged, conflicts = merging.replay(there, staged, start, new)
    if conflicts:
        raise in_the_way(conflicts, there.root)
    return staged, merged


def _move(repo: Repository, name: str | None, old: str | None, new: str | None) -> None:
    try:
        if name:
            repo.branches.move(name, new, old, "deliver")
        else:
            repo.branches.move_head(new, old, "deliver")
    except GitFailed as error:
        raise Overtaken(f"{error.cause}.") from None


def _require_no_operation(checkout: Checkout, folder: Path) -> None:
    if operations := sorted(checkout.repository_at(folder).index.half_done()):
        raise UnderWay(ownership.under_way(operations[0], folder))
