"""The runner's side of a takeover. The user's session stands in for a builder, and its tick is checked like any."""

import asyncio

from loopboard.core.engine.programs.supervise import POLL
from loopboard.core.engine.steps.context import Context
from loopboard.core.model import events as ev
from loopboard.core.model.facts import Decision, Role, WorkerEnd, WorkerResult
from loopboard.core.model.state import USER, Tick
from loopboard.core.store import lock

_SEAT = "takeover"


def holds_the_loop(context: Context, *, may_open_a_tick: bool = True) -> bool:
    """Between ticks. A unit that is not open is opened for the user; where that cannot be, the loop only waits."""
    run, journal = context.run, context.journal
    takeover = run.takeover
    if takeover is None or takeover.tick in run.live:
        return False
    if run.aborted_by or not _is_waiting(context):
        journal.append(ev.TakeoverEnded())
        return False
    if takeover.has_started:
        return True
    if may_open_a_tick and any(tick.unit == takeover.unit or tick.lane is None for tick in run.live.values()):
        return False
    opened = context.mission.taken_over(context.state, takeover.unit) if may_open_a_tick else None
    if opened is None or run.verdict:
        journal.append(ev.TakeoverStarted())
        return True
    if opened != Decision():
        unit = opened.adds[0].id if opened.adds else takeover.unit
        for gate in [gate for gate in run.gates.values() if gate.unit == unit and gate.holds_its_unit]:
            journal.append(ev.GateClosed(gate.id, Decision()))
        journal.append(ev.Decided(opened, "a unit was opened for your takeover", hands_over=unit))
    return False


async def hand_over(context: Context, tick: Tick, role: Role) -> None:
    """Returns when the user has left their session, or the run is aborted."""
    journal, log = context.journal, f"ticks/{tick.id}/{_SEAT}"
    if context.run.aborted_by or not _is_waiting(context):
        journal.append(ev.TakeoverEnded())
        return
    journal.home.log(log).parent.mkdir(parents=True, exist_ok=True)
    journal.home.log(log).write_text("You took over. What you did is in the diff.\n")
    journal.append(ev.WorkerStarted(tick.id, _SEAT, role, USER, log, seat=_SEAT))
    journal.waits_in(tick, True)
    journal.append(ev.TakeoverStarted(tick.id))
    while _is_waiting(context) and not context.run.aborted_by:
        await asyncio.sleep(POLL)
        context.commands.take()
    journal.waits_in(tick, False)
    end = WorkerEnd.ABORTED if context.run.aborted_by else WorkerEnd.FINISHED
    journal.append(ev.WorkerExited(tick.id, _SEAT, WorkerResult(end, action="You worked on it yourself.")))
    journal.append(ev.TakeoverEnded())


def _is_waiting(context: Context) -> bool:
    return lock.is_held(context.journal.home.takeover_lock)
