"""Making a throwaway copy of a tree fit to run checks in, without letting it write back into the tree."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from loopboard.core.workspace import files

_INSTALLED = frozenset({"node_modules", ".venv", "venv", "vendor", ".tox", ".nox"})
# A runner would note the names of the tests that it ran in these.
_CACHES = (files.BYPRODUCTS - _INSTALLED) | {
    "target",
    ".gradle",
    ".cache",
    ".vite",
    ".vite-temp",
    ".vitest",
    "coverage",
}
_MOST_COPIED = 5000  # files of one ignored folder; a larger one is linked


def add_ignored(root: Path, copy: Path, ignored: Iterable[str]) -> None:
    for path in (path.rstrip("/") for path in ignored):
        source, name = root / path, Path(path).name
        if not _CACHES.isdisjoint(path.split("/")) or os.path.lexists(copy / path):
            continue
        with suppress(OSError):
            destination = files.clear_way(copy, path)
            if name == "node_modules" and source.is_dir():
                _link_packages(source, destination)
            elif not source.is_dir():
                shutil.copy2(source, destination, follow_symlinks=False)
            elif name in _INSTALLED or any(islice(files.walk(root, path), _MOST_COPIED, None)):
                destination.symlink_to(source)
            else:
                shutil.copytree(source, destination, symlinks=True)


def lay_over(folder: Path, target: Path) -> None:
    for path, _ in files.walk(folder, "."):
        if (folder / path).is_file():
            shutil.copy(folder / path, files.clear_way(target, path))


def _link_packages(source: Path, destination: Path) -> None:
    """One by one, so that a cache which a tool keeps among them is the copy's own."""
    destination.mkdir()
    for entry in source.iterdir():
        if entry.name not in _CACHES:
            (destination / entry.name).symlink_to(entry)
