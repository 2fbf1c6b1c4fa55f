"""Running order: by phase, then wave, then as given, and never before what a unit needs."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from loopboard.core.model.contract import Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import one_line


@dataclass(frozen=True, slots=True)
class Entry:
    unit: Unit
    file: Path
    line: int  # of its dependencies
    phase: int = 0
    wave: int | None = 0  # None: the one after those that it needs

    def error(self, cause: str, remedy: str) -> BadInput:
        return BadInput(cause, remedy, file=self.file, line=self.line)


def names_nothing(file: Path, line: int, unit_id: str, name: str) -> str:
    return f"{file.name}:{line}: {unit_id} depends on `{one_line(name, 60)}`, which names nothing. It is ignored."


def arrange(entries: Sequence[Entry], warnings: list[str]) -> tuple[Unit, ...]:
    """`entries` come most urgent first. Sets each unit's stage, and leaves only the needs that can hold."""
    places = {entry.unit.id: place for place, entry in enumerate(entries)}
    needs = [_needs(entry, entries, places, warnings) for entry in entries]
    sorted_once = _sort(needs, [(place,) for place in range(len(entries))])
    if len(sorted_once) < len(entries):
        raise _cycle(entries, needs, set(sorted_once))
    stages = [(0, 0)] * len(entries)
    for place in sorted_once:
        entry = entries[place]
        waves = [stages[need][1] for need in needs[place] if entries[need].phase == entry.phase]
        stages[place] = entry.phase, max(waves, default=0) + 1 if entry.wave is None else max([entry.wave, *waves])
    order = _sort(needs, [(*stage, place) for place, stage in enumerate(stages)])
    # A finished unit of low priority must not hold back an urgent one that needs it.
    urgency = list(range(len(entries)))
    for place in reversed(order):
        for need in needs[place]:
            if entries[need].unit.marked:
                urgency[need] = min(urgency[need], urgency[place])
    eager = _sort(needs, [(*stage, urgency[place]) for place, stage in enumerate(stages)])
    if [p for p in eager if not entries[p].unit.marked] != [p for p in order if not entries[p].unit.marked]:
        order = eager
    numbers = {stage: number for number, stage in enumerate(sorted(set(stages)))}
    return tuple(
        structs.replace(entries[p].unit, stage=numbers[stages[p]], needs=tuple(entries[n].unit.id for n in needs[p]))
        for p in order
    )


def without_finished_cycles(entries: Sequence[Entry]) -> list[Entry]:
    """A tracker keeps its history, and a cycle that runs through finished work holds nothing up."""
    places = {entry.unit.id: place for place, entry in enumerate(entries)}
    needs = [[places[name] for name in entry.unit.needs if name in places] for entry in entries]
    dependants: list[list[int]] = [[] for _ in entries]
    for place, own in enumerate(needs):
        for need in own:
            dependants[need].append(place)
    keys = [(place,) for place in range(len(entries))]
    free = {*_sort(needs, keys), *_sort(dependants, keys)}
    return [
        replace(entry, unit=structs.replace(entry.unit, needs=())) if entry.unit.marked and place not in free else entry
        for place, entry in enumerate(entries)
    ]


def _needs(entry: Entry, entries: Sequence[Entry], places: dict[str, int], warnings: list[str]) -> list[int]:
    found = []
    for name in dict.fromkeys(entry.unit.needs):
        if name not in places:
            warnings.append(names_nothing(entry.file, entry.line, entry.unit.id, name))
        elif (other := entries[places[name]]).phase <= entry.phase:
            found.append(places[name])
        elif not (entry.unit.marked or other.unit.marked):
            cause = f"{entry.unit.id} depends on {name}, whose later phase waits for it: that is a cycle"
            raise entry.error(cause, "Remove the dependency, or move one of them to another phase.")
    return found


def _sort(needs: Sequence[Sequence[int]], keys: Sequence[tuple[int, ...]]) -> list[int]:
    """Leaves out whatever waits on a cycle."""
    waiting = [len(own) for own in needs]
    dependants: list[list[int]] = [[] for _ in needs]
    for place, own in enumerate(needs):
        for need in own:
            dependants[need].append(place)
    ready = sorted((keys[place], place) for place, count in enumerate(waiting) if not count)
    order = []
    while ready:
        _, place = heapq.heappop(ready)
        order.append(place)
        for dependant in dependants[place]:
            waiting[dependant] -= 1
            if not waiting[dependant]:
                heapq.heappush(ready, (keys[dependant], dependant))
    return order


def _cycle(entries: Sequence[Entry], needs: Sequence[Sequence[int]], free: set[int]) -> BadInput:
    place = next(place for place in range(len(entries)) if place not in free)
    steps: dict[int, int] = {}
    while place not in steps:
        steps[place] = len(steps)
        place = next(need for need in needs[place] if need not in free)
    ring = [entries[step].unit.id for step in list(steps)[steps[place] :]]
    shown = " → ".join([*ring[:8], *(["…"] if ring[8:] else []), ring[0]])
    return entries[place].error(f"the dependencies form a cycle: {shown}", "Remove one of them.")
