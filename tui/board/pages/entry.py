"""A line of a page, and how it is wrapped into rows."""

from functools import lru_cache
from typing import NamedTuple

from loopboard.core.model.text import plain
from loopboard.tui.board import rows
from loopboard.tui.board.look import Look
from loopboard.tui.board.rows import Row
from loopboard.tui.words import Tone

LONGEST = 2000  # characters of one line that are shown
_ROOM_FOR_CLOCKS = 50


class Entry(NamedTuple):
    """Its text wraps under itself, clear of its stamp and its lead."""

    text: str
    tone: str = Tone.TEXT
    lead: str = ""
    stamp: str = ""  # a time or a line number, which a narrow pane leaves out; or a label, which it keeps
    lead_tone: str = ""
    ground: str = ""
    source: str = ""  # the name of the file that it is code of
    bold: bool = False
    heading: bool = False
    aside: str = ""  # at the right of a heading


def text_entries(text: str, tone: str = Tone.TEXT, lead: str = "", stamp: str = "") -> list[Entry]:
    """An entry for each line. Of a line that redraws itself, as a progress bar does, only the last state counts."""
    entries = []
    for line in text.split("\n"):
        line = line.rstrip("\r").rpartition("\r")[2]
        line = (
            plain(line[: 2 * LONGEST])[:LONGEST] + "…" * (len(line) > 2 * LONGEST)
            if len(line) > LONGEST or not line.isprintable()
            else line
        )
        entries.append(Entry(line, tone, lead, stamp))
        lead, stamp = " " * len(lead), stamp and " " * len(stamp)
    return entries


@lru_cache(maxsize=512)
def wrapped(look: Look, entry: Entry, width: int) -> list[Row]:
    if entry.heading:
        return [_heading(look, entry, width)]
    is_label = entry.stamp[:1].isalpha()
    stamp = look.muted(entry.stamp if is_label or width >= _ROOM_FOR_CLOCKS else "")
    lead = look.cut(stamp + look.text(entry.lead, entry.lead_tone or entry.tone, bold=True), width // 2)
    indent = rows.cells(lead)
    if entry.source:
        from loopboard.tui.board.pages.syntax import coloured

        text = coloured(look, entry.text, entry.source, entry.tone)
    else:
        text = look.text(entry.text, entry.tone, bold=entry.bold)
    lines = rows.wrap(text, max(1, width - indent), at_spaces=not entry.source)
    lines = [(look.gap(indent) if index else lead) + line for index, line in enumerate(lines)]
    return [look.on(look.fit(line, width), entry.ground) for line in lines] if entry.ground else lines


def _heading(look: Look, entry: Entry, width: int) -> Row:
    aside = look.muted(f" {entry.aside}" if entry.aside and len(entry.aside) < width // 2 else "")
    left = look.text(entry.lead, entry.lead_tone or entry.tone, bold=True) + look.text(
        entry.text, entry.tone, bold=True
    )
    left = look.cut(left, width - rows.cells(aside))
    spare = width - rows.cells(left) - rows.cells(aside)
    return left + look.text(f" {look.glyphs['link'] * (spare - 1)}"[:spare], "border") + aside
