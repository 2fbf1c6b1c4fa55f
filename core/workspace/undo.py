"""Undoing a tick. The caller has taken a snapshot, so every file that goes can be brought back."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from loopboard.core.model.facts import Snapshot
from loopboard.core.workspace import check_files, commits
from loopboard.core.workspace.snapshots import Snapshots

_HALF_DONE = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"} | dict.fromkeys(
    ("rebase-merge", "rebase-apply"), "rebase"
)


def remember_index(snapshots: Snapshots) -> None:
    """Keep what the user has staged, and whether they are in the middle of a merge or the like."""
    kept = _kept_index(snapshots)
    kept.unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        try:
            os.link(snapshots.git_dir / "index", kept)  # git never rewrites an index in place
        except OSError:
            shutil.copy2(snapshots.git_dir / "index", kept)
    kept.with_suffix(".busy").write_text(" ".join(_half_done(snapshots)))


def undo(
    snapshots: Snapshots, before: Snapshot, now: Snapshot, label: str, only: Collection[str] | None = None
) -> tuple[list[str], str | None]:
    """Returns the paths that were put back, and the ref that keeps any commits that were taken off.

    With `only`, other files and the rest of the index stay as they are.
    """
    changes = {
        path: how for path, how in snapshots.changes(before.tree, now.tree).items() if only is None or path in only
    }
    first = [path for path, how in changes.items() if how != "A" or PurePosixPath(path).name == ".gitignore"]
    snapshots.put_back(before.tree, first)
    # A file that only looks new, because the worker changed an ignore rule, is the user's: a .env, say.
    added = [path for path, how in changes.items() if how == "A"]
    spared = {path for path in snapshots.git.ignored(added) if not check_files.could_hide(path)}
    snapshots.put_back(before.tree, [path for path in added if path not in spared])
    snapshots.forget(spared)
    undone = [path for path in changes if path not in spared]
    if snapshots.private:
        return undone, None
    kept = _put_head_back(snapshots, before, now, label)
    if only is None:
        _put_index_back(snapshots, before)
    elif only:
        commits.unstage(snapshots.git, only)
    return undone, kept


def keep_commit(snapshots: Snapshots, commit: str, label: str) -> str:
    ref = f"{snapshots.refs}/{label}-commits-{commit[:8]}"
    snapshots.git.run("update-ref", ref, commit)
    return ref


def quit_half_done(snapshots: Snapshots) -> list[str]:
    """Give up any merge or the like that has begun since `remember_index`, and name it. Its files stay."""
    begun: list[str] = []
    with suppress(FileNotFoundError):
        begun = sorted(_half_done(snapshots) - set(_kept_index(snapshots).with_suffix(".busy").read_text().split()))
    for operation in begun:
        snapshots.git.run(operation, "--quit", allow=(1, 128))
    return begun


def put_index(snapshots: Snapshots, kept: Path) -> None:
    draft = snapshots.git_dir / "index.loopboard"
    shutil.copy2(kept, draft)
    draft.replace(snapshots.git_dir / "index")


def _put_head_back(snapshots: Snapshots, before: Snapshot, now: Snapshot, label: str) -> str | None:
    git = snapshots.git
    quit_half_done(snapshots)
    kept = keep_commit(snapshots, now.head, label) if now.head and now.head != before.head else None
    if before.branch:
        tip = git.text("rev-parse", "--quiet", "--verify", before.branch, allow=(1,))
        if tip and tip not in (before.head, now.head):  # it committed here, and then left the branch
            kept = keep_commit(snapshots, tip, label)
        if tip != (before.head or ""):
            git.run("update-ref", *([before.branch, before.head] if before.head else ["-d", before.branch]))
        if now.branch != before.branch:
            git.run("symbolic-ref", "HEAD", before.branch)
    elif before.head:
        git.run("update-ref", "--no-deref", "HEAD", before.head)
    return kept


def _put_index_back(snapshots: Snapshots, before: Snapshot) -> None:
    kept_index = _kept_index(snapshots)
    if kept_index.exists():
        put_index(snapshots, kept_index)
    elif before.head is None:
        (snapshots.git_dir / "index").unlink(missing_ok=True)


def _kept_index(snapshots: Snapshots) -> Path:
    return snapshots.folder / "staged"


def _half_done(snapshots: Snapshots) -> set[str]:
    return {operation for name, operation in _HALF_DONE.items() if (snapshots.git_dir / name).exists()}
