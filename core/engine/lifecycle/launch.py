"""Starting a runner: in this process, or in a detached one that outlives the terminal."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack, ExitStack, suppress
from pathlib import Path

import msgspec

from loopboard.core.engine.lifecycle import build_plan
from loopboard.core.engine.lifecycle.open_run import Start, open_run
from loopboard.core.engine.programs.notifications import Notifier
from loopboard.core.engine.steps.context import Context
from loopboard.core.engine.steps.loop import drive
from loopboard.core.engine.steps.record import Refused
from loopboard.core.model import events as ev
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import RunStatus
from loopboard.core.model.state import LoopState
from loopboard.core.process.awake import Awake
from loopboard.core.store import registry
from loopboard.core.store.home import LoopHome
from loopboard.core.store.ledger import Listener

_RESERVE = 2**18  # bytes; random, since a file system may compress
_FIRST_CHECK = 2.0  # how long `--detach` waits to learn whether the checks can start at all


class RunnerFailed(Exception):
    """The runner had to stop. Its run is not lost, and the same command resumes it."""

    def __init__(self, home: LoopHome, why: str) -> None:
        kept = "The run is interrupted, not lost: the same command resumes it."
        gone = (
            f"The loop's folder {home.path} was deleted, or moved with its ledger. Look at your tests, then run again."
        )
        super().__init__(f"{why}\n  {kept if home.ledger.exists() else gone}")
        self.home = home


class _Reply(msgspec.Struct):
    home: str | None = None
    cause: str = ""
    remedy: str = ""
    file: str | None = None
    line: int | None = None


def foreground(
    start: Start, listener: Listener | None = None, opened: Callable[[Context], None] | None = None
) -> LoopHome:
    return asyncio.run(_run(start, listener, opened))


async def _run(start: Start, listener: Listener | None, opened: Callable[[Context], None] | None) -> LoopHome:
    context: Context | None = None
    notifier: Notifier | None = None
    awake, early = Awake(), list[int]()

    def on_signal(number: int, _: object) -> None:
        early.append(number)
        if context:
            context.commands.signal = early[0]

    def listen(event: ev.Event, state: LoopState) -> None:
        if listener:
            listener(event, state)
        if notifier and state.runs:
            notifier.listen(event)
            run = state.run  # a timer must be able to fire, but a gate or a file can wait for the morning
            awake.keep(not (run.resting or run.ending) or bool(run.wait and not (run.wait.watches or run.paused)))

    async with AsyncExitStack() as whole:
        for number in (signal.SIGINT, signal.SIGTERM):
            whole.callback(signal.signal, number, signal.signal(number, on_signal))
        whole.callback(awake.keep, False)
        with ExitStack() as held:
            context = await open_run(start, held, listen)
            context.commands.signal = early[0] if early else None
            held.callback(context.supervisor.scratch.clear)
            with suppress(OSError):
                context.journal.home.reserve.write_bytes(os.urandom(_RESERVE))
            registry.register(context.journal.home, context.contract.origin)
            notifier = Notifier(context.journal, context.host.start_program)
            whole.push_async_callback(notifier.close)
            try:
                if opened:
                    opened(context)
                await notifier.start()
                await drive(context, wait=start.wait)
                while context.run.to_build:
                    context = build_plan.begin(context, held)
                    await drive(context, wait=start.wait)
            except Refused:
                raise
            except (BadInput, OSError) as error:
                why = f"The runner had to stop: {' '.join(str(error).split())}"
                notifier.send("end", RunStatus.INTERRUPTED, why)
                with suppress(OSError, BadInput):
                    context.journal.note(why)
                raise RunnerFailed(context.journal.home, str(error)) from None
    return context.journal.home


def detached(start: Start) -> LoopHome:
    """Returns once the run has begun. Bad input is raised here, as it would be in the foreground."""
    # -P keeps the project's own files off the import path.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    out, err = process.communicate(msgspec.json.encode(start))
    try:
        reply = msgspec.json.decode(out, type=_Reply)
    except msgspec.DecodeError:
        cause = f"the runner did not start: {err.decode(errors='replace').strip()[-500:]}"
        raise BadInput(cause, "Run it with --headless to see why.") from None
    if reply.home is None:
        raise BadInput(reply.cause, reply.remedy, file=reply.file, line=reply.line)
    return LoopHome(Path(reply.home))


class _Handshake:
    """The detached runner's one message to the command that started it."""

    def __init__(self) -> None:
        self._home: LoopHome | None = None
        self._sent = False

    def opened(self, context: Context) -> None:
        self._home = context.journal.home
        asyncio.get_running_loop().call_later(0 if context.run.ticks else _FIRST_CHECK, self.succeed)

    def listen(self, event: ev.Event, _: LoopState) -> None:
        if isinstance(event, ev.TickRecorded):
            self.succeed()

    def succeed(self) -> None:
        if self._home:
            self.send(_Reply(str(self._home.path)))

    def send(self, reply: _Reply) -> None:
        if self._sent:
            return
        self._sent = True
        with suppress(BrokenPipeError):
            os.write(1, msgspec.json.encode(reply))
        with open(self._home.path / "runner.log" if self._home else os.devnull, "ab") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)


def _serve() -> None:
    start = msgspec.json.decode(sys.stdin.buffer.read(), type=Start)
    if os.fork():  # so that the runner is nobody's child, and leaves no zombie in a board
        os._exit(0)
    handshake = _Handshake()
    try:
        foreground(start, handshake.listen, handshake.opened)
    except BadInput as error:
        handshake.send(_Reply(None, error.cause, error.remedy, error.file, error.line))
    except RunnerFailed as error:
        handshake.send(_Reply(None, str(error)))
    handshake.succeed()


if __name__ == "__main__":
    _serve()
