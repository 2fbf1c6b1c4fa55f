"""One file's diff, with what the tests say in its margin, and concerns and comments under their lines."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.style import Style

from loopboard.core.model import diff
from loopboard.core.model.comments import Comment
from loopboard.core.model.concerns import Concern, Rank
from loopboard.core.model.diff import DiffLine
from loopboard.tui.board import rows
from loopboard.tui.board.pages.syntax import coloured
from loopboard.tui.board.review import items
from loopboard.tui.board.review.items import Item
from loopboard.tui.board.review.words import changed_words, shown
from loopboard.tui.board.rows import Row
from loopboard.tui.board.styles import Styler
from loopboard.tui.words import Tone

MARGIN = {
    "tested": (Tone.PASSED, "run by the tests"),
    "untested": (Tone.WARNING, "never run"),
    "survivor": (Tone.FAILED, "fault not caught"),
}
_SIGNS = {diff.ADDED: (Tone.PASSED, "added"), diff.REMOVED: (Tone.FAILED, "removed")}
_LONGEST_COLOURED = 400


class Pinned(NamedTuple):
    """A concern or a comment, with its lines as this version of the file counts them. 0 is above them all."""

    about: Concern | Comment
    first: int
    last: int
    is_outdated: bool = False  # later work has changed its line


def painted(styler: Styler, text: str, path: str) -> Row:
    """In its syntax colours. Empty if it is too long for that."""
    return _coloured(styler, text, path) if len(text) <= _LONGEST_COLOURED else []


@lru_cache(maxsize=512)
def _coloured(styler: Styler, text: str, path: str) -> Row:
    return coloured(styler, shown(text), path, Tone.TEXT)


class FilePage:
    def __init__(
        self,
        styler: Styler,
        width: int,
        path: str,
        lines: Sequence[DiffLine],
        margin: dict[int, str],
        pinned: Sequence[Pinned],
    ) -> None:
        self.lines, self.margin = lines, margin
        self._styler, self._width, self._path = styler, width, path
        self._digits = len(str(max(lines[-1].old, lines[-1].new)))
        self._room = max(4, width - self._digits - 5)
        self.items = list(self._items(pinned))
        self.row = lru_cache(256)(self._row)  # most keys move only the cursor

    def _row(self, at: int, *, has_cursor: bool) -> Row:
        styler, item = self._styler, self.items[at]
        line = self.lines[item.line]
        if not line.is_code:
            text = f"… {line.text}".strip() if line.sign == diff.HUNK else line.text
            return styler.gap(self._digits + 2) + styler.muted(text)
        tone, ground = _SIGNS.get(line.sign, (Tone.TEXT, ""))
        mark = self.margin.get(line.new) if line.is_in_new_file else None
        number = "" if item.start else str(line.new if line.is_in_new_file else line.old)
        row = styler.glyph(mark, MARGIN[mark][0]) if mark else styler.gap()
        row += styler.text(f"{number:>{self._digits + 1}}", Tone.ACCENT if has_cursor else Tone.MUTED, bold=has_cursor)
        code = styler.gap() + styler.text("  " if item.start else f"{line.sign} ", tone, bold=True) + self._code(item)
        code = styler.fit(code, self._width - rows.cells(row))
        if ground:
            code = styler.on(code, ground)
            for start, end in changed_words(self.lines, item.line):
                code = self._stressed(code, max(start, item.start) - item.start + 3, end - item.start + 3, ground)
        return row + code

    def _code(self, item: Item) -> Row:
        text = self.lines[item.line].text
        if whole := painted(self._styler, text, self._path):
            return rows.part(whole, item.start, item.end)
        return self._styler.text(shown(text)[item.start : item.end])

    def _stressed(self, row: Row, start: int, end: int, ground: str) -> Row:
        if end <= start:
            return row
        has_no_ground = self._styler.palette.colours[f"{ground}-word"] == "default"
        style = Style(bold=True, reverse=has_no_ground or None) + self._styler.background(f"{ground}-word")
        end = min(end, len(rows.words(row).rstrip()))
        return (
            rows.part(row, 0, start)
            + rows.styled(rows.part(row, start, end), style)
            + rows.part(row, max(start, end), 10**6)
        )

    def _items(self, pinned: Sequence[Pinned]) -> Iterator[Item]:
        under: defaultdict[int, list[Item]] = defaultdict(list)
        for each in pinned:
            at = self._line_for(each)
            under[at] += [Item(at, row=row, about=each.about) for row in self._note(each)]
        yield from under[-1]
        room = self._room
        for at, line in enumerate(self.lines):
            text = line.text
            if not line.is_code or (len(text) <= room and text.isascii() and text.isprintable()):
                yield Item(at, 0, room)
            else:
                text, start = shown(text), 0
                while (end := start + max(1, rows.fitting(text[start : start + 4 * room], room))) < len(text):
                    yield Item(at, start, end)
                    start = end
                yield Item(at, start, end)
            if at in under:
                yield from under[at]

    def _line_for(self, pinned: Pinned) -> int:
        """The last one that it is about, or else the nearest before."""
        if not pinned.last:
            return -1
        at = bisect_right(self.lines, pinned.last, key=lambda line: line.new) - 1
        if isinstance(pinned.about, Comment) and pinned.about.is_on_removed_lines:
            same = range(at, bisect_right(self.lines, pinned.last - 1, key=lambda line: line.new) - 1, -1)
            return next((each for each in same if diff.quote([self.lines[each]]) == pinned.about.quote[-1:]), at)
        return at

    def _note(self, pinned: Pinned) -> Iterator[Row]:
        styler, about = self._styler, pinned.about
        indent = self._digits + 3 if self._width >= 50 else 0
        room = self._width - indent - 2
        if isinstance(about, Comment):
            tone = Tone.MUTED if about.is_sent else Tone.ACCENT
            head, body = items.comment_label(styler, about), items.wrapped(styler, about.text, room)
        else:
            tone = items.MARKS[about.rank][1]
            head, body = items.label(styler, about), list(items.body(styler, about, room))
        if pinned.last > pinned.first:
            head += styler.muted(f"  lines {pinned.first}-{pinned.last}")
        elif pinned.first and (isinstance(about, Comment) or about.rank is not Rank.CHANGED_TEST):
            head += styler.muted(f"  line {pinned.first}")
        if pinned.is_outdated:
            head += styler.muted(", changed since")
        for row in (head, *body):
            bar = styler.text(f"{styler.glyphs['thumb']} ", tone)
            yield styler.gap(indent) + styler.on(bar + styler.fit(row, room), "surface")
