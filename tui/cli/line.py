"""`status --line`, worked out anew: from the loops' glances if those say it all, and else from their ledgers."""

import time
from pathlib import Path

from loopboard.core.store import summary_cache
from loopboard.core.store.home import Project
from loopboard.core.watch import places
from loopboard.tui.cli import line_cache
from loopboard.tui.words.line import status_line


def line(project: Project, name: str | None = None, *, everywhere: bool = False) -> str:
    quick = None if name or everywhere else _from_summaries(project)
    return _from_ledgers(project, name, everywhere) if quick is None else quick


def _from_summaries(project: Project) -> str | None:
    """None if a loop has no fresh glance, or if there is any file that may be another tool's."""
    began, homes = time.time(), project.homes()
    known = [found for home in homes if (found := summary_cache.recall(home))]
    search, ours = places.Search(), places.Ours(each for _, footprints in known for each in footprints)
    if len(known) < len(homes) or search.heartbeats():
        return None
    if any(search.state_files(project, ours, places.stray_loops(project.root))):
        return None
    text = status_line(sorted((summary for summary, _ in known), key=lambda summary: summary.urgency))
    own: list[Path] = [path for home in homes for path in (home.ledger, home.inbox)]
    line_cache.keep(
        text,
        began,
        paths=list(map(str, {project.state, *own, *search.folders, *project.state.glob("*/")})),
        locks={str(home.lock): summary.alive for home, (summary, _) in zip(homes, known, strict=True)},
        until=None,
    )
    return text


def _from_ledgers(project: Project, name: str | None, everywhere: bool) -> str:
    from loopboard.core.watch.foreign import ForeignLoop
    from loopboard.core.watch.loops import called
    from loopboard.core.watch.project import Watch

    began = time.time()
    watch = Watch(project, everywhere=everywhere)
    text = status_line([loop.summary for loop in called(watch.loops, name)])
    foreign = [loop for loop in watch.projects if isinstance(loop, ForeignLoop)]
    line_cache.keep(
        text,
        began,
        paths=[str(path) for path in watch.folders() | watch.files()],
        locks={str(loop.home.lock): loop.alive for loop in watch.projects if loop not in foreign},
        until=min([loop.seen.alive_until for loop in foreign if loop.alive], default=None),
    )
    return text
