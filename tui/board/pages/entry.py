"""A line of a page, and how it is wrapped into rows."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from loopboard.core.model.text import plain
from loopboard.tui.board import rows
from loopboard.tui.board.rows import Row
from loopboard.tui.board.styles import Styler
from loopboard.tui.words import Tone

LONGEST = 2000  # characters of one line that are shown
_ROOM_FOR_CLOCKS = 50


class Entry(NamedTuple):
    """Its text wraps under itself, clear of its stamp and its lead."""

    text: str
    tone: str = Tone.TEXT
    lead: str = ""
    stamp: str = ""  # a time or a line number, which a narrow pane leaves out
    lead_tone: str = ""
    background: str = ""
    source: str = ""  # the name of the file that it is code of
    bold: bool = False
    heading: bool = False
    aside: str = ""  # at the right of a heading


def text_entries(text: str, tone: str = Tone.TEXT, lead: str = "", stamp: str = "") -> list[Entry]:
    """An entry for each line of output. Of one that redraws itself, as a progress bar does, the last state counts."""
    lines = (clipped(line.rstrip("\r").rpartition("\r")[2]) for line in text.split("\n"))
    return _under(lead, stamp, tone, lines)


def whole_entries(text: str, tone: str = Tone.TEXT, lead: str = "") -> list[Entry]:
    """With nothing left out, for what the user is asked to agree to."""
    lines = plain(text).expandtabs(4).split("\n")
    return _under(
        lead, "", tone, (line[at : at + LONGEST] for line in lines for at in range(0, len(line) or 1, LONGEST))
    )


def clipped(line: str) -> str:
    shown = line[: 2 * LONGEST]
    shown = shown if shown.isprintable() else plain(shown).expandtabs(4)
    return f"{shown[:LONGEST]}…" if len(shown) > LONGEST or len(line) > 2 * LONGEST else shown


def _under(lead: str, stamp: str, tone: str, lines: Iterable[str]) -> list[Entry]:
    blanks = " " * len(lead), " " * len(stamp)
    return [Entry(line, tone, *(blanks if at else (lead, stamp))) for at, line in enumerate(lines)]


@lru_cache(maxsize=512)
def wrapped(styler: Styler, entry: Entry, width: int) -> list[Row]:
    if entry.heading:
        return [_heading(styler, entry, width)]
    stamp = styler.muted(entry.stamp if width >= _ROOM_FOR_CLOCKS else "")
    lead = styler.cut(stamp + styler.text(entry.lead, entry.lead_tone or entry.tone, bold=True), width // 2)
    indent = rows.cells(lead)
    if entry.source:
        from loopboard.tui.board.pages.syntax import coloured

        text = coloured(styler, entry.text, entry.source, entry.tone)
    else:
        text = styler.text(entry.text, entry.tone, bold=entry.bold)
    lines = rows.wrap(text, max(1, width - indent), at_spaces=not entry.source)
    lines = [(styler.gap(indent) if index else lead) + line for index, line in enumerate(lines)]
    return [styler.on(styler.fit(line, width), entry.background) for line in lines] if entry.background else lines


def _heading(styler: Styler, entry: Entry, width: int) -> Row:
    left = styler.text(entry.lead, entry.lead_tone or entry.tone, bold=True)
    left += styler.text(entry.text, entry.tone, bold=True)
    room = max(width - rows.cells(left), width // 2 if width >= _ROOM_FOR_CLOCKS else 0)
    aside = styler.muted(f" {entry.aside}" if entry.aside and len(entry.aside) < room else "")
    left = styler.cut(left, width - rows.cells(aside))
    spare = width - rows.cells(left) - rows.cells(aside)
    return left + styler.text(f" {styler.glyphs['link'] * (spare - 1)}"[:spare], "border") + aside
