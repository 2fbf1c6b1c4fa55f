"""One look at a working tree: what differs from an index, what git ignores, and where HEAD is."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from loopboard.core.workspace import files
from loopboard.core.workspace.git import Git

_STATUS = (
    "status",
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--untracked-files=all",
    "--ignored=matching",
    "--ignore-submodules=all",
)
_FIELDS_BEFORE_THE_PATH = {"1": 8, "u": 10, "?": 1, "!": 1}


@dataclass(slots=True)
class Scan:
    differing: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    head: str | None = None
    branch: str | None = None


def write_excludes(git: Git, file: Path) -> None:
    """The user's own global ignore rules, and what tools make for themselves."""
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git/ignore")
    theirs = b""
    with suppress(OSError):
        theirs = (git.root / (git.text("config", "--path", "core.excludesFile", allow=(1,)) or usual)).read_bytes()
    file.write_bytes(theirs + b"\n" + "".join(f"{name}\n" for name in sorted(files.BYPRODUCTS)).encode())


def scan(git: Git, index: Path, excludes: Path) -> Scan:
    """The index must be loopboard's own, because git may write it."""
    found, git = Scan(), git.with_index(index)
    # Until the index is refreshed, every look reads each file that was touched, or written in the index's own second.
    if index.exists() and int(index.stat().st_mtime) < int(time.time()):
        git = Git(git.root, {**git.env, "GIT_OPTIONAL_LOCKS": "1"})
    for entry in git.names("-c", f"core.excludesFile={excludes}", *_STATUS):
        kind = entry[0]
        if entry.startswith("# branch.oid ") and not entry.endswith(" (initial)"):
            found.head = entry.rpartition(" ")[2]
        elif entry.startswith("# branch.head ") and not entry.endswith((" (detached)", " (unknown)")):
            found.branch = f"refs/heads/{entry.rpartition(' ')[2]}"
        elif kind in _FIELDS_BEFORE_THE_PATH and not (kind == "1" and entry[3] == "."):
            path = entry.split(" ", _FIELDS_BEFORE_THE_PATH[kind])[-1]
            {"!": found.ignored, "?": found.new}.get(kind, found.differing).append(path)
    return found
