"""The checks on what a merge would give, once its base has moved.

They run in the worktree that the work was done in, which has the dependencies. A file says which paths hold the base's
changes meanwhile, so that they are taken out again after a crash.
"""

from contextlib import suppress

import msgspec

from loopboard.core.engine.git import merge_gate
from loopboard.core.engine.programs.services import Services
from loopboard.core.engine.programs.setup import Supervisor
from loopboard.core.engine.programs.supervise import run_program, shell
from loopboard.core.engine.run.checkout import Checkout, Checkouts
from loopboard.core.engine.run.environment import quoted
from loopboard.core.engine.run.journal import Journal
from loopboard.core.engine.verify import excuses
from loopboard.core.model import events as ev
from loopboard.core.model.facts import Gate
from loopboard.core.model.text import one_line
from loopboard.core.store import logs
from loopboard.core.workspace import project_setup

_TRIAL = "merge-trial"


async def why_red(
    journal: Journal, checkouts: Checkouts, supervisor: Supervisor, services: Services, gate: Gate, merged: str
) -> str:
    """As the end of a sentence, or empty if they are green."""
    tick = journal.state.ticks.get(gate.tick or "") or merge_gate.last_green(journal)
    checks = tick.green_commands if tick else []
    if not (tick and tick.seen and checks):
        return ""
    checkout = checkouts.of(tick.lane)
    snapshots, contract = checkout.snapshots, checkout.contract
    if not (contract.worktree and checkout.origin.worktrees.exists(snapshots.root)):
        return "the checks cannot run, since the worktree is gone."
    if journal.run.resting:
        journal.append(ev.Woke())
    now, moved = snapshots.take("before-merge"), snapshots.changes(gate.commit or "", merged)
    start = tick.seen.after.tree if tick.lane else now.tree  # a lane has had other work since
    wanted = snapshots.overlay(start, dict.fromkeys(moved, merged))
    paths = list(snapshots.changes(now.tree, wanted))
    (checkout.folder / _TRIAL).write_bytes(msgspec.json.encode((now.tree, paths)))
    setup = supervisor.setup(checkout, None, bounded=False)
    try:
        snapshots.put_back(wanted, paths)
        for command in contract.worktree.setup if any(map(project_setup.is_manifest, paths)) else ():
            await run_program(setup, shell(command), "landing/setup", command, lambda: contract.budget.tick_timeout)
        await services.require(checkout, setup)
        for check in checks:
            if result := await excuses.red_again(journal, setup, tick, check, "landing/check"):
                await services.require_alive(checkout, suspected=True)
                return f"`{one_line(check.label)}` is red: {quoted(logs.tail(journal.home.log(result.log), 2000))}"
    finally:
        take_out(checkout)
    journal.note("The base had moved, so the checks ran on the merged result. They are green there.")
    return ""


def take_out(checkout: Checkout) -> None:
    with suppress(FileNotFoundError):
        tree, paths = msgspec.json.decode((checkout.folder / _TRIAL).read_bytes(), type=tuple[str, list[str]])
        checkout.snapshots.put_back(tree, paths)
        (checkout.folder / _TRIAL).unlink()
