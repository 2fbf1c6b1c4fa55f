"""A judge: one worker that says whether a tree meets what the spec asks, and never patches."""

from collections.abc import Sequence
from functools import partial

from loopboard.core.missions import prompts
from loopboard.core.missions.mission import Briefing
from loopboard.core.missions.seats import Seat
from loopboard.core.model.facts import CheckResult, Job, Role, WorkerResult
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.model.text import listing, one_line


def seat(tick: Tick) -> Seat:
    return Seat(tick, "judge", _objection)


def jobs(
    state: LoopState,
    tick: Tick,
    briefing: Briefing,
    criterion: str,
    spec: str = "",
    notes: Sequence[str] = (),
    results: Sequence[CheckResult] = (),
) -> list[Job]:
    if not seat(tick).is_open:
        return []
    render = partial(
        prompts.render,
        state.run.contract,
        "judge",
        criterion=criterion,
        notes=prompts.section("From the user", prompts.bullets(notes)),
        spec=prompts.section("The spec", spec and prompts.fenced(spec, "markdown")),
    )
    prompt = render(checks=prompts.section("What its commands said", prompts.check_output(results, briefing.output)))
    question = render(checks=repr([(result.label, result.digest) for result in results]))  # a digest has no timings
    return [Job(Role.JUDGE, prompt, seat(tick).name, question=question)]


def verdict(tick: Tick) -> bool | None:
    worker = seat(tick).worker
    return worker.result.verdict if worker and worker.result else None


def failure(tick: Tick) -> str:
    reason = seat(tick).statement.reason
    return f"the judge failed it: {one_line(reason, 300).rstrip('.')}" if reason else "the judge failed it"


def _objection(result: WorkerResult) -> str:
    if result.verdict and result.patched:  # that says nothing of the files as they are
        return f"passed it only after changing {listing(result.patched, 3)} in its throwaway copy"
    return "gave no verdict" if result.verdict is None else ""
