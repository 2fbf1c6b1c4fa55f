"""Commands for a loop that has no runner. This process takes the locks, and is the runner for a moment."""

import asyncio
from contextlib import ExitStack

from msgspec import structs

from loopboard.core.engine.git import rewind
from loopboard.core.engine.lifecycle import recovery
from loopboard.core.engine.lifecycle.locks import open_ledger, own_tree
from loopboard.core.engine.lifecycle.machine import MACHINE
from loopboard.core.engine.steps.context import open_context
from loopboard.core.model.errors import BadInput
from loopboard.core.model.events import RunnerLeft
from loopboard.core.model.facts import Ending, RunStatus
from loopboard.core.store.home import LoopHome, has_moved


def abort(home: LoopHome, who: str) -> None:
    with ExitStack() as locks:
        context = open_context(MACHINE, home, open_ledger(home, locks)[0])
        if context.state.unfinished:
            context.commands.take()
            asyncio.run(recovery.abandon(context, Ending(RunStatus.ABORTED, f"stopped by {who}")))


def rewind_to(home: LoopHome, tick: str | None) -> str:
    """Returns why it was refused, if it was."""
    with ExitStack() as locks:
        context = open_context(MACHINE, home, open_ledger(home, locks)[0])
        if has_moved(context.journal.home, context.contract.origin):
            raise BadInput(f"{home.name} ran in {context.contract.root}, and the project has been moved or copied")
        own_tree(home, structs.replace(context.contract, looks_only=False), locks)
        if context.state.rewinding:  # or undoing this one would lead to files that are half rewound
            rewind.finish(context.journal, context.checkout, context.plan_cache)
        recovery.cut_short(context)
        rewind.carry_out(context.journal, context.checkout, context.plan_cache, tick)
        if context.state.unfinished:
            context.journal.append(RunnerLeft())
        return context.state.refusal
