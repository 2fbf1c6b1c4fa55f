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
from loopboard.core.model.facts import CheckResult, Snapshot
from loopboard.core.model.paths import is_under
from loopboard.core.model.state import Tick
from loopboard.core.process.sandbox import Walls
from loopboard.core.workspace import commits, files, worktree


async def commit(
    context: Context, site: Site, tick: Tick, subject: str, marks: list[str]
) -> tuple[Snapshot, CheckResult | None]:
    """Returns the tree that the hooks left, and any refusal. Repeating it after a crash commits nothing twice."""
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
    paths = _to_commit(context, [*context.state.work.get(tick.unit, ()), *marks])
    refusal = await _commit(context, site, paths, message, f"ticks/{tick.id}/commit")
    now = snapshots.take(f"{tick.id}-checked")
    if refusal:
        return now, refusal
    made = now.head if paths else commits.find(snapshots.git, tick.brings or tick.id, tick.before.head)
    if made is None and now.head != tick.base.head and tick.builds:
        made = now.head  # the worker committed all of it
    if made and made != tick.commit:
        context.append(ev.WorkCommitted(tick.id, made))
    return now, None


async def commit_between_ticks(context: Context, paths: Collection[str], subject: str) -> None:
    """For what the runner itself has changed. No check depends on it, so a refusal is only reported."""
    if not (paths and context.contract.commits):
        return
    site = site_for(context, None, bounded=False)
    if refusal := await _commit(context, site, _to_commit(context, paths), subject, "commit"):
        context.note(f"`{subject}` was not committed: {refusal.remark}. See {context.home.log(refusal.log)}.")


def _to_commit(context: Context, touched: Iterable[str]) -> dict[str, bool]:
    """As `commits.committable`, but a plan that the person keeps out of git stays out."""
    git, contract = context.snapshots.git, context.contract
    paths = commits.committable(git, touched)
    work = {path: edited for path, edited in paths.items() if not contract.is_bookkeeping(path)}
    if work == paths or (contract.worktree and contract.worktree.copies_plan):
        return work
    plan = files.inside(git.root, *map(Path, contract.sources))
    is_tracked = any(edited and is_under(path, plan) for path, edited in paths.items()) or commits.is_tracked(git, plan)
    return paths if is_tracked else work


async def _commit(context: Context, site: Site, paths: dict[str, bool], message: str, log: str) -> CheckResult | None:
    git, contract = context.snapshots.git, context.contract
    if not paths:
        return None
    listed, text = context.home.log(log, "paths"), context.home.log(log, "message")
    listed.parent.mkdir(parents=True, exist_ok=True)
    listed.write_bytes(b"".join(os.fsencode(path) + b"\0" for path in paths))
    text.write_text(message, encoding="utf-8")
    timeout = contract.budget.check_timeout
    argv = commits.command(listed, text, only_edits=all(paths.values()))
    # Hooks run the project's code, so they stay inside a sandbox.
    enclose = partial(enclosing.enclosed, context, wrapped=False)
    site = replace(site, target=git.root, enclose=enclose, finishes=True, walls=Walls(read_only=(listed, text)))
    code, seconds, remark = await run_program(site, argv, log, "git commit", lambda: timeout)
    if code == 0:
        return None
    commits.unstage(git, paths)
    return CheckResult("git commit", False, log, code, seconds, remark=f"the commit was refused: {remark}")
