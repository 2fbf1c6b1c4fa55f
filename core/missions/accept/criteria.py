"""Judging one criterion on the user's own tree."""

from collections.abc import Sequence

from msgspec.structs import replace

from loopboard.core.missions import attempts, gates, judging
from loopboard.core.missions.accept import documents
from loopboard.core.missions.mission import Briefing
from loopboard.core.model.contract import Check, Contract, Unit
from loopboard.core.model.facts import Assignment, Decision, Ending, Job, Outcome, RunStatus, Standing, UnitStatus
from loopboard.core.model.proof import By, Evidence, Proof
from loopboard.core.model.state import LoopState, Run, Tick
from loopboard.core.model.text import count, one_line
from loopboard.core.model.tick_kind import TickKind

MOST_DIRECTIVES = 2


def commands(unit: Unit) -> tuple[Check, ...]:
    return tuple(check for check in unit.checks if check.command and not check.project_wide)


def needs_judge(contract: Contract, unit: Unit) -> bool:
    return bool(contract.chosen.judge_all) or not commands(unit)


def may_fix(contract: Contract) -> bool:
    return bool(contract.chosen.write and contract.lanes)


def assignment(run: Run, unit: Unit) -> Assignment:
    kind = TickKind.JUDGE_AGAIN if run.standings[unit.id].reopened else TickKind.JUDGE
    return Assignment(
        unit.id, commands(unit), None, kind, audits=False, reads=needs_judge(run.contract, unit), paced=True
    )


def read_only_jobs(state: LoopState, tick: Tick, briefing: Briefing) -> Sequence[Job]:
    run = state.run
    unit = run.contract.plan.unit(tick.unit)
    if attempts.red_checks(tick) or (tick.evidence and tick.evidence.failure) or not needs_judge(run.contract, unit):
        return ()
    criterion = f"{unit.goal}\n\nIt comes from: {unit.clause}" if unit.clause else unit.goal
    notes = (*run.standings[unit.id].answers, *state.notes)
    own = [result for check in commands(unit) if (result := tick.result_of(check.label))]
    return judging.jobs(state, tick, briefing, criterion, run.contract.plan.document, notes, own)


def decide(state: LoopState, tick: Tick) -> tuple[Outcome, Decision]:
    unit, judge = state.run.contract.plan.unit(tick.unit), judging.seat(tick)
    now = replace(state.run.standings[unit.id], last=tick.id, evidence=documents.evidence_name(tick), proof=None)
    if red := attempts.red_checks(tick):
        hollow = ", since it ran no tests" if any(result.hollow for result in tick.results) else ""
        return Outcome.FAILED, unmet(state, now, attempts.were_red(red) + hollow, tick)
    if tick.evidence and tick.evidence.failure:
        return Outcome.FAILED, unmet(state, now, tick.evidence.failure, tick)
    if tick.reads and judge.worker is None:
        why = f"the judge {judge.why_empty}"
        ending = Ending(RunStatus.STALLED, f"on {unit.id}, {why}") if judge.crashed else None
        return Outcome.FAILED, Decision(
            (replace(now, status=UnitStatus.BLOCKED, failure=why, directive=None),), ending=ending
        )
    failed = tick.reads and not judging.verdict(tick)
    # Once the user has settled it, the judge's word stands.
    if not now.cleared and judge.statement.conflict:
        return Outcome.FAILED, ask_about_tests(state, now, judge.statement.conflict)
    if not now.cleared and failed and commands(unit):
        return Outcome.FAILED, ask(state, now, f"The command of {unit.name} is green, but {judging.failure(tick)}.")
    if failed:
        return Outcome.FAILED, unmet(state, now, judging.failure(tick), tick)
    # One that needed no fix has no change to show. One that did stands or falls with what its fix showed.
    shown = now.shown or Proof(By.CHECK if commands(unit) else By.JUDGE, tick.evidence or Evidence())
    met = replace(now, status=attempts.status(shown), shown=shown, proof=tick.id, failure="", directive=None)
    return Outcome.PASSED, Decision((met,))


def unmet(state: LoopState, standing: Standing, why: str, tick: Tick | None) -> Decision:
    """It gets a directive, from `tick` if that has anything new to say. Whether a fix follows is for `pick` to see."""
    contract = state.run.contract
    now = replace(standing, status=UnitStatus.BLOCKED, failure=why, since=None, offer=None, gate=None, shown=None)
    if may_fix(contract) and now.attempts >= MOST_DIRECTIVES:
        gate = gates.blocked(
            state, contract.plan.unit(now.unit), f"{count(now.attempts, 'fix', 'fixes')} failed; {why}"
        )
        now = replace(now, gate=gate, directive=now.directive or (tick and documents.directive_name(now)))
        return Decision((now,), gate)
    now = replace(now, directive=documents.directive_name(now)) if tick else now
    return Decision((replace(now, status=UnitStatus.PENDING) if may_fix(contract) else now,))


def ask_about_tests(state: LoopState, standing: Standing, conflict: str) -> Decision:
    return ask(state, standing, f"Tests of {standing.unit} contradict each other: {conflict}")


def ask(state: LoopState, standing: Standing, text: str) -> Decision:
    gate = gates.question(state, state.run.contract.plan.unit(standing.unit), "")
    asked = f"{one_line(text, 1200)} Which is right?"
    gate = replace(gate, question=asked, if_approved="It is judged again, with your note.", evidence=standing.evidence)
    return Decision(
        (replace(standing, status=UnitStatus.AWAITING_APPROVAL, gate=gate, since=None, directive=None),), gate
    )
