"""The last answer of `status --line`, good for as long as nothing that it was read from has changed.

It is safe to delete. Only modules that are built into the interpreter are imported, which is its whole point.
"""

import fcntl
import marshal
import os
import sys
import time
import zlib

_LONGEST = 60.0  # seconds; a file in an unusual place may appear where no folder that is compared shows it
_CLOCK_GRAIN = 0.02  # a file's time can lag the clock by this much
_STEERING = ("SUPERLOOP_RUN_DIR", "LOOPBOARD_HOME", "XDG_DATA_HOME", "HOME", "LC_ALL", "LC_CTYPE", "LANG", "TERM")


def recall() -> str | None:
    try:
        with open(_file(), "rb") as file:
            question, line, since, until, signatures, locks = marshal.load(file)
        fresh = question == _question() and since <= time.time() < until
        fresh = fresh and all(_signature(path) == signature for path, signature in signatures.items())
        return str(line) if fresh and all(_is_held(path) == held for path, held in locks.items()) else None
    except (OSError, ValueError, EOFError, TypeError, AttributeError):
        return None


def keep(line: str, began: float, *, paths: list[str], locks: dict[str, bool], until: float | None) -> None:
    """`began` is when the reading of `paths` did. If one has changed since, the line may not be of what is there."""
    try:
        signatures = {path: _signature(path) for path in paths}
        if any(signature and signature[0] / 1e9 > began - _CLOCK_GRAIN for signature in signatures.values()):
            return
        file, ends = _file(), min(began + _LONGEST, until or began + _LONGEST)
        os.makedirs(os.path.dirname(file), 0o700, exist_ok=True)
        with open(draft := f"{file}.{os.getpid()}", "wb") as kept:
            marshal.dump((_question(), line, began, ends, signatures, locks), kept)
        os.replace(draft, file)
    except OSError:
        pass


def _question() -> str:
    return ascii([os.getcwd(), sys.argv[1:], [os.environ.get(name) for name in _STEERING]])


def _file() -> str:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    # A prompt asks from many folders. They share a few files, so that the cache cannot grow.
    return f"{cache}/loopboard/line-{zlib.crc32(_question().encode()) % 256:02x}"


def _signature(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ctime_ns, status.st_size, status.st_ino


def _is_held(path: str) -> bool:
    try:
        with open(path, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
