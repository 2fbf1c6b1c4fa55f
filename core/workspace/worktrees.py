"""Git worktrees. They lie outside the repository, because test runners collect whatever is inside it."""

import hashlib
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from loopboard.core.workspace.git import Git
from loopboard.core.workspace.index import Index


def place(origin: Path, loop: str) -> Path:
    """It has the project's own name, which some tools take from the folder."""
    holder = f"{loop}-{hashlib.sha256(os.fsencode(origin)).hexdigest()[:8]}"
    # macOS would put it under "Application Support", and many build scripts break on a space.
    usual = Path.home() / ".local/share/loopboard" if sys.platform == "darwin" else user_data_path("loopboard")
    return Path(os.environ.get("LOOPBOARD_HOME") or usual).resolve() / "worktrees" / holder / origin.name


@dataclass(frozen=True, slots=True)
class Worktrees:
    _git: Git

    def exists(self, path: Path) -> bool:
        return (path / ".git").is_file()

    def add(self, path: Path, branch: str, *, detached: bool) -> None:
        """Forced, since git may still list one that was deleted."""
        path.parent.mkdir(parents=True, exist_ok=True)
        where = ["--detach", str(path), f"refs/heads/{branch}"] if detached else [str(path), branch]
        self._git.run("worktree", "add", "--quiet", "--force", *where)

    def add_at(self, path: Path, commit: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(path, ignore_errors=True)  # what a crash left of an earlier try
        self._git.run("worktree", "add", "--quiet", "--force", "--force", "--detach", str(path), commit)

    def remove(self, path: Path) -> None:
        self._git.run("worktree", "remove", "--force", str(path))

    def check_out(self, path: Path, branch: str) -> None:
        """Make its files those of the branch's tip, on no branch."""
        Git(path).run("checkout", "--quiet", "--force", "--detach", f"refs/heads/{branch}")

    def detach_at(self, path: Path, commit: str) -> None:
        """Put its HEAD and index on this commit, whatever a worker was in the middle of. Files stay."""
        git = Git(path)
        folder = Index(git).folder
        (folder / "index.lock").unlink(missing_ok=True)
        for name in ("rebase-merge", "rebase-apply", "sequencer"):
            shutil.rmtree(folder / name, ignore_errors=True)
        git.run("update-ref", "--no-deref", "HEAD", commit)
        git.run("reset", "--quiet")

    def on_branch(self, branch: str) -> Path | None:
        """The working tree that has it checked out."""
        blocks = [block.split("\n") for block in self._git.text("worktree", "list", "--porcelain").split("\n\n")]
        found = (lines[0].removeprefix("worktree ") for lines in blocks if f"branch refs/heads/{branch}" in lines)
        return next(map(Path, found), None)
