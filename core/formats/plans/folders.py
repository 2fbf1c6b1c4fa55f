"""Looking into folders that may be missing or unreadable."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

PRD_NAMES = ("prd.json", "tasks/prd.json", "scripts/ralph/prd.json", "ralph/prd.json", ".ralph/prd.json")
LIST_NAMES = ("tasks.md", "fix_plan.md", "@fix_plan.md", ".ralph/fix_plan.md", "IMPLEMENTATION_PLAN.md")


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


def below(paths: Iterable[Path], places: Iterable[str]) -> Path | None:
    """What lies at one of these places in a project, given any one folder on the way down to it."""
    named = set(paths)
    if len(named) != 1 or not os.path.isdir(folder := named.pop()) or has_own_plan(folder):
        return None
    for parts in (place.split("/") for place in places):
        for depth in range(len(parts) + 1):
            if list(folder.parts[len(folder.parts) - depth :]) == parts[:depth] and os.path.exists(
                found := folder.joinpath(*parts[depth:])
            ):
                return found
    return None


def has_own_plan(folder: Path) -> bool:
    """A folder with a prd.json or a task list stands for that, even if it holds a tracker too."""
    return any(os.path.isfile(folder / name) for name in (*PRD_NAMES, *LIST_NAMES))


def one_file(paths: Iterable[Path], names: Iterable[str]) -> Path | None:
    """The one file that was named, or the first of these names in the one folder that was."""
    named = set(paths)
    if len(named) != 1:
        return None
    path = named.pop()
    if not os.path.isdir(path):
        return path
    return next((path / name for name in names if os.path.isfile(path / name)), None)
