"""Committing a unit's work, with the user's hooks. A hook that refuses is a failed check."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from loopboard.core.engine.programs import isolation as enclosing
from loopboard.core.engine.programs.supervise import ProgramSetup, run_program, site_for
from loopboard.core.engine.run.context import Context
from loopboard.core.model.facts import CheckResult, Snapshot
from loopboard.core.model.paths import is_under
from loopboard.core.model.state import Tick
from loopboard.core.process.sandbox import SandboxPaths
from loopboard.core.workspace import commits, files, worktree


async def commit(
    context: Context, site: ProgramSetup, tick: Tick, subject: str, marks: list[str]
) -> tuple[Snapshot, str | None, CheckResult | None]:
    """Returns the tree that the hooks left, the tick's commit, and any refusal.

    A tick makes one commit: called again, after a hook has changed files or after a crash, it amends that.
    """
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
    touched, earlier = [*context.state.work.get(tick.unit, ()), *marks], _own_commit(context, tick)
    if earlier:  # a hook's `git add` went to the commit's own index, so the real one is behind
        commits.unstage(snapshots.git, touched)
    paths = _to_commit(context, touched)
    amends = earlier is not None and earlier == worktree.commit_of(snapshots.git, "HEAD")
    refusal = await _commit(context, site, paths, message, f"ticks/{tick.id}/commit", amends=amends)
    now = snapshots.take(f"{tick.id}-checked")
    if refusal:
        return now, None, refusal
    made = now.head if paths else earlier
    if made is None and now.head != tick.base.head and tick.builds:
        made = now.head  # the worker committed all of it
    return now, made, None


def withdraw(context: Context, tick: Tick) -> bool:
    """Take off the commit of a tick that failed once a hook had changed its files. The files stay."""
    git, made = context.snapshots.git, None if tick.commit else _own_commit(context, tick)
    if made is None or made != worktree.commit_of(git, "HEAD"):
        return False
    paths = git.names("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", "--no-renames", made)
    parent = worktree.commit_of(git, f"{made}^")
    git.run("update-ref", *(["HEAD", parent, made] if parent else ["-d", "HEAD", made]))
    commits.unstage(git, paths)
    return True


def _own_commit(context: Context, tick: Tick) -> str | None:
    snapshots = context.snapshots
    if (
        not context.contract.commits
        or (snapshots.last or snapshots.take(f"{tick.id}-checked")).head == tick.before.head
    ):
        return None
    return commits.find(context.snapshots.git, tick.brings or tick.id, tick.before.head)


async def commit_between_ticks(context: Context, paths: Collection[str], subject: str) -> None:
    """For what the runner itself has changed. No check depends on it, so a refusal is only reported."""
    if not (paths and context.contract.commits):
        return
    site = site_for(context, None, bounded=False)
    if refusal := await _commit(context, site, _to_commit(context, paths), subject, "commit"):
        context.note(f"`{subject}` was not committed: {refusal.remark}. See {context.home.log(refusal.log)}.")


def _to_commit(context: Context, touched: Iterable[str]) -> dict[str, bool]:
    """As `commits.committable`, but a plan that the user keeps out of git stays out."""
    git, contract = context.snapshots.git, context.contract
    paths = commits.committable(git, touched)
    work = {path: edited for path, edited in paths.items() if not contract.is_bookkeeping(path)}
    if work == paths or (contract.worktree and contract.worktree.copies_plan):
        return work
    plan = files.inside(git.root, *map(Path, contract.sources))
    is_tracked = any(edited and is_under(path, plan) for path, edited in paths.items()) or commits.is_tracked(git, plan)
    return paths if is_tracked else work


async def _commit(
    context: Context, site: ProgramSetup, paths: dict[str, bool], message: str, log: str, *, amends: bool = False
) -> CheckResult | None:
    """No check reads the plan's own files, so if a hook rewrites only those, they are committed again at once."""
    git, refusal = context.snapshots.git, None
    for _ in range(2):
        if not paths:
            break
        given = {path: files.digest(git.root / path) for path in paths}
        refusal = await _run_git_commit(context, site, paths, message, log, amends)
        rewritten = [path for path in paths if files.digest(git.root / path) != given[path]]
        if refusal or rewritten:
            commits.unstage(git, paths)
        if not rewritten or not all(map(context.contract.is_bookkeeping, rewritten)):
            break
        paths, amends = _to_commit(context, paths), amends or refusal is None
    return refusal


async def _run_git_commit(
    context: Context, site: ProgramSetup, paths: dict[str, bool], message: str, log: str, amends: bool
) -> CheckResult | None:
    git, contract = context.snapshots.git, context.contract
    listed, text = context.home.log(log, "paths"), context.home.log(log, "message")
    listed.parent.mkdir(parents=True, exist_ok=True)
    listed.write_bytes(b"".join(os.fsencode(path) + b"\0" for path in paths))
    text.write_text(message, encoding="utf-8")
    timeout = contract.budget.check_timeout
    argv = commits.command(listed, text, only_edits=all(paths.values()), amends=amends)
    # Hooks run the project's code, so they stay inside a sandbox.
    enclose = partial(enclosing.enclosed, context, wrapped=False)
    site = replace(
        site, target=git.root, enclose=enclose, finishes=True, sandbox_paths=SandboxPaths(read_only=(listed, text))
    )
    code, seconds, remark = await run_program(site, argv, log, "git commit", lambda: timeout)
    if code == 0:
        return None
    return CheckResult("git commit", False, log, code, seconds, remark=f"the commit was refused: {remark}")
