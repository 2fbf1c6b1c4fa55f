"""The theme in use: a style for each meaning, and a glyph for each state."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path
from rich.style import Style
from rich.text import Text
from textual.theme import Theme

from loopboard import themes
from loopboard.core.model.facts import Outcome, RunStatus
from loopboard.core.model.state import Tick
from loopboard.core.model.text import plain
from loopboard.tui.words import Tone, progress

_RUNS = {
    RunStatus.RUNNING: "running",
    RunStatus.PAUSED: "paused",
    RunStatus.WAITING: "waiting",
    RunStatus.AWAITING_APPROVAL: "gate",
    RunStatus.INTERRUPTED: "interrupted",
    RunStatus.COMPLETED: "passed",
}
_TICKS = {Outcome.SUSPICIOUS: "gate", Outcome.ABORTED: "stopped"}


class Look:
    def __init__(self, palette: themes.Palette) -> None:
        self.palette = palette
        self.glyphs = themes.glyphs()

    def style(self, tone: str, *, bold: bool = False, on: str | None = None) -> Style:
        colours = self.palette.colours
        return Style(color=colours[tone], bgcolor=colours[on] if on else None, bold=bold or None)

    def text(self, text: str, tone: str = Tone.TEXT, *, bold: bool = False, on: str | None = None) -> Text:
        """One line of text. Everything on the board is made here, so nothing is ever read as markup or escape."""
        line = plain(text).replace("\n", " ").expandtabs(4)
        return Text.assemble((line, self.style(tone, bold=bold, on=on)), end="")

    def glyph(self, name: str, tone: str) -> Text:
        return self.text(self.glyphs[name], tone)

    def run_glyph(self, status: RunStatus) -> Text:
        return self.glyph(_RUNS.get(status, "stopped"), progress.status_tone(status))

    def tick_glyph(self, tick: Tick, alive: bool) -> Text:
        if tick.outcome is None:
            return self.glyph("live", Tone.ACCENT) if alive else self.glyph("interrupted", Tone.FAILED)
        return self.glyph(_TICKS.get(tick.outcome, tick.outcome), progress.OUTCOMES[tick.outcome].tone)

    def dotted(self, *parts: Text | str | None) -> Text:
        texts = [self.text(part, Tone.MUTED) if isinstance(part, str) else part for part in parts if part]
        return self.text(f" {self.glyphs['dot']} ", Tone.MUTED).join(texts)


def spread(left: Text, right: Text, width: int) -> Text:
    """Both on one line. The left gives way, and columns are counted in cells, so that wide text lines up."""
    line = left.copy()
    room = width - right.cell_len - (1 if right else 0)
    line.truncate(max(room, 1), overflow="ellipsis")
    line.pad_right(max(0, width - line.cell_len - right.cell_len))
    line.append_text(right)
    line.truncate(width, overflow="ellipsis")
    return line


def textual_theme(palette: themes.Palette) -> Theme:
    colours = palette.colours
    scrollbars = {
        "scrollbar": colours["border"],
        "scrollbar-hover": colours["muted"],
        "scrollbar-active": colours["accent"],
    }
    tracks = {f"scrollbar-background{state}": colours["background"] for state in ("", "-hover", "-active")}
    return Theme(
        palette.name,
        primary=colours["accent"],
        accent=colours["gate"],
        success=colours["passed"],
        warning=colours["warning"],
        error=colours["failed"],
        foreground=colours["text"],
        background=colours["background"],
        surface=colours["surface"],
        panel=colours["surface"],
        dark=palette.dark,
        variables={"border-blurred": colours["border"], "text-muted": colours["muted"], **scrollbars, **tracks},
    )


def remembered_theme() -> str:
    try:
        return _memory().read_text().strip()
    except (OSError, ValueError):
        return ""


def remember_theme(name: str) -> None:
    with suppress(OSError):
        _memory().parent.mkdir(parents=True, exist_ok=True)
        _memory().write_text(f"{name}\n")


def _memory() -> Path:
    return user_config_path("loopboard") / "theme"
