"""The keeper: it starts one program, and ends that program's whole tree when it exits or the runner's pipe closes.

It is a child subreaper, so even a double-forked daemon stays its descendant. Process groups miss those, and
nothing inside the runner can act once the runner has been killed. It runs as a bare script for a quick start,
and imports psutil only when something is left to end.
"""

import os
import select
import signal
import sys
import time

_PR_SET_CHILD_SUBREAPER = 36
_COURTESY = 2.0  # seconds for an agent to report its cost after its own stop signal


class Keeper:
    def __init__(self, pipe: int, import_path: str) -> None:
        self.pipe = pipe
        self.import_path = import_path
        self.adopts = _become_subreaper()
        self.child = 0
        self.code: int | None = None
        self.told_to_stop = False
        self.signals, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: setattr(self, "told_to_stop", True))

    def start(self, argv: list[str]) -> None:
        defaults = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGQUIT)
        try:
            # Its own session: it has no terminal to read, and `kill 0` in it cannot reach the keeper.
            self.child = os.posix_spawnp(argv[0], argv, os.environ, setsid=True, setsigdef=defaults, setsigmask=())
        except OSError as error:
            os.write(2, os.fsencode(f"{argv[0]}: {error.strerror}\n"))
            self.code = 127 if isinstance(error, FileNotFoundError) else 126

    def wait(self) -> None:
        while self.code is None and not self.told_to_stop:
            ready = select.select([self.pipe, self.signals], [], [])[0]
            if self.signals in ready:
                os.read(self.signals, 4096)
            self.told_to_stop |= self.pipe in ready
            self.reap()

    def ask_to_stop(self, number: int) -> None:
        os.kill(self.child, number)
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
            if pid == self.child:
                self.code = os.waitstatus_to_exitcode(status)

    def sweep(self) -> None:
        if self.adopts and not self.reap():
            return
        sys.path.extend(self.import_path.split(os.pathsep))
        from loopboard.core.process import tree

        marker = os.environ[tree.MARKER]
        tree.end(lambda: tree.descendants(os.getpid()) + ([] if self.adopts else tree.marked(marker)))
        self.reap()


def _become_subreaper() -> bool:
    try:
        import ctypes

        return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)
    except (ImportError, AttributeError, OSError):  # not Linux
        return False


def main(arguments: list[str]) -> None:
    pipe, alive, record, stop_signal, import_path, *argv = arguments
    for descriptor in (pipe, alive):
        os.set_inheritable(int(descriptor), False)
    keeper = Keeper(int(pipe), import_path)
    began = time.monotonic()
    try:
        keeper.start(argv)
        keeper.wait()
        # Kept in a file, because the runner may be dead: its successor must know whether the work had finished.
        with open(record, "w") as file:
            file.write(f"{'stopped' if keeper.code is None else keeper.code} {time.monotonic() - began:.3f}\n")
        if keeper.code is None and int(stop_signal) != signal.SIGTERM:
            keeper.ask_to_stop(int(stop_signal))
    finally:
        keeper.sweep()


if __name__ == "__main__":
    main(sys.argv[1:])
    os._exit(0)
