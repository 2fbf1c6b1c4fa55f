"""Pushing the approved branches, and opening a pull request for each."""

import shutil
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from loopboard.core.engine.programs.setup import Supervisor
from loopboard.core.engine.programs.supervise import run_program
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model import events as ev
from loopboard.core.model.facts import Branch
from loopboard.core.model.ownership import LOOP_ACTION
from loopboard.core.model.text import count, one_line
from loopboard.core.store import logs
from loopboard.core.workspace import git_commands


class NotDone(Exception):
    """What was approved cannot be done. Everything is as it was, and the text says what the user can do."""


async def publish(journal: Journal, checkout: Checkout, supervisor: Supervisor, tip: str) -> str:
    settings, state = checkout.contract.worktree, journal.state
    assert settings
    if shutil.which("gh") is None:
        raise NotDone("`gh` is not installed, so nothing was pushed. Install it and log in, then approve again.")
    origin, below = Path(settings.origin), settings.base
    filled = [branch for branch in state.branches if (branch.tip or tip) != branch.base]
    for branch in filled:
        if branch.name not in state.published:
            title, body = _describe(journal, branch)
            push = git_commands.push(branch.tip or tip, branch.name)
            create = ["gh", "pr", "create", "--base", below, "--head", branch.name, "--title", title, "--body", body]
            if failure := await run_in(journal, checkout, supervisor, origin, push):
                raise NotDone(f"{failure} Fix that, then approve again.")
            failure = await run_in(journal, checkout, supervisor, origin, create)
            if failure and "already exists" not in failure:  # it does after a crash just here
                raise NotDone(f"{branch.name} is pushed, but {failure} Fix that, then approve again.")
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


async def run_in(
    journal: Journal, checkout: Checkout, supervisor: Supervisor, folder: Path, argv: Sequence[str]
) -> str | None:
    """What went wrong, if anything did. The user's hooks and credentials apply, but there is no terminal."""
    setup = supervisor.setup(checkout, None, bounded=False)
    setup = replace(
        setup, target=folder, env=setup.env | {"GIT_REFLOG_ACTION": LOOP_ACTION}, enclose=nullcontext, finishes=True
    )
    timeout = checkout.contract.budget.check_timeout
    code, _, remark = await run_program(setup, argv, "landing/last", argv[0], lambda: timeout)
    words = one_line(logs.tail(journal.home.log("landing/last"), 600), 600).rstrip(".")
    return None if code == 0 else f"`{' '.join(argv[:2])}` failed ({remark}): {words}."
