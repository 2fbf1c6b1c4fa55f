"""The keeper: it starts a program, and ends that program's whole tree when it exits or the runner's pipe closes.

It is a child subreaper, so even a double-forked daemon stays its descendant. Process groups miss those, and
nothing inside the runner can act once the runner has been killed. It keeps one program at a time, and then waits for
the next, since starting Python would cost more than the rest of a tick. It runs as a bare script, and imports psutil
only when something is left to end.
"""

import marshal
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress

TYPE_CHECKING = False  # without importing `typing`, which would slow its start
if TYPE_CHECKING:
    from psutil import Process

_PR_SET_CHILD_SUBREAPER = 36
_COURTESY = 2.0  # seconds for an agent to report its cost after its own stop signal
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT
HEADER = 8  # bytes that give a message's length. A length of 0 means: stop the program


class Keeper:
    def __init__(self, pipe: int, import_path: str) -> None:
        self.pipe = pipe
        self.import_path = import_path
        self.adopts = _become_subreaper()
        self.child: subprocess.Popen[bytes] | None = None
        self.code: int | None = None
        self.began = 0.0
        self.dismissed = False
        self.signals, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # A program inherits signals that are ignored or blocked, but not handlers.
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
            signal.signal(number, lambda *_: setattr(self, "dismissed", True))

    def serve(self) -> None:
        while not self.dismissed:
            if self.listen() and (order := self.receive()):
                ended = self.keep(**marshal.loads(order))
                if not self.dismissed:
                    os.write(self.pipe, ended)

    def keep(
        self,
        argv: list[str],
        env: dict[str, str],
        marker: str,
        stop_signal: int,
        files: dict[str, str],
        is_launcher: bool,
    ) -> bytes:
        """Returns the exit code and the time, as one line."""
        began, self.child, self.code = time.monotonic(), None, None
        try:
            self.start(argv, env, files)
            while self.code is None and not self.dismissed and not (self.listen() and not self.receive()):
                self.reap()
            self.reap()
            ended = f"{'stopped' if self.code is None else self.code} {time.monotonic() - began:.3f}\n".encode()
            # Also kept in a file, because the runner may be dead: its successor must know whether the work had
            # finished. A live runner does not need it, so a full disk or a deleted folder is no failure.
            with suppress(OSError), open(files["record"], "wb") as file:
                file.write(ended)
            if self.code is None and stop_signal != signal.SIGTERM:
                self.ask_to_stop(stop_signal)
        finally:
            self.sweep(marker, is_launcher)
        return ended

    def start(self, argv: list[str], env: dict[str, str], files: dict[str, str]) -> None:
        streams = [
            os.open(files["stdin"], os.O_RDONLY),
            *(os.open(files[key], _APPEND, 0o666) for key in ("out", "err")),
        ]
        try:
            # Its own session: it has no terminal to read, and `kill 0` in it cannot reach the keeper.
            # `posix_spawn` can start one only on some builds of Python.
            stdin, out, err = streams
            self.child = subprocess.Popen(
                argv, cwd=files["cwd"], env=env, stdin=stdin, stdout=out, stderr=err, start_new_session=True
            )
            self.began = time.time()
            with suppress(OSError), open(files["session"], "w") as file:  # for whoever clears up if this is killed
                file.write(f"{self.child.pid} {self.began}\n")
        except (OSError, ValueError) as error:
            where, why = getattr(error, "filename", None) or argv[0], getattr(error, "strerror", error)
            os.write(streams[2], os.fsencode(f"{where}: {why}\n"))
            self.code = 127 if isinstance(error, FileNotFoundError) else 126
        finally:
            for stream in streams:
                os.close(stream)

    def listen(self) -> bool:
        """Wait for a signal or for the runner, and say whether it was the runner."""
        ready = select.select([self.pipe, self.signals], [], [])[0]
        if self.signals in ready:
            os.read(self.signals, 4096)
        return self.pipe in ready

    def receive(self) -> bytes:
        message = self.read(int.from_bytes(self.read(HEADER)))
        return b"" if self.dismissed else message

    def read(self, length: int) -> bytes:
        data = b""
        while len(data) < length and not self.dismissed:
            try:
                more = os.read(self.pipe, length - len(data))
            except ConnectionError:
                more = b""
            data, self.dismissed = data + more, self.dismissed or not more
        return data

    def ask_to_stop(self, number: int) -> None:
        assert self.child
        os.kill(self.child.pid, number)
        deadline = time.monotonic() + _COURTESY
        while self.reap() and self.code is None and time.monotonic() < deadline:
            time.sleep(0.01)

    def reap(self) -> bool:
        """Collect the dead, and say whether any child is left."""
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if pid == 0:
                return True
            if self.child and pid == self.child.pid:
                self.code = self.child.returncode = os.waitstatus_to_exitcode(status)

    def sweep(self, marker: str, is_launcher: bool) -> None:
        if self.adopts and not self.reap():
            return
        sys.path.extend(entry for entry in self.import_path.split(os.pathsep) if entry not in sys.path)
        from loopboard.core.process import tree

        def orphans() -> "list[Process]":
            session = tree.in_session(tree.Session(self.child.pid, self.began, time.time())) if self.child else []
            return tree.marked(marker) + session

        def left() -> "list[Process]":
            found = tree.descendants(os.getpid()) + ([] if self.adopts else orphans())
            return tree.without_shared_connection(found) if is_launcher else found

        tree.end(left)
        self.dismissed |= self.reap()  # what could not be ended must not pass for the next program's


def _become_subreaper() -> bool:
    try:
        import ctypes

        return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)
    except (ImportError, AttributeError, OSError):  # not Linux
        return False


if __name__ == "__main__":
    os.set_inheritable(int(sys.argv[1]), False)
    Keeper(int(sys.argv[1]), sys.argv[2]).serve()
    os._exit(0)
