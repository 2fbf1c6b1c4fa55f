"""The runner's loop: orient, pick, run a tick, pace. It is the same for every mission."""

import asyncio
from contextlib import suppress

from loopboard.core.engine.git import exchange, lanes, prepare, undo_work
from loopboard.core.engine.git.outgoing import Terms
from loopboard.core.engine.run.environment import EnvironmentProblem
from loopboard.core.engine.steps import delivery, environment_gate, merge_now, pace, takeover, tick
from loopboard.core.engine.steps.context import Context
from loopboard.core.engine.steps.orient import orient
from loopboard.core.engine.steps.pick import Pick, Picked, pick
from loopboard.core.engine.verify import preflight
from loopboard.core.model import events as ev
from loopboard.core.model.conclusions import RunNeeds, run_conclusion
from loopboard.core.model.facts import Decision, Ending, Gate
from loopboard.core.workspace import gh

_REORIENT = 1.0  # seconds between looks at answers and at the source, while lanes work
_WHILE_HELD = 0.1  # the same, while the merge queue holds work back


async def drive(context: Context, *, wait: bool) -> None:
    """Go on until the run ends, or its plan is to be built, or only gates are left and `wait` is false."""
    run, sleeper, ticks = context.run, pace.Sleeper(context), _Ticks(context)
    context.supervisor.shared.waits = wait
    context.commands.take()
    try:
        while not (run.ending or run.left or run.to_build):
            try:
                if gate := run.environment_gate:
                    await _hold(context, gate, sleeper, ticks)
                else:
                    await _go_on(context, sleeper, ticks)
            except EnvironmentProblem as problem:
                environment_gate.ask(context, problem)
            except gh.Interrupted:
                continue  # the next round acts on the command, or on the time limit
    finally:
        await ticks.cancel()
        await context.services.close()
        await sleeper.close()


async def _go_on(context: Context, sleeper: pace.Sleeper, ticks: "_Ticks") -> None:
    run = context.run
    await ticks.take_up()
    may_go_on = await orient(context)
    if run.to_build:
        return
    may_go_on = not takeover.holds_the_loop(context) and may_go_on
    await sleeper.look()
    match await _next(context) if may_go_on else None:
        case Decision() as decision:
            await follow(context, decision)
        case ev.WaitStarted() as waiting:
            context.journal.append(waiting)
        case Picked() as picked:
            await ticks.start(picked)
        case Ending() | None if ticks.running:
            await ticks.wait_for_one()
        case Ending() | None if run.takeover and not run.takeover.has_started:  # no tick can be opened for it
            context.journal.append(ev.TakeoverStarted())
        case Ending() as ending if not ending.is_final and (last := context.mission.wrap_up(context.state, ending)):
            await follow(context, last)
        case Ending() as ending:
            await undo_work.drop_late_work(context.journal, context.checkout, context.supervisor)
            if not run.merge_outcome:
                await delivery.now(context, Terms(is_last=True))
            pace.end(context, ending)
        case None if (run.rewind or run.to_merge) and not run.live:
            pass  # it came while an answer was being carried out, and is the next thing to do
        case None if not (context.supervisor.shared.waits or run.paused or run.wait or run.takeover):
            context.journal.append(ev.RunnerLeft())
        case None:
            await sleeper.rest()


async def follow(context: Context, decision: Decision) -> None:
    """What it does to files is safe to repeat, and comes first."""
    journal, checkout, supervisor = context.journal, context.checkouts.main, context.supervisor
    if decision.undo or decision.returns_to:
        prepare.bring_into_line(journal, checkout)
        unit = decision.standings[0].unit
        if decision.undo:
            await undo_work.take_back(journal, checkout, supervisor, checkout, unit, decision.undo)
        if decision.returns_to:
            await undo_work.return_to(journal, checkout, supervisor, unit, context.state.ticks[decision.returns_to])
    journal.append(ev.Decided(decision))


async def wrapped_up(context: Context, ending: Ending) -> Ending:
    """For a run that ends outside its loop. Its mission still leaves the files that scored best, if it can."""
    with suppress(EnvironmentProblem):
        while not ending.is_final and (last := context.mission.wrap_up(context.state, ending)):
            await follow(context, last)
            ending = last.ending or ending
    return ending


async def _hold(context: Context, gate: Gate, sleeper: pace.Sleeper, ticks: "_Ticks") -> None:
    """At an environment gate. The other lanes finish their ticks first."""
    run = context.run
    context.commands.take()
    if ticks.running:
        await ticks.wait_for_one()
    elif takeover.holds_the_loop(context, may_open_a_tick=False):
        await sleeper.rest()
    elif ending := environment_gate.ending(context, gate):
        environment_gate.give_up(context)
        ending = await wrapped_up(context, ending)
        exchange.at_the_end(context.journal, context.checkout, context.plan_cache)
        pace.end(context, ending)
    elif gate.id in run.answers or (run.rewind and not run.live):
        ticks.retry()
        context.checkout.is_prepared = False  # the user may have given their checkout what it lacked
        environment_gate.reread_settings(context)
        context.journal.append(ev.GateClosed(gate.id, Decision()))
        if run.resting:
            context.journal.append(ev.Woke())
    elif run.to_merge:
        await merge_now.carry_out(context)
    elif run.wait:
        context.journal.append(ev.WaitEnded())  # it is worked out anew after the gate
    elif context.supervisor.shared.waits:
        await sleeper.rest()
    else:
        context.journal.append(ev.RunnerLeft())


class _Ticks:
    """The live ticks. Without several lanes there is one at a time, and the runner simply waits for it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.running: set[asyncio.Task[None]] = set()
        self._left_open = list(context.run.live.values())  # by a runner that died, or by a problem
        self._afresh = self._has_probed = False

    def retry(self) -> None:
        self._left_open, self._afresh = list(self._context.run.live.values()), True

    async def take_up(self) -> None:
        while self._left_open:
            context = self._context.in_lane(self._left_open[0].lane)
            await prepare.before_tick(context.journal, context.checkout, context.supervisor)
            await tick.conclude(context, self._left_open.pop(0), afresh=self._afresh)

    async def start(self, picked: Picked) -> None:
        context = self._context.in_lane(picked.assignment.lane)
        if context.run.resting:
            context.journal.append(ev.Woke())
        picked = Picked(
            lanes.enter(context.journal, context.checkout, context.checkouts.main, picked.assignment), picked.choice
        )
        failure = await prepare.before_tick(context.journal, context.checkout, context.supervisor)
        if context.run.aborted_by:
            return
        if picked.assignment.needs_budget and not (failure or self._has_probed):
            await preflight.run(context.checkout, context.supervisor)
            self._has_probed = True
        if failure:
            context.journal.append(ev.Decided(Decision(ending=failure)))
        elif context.contract.lanes and context.contract.lanes.count > 1:
            self.running.add(asyncio.create_task(tick.run_tick(context, picked)))
            await asyncio.sleep(0)  # it is in the ledger before it first waits, so the next pick sees it
            self._collect()
        else:
            await tick.run_tick(context, picked)

    async def wait_for_one(self) -> None:
        if not self._collect():
            self._context.journal.rest_if_all_wait()
            run = self._context.run
            is_held = any(each.lands for each in run.standings.values()) and all(it.lane for it in run.live.values())
            await asyncio.wait(
                self.running, timeout=_WHILE_HELD if is_held else _REORIENT, return_when=asyncio.FIRST_COMPLETED
            )
            self._collect()

    async def cancel(self) -> None:
        for task in self.running:
            task.cancel()
        await asyncio.gather(*self.running, return_exceptions=True)

    def _collect(self) -> bool:
        done = {task for task in self.running if task.done()}
        for task in done:
            self.running.remove(task)  # if it has failed, `cancel` still collects the others
            task.result()
        return bool(done)


async def _next(context: Context) -> Pick:
    run = context.run
    conclusion = run_conclusion(run, None if run.verdict else context.mission.ending(context.state))
    return pick(context) if conclusion is RunNeeds.NEXT_TICK else await pace.conclude(context, conclusion)
