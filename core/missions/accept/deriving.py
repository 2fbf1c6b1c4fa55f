"""A spec that lists no criteria: a worker proposes them, and none is run before the user has seen it."""

from msgspec.structs import replace

from loopboard.core.missions import prompts
from loopboard.core.missions.seats import Seat
from loopboard.core.model.contract import Check, Unit
from loopboard.core.model.facts import (
    Assignment,
    Decision,
    Ending,
    Gate,
    GateKind,
    Job,
    Outcome,
    Role,
    RunStatus,
    UnitStatus,
    WorkerResult,
)
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.model.text import count, fenced, one_line
from loopboard.core.model.tick_kind import TickKind


def assignment(unit: Unit) -> Assignment:
    return Assignment(unit.id, (), None, TickKind.DERIVE, audits=False, reads=True)


def jobs(state: LoopState, tick: Tick) -> list[Job]:
    if not _seat(tick).is_open:
        return []
    contract, said = state.run.contract, state.run.standings[tick.unit].answers
    notes = prompts.section("From the user", prompts.bullets((*said, *state.notes)))
    prompt = prompts.render(contract, "derive", spec=fenced(contract.plan.document, "markdown"), notes=notes)
    return [Job(Role.DERIVE, prompt, _seat(tick).name)]


def decide(state: LoopState, tick: Tick) -> tuple[Outcome, Decision]:
    plan, seat, was = state.run.contract.plan, _seat(tick), state.run.standings[tick.unit]
    stand_in = plan.unit(tick.unit)
    if seat.worker is None:
        reason = (
            f"{stand_in.file} lists no criteria, and none could be derived: the worker {seat.why_empty}. "
            'List them under a heading "Acceptance criteria"'
        )
        return Outcome.FAILED, Decision(
            (replace(was, status=UnitStatus.BLOCKED),), ending=Ending(RunStatus.STALLED, reason)
        )
    units = tuple(
        Unit(
            f"C{number}",
            one_line(criterion.text),
            criterion.text,
            (*([Check(criterion.check)] if criterion.check else []), *stand_in.checks),
            file=stand_in.file,
            clause=f"{stand_in.file}: {criterion.clause}" if criterion.clause else "",
        )
        for number, criterion in enumerate(seat.statement.criteria, 1)
    )
    lines = [
        f"{unit.id}. {criterion.text} ({criterion.clause or 'it names no clause'})\n"
        + (f"    check: {criterion.check}" if criterion.check else "    a judge decides")
        for unit, criterion in zip(units, seat.statement.criteria, strict=True)
    ]
    gate = Gate(
        state.next_gate_id,
        GateKind.CRITERIA,
        stand_in.id,
        f"Check the work against {count(len(units), 'criterion', 'criteria')}, derived from the spec?\n"
        + "\n".join(lines),
        "They are used, also in later runs, and their commands will run.",
        "They are derived again, with your note.",
        tick=tick.id,
        plan=replace(plan, units=units, derived=True),
    )
    return Outcome.PASSED, Decision((replace(was, status=UnitStatus.AWAITING_APPROVAL, gate=gate),), gate)


def _seat(tick: Tick) -> Seat:
    return Seat(tick, "derive", _objection)


def _objection(result: WorkerResult) -> str:
    return "" if result.statement and result.statement.criteria else "gave no CRITERION line"
