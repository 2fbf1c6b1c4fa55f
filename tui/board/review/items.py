"""What the review's pages are made of: one item for each row, which is painted only when it is in sight."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rich.cells import cell_len

from loopboard.core.model import unreviewed
from loopboard.core.model.comments import Comment
from loopboard.core.model.concerns import LABELS, Concern, Rank
from loopboard.core.model.proof import ChangedTest
from loopboard.core.watch.subject import File
from loopboard.tui.board import rows
from loopboard.tui.board.pages.entry import whole_entries
from loopboard.tui.board.rows import Row
from loopboard.tui.board.styles import Styler
from loopboard.tui.words import Tone

MARKS = {
    Rank.FAILURE: ("failed", Tone.FAILED),
    Rank.WARNING: ("interrupted", Tone.FAILED),
    Rank.CHANGED_TEST: ("stale", Tone.FAILED),
    Rank.DOUBT: ("asked", Tone.WARNING),
    Rank.CAVEAT: ("tampered", Tone.WARNING),
    Rank.UNPROVEN: ("done", Tone.WARNING),
    Rank.UNTESTED: ("untested", Tone.WARNING),
    Rank.SURVIVOR: ("survivor", Tone.WARNING),
}
_SIDE_BY_SIDE = 64  # columns
About = Concern | Comment | File | None


class Item(NamedTuple):
    line: int = -1  # which line of the diff it shows, or stands under
    start: int = 0  # of that line's text, if it is wrapped
    end: int = 0
    row: Row | Callable[[], Row] | None = None  # None for a line of the diff
    about: About = None


def wrapped(styler: Styler, text: str, width: int, tone: str = Tone.TEXT, *, bold: bool = False) -> list[Row]:
    lines = (styler.text(entry.text, tone, bold=bold) for entry in whole_entries(text))
    return [row for line in lines for row in rows.wrap(line, max(1, width))]


def label(styler: Styler, concern: Concern) -> Row:
    glyph, tone = MARKS[concern.rank]
    return styler.text(f"{styler.glyphs[glyph]} {LABELS[concern.rank]}", tone, bold=True)


def body(styler: Styler, concern: Concern, width: int) -> Iterator[Row]:
    if concern.rank is Rank.SURVIVOR:
        yield from wrapped(styler, f"The tests still pass with this fault: {concern.text}", width)
    elif concern.text:
        yield from wrapped(styler, concern.text, width)
    for line in concern.quote:
        yield from wrapped(styler, line, width, Tone.MUTED)
    if concern.test:
        yield from _old_and_new(styler, concern.test, width)


def _old_and_new(styler: Styler, test: ChangedTest, width: int) -> Iterator[Row]:
    sides = unreviewed.side_by_side(test.before, test.after or "")
    tones = {"was": Tone.FAILED, "now": Tone.PASSED, "and": Tone.MUTED}
    if width < _SIDE_BY_SIDE:
        for side, line in sides:
            for at, row in enumerate(wrapped(styler, line, width - 4, tones[side])):
                yield styler.muted("    " if at else f"{side} ") + row
        return
    half, between = (width - 3) // 2, styler.text(f" {styler.glyphs['box'][5]} ", "border")
    yield styler.fit(styler.muted("was"), half) + between + styler.muted("now")
    pairs: list[list[str]] = []
    for side, line in sides:
        if side == "now" and pairs and not pairs[-1][1]:
            pairs[-1][1] = line
        else:
            pairs.append([line, ""] if side == "was" else ["", line if side == "now" else f"and {line}"])
    for old, new in pairs:
        left, right = wrapped(styler, old, half, tones["was"]), wrapped(styler, new, half, tones["now"])
        for at in range(max(len(left), len(right))):
            yield (
                styler.fit(left[at] if at < len(left) else [], half) + between + (right[at] if at < len(right) else [])
            )


def comment_label(styler: Styler, comment: Comment) -> Row:
    text, tone = ("you asked", Tone.MUTED) if comment.is_sent else ("your comment", Tone.ACCENT)
    return styler.text(f"{styler.glyphs['comment']} {text}", tone, bold=True)


def end_of(styler: Styler, path: str, most: int) -> str:
    """A file's name says more than its folders."""
    if cell_len(path) <= most:
        return path
    return styler.glyphs["more"] + path[-max(1, rows.fitting(path[::-1], most - 1)) :]
