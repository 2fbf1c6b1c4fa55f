"""The runner's end of a held command: the folder where it asks, and the processes that wait with it."""

import fcntl
import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from loopboard.core.process import tree
from loopboard.core.process.shims import SCRIPT

_LONGEST_REQUEST = 2**20
_SHELLS = ("sh", "bash", "dash", "zsh", "git")
_HEAD_START = 5.0  # the most seconds that an agent stays still while its approved command runs


@dataclass(frozen=True, slots=True)
class Request:
    file: Path
    command: str
    folder: str

    @property
    def still_waits(self) -> bool:
        try:
            with self.file.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except OSError:
            pass
        return False

    def answer(self, *, approved: bool, reason: str = "") -> None:
        with suppress(OSError):
            draft = self.file.with_suffix(".reply")
            draft.write_text(json.dumps({"approved": approved, "reason": reason}))
            draft.rename(self.file.with_suffix(".answer"))


class ConsentRequests:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._seen: set[str] = set()
        self._still: list[psutil.Process] = []
        self._askers: list[psutil.Process] = []
        self._released: float | None = None

    def next_request(self) -> Request | None:
        with suppress(OSError):
            for name in sorted(set(os.listdir(self.folder)) - self._seen):
                if name.endswith(".ask"):
                    self._seen.add(name)
                    return _read(self.folder / name)
        return None

    def hold_still(self, keeper: int) -> None:
        """Suspend the agent above the command. Else it would time the command out, or pay to poll it all night."""
        self._released = None
        below = {process.pid: process for process in tree.descendants(keeper)}
        for process in below.values():
            with suppress(psutil.Error):
                if not any(word.endswith(f"/shims/{SCRIPT}") for word in process.cmdline()):
                    continue
                self._askers.append(process)
                for parent in reversed(process.parents()):
                    if parent.pid in below and parent.name() not in _SHELLS and parent not in self._still:
                        parent.suspend()
                        self._still.append(parent)

    def release(self) -> None:
        """The agent's timers are overdue, so it wakes only after the command has had the time to end."""
        now = time.monotonic()
        self._released = self._released or now
        if self._askers and not any(map(tree.lives, self._askers)):
            self._askers, self._released = [], now - _HEAD_START + 0.3
        if now - self._released >= _HEAD_START:
            self.wake()

    def wake(self) -> None:
        for process in reversed(self._still):
            with suppress(psutil.Error):
                process.resume()
        self._still, self._askers = [], []


def _read(file: Path) -> Request | None:
    try:
        with file.open("rb") as opened:
            asked = json.loads(opened.read(_LONGEST_REQUEST))
        return Request(file, str(asked["command"]), str(asked["folder"]))
    except (ValueError, LookupError, TypeError, RecursionError):
        Request(file, "", "").answer(approved=False, reason="this command is too long to show to the user.")
        return None
