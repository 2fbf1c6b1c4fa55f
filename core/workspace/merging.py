"""Putting the change between two trees on top of a third."""

from collections.abc import Callable, Collection, Mapping

from loopboard.core.workspace import files
from loopboard.core.workspace.history import MergeResult
from loopboard.core.workspace.snapshots import Snapshots

# Given a path that conflicts, and the base, ours and theirs: its content, or the tree that has it, or nothing.
Resolve = Callable[[str, str, str, str], bytes | str | None]


def replay(
    snapshots: Snapshots,
    onto: str,
    old: str,
    new: str,
    paths: Collection[str] | None = None,
    resolve: Resolve | None = None,
) -> MergeResult:
    """The tree `onto` with the change from `old` to `new`, file by file. Paths that conflict are left as they were."""
    if paths is None and onto in (old, new):
        return MergeResult(new, [])
    sources, conflicts = _merge(snapshots, onto, old, new, paths, resolve)
    return MergeResult(snapshots.overlay(onto, sources, (old, new)), conflicts)


def bring(
    snapshots: Snapshots, tip: str, base: str, work: str, paths: Collection[str], notes: Mapping[str, bool]
) -> list[str]:
    """The same in the working tree, which is at `tip`, if all of it fits. Returns the paths that conflict.

    `notes` never do. Where one is true both sides' lines are kept, and otherwise the tip's text stands.
    """

    def resolve(path: str, base: str, ours: str, theirs: str) -> bytes | str | None:
        if path not in notes:
            return None
        how = {snapshots.changes(base, side)[path] for side in (ours, theirs)}
        can_join = notes[path] and how in ({"M"}, {"A"})
        joined = (
            snapshots.merge_file(path, (ours, base if "M" in how else None, theirs), union=True) if can_join else None
        )
        return ours if joined is None else joined

    sources, conflicts = _merge(snapshots, tip, base, work, paths, resolve)
    if not conflicts:
        is_merged = any(isinstance(source, bytes) for source in sources.values())
        tree = snapshots.overlay(tip, sources, (base, work)) if is_merged else work
        snapshots.put_back(tree, [path for path, source in sources.items() if source != tip])
    return conflicts


def rebase(
    snapshots: Snapshots, fork: str | None, tip: str | None, onto: str | None, resolve: Resolve | None = None
) -> tuple[str | None, dict[str, str], list[str]]:
    """The commits since the fork, and no others, on top of another. No file or branch changes.

    Returns the new tip, each commit's new name, and the paths that conflict.
    """
    history = snapshots.repo.history
    if tip is None or (onto and history.contains(tip, onto) and (fork is None or history.contains(onto, fork))):
        return tip or onto, {}, []
    head, renamed = onto, dict[str, str]()
    for commit in history.first_parents(tip, without=filter(None, (fork, onto))):
        trees = [history.tree_of(each) for each in (history.parent_of(commit), head, commit)]
        tree, conflicts = history.merge_trees(*trees)
        resolved = {
            path: source for path in conflicts if resolve and (source := resolve(path, trees[0], trees[2], trees[1]))
        }
        if unresolved := sorted(set(conflicts) - resolved.keys()):
            return tip, {}, unresolved
        head = renamed[commit] = history.copy_commit(commit, snapshots.overlay(tree, resolved, (tree, tree)), head)
    return head, renamed, []


def _merge(
    snapshots: Snapshots, onto: str, old: str, new: str, paths: Collection[str] | None, resolve: Resolve | None
) -> tuple[dict[str, str | bytes], list[str]]:
    """For each path that changes, its content or the tree that has it; and the paths that conflict."""
    ours, theirs = snapshots.changes(old, onto), snapshots.changes(old, new)
    wanted = theirs if paths is None else {path: theirs[path] for path in paths if path in theirs}
    sources: dict[str, str | bytes] = {path: new for path in wanted if path not in ours}
    conflicts = set[str]()
    both = wanted.keys() & ours.keys()
    for path in both & snapshots.changes(onto, new).keys() if both else ():
        merged: str | bytes | None = None
        if ours[path] == theirs[path] == "M":
            merged = snapshots.merge_file(path, (onto, old, new), union=False)
        if merged is None and resolve:
            merged = resolve(path, old, onto, new)
        if merged is None:
            conflicts.add(path)
        else:
            sources[path] = merged
    # A file on one side may be a folder on the other.
    added, arrived = ({path for path, how in side.items() if how == "A"} for side in (wanted, ours))
    folders = {parent for path in arrived for parent in files.parents(path)} if added else set()
    conflicts.update(path for path in added if path in folders or not arrived.isdisjoint(files.parents(path)))
    return {path: source for path, source in sources.items() if path not in conflicts}, sorted(conflicts)
