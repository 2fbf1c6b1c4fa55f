"""Taking the user's commands from the inbox. The runner does this between ticks and throughout every wait."""

import os
import time

from loopboard.core.engine.run.context import Context
from loopboard.core.model.commands import Abort, Answer, Command, Promote, Retry, Rewind, Skip, Steer
from loopboard.core.model.events import CommandApplied
from loopboard.core.model.state import Run
from loopboard.core.store import inbox


def attend(context: Context) -> bool:
    """Apply each waiting command exactly once, and say whether there was any."""
    commands = inbox.waiting(context.home)
    if context.runner.signal and not context.run.aborted_by:
        commands.append(Command(os.urandom(8).hex(), context.run.id, context.runner.signal, time.time(), Abort()))
    for command in commands:
        # The ledger comes first. After a crash in between, the id says that the file is spent.
        if command.id not in context.state.applied:
            context.append(CommandApplied(command, _refusal(context.run, command)))
        inbox.remove(context.home, command)
    return bool(commands)


def _refusal(run: Run, command: Command) -> str:
    request = command.request
    if command.run != run.id and not isinstance(request, Steer | Retry | Skip | Promote):
        return "it was meant for an earlier run"
    if isinstance(request, Rewind) and run.live:
        return "a tick is running"
    if isinstance(request, Answer):
        gate = run.gates.get(request.gate)
        if gate is None or gate.id in run.answers:
            return f"gate {request.gate} is no longer open"
        if request.tree != gate.tree:
            return f"gate {request.gate} is about other files than those that were shown"
    return ""
