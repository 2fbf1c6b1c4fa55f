"""A gauge for each limit in force."""

from rich.cells import cell_len

from loopboard.tui.board.forecast import Gauge
from loopboard.tui.board.panes.frame import PaneContent
from loopboard.tui.board.view import View
from loopboard.tui.words import Line, Tone


def budget(view: View, gauges: list[Gauge], forecast: Line | None, width: int) -> PaneContent:
    styler, glyphs = view.styler, view.styler.glyphs
    names, figures = max(cell_len(gauge.name) for gauge in gauges) + 1, max(len(gauge.figures) for gauge in gauges)
    length = max(0, width - names - figures - 1)
    rows = []
    for gauge in gauges:
        used = gauge.used or 0.0
        full = min(length, max(round(used * length), int(used > 0)))
        ahead = max(0, min(length, round((used + gauge.ahead) * length)) - full)
        bar = styler.text(glyphs["gauge-full"] * full, gauge.tone)
        bar += styler.text(glyphs["gauge-ahead"] * ahead, Tone.WARNING if used + gauge.ahead > 1 else Tone.MUTED)
        bar += styler.text(
            (" " if gauge.used is None and view.foreign else glyphs["gauge-empty"]) * (length - full - ahead), "border"
        )
        tone = Tone.TEXT if gauge.tone is Tone.ACCENT else gauge.tone
        if gauge.used is None and not view.foreign:
            tone = Tone.MUTED
        rows.append(
            styler.fit(styler.muted(gauge.name), names) + bar + styler.text(f" {gauge.figures:>{figures}}", tone)
        )
    rows += [styler.text(*forecast)] if forecast else []
    return PaneContent(styler.text("Counters" if view.foreign else "Budget", bold=True), rows)
