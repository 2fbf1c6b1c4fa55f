"""The projects in which a loop has run, for `--all`. Each has a file of its own, so no two runners share one."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

from loopboard.core.store.home import PRIVATE, LoopHome, Project, find_project


def folder() -> Path:
    from platformdirs import user_data_path

    return Path(os.environ.get("LOOPBOARD_HOME") or user_data_path("loopboard")).absolute() / "projects"


def register(home: LoopHome, origin: str) -> None:
    """Never fails: a run matters more than its place in the list."""
    with suppress(OSError, RuntimeError):
        state = home.path.parent
        root = state.parent if state.name == ".loopboard" else find_project(Path(origin)).root
        entry, written = folder() / f"{zlib.crc32(bytes(state)):08x}", bytes(root) + b"\0" + bytes(state)
        if not entry.is_file() or entry.read_bytes() != written:
            entry.parent.mkdir(PRIVATE, parents=True, exist_ok=True)
            draft = entry.with_suffix(f".{os.getpid()}")
            draft.write_bytes(written)
            draft.replace(entry)


def projects() -> list[Project]:
    """Those that are still there."""
    found = []
    with suppress(OSError, RuntimeError):
        for entry in sorted(folder().iterdir()):
            with suppress(OSError, ValueError):
                root, state = (Path(os.fsdecode(part)) for part in _written(entry).split(b"\0"))
                if state.is_absolute() and state.is_dir():
                    found.append(Project(root, state))
    return found


def _written(entry: Path) -> bytes:
    return entry.read_bytes() if entry.is_file() and not entry.suffix else b""
