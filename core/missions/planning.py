"""`plan`: a worker that only reads writes a plan. Once that is approved, the run goes on as a chain."""

from collections.abc import Sequence

from msgspec.structs import replace

from loopboard.core.missions import gates, prompts
from loopboard.core.missions.mission import Briefing, Mission
from loopboard.core.missions.seats import Seat
from loopboard.core.model.commands import Answer, Order
from loopboard.core.model.contract import Contract
from loopboard.core.model.events import PlanProposed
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
    Standing,
    UnitStatus,
)
from loopboard.core.model.state import LoopState, Run, Tick
from loopboard.core.model.text import count, fenced, one_line
from loopboard.core.model.tick_kind import TickKind

MOST_RETURNS = MOST_ROUNDS = 2  # of an invalid plan; of questions
_NO_TESTS_YET = (
    "No test command was found. If the project is new, its first task sets up the tests and nothing else: the "
    "manifest, a `.gitignore`, the usual test command of its language, such as `npm test` or `python3 -m pytest`, and "
    "one placeholder test. Its `Verify:` line is that command, which then checks every later task too. Make every "
    "later task depend on it, and name the test file that it must write."
)
_MAY_ASK = (
    "If something that the project cannot tell you would change the plan, ask instead of planning: write only lines "
    "that start with `QUESTION:`. Do not ask what you can look up or decide."
)
_MUST_DECIDE = "Ask no more questions. Decide what is still open, and list your assumptions above the tasks."


class Planning(Mission):
    def opening(self, state: LoopState, contract: Contract) -> tuple[Standing, ...]:
        return ()

    def ending(self, state: LoopState) -> Ending | None:
        return None  # a decision ends it

    def pick(self, state: LoopState, briefing: Briefing) -> Assignment | None:
        standing = _standing(state.run)
        if standing.status is not UnitStatus.PENDING or state.run.to_build:
            return None
        return Assignment(standing.unit, (), None, TickKind.PLAN, audits=False, reads=True)

    def read_only_jobs(self, state: LoopState, tick: Tick, briefing: Briefing) -> Sequence[Job]:
        if not seat(tick).is_open:
            return ()
        contract, standing = state.run.contract, _standing(state.run)
        shared = contract.chosen.verify or [check.label for check in briefing.found().checks]
        given = [f"Every task is also checked with `{command}`, so that needs no `Verify:` line." for command in shared]
        if not shared:
            given.append(_NO_TESTS_YET)
        prompt = prompts.render(
            contract,
            "plan",
            goal=fenced(contract.plan.units[0].goal, "text"),
            history=_earlier(state, briefing),
            checks=prompts.section("Checks", prompts.bullets(given)),
            notes=prompts.section("From the user", prompts.bullets(state.notes)),
            questions=_MAY_ASK if standing.questions < MOST_ROUNDS else _MUST_DECIDE,
        )
        return [Job(Role.PLAN, prompt, seat(tick).name)]

    def decide(self, state: LoopState, tick: Tick) -> tuple[Outcome, Decision]:
        was, found = replace(_standing(state.run), last=tick.id), tick.proposal
        if found is None:
            return Outcome.FAILED, _stalled(was, f"no plan was written: the planner {seat(tick).why_empty}")
        if found.file:
            return Outcome.PASSED, _written(state, replace(was, attempts=0, failure=""), found)
        if found.questions and was.questions < MOST_ROUNDS:
            gate = _question(state, was, found.questions)
            now = replace(was, status=UnitStatus.AWAITING_APPROVAL, gate=gate, questions=was.questions + 1)
            return Outcome.FAILED, Decision((now,), gate)
        why = "; ".join(found.errors) or "it holds only questions, and there is no round of them left"
        now = replace(was, attempts=was.attempts + 1, failure=why)
        if now.attempts > MOST_RETURNS:
            return Outcome.FAILED, _stalled(now, f"the planner gave no valid plan in {now.attempts} tries: {why}")
        return Outcome.FAILED, Decision((now,), remarks=(f"The plan goes back to the planner: {one_line(why, 600)}",))

    def undone(self, state: LoopState, tick: Tick) -> Decision:
        return Decision()

    def answered(self, state: LoopState, gate: Gate, answer: Answer) -> Decision:
        if not gate.holds_its_unit:
            return Decision(note=answer.note)
        now = replace(_standing(state.run), status=UnitStatus.PENDING, gate=None)
        if gate.kind is GateKind.PLAN and answer.revises:
            return Decision((replace(now, answers=(answer.note,)),))
        if not answer.approved:
            kept = (
                f" It stays in {state.written_plan.file}" if state.written_plan and gate.kind is GateKind.PLAN else ""
            )
            return _stalled(now, f"you said no to the {'plan' if kept else 'planner'}.{kept}")
        if gate.kind is GateKind.PLAN:
            return Decision((now,), builds=True)
        return Decision((now,), note="" if answer.note else "Your questions got no answer, so decide them yourself.")

    def ordered(self, state: LoopState, order: Order) -> Decision:
        return Decision(remarks=("There is no plan yet, so there is nothing to retry or skip.",))


def seat(tick: Tick) -> Seat:
    return Seat(tick, "plan", lambda _: "")


def ask(state: LoopState, failure: str = "") -> Decision:
    """The `plan` gate. With a failure, it says why an earlier yes could not be carried out."""
    found, standing = state.written_plan, _standing(state.run)
    assert found
    gate = Gate(
        state.next_gate_id,
        GateKind.PLAN,
        standing.unit,
        plan_question(found.file or "", found.tasks, found.outline),
        "The plan is built as it now is on disk, so you can edit it first. Its commands will run.",
        "The run stops, and the file stays. `loopboard revise` asks the planner for changes instead.",
    )
    gate = gate.asked_again(failure) if failure else gate
    return Decision((replace(standing, status=UnitStatus.AWAITING_APPROVAL, gate=gate),), gate)


def plan_question(file: str, tasks: int, outline: Sequence[str]) -> str:
    return "\n".join((f"Build {count(tasks, 'task')} from {file}?", *outline))


def _standing(run: Run) -> Standing:
    return run.standings[run.contract.plan.units[0].id]


def _written(state: LoopState, was: Standing, found: PlanProposed) -> Decision:
    chosen, was = state.run.contract.chosen, replace(was, answers=())
    if chosen.no_build:
        reason = f"The plan is in {found.file}, with {count(found.tasks, 'task')}. `loopboard run` builds it"
        return Decision((replace(was, status=UnitStatus.DONE),), ending=Ending(RunStatus.COMPLETED, reason))
    if chosen.yes:
        return Decision((was,), builds=True)
    gate = ask(state).gate
    return Decision((replace(was, status=UnitStatus.AWAITING_APPROVAL, gate=gate),), gate)


def _question(state: LoopState, was: Standing, questions: Sequence[str]) -> Gate:
    text = questions[0] if len(questions) == 1 else f"\n{prompts.bullets(questions)}"
    gate = gates.question(state, state.run.contract.plan.unit(was.unit), text)
    return replace(gate, question=f"The planner asks: {text}", if_rejected="The run stops, with no plan.")


def _stalled(was: Standing, reason: str) -> Decision:
    return Decision((replace(was, status=UnitStatus.BLOCKED),), ending=Ending(RunStatus.STALLED, reason))


def _earlier(state: LoopState, briefing: Briefing) -> str:
    """The plan that the user wants changed, and the answer that was sent back."""
    standing, parts = _standing(state.run), []
    if standing.answers and state.written_plan and state.written_plan.file:
        current = fenced(briefing.document(state.written_plan.file), "markdown")
        asked = f"Write the whole plan again with this change, and keep the rest as it is:\n\n{standing.answers[-1]}"
        parts.append(prompts.section("The plan so far", f"{current}\n\n{asked}"))
    last = state.ticks.get(standing.last or "")
    if standing.failure and last and (worker := seat(last).worker):
        errors = prompts.bullets((last.proposal.errors if last.proposal else ()) or [standing.failure])
        answer = fenced(briefing.said(worker), "markdown")
        parts.append(prompts.section("The last answer was not a valid plan", f"{errors}\n\nIt was:\n\n{answer}"))
    return "".join(parts)
