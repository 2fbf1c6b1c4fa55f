"""Looking into folders that may be missing or unreadable."""

import os
import re
from collections.abc import Iterable
from pathlib import Path


def children(folder: Path) -> list[Path]:
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    return [folder / name for name in sorted(names, key=natural) if not name.startswith(".")]


def natural(name: str) -> list[tuple[int, str]]:
    """A sort key by which `2-b` comes before `10-a`."""
    return [(int(digits or -1), rest) for digits, rest in re.findall(r"([0-9]{0,18})([^0-9]*)", name)]


def matching(project: Path, patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(project.glob(pattern))]


def one_file(paths: Iterable[Path], names: Iterable[str]) -> Path | None:
    """The one file that was named, or the first of these names in the one folder that was."""
    named = set(paths)
    if len(named) != 1:
        return None
    path = named.pop()
    if not os.path.isdir(path):
        return path
    return next((path / name for name in names if os.path.isfile(path / name)), None)
