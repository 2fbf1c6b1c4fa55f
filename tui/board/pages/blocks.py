"""What a page is made of: blocks of entries, each in parts that can be read one without the others."""

import re
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol

from loopboard.core.store import logs
from loopboard.core.watch import slices
from loopboard.tui.board.pages.entry import Entry

Parser = Callable[[bytes], list[Entry]]
_KEPT_PARTS = 48
_KEPT_LOGS = 512


class Block(Protocol):
    key: object  # the same from one frame to the next

    def parts(self) -> int: ...

    def part(self, index: int) -> Sequence[Entry]: ...

    def may_contain(self, index: int, needle: str) -> bool:
        """False only if it surely does not. It spares a search the cost of parsing."""


class Lines:
    """Entries that are made when they first come into sight."""

    def __init__(self, key: object, make: Callable[[], Iterable[Entry]]) -> None:
        self.key, self._make = key, make
        self._entries: list[Entry] | None = None

    def parts(self) -> int:
        return 1

    def part(self, index: int) -> Sequence[Entry]:
        if self._entries is None:
            self._entries = list(self._make())
        return self._entries

    def may_contain(self, index: int, needle: str) -> bool:
        return True


class Log:
    """A file of any size, which may be growing. Only the slices in sight are read."""

    def __init__(self, path: Path, parse: Parser, log_cache: "LogCache", *, verbatim: bool) -> None:
        self.key: object = path
        self._path, self._parse, self._log_cache, self._verbatim = path, parse, log_cache, verbatim
        self._size = 0
        self._blank: set[int] = set()  # an agent's stream is mostly bookkeeping

    def parts(self) -> int:
        size = logs.size(self._path)
        if size < self._size:  # it was emptied or replaced
            self._blank.clear()
            self._log_cache.parsed.clear()
        self._size = size
        return -(-size // slices.SIZE)

    def part(self, index: int) -> Sequence[Entry]:
        if index in self._blank:
            return ()
        parsed, key = self._log_cache.parsed, (self._path, index)
        if key not in parsed or parsed[key][0] not in (None, self._size):
            lines, is_final = slices.read(self._path, index)
            entries = self._parse(lines) if lines else []
            if is_final and not entries:
                self._blank.add(index)
                return ()
            parsed[key] = None if is_final else self._size, entries
            if len(parsed) > _KEPT_PARTS:
                parsed.popitem(last=False)
        parsed.move_to_end(key)
        return parsed[key][1]

    def may_contain(self, index: int, needle: str) -> bool:
        # Only letters are sure to be written as they are shown, and the names of verbs are not written at all.
        word = max(re.findall("[a-z]+|[0-9]+", needle), key=len, default="")
        if not self._verbatim or word in "stderr failed edit read tool ran":
            return index not in self._blank
        return word.encode() in slices.read(self._path, index)[0].lower()


class LogCache:
    """The logs that were open last, and what has been parsed of them. Both are bounded."""

    def __init__(self) -> None:
        self.parsed: OrderedDict[tuple[Path, int], tuple[int | None, list[Entry]]] = OrderedDict()
        self._logs: OrderedDict[Path, Log] = OrderedDict()

    def log(self, path: Path, parse: Parser, *, verbatim: bool = True) -> Log:
        if path not in self._logs:
            self._logs[path] = Log(path, parse, self, verbatim=verbatim)
            if len(self._logs) > _KEPT_LOGS:  # a page that follows a run meets new ones all night
                self._logs.popitem(last=False)
        self._logs.move_to_end(path)
        return self._logs[path]
