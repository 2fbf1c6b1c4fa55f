"""Keeping the machine from sleeping while a loop works, where the system offers a way."""

import shutil
import subprocess
from contextlib import suppress

# Each lasts for as long as its `cat`, which ends when this process closes the pipe, or dies.
_WAYS = (
    ("caffeinate", "-i", "cat"),
    ("systemd-inhibit", "--what=idle:sleep", "--who=loopboard", "--why=A loop is working", "cat"),
)


class Awake:
    def __init__(self) -> None:
        self._way = next((way for way in _WAYS if shutil.which(way[0])), None)
        self._holder: subprocess.Popen[bytes] | None = None

    def keep(self, wanted: bool) -> None:
        if wanted and self._way and not self._holder:
            with suppress(OSError):
                quiet = subprocess.DEVNULL
                self._holder = subprocess.Popen(self._way, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)
        elif self._holder and not wanted:
            holder, self._holder = self._holder, None
            try:
                holder.communicate(timeout=0.5)
            except subprocess.TimeoutExpired:
                holder.kill()
                holder.wait()
