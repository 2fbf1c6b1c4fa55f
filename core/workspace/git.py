"""The `git` program, run so that it touches no hook, monitor or pager of the user's."""

import os
import shutil
import signal
import subprocess
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO

from loopboard.core.model.errors import GitFailed
from loopboard.core.model.ownership import LOOP_ACTION
from loopboard.core.model.text import one_line
from loopboard.core.workspace.environment import clean_environment

_TRIES = 20
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.quotePath=false",
    "core.untrackedCache=false",
    "submodule.recurse=false",
)


@cache
def _program(path: str | None) -> str:
    """Looked up once, since trying each folder of a long PATH would take longer than git does."""
    return shutil.which("git", path=path) or "git"


@dataclass(frozen=True, slots=True)
class Git:
    root: Path
    env: Mapping[str, str] = field(default_factory=dict)

    def with_index(self, index: Path) -> "Git":
        return Git(self.root, {**self.env, "GIT_INDEX_FILE": str(index)})

    def start(self, *args: str, stderr: IO[bytes] | None = None) -> "subprocess.Popen[bytes]":
        options = [part for setting in _SETTINGS for part in ("-c", setting)]
        try:
            return subprocess.Popen(
                ["git", *options, *args],
                executable=_program(os.environ.get("PATH")),
                cwd=self.root,
                env={**clean_environment(), "GIT_OPTIONAL_LOCKS": "0", "GIT_REFLOG_ACTION": LOOP_ACTION, **self.env},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr or subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for the runner, which then finishes what git was doing
            )
        except FileNotFoundError:
            if not self.root.is_dir():
                is_loops = self.env.get("GIT_DIR") == str(self.root / ".git")
                remedy = "The next run makes it again." if is_loops else "Put it back, or pass another --target."
                raise GitFailed("this folder is gone", remedy, file=self.root) from None
            raise GitFailed("git is not installed", "Install git: loopboard keeps its snapshots with it.") from None

    def run(self, *args: str, stdin: bytes = b"", paths: Iterable[str] = (), allow: tuple[int, ...] = ()) -> bytes:
        """`paths` go to stdin, each ended by NUL. An exit code in `allow` is no failure."""
        given = stdin + b"".join(os.fsencode(path) + b"\0" for path in paths)
        for _ in range(_TRIES):
            process = self.start(*args)
            out, err = process.communicate(given)
            if process.returncode != -signal.SIGBUS:
                break
            # Git maps a file to read it, so it dies if a watcher empties that file just then.
            if index := self.env.get("GIT_INDEX_FILE"):
                Path(f"{index}.lock").unlink(missing_ok=True)
        if process.returncode and process.returncode not in allow:
            raise self._failure(args, err)
        return out

    def in_background(self, *args: str) -> Callable[[], None]:
        """Returns what waits for it, and raises if it has failed. At the latest, that is done when Python exits."""
        process = self.start(*args)

        def finish() -> None:
            _, err = process.communicate()
            if process.returncode:
                raise self._failure(args, err)

        weakref.finalize(finish, process.wait)
        return finish

    def _failure(self, args: Sequence[str], err: bytes) -> GitFailed:
        verb = next(word for word in args if not word.startswith("-") and "=" not in word)
        cause = f"git {verb} failed: {one_line(err.decode(errors='replace'), 500)}"
        return GitFailed(cause, "Fix that, then run the same command again.", file=self.root)

    def text(self, *args: str, allow: tuple[int, ...] = ()) -> str:
        return os.fsdecode(self.run(*args, allow=allow)).strip()

    def names(self, *args: str, paths: Iterable[str] = (), allow: tuple[int, ...] = ()) -> list[str]:
        return os.fsdecode(self.run(*args, paths=paths, allow=allow)).split("\0")[:-1]

    def path(self, name: str) -> Path:
        """Of a file in git's own folder."""
        return self.root / self.text("rev-parse", "--git-path", name)
