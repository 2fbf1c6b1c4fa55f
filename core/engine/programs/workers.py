"""Starting a worker, watching it, and recording how it ended and what it cost."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs

from loopboard.core.agents import adapter
from loopboard.core.agents.agent import Call, Reading, Stream
from loopboard.core.engine.programs import consent, designer, isolation, launcher
from loopboard.core.engine.programs.setup import ProgramSetup, Stop
from loopboard.core.engine.programs.supervise import supervise
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.engine.run.known_secrets import learn_from_tree
from loopboard.core.missions import remembered
from loopboard.core.model import answers, citations, crew, memory, rails, statements
from loopboard.core.model import events as ev
from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import Job, Role, Spend, WorkerEnd, WorkerResult
from loopboard.core.model.findings import Statement
from loopboard.core.model.ownership import WORKER_ACTION
from loopboard.core.model.paths import from_checkout_root, relocate
from loopboard.core.model.state import Tick, Worker
from loopboard.core.process import shims, tree
from loopboard.core.process.consent_requests import ConsentRequests
from loopboard.core.process.sandbox import SandboxPaths
from loopboard.core.process.supervised import Exit, Program, read_exit
from loopboard.core.store import logs

LINGER = 10.0  # seconds that an agent may stay alive after its result
_BUSY = 0.02  # of a core; an idle Node process ticks over below this
_REREAD = 8 * 2**20


async def run_worker(
    journal: Journal,
    checkout: Checkout,
    setup: ProgramSetup,
    tick: Tick,
    job: Job,
    choice: AgentChoice,
    cwd: Path,
    patched: Callable[[], tuple[str, ...]] = tuple,
) -> WorkerResult:
    seat, home = job.seat or job.role, journal.home
    tries = sum(worker.seat == seat for worker in tick.workers.values())
    name = f"{seat}-{tries + 1}" if tries else seat
    log = f"ticks/{tick.id}/{name}"
    home.log(log).parent.mkdir(parents=True, exist_ok=True)
    prompt = journal.for_a_worker(remembered.completed(journal.state, tick, job))
    if job.role.writes and checkout.contract.is_apart:  # a plan may name files by their full paths
        prompt = relocate(prompt, checkout.contract.origin, checkout.contract.root)
    home.log(log, "prompt").write_bytes(prompt.encode(errors="replace"))
    with tempfile.TemporaryDirectory(dir=setup.scratch.path, ignore_cleanup_errors=True) as folder:
        requests = ConsentRequests(Path(folder))
        ours = {"LOOPBOARD_ROLE": job.role, "PWD": str(cwd), "GIT_REFLOG_ACTION": WORKER_ACTION} | (
            {"LOOPBOARD_PERSONA": job.persona} if job.persona else {}
        )
        env = consent.environment(checkout, setup, requests, setup.env | ours)
        writable = (requests.folder, *(checkout.snapshots.git_folders if job.role.writes else ()))
        call = Call(choice, job.role, rails.cost_left(journal.run, tick), cwd, env, home.log(log, "files"), writable)
        launch = adapter(choice).launch(replace(call, allowed_tools=checkout.contract.chosen.allow_tool))
        who, question = (choice.model, seat, job.persona, choice.acp), remembered.question(journal.state, tick, job)
        journal.append(ev.WorkerStarted(tick.id, name, job.role, choice.name, log, *who, question))
        program = Program(
            launch.argv,
            cwd,
            {**env, **launch.env},
            out=home.log(log),
            record=home.log(log, "exit"),
            err=home.log(log, "err"),
            stdin=home.log(log, "prompt"),
            stop_signal=launch.stop_signal,
            client=launch.client,
            sandbox_paths=_sandbox_paths(journal, checkout, setup.scratch.path, call, requests)
            if checkout.contract.chosen.sandbox
            else SandboxPaths(),
        )
        worker, asking = (
            tick.workers[name],
            consent.Consent(journal, checkout, tick, job.role, requests, setup.shared),
        )
        watch = _Watch(journal, tick, worker, asking)
        ended, stop = await supervise(
            replace(setup, interruption=lambda: setup.interruption() or _wanted_by_user(journal, tick, job)),
            program,
            log,
            name,
            lambda: checkout.contract.budget.tick_timeout + asking.waited,
            watch,
            requests.wake,
        )
        asking.close(keep_gate=stop is not None and stop.end is WorkerEnd.CUT)
        merged = (requests.folder / shims.MERGED).exists()
    logs.redact(home.log(log, "prompt"), journal.secrets)  # as its echo in the log now is
    if job.role.writes and learn_from_tree(journal.secrets, checkout.secret_files):
        for suffix in ("out", "err"):
            logs.redact(home.log(log, suffix), journal.secrets)
    # A small log is read again, because `> /dev/stdout` may have rewritten what was read live.
    reader = watch.reader if logs.size(program.out) > _REREAD else _Reader(journal, worker)
    ended = Exit(ended.code, round(max(0.0, ended.seconds - asking.waited), 3))
    writes = reader.read(final=True).writes.result(str(cwd)) if job.role.writes else None
    facts = {"patched": patched(), "writes": writes, "merged": merged}
    result = _record(journal, checkout, tick, worker, reader.read(final=True), ended, stop, **facts)
    await launcher.must_try_again(setup, job.role.value, stop, home.log(log, "err"))  # the loop starts the next worker
    return result


def _wanted_by_user(journal: Journal, tick: Tick, job: Job) -> Stop | None:
    is_wanted = job.role.writes and journal.run.is_users_turn(tick.unit)
    return Stop(WorkerEnd.TAKEN_OVER, "you took over") if is_wanted else None


def _sandbox_paths(
    journal: Journal, checkout: Checkout, scratch: Path, call: Call, requests: ConsentRequests
) -> SandboxPaths:
    within = call.cwd.relative_to(scratch).parts[:1] if call.cwd.is_relative_to(scratch) else ()
    # A throwaway checkout borrows its objects, which outside git lie in the loop's own folder.
    borrowed = (checkout.snapshots.private / "objects",) if within and checkout.snapshots.private else ()
    ours = SandboxPaths(
        (requests.folder, *map(scratch.joinpath, within)), (call.folder, journal.home.path / "shims", *borrowed)
    )
    return ours + isolation.for_agent(call.choice.name, dict(call.env))


def recover_worker(journal: Journal, checkout: Checkout, tick: Tick, worker: Worker) -> None:
    """Record a worker that outlived its runner, from what its keeper and its log say."""
    ended = read_exit(journal.home.log(worker.log, "exit")) or Exit(None, 0.0)
    if not any(gate.tick == tick.id for gate in journal.run.gates.values()):  # else it spent that time waiting
        journal.work_clock.advance_to(worker.began + ended.seconds)
    for suffix in ("prompt", "out", "err"):
        logs.redact(journal.home.log(worker.log, suffix), journal.secrets)
    stream = _Reader(journal, worker).read(final=True)
    # A worker that died of a signal most likely died of whatever killed the runner.
    finished = ended.code is not None and ended.code >= 0
    finished = finished or stream.result(None).end is WorkerEnd.FINISHED
    stop = None if finished else Stop(WorkerEnd.CUT, "its runner died")
    _record(journal, checkout, tick, worker, stream, ended, stop)


def final_message(journal: Journal, worker: Worker) -> str:
    return journal.secrets.mask(_cleaned(_Reader(journal, worker).read(final=True).message()))


def _cleaned(message: str) -> str:
    return from_checkout_root(answers.without_cost(message))


def _statement(stream: Stream) -> Statement:
    """Models like to end a check in `&& echo OK || echo FAIL`, which would prove anything."""
    from loopboard.core.formats.spec_criteria import able_to_fail

    said = statements.statement(_cleaned(stream.message()))
    criteria = (structs.replace(each, check=each.check and able_to_fail(each.check)) for each in said.criteria)
    return structs.replace(said, criteria=tuple(criteria))


def _citations(checkout: Checkout, tree: str, stream: Stream) -> tuple[str, ...]:
    snapshots = checkout.snapshots
    return citations.existing(_cleaned(stream.message()), snapshots.names(tree), partial(snapshots.content, tree))


def _record(
    journal: Journal,
    checkout: Checkout,
    tick: Tick,
    worker: Worker,
    stream: Stream,
    ended: Exit,
    stop: Stop | None,
    **facts: object,
) -> WorkerResult:
    result = stream.result(ended.code)
    result = structs.replace(result, seconds=ended.seconds, **facts)
    if worker.role.writes:
        message = stream.message()
        result = structs.replace(result, lessons=memory.lessons_in(message), caveats=memory.caveats_in(message))
    elif worker.role is Role.DESIGN:
        result = structs.replace(result, drafts=designer.kept(journal, tick))
    elif worker.role not in (Role.CRITIC, Role.PLAN, Role.CHALLENGE):
        result = structs.replace(result, statement=_statement(stream))
    if worker.role in (Role.JUDGE, Role.CRITIC) and tick.seen:
        result = structs.replace(result, cites=_citations(checkout, tick.seen.after.tree, stream))
    if stop and stop.end:
        result = structs.replace(result, end=stop.end, words=stop.why, verdict=None)
    was_killed = ended.code is None or ended.code < 0 or (result.end is WorkerEnd.LOST and ended.seconds > 1)
    if was_killed and result.spend.usd is None and journal.home.log(worker.log).exists():
        costs = [other.cost for other in journal.run.ticks if other.cost is not None and other is not tick]
        if not worker.role.writes:  # one of several, so a whole tick would be too much
            peers = (each for other in journal.run.ticks for each in other.workers.values() if each.role is worker.role)
            costs = [each.spend.usd for each in peers if each.spend.usd is not None] or costs
        if costs:
            result = structs.replace(result, spend=structs.replace(result.spend, usd=max(costs), estimated=True))
    journal.append(ev.WorkerExited(tick.id, worker.id, result))
    return result


class _Reader:
    def __init__(self, journal: Journal, worker: Worker) -> None:
        prompt = journal.home.log(worker.log, "prompt")
        known = crew.everyone(journal.run.contract).get(worker.agent) or worker.choice
        choice, prices = structs.replace(known, model=worker.model, acp=worker.acp), journal.run.contract.chosen.prices
        reading = Reading(choice, logs.head(prompt, logs.size(prompt)), prices, worker.started_at, os.environ)
        self._stream = adapter(choice).stream(reading)
        self._errors = logs.Follower(journal.home.log(worker.log, "err"))
        self._follower = logs.Follower(journal.home.log(worker.log))

    def read(self, *, final: bool = False) -> Stream:
        for lines in self._follower.chunks(final=final):
            self._stream.feed(lines)
        for lines in self._errors.chunks(final=final):
            self._stream.feed_errors(lines)
        return self._stream


class _Watch:
    """Looks at a live worker, and says when it must be stopped."""

    def __init__(self, journal: Journal, tick: Tick, worker: Worker, asking: consent.Consent) -> None:
        self.reader = _Reader(journal, worker)
        self._journal, self._tick, self._worker, self._asking = journal, tick, worker, asking
        self._outputs = [journal.home.log(worker.log, suffix) for suffix in ("out", "err")]
        self._printed = 0
        self._cpu = 0.0
        self._active_at = self._sampled = self._costed = 0.0  # from the first look, which follows any queue
        self._concluded: float | None = None

    def __call__(self, keeper: int) -> Stop | None:
        now, stream = self._journal.clock.monotonic(), self.reader.read()
        if not self._sampled:
            self._active_at = self._sampled = self._costed = now
        if (stop := self._asking.poll(keeper)) or self._asking.holds:
            self._active_at = now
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
            self._journal.append(ev.SpendSeen(self._tick.id, self._worker.id, spend))
        if spend.usd and rails.cost_left(self._journal.run, self._tick) < 0:
            return Stop(WorkerEnd.OVER_BUDGET, "it went over the cost cap")
        return None

    def _idle(self, keeper: int, now: float) -> Stop | None:
        limit = self._journal.run.contract.budget.idle_timeout
        printed = sum(map(logs.size, self._outputs))
        if printed != self._printed:
            self._printed, self._active_at = printed, now
        if now - max(self._sampled, self._active_at) >= min(5.0, limit / 4):  # it walks every process, so seldom
            cpu = tree.usage(keeper).cpu_seconds
            if abs(cpu - self._cpu) > _BUSY * (now - self._sampled):
                self._active_at = now
            self._cpu, self._sampled = cpu, now
        if now - self._active_at < limit:
            return None
        return Stop(WorkerEnd.TIMED_OUT, f"it printed nothing and used no CPU for {format_duration(limit)}")
