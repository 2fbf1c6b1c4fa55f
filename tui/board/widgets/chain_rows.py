"""The rows of the chain: groups, units, and the ticks of the unit in view."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from rich.style import Style
from rich.text import Text

from loopboard.core.model.contract import Check, Unit
from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import CLOSE, FINISHED, GateKind, Outcome, Step, UnitStatus
from loopboard.core.model.state import Tick, total_usd
from loopboard.core.model.text import one_line
from loopboard.tui.board.look import spread
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone, progress
from loopboard.tui.words.chain import UNITS, closes, groups

_DOING = {Step.EXECUTE: "building", Step.VERIFY: "checking", Step.RECORD: "recording"}
_ALL_FIT = 8  # units; a chain this short is never folded
Row = tuple[Tick | None, Callable[[int], Text]]


def chain_rows(view: View) -> Iterator[Row]:
    run, shown = view.run, view.tick
    ticks: defaultdict[str, list[Tick]] = defaultdict(list)
    closing: list[Tick] = []
    for tick in run.ticks:
        (closing if tick.purpose == CLOSE else ticks[tick.unit]).append(tick)
    for title, units in groups(run):
        finished = all(run.standings[unit.id].status in FINISHED for unit in units)
        in_view = [
            unit for unit in units if shown and ticks[unit.id] and shown.unit == unit.id and shown not in closing
        ]
        folded = bool(title) and finished and not in_view and len(run.standings) > _ALL_FIT
        if title:
            yield None, partial(_group, view, title, units, ticks)
        for unit in () if folded else units:
            indent = "  " if title else ""
            yield None, partial(_unit, view, unit, ticks[unit.id], indent, closes(run, unit, units))
            if unit in in_view or not run.contract.plan.is_chain:
                yield from _tick_rows(view, ticks[unit.id], f"{indent}  ")
            elif len(run.standings) <= _ALL_FIT and run.standings[unit.id].attempts > 1:  # a struggle stays in view
                yield from _tick_rows(view, [tick for tick in ticks[unit.id] if tick.number], f"{indent}  ")
    if not run.contract.plan.is_chain and not (run.ending or run.finished_units):
        yield from ((None, partial(_still_to_pass, view, check)) for check in run.contract.plan.units[0].checks)
    yield from _tick_rows(view, closing, "")
    if run.contract.worktree:
        yield None, partial(_landing, view)


def _tick_rows(view: View, ticks: list[Tick], indent: str) -> Iterator[Row]:
    for tick in ticks:
        yield tick, partial(_tick, view, tick, indent)
        if view.is_live(tick) and tick.number:
            yield tick, partial(_sub_steps, view, tick, indent)
        if tick.restored:
            yield tick, partial(_tampering, view, tick, indent)


def _group(view: View, title: str, units: list[Unit], ticks: dict[str, list[Tick]], width: int) -> Text:
    look, statuses = view.look, [view.loop.unit_status(unit.id) for unit in units]
    finished = sum(status in FINISHED for status in statuses)
    urgent = (UnitStatus.RUNNING, UnitStatus.AWAITING_APPROVAL, UnitStatus.BLOCKED, UnitStatus.PENDING, UnitStatus.DONE)
    glyph, tone = UNITS[
        next((status for status in (*urgent, UnitStatus.PROVEN) if status in statuses), UnitStatus.SKIPPED)
    ]
    if glyph == "done" and not any(ticks[unit.id] for unit in units):
        tone = Tone.MUTED  # marked before the run
    usd = total_usd([tick.cost for unit in units for tick in ticks[unit.id]])
    facts = f"{finished}/{len(units)}" + (f" {progress.cost(usd)}" if usd is not None and width >= 44 else "")
    return spread(
        Text.assemble(look.glyph(glyph, tone), " ", look.text(title, bold=True)), look.text(facts, Tone.MUTED), width
    )


def _unit(view: View, unit: Unit, ticks: list[Tick], indent: str, closing: str, width: int) -> Text:
    look, status, run = view.look, view.loop.unit_status(unit.id), view.run
    (glyph, tone), standing = UNITS[status], run.standings[unit.id]
    word = {UnitStatus.AWAITING_APPROVAL: "asks you", UnitStatus.DONE: "not proven"}.get(status, status.value)
    word_tone = tone
    if standing.proof and view.stale:
        glyph, tone, word, word_tone = "stale", Tone.WARNING, "stale", Tone.WARNING
    elif standing.deferred:
        word, word_tone = "check deferred", Tone.WARNING
    elif status is UnitStatus.DONE and not ticks:
        word, tone = "", Tone.MUTED  # marked before the run
    elif status is UnitStatus.PROVEN and run.contract.plan.is_chain:
        spent = format_duration(int(sum((tick.ended_at or tick.started_at) - tick.started_at for tick in ticks)))
        commit = next((tick.commit[:7] for tick in reversed(ticks) if tick.commit and width >= 44), "")
        word, word_tone = f"{spent} {commit}".strip(), Tone.MUTED
    elif status in (UnitStatus.PENDING, UnitStatus.RUNNING) and run.contract.plan.is_chain:
        trying = standing.attempts + (status is UnitStatus.RUNNING)
        word = f"try {trying}/{run.contract.budget.max_attempts}" if standing.attempts else closing * (width >= 44)
    elif status in (UnitStatus.PENDING, UnitStatus.RUNNING):
        needed = run.contract.stop.green_runs
        word = f"{standing.greens}/{needed} green" if needed > 1 else "not met" if run.ending else ""
    name = look.text(f"{one_line(unit.id, 14)} " if run.contract.plan.is_chain else "", Tone.MUTED)
    title = look.text(unit.title, bold=status is UnitStatus.RUNNING or not run.contract.plan.is_chain)
    row = spread(Text.assemble(indent, look.glyph(glyph, tone), " ", name, title), look.text(word, word_tone), width)
    if ticks:
        row.stylize(Style(meta={"tick": ticks[-1].id}))
    return row


def _landing(view: View, width: int) -> Text:
    run, worktree = view.run, view.run.contract.worktree
    assert worktree
    what = "pull requests towards" if worktree.pull_requests else "merge into"
    glyph, tone = "pending", Tone.MUTED
    if any(gate.kind is GateKind.MERGE for gate in view.loop.gates):
        glyph, tone = "gate", Tone.GATE
    elif run.landing:
        glyph, tone = ("skipped", Tone.MUTED) if view.loop.state.branches else ("passed", Tone.PASSED)
    return view.look.text(f"{view.look.glyphs[glyph]} {what} {worktree.base}", tone)


def _tick(view: View, tick: Tick, indent: str, width: int) -> Text:
    look, live = view.look, view.is_live(tick)
    if not tick.number:
        words, tone = tick.purpose or "checks only", Tone.MUTED
    elif tick.result and tick.result.action:
        words, tone = tick.result.action, Tone.TEXT
    elif tick.failure:
        words, tone = tick.failure, Tone.MUTED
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
    left = Text.assemble(indent, look.tick_glyph(tick, view.loop.alive), number, look.text(words, tone))
    row = spread(left, look.text(facts, Tone.MUTED), width)
    chosen = look.palette.colours["selection"] if tick is view.tick else None
    row.stylize(Style(bgcolor=chosen, meta={"tick": tick.id}))
    return row


def _sub_steps(view: View, tick: Tick, indent: str, width: int) -> Text:
    look = view.look
    kinds = {
        "check": [i for i, c in enumerate(tick.planned) if c.command],
        "critic": [i for i, c in enumerate(tick.planned) if c.critic],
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
    return Text.assemble(indent, "  ", Text("  ").join(parts))


def _tampering(view: View, tick: Tick, indent: str, width: int) -> Text:
    return view.look.text(
        f"{indent}  {view.look.glyphs['tampered']} put back {', '.join(tick.tampered[:5])}", Tone.WARNING
    )


def _still_to_pass(view: View, check: Check, width: int) -> Text:
    return view.look.text(f"  {view.look.glyphs['pending']} until green: {check.label}", Tone.MUTED)
