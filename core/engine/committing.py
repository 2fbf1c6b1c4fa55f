"""Committing a unit's work, with the person's hooks. A hook that refuses is a failed check."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from loopboard.core.engine import enclosing
from loopboard.core.engine.checks import run_program
from loopboard.core.engine.context import Context
from loopboard.core.engine.supervise import Site, site_for
from loopboard.core.model import events as ev
from loopboard.core.model.facts import CheckResult
from loopboard.core.model.state import Tick
from loopboard.core.process.sandbox import Walls
from loopboard.core.workspace import commits, files, worktree


async def commit(context: Context, site: Site, tick: Tick, subject: str, marks: list[str]) -> CheckResult | None:
    """Returns the refusal, if there is one. Repeating it after a crash commits nothing twice."""
    snapshots, unit = context.snapshots, context.contract.plan.unit(tick.unit)
    branch = (tick.base if tick.base.head == tick.before.head else tick.before).branch
    if context.contract.worktree and context.state.branches and context.lane is None:
        branch = f"refs/heads/{context.state.branches[-1].name}"
    if branch and tick.seen and tick.seen.after.branch != branch:
        worktree.return_to(snapshots.git, branch)
        context.note(
            f"The worker had left {branch.removeprefix('refs/heads/')}, so the commit goes back there.", tick.id
        )
    # With no marks of its own, a plan is known to be merged by the commits that name its files.
    message = commits.message(
        subject, tick.unit, tick.brings or tick.id, "" if context.contract.keeps_marks else unit.file
    )
    paths = [*context.state.work.get(tick.unit, ()), *marks]
    if refusal := await _commit_paths(context, site, paths, message, f"ticks/{tick.id}/commit"):
        return refusal
    made = commits.find(snapshots.git, tick.brings or tick.id, tick.before.head)
    if made is None and (head := snapshots.head()[0]) != tick.base.head and tick.builds:
        made = head  # the worker committed all of it
    if made and made != tick.commit:
        context.append(ev.WorkCommitted(tick.id, made))
    return None


async def commit_between_ticks(context: Context, paths: Collection[str], subject: str) -> None:
    """For what the runner itself has changed. No check depends on it, so a refusal is only reported."""
    site = site_for(context, None, bounded=False)
    if paths and context.contract.commits and (refusal := await _commit_paths(context, site, paths, subject, "commit")):
        context.note(f"`{subject}` was not committed: {refusal.remark}. See {context.home.log(refusal.log)}.")


async def _commit_paths(
    context: Context, site: Site, touched: Iterable[str], message: str, log: str
) -> CheckResult | None:
    git, contract = context.snapshots.git, context.contract
    paths = commits.committable(git, touched)
    own = [path for path in paths if contract.is_bookkeeping(path)]
    is_a_copy = contract.worktree is not None and contract.worktree.copies_plan
    if own and (is_a_copy or not commits.is_tracked(git, files.inside(git.root, *map(Path, contract.sources)))):
        paths = [path for path in paths if path not in own]  # a plan that the person keeps out of git stays out
    if not paths:
        return None
    listed, text = context.home.log(log, "paths"), context.home.log(log, "message")
    listed.parent.mkdir(parents=True, exist_ok=True)
    listed.write_bytes(b"".join(os.fsencode(path) + b"\0" for path in paths))
    text.write_text(message, encoding="utf-8")
    timeout = contract.budget.check_timeout
    argv = commits.script(listed, text)
    # Hooks run the project's code, so they stay inside a sandbox.
    enclose = partial(enclosing.enclosed, context, wrapped=False)
    site = replace(site, target=git.root, enclose=enclose, finishes=True, walls=Walls(read_only=(listed, text)))
    code, seconds, remark = await run_program(site, argv, log, "git commit", lambda: timeout)
    if code == 0:
        return None
    commits.unstage(git, paths)
    return CheckResult("git commit", False, log, code, seconds, remark=f"the commit was refused: {remark}")
