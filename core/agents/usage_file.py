"""The record that a CLI keeps of its own conversation. It has the usage of each reply long before stdout does."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from loopboard.core.agents.events import Json, events

_LONGEST_LINE = 4 * 2**20
_LOOK_AGAIN = 1.0  # seconds


class UsageFile:
    """It is no interface of the CLI's, so a file that is missing or has changed its form only means no news."""

    def __init__(self, find: Callable[[], Path | None], mark: bytes) -> None:
        self._find, self._mark = find, mark
        self._path: Path | None = None
        self._offset = 0
        self._looked = -_LOOK_AGAIN

    def news(self, *, last: bool) -> Iterator[Json]:
        """The records with the mark that were added since the call before."""
        with suppress(OSError):
            if self._path is None and (last or time.monotonic() - self._looked >= _LOOK_AGAIN):
                self._looked, self._path = time.monotonic(), self._find()
            if self._path is None:
                return
            with self._path.open("rb") as file:
                file.seek(self._offset)
                while (line := file.readline(_LONGEST_LINE)).endswith(b"\n") or len(line) == _LONGEST_LINE:
                    self._offset += len(line)
                    if self._mark in line:
                        yield from events(line)
