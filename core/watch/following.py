"""Driving a `Watch` from file events, and from polling where none arrive."""

import asyncio
from collections.abc import Callable, Collection
from pathlib import Path

from loopboard.core.watch.changes import folder_changes
from loopboard.core.watch.project import Watch

_MISSES = 3  # changes in a row that no event announced
_BEATS_AT_REST = 5


class Following:
    def __init__(self, watch: Watch, changed: Callable[[], None], output: Callable[[], None]) -> None:
        """`changed` is called when a loop's state has changed, and `output` when a log on screen has grown."""
        self.polling = False
        self._watch, self._changed, self._output = watch, changed, output
        self._logs: frozenset[Path] = frozenset()
        self._folders: set[Path] = set()
        self._restart = asyncio.Event()
        self._missed = self._beats = 0

    @property
    def has_looked(self) -> bool:
        """Everywhere, at the last beat."""
        return self.polling or self._beats % _BEATS_AT_REST == 0

    def show_logs(self, folders: Collection[Path]) -> None:
        """Only the logs on screen are watched: the others may be flooded, and nobody is looking."""
        there = frozenset(folder for folder in folders if folder in self._logs or folder.is_dir())
        if there != self._logs:
            self._logs = there
            self._restart.set()

    def beat(self) -> bool:
        """Call it once a second. A runner's death makes no file event, and on some drives nothing does."""
        self._beats += 1
        watch = self._watch
        before = {loop: (loop.alive, revision) for loop, revision in watch.revisions.items()}
        changed = watch.refresh() if self.has_looked else watch.update([loop for loop in watch.loops if loop.alive])
        if changed:
            died = any(alive and not loop.alive for loop, (alive, _) in before.items())
            self._missed += not died
            self.polling |= self._missed >= _MISSES
            self._mind_folders()
        return changed

    async def run(self) -> None:
        """Until cancelled."""
        while not self.polling:
            self._restart, self._folders = asyncio.Event(), self._watch.folders()
            try:
                async for paths in folder_changes(self._folders | self._logs, self._restart):
                    self._take(paths)
            except FileNotFoundError:  # a folder went between listing it and watching it
                self._logs = frozenset()
                await asyncio.sleep(0.1)
            except (OSError, RuntimeError):  # no inotify watches are left
                self.polling = True
                self._changed()

    def _take(self, paths: set[Path]) -> None:
        watch = self._watch
        if not paths:  # the watch has just begun, and anything may have changed before it did
            self._changed() if watch.refresh() else self._output()
            self._mind_folders()
            return
        self._missed = 0
        state = [path for path in paths if path in self._folders or watch.matters(path)]
        if state and watch.changed(state):
            self._changed()
        elif any(path.parent in self._logs for path in paths):
            self._output()
        if not self._folders.isdisjoint(state):  # a folder that is made anew has lost its watch
            self._restart.set()
        elif any(path.name != "ledger.jsonl" for path in state):
            self._mind_folders()

    def _mind_folders(self) -> None:
        if self.polling or self._watch.folders() != self._folders:
            self._restart.set()
