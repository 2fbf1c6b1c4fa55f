"""A judge: one worker that says whether a tree meets what the spec asks, and never patches."""

from collections.abc import Sequence
from functools import partial

from loopboard.core.missions import prompts
from loopboard.core.missions.mission import Briefing
from loopboard.core.missions.seats import Seat
from loopboard.core.model.facts import CheckResult, Job, Role, WorkerResult
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.model.text import fenced, listing, one_line

NO_EVIDENCE = "the judge passed it without citing a file and line that exist"


def seat(tick: Tick) -> Seat:
    return Seat(tick, "judge", _objection, is_weak=lambda result: result.passes_without_evidence)


def jobs(
    state: LoopState,
    tick: Tick,
    briefing: Briefing,
    criterion: str,
    spec: str = "",
    notes: Sequence[str] = (),
    results: Sequence[CheckResult] = (),
    others: Sequence[CheckResult] = (),
) -> list[Job]:
    """`results` are of the criterion's own commands. Of the `others`, only a red one makes it a new question."""
    if not seat(tick).is_open:
        return []
    render = partial(
        prompts.render,
        state.run.contract,
        "judge",
        criterion=criterion,
        notes=prompts.section("From the user", prompts.bullets(notes)),
        spec=prompts.section("The spec", spec and fenced(spec, "markdown")),
    )
    prompt = render(checks=prompts.checks_that_ran([*results, *others], briefing.output))
    telling = (*results, *(result for result in others if result.is_red))
    question = render(checks=repr([(result.label, result.digest) for result in telling]))  # a digest has no timings
    return [Job(Role.JUDGE, prompt, seat(tick).name, question=question)]


def verdict(tick: Tick) -> bool | None:
    result = seat(tick).result
    return result.verdict if result else None


def lacks_evidence(tick: Tick) -> bool:
    result = seat(tick).result
    return result is not None and result.passes_without_evidence


def open_questions(tick: Tick, answers: Sequence[str]) -> str:
    """About cases on which the spec is silent, less those that the user has answered."""
    asked = seat(tick).statement.questions
    return " ".join(question for question in asked if not any(question in answer for answer in answers))


def failure(tick: Tick) -> str:
    if verdict(tick) is None:
        return f"the judge {'only asked a question again' if seat(tick).worker else seat(tick).why_empty}"
    reason = seat(tick).statement.reason
    return f"the judge failed it: {one_line(reason, 300).rstrip('.')}" if reason else "the judge failed it"


def _objection(result: WorkerResult) -> str:
    if result.verdict and result.patched:  # that says nothing of the files as they are
        return f"passed it only after changing {listing(result.patched, 3)} in its throwaway copy"
    asks = result.statement and result.statement.questions
    return "gave no verdict" if result.verdict is None and not asks else ""
