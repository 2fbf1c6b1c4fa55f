"""Putting the change between two trees on top of a third, file by file. It touches nothing unless all of it fits."""

from collections.abc import Collection, Mapping

from loopboard.core.workspace import files
from loopboard.core.workspace.snapshots import Snapshots


def bring(
    snapshots: Snapshots, tip: str, base: str, work: str, paths: Collection[str], notes: Mapping[str, bool]
) -> list[str]:
    """The working tree is at `tip`. Returns the paths that conflict.

    `notes` never do. Where one is true both sides' lines are kept, and otherwise the tip's text stands.
    """
    ours, theirs = snapshots.changes(base, tip), snapshots.changes(base, work)
    both = [path for path in paths if path in ours]
    differing = snapshots.changes(tip, work) if both else {}
    merged = {
        path: snapshots.merge_file(path, (tip, base if ours[path] == "M" else None, work), union=notes.get(path, False))
        if ours[path] == theirs[path] == "M" or (ours[path] == theirs[path] == "A" and notes.get(path))
        else None
        for path in both
        if path in differing
    }
    merged = {path: content for path, content in merged.items() if content is not None or path not in notes}
    conflicts = {path for path, content in merged.items() if content is None}
    # A file on one side may be a folder on the other.
    added, arrived = ({path for path in among if side[path] == "A"} for side, among in ((theirs, paths), (ours, ours)))
    for one, other in ((added, arrived), (arrived, added)):
        conflicts.update(parent for path in one for parent in files.parents(path) if parent in other)
    if not conflicts:
        snapshots.put_back(work, [path for path in paths if path not in ours or path in merged])
        for path, content in merged.items():
            snapshots.write(path, content or b"")
    return sorted(conflicts)


def replay(snapshots: Snapshots, onto: str, old: str, new: str, paths: Collection[str]) -> tuple[str, list[str]]:
    """The tree `onto` with the change from `old` to `new`, and the paths that conflict and are left as they were."""
    ours, theirs = snapshots.changes(old, onto), snapshots.changes(old, new)
    sources: dict[str, str | bytes | None] = {
        path: new
        if path not in ours
        else snapshots.merge_file(path, (onto, old, new), union=False)
        if ours[path] == theirs[path] == "M"
        else None
        for path in paths
        if path in theirs
    }
    merged = {path: source for path, source in sources.items() if source is not None}
    return snapshots.overlay(onto, merged), sorted(sources.keys() - merged.keys())
