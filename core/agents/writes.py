"""Which files a worker wrote, as far as its stream says, so that edits of the user's can be told from them."""

import os

from loopboard.core.agents.activities import Tools
from loopboard.core.agents.events import Json, text
from loopboard.core.model.activity import Verb
from loopboard.core.model.facts import Writes

_MOST_FILES, _MOST_SPANS = 2000, 200
_EARLY, _LATE = 0.5, 0.02  # seconds: a command may start before its event is printed, and file times are coarse


class WriteLog:
    """Any tool but those that only read or edit a named file counts as a command, which may write anything."""

    def __init__(self) -> None:
        self._files: dict[str, None] = {}
        self._running: set[str] = set()
        self._spans: list[tuple[float, float]] = []
        self._was_busy = False

    def edited(self, path: str) -> None:
        if path and len(self._files) <= _MOST_FILES:
            self._files[path[:4096]] = None

    def called(self, tools: Tools, name: str, given: Json, call: str) -> None:
        verb, key = tools.get(name, (Verb.USED, ""))
        if verb is Verb.EDITED:
            self.edited(text(given, key))
        elif verb is not Verb.READ:
            self.started(call)

    def started(self, call: str) -> None:
        self._was_busy = True
        if len(self._running) < _MOST_SPANS:
            self._running.add(call)

    def ended(self, call: str) -> None:
        self._running.discard(call)

    def ran(self, start: float, end: float) -> None:
        start, end = round(start - _EARLY, 3), round(end + _LATE, 3)
        if self._spans and (start <= self._spans[-1][1] or len(self._spans) >= _MOST_SPANS):
            earlier = self._spans.pop()
            start, end = min(start, earlier[0]), max(end, earlier[1])
        self._spans.append((start, end))

    def looked(self, before: float, printed_at: float, now: float) -> None:
        """The stream was last read at `before`, and has just been read again."""
        if self._was_busy:
            self.ran(before, now if self._running else printed_at)
        self._was_busy = bool(self._running)

    def result(self, cwd: str) -> Writes | None:
        if not (self._files or self._spans) or len(self._files) > _MOST_FILES:
            return None
        return Writes(tuple(os.path.normpath(os.path.join(cwd, path)) for path in self._files), tuple(self._spans))
