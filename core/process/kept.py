"""A program that runs under a keeper, as the runner sees it."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from loopboard.core.process import tree
from loopboard.core.process.sandbox import Walls

_KEEPER = str(Path(__file__).with_name("keeper.py"))


@dataclass(frozen=True, slots=True)
class Program:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    out: Path
    record: Path  # where the keeper says how it ended
    err: Path | None = None  # None joins it with `out`
    stdin: Path | None = None
    stop_signal: int = signal.SIGTERM
    walls: Walls = field(default_factory=Walls)  # what it needs besides its tree, if there is a sandbox


@dataclass(frozen=True, slots=True)
class Exit:
    code: int | None  # None if it was stopped; negative for a signal
    seconds: float


def read_exit(record: Path) -> Exit | None:
    try:
        code, seconds = record.read_text().split()
        return Exit(None if code == "stopped" else int(code), float(seconds))
    except (OSError, ValueError):
        return None


class Kept:
    """Output goes straight to files, so nothing waits on a pipe that a stray process holds open."""

    def __init__(self, program: Program, marker: str) -> None:
        self._program, self._marker = program, marker
        program.out.parent.mkdir(parents=True, exist_ok=True)
        program.record.unlink(missing_ok=True)
        pipe, self._pipe = os.pipe()
        self._alive, alive = os.pipe()
        import_path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path if entry)
        settings = [str(pipe), str(alive), str(program.record), str(int(program.stop_signal)), import_path]
        with ExitStack() as files:
            files.callback(os.close, pipe)
            files.callback(os.close, alive)
            out = files.enter_context(open(_emptied(program.out), "ab"))
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", _KEEPER, *settings, *program.argv],
                cwd=program.cwd,
                env={**program.env, tree.MARKER: marker},
                stdin=files.enter_context(open(program.stdin or os.devnull, "rb")),
                stdout=out,
                stderr=files.enter_context(open(_emptied(program.err), "ab")) if program.err else out,
                pass_fds=(pipe, alive),
                start_new_session=True,  # it must outlive a signal to the runner's group
            )
        self.pid = self._keeper.pid
        self._gone = asyncio.Event()
        asyncio.get_running_loop().add_reader(self._alive, self._gone.set)

    async def ended_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._gone.wait()
        return self._gone.is_set()

    async def close(self) -> Exit | None:
        """End the tree if it still runs, and return once all of it is gone. None if the keeper was killed."""
        os.close(self._pipe)
        try:
            if not await self.ended_within(15.0):
                self._keeper.kill()
        finally:
            asyncio.get_running_loop().remove_reader(self._alive)
            os.close(self._alive)
        if self._keeper.wait() != 0:
            tree.end_survivors(self._marker)
        return read_exit(self._program.record)


def _emptied(path: Path) -> Path:
    path.write_bytes(b"")
    return path
