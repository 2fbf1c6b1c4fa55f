"""A process that has imported loopboard, and forks for each command. Importing would be half of a short run's cost.

Unlike a fork of the test process, a command has no threads, files or state of any test.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import select
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

_HANG = 120  # seconds
_idle = []


class Command:
    """`loopboard ARGS`, with as much of `Popen` as the tests need."""

    def __init__(self, args, cwd, env, stdin=""):
        self.returncode, self._folder = None, tempfile.TemporaryDirectory()
        self._streams = [Path(self._folder.name, name) for name in ("in", "out", "err")]
        for stream, text in zip(self._streams, (stdin, "", ""), strict=True):
            stream.write_text(text)
        try:
            self._server = _idle.pop()
        except IndexError:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            self._server = subprocess.Popen([sys.executable, "-P", __file__], env={"LANG": "C.UTF-8"}, **pipes)
        order = {"args": args, "cwd": cwd, "env": env, "streams": self._streams}
        self._server.stdin.write(json.dumps(order, default=str).encode() + b"\n")
        self.pid = int(self._server.stdout.readline())

    def poll(self, seconds=0):
        if self.returncode is None and select.select([self._server.stdout], [], [], seconds)[0]:
            self.returncode = int(self._server.stdout.readline())
            _idle.append(self._server)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def communicate(self, timeout=_HANG):
        """The output and the error output, once it has ended."""
        has_ended = self.poll(timeout) is not None
        out, err = (stream.read_text(errors="replace") for stream in self._streams[1:])
        assert has_ended, f"no end after {timeout} seconds: {err[-5000:]}"
        return out, err


def close():
    while _idle:
        _idle.pop().communicate()


def import_commands():
    for name in ("loopboard.core", "loopboard.tui.cli"):
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            if not module.name.endswith(".acp_client"):  # a program of its own
                importlib.import_module(module.name)


def _serve():
    import_commands()
    gc.freeze()  # or each fork would copy every page that the collector looks at
    for line in iter(sys.stdin.buffer.readline, b""):
        if pid := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
        else:
            return _be_the_command(**json.loads(line))
    return None


def _be_the_command(args, cwd, env, streams):
    from loopboard.tui.cli import entry

    os.setsid()
    print(os.getpid(), flush=True)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    for number, path in enumerate(streams):
        with open(path, "ab" if number else "rb") as file:
            os.dup2(file.fileno(), number)
    sys.argv = ["loopboard", *args]
    code = 0
    try:
        entry.main()
    except SystemExit as leaving:
        code = leaving.code or 0
    # Python's own exit would take every module apart, which costs more than a short command does.
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


if __name__ == "__main__":
    _serve()
