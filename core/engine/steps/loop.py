"""The runner's loop: orient, test the rails, run a tick, pace. It is the same for every mission."""

import asyncio
import time
from dataclasses import dataclass

from loopboard.core.engine.git import lanes, worktrees
from loopboard.core.engine.git import merge_gate as merge_gates
from loopboard.core.engine.git import undo_work as undoing
from loopboard.core.engine.run.commands import attend
from loopboard.core.engine.run.context import Context
from loopboard.core.engine.steps import pace as sleeping
from loopboard.core.engine.steps import tick
from loopboard.core.engine.steps.briefing import briefing
from loopboard.core.engine.steps.orient import orient
from loopboard.core.model import crew, rails
from loopboard.core.model import events as ev
from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.facts import Assignment, Decision, Ending, Gate, GateKind, RunStatus
from loopboard.core.model.text import count, money

_REORIENT = 1.0  # seconds between looks at answers and at the source, while lanes work


@dataclass(frozen=True, slots=True)
class _Go:
    assignment: Assignment
    choice: AgentChoice | None = None


_Next = Ending | Decision | ev.WaitStarted | _Go | None


async def drive(context: Context, *, wait: bool) -> None:
    """Go on until the run ends, or until only gates are left and `wait` is false."""
    run, context.runner.waits, sleeper, ticks = context.run, wait, sleeping.Sleeper(context), _Ticks(context)
    attend(context)
    try:
        for cut in list(run.live.values()):
            await tick.conclude(context.in_lane(cut.lane), cut)
        while not (run.ending or run.left):
            may_go_on = await orient(context)
            await sleeper.look()
            match _next(context) if may_go_on else None:
                case Decision() as decision:
                    context.append(ev.Decided(decision))
                case ev.WaitStarted() as waiting:
                    context.append(waiting)
                case _Go() as go:
                    await ticks.start(go)
                case Ending() | None if ticks.running:
                    await ticks.attend()
                case Ending() as ending:
                    await undoing.drop_late_work(context)
                    end(context, ending)
                case None if not (wait or run.paused or run.wait):
                    context.append(ev.RunnerLeft())
                case None:
                    await sleeper.rest()
    finally:
        await ticks.cancel()
        await sleeper.close()


class _Ticks:
    """The live ticks. Without several lanes there is one at a time, and the runner simply waits for it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.running: set[asyncio.Task[None]] = set()

    async def start(self, go: _Go) -> None:
        context = self._context.in_lane(go.assignment.lane)
        if context.run.resting:
            context.append(ev.Woke())
        assignment = lanes.enter(context, go.assignment)
        failure = await worktrees.set_up(context)
        if context.run.aborted_by:
            return
        if failure:
            context.append(ev.Decided(Decision(ending=failure)))
        elif context.contract.lanes and context.contract.lanes.count > 1:
            self.running.add(asyncio.create_task(tick.run_tick(context, assignment, go.choice)))
            await asyncio.sleep(0)  # it is in the ledger before it first waits, so the next pick sees it
            self._collect()
        else:
            await tick.run_tick(context, assignment, go.choice)

    async def attend(self) -> None:
        if not self._collect():
            self._context.rest_if_all_wait()
            await asyncio.wait(self.running, timeout=_REORIENT, return_when=asyncio.FIRST_COMPLETED)
            self._collect()

    async def cancel(self) -> None:
        for task in self.running:
            task.cancel()
        await asyncio.gather(*self.running, return_exceptions=True)

    def _collect(self) -> bool:
        done = {task for task in self.running if task.done()}
        for task in done:
            self.running.remove(task)  # if it has failed, `cancel` still hears of the others
            task.result()
        return bool(done)


def end(context: Context, ending: Ending) -> None:
    context.append(ev.RunEnded(ending))
    context.write_back()


def _next(context: Context) -> _Next:
    run = context.run
    ending = run.verdict or context.mission.ending(context.state)
    finished = ending is not None and ending.status is RunStatus.COMPLETED
    sleeps = ending is not None and ending.lapses and run.contract.is_paced
    if run.live and (ending or run.aborted_by):  # the other lanes end first, and must not undo a breaker meanwhile
        return Decision(ending=ending) if ending and not (finished or run.verdict) else None
    if finished and not run.gates and (gate := merge_gates.at_the_end(context)):
        return Decision(gate=gate)
    if run.aborted_by and (ending is None or sleeps or (finished and run.gates)):
        return Ending(RunStatus.ABORTED, f"stopped by {run.aborted_by}")
    if sleeps:
        return rails.out_of_time(run, context.worked, time.time()) or sleeping.until_a_change(context)
    if ending:
        return None if finished and run.gates else ending
    if stale := next((gate for gate in run.gates.values() if gate.kind is GateKind.MERGE and not gate.branch), None):
        context.append(ev.GateClosed(stale.id, Decision()))  # a unit is open again, so there will be more to merge
    if gate := merge_gates.for_a_fix(context):
        return Decision(gate=gate)
    assignment = context.mission.pick(context.state, briefing(context))
    if isinstance(assignment, Decision):
        return assignment
    # The next worker would only ask for the same command again.
    asked = any(gate.kind is GateKind.CONSENT and gate.tick not in run.live for gate in run.gates.values())
    if assignment is None or ((run.paused or asked) and not assignment.brings):
        return rails.out_of_time(run, context.worked, time.time())
    return _within_the_rails(context, assignment)


def _within_the_rails(context: Context, assignment: Assignment) -> _Next:
    run, now = context.run, time.time()
    if not (assignment.needs_budget or assignment.paced):
        return _Go(assignment)
    if ending := (rails.breached if assignment.needs_budget else rails.out_of_time)(run, context.worked, now):
        return ending
    if rails.check_in_due(run):
        is_open = any(gate.kind is GateKind.CHECK_IN for gate in run.gates.values())
        return None if is_open else Decision(gate=_check_in(context, assignment.unit))
    if not isinstance(pause := sleeping.before(context, assignment), Assignment):
        return pause
    choice = crew.choose(run, assignment.job.role, assignment.unit, now) if assignment.job else None
    if isinstance(choice, ev.WaitStarted | Ending):
        return None if run.wait and isinstance(choice, ev.WaitStarted) else choice
    if run.wait:
        context.append(ev.WaitEnded())
    return _Go(assignment, choice)


def _check_in(context: Context, unit: str) -> Gate:
    run = context.run
    spent = "" if run.cost is None else f" and {money(run.cost)}"
    question = f"Not finished after {count(run.iterations, 'tick')}{spent}. Go on?"
    return Gate(context.state.next_gate_id, GateKind.CHECK_IN, unit, question, "The loop goes on.", "The run stops.")
