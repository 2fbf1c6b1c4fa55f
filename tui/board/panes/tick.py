"""A tick's six steps, its workers, the other ticks that are live, and the run's history."""

from rich.style import Style

from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import Outcome, RunStatus, Step
from loopboard.tui.board.pages import Pages
from loopboard.tui.board.panes.frame import PaneContent
from loopboard.tui.board.panes.trend import sparkline
from loopboard.tui.board.panes.workers import active_workers, worker_rows
from loopboard.tui.board.rows import Row, cells, clickable, join, styled
from loopboard.tui.board.selection import Spot
from loopboard.tui.board.styles import RUN_GLYPHS
from loopboard.tui.board.view import View
from loopboard.tui.words import Line, Tone, outcomes, progress
from loopboard.tui.words.labels import lane_name, place_name

_STEPS = list(Step)
_ALL_NAMES = 56  # columns that the six steps need in one row
_MOST_BESIDE = 8
_IDLE_STATUSES = (RunStatus.AWAITING_APPROVAL, RunStatus.PAUSED, RunStatus.WAITING)


def height(view: View, *, tall: bool, narrow: bool) -> int:
    if view.foreign and not view.run.ticks:  # its file says nothing of ticks
        return 0
    return 1 + tall + (not narrow) + min(_MOST_BESIDE, len(active_workers(view)))


def tick_content(view: View, pages: Pages, width: int, lines: int, *, tall: bool, narrow: bool) -> PaneContent:
    if view.foreign and not (view.tick and view.is_live(view.tick)):
        rows = [_as_recorded(view), []] if tall and lines >= 3 else [_as_recorded(view)]
    elif tall and lines >= 3:
        rows = _named_over_marks(view, width)
    else:
        rows = [_in_one_row(view, width) if width >= _ALL_NAMES else _marks_only(view, width)]
    rows += worker_rows(view, pages, width, min(_MOST_BESIDE, max(0, lines - len(rows))))
    if not narrow:
        rows.append(_history(view, width))
    return PaneContent(_title(view, narrow), rows, _corner(view, narrow))


def _title(view: View, narrow: bool) -> Row:
    styler, tick, unit, spot = view.styler, view.tick, view.unit, view.selection.spot
    if spot and spot.kind == "group":
        return styler.text(view.outline.groups[spot.key].title, bold=True)
    name = styler.text(progress.tick_name(tick).capitalize() if tick else "No tick yet", bold=True)
    if not (unit and view.outline.is_chain):
        return name
    short = view.id_beside_a_tick(unit)
    return styler.dotted(name, styler.spaced(styler.muted(short), [] if narrow and short else styler.text(unit.title)))


def _corner(view: View, narrow: bool) -> Row:
    styler, tick, unit = view.styler, view.tick, view.unit
    if tick is None or view.foreign:
        return []
    here = place_name(view.run.contract) if view.is_live(tick) else ""
    lane = "" if narrow else lane_name(tick) or here
    if tick.outcome and narrow and _current(view) is None:  # it stands beside the steps
        return []
    if tick.outcome:
        return styler.dotted(lane, styler.text(*outcomes.of(tick).line))
    if view.loop.alive and progress.doing(tick) != tick.step:
        return styler.dotted(lane, styler.text(progress.doing(tick), Tone.WARNING))
    if not (unit and tick.builds and view.outline.is_chain and view.run.contract.mission == "chain"):
        return styler.muted(lane)
    most = view.run.contract.budget.max_attempts
    attempt = min(most, view.run.standings[unit.id].attempts + 1)
    return styler.dotted(lane, f"{'try' if narrow else 'attempt'} {attempt}/{most}")


def _as_recorded(view: View) -> Row:
    """Another tool's file says what came of a tick, and nothing of its steps."""
    styler, tick = view.styler, view.tick
    if tick is None:
        return styler.muted("Its file records none for this.")
    return styler.spaced(
        styler.glyph(*view.mark(tick)), styler.text(tick.result.action if tick.result else outcomes.purpose(tick))
    )


def _idle_status(view: View, step: Step) -> RunStatus | None:
    """What holds the run at this step. No work goes on then, so no clock runs."""
    held = step is Step.PACE and step is _current(view) and view.loop.status in _IDLE_STATUSES
    return view.loop.status if held else None


def _current(view: View) -> Step | None:
    tick = view.tick
    if tick is None:
        return None
    pacing = tick is view.run.ticks[-1] and view.loop.alive and not (view.run.ending or view.run.live or view.foreign)
    return tick.step if view.is_live(tick) or pacing else None


def _mark(view: View, step: Step) -> tuple[str, Tone]:
    tick = view.tick
    if tick is None:
        return "pending", Tone.MUTED
    if rest := _idle_status(view, step):
        return RUN_GLYPHS[rest], progress.status_tone(rest)
    if step is _current(view):
        return "live", Tone.ACCENT
    if view.foreign:  # a heartbeat names the live step, and says nothing of how the others went
        return "not-needed" if _STEPS.index(step) < _STEPS.index(tick.step) else "pending", Tone.MUTED
    if step is Step.EXECUTE and not tick.number:
        return "not-needed", Tone.MUTED
    if tick.outcome is None and _STEPS.index(step) >= _STEPS.index(tick.step):
        return ("interrupted", Tone.FAILED) if step is tick.step else ("pending", Tone.MUTED)
    if step is Step.EXECUTE and tick.outcome is Outcome.TURNED_AWAY:
        return "turned-away", Tone.WARNING
    if step is Step.EXECUTE and tick.result and tick.result.end != "finished":
        return ("undone", Tone.WARNING) if tick.undone else ("failed", Tone.FAILED)
    if step is Step.VERIFY and tick.outcome is Outcome.SUSPICIOUS:
        return "gate", Tone.GATE
    if step is Step.VERIFY and any(result.is_red for result in tick.results):
        return "failed", Tone.FAILED
    if step is Step.VERIFY and not (tick.measured or any(result.passed for result in tick.results)):
        return "not-needed", Tone.MUTED
    return "passed", Tone.PASSED


def _spent(view: View, step: Step) -> str:
    tick = view.tick
    if tick and step is _current(view):
        return "" if _idle_status(view, step) else format_duration(int(view.now - tick.step_at))
    seconds = 0.0
    if tick and step is Step.EXECUTE:
        seconds = max((worker.result.seconds for worker in tick.workers.values() if worker.result), default=0.0)
    elif tick and step is Step.VERIFY:
        seconds = sum(result.seconds for result in tick.results)
    return format_duration(seconds) if seconds else ""


def _name(view: View, step: Step) -> Row:
    if step is _current(view):
        return view.styler.text(step.upper(), _mark(view, step)[1], bold=True)
    return view.styler.text(step, Tone.MUTED if _mark(view, step)[1] is Tone.MUTED else Tone.TEXT)


def _named_over_marks(view: View, width: int) -> list[Row]:
    """A track with a stop for each step, and the times under it."""
    styler, pitch = view.styler, max(9, min(16, (width - 7) // 5))
    names: Row = []
    marks: Row = []
    for step, following in zip(_STEPS, [*_STEPS[1:], None], strict=True):
        live = step is _current(view)
        stop = styler.spaced(
            styler.glyph(*_mark(view, step)),
            styler.text(_spent(view, step), Tone.ACCENT if live else Tone.MUTED, bold=live),
        )
        if following is None:
            return [names + _name(view, step), marks + stop]
        passed = _mark(view, following)[0] != "pending"
        track = styler.glyphs["gauge-full" if passed else "link"] * (pitch - cells(stop) - 2)
        names += styler.fit(_name(view, step), pitch)
        marks += styler.fit(stop + styler.text(f" {track}", Tone.MUTED if passed else "border"), pitch)
    return []


def _in_one_row(view: View, width: int) -> Row:
    styler, current = view.styler, _current(view)
    steps = [
        styler.spaced(
            styler.glyph(*_mark(view, step)),
            _name(view, step),
            styler.text(_spent(view, step), Tone.ACCENT) if step is current else [],
        )
        for step in _STEPS
    ]
    gap = min(8, (width - sum(map(cells, steps))) // 5)
    if gap < 1:
        return _marks_only(view, width)
    return join(styler.text(f" {styler.glyphs['link'] * (gap - 2)} " if gap > 2 else " " * gap, "border"), steps)


def _marks_only(view: View, width: int) -> Row:
    styler, current, tick = view.styler, _current(view), view.tick
    marks = styler.spaced(*(styler.glyph(*_mark(view, step)) for step in _STEPS))
    if current:
        return styler.spread(
            styler.spaced(marks, _name(view, current), gap=2), styler.text(_spent(view, current)), width
        )
    if tick is None:
        return marks
    said = outcomes.of(tick).line if tick.outcome else Line("interrupted", Tone.FAILED)
    return styler.spaced(marks, styler.text(*said), gap=2)


def _history(view: View, width: int) -> Row:
    styler, worked, score = view.styler, view.outline.worked, sparkline(view, 12)
    room = max(4, (width - cells(score) - 10) // 2)
    end = len(worked)
    if view.selection.spot and view.tick and view.tick.number and worked:  # the chosen one stays in sight
        end = min(end, max(room, view.tick.number - (worked[0].number or 0) + 1 + room // 2))
    glyphs = []
    for tick in worked[max(0, end - room) : end]:
        glyph = styler.glyph(*view.mark(tick))
        chosen = tick is view.tick and view.selection.spot
        glyphs.append(clickable(styled(glyph, Style(reverse=True)) if chosen else glyph, "spot", Spot("tick", tick.id)))
    return styler.spread(
        styler.muted("history ") + (styler.spaced(*glyphs) or styler.muted("no worker yet")), score, width
    )
