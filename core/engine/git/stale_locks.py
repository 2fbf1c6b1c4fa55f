"""Locks that one of the loop's own git commands left when it died with its runner. Each would refuse every commit."""

import math
from contextlib import suppress
from pathlib import Path

import psutil

from loopboard.core.engine.run.context import Context
from loopboard.core.process.supervised import read_exit
from loopboard.core.workspace.git import Git, GitFailed

_LAG = 5.0  # the most seconds that git lives on after its keeper's record
_COARSE = 1.0  # file times are


def remove(context: Context) -> None:
    programs = [
        (f"ticks/{tick.id}/commit", context.in_lane(tick.lane).contract.root) for tick in context.run.live.values()
    ]
    programs += [("commit", context.contract.root), ("landing/last", context.contract.origin)]
    for log, root in programs:
        with suppress(OSError, GitFailed):
            began, gone = _lifetime(context, log)
            for lock in _locks(Path(root)) if began < math.inf else ():
                if lock.exists() and began <= lock.stat().st_mtime <= gone and not _has_a_live_git(Path(root)):
                    lock.unlink()
                    context.note(f"Removed {lock}, which git left when the last runner died.")


def _lifetime(context: Context, log: str) -> tuple[float, float]:
    """When a program that did not end by itself can have run. A lock from any other time is somebody else's."""
    home, ended = context.home, read_exit(context.home.log(log, "exit"))
    times = [path.stat().st_mtime for suffix in ("message", "out") if (path := home.log(log, suffix)).exists()]
    if not times or (ended and ended.code is not None and 0 <= ended.code <= 128):
        return math.inf, math.inf
    last = home.log(log, "exit").stat().st_mtime if ended else max(times) + context.contract.budget.check_timeout
    return min(times) - _COARSE, last + _LAG


def _locks(root: Path) -> list[Path]:
    git = Git(root)
    names = filter(None, ("index", "HEAD", git.text("symbolic-ref", "--quiet", "HEAD", allow=(1,))))
    return [root / git.text("rev-parse", "--git-path", name + ".lock") for name in names]


def _has_a_live_git(root: Path) -> bool:
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            # Every runner keeps a diff-tree, which takes no lock.
            if (
                process.name() == "git"
                and "diff-tree" not in process.cmdline()
                and Path(process.cwd()).is_relative_to(root)
            ):
                return True
    return False
