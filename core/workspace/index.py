"""The user's index: what differs from HEAD, what may be committed, and what git is in the middle of."""

import os
import shutil
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from loopboard.core.workspace import files
from loopboard.core.workspace.git import Git

EXCLUDES = ("--exclude-standard", *(f"--exclude={name}" for name in sorted(files.BYPRODUCTS)))
_FEW = 50
_HALF_DONE = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


class Index:
    def __init__(self, git: Git) -> None:
        self._git = git

    @cached_property
    def folder(self) -> Path:
        """Git's folder for this working tree."""
        return self._git.root / self._git.text("rev-parse", "--git-dir")

    def uncommitted(self, *, untracked: bool) -> list[str]:
        return [path for path, _ in self._status(untracked=untracked)]

    def untracked(self) -> list[str]:
        return self._git.names("ls-files", "-z", "--others", *EXCLUDES)

    def is_tracked(self, paths: Sequence[str]) -> bool:
        return bool(paths and self._git.run("ls-files", "--", *(f":(literal){path}" for path in paths[:100])))

    def differing_from(self, tree: str, *, submodules: bool) -> list[str]:
        """The tracked files."""
        options = ["--name-only", "-z", "--no-renames", *["--ignore-submodules"] * (not submodules)]
        return self._git.names("diff", *options, tree, "--")

    def committable(self, touched: Iterable[str]) -> dict[str, bool]:
        """Of the paths that workers touched, those that differ from HEAD.

        Each comes with whether it is a tracked file that was only edited.
        """
        paths, found = set(touched), dict[str, bool]()
        for path, how in self._status(untracked=True, among=paths):
            if path in paths:
                found[path] = path not in found and how.strip() in ("M", "MM")
        return dict(sorted(found.items()))

    def unstage(self, paths: Iterable[str]) -> None:
        literal = [f":(literal){path}" for path in paths]
        self._git.run(
            "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", paths=literal, allow=(1, 128)
        )

    def unstage_all(self) -> None:
        self._git.run("reset", "--quiet", allow=(1, 128))

    def save(self, copy: Path) -> None:
        copy.unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            try:
                os.link(self.folder / "index", copy)  # git never rewrites an index in place
            except OSError:
                shutil.copy2(self.folder / "index", copy)

    def restore(self, copy: Path) -> None:
        draft = self.folder / "index.loopboard"
        shutil.copy2(copy, draft)
        draft.replace(self.folder / "index")

    def remove(self) -> None:
        (self.folder / "index").unlink(missing_ok=True)

    def held_lock(self) -> Path | None:
        return lock if (lock := self.folder / "index.lock").exists() else None

    def half_done(self) -> set[str]:
        """A merge, rebase, cherry-pick, revert or bisect that is under way."""
        return {operation for name, operation in _HALF_DONE.items() if (self.folder / name).exists()}

    def quit(self, operation: str) -> None:
        """Its files stay."""
        self._git.run(operation, *(["reset", "HEAD"] if operation == "bisect" else ["--quit"]), allow=(1, 128))

    def staged(self, head: str) -> dict[str, str]:
        """Each with A, D, M or T, or with U if it is unmerged."""
        fields = self._git.names("diff-index", "--cached", "--name-status", "-z", head, "--")
        return dict(zip(fields[1::2], fields[::2], strict=True))

    def as_tree(self) -> str:
        return self._git.text("write-tree")

    def switch(self, old: str, new: str) -> None:
        """Make the change between two trees here. Other entries, and all files, stay as they are."""
        self._git.run("read-tree", "-m", "-i", old, new)
        self._git.run("update-index", "-q", "--refresh", allow=(1, 128))

    def assume_unchanged(self, paths: Iterable[str]) -> None:
        self._git.run("update-index", "--assume-unchanged", "-z", "--stdin", paths=paths, allow=(128,))

    def lines_with(self, pattern: str, names: Sequence[str] = ()) -> str:
        """Of the tracked text files, or those with such names. It is an extended regular expression."""
        among = [f":(glob)**/{name}" for name in names]
        return self._git.text("grep", "-I", "-h", "-E", "-e", pattern, "--", *among, allow=(1, 128))

    def links(self) -> list[str]:
        entries = (entry.partition("\t") for entry in self._git.names("ls-files", "-z", "--stage"))
        return [
            path for entry, _, path in entries if entry.startswith("120000") and (self._git.root / path).is_symlink()
        ]

    def untracked_folders(self) -> list[str]:
        """Also the empty ones, which no snapshot holds."""
        listed = self._git.names("ls-files", "-z", "--others", "--directory", *EXCLUDES)
        return [path.rstrip("/") for path in listed if path.endswith("/")]

    def _status(self, *, untracked: bool, among: Collection[str] = ()) -> list[tuple[str, str]]:
        """`among` only spares git from looking at every other file."""
        options = ("--porcelain", "-z", "--no-renames", f"--untracked-files={'all' if untracked else 'no'}")
        few = [f":(literal){path}" for path in among] if len(among) <= _FEW else []
        return [(entry[3:], entry[:2]) for entry in self._git.names("status", *options, "--", *few)]
