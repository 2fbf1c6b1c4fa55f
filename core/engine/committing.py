"""Committing a unit's work, with the person's hooks. A hook that refuses is a failed check."""

import os
from dataclasses import replace

from loopboard.core.engine.checks import run_program
from loopboard.core.engine.context import Context
from loopboard.core.engine.supervise import Site
from loopboard.core.model import events as ev
from loopboard.core.model.facts import CheckResult, RunStatus
from loopboard.core.model.state import Tick
from loopboard.core.workspace import commits


async def commit(context: Context, site: Site, tick: Tick, subject: str) -> CheckResult | None:
    """Returns the refusal, if there is one. Repeating it after a crash commits nothing twice."""
    snapshots, log = context.snapshots, f"ticks/{tick.id}/commit"
    if paths := commits.committable(snapshots.git, _touched(context, tick.unit)):
        listed, message = context.home.log(log, "paths"), context.home.log(log, "message")
        listed.parent.mkdir(parents=True, exist_ok=True)
        listed.write_bytes(b"".join(os.fsencode(path) + b"\0" for path in paths))
        message.write_text(commits.message(subject, tick.unit, tick.id), encoding="utf-8")
        code, seconds, remark = await run_program(
            replace(site, target=snapshots.root),
            commits.script(listed, message),
            log,
            "git commit",
            lambda: context.contract.budget.check_timeout,
        )
        if code != 0:
            commits.unstage(snapshots.git, paths)
            return CheckResult("git commit", False, log, code, seconds, remark=f"the commit was refused: {remark}")
    made = commits.find(snapshots.git, tick.id, tick.before.head)
    if made and made != tick.commit:
        context.append(ev.WorkCommitted(tick.id, made))
    return None


def _touched(context: Context, unit: str) -> set[str]:
    """What the unit's workers changed. A run that stopped short left work that this one's proof rests on."""
    touched: set[str] = set()
    for run in reversed(context.state.runs):
        if run.contract.root != context.contract.root or (run.ending and run.ending.status is RunStatus.COMPLETED):
            break
        for tick in (tick for tick in run.ticks if tick.unit == unit and tick.number and not tick.undone):
            if tick.seen and run.contract.in_git:
                touched |= context.snapshots.changes(tick.before.tree, tick.seen.after.tree).keys()
            if tick.seen and tick.seen.after.head != tick.before.head:
                touched.update(tick.tampered)  # the worker committed a weakened test, and this commit mends that
    return touched
