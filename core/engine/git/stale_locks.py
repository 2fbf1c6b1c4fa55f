"""Locks that one of the loop's own git commands left when it died with its runner. Each would refuse every commit."""

import math
from contextlib import suppress
from pathlib import Path

import psutil

from loopboard.core.engine.run.checkout import Checkouts
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model.errors import GitFailed
from loopboard.core.process.supervised import read_exit

_LAG = 5.0  # the most seconds that git lives on after its keeper's record
_COARSE = 1.0  # file times are


def remove(journal: Journal, checkouts: Checkouts) -> None:
    main = checkouts.main
    roots = {f"ticks/{tick.id}/commit": checkouts.of(tick.lane).contract.root for tick in journal.run.live.values()}
    roots |= {"commit": main.contract.root, "landing/last": main.contract.origin}
    for log, root in roots.items():
        with suppress(OSError, GitFailed):
            began, gone = _lifetime(journal, log)
            for lock in main.repository_at(Path(root)).lock_files() if began < math.inf else ():
                if lock.exists() and began <= lock.stat().st_mtime <= gone and not _has_a_live_git(Path(root)):
                    lock.unlink()
                    journal.note(f"Removed {lock}, which git left when the last runner died.")


def _lifetime(journal: Journal, log: str) -> tuple[float, float]:
    """When a program that did not end by itself can have run. A lock from any other time is somebody else's."""
    home, ended = journal.home, read_exit(journal.home.log(log, "exit"))
    times = [path.stat().st_mtime for suffix in ("message", "out") if (path := home.log(log, suffix)).exists()]
    if not times or (ended and ended.code is not None and 0 <= ended.code <= 128):
        return math.inf, math.inf
    last = home.log(log, "exit").stat().st_mtime if ended else max(times) + journal.run.contract.budget.check_timeout
    return min(times) - _COARSE, last + _LAG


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
