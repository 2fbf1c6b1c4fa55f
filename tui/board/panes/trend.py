"""A bar for each tick: its score, or where there is none its cost, or else its time."""

from collections.abc import Callable
from typing import NamedTuple

from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import Outcome
from loopboard.core.model.state import Tick
from loopboard.core.model.text import money
from loopboard.tui.board.panes.frame import PaneContent
from loopboard.tui.board.rows import Row, clickable, part
from loopboard.tui.board.selection import Spot
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone

_MOST = 80  # ticks; no pane has room for more


class Series(NamedTuple):
    title: str
    points: list[tuple[Tick, float]]
    format_value: Callable[[float], str]


def scores(view: View) -> list[tuple[Tick, float]]:
    return [(tick, score) for tick in view.run.ticks[-_MOST:] if (score := tick.score) is not None]


def series(view: View) -> Series | None:
    ended = [tick for tick in view.outline.worked[-_MOST:] if tick.outcome]
    points = scores(view)
    if len(points) > 1 and any(score for _, score in points):
        return Series("Score", points, lambda score: f"{score:.4g}")
    if len(points := [(tick, cost) for tick in ended if (cost := tick.cost) is not None]) > 1:
        return Series("Cost a tick", points, money)
    points = [(tick, max(0.0, tick.ended_at - tick.started_at)) for tick in ended if tick.ended_at]
    return Series("Time a tick", points, format_duration) if len(points) > 1 else None


def trend(view: View, shown: Series, width: int, height: int) -> PaneContent:
    styler, sparks, lines = view.styler, view.styler.glyphs["sparks"], max(1, height - 1)
    low, high = bounds([value for _, value in shown.points], from_zero=shown.title != "Score")
    labels = {0: shown.format_value(high), lines - 1: shown.format_value(low) if low else "0"}
    margin = max(map(len, labels.values())) + 1
    pitch = max(1, min(4, (width - margin) // len(shown.points)))
    rows = [styler.muted(f"{labels.get(y, ''):>{margin - 1}} ") for y in range(lines)] + [styler.gap(margin)]
    points, thick, labelled = shown.points[-max(1, (width - margin) // pitch) :], max(1, pitch - 1), 0
    for place, (tick, value) in enumerate(points):
        level = max(1, round((value - low) / (high - low or 1.0) * lines * len(sparks)))
        tone = Tone.MUTED if not tick.number else view.mark(tick)[1]
        for y in range(lines):
            eighths = min(len(sparks), level - (lines - 1 - y) * len(sparks))
            bar = styler.text(f"{(sparks[eighths - 1] if eighths > 0 else ' ') * thick:<{pitch}}", tone)
            rows[y] += clickable(bar, "spot", Spot("tick", tick.id))
        name = f"{tick.number or 0:^{thick}} "
        if place * pitch >= labelled and margin + place * pitch + len(name) <= width + 1:
            chosen = tick is view.tick
            rows[-1] += styler.gap(place * pitch - labelled) + styler.text(
                name, Tone.TEXT if chosen else Tone.MUTED, bold=chosen
            )
            labelled = place * pitch + len(name)
    rows[-1] = part(rows[-1], 0, width)
    return PaneContent(
        styler.text(shown.title, bold=True), rows, styler.muted(_direction(view) if shown.title == "Score" else "")
    )


def sparkline(view: View, most: int) -> Row:
    styler, sparks, values = (
        view.styler,
        view.styler.glyphs["sparks"][:-1],
        [score for _, score in scores(view)][-most:],
    )
    if not values:
        return []
    if len(values) == 1:
        return styler.muted("score ") + styler.text(f"{values[0]:g}", bold=True)
    low, high = bounds(values)
    line = "".join(sparks[round((value - low) / (high - low or 1.0) * (len(sparks) - 1))] for value in values)
    # A green run often prints no count of failures, and the last count would then read as the present one.
    judged = next((tick for tick in reversed(view.run.ticks) if tick.checks), None)
    green = judged is not None and judged.score is None and judged.outcome is Outcome.PASSED
    last = styler.glyph("passed", Tone.PASSED) if green else styler.text(f"{values[-1]:g}", bold=True)
    return styler.spaced(styler.muted(f"score {values[0]:g}"), styler.text(line, Tone.ACCENT), last)


def bounds(values: list[float], *, from_zero: bool = False) -> tuple[float, float]:
    """From zero, unless that would flatten a small change in a large number."""
    low, high = min(values), max(values)
    return (0.0 if low > 0 and (from_zero or low * 2 <= high) else low), high


def _direction(view: View) -> str:
    score = next((check.score for tick in view.run.ticks[-1:] for check in tick.planned if check.score), None)
    return "" if score is None else f"{'lower' if score.lower_is_better else 'higher'} is better"
