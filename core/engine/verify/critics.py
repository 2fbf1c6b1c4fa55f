"""Critics: workers that judge a change in a throwaway checkout, knowing nothing of what its builder said."""

import time

from loopboard.core.engine.programs import read_only_workers as hearing
from loopboard.core.engine.programs import workers
from loopboard.core.engine.programs.supervise import ProgramSetup
from loopboard.core.engine.run.context import Context
from loopboard.core.engine.verify import checks
from loopboard.core.model.contract import Check
from loopboard.core.model.facts import CheckResult, Job, Role, WorkerEnd, WorkerResult
from loopboard.core.model.state import Tick
from loopboard.core.model.text import one_line


async def run_critics(context: Context, site: ProgramSetup, tick: Tick, index: int, check: Check) -> CheckResult:
    critic, began = check.critic, time.monotonic()
    assert critic and tick.seen
    # The tree is in the name: after a crash a verdict stands only for the files that it was about.
    seats = [f"critic-{index + 1}-{seat + 1}-{tick.seen.after.tree[:6]}" for seat in range(critic.n)]
    change = hearing.change(context, tick.base.tree, tick.seen.after.tree)
    prompt = context.mission.critic_prompt(context.contract, context.contract.plan.unit(tick.unit), critic, change)
    jobs = [Job(Role.CRITIC, prompt, seat, since=tick.base.tree) for seat in seats if not tick.answers_in(seat)]
    await hearing.run_all(context, site, tick, jobs)
    log, passes, parts = f"ticks/{tick.id}/check-{index + 1}", 0, []
    for number, seat in enumerate(seats, 1):
        worker = next(iter(tick.answers_in(seat)), None)
        passed, verdict = _verdict(worker.result if worker else None)
        passes += passed
        said = workers.final_message(context, worker)[-3000:].strip() if worker else ""
        parts.append(f"Critic {number} of {critic.n}: {verdict}\n{said}\n")
    text = "\n".join(parts)
    context.home.log(log).write_bytes(text.encode(errors="replace"))
    return CheckResult(
        check.label,
        passed=passes * 2 > critic.n if critic.consensus == "majority" else passes == critic.n,
        log=log,
        seconds=round(time.monotonic() - began, 3),
        score=await checks.read_score(site, check, log, text, lambda: context.contract.budget.check_timeout),
        remark=f"{passes} of {critic.n} passed it" + (f", {critic.consensus} needed" if critic.n > 1 else ""),
    )


def _verdict(result: WorkerResult | None) -> tuple[bool, str]:
    if result is None:
        return False, "fail, because it could not be asked within the budget"
    if result.end is not WorkerEnd.FINISHED:
        why = f"exit {result.exit_code}" if result.exit_code else one_line(result.words)
        return False, f"fail, because it did not end well ({why})"
    if result.verdict is None:
        return False, "fail, because its last line is no verdict"
    return result.verdict, "pass" if result.verdict else "fail"
