"""Workers that only read: each gets a throwaway checkout, and one that has been heard is never paid for twice."""

import asyncio
import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from loopboard.core.engine.programs import workers
from loopboard.core.engine.programs.supervise import POLL, ProgramSetup
from loopboard.core.engine.run.context import Context
from loopboard.core.missions import prompts
from loopboard.core.model import crew, rails
from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.events import WaitEnded, WaitStarted
from loopboard.core.model.facts import Ending, Job, RunStatus
from loopboard.core.model.state import Tick
from loopboard.core.model.text import count, listing
from loopboard.core.workspace.git import Git, GitFailed
from loopboard.core.workspace.snapshot_reader import EXCLUDES

_INLINE_DIFF = 200_000
_DIFF_FILE = "loopboard-change.diff"


async def run_all(context: Context, site: ProgramSetup, tick: Tick, jobs: Sequence[Job]) -> Ending | None:
    """Hear one more worker for each job, side by side. Returns why that cannot be done, if the run must end for it."""
    wanted = {job.seat: len(tick.answers_in(job.seat)) + 1 for job in jobs}
    while (
        left := [job for job in jobs if len(tick.answers_in(job.seat)) < wanted[job.seat]]
    ) and not site.interruption():
        if rails.cost_left(context.run, tick) <= 0:
            return Ending(RunStatus.BUDGET_EXCEEDED, f"the cost cap left no room for a {left[0].role} worker")
        match crew.choose(context.run, left[0].role, tick.unit, time.time()):
            case Ending() as ending:
                return ending
            case WaitStarted() as wait:
                await _wait(context, site, tick, wait)
            case choice:
                await _all_or_none([asyncio.create_task(_ask(context, site, tick, job, choice)) for job in left])
    return None


def change(context: Context, old: str, new: str) -> str:
    """The diff as a prompt holds it. One that is too large is handed over as a file, never cut."""
    diff, is_whole = context.snapshots.short_patch(old, new, _INLINE_DIFF)
    if is_whole:
        return prompts.fenced(diff, "diff") if diff else "Nothing has changed since the work began."
    names = list(context.snapshots.changes(old, new))
    return (
        f"It is too large for this prompt. The whole diff is in the file {_DIFF_FILE}; read all of it, in parts. "
        f"It changes {count(len(names), 'file')}: {listing(names, 300)}"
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


async def _ask(context: Context, site: ProgramSetup, tick: Tick, job: Job, choice: AgentChoice) -> None:
    assert tick.seen
    contract, snapshots, after = context.contract, context.snapshots, tick.seen.after
    with tempfile.TemporaryDirectory(dir=context.scratch, ignore_cleanup_errors=True) as folder:
        checkout = Path(folder)
        copy = snapshots.copy_out(after, checkout)
        cwd = checkout / Path(contract.target).relative_to(contract.root)
        cwd.mkdir(parents=True, exist_ok=True)
        if job.since and _DIFF_FILE in job.prompt:
            (cwd / _DIFF_FILE).unlink(missing_ok=True)
            with (cwd / _DIFF_FILE).open("wb") as file:
                file.writelines(snapshots.patch(job.since, after.tree))
        result = await workers.run_worker(
            context, site, tick, job, choice, cwd, lambda: _patched(copy, after.tree, job.prompt)
        )
    if result.patched:
        context.note(
            f"A {job.role} worker changed {listing(result.patched)} in its throwaway copy. None of it lasts.", tick.id
        )


def _patched(copy: Git, tree: str, prompt: str) -> tuple[str, ...]:
    """A new file is most likely its own scratch, unless it is one that it was asked about."""
    try:
        changed = copy.names("diff", "--name-only", "-z", "--no-renames", "--ignore-submodules", tree, "--")
        added = [path for path in copy.names("ls-files", "-z", "--others", *EXCLUDES)[:1000] if path != _DIFF_FILE]
        named = [path for path in added if re.search(rf"(?<![\w.-]){re.escape(Path(path).name)}(?![\w-])", prompt)]
        return tuple([*changed, *(path for path in named if not path.isalpha() or not path.islower())][:20])
    except GitFailed:
        return (".git",)


async def _wait(context: Context, site: ProgramSetup, tick: Tick, wait: WaitStarted) -> None:
    context.append(wait)
    context.waits_in(tick, True)
    while time.time() < wait.until and not site.interruption():
        await asyncio.sleep(POLL)
    context.waits_in(tick, False)
    context.append(WaitEnded())
