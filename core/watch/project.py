"""Keeping a project's loops fresh for a board."""

import asyncio
import os
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path

from loopboard.core.model.events import Event
from loopboard.core.store.home import LoopHome, Project
from loopboard.core.store.loop import Loop
from loopboard.core.watch.changes import folder_changes
from loopboard.core.watch.loops import ordered

_RECENT = 1000
_MISSES = 3  # changes in a row that no event announced
_BEATS_AT_REST = 5


class ProjectWatch:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.loops: list[Loop] = []
        self.recent: defaultdict[str, deque[Event]] = defaultdict(lambda: deque(maxlen=_RECENT))
        self.polling = False
        self._known: dict[LoopHome, Loop] = {}
        self._folders: list[Path] = []
        self._restart = asyncio.Event()
        self._missed = self._beats = 0
        self.refresh()

    def refresh(self) -> bool:
        homes = self.project.homes()
        changed = any([self._known[home].refresh() for home in homes if home in self._known])  # noqa: C419 (all must)
        changed |= homes != list(self._known)
        self._known = {home: self._known.get(home) or self._open(home) for home in homes}
        self.loops = ordered(list(self._known.values()))
        if (folders := self._folders_that_matter()) != self._folders:
            self._folders = folders
            self._restart.set()
        return changed

    def beat(self) -> bool:
        """Call it once a second. A runner's death makes no file event, and on some drives nothing does."""
        self._beats += 1
        at_work = any(loop.alive for loop in self.loops)
        changed = (at_work or self._beats % _BEATS_AT_REST == 0) and self.refresh()
        self._missed += changed
        if self._missed >= _MISSES and not self.polling:
            self.polling = True
            self._restart.set()
        return changed

    async def follow(self, changed: Callable[[], None]) -> None:
        """Refresh on every file event, until cancelled."""
        while True:
            self._restart, watching = asyncio.Event(), False
            try:
                async for _ in folder_changes(self._folders, self._restart, poll=self.polling):
                    self._missed, watching = 0 if watching else self._missed, True
                    self.refresh()
                    changed()
            except (OSError, RuntimeError) as error:  # a folder went, or no inotify watches are left
                self.polling |= not isinstance(error, FileNotFoundError)
                await asyncio.sleep(0.5)

    def _open(self, home: LoopHome) -> Loop:
        self.recent.pop(home.name, None)
        return Loop(home, lambda event, _: self.recent[home.name].append(event))

    def _folders_that_matter(self) -> list[Path]:
        state = self.project.state
        try:
            loops = sorted(Path(entry.path) for entry in os.scandir(state) if entry.is_dir())
        except OSError:
            return [state.parent]
        ticks = [
            loop.home.path / "ticks" / tick
            for loop in self.loops
            if loop.alive and loop.state.runs
            for tick in loop.run.live
        ]
        return [state, *loops, *(folder for folder in (*(loop / "inbox" for loop in loops), *ticks) if folder.is_dir())]
