"""Where other tools keep their state, and which folders must be watched to see it change or appear."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from loopboard.core.model.loop_summary import Footprint
from loopboard.core.store.home import Project

# Each reader in `core/formats/foreign`, with where its files lie in a checkout.
PLACES = {
    "superloop": (".superloop/*/ledger.md",),
    "build_loop": (".planning/build-loop-state.json", ".planning/workstreams/*/build-loop-state.json"),
    "story_run": (".dcness-work/story-run.json",),
    "loop_run": (
        "LOOP.md",
        "loops/*/LOOP.md",
        ".loops/*/LOOP.md",
        ".agents/loops/*/LOOP.md",
        ".claude/loops/*/LOOP.md",
    ),
}
# The other files are often committed, so a worktree has only a copy of them.
IN_WORKTREES = ("superloop", "story_run")
_WORKTREES = (".claude/worktrees/*", ".worktrees/*")
_NEVER = frozenset({"node_modules", ".git", ".venv", "venv", "vendor", "target", "dist", "build", "__pycache__"})
_MOST_CHILDREN = 500
_MOST_HEARTBEATS = 1000


class Ours:
    """What our own loops write, so that it is not listed again as another tool's."""

    def __init__(self, footprints: Iterable[Footprint]) -> None:
        known = set(footprints)
        self.worktrees = {each.worktree for each in known}
        self._sources = {each.source for each in known}
        # By their place in a checkout, which is the same in a worktree, and after the project has moved.
        self._files = {_written(each.source, each.origin) for each in known if each.keeps_marks}

    def write(self, path: Path) -> bool:
        return str(path) in self._sources or any(str(path).endswith(file) for file in self._files if file)


class Search:
    """Finds files by pattern, and keeps each folder that it passes: a file that comes later appears in one of those."""

    def __init__(self) -> None:
        self.folders: set[Path] = set()

    def state_files(self, project: Project, ours: Ours, strays: list[Path]) -> Iterator[tuple[str, Path]]:
        """Each file that may be another tool's, with its kind."""
        worktrees = [tree for tree in self.worktrees(project) if str(tree) not in ours.worktrees]
        for kind, patterns in PLACES.items():
            trees = [project.root, *worktrees] if kind in IN_WORKTREES else [project.root]
            paths = [path for tree in trees for pattern in patterns for path in self.find(tree, pattern)]
            paths += strays if kind == "loop_run" else []
            yield from ((kind, path) for path in dict.fromkeys(paths) if not ours.write(path))

    def heartbeats(self) -> list[Path]:
        self.expect((folder := heartbeat_folder()) / "any.json")
        try:
            names = sorted(name for name in os.listdir(folder) if name.endswith(".json") and name[0] != ".")
        except OSError:
            return []
        return [folder / name for name in names[:_MOST_HEARTBEATS]]

    def find(self, root: Path, pattern: str) -> list[Path]:
        paths = [root]
        for part in pattern.split("/"):
            folders = [path for path in paths if os.path.isdir(path)]
            self.folders.update(folders)
            paths = [path for folder in folders for path in (_children(folder) if part == "*" else [folder / part])]
        return [path for path in paths if os.path.exists(path)]

    def expect(self, path: Path) -> None:
        """Watch for a path whose folders may not exist yet."""
        self.folders.update(islice(filter(os.path.isdir, path.parents), 1))

    def worktrees(self, project: Project) -> list[Path]:
        """The project's other checkouts, found without git."""
        found = [tree for pattern in _WORKTREES for tree in self.find(project.root, pattern)]
        if project.state.name != ".loopboard":
            common = project.state.parent
            found += [common.parent] if common.name == ".git" else []
            for pointer in self.find(common, "worktrees/*/gitdir"):
                with suppress(OSError, ValueError):
                    found.append((pointer.parent / os.fsdecode(pointer.read_bytes()).strip()).parent)
        trees = dict.fromkeys(Path(os.path.realpath(tree)) for tree in found if os.path.isdir(tree))
        return [tree for tree in trees if tree != project.root]


def stray_loops(root: Path) -> list[Path]:
    """A LOOP.md may be in any folder. These are looked for once, since watching for them would cost too much."""
    near = [folder for folder in _children(root) if folder.name != ".worktrees"]
    deeper = (inner for folder in near for inner in _children(folder))
    folders = [*near, *islice(deeper, 4 * _MOST_CHILDREN)]
    return [folder / "LOOP.md" for folder in folders if os.path.isfile(f"{folder}/LOOP.md")]


def heartbeat_folder() -> Path:
    return Path(
        os.path.abspath(os.path.expanduser(os.environ.get("SUPERLOOP_RUN_DIR") or "~/.superloop/runs")), "agents"
    )


def _written(source: str, origin: str) -> str:
    """The state file that a chain on this source keeps, from its checkout's root."""
    planning = re.match(r"(.*/\.planning(?:/workstreams/[^/]+)?)(?:/|$)", source.removeprefix(origin))
    return f"{planning[1]}/build-loop-state.json" if planning else ""


def _children(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            inner = (entry.name for entry in entries if entry.name not in _NEVER and entry.is_dir())
            return [folder / name for name in sorted(islice(inner, _MOST_CHILDREN))]
    except OSError:
        return []
