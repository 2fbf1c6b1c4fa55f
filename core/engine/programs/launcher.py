"""What a launcher such as ssh or srun adds to a program: a queue before it, and failures that are not its own."""

import asyncio
from pathlib import Path

from loopboard.core.engine.programs.setup import ProgramSetup, Stop
from loopboard.core.engine.run.environment import EnvironmentProblem, quoted
from loopboard.core.engine.run.host import Process
from loopboard.core.model.facts import WorkerEnd
from loopboard.core.model.text import one_line
from loopboard.core.process.wrap import FarSide
from loopboard.core.store import logs

_SHOWN_AFTER = 1.0  # seconds; every launcher takes a moment
_FIRST_POLL, _LATER_POLL = 0.05, 0.2
_TRIES = 3
_PAUSE = 1.5  # seconds; a far side that has only lost its connection ends its program within this time


async def wait_in_queue(setup: ProgramSetup, process: Process, far: FarSide, log: str) -> Stop | None:
    """No timeout runs meanwhile. An abort, and the run's own time limit, still end the wait."""
    asked, is_shown, stop = setup.clock.monotonic(), False, None
    while not (far.has_begun or stop or await process.ended_within(_LATER_POLL if is_shown else _FIRST_POLL)):
        if not is_shown and setup.clock.monotonic() - asked > _SHOWN_AFTER:
            setup.queued(log, is_shown := True)
        stop = setup.interruption()
    if is_shown:
        setup.queued(log, False)
    return stop


def mishap(far: FarSide) -> Stop | None:
    if far.was_refused:
        return Stop(WorkerEnd.LOST, "the launcher could not start it")
    return Stop(WorkerEnd.LOST, "its machine, job or connection went away") if far.was_lost else None


async def must_try_again(setup: ProgramSetup, label: str, stop: Stop | None, errors: Path) -> bool:
    """After any program. Raises if the launcher has now failed it several times in a row."""
    failures, key = setup.shared.launcher_failures, (setup.env.get("LOOPBOARD_UNIT", ""), label)
    count = failures.pop(key, 0) + 1
    if not (stop and stop.end is WorkerEnd.LOST) or setup.interruption():
        return False
    if count >= _TRIES:
        cause = f"The launcher of --wrap failed {count} times in a row on `{one_line(label, 80)}`: {stop.why}."
        remedy = "Fix the launcher and approve, or run again with another --wrap."
        raise EnvironmentProblem(f"{cause} Its last output: {quoted(logs.tail(errors, 2000))}", remedy)
    failures[key] = count
    await asyncio.sleep(_PAUSE)
    return True
