"""`services:` are programs that the checks need, such as a dev server. Each tree with checks has its own set.

They start before a check, and again whenever the files have changed, since most do not reload. One that does
not start or does not last is an environment problem, unless the caller finds that the files are to blame.
"""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace

from loopboard.core.engine.programs.setup import ProgramSetup, Stop
from loopboard.core.engine.programs.supervise import run_program, shell
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.environment import EnvironmentProblem, quoted
from loopboard.core.model.durations import format_duration
from loopboard.core.model.options import Service
from loopboard.core.model.text import one_line
from loopboard.core.store import logs
from loopboard.core.store.home import service_log

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0  # seconds between tries of `ready`
# Such a `ready` may pass on what an earlier start has left.
_ONLY_READS_FILES = re.compile(r"\s*(?:test|\[|true|grep|ls|cat|sleep)(?:\s(?:[^|$`;&]|\$[\w{])*)?$")
_TO_BE_REPORTED = 0.5  # seconds


class _Running:
    def __init__(self, service: Service, setup: ProgramSetup, log: str) -> None:
        self.service, self.log, self._home = service, log, setup.home
        self.is_ready = self.is_queued = False
        self._stop: Stop | None = None
        # It lasts through rests and answers, so it leaves the user's commands to the steps.
        own = replace(setup, interruption=lambda: self._stop, queued=self._queued)
        self.task = asyncio.create_task(run_program(own, shell(service.run), log, service.run, lambda: float("inf")))

    def _queued(self, log: str, waits: bool) -> None:
        self.is_queued = waits

    async def end(self) -> None:
        self._stop = Stop(None)
        await asyncio.wait([self.task])

    def problem(self, what: str, remedy: str) -> EnvironmentProblem:
        output = quoted(logs.tail(self._home.log(self.log), 2000))
        return EnvironmentProblem(
            f"The service `{one_line(self.service.run)}` {what}. Its last output: {output}", remedy
        )

    def death(self) -> EnvironmentProblem:
        code, _, remark = self.task.result()
        what = f"ended{'' if self.is_ready else ' before it was ready'} ({remark or 'exit 0'})"
        if code == 0:
            return self.problem(what, "It must stay in the foreground: take out any `&` or `-d` under `services:`.")
        return self.problem(what, "Fix what stopped it, or `services:` in loopboard.yaml.")


class Services:
    def __init__(self, setup_in: Callable[[Checkout], ProgramSetup]) -> None:
        self._setup_in = setup_in
        self._sets: dict[int, list[_Running]] = {}  # by lane; 0 is the run's own tree
        self._served: dict[int, str] = {}  # the files that each set started on
        self._left_out: dict[int, object] = {}  # as of its last check, since a service may write there itself

    async def require(self, checkout: Checkout, checks: ProgramSetup) -> None:
        """Returns when the tree's services are ready, or when the checks that they are for are interrupted."""
        wanted, lane = checkout.contract.chosen.services, checkout.lane or 0
        if not (wanted or lane in self._sets):
            return
        now = checkout.snapshots.take(None).tree
        changed = checkout.snapshots.changes(self._served.get(lane, now), now)
        is_stale = not all(map(checkout.contract.is_bookkeeping, changed))
        is_stale |= self._left_out.get(lane) != checkout.stamp_of_left_out()
        if is_stale or tuple(each.service for each in self._sets.get(lane, ()) if each.is_ready) != wanted:
            await self.end(lane)
            self._served[lane] = now
            setup = replace(self._setup_in(checkout), interruption=checks.interruption)
            try:
                for number, service in enumerate(wanted, 1):  # a later one may need an earlier one
                    if not setup.interruption():
                        await self._start(service, setup, lane, number, checkout.contract.budget.check_timeout)
            except EnvironmentProblem:
                await self.end(lane)
                raise
        await self.require_alive(checkout)

    async def require_alive(self, checkout: Checkout, *, suspected: bool = False) -> None:
        """A check that lost its service says nothing about the work. The next `require` starts the set again.

        After a red check it is `suspected`: a check can see a server go before its keeper has reported that.
        """
        lane = checkout.lane or 0
        if suspected and (tasks := [each.task for each in self._sets.get(lane, ())]):
            await asyncio.wait(tasks, timeout=_TO_BE_REPORTED, return_when=asyncio.FIRST_COMPLETED)
        if dead := next((each for each in self._sets.get(lane, ()) if each.task.done()), None):
            await self.end(lane)
            raise dead.death()
        if lane in self._sets:
            self._left_out[lane] = checkout.stamp_of_left_out()

    async def close(self) -> None:
        await asyncio.gather(*map(self.end, list(self._sets)))

    async def end(self, lane: int) -> None:
        for each in reversed(self._sets.pop(lane, [])):
            await each.end()

    async def _start(self, service: Service, setup: ProgramSetup, lane: int, number: int, timeout: float) -> None:
        log, deadline = service_log(lane, number), setup.clock.monotonic() + timeout

        async def is_ready() -> bool:
            if service.ready is None:
                return True
            left = max(_LONGEST_PAUSE, deadline - setup.clock.monotonic())
            return (await run_program(setup, shell(service.ready), f"{log}-ready", service.ready, lambda: left))[0] == 0

        if service.ready and not _ONLY_READS_FILES.match(service.ready) and await is_ready():
            cause = f"`{one_line(service.ready)}` passes before its service has started, so another program answers."
            raise EnvironmentProblem(
                cause, "Stop that one, or give the service a port of its own with $LOOPBOARD_LANE."
            )
        running = _Running(service, setup, log)
        self._sets.setdefault(lane, []).append(running)
        await asyncio.wait([running.task], timeout=_FIRST_PAUSE)
        pause = _FIRST_PAUSE
        while not (running.task.done() or await is_ready()):
            if setup.interruption():
                return
            if running.is_queued:
                deadline = setup.clock.monotonic() + timeout
            elif setup.clock.monotonic() >= deadline:
                said = quoted(logs.tail(setup.home.log(f"{log}-ready"), 2000))
                what = f"was not ready after {format_duration(timeout)}"
                remedy = "Fix it or `services:` in loopboard.yaml, or raise --check-timeout."
                raise running.problem(what, f"`{one_line(service.ready or '')}` kept failing: {said} {remedy}")
            await asyncio.wait([running.task], timeout=pause)
            pause = min(_LONGEST_PAUSE, pause * 1.5)
        if running.task.done():
            raise running.death()
        running.is_ready = True
