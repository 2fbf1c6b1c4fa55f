"""Scrolling and searching through blocks. It counts no lines, so a page of any length opens at once."""

import time
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from rich.style import Style

from loopboard.tui.board.pages.blocks import Block
from loopboard.tui.board.pages.entry import Entry, wrapped
from loopboard.tui.board.rows import Row, marked
from loopboard.tui.board.styles import Styler
from loopboard.tui.words import Tone

_TIME_SLICE = 0.02  # seconds spent on parts that show nothing, before the keys get a turn


class Place(NamedTuple):
    block: int
    part: int
    entry: int
    row: int = 0


_START = Place(0, 0, 0)


class Pager:
    def __init__(self, blocks: list[Block], *, follows: bool) -> None:
        self.follows = follows  # the end stays in sight, until the user scrolls away from it
        self.unfinished = False  # the last window ran out of time, and has more to show
        self.scroll_share: tuple[float, float] | None = None
        self.match_rows = range(0)
        self.height = 1
        self._blocks = blocks
        self._top: Place | None = None if follows else _START  # None is the end
        self._first = _START  # in sight
        self._match: Place | None = None
        self._origin: Place | None = None  # of a search, which starts again with each letter that is typed
        self._drawn: tuple[Styler, int] | None = None

    @property
    def is_behind(self) -> bool:
        return self.follows and self._top is not None and self.scroll_share is not None

    def replace(self, blocks: list[Block]) -> None:
        """With the same lines in sight, wherever their block now is."""
        places = {block.key: index for index, block in enumerate(blocks)}

        def moved(place: Place | None) -> Place | None:
            key = self._blocks[place.block].key if place and place.block < len(self._blocks) else None
            return place._replace(block=places[key]) if place and key in places else None

        self._top, self._match = self._top and (moved(self._top) or _START), moved(self._match)
        self._first, self._origin, self._blocks = moved(self._first) or _START, moved(self._origin), blocks

    def window(self, styler: Styler, width: int, height: int, needle: str = "") -> list[Row]:
        self._drawn, self.height, self.unfinished = (styler, width), max(1, height), False
        lines = list(islice(self._rows(self._top), height + 1)) if self._top else []
        at_end = len(lines) <= height and not self.unfinished
        if at_end:
            lines = list(islice(self._rows(None, back=True), height + 1))[::-1]
            at_start, lines = len(lines) <= height, lines[max(0, len(lines) - height) :]
            self._top = None if self.follows else self._top
        else:
            lines = lines[:height]
            at_start = bool(lines) and not any(self._rows(lines[0][0], back=True))
        self._first = lines[0][0] if lines else _START
        self.scroll_share = None
        if lines and not (at_start and at_end):
            self.scroll_share = (
                0.0 if at_start else self._share(lines[0][0]),
                1.0 if at_end else self._share(lines[-1][0]),
            )
        hits = [y for y, (place, _) in enumerate(lines) if needle and self._match and place[:3] == self._match[:3]]
        self.match_rows = range(hits[0], hits[-1] + 1) if hits else range(0)
        style = styler.style(Tone.WARNING, True) + Style(reverse=True)
        return [marked(row, needle, style) if needle else row for _, row in lines]

    def scroll(self, rows: int) -> None:
        if self._drawn:
            reached = list(islice(self._rows(self._first, back=rows < 0), abs(rows) + (rows > 0)))
            self._top = self._first = reached[-1][0] if reached else self._first

    def to_start(self) -> None:
        self._top = _START

    def to_end(self) -> None:
        self._top = None

    def begin_search(self) -> None:
        self._origin, self._match = self._top, None

    def cancel_search(self) -> None:
        self._top, self._match = self._origin, None

    def search(self, needle: str, *, back: bool, afresh: bool) -> Iterator[bool]:
        """Yields False now and then, so that the caller can let keys through, and True once it has gone to a match."""
        start = self._origin if afresh else self._match or self._top
        skipped = None if afresh else self._match
        pause = time.monotonic() + _TIME_SLICE
        blocks = self._blocks
        around = self._entries(None if back else _START, back, needle)
        for place, entry in chain(self._entries(start, back, needle), [(None, None)], around):
            if place is None:
                skipped = None
            elif entry and place != skipped and needle in f"{entry.lead}{entry.text}".lower():
                key = blocks[place.block].key
                if (now := next((i for i, block in enumerate(self._blocks) if block.key == key), None)) is not None:
                    self._match = self._top = self._first = place._replace(block=now)
                    self.scroll(-(self.height // 3))
                    yield True
                    return
            if time.monotonic() > pause:
                yield False
                pause = time.monotonic() + _TIME_SLICE
        self._match = None

    def text(self, most: int) -> str:
        """The page's end if it follows, and else its start, in up to `most` characters."""
        lines, deadline = [], time.monotonic() + 1.0
        for _, entry in self._entries(None if self.follows else _START, self.follows):
            if most <= 0 or time.monotonic() > deadline:
                break
            if entry:
                lines.append(f"{entry.stamp * (not entry.source)}{entry.lead}{entry.text}")
                most -= len(lines[-1]) + 1
        return "\n".join(lines[::-1] if self.follows else lines)

    def _entries(self, start: Place | None, back: bool, needle: str = "") -> Iterator[tuple[Place, Entry | None]]:
        """From `start` on, or back; from the end if it is None. A part with no entries gives None."""
        blocks, way = self._blocks, -1 if back else 1
        first = min(start.block, len(blocks) - 1) if start else len(blocks) - 1
        for b in range(first, -1 if back else len(blocks), way) if blocks else ():
            here, parts = start if start and start.block == b else None, blocks[b].parts()
            for p in _span(here and here.part, parts, back):
                entries = blocks[b].part(p) if not needle or blocks[b].may_contain(p, needle) else ()
                if not entries:
                    yield Place(b, p, 0), None
                for e in _span(here.entry if here and here.part == p else None, len(entries), back):
                    yield Place(b, p, e), entries[e]

    def _rows(self, start: Place | None, *, back: bool = False) -> Iterator[tuple[Place, Row]]:
        """From `start` on, or those before it."""
        assert self._drawn
        (styler, width), deadline = self._drawn, time.monotonic() + _TIME_SLICE
        blanks = 0
        for place, entry in self._entries(start, back):
            if entry is None:
                blanks += 1
                if blanks > 32 and time.monotonic() > deadline:
                    self.unfinished = True
                    return
                continue
            rows = wrapped(styler, entry, width)
            indexes = range(len(rows))
            if start and place[:3] == start[:3]:
                indexes = indexes[: start.row] if back else indexes[min(start.row, len(rows) - 1) :]
            yield from ((Place(*place[:3], index), rows[index]) for index in (reversed(indexes) if back else indexes))

    def _share(self, place: Place) -> float:
        """Roughly: parts differ in length."""
        parts = [block.parts() for block in self._blocks]
        within = place.entry / max(1, len(self._blocks[place.block].part(place.part)))
        return min(0.999, (sum(parts[: place.block]) + place.part + within) / max(1, sum(parts)))


def _span(start: int | None, count: int, back: bool) -> range:
    if back:
        return range(count - 1 if start is None else min(start, count - 1), -1, -1)
    return range(start or 0, count)
