"""Noticing that a file in a tree may have changed, without watching dependency folders."""

import asyncio
import os
import time
from contextlib import suppress
from pathlib import Path

from loopboard.core.model.errors import GitFailed
from loopboard.core.workspace import files
from loopboard.core.workspace.snapshot_reader import SnapshotReader

_MOST_FOLDERS = 2000  # inotify watches are shared with the user's editor
_FIRST_LOOK, _LATER_LOOKS = 1.0, 10.0  # seconds; events may be lost while it starts, or never come at all
_QUIET = 300  # milliseconds, since a save or a checkout writes in bursts


class TreeWatcher:
    def __init__(self, reader: SnapshotReader) -> None:
        self._reader = reader
        self._stirred = False
        self._next_look = time.monotonic() + _FIRST_LOOK
        self._stop = asyncio.Event()
        self._task = asyncio.create_task(self._watch())

    @property
    def is_due(self) -> bool:
        return self._stirred or time.monotonic() >= self._next_look

    def looked(self) -> None:
        self._stirred, self._next_look = False, time.monotonic() + _LATER_LOOKS

    async def close(self) -> None:
        self._stop.set()
        await self._task

    async def _watch(self) -> None:
        from watchfiles import awatch

        with suppress(OSError, RuntimeError, GitFailed):
            while not self._stop.is_set():
                folders = self._folders()
                watching = awatch(*folders, recursive=False, step=_QUIET, stop_event=self._stop, watch_filter=_matters)
                async for changes in watching:
                    self._stirred = True
                    if any(os.path.isdir(path) and Path(path) not in folders for _, path in changes):
                        self._next_look = time.monotonic() + _FIRST_LOOK
                        break

    def _folders(self) -> set[Path]:
        shallowest = sorted(self._reader.folders(), key=lambda name: (name.count("/"), name))[:_MOST_FOLDERS]
        return {folder for name in shallowest if (folder := self._reader.root / name).is_dir()}


def _matters(_: object, path: str) -> bool:
    return os.path.basename(path) not in files.BYPRODUCTS
