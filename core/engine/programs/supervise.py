"""Running one program to its end, within its time and its output cap."""

import os
import signal
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from loopboard.core.engine.programs import isolation as enclosing
from loopboard.core.engine.run.commands import attend
from loopboard.core.engine.run.context import Context
from loopboard.core.model import crew
from loopboard.core.model.contract import Contract
from loopboard.core.model.durations import format_duration
from loopboard.core.model.events import ProcessStarted
from loopboard.core.model.facts import WorkerEnd
from loopboard.core.model.state import Tick
from loopboard.core.process.sandbox import SandboxPaths
from loopboard.core.process.supervised import Exit, Program, Supervised
from loopboard.core.store import logs
from loopboard.core.store.home import LoopHome
from loopboard.core.workspace.git import clean_environment

Timeout = Callable[[], float]
POLL = 0.1
_QUIET_POLL, _QUIET_AFTER = 0.3, 2.0  # most of a worker's time is silence, and every look at it wakes the machine


@dataclass(frozen=True, slots=True)
class Stop:
    """Why a program was stopped. With no `end`, its own account of itself stands."""

    end: WorkerEnd | None
    why: str = ""


@dataclass(frozen=True, slots=True)
class ProgramSetup:
    """Where programs run, and who hears of them."""

    home: LoopHome
    target: Path
    env: dict[str, str]
    marker: str
    interruption: Callable[[], Stop | None] = lambda: None
    started: Callable[[str, str, Supervised], None] = lambda log, label, kept: None
    secrets: Collection[str] = ()
    enclose: Callable[[Program], AbstractContextManager[Program]] = nullcontext
    sandbox_paths: SandboxPaths = field(default_factory=SandboxPaths)
    finishes: bool = False  # it gets a moment to end by itself: git that is cut short leaves locks and half a checkout
    note: Callable[[str], None] = lambda text: None


def environment(contract: Contract) -> dict[str, str]:
    env = {name: value for name, value in clean_environment().items() if name not in _OURS}
    target, active = Path(contract.target), Path(env.get("VIRTUAL_ENV", "/"))
    if contract.worktree and active.is_relative_to(contract.origin):  # its editable install would test the wrong tree
        del env["VIRTUAL_ENV"]
        env["PATH"] = os.pathsep.join(
            entry for entry in env.get("PATH", "").split(os.pathsep) if Path(entry).parent != active
        )
    for choice in crew.everyone(contract).values():  # from checks too, or a worker's test could spend it
        env = {name: value for name, value in env.items() if name not in choice.withheld}
    venv = target / ".venv"
    if not env.get("VIRTUAL_ENV") and (venv / "bin").is_dir():
        env |= {"VIRTUAL_ENV": str(venv), "PATH": f"{venv / 'bin'}{os.pathsep}{env.get('PATH', os.defpath)}"}
    return env | {"PWD": str(target)}


_OURS = {f"LOOPBOARD_{name}" for name in ("RUN", "TICK", "UNIT", "ROLE", "PERSONA", "MODEL", "HOLD", "LANE")}


def site_for(context: Context, tick: Tick | None, *, bounded: bool = True) -> ProgramSetup:
    """`bounded` is false where the run's time limit must not cut the program short."""
    target = Path(context.contract.target)
    ours = {"LOOPBOARD_RUN": context.run.id} | ({"LOOPBOARD_UNIT": tick.unit} if tick else {})
    if context.contract.lanes:
        ours["LOOPBOARD_LANE"] = str(context.lane or 0)
    if tick and tick.number:
        ours["LOOPBOARD_TICK"] = str(tick.number)

    def interruption() -> Stop | None:
        attend(context)
        if context.run.aborted_by:
            return Stop(WorkerEnd.ABORTED, "the run was aborted")
        if bounded and context.time_left <= 0:
            return Stop(WorkerEnd.TIMED_OUT, "the run's time was up")
        return None

    def started(log: str, label: str, kept: Supervised) -> None:
        if tick:
            context.append(ProcessStarted(tick.id, log, kept.pid, kept.born, label))

    env = environment(context.contract) | ours
    enclose = partial(enclosing.enclosed, context, wrapped=True)
    return ProgramSetup(
        context.home, target, env, context.run.id, interruption, started, context.secrets, enclose, note=context.note
    )


async def supervise(
    site: ProgramSetup,
    program: Program,
    log: str,
    label: str,
    timeout: Callable[[], float],
    watch: Callable[[int], Stop | None] = lambda pid: None,
    before_the_end: Callable[[], None] = lambda: None,
) -> tuple[Exit, Stop | None]:
    """Returns only when the whole tree is gone. The timeout is asked for anew, since `extend` can raise it."""
    began = time.monotonic()
    outputs = [path for path in (program.out, program.err) if path]
    with site.enclose(program) as enclosed:
        kept = Supervised(enclosed, f"{site.marker}/{log}")
        stop = None
        try:
            site.started(log, label, kept)
            sizes, printed_at, poll = [0] * len(outputs), began, POLL
            while stop is None and not await kept.ended_within(poll):
                if sizes != (sizes := [logs.size(path) for path in outputs]):
                    printed_at = time.monotonic()
                poll = _QUIET_POLL if time.monotonic() - printed_at > _QUIET_AFTER else POLL
                if max(sizes) > logs.MOST_BYTES:
                    stop = Stop(WorkerEnd.CRASHED, f"it printed more than the limit of {logs.MOST_BYTES // 2**20} MiB")
                elif time.monotonic() - began >= timeout():
                    stop = Stop(WorkerEnd.TIMED_OUT, f"it timed out after {format_duration(timeout())}")
                else:
                    stop = site.interruption() or watch(kept.pid)
        finally:
            before_the_end()
            ended = await kept.close()
    for path in outputs:
        if logs.size(path) > logs.MOST_BYTES:
            os.truncate(path, logs.MOST_BYTES)
        logs.redact(path, site.secrets)
    if ended is None:
        return Exit(None, time.monotonic() - began), stop or Stop(WorkerEnd.CRASHED, "its keeper was killed")
    if ended.code is None:
        return ended, stop or Stop(WorkerEnd.CRASHED, "its keeper was told to stop")
    return ended, None  # it ended by itself, even if only just in time


async def run_program(
    site: ProgramSetup, argv: Sequence[str], log: str, label: str, timeout: Timeout, *, apart: bool = False
) -> tuple[int | None, float, str]:
    """Its exit code, its time, and what went wrong. `apart` keeps stderr out of the log."""
    home = site.home
    err = home.log(log, "err") if apart else None
    first = signal.SIGCONT if site.finishes else signal.SIGTERM  # the keeper waits after any other than SIGTERM
    program = Program(
        argv, site.target, site.env, home.log(log), home.log(log, "exit"), err, None, first, site.sandbox_paths
    )
    ended, stop = await supervise(site, program, log, label, timeout)
    return ended.code, ended.seconds, stop.why if stop else f"exit {ended.code}" if ended.code else ""


def shell(command: str) -> list[str]:
    return ["bash", "-o", "pipefail", "-c", command]
