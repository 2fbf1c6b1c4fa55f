"""What issue trackers share: parents that only group, items that are set aside, and dependencies across both."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from msgspec import structs

from loopboard.core.formats.plans import limits, naming, ordering
from loopboard.core.model.contract import Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import listing, one_line

_MOST_NAMED = 40


class Use(Enum):
    WORK = auto()
    PARENT = auto()  # even if it has no children
    SET_ASIDE = auto()
    GONE = auto()  # it is no unit, and nothing has to wait for it


@dataclass(frozen=True, slots=True)
class Item:
    unit: Unit  # its `needs` name other items
    file: Path
    line: int
    use: Use = Use.WORK
    parents: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        return f"{self.file.name}:{self.line}"


def units(items: Sequence[Item], path: Path, warnings: list[str]) -> tuple[Unit, ...]:
    """`items` come most urgent first, and their ids are unique."""
    by_id = {item.unit.id: item for item in items}
    family = _Family(by_id)
    work = [item for item in items if item.use is Use.WORK and not family.is_parent(item.unit.id)]
    limits.at_most(limits.MOST_UNITS, len(work), "units", path)
    needs, total = {}, 0
    for item in work:
        needs[item.unit.id] = family.needs(item)
        limits.at_most(limits.MOST_NEEDS, total := total + len(needs[item.unit.id]), "dependencies", path)
    aside = [item for item in items if item.use is Use.SET_ASIDE and not family.is_parent(item.unit.id)]
    held = _held_up(aside, work, needs)
    for found, why in ((aside, "Their status sets these aside"), (held, "These wait for work that is set aside")):
        if found:
            names = listing([item.unit.id for item in found], _MOST_NAMED)
            warnings.append(f"{found[0].place}: {why.lower()}, so they are not built: {names}.")
    warnings += family.doubts()
    left_out = {item.unit.id for item in (*aside, *held)}
    entries = []
    for item in (item for item in work if item.unit.id not in left_out):
        parent = next((by_id[name].unit for name in item.parents if name in by_id), None)
        kept = tuple(name for name in needs[item.unit.id] if name not in left_out)
        unit = structs.replace(item.unit, needs=kept, group=parent.title if parent else item.unit.group)
        if parent:
            about = f"It is part of {parent.id}: {one_line(parent.goal, limits.LONGEST_CONTEXT)}"
            unit = structs.replace(unit, guidance=f"{unit.guidance}\n\n{about}".strip())
        entries.append(ordering.Entry(unit, item.file, item.line))
    if not entries:
        why = ", apart from those that are set aside or wait for one" if left_out else ""
        raise BadInput(f"it holds no tasks{why}", "Add a task, or open one.", file=path)
    ordered = ordering.arrange(ordering.without_finished_cycles(entries), warnings)
    groups = naming.adjacent_groups([unit.group for unit in ordered])
    return tuple(structs.replace(unit, group=group) for unit, group in zip(ordered, groups, strict=True))


def sections(*parts: tuple[str, str]) -> str:
    """Each text that is not empty, under its title."""
    return "\n\n".join(f"{title}:\n{text}" for title, text in parts if text)


class _Family:
    def __init__(self, items: dict[str, Item]) -> None:
        self._items = items
        self._children: defaultdict[str, list[str]] = defaultdict(list)
        self._leaves: dict[str, dict[str, None]] = {}
        for name, item in items.items():
            for parent in (parent for parent in item.parents if parent != name and parent in items):
                self._children[parent].append(name)

    def is_parent(self, name: str) -> bool:
        return name in self._children or self._items[name].use is Use.PARENT

    def needs(self, item: Item) -> tuple[str, ...]:
        """To depend on a parent is to depend on its children, unless it is the item's own parent."""
        found: list[str] = []
        for name in item.unit.needs:
            leaves = self._under(name) if name in self._items else {name: None}
            found += () if item.unit.id in leaves and name != item.unit.id else leaves
        return tuple(dict.fromkeys(found))

    def doubts(self) -> Iterator[str]:
        parents = [item for name, item in self._items.items() if self.is_parent(name) and item.use is not Use.GONE]
        parents = [item for item in parents if not item.unit.marked]
        if empty := [item for item in parents if not self._under(item.unit.id)]:
            names = listing([item.unit.id for item in empty], _MOST_NAMED)
            yield f"{empty[0].place}: these only group tasks, and have none, so they are not built: {names}."
        if waiting := [item for item in parents if self._waits(item)]:
            names = listing([item.unit.id for item in waiting], _MOST_NAMED)
            remedy = "Give the tasks that dependency too, if they need it."
            yield f"{waiting[0].place}: these wait for other work, but the tasks in them do not: {names}. {remedy}"

    def _waits(self, parent: Item) -> bool:
        own = self._under(parent.unit.id)
        others = (leaf for name in parent.unit.needs if name in self._items for leaf in self._under(name))
        return any(not self._items[name].unit.marked for name in own) and any(
            name not in own and not self._items[name].unit.marked for name in others
        )

    def _under(self, name: str, depth: int = 0) -> dict[str, None]:
        if name not in self._leaves:
            item = self._items[name]
            if depth > limits.DEEPEST:
                raise limits.too_deep(item.file, item.line)
            self._leaves[name] = {}  # parents may name each other
            if self.is_parent(name):
                children = self._children.get(name, ())
                self._leaves[name] = {leaf: None for child in children for leaf in self._under(child, depth + 1)}
            elif item.use is not Use.GONE:
                self._leaves[name] = {name: None}
        return self._leaves[name]


def _held_up(aside: Sequence[Item], work: Sequence[Item], needs: dict[str, tuple[str, ...]]) -> list[Item]:
    dependants: defaultdict[str, list[Item]] = defaultdict(list)
    for item in (item for item in work if not item.unit.marked):
        for name in needs[item.unit.id]:
            dependants[name].append(item)
    held: dict[str, Item] = {}
    pending = list(aside)
    while pending:
        fresh = [item for item in dependants.pop(pending.pop().unit.id, ()) if item.unit.id not in held]
        held |= {item.unit.id: item for item in fresh}
        pending += fresh
    return list(held.values())
