"""`status --line`, worked out anew. The plain form comes here without click, whose import would be a third of it."""

import time

from loopboard.core.store.home import Project
from loopboard.core.watch.foreign import ForeignLoop
from loopboard.core.watch.loops import called
from loopboard.core.watch.project import Watch
from loopboard.tui.cli import line_cache
from loopboard.tui.words.glance import status_line


def line(project: Project, name: str | None = None, *, everywhere: bool = False) -> str:
    began = time.time()
    watch = Watch(project, everywhere=everywhere)
    text = status_line(called(watch.loops, name))
    foreign = [loop for loop in watch.projects if isinstance(loop, ForeignLoop)]
    line_cache.keep(
        text,
        began,
        paths=[str(path) for path in watch.folders() | watch.files()],
        locks={str(loop.home.lock): loop.alive for loop in watch.projects if loop not in foreign},
        until=min([loop.seen.alive_until for loop in foreign if loop.alive], default=None),
    )
    return text
