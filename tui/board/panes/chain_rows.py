"""The rows of the chain: groups, units, and the ticks of a unit that is open."""

from loopboard.core.model.contract import Unit
from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import GateKind, Outcome, Role, Step, UnitStatus
from loopboard.core.model.state import Tick
from loopboard.core.model.text import figure, one_line
from loopboard.tui.board.rows import Row, cells, clickable
from loopboard.tui.board.selection import Spot
from loopboard.tui.board.view import View
from loopboard.tui.words import Line, Tone, closing, outcomes, progress
from loopboard.tui.words.chain import UNITS, closes
from loopboard.tui.words.judgements import SEVERITY_TONES
from loopboard.tui.words.labels import lane_name

_DOING = {Step.EXECUTE: "working", Step.VERIFY: "checking", Step.RECORD: "recording", Step.PACE: "pacing"}
_ROOMY = 44  # columns from which a row has room for more than its name
_TIGHT = 35  # and below which a title comes before the word for its status
_STATUS_PRIORITY = (
    UnitStatus.AWAITING_APPROVAL,
    UnitStatus.BLOCKED,
    UnitStatus.RUNNING,
    UnitStatus.PENDING,
    UnitStatus.DONE,
    UnitStatus.PROVEN,
    UnitStatus.SKIPPED,
)


def spot_row(view: View, spot: Spot, width: int) -> Row:
    styler, outline = view.styler, view.outline
    if spot.kind == "group":
        return clickable(_group(view, spot, width), "spot", spot)
    if spot.kind == "landing":
        return _merge_row(view)
    if spot.kind == "check":
        return styler.muted(f"  {styler.glyphs['pending']} until green: {one_line(spot.key)}")
    if spot.kind in ("finding", "unmet", "closing"):
        return _judged(view, spot, width)
    if spot.kind == "unit":
        indent = 2 * bool(outline.units[spot.key].group)
        return clickable(styler.gap(indent) + _unit(view, outline.units[spot.key], width - indent), "spot", spot)
    tick = view.loop.state.ticks[spot.key]
    unit = outline.units.get(outline.unit_of(tick))
    indent = 0 if unit is None else 4 if unit.group else 2
    if spot.kind == "tick":
        row = _tick(view, tick, width - indent)
    elif spot.kind == "steps":
        row = _sub_steps(view, tick, width - indent)
    else:
        row = styler.text(f"  {styler.glyphs['tampered']} put back {', '.join(tick.tampered[:5])}", Tone.WARNING)
    return clickable(styler.fit(styler.gap(indent) + row, width), "spot", Spot("tick", tick.id))


def _judged(view: View, spot: Spot, width: int) -> Row:
    styler, run = view.styler, view.run
    if spot.kind == "closing":
        glyph, tone, said = closing.step(run, spot.key)
        row = styler.spread(styler.text(f"{styler.glyphs[glyph]} {spot.key}", tone), styler.muted(said), width)
        return clickable(row, "key", "findings") if run.closing else row
    if spot.kind == "unmet":
        row = styler.text(f"  {styler.glyphs['failed']} {one_line(run.standings[spot.key].failure)}", Tone.FAILED)
        return clickable(row, "spot", Spot("unit", spot.key))
    at, _, unit = spot.key.partition(" ")
    review = run.standings[unit].review
    assert review
    finding = sorted(review.findings, key=lambda finding: finding.severity.rank)[int(at)]
    severity = styler.text(f"  {styler.glyphs['tampered']} {finding.severity}", SEVERITY_TONES[finding.severity])
    return clickable(styler.spaced(severity, styler.text(finding.problem)), "spot", Spot("unit", unit))


def _group(view: View, spot: Spot, width: int) -> Row:
    styler, group = view.styler, view.outline.groups[spot.key]
    glyph, tone = UNITS[next(status for status in _STATUS_PRIORITY if group.tally[status])]
    if glyph == "done" and not any(unit.id in view.outline.ticks for unit in group.units):
        tone = Tone.MUTED  # marked before the run
    folded = [] if view.outline.is_open(spot) else styler.muted(f" {styler.glyphs['folded']}")
    cost = progress.cost(group.usd, group.estimated) if group.usd is not None and width >= _ROOMY else ""
    left = styler.spaced(styler.glyph(glyph, tone), styler.text(group.title, bold=True)) + folded
    return styler.spread(left, styler.muted(f"{cost}  {group.finished}/{len(group.units)}".strip()), width)


def _unit(view: View, unit: Unit, width: int) -> Row:
    styler, status, item = view.styler, view.outline.statuses[unit.id], view.foreign and view.foreign.items[unit.id]
    glyph, tone = UNITS[status]
    word, word_tone = _standing(view, unit, width)
    if unit.id in view.stale.units:
        glyph, tone, word, word_tone = "stale", Tone.WARNING, "stale", Tone.WARNING
    elif status is UnitStatus.DONE and not (item or unit.id in view.outline.ticks):
        word, tone = "", Tone.MUTED  # marked before the run
    name = styler.muted(view.short_id(unit))
    title = styler.text(unit.title, bold=status is UnitStatus.RUNNING or not view.outline.is_chain)
    left = styler.spaced(styler.glyph(glyph, tone), name, title)
    if width < _TIGHT and cells(left) + len(word) >= width and status is not UnitStatus.RUNNING:
        word = ""  # the glyph says most of it
    return styler.spread(left, styler.text(word, word_tone), width)


def _standing(view: View, unit: Unit, width: int) -> tuple[str, Tone]:
    run, outline = view.run, view.outline
    status, standing, ticks = outline.statuses[unit.id], run.standings[unit.id], outline.ticks.get(unit.id, [])
    if view.foreign and status not in (UnitStatus.BLOCKED, UnitStatus.AWAITING_APPROVAL):
        return one_line(view.foreign.items[unit.id].note, 14) * (width >= _ROOMY), Tone.MUTED
    if standing.lands:
        return "to land", Tone.PASSED
    if standing.offer:
        return "fix waits", Tone.GATE
    if standing.review and status in (UnitStatus.PROVEN, UnitStatus.DONE, UnitStatus.RUNNING, UnitStatus.PENDING):
        if not standing.review.findings:
            return ("clean", Tone.PASSED) if standing.review.is_clean else ("no answer", Tone.FAILED)
        fixed = any(tick.builds and tick.outcome is Outcome.PASSED for tick in ticks)
        found = standing.review.findings  # a cycle's fix is of its material findings; the low ones wait for the end
        fixes = f", {len(standing.review.material or found)} fixed" if fixed else ""
        return f"{len(found)} found{fixes}", Tone.MUTED
    if standing.evidence and status is UnitStatus.PROVEN:
        by = "command" if unit.checks else "judge"
        return by if width >= _ROOMY else "", Tone.MUTED
    if standing.deferred:
        return "check deferred", Tone.WARNING
    if status is UnitStatus.PROVEN and outline.is_chain:
        spent = format_duration(int(sum((tick.ended_at or tick.started_at) - tick.started_at for tick in ticks)))
        commit = next((tick.commit[:7] for tick in reversed(ticks) if tick.commit and width >= _ROOMY), "")
        return f"{spent if ticks else ''}  {commit}".strip(), Tone.MUTED
    if status not in (UnitStatus.PENDING, UnitStatus.RUNNING):
        words = {
            UnitStatus.AWAITING_APPROVAL: "asks next run" if run.ending else "asks you",
            UnitStatus.DONE: "not proven",
        }
        return words.get(status, status.value), UNITS[status][1]
    if not outline.is_chain:
        needed = run.contract.stop.green_runs
        return f"{standing.greens}/{needed} green" if needed > 1 else "not met" if run.ending else "", UNITS[status][1]
    if standing.attempts and run.contract.mission == "chain":
        most = run.contract.budget.max_attempts
        if status is UnitStatus.RUNNING:
            return f"try {min(most, standing.attempts + 1)}/{most}", Tone.WARNING
        return f"tried {standing.attempts}/{most}", Tone.MUTED
    return closes(run, unit, outline.group_of[unit.id].units) * (width >= _ROOMY - 4), Tone.MUTED


def _merge_row(view: View) -> Row:
    run, worktree = view.run, view.run.contract.worktree
    assert worktree
    what = "pull requests towards" if worktree.pull_requests else "merge into"
    glyph, tone = "pending", Tone.MUTED
    if any(gate.kind is GateKind.MERGE for gate in view.loop.gates):
        glyph, tone = "gate", Tone.GATE
    elif run.merge_outcome:
        glyph, tone = ("skipped", Tone.MUTED) if view.loop.state.branches else ("passed", Tone.PASSED)
    return view.styler.text(f"{view.styler.glyphs[glyph]} {what} {worktree.base}", tone)


def _what_it_did(view: View, tick: Tick) -> Line:
    result, mark = tick.result, outcomes.of(tick) if tick.outcome and not view.foreign else None
    if tick.brings:
        name = progress.tick_name(tick)
        return Line(f"{name}: {tick.failure}" if tick.failure else name, Tone.MUTED)
    if not tick.number or (tick.reads and tick.outcome):
        return Line(outcomes.purpose(tick), Tone.MUTED)
    if result and mark is outcomes.ASKED:
        return Line(f"asked: {one_line(result.claim_text)}" if result.claim_text else mark.text)
    if result and result.action:
        return Line(result.action)
    if tick.failure:
        return Line(tick.failure, Tone.MUTED)
    if tick.outcome is Outcome.FAILED and result and result.end != "finished":
        return Line(f"worker {result.end}", Tone.MUTED)
    if tick.outcome:
        return Line(mark.text if mark else "", Tone.MUTED)
    if not view.is_live(tick):
        return Line("interrupted", Tone.FAILED)
    if tick.queued:
        return Line("queued", Tone.WARNING)
    return Line(
        "reading" if tick.reads and tick.step is Step.EXECUTE else _DOING.get(tick.step, "starting"), Tone.ACCENT
    )


def _tick(view: View, tick: Tick, width: int) -> Row:
    styler, live = view.styler, view.is_live(tick)
    ended = view.now if live else tick.ended_at
    facts = [lane_name(tick)] if live and tick.lane is not None and width >= _ROOMY else []
    if tick.score is not None and (width >= _ROOMY + 8 or not tick.number):
        facts.append(f"score {figure(tick.score)}")
    if ended and tick.number and not view.foreign and (width >= _ROOMY or live):
        facts.append(format_duration(int(ended - tick.started_at)))
    if tick.cost is not None and width >= _ROOMY:
        facts.append(progress.cost(tick.cost, tick.estimated))
    glyph = styler.glyph(*view.mark(tick))
    said = _what_it_did(view, tick)
    number = f"{tick.number}{':' * said.text[:1].isdigit()}" if tick.number else ""  # two numbers would read as one
    if number and view.outline.has_numbered_units:
        number = f"tick {tick.number}:" if width >= _TIGHT else f"t{tick.number}"
    left = styler.spaced(glyph, styler.muted(number), styler.text(*said))
    return styler.spread(left, styler.muted("  ".join(facts)), width)


def _sub_steps(view: View, tick: Tick, width: int) -> Row:
    styler, steps = view.styler, dict[str, bool | None]()
    for worker in tick.workers.values():
        if worker.role is not Role.CRITIC:
            steps[worker.role] = (steps.get(worker.role, True) and worker.result is not None) or None
    for name, is_critic in (("check", False), ("critic", True)):
        if indexes := [index for index, check in enumerate(tick.planned) if bool(check.critic) == is_critic]:
            ended = all(index in tick.checks for index in indexes)
            steps[name] = not any(tick.checks[index].is_red for index in indexes) if ended else None
    if view.run.contract.commits and tick.lane is not None and view.run.contract.mission == "chain":
        steps["land"] = None
    elif view.run.contract.commits and any(worker.role.writes for worker in tick.workers.values()):
        steps["commit"] = True if tick.commit else None
    now = next((name for name, passed in steps.items() if passed is None), None)
    marks = {True: ("passed", Tone.PASSED), False: ("failed", Tone.FAILED), None: ("pending", Tone.MUTED)}
    parts = []
    for name, passed in steps.items():
        glyph, tone = view.mark(tick) if name == now else marks[passed]
        parts.append(styler.text(f"{styler.glyphs[glyph]} {name}", tone))
    roomy = styler.gap(2) + styler.spaced(*parts, gap=2)
    return roomy if cells(roomy) <= width else styler.spaced(*parts)
