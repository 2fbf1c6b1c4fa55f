"""Committing a unit's work, with the user's hooks. A hook that refuses is a failed check."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from loopboard.core.engine.programs.setup import ProgramSetup, Supervisor
from loopboard.core.engine.programs.supervise import run_program
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model.facts import CheckResult, Snapshot
from loopboard.core.model.paths import is_under
from loopboard.core.model.state import Tick
from loopboard.core.process.sandbox import SandboxPaths
from loopboard.core.workspace import files, git_commands
from loopboard.core.workspace.history import commit_message
from loopboard.core.workspace.repository import Repository


class Committed(NamedTuple):
    now: Snapshot  # the tree that the hooks left
    commit: str | None = None
    refusal: CheckResult | None = None


async def commit_tick(
    journal: Journal, checkout: Checkout, setup: ProgramSetup, tick: Tick, subject: str, marks: list[str]
) -> Committed:
    """A tick makes one commit: called again, after a hook has changed files or after a crash, it amends that.

    Hooks run the project's code, so they stay inside a sandbox, but never go behind a launcher.
    """
    snapshots, repo, unit = checkout.snapshots, checkout.repo, checkout.contract.plan.unit(tick.unit)
    branch = (tick.base if tick.base.head == tick.before.head else tick.before).branch_name
    if checkout.contract.worktree and journal.state.branches and checkout.lane is None:
        branch = journal.state.branches[-1].name
    if branch and tick.seen and tick.seen.after.branch_name != branch:
        _return_to(repo, branch)
        journal.note(f"The worker had left {branch}, so the commit goes back there.", tick.id)
    # With no marks of its own, a plan is known to be merged by the commits that name its files.
    message = commit_message(
        subject, tick.unit, tick.brings or tick.id, "" if checkout.contract.keeps_marks else unit.file
    )
    touched, earlier = [*journal.state.work.get(tick.unit, ()), *marks], _own_commit(checkout, tick)
    if earlier:  # a hook's `git add` went to the commit's own index, so the real one is behind
        repo.index.unstage(touched)
    paths = _to_commit(checkout, touched)
    amends = earlier is not None and earlier == repo.history.head()
    refusal = await _commit(journal, checkout, setup, paths, message, f"ticks/{tick.id}/commit", amends=amends)
    now = snapshots.take(f"{tick.id}-checked")
    if refusal:
        return Committed(now, refusal=refusal)
    made = now.head if paths else earlier
    if made is None and now.head != tick.base.head and tick.builds:
        made = now.head  # the worker committed all of it
    return Committed(now, made)


def withdraw(checkout: Checkout, tick: Tick) -> bool:
    """Take off the commit of a tick that failed once a hook had changed its files. The files stay."""
    repo, made = checkout.repo, None if tick.commit else _own_commit(checkout, tick)
    if made is None or made != repo.history.head():
        return False
    parent = repo.history.parent_of(made)
    repo.branches.move_head(parent, made, "undo")
    repo.index.unstage(checkout.snapshots.changes(repo.history.tree_of(parent), made))
    return True


def _return_to(repo: Repository, branch: str) -> None:
    """Go back to a branch that a worker left. The files stay as they are, and so do its commits if they follow on."""
    tip, head = repo.branches.tip(branch), repo.history.head()
    if tip and head and not repo.history.count(tip, head):
        repo.branches.move(branch, head, tip, "return")
    repo.branches.point_head(branch)
    if repo.history.head() != head:
        repo.index.unstage_all()


def _own_commit(checkout: Checkout, tick: Tick) -> str | None:
    snapshots = checkout.snapshots
    if (
        not checkout.contract.commits
        or (snapshots.last or snapshots.take(f"{tick.id}-checked")).head == tick.before.head
    ):
        return None
    return checkout.repo.history.commit_of_tick(tick.brings or tick.id, tick.before.head)


async def between_ticks(
    journal: Journal, checkout: Checkout, supervisor: Supervisor, paths: Collection[str], subject: str
) -> None:
    """For what the runner itself has changed. No check depends on it, so a refusal is only reported."""
    if not (paths and checkout.contract.commits):
        return
    setup = supervisor.setup(checkout, None, bounded=False, wrapped=False)
    if refusal := await _commit(journal, checkout, setup, _to_commit(checkout, paths), subject, "commit"):
        journal.note(f"`{subject}` was not committed: {refusal.remark}. See {journal.home.log(refusal.log)}.")


def _to_commit(checkout: Checkout, touched: Iterable[str]) -> dict[str, bool]:
    """As `Index.committable`, but a plan that the user keeps out of git stays out."""
    repo, contract = checkout.repo, checkout.contract
    paths = repo.index.committable(touched)
    work = {path: edited for path, edited in paths.items() if not contract.is_bookkeeping(path)}
    if work == paths or (contract.worktree and contract.worktree.copies_plan):
        return work
    plan = files.inside(repo.root, *map(Path, contract.sources))
    is_tracked = any(edited and is_under(path, plan) for path, edited in paths.items()) or repo.index.is_tracked(plan)
    return paths if is_tracked else work


async def _commit(
    journal: Journal,
    checkout: Checkout,
    setup: ProgramSetup,
    paths: dict[str, bool],
    message: str,
    log: str,
    *,
    amends: bool = False,
) -> CheckResult | None:
    """No check reads the plan's own files, so if a hook rewrites only those, they are committed again at once."""
    repo, refusal = checkout.repo, None
    for _ in range(2):
        if not paths:
            break
        given = {path: files.digest(repo.root / path) for path in paths}
        refusal = await _run_git_commit(journal, checkout, setup, paths, message, log, amends)
        rewritten = [path for path in paths if files.digest(repo.root / path) != given[path]]
        if refusal or rewritten:
            repo.index.unstage(paths)
        if not rewritten or not all(map(checkout.contract.is_bookkeeping, rewritten)):
            break
        paths, amends = _to_commit(checkout, paths), amends or refusal is None
    return refusal


async def _run_git_commit(
    journal: Journal,
    checkout: Checkout,
    setup: ProgramSetup,
    paths: dict[str, bool],
    message: str,
    log: str,
    amends: bool,
) -> CheckResult | None:
    repo, contract = checkout.repo, checkout.contract
    listed, text = journal.home.log(log, "paths"), journal.home.log(log, "message")
    listed.parent.mkdir(parents=True, exist_ok=True)
    listed.write_bytes(b"".join(os.fsencode(path) + b"\0" for path in paths))
    text.write_text(message, encoding="utf-8")
    timeout = contract.budget.check_timeout
    argv = git_commands.commit(listed, text, only_edits=all(paths.values()), amends=amends)
    setup = replace(setup, target=repo.root, finishes=True, sandbox_paths=SandboxPaths(read_only=(listed, text)))
    code, seconds, remark = await run_program(setup, argv, log, "git commit", lambda: timeout)
    if code == 0:
        return None
    return CheckResult("git commit", False, log, code, seconds, remark=f"the commit was refused: {remark}")
