"""An OS file lock that dies with its runner, so that no lock is ever cleared by hand.

This is `flock` itself, because boards need a shared probe that creates no file and shuts no other board out.
"""

import fcntl
import os
import time
from pathlib import Path

_PATIENCE = 0.3  # a board's probe holds the lock for an instant, and must not be taken for a runner


def acquire(path: Path) -> int | None:
    """A descriptor that holds the lock until it is closed, or None if a runner has it."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + _PATIENCE
    while not _try(descriptor, fcntl.LOCK_EX):
        if time.monotonic() > deadline:
            os.close(descriptor)
            return None
        time.sleep(0.01)
    return descriptor


def is_held(path: Path) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return not _try(descriptor, fcntl.LOCK_SH)
    finally:
        os.close(descriptor)


def _try(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
