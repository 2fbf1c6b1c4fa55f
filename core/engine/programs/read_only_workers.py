"""Workers that only read: each gets a throwaway checkout, and one that has answered is never paid for twice."""

import asyncio
import re
import tempfile
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path

from loopboard.core.engine.programs import designer, workers
from loopboard.core.engine.programs.setup import ProgramSetup
from loopboard.core.engine.programs.supervise import POLL
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.missions import remembered
from loopboard.core.model import crew, rails
from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.errors import GitFailed
from loopboard.core.model.events import VerdictReused, WaitEnded, WaitStarted
from loopboard.core.model.facts import Ending, Job, Role, RunStatus
from loopboard.core.model.state import Tick
from loopboard.core.model.text import count, fenced, listing
from loopboard.core.workspace.repository import Repository

_INLINE_DIFF = 200_000
_DIFF_FILE = "loopboard-change.diff"
Ask = Callable[[Journal, Checkout, ProgramSetup, Tick, Job, AgentChoice], Coroutine[None, None, None]]


async def run_all(
    journal: Journal, checkout: Checkout, setup: ProgramSetup, tick: Tick, jobs: Sequence[Job], ask: Ask | None = None
) -> Ending | None:
    """Run one more worker for each job, side by side. Returns why that cannot be done, if the run must end for it."""
    wanted = {job.seat: len(tick.answers_in(job.seat)) + 1 for job in jobs}
    for job in jobs:
        _reuse_verdict(journal, tick, job)
    while (
        left := [job for job in jobs if len(tick.answers_in(job.seat)) < wanted[job.seat]]
    ) and not setup.interruption():
        if rails.cost_left(journal.run, tick) <= 0:
            return Ending(RunStatus.BUDGET_EXCEEDED, f"the cost cap left no room for a {left[0].role} worker")
        match crew.choose(journal.run, left[0].role, tick.unit, setup.clock.time()):
            case Ending() as ending:
                return ending
            case WaitStarted() as wait:
                await _wait(journal, setup, tick, wait)
            case choice:
                await _all_or_none(
                    [asyncio.create_task((ask or _ask)(journal, checkout, setup, tick, job, choice)) for job in left]
                )
    return None


def change(checkout: Checkout, old: str, new: str) -> str:
    """The diff as a prompt holds it. One that is too large is handed over as a file, never cut."""
    diff, is_whole = checkout.snapshots.short_patch(old, new, _INLINE_DIFF)
    if is_whole:
        return fenced(diff, "diff") if diff else "Nothing has changed since the work began."
    names = list(checkout.snapshots.changes(old, new))
    return (
        f"It is too large for this prompt. The whole diff is in the file {_DIFF_FILE}; read all of it, in parts. "
        f"It changes {count(len(names), 'file')}: {listing(names, 300)}"
    )


def write_diff(checkout: Checkout, tick: Tick, job: Job, cwd: Path) -> None:
    """If it was too large for the prompt."""
    if job.since and tick.seen and _DIFF_FILE in job.prompt:
        (cwd / _DIFF_FILE).unlink(missing_ok=True)
        with (cwd / _DIFF_FILE).open("wb") as file:
            file.writelines(checkout.snapshots.patch(job.since, tick.seen.after.tree))


def _reuse_verdict(journal: Journal, tick: Tick, job: Job) -> None:
    if not (known := journal.state.verdicts.get(remembered.question(journal.state, tick, job))):
        return
    judge = journal.state.ticks[known[0]].workers[known[1]]
    if judge.result and journal.home.log(judge.log).exists():  # its reasons are in the log
        journal.append(
            VerdictReused(tick.id, job.seat, known[0], judge.agent, judge.log, judge.result, judge.model, judge.acp)
        )


async def _all_or_none(tasks: Sequence[asyncio.Task[None]]) -> None:
    """If one fails, the others end before the runner clears their checkouts, or they would seem unable to start."""
    try:
        await asyncio.gather(*tasks)
    except Exception:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise


async def _ask(
    journal: Journal, checkout: Checkout, setup: ProgramSetup, tick: Tick, job: Job, choice: AgentChoice
) -> None:
    assert tick.seen
    contract, snapshots, after = checkout.contract, checkout.snapshots, tick.seen.after
    prefix = designer.copy_prefix(tick) if job.role is Role.DESIGN else None
    with tempfile.TemporaryDirectory(prefix=prefix, dir=setup.scratch.path, ignore_cleanup_errors=True) as folder:
        root = Path(folder)
        copy = snapshots.copy_out(after, root)
        cwd = root / Path(contract.target).relative_to(contract.root)
        cwd.mkdir(parents=True, exist_ok=True)
        write_diff(checkout, tick, job, cwd)

        def patched() -> tuple[str, ...]:
            if job.role is not Role.DESIGN:
                return _patched(copy, after.tree, job.prompt)
            designer.keep(journal, checkout, tick, root)
            return ()

        result = await workers.run_worker(journal, checkout, setup, tick, job, choice, cwd, patched)
    if result.patched:
        journal.note(
            f"A {job.role} worker changed {listing(result.patched)} in its throwaway copy. That was discarded.",
            tick.id,
        )


def _patched(copy: Repository, tree: str, prompt: str) -> tuple[str, ...]:
    """A new file is most likely its own scratch, unless it is one that it was asked about."""
    try:
        changed = copy.index.differing_from(tree, submodules=False)
        added = [path for path in copy.index.untracked()[:1000] if path != _DIFF_FILE]
        named = [path for path in added if re.search(rf"(?<![\w.-]){re.escape(Path(path).name)}(?![\w-])", prompt)]
        return tuple([*changed, *(path for path in named if not path.isalpha() or not path.islower())][:20])
    except GitFailed:
        return (".git",)


async def _wait(journal: Journal, setup: ProgramSetup, tick: Tick, wait: WaitStarted) -> None:
    journal.append(wait)
    journal.waits_in(tick, True)
    while setup.clock.time() < wait.until and not setup.interruption():
        await asyncio.sleep(POLL)
    journal.waits_in(tick, False)
    journal.append(WaitEnded())
