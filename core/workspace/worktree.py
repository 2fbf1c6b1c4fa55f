"""Git worktrees. They lie outside the repository, because test runners collect whatever is inside it."""

import glob
import hashlib
import itertools
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from platformdirs import user_data_path

from loopboard.core.model.paths import is_under
from loopboard.core.workspace import commits, files
from loopboard.core.workspace.git import Git

_SETUP = {
    "package-lock.json": "npm ci",
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "uv.lock": "uv sync --frozen",
    "poetry.lock": "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install",
    "Gemfile.lock": "bundle install",
    "composer.lock": "composer install",
}


def place(origin: Path, loop: str) -> Path:
    """It has the project's own name, which some tools take from the folder."""
    holder = f"{loop}-{hashlib.sha256(os.fsencode(origin)).hexdigest()[:8]}"
    return (
        Path(os.environ.get("LOOPBOARD_HOME") or user_data_path("loopboard")).resolve()
        / "worktrees"
        / holder
        / origin.name
    )


def usual_setup(target: Path) -> tuple[str, ...]:
    return tuple(command for lockfile, command in _SETUP.items() if (target / lockfile).exists())


def lockfiles(target: Path, root: Path) -> tuple[str, ...]:
    return files.inside(root, *(target / name for name in (*_SETUP, "requirements.txt")))


def exists(path: Path) -> bool:
    return (path / ".git").is_file()


def commit_of(git: Git, name: str) -> str | None:
    return git.text("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", allow=(1, 128)) or None


def current_branch(git: Git) -> str | None:
    return git.text("symbolic-ref", "--quiet", "HEAD", allow=(1,)).removeprefix("refs/heads/") or None


def commits_beyond(git: Git, tip: str, base: str) -> int:
    return int(git.text("rev-list", "--count", tip, f"^{base}", "--"))


def unmerged(path: Path, base: str, spared: Iterable[str] = ()) -> str | None:
    """What removing this worktree would put out of sight, in words."""
    git, spared = Git(path), list(spared)
    left = [name for name in commits.uncommitted(git, untracked=True) if not is_under(name, spared)]
    if any(files.BYPRODUCTS.isdisjoint(name.split("/")) for name in left):
        return "uncommitted work"
    base_commit = commit_of(git, f"refs/heads/{base}")
    return "unmerged work" if base_commit is None or commits_beyond(git, "HEAD", base_commit) else None


def add(origin: Path, path: Path, branch: str | None, base: str) -> None:
    """On `branch` if that still exists, else on no branch, at the tip of `base`."""
    git = Git(origin)
    path.parent.mkdir(parents=True, exist_ok=True)
    on_branch = branch and commit_of(git, f"refs/heads/{branch}")
    where = [str(path), branch] if branch and on_branch else ["--detach", str(path), f"refs/heads/{base}"]
    git.run("worktree", "add", "--quiet", "--force", *where)  # forced, since git may still list one that was deleted


def add_at(origin: Path, path: Path, commit: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(path, ignore_errors=True)  # what a crash left of an earlier try
    Git(origin).run("worktree", "add", "--quiet", "--force", "--force", "--detach", str(path), commit)


def detach_at(git: Git, git_dir: Path, commit: str) -> None:
    """Put HEAD and the index of a worktree on this commit, whatever a worker was in the middle of. Files stay."""
    (git_dir / "index.lock").unlink(missing_ok=True)
    for name in ("rebase-merge", "rebase-apply", "sequencer"):
        shutil.rmtree(git_dir / name, ignore_errors=True)
    (git_dir / "HEAD").write_text(f"{commit}\n")
    git.run("reset", "--quiet")


def free_branch(git: Git, name: str, commit: str) -> str:
    """A branch at this commit. One of that name that holds other work is left alone."""
    for number in itertools.count(1):
        free = name if number == 1 else f"{name}-{number}"
        if commit_of(git, f"refs/heads/{free}") in (None, commit):
            break
    git.run("update-ref", "-m", "loopboard: fix", f"refs/heads/{free}", commit)
    return free


def copy_in(origin: Path, path: Path, patterns: Iterable[str]) -> None:
    for pattern in patterns:
        literal = [pattern] if os.path.lexists(origin / pattern) else []
        for name in literal or glob.glob(pattern, root_dir=origin, recursive=True, include_hidden=True):
            source, destination = origin / name, files.clear_way(path, os.path.normpath(name))
            if source.is_dir() and not source.is_symlink():
                shutil.copytree(source, destination, symlinks=True)
            else:
                shutil.copy2(source, destination, follow_symlinks=False)


def start_branch(git: Git, name: str) -> tuple[str, str]:
    """A new branch at HEAD, which the worktree is then on. Returns its name, which no other has, and its base."""
    head = git.text("rev-parse", "HEAD")
    taken = git.text("for-each-ref", "--format=%(refname)", "refs/heads/loopboard").split("\n")
    names = (name if number == 1 else f"{name}-{number}" for number in range(1, len(taken) + 2))
    # One that a crash left before it was recorded is taken up again.
    free = next(each for each in names if f"refs/heads/{each}" not in taken or _is_unused(git, each, head))
    git.run("update-ref", "-m", "loopboard: start", f"refs/heads/{free}", head)
    git.run("symbolic-ref", "HEAD", f"refs/heads/{free}")
    return free, head


def return_to(git: Git, branch: str) -> None:
    """Go back to a branch that a worker left. The files stay as they are, and so do its commits if they follow on."""
    tip, head = commit_of(git, branch), commit_of(git, "HEAD")
    if tip and head and not commits_beyond(git, tip, head):
        git.run("update-ref", branch, head)
    git.run("symbolic-ref", "HEAD", branch)
    if commit_of(git, "HEAD") != head:
        git.run("reset", "--quiet", allow=(1, 128))


def _is_unused(git: Git, branch: str, head: str) -> bool:
    """Has it never been anywhere but at this commit?"""
    ref = f"refs/heads/{branch}"
    return commit_of(git, ref) == head and len(git.text("reflog", "--format=%H", ref, allow=(128,)).split()) <= 1
