"""A loop's glance, kept beside its ledger by whoever appends to that. It is derived, and safe to delete.

It lets `status --line` answer without loading what reads a ledger, which would take three times as long.
"""

import marshal
import os
import zlib
from contextlib import suppress
from pathlib import Path

from loopboard.core.model.loop_summary import Footprint, LoopSummary
from loopboard.core.store import lock
from loopboard.core.store.home import LoopHome

_NAME = "glance"
_SHAPE = " ".join(LoopSummary._fields + Footprint._fields)  # another version's may differ


def keep(ledger: Path, alive: LoopSummary, dead: LoopSummary, footprints: set[Footprint]) -> None:
    """It holds both cases, because a runner that is killed cannot say so."""
    with suppress(OSError):
        data = marshal.dumps((_stamp(ledger), tuple(alive), tuple(dead), list(map(tuple, footprints))))
        # Written over the last one, since a new name in the folder would wake every board. The sum shows a torn one.
        descriptor = os.open(f"{ledger.parent}/{_NAME}", os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, marshal.dumps((zlib.crc32(data), data)))
        finally:
            os.close(descriptor)


def recall(home: LoopHome) -> tuple[LoopSummary, list[Footprint]] | None:
    """None unless it is of the ledger as that is now, and no command waits that would change the picture."""
    with suppress(OSError, ValueError, EOFError, TypeError):
        is_alive, has_commands = lock.is_held(home.lock), bool(os.listdir(home.inbox))
        checksum, data = marshal.loads((home.path / _NAME).read_bytes())
        if not has_commands and checksum == zlib.crc32(data):
            stamp, alive, dead, footprints = marshal.loads(data)
            if stamp == _stamp(home.ledger) and is_alive == lock.is_held(home.lock):
                summary = LoopSummary(*(alive if is_alive else dead))
                return summary._replace(name=home.name), [Footprint(*each) for each in footprints]
    return None


def _stamp(ledger: Path) -> str:
    found = ledger.stat()
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {_SHAPE}"
