"""Backlog.md's `backlog/tasks/*.md`. A unit is a file, done when it has the last status of the board."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import structs

from loopboard.core.formats.plans import backlog_card, folders, frontmatter, limits, naming, tracker
from loopboard.core.formats.plans.backlog_card import Card
from loopboard.core.formats.plans.document import Document
from loopboard.core.formats.plans.plan import Reading
from loopboard.core.formats.plans.tracker import Item, Use
from loopboard.core.model.contract import Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import listing

_HOMES = ("backlog", ".backlog")
_CONFIGS = ("config.yml", "config.yaml", "../backlog.config.yml")
_STATUSES = ("To Do", "In Progress", "Done")
_RANKS = {"high": 0, "medium": 1, "low": 2}


class Backlog:
    def __init__(self) -> None:
        self._last: dict[Document, Card | None] = {}  # a mark changes one file, and leaves the others as they were

    def recognise(self, paths: Sequence[Path]) -> tuple[Path, ...] | None:
        """The backlog's folder, or the task files that were named."""
        if tasks := folders.below(paths, [f"{home}/tasks" for home in _HOMES]):
            return (tasks.parent,) if os.path.isdir(tasks) else None
        if len(paths) == 1 and paths[0].parent.name in _HOMES and paths[0].name in _CONFIGS:
            return (paths[0].parent,)
        in_tasks = all(path.parent.name == "tasks" and path.parent.parent.name in _HOMES for path in paths)
        if not in_tasks or len({path.parent for path in paths}) != 1:
            return None
        return tuple(sorted(path for path in paths if _is_card(path))) or None

    def find(self, project: Path) -> list[Path]:
        return [project / home for home in _HOMES if _files(project / home / "tasks")]

    def read(self, paths: Sequence[Path], target: Path) -> Reading:
        home, warnings = _home(paths), list[str]()
        files = [*_files(home / "tasks"), *_files(home / "completed")]
        limits.at_most(limits.MOST_UNITS, len(files), "task files", home)
        documents = [Document(file) for file in files]
        self._last = {each: self._last.get(each) or backlog_card.read(each) for each in documents}
        for path in (each.path for each, card in self._last.items() if not card and each.path.stem.lower() != "readme"):
            warnings.append(f"{path.name}:1: it has no `id` in its frontmatter, so it is not read as a task.")
        cards = [card for card in self._last.values() if card]
        current = [card for card in cards if card.path.parent.name == "tasks"]
        ids = naming.unique([naming.own_id(card.id) for card in current], [card.title for card in current])
        named = list(zip(ids, current, strict=True))
        named += [(f"completed/{card.path.name}", card) for card in cards if card.path.parent.name != "tasks"]
        names = {key: name for name, card in reversed(named) for key in _keys(card.id)}
        done = _statuses(home)[-1].lower()
        items = [_item(name, card, names, done, home) for name, card in sorted(named, key=lambda pair: _rank(pair[1]))]
        units = tracker.units(items, paths[0], warnings)
        if paths[0] != home:
            units = _only(units, items, paths, warnings)
        return Reading(units, home.parent, (home,), tuple(warnings))

    def mark(self, paths: Sequence[Path], unit: Unit, summary: str) -> list[Path]:
        home = _home(paths)
        document = Document(home / "tasks" / Path(unit.file).name)
        if not (card := backlog_card.read(document)):
            raise BadInput(f"{unit.id} is no longer in it", "Put its frontmatter back.", file=document.path)
        document.save(card.marked(document, _statuses(home)[-1]))
        return [document.path]

    def unmark(self, paths: Sequence[Path], units: Sequence[Unit]) -> list[Path]:
        home, changed = _home(paths), []
        statuses = _statuses(home)
        for unit in units:
            path = home / "tasks" / Path(unit.file).name
            if os.path.isfile(path) and (card := backlog_card.read(document := Document(path))):
                changed += document.save(card.restored(document, unit, statuses))
        return changed


def _home(paths: Sequence[Path]) -> Path:
    return paths[0].parent.parent if paths[0].parent.name == "tasks" and paths[0].suffix else paths[0]


def _files(folder: Path) -> list[Path]:
    return [path for path in folders.children(folder) if path.suffix.lower() == ".md"]


def _is_card(path: Path) -> bool:
    try:
        return backlog_card.read(Document(path)) is not None
    except BadInput:
        return False


def _statuses(home: Path) -> Sequence[str]:
    if not (path := next((home / name for name in _CONFIGS if os.path.isfile(home / name)), None)):
        return _STATUSES
    # Backlog.md reads this file line by line, so it need not be valid YAML as a whole.
    lines = [line for line in Document(path).lines if line.strip() != "---"]
    return frontmatter.read(["---", *lines, "---"], path, []).texts("statuses") or _STATUSES


def _keys(name: str) -> Iterator[str]:
    """Backlog.md takes `TASK-007`, `task-7` and `7` for the same task."""
    yield (whole := re.sub(r"(?<![0-9])0+(?=[0-9])", "", name.lower()))
    yield re.sub(r"^[a-z]+-(?=[0-9])", "", whole)


def _rank(card: Card) -> tuple[float, int, list[int]]:
    numbers = [int(digits) for digits in re.findall(r"[0-9]{1,18}", card.id)]
    return card.ordinal, _RANKS.get(card.priority, len(_RANKS)), numbers


def _item(name: str, card: Card, names: dict[str, str], done: str, home: Path) -> Item:
    def resolved(written: str) -> str:
        return next((names[key] for key in _keys(written) if key in names), written)

    marked = card.status.lower() == done
    unit = structs.replace(
        card.unit,
        id=name,
        needs=tuple(map(resolved, card.unit.needs)),
        marked=marked,
        marks=(*card.unit.marks, marked),
        file=f"{home.name}/{card.path.parent.name}/{card.path.name}",
    )
    use = Use.WORK if card.path.parent.name == "tasks" else Use.GONE
    return Item(unit, card.path, card.line, use, (resolved(card.parent),) if card.parent else ())


def _only(units: Sequence[Unit], items: Sequence[Item], paths: Sequence[Path], warnings: list[str]) -> tuple[Unit, ...]:
    """The tasks that were named, and the children of those."""
    files = set(paths)
    named = {item.unit.id for item in items if item.file in files}
    chosen = {item.unit.id: item for item in items if named.intersection((item.unit.id, *item.parents))}
    still_open = {unit.id for unit in units if not unit.marked}
    kept = [unit for unit in units if unit.id in chosen]
    if not kept:
        raise BadInput("it only groups tasks, and has none", "Name the backlog's folder.", file=paths[0])
    for unit in kept:
        if unit.id in still_open and (missing := [n for n in unit.needs if n in still_open and n not in chosen]):
            warnings.append(
                f"{chosen[unit.id].place}: {unit.id} depends on {listing(missing)}, which you did not name."
            )
    return tuple(structs.replace(unit, needs=tuple(name for name in unit.needs if name in chosen)) for unit in kept)
