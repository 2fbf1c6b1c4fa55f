"""The chain: what is completed, what is current with its ticks open, and what is still to come."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import overload

from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from loopboard.core.model.contract import Check, Unit
from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import FINISHED, Outcome, Step, UnitStatus
from loopboard.core.model.state import Tick
from loopboard.tui.board.look import spread
from loopboard.tui.board.view import View
from loopboard.tui.board.widgets.pane import Scrolling, set_titles
from loopboard.tui.words import Tone, progress

_UNITS = {
    UnitStatus.PENDING: ("pending", Tone.MUTED),
    UnitStatus.RUNNING: ("current", Tone.ACCENT),
    UnitStatus.PROVEN: ("proven", Tone.PASSED),
    UnitStatus.DONE: ("done", Tone.WARNING),
    UnitStatus.BLOCKED: ("blocked", Tone.FAILED),
    UnitStatus.AWAITING_APPROVAL: ("gate", Tone.GATE),
    UnitStatus.SKIPPED: ("skipped", Tone.MUTED),
}
_DOING = {Step.EXECUTE: "building", Step.VERIFY: "checking", Step.RECORD: "recording"}
Row = tuple[Tick | None, Callable[[int], Text]]


class _Drawn(Sequence[Text]):
    """Rows that are drawn only when they come into sight, so that a long run scrolls as fast as a short one."""

    def __init__(self, rows: list[Row], width: int) -> None:
        self._rows, self._width = rows, width

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Text: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Text]: ...
    def __getitem__(self, index: int | slice) -> Text | Sequence[Text]:
        if isinstance(index, slice):
            return _Drawn(self._rows[index], self._width)
        return self._rows[index][1](self._width)


class Chain(Scrolling):
    _view: View | None = None
    _anchor: object = None

    def show(self, view: View) -> None:
        self._view = view
        look, run = view.look, view.run
        done = look.text(f"  {run.finished_units}/{len(run.standings)}", Tone.MUTED)
        set_titles(self, Text.assemble(look.text("Chain", bold=True), done))
        rows = [row for unit in run.contract.plan.units for row in _unit_rows(view, unit)]
        self.put(_Drawn(rows, self.room))
        tick = view.tick
        current = [index for index, (owner, _) in enumerate(rows) if owner is tick]
        anchor = (view.loop.name, current, self.size.height)
        if current and anchor != self._anchor:  # only when it moves, or it would fight the mouse wheel
            self._anchor = anchor
            self.call_after_refresh(self._bring_into_sight, current[0], current[-1])

    def on_resize(self) -> None:
        if self._view:
            self.show(self._view)

    def render_line(self, y: int) -> Strip:
        # The goal stays at the top while its ticks scroll under it.
        return super().render_line(-self.scroll_offset.y if y == 0 and len(self.rows) and self.size.height > 2 else y)

    def _bring_into_sight(self, first: int, last: int) -> None:
        top = min(max(self.scroll_offset.y, last - self.size.height + 1), first - 1)
        self.scroll_to(y=max(0, top), animate=False, immediate=True)


def _unit_rows(view: View, unit: Unit) -> Iterator[Row]:
    yield None, partial(_unit, view, unit)
    for tick in (tick for tick in view.run.ticks if tick.unit == unit.id):
        yield tick, partial(_tick, view, tick)
        if view.is_live(tick) and tick.number:
            yield tick, partial(_sub_steps, view, unit, tick)
        if tick.restored:
            yield tick, partial(_tampering, view, tick)
    if view.run.standings[unit.id].status not in FINISHED and not view.run.ending:
        yield from ((None, partial(_still_to_pass, view, check)) for check in unit.checks)


def _unit(view: View, unit: Unit, width: int) -> Text:
    look, status, standing = view.look, view.loop.unit_status(unit.id), view.run.standings[unit.id]
    glyph, tone = _UNITS[status]
    word = {UnitStatus.AWAITING_APPROVAL: "asks you", UnitStatus.DONE: "not proven"}.get(status, status.value)
    if status in FINISHED and view.stale:
        glyph, tone, word = "stale", Tone.WARNING, "stale"
    elif status in (UnitStatus.PENDING, UnitStatus.RUNNING):
        needed = view.run.contract.stop.green_runs
        word = f"{standing.greens}/{needed} green" if needed > 1 else "not met" if view.run.ending else ""
    return spread(
        Text.assemble(look.glyph(glyph, tone), " ", look.text(unit.title, bold=True)), look.text(word, tone), width
    )


def _tick(view: View, tick: Tick, width: int) -> Text:
    look, live = view.look, view.is_live(tick)
    if not tick.number:
        words, tone = "checks before the work" if tick is view.run.ticks[0] else "checks again", Tone.MUTED
    elif tick.result and tick.result.action:
        words, tone = tick.result.action, Tone.TEXT
    elif tick.outcome is None:
        words, tone = (_DOING.get(tick.step, "starting"), Tone.ACCENT) if live else ("interrupted", Tone.FAILED)
    else:
        plainly = tick.outcome in (Outcome.PASSED, Outcome.FAILED) and tick.result
        words = f"worker {tick.result.end}" if plainly and tick.result else progress.OUTCOMES[tick.outcome].text
        tone = Tone.MUTED
    ended = view.now if live else tick.ended_at
    facts = format_duration(int(ended - tick.started_at)) if ended and tick.number and (width >= 44 or live) else ""
    if tick.cost is not None and width >= 44:
        facts += f" {progress.cost(tick.cost, any(worker.spend.estimated for worker in tick.workers.values()))}"
    if tick.score is not None and (width >= 60 or not tick.number):
        facts = f"score {tick.score:g}  {facts}".strip()
    number = look.text(f" {tick.number} " if tick.number else " ", Tone.MUTED)
    left = Text.assemble("  ", look.tick_glyph(tick, view.loop.alive), number, look.text(words, tone))
    row = spread(left, look.text(facts, Tone.MUTED), width)
    chosen = look.palette.colours["selection"] if tick is view.tick else None
    row.stylize(Style(bgcolor=chosen, meta={"tick": tick.id}))
    return row


def _sub_steps(view: View, unit: Unit, tick: Tick, width: int) -> Text:
    look = view.look
    kinds = {
        "check": [i for i, c in enumerate(unit.checks) if c.command],
        "critic": [i for i, c in enumerate(unit.checks) if c.critic],
    }
    steps: list[tuple[str, bool | None]] = [("build", True if tick.result else None)]
    for name, indexes in kinds.items():
        if indexes:
            ended = all(index in tick.checks for index in indexes)
            steps.append((name, all(tick.checks[index].passed for index in indexes) if ended else None))
    if view.run.contract.commits:
        steps.append(("commit", True if tick.commit else None))
    now = next((name for name, passed in steps if passed is None), None)
    parts = []
    for name, passed in steps:
        marks = {True: ("passed", Tone.PASSED), False: ("failed", Tone.FAILED), None: ("pending", Tone.MUTED)}
        glyph, tone = ("live", Tone.ACCENT) if name == now else marks[passed]
        parts.append(look.text(f"{look.glyphs[glyph]} {name}", tone))
    return Text.assemble("    ", Text("  ").join(parts))


def _tampering(view: View, tick: Tick, width: int) -> Text:
    return view.look.text(f"    {view.look.glyphs['tampered']} put back {', '.join(tick.tampered[:5])}", Tone.WARNING)


def _still_to_pass(view: View, check: Check, width: int) -> Text:
    return view.look.text(f"  {view.look.glyphs['pending']} until green: {check.label}", Tone.MUTED)
