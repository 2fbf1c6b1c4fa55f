"""The top line: is it working, how far is it, what has it cost, and does it need me?"""

from loopboard.core.model.facts import BUILT, RunStatus, UnitStatus
from loopboard.core.model.text import one_line
from loopboard.tui.board.layout import NARROW
from loopboard.tui.board.rows import Row, cells, clickable
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone, progress
from loopboard.tui.words.chain import UNITS
from loopboard.tui.words.foreign import last_moved
from loopboard.tui.words.labels import roughly
from loopboard.tui.words.line import how_far

_IN_THE_BAR = (
    UnitStatus.PROVEN,
    UnitStatus.DONE,
    UnitStatus.SKIPPED,
    UnitStatus.BLOCKED,
    UnitStatus.AWAITING_APPROVAL,
    UnitStatus.RUNNING,
)


def header(view: View, width: int, label: str) -> list[Row]:
    styler = view.styler
    lines = _narrow(view, width - 2) if width < NARROW else [_wide(view, width - 2, label)]
    return [styler.on(styler.gap() + line + styler.gap(), "surface") for line in lines]


def progress_bar(view: View, width: int) -> Row:
    """A stretch for each status. Any that occurs gets a cell, so one blocked unit in a thousand still shows."""
    styler, tally, total = view.styler, view.outline.tally, max(1, len(view.outline.units))
    lengths = {status: max(1, tally[status] * width // total) for status in _IN_THE_BAR if tally[status]}
    spare = width - sum(lengths.values())
    if lengths and (spare < 0 or not tally[UnitStatus.PENDING]):
        lengths[max(lengths, key=lambda status: lengths[status])] += spare
    bar: Row = []
    for status, length in lengths.items():
        glyph = "bar-full" if status in BUILT else "gauge-ahead" if status is UnitStatus.RUNNING else "gauge-full"
        bar += styler.text(styler.glyphs[glyph] * length, UNITS[status][1])
    return styler.cut(bar + styler.text(styler.glyphs["bar-empty"] * (width - cells(bar)), "border"), width)


def _state(view: View, *, short: bool = False) -> Row:
    status = view.loop.status
    word = "pausing" if view.run.paused and status is RunStatus.RUNNING else status.replace("-", " ")
    if short and status is RunStatus.AWAITING_APPROVAL:
        word = "needs you"
    return view.styler.pill(f"{view.styler.run_glyph(status)} {word}", progress.status_tone(status))


def _cost(view: View) -> Row:
    run = view.run
    return [] if run.cost is None else view.styler.text(progress.cost(run.cost, run.estimates > 0))


def _wide(view: View, width: int, label: str) -> Row:
    styler, loop, run, gates = view.styler, view.loop, view.run, len(view.gates)
    brand, name = styler.text("loopboard  ", Tone.ACCENT, bold=True), styler.cut(styler.text(loop.name, bold=True), 32)
    where = styler.muted(f"{one_line(view.watch.projects[loop].root.name, 24)} {styler.glyphs['crumb']} ")
    if view.foreign:
        who, facts = (
            f"external: {view.foreign.seen.tool}",
            [_cost(view), styler.muted(last_moved(view.foreign, view.now))],
        )
    else:
        who, facts = label or _agent(view), [styler.muted(roughly(loop.worked(view.now))), _cost(view)]
    # Numbers go on across a loop's runs, so the run's own count would disagree with the panes.
    number = view.outline.worked[-1].number if view.outline.worked and not view.foreign else run.iterations
    tick = f"tick {number}" if number else None
    flags = [styler.pill(f"{styler.glyphs['gate']} {gates}{words}", Tone.GATE) for words in (" waiting for you", "")]
    long, short = (clickable(flag, "key", "approve") if gates else [] for flag in flags)
    for lead, said, flag in (
        (brand + where, (who, tick), long),
        (brand + where, (who, tick), short),
        (brand + where, (who,), short),
        (brand, (who,), short),
        ([], (who,), short),
        ([], ("external",) if view.foreign else (), short),
    ):
        left = styler.spaced(lead + name, _state(view), styler.dotted(*said, *facts), gap=2)
        if cells(left) + cells(flag) < width:
            break
    if cells(left) + cells(flag) >= width:
        left = styler.spaced(styler.cut(name, width // 4), _state(view, short=True), styler.dotted(*facts))
    return styler.spread(left, flag, width)


def _narrow(view: View, width: int) -> list[Row]:
    styler, loop = view.styler, view.loop
    first = styler.spread(styler.text(loop.name, bold=True), _state(view, short=True), width)
    when = f"ext {roughly(view.now - view.run.last_at)} ago" if view.foreign else roughly(loop.worked(view.now))
    if not view.outline.is_chain:
        return [
            first,
            styler.spread(styler.dotted(styler.text(f"ticks {how_far(loop.summary)}"), when), _cost(view), width),
        ]
    facts = styler.dotted(styler.text(how_far(loop.summary), bold=True), when, _cost(view))
    room = width - cells(facts) - 1
    return [first, styler.spread(progress_bar(view, room) if room >= 4 else [], facts, width)]


def _agent(view: View) -> str:
    """Who works now, which after a fallback is not who the contract names first."""
    configured, live = view.run.contract.agent, view.run.live.values()
    worker = next((worker for tick in live for worker in tick.workers.values() if not worker.result), None)
    if configured is None:
        return ""
    if worker and (worker.agent != configured.name or worker.model):
        return one_line(f"{worker.agent} {worker.model or ''}", 24)
    return (
        "--agent-cmd"
        if configured.command and not configured.declared
        else one_line(f"{configured.name} {configured.model or ''}", 24)
    )
