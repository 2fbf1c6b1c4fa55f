"""Critics: workers that judge a change in a throwaway checkout, knowing nothing of what its builder said."""

import asyncio
import shutil
import tempfile
import time
from pathlib import Path

from loopboard.core.engine import checks, workers
from loopboard.core.engine.context import Context
from loopboard.core.engine.supervise import POLL, Site
from loopboard.core.missions import prompts
from loopboard.core.model import rails
from loopboard.core.model.contract import Check, Critic
from loopboard.core.model.events import Rested, WaitEnded, WaitStarted, Woke
from loopboard.core.model.facts import CheckResult, Job, Role, WorkerEnd, WorkerResult
from loopboard.core.model.state import Tick
from loopboard.core.model.text import one_line

_INLINE_DIFF = 200_000
_DIFF_FILE = "loopboard-change.diff"
_UNHEARD = (WorkerEnd.CUT, WorkerEnd.ABORTED, WorkerEnd.LIMITED, WorkerEnd.OUTAGE)


async def run_critics(context: Context, site: Site, tick: Tick, index: int, check: Check) -> CheckResult:
    critic, began = check.critic, time.monotonic()
    assert critic and tick.seen
    # The tree is in the name: after a crash a verdict stands only for the files that it was about.
    seats = [f"critic-{index + 1}-{seat + 1}-{tick.seen.after.tree[:6]}" for seat in range(critic.n)]
    refusals: list[WorkerResult] = []
    while (empty := [seat for seat in seats if _heard(tick, seat) is None]) and _may_start(context, site, tick):
        results = await asyncio.gather(*(_ask(context, site, tick, critic, seat) for seat in empty))
        if refusal := next((result for result in results if result.end in rails.FIRST_BACKOFF), None):
            refusals.insert(0, refusal)
            if (until := rails.retry_at(refusals, time.time())) is None:
                break
            await _wait(context, site, WaitStarted(until, refusal.words))
    log, passes, parts = f"ticks/{tick.id}/check-{index + 1}", 0, []
    for number, seat in enumerate(seats, 1):
        name = _heard(tick, seat)
        result = tick.workers[name].result if name else None
        passed, verdict = _verdict(result)
        passes += passed
        said = workers.final_message(context, tick.workers[name])[-3000:].strip() if name else ""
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


def remove_checkouts(run: str) -> None:
    for leftover in Path(tempfile.gettempdir()).glob(f"loopboard-{run}-*"):
        shutil.rmtree(leftover, ignore_errors=True)


async def _ask(context: Context, site: Site, tick: Tick, critic: Critic, seat: str) -> WorkerResult:
    assert tick.seen
    contract, snapshots = context.contract, context.snapshots
    trees = (tick.base.tree, tick.seen.after.tree)
    with tempfile.TemporaryDirectory(prefix=f"loopboard-{context.run.id}-", ignore_cleanup_errors=True) as scratch:
        checkout = Path(scratch).resolve()
        snapshots.copy_out(trees[1], checkout)
        cwd = checkout / Path(contract.target).relative_to(contract.root)
        cwd.mkdir(parents=True, exist_ok=True)
        diff, is_whole = snapshots.short_patch(*trees, _INLINE_DIFF)
        change = prompts.fenced(diff, "diff") if diff else "Nothing has changed since the work began."
        if not is_whole:
            (cwd / _DIFF_FILE).unlink(missing_ok=True)
            with (cwd / _DIFF_FILE).open("wb") as file:
                file.writelines(snapshots.patch(*trees))
            change = f"It is too large for this prompt. The whole diff is in the file {_DIFF_FILE}; read it."
        job = Job(Role.CRITIC, context.mission.critic_prompt(contract.plan.unit(tick.unit), critic, change))
        tries = sum(name.startswith(seat) for name in tick.workers)
        return await workers.run_worker(context, site, tick, f"{seat}-{tries + 1}" if tries else seat, job, cwd)


def _heard(tick: Tick, seat: str) -> str | None:
    """The worker that has filled this seat. It is never paid for twice."""
    ended = ((name, worker.result) for name, worker in tick.workers.items() if name.startswith(seat))
    return next((name for name, result in ended if result and result.end not in _UNHEARD), None)


def _may_start(context: Context, site: Site, tick: Tick) -> bool:
    return rails.cost_left(context.run, tick) > 0 and not site.interruption()


def _verdict(result: WorkerResult | None) -> tuple[bool, str]:
    if result is None:
        return False, "fail, because it could not be asked within the budget"
    if result.end is not WorkerEnd.FINISHED:
        why = f"exit {result.exit_code}" if result.exit_code else one_line(result.words)
        return False, f"fail, because it did not end well ({why})"
    if result.verdict is None:
        return False, "fail, because its last line is no verdict"
    return result.verdict, "pass" if result.verdict else "fail"


async def _wait(context: Context, site: Site, wait: WaitStarted) -> None:
    context.append(wait)
    context.append(Rested())
    while time.time() < wait.until and not site.interruption():
        await asyncio.sleep(POLL)
    context.append(Woke())
    context.append(WaitEnded())
