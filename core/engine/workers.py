"""Starting a worker, watching it, and recording how it ended and what it cost."""

import os
import time
from pathlib import Path

from msgspec import structs

from loopboard.core.agents import AGENTS
from loopboard.core.agents.agent import Call, Reading, Stream
from loopboard.core.engine.context import Context
from loopboard.core.engine.supervise import Site, Stop, supervise
from loopboard.core.model import events as ev
from loopboard.core.model import rails
from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import Job, Spend, WorkerEnd, WorkerResult
from loopboard.core.model.state import Tick, Worker
from loopboard.core.process import tree
from loopboard.core.process.kept import Exit, Program, read_exit
from loopboard.core.store import logs

LINGER = 10.0  # seconds that an agent may stay alive after its result
_BUSY = 0.02  # of a core; an idle Node process ticks over below this
_REREAD = 8 * 2**20


async def run_worker(context: Context, site: Site, tick: Tick, name: str, job: Job, cwd: Path) -> WorkerResult:
    choice, home, log = context.contract.agent, context.home, f"ticks/{tick.id}/{name}"
    assert choice
    launch = AGENTS[choice.name].launch(
        Call(choice, job.role, rails.cost_left(context.run, tick), cwd, site.env, home.log(log, "files"))
    )
    home.log(log).parent.mkdir(parents=True, exist_ok=True)
    home.log(log, "prompt").write_bytes(job.prompt.encode(errors="replace"))
    context.append(ev.WorkerStarted(tick.id, name, job.role, choice.name, log))
    program = Program(
        launch.argv,
        cwd,
        {**site.env, **launch.env, "LOOPBOARD_ROLE": job.role, "PWD": str(cwd)},
        out=home.log(log),
        record=home.log(log, "exit"),
        err=home.log(log, "err"),
        stdin=home.log(log, "prompt"),
        stop_signal=launch.stop_signal,
    )
    worker = tick.workers[name]
    watch = _Watch(context, tick, worker)
    ended, stop = await supervise(site, program, log, name, lambda: context.contract.budget.tick_timeout, watch)
    # A small log is read again, because `> /dev/stdout` may have rewritten what was read live.
    reader = watch.reader if logs.size(program.out) > _REREAD else _Reader(context, worker)
    return _record(context, tick, worker, reader.read(final=True), ended, stop)


def recover_worker(context: Context, tick: Tick, worker: Worker) -> None:
    """Record a worker that outlived its runner, from what its keeper and its log say."""
    ended = read_exit(context.home.log(worker.log, "exit")) or Exit(None, 0.0)
    context.worked_at_least(worker.began + ended.seconds)
    stream = _Reader(context, worker).read(final=True)
    # A worker that died of a signal most likely died of whatever killed the runner.
    finished = ended.code is not None and ended.code >= 0
    finished = finished or stream.result(None).end is WorkerEnd.FINISHED
    _record(context, tick, worker, stream, ended, None if finished else Stop(WorkerEnd.CUT, "its runner died"))


def final_message(context: Context, worker: Worker) -> str:
    return _Reader(context, worker).read(final=True).message()


def _record(
    context: Context, tick: Tick, worker: Worker, stream: Stream, ended: Exit, stop: Stop | None
) -> WorkerResult:
    result = stream.result(ended.code)
    result = structs.replace(result, seconds=ended.seconds)
    if stop and stop.end:
        result = structs.replace(result, end=stop.end, words=stop.why, verdict=None)
    was_killed = ended.code is None or ended.code < 0
    if was_killed and result.spend.usd is None and context.home.log(worker.log).exists():
        costs = [other.cost for other in context.run.ticks if other.cost is not None and other is not tick]
        if costs:
            result = structs.replace(result, spend=structs.replace(result.spend, usd=max(costs), estimated=True))
    context.append(ev.WorkerExited(tick.id, worker.id, result))
    return result


class _Reader:
    def __init__(self, context: Context, worker: Worker) -> None:
        prompt = context.home.log(worker.log, "prompt")
        assert context.contract.agent
        reading = Reading(context.contract.agent, logs.head(prompt, logs.size(prompt)), {}, time.time(), os.environ)
        self._stream = AGENTS[worker.agent].stream(reading)
        self._errors = logs.Follower(context.home.log(worker.log, "err"))
        self._follower = logs.Follower(context.home.log(worker.log))

    def read(self, *, final: bool = False) -> Stream:
        for lines in self._follower.chunks(final=final):
            self._stream.feed(lines)
        for lines in self._errors.chunks(final=final):
            self._stream.feed_errors(lines)
        return self._stream


class _Watch:
    """Looks at a live worker, and says when it must be stopped."""

    def __init__(self, context: Context, tick: Tick, worker: Worker) -> None:
        self.reader = _Reader(context, worker)
        self._context, self._tick, self._worker = context, tick, worker
        self._outputs = [context.home.log(worker.log, suffix) for suffix in ("out", "err")]
        self._printed = 0
        self._cpu = 0.0
        self._stirred = self._sampled = self._costed = time.monotonic()
        self._concluded: float | None = None

    def __call__(self, keeper: int) -> Stop | None:
        now, stream = time.monotonic(), self.reader.read()
        self._concluded = (self._concluded or now) if stream.concluded else None
        if stream.hopeless or (self._concluded and now - self._concluded > LINGER):
            return Stop(None)
        return self._overspent(stream.spend(), now) or self._idle(keeper, now)

    def _overspent(self, spend: Spend, now: float) -> Stop | None:
        if now - self._costed < 1.0 or self._concluded:
            return None
        self._costed = now
        if spend.usd is not None and spend.usd != self._worker.spend.usd:
            self._context.append(ev.SpendSeen(self._tick.id, self._worker.id, spend))
        if spend.usd and rails.cost_left(self._context.run, self._tick) < 0:
            return Stop(WorkerEnd.OVER_BUDGET, "it went over the cost cap")
        return None

    def _idle(self, keeper: int, now: float) -> Stop | None:
        limit = self._context.contract.budget.idle_timeout
        printed = sum(map(logs.size, self._outputs))
        if printed != self._printed:
            self._printed, self._stirred = printed, now
        if now - max(self._sampled, self._stirred) >= min(5.0, limit / 4):  # it walks every process, so seldom
            cpu = tree.usage(keeper).cpu_seconds
            if abs(cpu - self._cpu) > _BUSY * (now - self._sampled):
                self._stirred = now
            self._cpu, self._sampled = cpu, now
        if now - self._stirred < limit:
            return None
        return Stop(WorkerEnd.TIMED_OUT, f"it printed nothing and used no CPU for {format_duration(limit)}")
