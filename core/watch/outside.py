"""Finding other tools' loops in a project. A file is read again only when it changes."""

import os
import re
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from loopboard.core.model.errors import BadInput
from loopboard.core.store.home import Project, find_project
from loopboard.core.store.loop import Loop
from loopboard.core.watch import places
from loopboard.core.watch.foreign import ForeignLoop

if TYPE_CHECKING:
    from loopboard.core.formats.foreign.heartbeat import Heartbeat
    from loopboard.core.formats.foreign.sighting import Sighting

_MOST_HEARTBEATS = 1000


def _reader(kind: str) -> Any:
    return import_module(f"loopboard.core.formats.foreign.{kind}")


class Shelf:
    """The last good reading of each file."""

    def __init__(self) -> None:
        self.problems: dict[Path, BadInput] = {}
        self.asked: set[Path] = set()
        self._kept: dict[Path, tuple[object, Any]] = {}
        self._sizes: dict[Path, int] = {}  # at the last good reading

    def read(self, path: Path, reader: Callable[[], Any], depends_on: object = None) -> Any:
        self.asked.add(path)
        signature, good = self._kept.get(path, (None, None))
        try:
            status = os.stat(path)
            now = (status.st_ino, status.st_size, status.st_mtime_ns, depends_on)
            if now == signature or not stat.S_ISREG(status.st_mode):
                return good
            self._kept[path] = now, good
            fresh = reader()
            shrank = status.st_size < self._sizes.get(path, 0)
            if shrank and getattr(fresh, "parts", set()) < getattr(good, "parts", set()):
                raise BadInput("it has lost sections, and may be half written", file=path)
        except BadInput as problem:
            self.problems[path] = problem
            return good
        except FileNotFoundError:
            self.problems.pop(path, None)
            return None
        except OSError as error:
            self.problems[path] = BadInput(f"cannot read it: {error.strerror}", file=path)
            return good
        self.problems.pop(path, None)
        self._kept[path], self._sizes[path] = (now, fresh or good), status.st_size
        return fresh or good

    def forget_the_rest(self) -> set[Path]:
        """Drop the files that were not asked for since the last call, and give those that were."""
        asked, self.asked = self.asked, set()
        self._kept = {path: kept for path, kept in self._kept.items() if path in asked}
        self._sizes = {path: size for path, size in self._sizes.items() if path in asked}
        self.problems = {path: problem for path, problem in self.problems.items() if path in asked}
        return asked


class Heartbeats:
    """Every project's, since they share one folder."""

    def __init__(self) -> None:
        self.found: list[tuple[Heartbeat, list[Project]]] = []
        self.paths: set[Path] = set()
        self.folders: set[Path] = set()
        self._shelf = Shelf()

    def look(self) -> None:
        folder, search = places.heartbeat_folder(), places.Search()
        search.expect(folder / "any.json")
        try:
            names = sorted(name for name in os.listdir(folder) if name.endswith(".json") and name[0] != ".")
        except OSError:
            names = []
        read = (
            self._shelf.read(folder / name, partial(_heartbeat, folder / name)) for name in names[:_MOST_HEARTBEATS]
        )
        self.found = sorted(filter(None, read), key=lambda found: -found[0].own.moved_at)
        self.paths, self.folders = {folder, *self._shelf.forget_the_rest()}, search.folders

    def of(self, project: Project) -> "list[Heartbeat]":
        return [beat for beat, projects in self.found if any(other.state == project.state for other in projects)]


def _heartbeat(path: Path) -> "tuple[Heartbeat, list[Project]]":
    beat: Heartbeat = _reader("heartbeat").read(path)
    try:
        return beat, [find_project(Path(os.path.realpath(tree))) for tree in beat.trees]
    except OSError as error:
        raise BadInput(f"its repository cannot be read: {error.strerror}", file=path) from None


class Outside:
    def __init__(self, project: Project, clock: Callable[[], float] = time.time) -> None:
        self.loops: list[ForeignLoop] = []
        self.folders: set[Path] = set()
        self.paths: set[Path] = set()  # the files that were read, or would have been
        self._project, self._clock, self._shelf = project, clock, Shelf()
        self._strays = places.stray_loops(project.root)
        self._known: dict[Path, ForeignLoop] = {}

    @property
    def problems(self) -> list[BadInput]:
        """Of files that have never been read whole."""
        return [problem for path, problem in self._shelf.problems.items() if path not in self._known]

    def look(self, own: Iterable[Loop], heartbeats: Heartbeats) -> bool:
        """Says whether anything changed."""
        search, own = places.Search(), list(own)
        sightings = list(self._sightings(search, _Ours(own)))
        loose = []
        for beat in heartbeats.of(self._project):
            ledgers = (s for s in sightings if s.tool == beat.own.tool and s.beat_at is None and beat.is_of(s))
            if ledger := next(ledgers, None):
                sightings[sightings.index(ledger)] = beat.sighting(ledger)
            else:
                loose.append(beat.sighting())
        before, taken, known = self.loops, {loop.name for loop in own}, {}
        for sighting in sightings + loose:
            name, loop = _free_name(sighting.name, taken), self._known.get(sighting.file)
            if loop is None or loop.name != name:
                loop = ForeignLoop(name, self._project.root, sighting, self._clock)
            loop.seen, known[sighting.file] = sighting, loop
        self._known, self.loops = known, list(known.values())
        self.folders, self.paths = search.folders, self._shelf.forget_the_rest()
        return bool([loop for loop in self.loops if loop.refresh()]) or self.loops != before

    def _sightings(self, search: places.Search, ours: "_Ours") -> "Iterator[Sighting]":
        root = self._project.root
        worktrees = [tree for tree in search.worktrees(self._project) if str(tree) not in ours.worktrees]
        for kind, patterns in places.PLACES.items():
            trees = [root, *worktrees] if kind in places.IN_WORKTREES else [root]
            paths = [path for tree in trees for pattern in patterns for path in search.find(tree, pattern)]
            for path in dict.fromkeys(paths + self._strays if kind == "loop_run" else paths):
                if ours.write(path):
                    continue
                if kind == "loop_run":
                    sighting = self._loop_run(path, search)
                else:
                    sighting = self._shelf.read(path, partial(_reader(kind).read, path))
                if sighting and sighting.run_id not in ours.runs:
                    yield sighting

    def _loop_run(self, path: Path, search: places.Search) -> Any:
        reader = _reader("loop_run")
        definition = self._shelf.read(path, partial(reader.define, path))
        if definition is None:
            return None
        search.expect(definition.log)
        return self._shelf.read(definition.log, partial(reader.read, definition), definition)


class _Ours:
    """What our own loops write, so that it is not listed again as another tool's."""

    def __init__(self, loops: list[Loop]) -> None:
        runs = [run for loop in loops for run in loop.state.runs]
        self.runs = {run.id for run in runs}
        self.worktrees = {run.contract.root for run in runs if run.contract.worktree}
        self._sources = {run.contract.source or "" for run in runs}
        # By their place in a checkout, which is the same in a worktree, and after the project has moved.
        self._files = {
            _written(run.contract.source or "", run.contract.origin) for run in runs if run.contract.keeps_marks
        }

    def write(self, path: Path) -> bool:
        return str(path) in self._sources or any(str(path).endswith(file) for file in self._files if file)


def _written(source: str, origin: str) -> str:
    """The state file that a chain on this source keeps, from its checkout's root."""
    planning = re.match(r"(.*/\.planning(?:/workstreams/[^/]+)?)(?:/|$)", source.removeprefix(origin))
    return f"{planning[1]}/build-loop-state.json" if planning else ""


def _free_name(wanted: str, taken: set[str]) -> str:
    base = re.sub(r"[^\w.-]+", "-", wanted).strip("-.")[:64] or "external"
    name, number = base, 1
    while name in taken:
        number += 1
        name = f"{base}-{number}"
    taken.add(name)
    return name
