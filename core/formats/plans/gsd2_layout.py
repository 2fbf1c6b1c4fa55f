"""Where GSD 2 keeps its milestones and slices, and what a roadmap says about them."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from loopboard.core.formats.plans import folders, listfile
from loopboard.core.formats.plans.document import Document

HOME = ".gsd"
_MILESTONE = re.compile(r"M\d+(?:-.+)?", re.I)
_SLICE = re.compile(r"(S\d+[a-z]?)(?:-.+)?", re.I)
_LINE = re.compile(r"\[.?\]\s+\**(S\d+[a-z]?)\b", re.I)
_DEPENDS = re.compile(r"depends:\s*\[([^\]]*)\]", re.I)
_NAMES = re.compile(r"\bS\d+[a-z]?\b", re.I)


@dataclass(frozen=True, slots=True)
class Listed:
    """A slice as its roadmap lists it."""

    roadmap: Path
    line: int
    needs: tuple[str, ...]
    done: bool


def home_of(path: Path) -> Path | None:
    return next((up for up in (path, *path.parents) if up.name == HOME), None)


def milestones(home: Path) -> list[Path]:
    return [path for path in folders.children(home / "milestones") if _MILESTONE.fullmatch(path.name)]


def slices(milestone: Path) -> dict[str, Path]:
    """By id, in capitals."""
    return {m[1].upper(): path for path in folders.children(milestone / "slices") if (m := _SLICE.fullmatch(path.name))}


def plan_in(folder: Path) -> Path | None:
    names = (path for path in folders.children(folder) if re.fullmatch(r"(?:S\d+[a-z]?-)?PLAN\.md", path.name, re.I))
    return next(names, None)


def roadmap(milestone: Path) -> dict[str, Listed]:
    files = [path for path in folders.children(milestone) if path.name.upper().endswith("ROADMAP.MD")]
    if not files or not os.path.isfile(path := files[0]):
        return {}
    document = Document(path)
    outline = listfile.outline_of(document)
    found: dict[str, Listed] = {}
    for item in outline.items:
        if line := _LINE.match(item.text):
            needs = _NAMES.findall(said[1].upper()) if (said := _DEPENDS.search(item.text[:2000])) else []
            done = "[x]" in document.lines[item.start][:20].lower()
            found.setdefault(line[1].upper(), Listed(path, item.start + 1, tuple(needs), done))
    column: int | None = None
    for at, cells in outline.rows:
        if at in outline.header_rows:
            column = next((index for index, cell in enumerate(cells) if cell.lower().startswith("depends")), None)
        elif cells and _NAMES.fullmatch(name := cells[0].strip("*` ").upper()):
            needs = _NAMES.findall(cells[column].upper()) if column is not None else []
            found.setdefault(name, Listed(path, at + 1, tuple(needs), "✅" in cells))
    return found
