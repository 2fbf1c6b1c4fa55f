"""Starting a worker, watching it, and recording how it ended and what it cost."""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from msgspec import structs

from loopboard.core.agents import adapter
from loopboard.core.agents.agent import Call, Reading, Stream
from loopboard.core.engine.programs import consent
from loopboard.core.engine.programs import isolation as enclosing
from loopboard.core.engine.programs.supervise import ProgramSetup, Stop, supervise
from loopboard.core.engine.run.context import Context
from loopboard.core.model import crew, rails, secrets, statements
from loopboard.core.model import events as ev
from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import Job, Role, Spend, WorkerEnd, WorkerResult
from loopboard.core.model.findings import Statement
from loopboard.core.model.paths import from_checkout_root
from loopboard.core.model.state import Tick, Worker
from loopboard.core.process import tree
from loopboard.core.process.consent_requests import ConsentRequests
from loopboard.core.process.sandbox import SandboxPaths
from loopboard.core.process.supervised import Exit, Program, read_exit
from loopboard.core.store import logs

LINGER = 10.0  # seconds that an agent may stay alive after its result
_BUSY = 0.02  # of a core; an idle Node process ticks over below this
_REREAD = 8 * 2**20


async def run_worker(
    context: Context,
    site: ProgramSetup,
    tick: Tick,
    job: Job,
    choice: AgentChoice,
    cwd: Path,
    patched: Callable[[], tuple[str, ...]] = tuple,
) -> WorkerResult:
    seat, home = job.seat or job.role, context.home
    tries = sum(worker.seat == seat for worker in tick.workers.values())
    name = f"{seat}-{tries + 1}" if tries else seat
    log = f"ticks/{tick.id}/{name}"
    home.log(log).parent.mkdir(parents=True, exist_ok=True)
    home.log(log, "prompt").write_bytes(job.prompt.encode(errors="replace"))
    with tempfile.TemporaryDirectory(dir=context.scratch, ignore_cleanup_errors=True) as folder:
        requests = ConsentRequests(Path(folder))
        ours = {"LOOPBOARD_ROLE": job.role, "PWD": str(cwd)} | (
            {"LOOPBOARD_PERSONA": job.persona} if job.persona else {}
        )
        env = consent.environment(context, requests, site.env | ours)
        writable = (requests.folder, *(context.snapshots.git_folders if job.role.writes else ()))
        call = Call(choice, job.role, rails.cost_left(context.run, tick), cwd, env, home.log(log, "files"), writable)
        launch = adapter(choice.name).launch(call)
        context.append(ev.WorkerStarted(tick.id, name, job.role, choice.name, log, choice.model, seat, job.persona))
        program = Program(
            launch.argv,
            cwd,
            {**env, **launch.env},
            out=home.log(log),
            record=home.log(log, "exit"),
            err=home.log(log, "err"),
            stdin=home.log(log, "prompt"),
            stop_signal=launch.stop_signal,
            sandbox_paths=_sandbox_paths(context, call, requests)
            if context.contract.chosen.sandbox
            else SandboxPaths(),
        )
        worker, asking = tick.workers[name], consent.Consent(context, tick, job.role, requests)
        watch = _Watch(context, tick, worker, asking)
        ended, stop = await supervise(
            site, program, log, name, lambda: context.contract.budget.tick_timeout + asking.waited, watch, requests.wake
        )
        asking.close(keep_gate=stop is not None and stop.end is WorkerEnd.CUT)
    # A small log is read again, because `> /dev/stdout` may have rewritten what was read live.
    reader = watch.reader if logs.size(program.out) > _REREAD else _Reader(context, worker)
    ended = Exit(ended.code, round(max(0.0, ended.seconds - asking.waited), 3))
    return _record(context, tick, worker, reader.read(final=True), ended, stop, patched())


def _sandbox_paths(context: Context, call: Call, requests: ConsentRequests) -> SandboxPaths:
    within = call.cwd.relative_to(context.scratch).parts[:1] if call.cwd.is_relative_to(context.scratch) else ()
    # A throwaway checkout borrows its objects, which outside git lie in the loop's own folder.
    borrowed = (context.snapshots.private / "objects",) if within and context.snapshots.private else ()
    ours = SandboxPaths(
        (requests.folder, *map(context.scratch.joinpath, within)), (call.folder, context.home.path / "shims", *borrowed)
    )
    return ours + enclosing.for_agent(call.choice.name, dict(call.env))


def recover_worker(context: Context, tick: Tick, worker: Worker) -> None:
    """Record a worker that outlived its runner, from what its keeper and its log say."""
    ended = read_exit(context.home.log(worker.log, "exit")) or Exit(None, 0.0)
    if not any(gate.tick == tick.id for gate in context.run.gates.values()):  # else it spent that time waiting
        context.worked_at_least(worker.began + ended.seconds)
    for suffix in ("out", "err"):
        logs.redact(context.home.log(worker.log, suffix), context.secrets)
    stream = _Reader(context, worker).read(final=True)
    # A worker that died of a signal most likely died of whatever killed the runner.
    finished = ended.code is not None and ended.code >= 0
    finished = finished or stream.result(None).end is WorkerEnd.FINISHED
    _record(context, tick, worker, stream, ended, None if finished else Stop(WorkerEnd.CUT, "its runner died"))


def final_message(context: Context, worker: Worker) -> str:
    return _cleaned(context, _Reader(context, worker).read(final=True).message())


def _cleaned(context: Context, message: str) -> str:
    return from_checkout_root(secrets.mask(message, context.secrets))


def _statement(context: Context, stream: Stream) -> Statement:
    """Models like to end a check in `&& echo OK || echo FAIL`, which would prove anything."""
    from loopboard.core.formats.spec_criteria import able_to_fail

    said = statements.statement(_cleaned(context, stream.message()))
    criteria = (structs.replace(each, check=each.check and able_to_fail(each.check)) for each in said.criteria)
    return structs.replace(said, criteria=tuple(criteria))


def _record(
    context: Context,
    tick: Tick,
    worker: Worker,
    stream: Stream,
    ended: Exit,
    stop: Stop | None,
    patched: tuple[str, ...] = (),
) -> WorkerResult:
    result = stream.result(ended.code)
    said = {
        name: secrets.mask(getattr(result, name), context.secrets)
        for name in ("action", "delta", "words", "claim_text")
    }
    result = structs.replace(result, seconds=ended.seconds, patched=patched, **said)
    if not worker.role.writes and worker.role is not Role.CRITIC:
        result = structs.replace(result, statement=_statement(context, stream))
    if stop and stop.end:
        result = structs.replace(result, end=stop.end, words=stop.why, verdict=None)
    was_killed = ended.code is None or ended.code < 0
    if was_killed and result.spend.usd is None and context.home.log(worker.log).exists():
        costs = [other.cost for other in context.run.ticks if other.cost is not None and other is not tick]
        if not worker.role.writes:  # one of several, so a whole tick would be too much
            peers = (each for other in context.run.ticks for each in other.workers.values() if each.role is worker.role)
            costs = [each.spend.usd for each in peers if each.spend.usd is not None] or costs
        if costs:
            result = structs.replace(result, spend=structs.replace(result.spend, usd=max(costs), estimated=True))
    context.append(ev.WorkerExited(tick.id, worker.id, result))
    return result


class _Reader:
    def __init__(self, context: Context, worker: Worker) -> None:
        prompt = context.home.log(worker.log, "prompt")
        known = crew.everyone(context.contract).get(worker.agent) or AgentChoice(worker.agent)
        choice, prices = structs.replace(known, model=worker.model), context.contract.chosen.prices
        reading = Reading(choice, logs.head(prompt, logs.size(prompt)), prices, worker.started_at, os.environ)
        self._stream = adapter(worker.agent).stream(reading)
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

    def __init__(self, context: Context, tick: Tick, worker: Worker, asking: consent.Consent) -> None:
        self.reader = _Reader(context, worker)
        self._context, self._tick, self._worker, self._asking = context, tick, worker, asking
        self._outputs = [context.home.log(worker.log, suffix) for suffix in ("out", "err")]
        self._printed = 0
        self._cpu = 0.0
        self._stirred = self._sampled = self._costed = time.monotonic()
        self._concluded: float | None = None

    def __call__(self, keeper: int) -> Stop | None:
        now, stream = time.monotonic(), self.reader.read()
        if (stop := self._asking.attend(keeper)) or self._asking.holds:
            self._stirred = now
            return stop or self._overspent(stream.spend(), now)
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
