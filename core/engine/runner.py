"""The runner's loop: orient, test the rails, run a tick, pace. It is the same for every mission."""

import asyncio
import time
from pathlib import Path

from loopboard.core.engine import landing, tick, worktrees
from loopboard.core.engine.attend import attend
from loopboard.core.engine.context import Context
from loopboard.core.engine.orient import orient
from loopboard.core.engine.supervise import POLL
from loopboard.core.missions.mission import Briefing
from loopboard.core.model import crew, rails
from loopboard.core.model import events as ev
from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.facts import Assignment, Decision, Ending, Gate, GateKind, RunStatus
from loopboard.core.model.text import count, money, plain
from loopboard.core.store import logs
from loopboard.core.workspace import survey

_REORIENT = 2.0  # seconds between looks at the source, while resting


async def drive(context: Context, *, wait: bool) -> None:
    """Go on until the run ends, or until only gates are left and `wait` is false."""
    run, context.waits = context.run, wait
    attend(context)
    for cut in list(run.live.values()):
        await tick.conclude(context, cut)
    while True:
        await orient(context)
        if run.wait and time.time() >= run.wait.until:
            context.append(ev.WaitEnded())
        match _next(context):
            case Ending() as ending:
                return end(context, ending)
            case Decision() as decision:
                context.append(ev.Decided(decision))
            case ev.WaitStarted() as waiting:
                context.append(waiting)
            case (Assignment() as assignment, choice):
                if run.resting:
                    context.append(ev.Woke())
                failure = await worktrees.set_up(context)
                if run.aborted_by:
                    continue
                if failure:
                    return end(context, failure)
                await tick.run_tick(context, assignment, choice)
            case None if not (wait or run.paused or run.wait):
                return context.append(ev.RunnerLeft())
            case None:
                await _rest(context)


def end(context: Context, ending: Ending) -> None:
    context.append(ev.RunEnded(ending))
    context.write_back()


def _next(context: Context) -> Ending | Decision | ev.WaitStarted | tuple[Assignment, AgentChoice | None] | None:
    run, now = context.run, time.time()
    ending = run.verdict or context.mission.ending(context.state)
    finished = ending is not None and ending.status is RunStatus.COMPLETED
    if finished and not run.gates and (gate := landing.gate(context)):
        return Decision(gate=gate)
    if run.aborted_by and (ending is None or (finished and run.gates)):
        return Ending(RunStatus.ABORTED, f"stopped by {run.aborted_by}")
    if ending:
        return None if finished and run.gates else ending
    if stale := next((gate for gate in run.gates.values() if gate.kind is GateKind.MERGE), None):
        context.append(ev.GateClosed(stale.id, Decision()))  # a unit is open again, so there will be more to merge
    assignment = context.mission.pick(context.state, _briefing(context))
    if isinstance(assignment, Decision):
        return assignment
    # The next worker would only ask for the same command again.
    if assignment is None or run.paused or any(gate.kind is GateKind.CONSENT for gate in run.gates.values()):
        return rails.out_of_time(run, context.worked, now)
    if assignment.job is None and not assignment.prepares:
        return assignment, None
    if ending := rails.breached(run, context.worked, now):
        return ending
    if rails.check_in_due(run):
        if not any(gate.kind is GateKind.CHECK_IN for gate in run.gates.values()):
            context.append(ev.GateOpened(_check_in(context, assignment.unit)))
        return None
    if assignment.job is None:
        return None if run.wait else (assignment, None)
    choice = crew.choose(run, assignment.job.role, assignment.unit, now)
    if isinstance(choice, AgentChoice):
        if run.wait:
            context.append(ev.WaitEnded())
        return assignment, choice
    return None if run.wait and isinstance(choice, ev.WaitStarted) else choice


def _briefing(context: Context) -> Briefing:
    def test_command() -> str | None:
        target = Path(context.contract.target)
        if (warning := survey.placeholder(target)) and warning not in context.contract.warnings:
            context.note(warning)
        return survey.test_command(target)

    return Briefing(
        context.time_left,
        output=lambda log, most: plain(logs.excerpt(context.home.log(log), most)),
        test_command=test_command,
    )


def _check_in(context: Context, unit: str) -> Gate:
    run = context.run
    spent = "" if run.cost is None else f" and {money(run.cost)}"
    question = f"Not finished after {count(run.iterations, 'tick')}{spent}. Go on?"
    return Gate(context.state.next_gate_id, GateKind.CHECK_IN, unit, question, "The loop goes on.", "The run stops.")


async def _rest(context: Context) -> None:
    """Pace: sleep until a command comes, a wait is over, or it is time to look around."""
    run = context.run
    if not run.resting:
        context.append(ev.Rested())
    deadline = time.monotonic() + _REORIENT
    while time.monotonic() < deadline and not attend(context) and not (run.wait and time.time() >= run.wait.until):
        await asyncio.sleep(POLL)
        if context.time_left <= 0:
            return
