"""The theme in use: a style for each meaning, and a glyph for each state. Every row on the board is made here."""

from dataclasses import replace
from functools import lru_cache

from rich.color import Color
from rich.style import Style
from textual.theme import BUILTIN_THEMES, Theme

from loopboard import themes
from loopboard.core.model.facts import RunStatus
from loopboard.core.model.text import plain
from loopboard.tui.board import rows
from loopboard.tui.board.rows import Row, Span, cells
from loopboard.tui.words import Tone

RUN_GLYPHS = {
    RunStatus.RUNNING: "running",
    RunStatus.PAUSED: "paused",
    RunStatus.WAITING: "waiting",
    RunStatus.AWAITING_APPROVAL: "gate",
    RunStatus.INTERRUPTED: "interrupted",
    RunStatus.COMPLETED: "passed",
}
_LONGEST = 4000  # characters of one text; no row is that wide, and measuring costs


class Styler:
    def __init__(self, palette: themes.Palette, glyphs: dict[str, str]) -> None:
        self.palette, self.glyphs = palette, glyphs
        self._styles: dict[tuple[str, bool, str], Style] = {}
        self._span = lru_cache(1024)(self._new_span)  # nearly all of a frame is as in the last one

    def style(self, tone: str, bold: bool = False, on: str = "background") -> Style:
        if (style := self._styles.get((tone, bold, on))) is None:
            colour = self.palette.colours[tone]
            style = Style(color=_colour(colour), dim=colour == "dim" or None, bold=bold or None) + self.background(on)
            self._styles[tone, bold, on] = style
        return style

    def background(self, meaning: str) -> Style:
        return Style(bgcolor=_colour(self.palette.colours[meaning]))

    def text(self, text: str, tone: str = Tone.TEXT, *, bold: bool = False, on: str = "background") -> Row:
        """Nothing in it is ever read as markup or as an escape."""
        span = self._span(text[:_LONGEST], tone, bold, on)
        return [span] if span.text else []

    def _new_span(self, line: str, tone: str, bold: bool, on: str) -> Span:
        if not line.isprintable():
            line = plain(line).replace("\n", " ").expandtabs(4)
        return Span(line.replace("…", self.glyphs["more"]), self.style(tone, bold, on))

    def muted(self, text: str) -> Row:
        return self.text(text, Tone.MUTED)

    def gap(self, width: int = 1) -> Row:
        return self.text(" " * width)

    def pill(self, text: str, tone: str) -> Row:
        """Reversed, so that it stands out without colour too."""
        return rows.styled(self.text(f" {text} ", tone, bold=True), Style(reverse=True))

    def glyph(self, name: str, tone: str) -> Row:
        return self.text(self.glyphs[name], tone)

    def run_glyph(self, status: RunStatus) -> str:
        return self.glyphs[RUN_GLYPHS.get(status, "stopped")]

    def spaced(self, *parts: Row, gap: int = 1) -> Row:
        return rows.join(self.gap(gap), parts)

    def dotted(self, *parts: Row | str | None) -> Row:
        made = (self.muted(part) if isinstance(part, str) else part for part in parts if part)
        return rows.join(self.text(f" {self.glyphs['dot']} ", Tone.MUTED), made)

    def cut(self, row: Row, width: int) -> Row:
        if cells(row) <= width:
            return row
        kept = rows.part(row, 0, rows.fitting(rows.words(row), width - 1))
        return [*kept, (kept or row)[-1]._replace(text=self.glyphs["more"])] if width > 0 else []

    def fit(self, row: Row, width: int) -> Row:
        used = cells(row)
        if used > width:
            used = cells(row := self.cut(row, width))
        return row + self.gap(width - used)

    def spread(self, left: Row, right: Row, width: int) -> Row:
        """Both on one row. The left gives way, down to a third of it."""
        right = self.cut(right, width - min(cells(left) + 1, width // 3))
        return self.fit(left, width - cells(right) - 1) + self.gap() + right if right else self.fit(left, width)

    def first_that_fits(self, width: int, *choices: Row) -> Row:
        return next((row for row in choices if cells(row) <= width), choices[-1])

    def on(self, row: Row, background: str) -> Row:
        """On another background. What is reversed keeps its own, which is the colour of its letters."""
        style = self.background(background)
        return [span if span.style.reverse else Span(span.text, span.style + style, span.act) for span in row]


def _colour(value: str) -> str:
    return "default" if value == "dim" else value


def textual_theme(palette: themes.Palette) -> Theme:
    """For what Textual draws itself: the screen's background, and the lines to type in."""
    name = f"loopboard-{sum(map(hash, palette.colours.items())) % 2**32:x}"
    if _colour(palette.colours["background"]) == "default":
        base = BUILTIN_THEMES["ansi-dark" if palette.dark else "ansi-light"]
        return replace(base, name=name, variables=base.variables | {"input-cursor-text-style": "reverse"})
    colours = {
        meaning: Color.parse(_colour(palette.colours[meaning])).get_truecolor().hex
        for meaning in ("accent", "text", "background", "selection", "muted")
    }
    return Theme(
        name,
        primary=colours["accent"],
        foreground=colours["text"],
        background=colours["background"],
        surface=colours["selection"],
        dark=palette.dark,
        variables={"text-disabled": colours["muted"]},
    )
