"""Carrying out a yes at a merge gate. Only the commit that was shown is merged or pushed."""

import shutil
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from loopboard.core.engine.plan import marks
from loopboard.core.engine.programs.supervise import run_program, site_for
from loopboard.core.engine.run.context import Context
from loopboard.core.model import events as ev
from loopboard.core.model.facts import Branch, Gate
from loopboard.core.model.text import count, listing, one_line
from loopboard.core.store import logs
from loopboard.core.workspace import worktree
from loopboard.core.workspace.git import Git


class _Failed(Exception):
    pass


async def land(context: Context, gate: Gate) -> bool:
    """Do what was approved. If that cannot be done, everything is as it was, and the gate is open again."""
    settings = context.contract.worktree
    assert gate.commit
    try:
        if gate.branch:
            git = Git(Path(context.contract.origin))
            into = worktree.current_branch(git)
            if into is None or into != (gate.into or into):  # it is judged again on the tree that is checked out
                raise _Failed(f"check out {gate.into or 'a branch'}, then approve again.")
            await _merge(context, gate.commit, gate.branch, into)
            git.run("update-ref", "-d", f"refs/heads/{gate.branch}", gate.commit, allow=(1, 128))
        elif settings and context.state.branches:  # else it landed just before a crash
            if settings.pull_requests:
                how = await _publish(context, gate.commit)
            else:
                how = await _merge(context, gate.commit, context.state.branches[-1].name, settings.base)
            marks.carry_over(context)
            context.append(ev.BranchesMerged(how, merged=not settings.pull_requests))
    except _Failed as failure:
        context.append(ev.AnswerFailed(gate.asked_again(str(failure)), str(failure)))
        return False
    return True


async def _merge(context: Context, tip: str, top: str, into: str) -> str:
    git, ref = Git(Path(context.contract.origin)), f"refs/heads/{into}"
    base = worktree.commit_of(git, ref)
    if base is None:
        raise _Failed(f"the branch {into} is gone. Merge {top} by hand, then reject.")
    if not worktree.commits_beyond(git, tip, base):
        return f"Merged into {into}"
    # Tried without touching any file first. Before git 2.38 this says nothing, and the merge itself finds out.
    merged, *conflicts = git.names(
        "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", base, tip, allow=(1, 128, 129)
    ) or [""]
    if conflicts:
        remedy = f"Merge {top} by hand and approve again, or reject."
        raise _Failed(f"it conflicts with {into} in {listing(conflicts)}. {remedy}")
    # The merge commit is made first, so that the checkout only moves forward and a crash cannot leave it half merged.
    message, is_ahead = f"Merge {top}", not worktree.commits_beyond(git, base, tip)
    result = tip if is_ahead else merged and git.text("commit-tree", merged, "-p", base, "-p", tip, "-m", message)
    if checkout := _checkout_of(git, ref):
        if worktree.commit_of(Git(checkout), "MERGE_HEAD"):
            raise _Failed(f"another merge is under way in {checkout}. Finish it, then approve again.")
        how = ["--ff-only", result] if result else ["--no-edit", "-m", message, tip]
        if failure := await _run(context, checkout, ["git", "merge", "--no-autostash", "--no-overwrite-ignore", *how]):
            if worktree.commit_of(Git(checkout), "MERGE_HEAD"):
                Git(checkout).run("merge", "--abort")
            raise _Failed(f"{failure} Mend that in {checkout}, then approve again.")
    elif result:
        git.run("update-ref", "-m", message, ref, result, base)
    else:
        raise _Failed(f"check out {into}, then approve again.")
    return f"Merged into {into}"


async def _publish(context: Context, tip: str) -> str:
    settings, state = context.contract.worktree, context.state
    assert settings
    if shutil.which("gh") is None:
        raise _Failed("`gh` is not installed, so nothing was pushed. Install it and log in, then approve again.")
    origin, below = Path(settings.origin), settings.base
    filled = [branch for branch in state.branches if (branch.tip or tip) != branch.base]
    for branch in filled:
        if branch.name not in state.published:
            title, body = _describe(context, branch)
            push = ["git", "push", "origin", f"{branch.tip or tip}:refs/heads/{branch.name}"]
            create = ["gh", "pr", "create", "--base", below, "--head", branch.name, "--title", title, "--body", body]
            if failure := await _run(context, origin, push):
                raise _Failed(f"{failure} Mend that, then approve again.")
            failure = await _run(context, origin, create)
            if failure and "already exists" not in failure:  # it does after a crash just here
                raise _Failed(f"{branch.name} is pushed, but {failure} Mend that, then approve again.")
            said = logs.tail(context.home.log("landing/last"), 2000).split()
            context.append(
                ev.BranchPublished(branch.name, next((word for word in said[::-1] if "://" in word), branch.name))
            )
        below = branch.name
    return (
        f"Opened {count(len(filled), 'pull request')}: {', '.join(state.published[branch.name] for branch in filled)}"
    )


def _describe(context: Context, branch: Branch) -> tuple[str, str]:
    run = context.run
    units = [unit for unit in run.contract.plan.units if branch.group in ("", unit.group)]
    lines = [f"- {unit.id}: {unit.title} ({run.standings[unit.id].status})" for unit in units[:200]]
    return one_line(branch.group or (units[0].title if len(units) == 1 else run.contract.loop), 100), "\n".join(lines)


async def _run(context: Context, folder: Path, argv: Sequence[str]) -> str | None:
    """What went wrong, if anything did. The user's hooks and credentials apply, but there is no terminal."""
    site = replace(site_for(context, None, bounded=False), target=folder, enclose=nullcontext, finishes=True)
    timeout = context.contract.budget.check_timeout
    code, _, remark = await run_program(site, argv, "landing/last", argv[0], lambda: timeout)
    words = one_line(logs.tail(context.home.log("landing/last"), 600), 600).rstrip(".")
    return None if code == 0 else f"`{' '.join(argv[:2])}` failed ({remark}): {words}."


def _checkout_of(git: Git, ref: str) -> Path | None:
    blocks = [block.split("\n") for block in git.text("worktree", "list", "--porcelain").split("\n\n")]
    return next((Path(lines[0].removeprefix("worktree ")) for lines in blocks if f"branch {ref}" in lines), None)
