"""Carrying out a yes at a merge gate. Only the commit that was shown is merged or pushed."""

import shutil
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from loopboard.core.engine.plan import marks
from loopboard.core.engine.programs.setup import Supervisor
from loopboard.core.engine.programs.supervise import run_program
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model import events as ev
from loopboard.core.model.errors import GitFailed
from loopboard.core.model.facts import Branch, Gate
from loopboard.core.model.text import count, listing, one_line
from loopboard.core.store import logs
from loopboard.core.workspace import git_commands


class _Failed(Exception):
    pass


async def carry_out(journal: Journal, checkout: Checkout, supervisor: Supervisor, gate: Gate) -> bool:
    """Do what was approved. If that cannot be done, everything is as it was, and the gate is open again."""
    settings = checkout.contract.worktree
    assert gate.commit
    try:
        if gate.branch:
            branches = checkout.origin.branches
            into = branches.current()
            if into is None or into != (gate.into or into):  # it is judged again on the tree that is checked out
                raise _Failed(f"check out {gate.into or 'a branch'}, then approve again.")
            await _merge(journal, checkout, supervisor, gate.commit, gate.branch, into)
            with suppress(GitFailed):  # it is gone already, or holds more by now
                branches.move(gate.branch, None, gate.commit, "merged")
        elif settings and journal.state.branches:  # else it was merged just before a crash
            if settings.pull_requests:
                how = await _publish(journal, checkout, supervisor, gate.commit)
            else:
                how = await _merge(
                    journal, checkout, supervisor, gate.commit, journal.state.branches[-1].name, settings.base
                )
            marks.carry_over(journal)
            journal.append(ev.BranchesMerged(how, merged=not settings.pull_requests))
    except _Failed as failure:
        journal.append(ev.AnswerFailed(gate.asked_again(str(failure)), str(failure)))
        return False
    return True


async def _merge(journal: Journal, checkout: Checkout, supervisor: Supervisor, tip: str, top: str, into: str) -> str:
    repo, history = checkout.origin, checkout.origin.history
    base = repo.branches.tip(into)
    if base is None:
        raise _Failed(f"the branch {into} is gone. Merge {top} by hand, then reject.")
    if not history.count(tip, base):
        return f"Merged into {into}"
    merged, conflicts = history.try_merge(base, tip)
    if conflicts:
        remedy = f"Merge {top} by hand and approve again, or reject."
        raise _Failed(f"it conflicts with {into} in {listing(conflicts)}. {remedy}")
    # The merge commit is made first, so that the checkout only moves forward and a crash cannot leave it half merged.
    message, is_ahead = f"Merge {top}", not history.count(base, tip)
    result = tip if is_ahead else merged and history.make_commit(merged, [base, tip], message)
    if folder := repo.worktrees.on_branch(into):
        index = checkout.repository_at(folder).index
        if "merge" in index.half_done():
            raise _Failed(f"another merge is under way in {folder}. Finish it, then approve again.")
        command = git_commands.merge(result) if result else git_commands.merge(tip, message)
        if failure := await _run(journal, checkout, supervisor, folder, command):
            if "merge" in index.half_done():
                index.abort_merge()
            raise _Failed(f"{failure} Fix that in {folder}, then approve again.")
    elif result:
        repo.branches.move(into, result, base, message)
    else:
        raise _Failed(f"check out {into}, then approve again.")
    return f"Merged into {into}"


async def _publish(journal: Journal, checkout: Checkout, supervisor: Supervisor, tip: str) -> str:
    settings, state = checkout.contract.worktree, journal.state
    assert settings
    if shutil.which("gh") is None:
        raise _Failed("`gh` is not installed, so nothing was pushed. Install it and log in, then approve again.")
    origin, below = Path(settings.origin), settings.base
    filled = [branch for branch in state.branches if (branch.tip or tip) != branch.base]
    for branch in filled:
        if branch.name not in state.published:
            title, body = _describe(journal, branch)
            push = git_commands.push(branch.tip or tip, branch.name)
            create = ["gh", "pr", "create", "--base", below, "--head", branch.name, "--title", title, "--body", body]
            if failure := await _run(journal, checkout, supervisor, origin, push):
                raise _Failed(f"{failure} Fix that, then approve again.")
            failure = await _run(journal, checkout, supervisor, origin, create)
            if failure and "already exists" not in failure:  # it does after a crash just here
                raise _Failed(f"{branch.name} is pushed, but {failure} Fix that, then approve again.")
            said = logs.tail(journal.home.log("landing/last"), 2000).split()
            journal.append(
                ev.BranchPublished(branch.name, next((word for word in said[::-1] if "://" in word), branch.name))
            )
        below = branch.name
    return (
        f"Opened {count(len(filled), 'pull request')}: {', '.join(state.published[branch.name] for branch in filled)}"
    )


def _describe(journal: Journal, branch: Branch) -> tuple[str, str]:
    run = journal.run
    units = [unit for unit in run.contract.plan.units if branch.group in ("", unit.group)]
    lines = [f"- {unit.id}: {unit.title} ({run.standings[unit.id].status})" for unit in units[:200]]
    return one_line(branch.group or (units[0].title if len(units) == 1 else run.contract.loop), 100), "\n".join(lines)


async def _run(
    journal: Journal, checkout: Checkout, supervisor: Supervisor, folder: Path, argv: Sequence[str]
) -> str | None:
    """What went wrong, if anything did. The user's hooks and credentials apply, but there is no terminal."""
    setup = replace(supervisor.setup(checkout, None, bounded=False), target=folder, enclose=nullcontext, finishes=True)
    timeout = checkout.contract.budget.check_timeout
    code, _, remark = await run_program(setup, argv, "landing/last", argv[0], lambda: timeout)
    words = one_line(logs.tail(journal.home.log("landing/last"), 600), 600).rstrip(".")
    return None if code == 0 else f"`{' '.join(argv[:2])}` failed ({remark}): {words}."
