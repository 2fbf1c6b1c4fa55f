"""GSD 2's `.gsd/milestones`. A unit is a task's box in the plan of a slice."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from loopboard.core.formats import textfile
from loopboard.core.formats.plans import boxes, folders, gsd2_layout, labels, limits, listfile, naming, ordering, unread
from loopboard.core.formats.plans.boxes import Box
from loopboard.core.formats.plans.document import Document, replace
from loopboard.core.formats.plans.markdown import Outline
from loopboard.core.formats.plans.ordering import Entry
from loopboard.core.formats.plans.plan import Reading
from loopboard.core.formats.plans.vetting import Vetting
from loopboard.core.model.contract import Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import one_line, plain

_TASK = re.compile(r"(\**)(T\d+[a-z]?)(\**)\s*[:：.—–-](\**)\s*(.*)", re.I)
_TASK_HEADING = re.compile(r"\W*T\d+\b", re.I)
_GOAL = re.compile(r"\*\*(?:goal|demo):", re.I)


@dataclass(frozen=True, slots=True)
class _Task:
    name: str  # as in "T01"
    title: str
    box: Box
    lines: range


class Gsd2:
    def recognise(self, paths: Sequence[Path]) -> tuple[Path, ...] | None:
        """`.gsd`, or the milestones and slices that were named."""
        if milestones := folders.below(paths, [f"{gsd2_layout.HOME}/milestones"]):
            return (milestones.parent,)
        found = {_canonical(path) for path in paths}
        named = sorted(path for path in found if path)
        return tuple(named) if None not in found and len({*map(gsd2_layout.home_of, named)}) == 1 else None

    def find(self, project: Path) -> list[Path]:
        return [home] if gsd2_layout.milestones(home := project / gsd2_layout.HOME) else []

    def read(self, paths: Sequence[Path], target: Path) -> Reading:
        home = gsd2_layout.home_of(paths[0]) or paths[0]
        warnings: list[str] = []
        entries: list[Entry] = []
        for phase, milestone in enumerate(gsd2_layout.milestones(home)):
            if any(path in (home, milestone) or milestone in path.parents for path in paths):
                entries += _milestone(milestone, phase, paths, target, warnings)
                limits.at_most(limits.MOST_UNITS, len(entries), "units", paths[0])
        if not entries:
            remedy = "Plan a slice first. Tasks are boxes such as `- [ ] **T01: title**` in slices/S01/S01-PLAN.md."
            raise BadInput("it holds no tasks", remedy, file=paths[0])
        if os.path.exists(home / "gsd.db"):
            warnings.append("gsd.db:1: this database is not updated. Afterwards, rebuild it with `/gsd recover`.")
        units = ordering.arrange(ordering.without_finished_cycles(entries), warnings)
        groups = naming.adjacent_groups([unit.group for unit in units])
        units = tuple(structs.replace(unit, group=group) for unit, group in zip(units, groups, strict=True))
        return Reading(units, home.parent, (home,), tuple(warnings))

    def mark(self, paths: Sequence[Path], unit: Unit, summary: str) -> list[Path]:
        document = Document(_plan_of(paths, unit))
        if not (task := _tasks(document)[1].get(unit.id)):
            raise BadInput(f"{unit.id} is no longer in it", "Put the task back.", file=document.path)
        # GSD 2 repeats a task that has no summary.
        if not os.path.lexists(file := _beside(document.path, task, "SUMMARY")):
            folder = document.path.parent
            head = f"id: {task.name}\nparent: {folder.name}\nmilestone: {folder.parent.parent.name}"
            text = f"---\n{head}\n---\n\n# {task.name}: {task.title}\n\n{plain(summary).strip()}"
            file.parent.mkdir(exist_ok=True)
            replace(file, f"{text.strip()}\n".encode())
        document.save([] if task.box.ticked else [task.box.set("x")])
        return [document.path, file]

    def unmark(self, paths: Sequence[Path], units: Sequence[Unit]) -> list[Path]:
        plans: dict[Path, dict[str, Unit]] = {}
        for unit in units:
            plans.setdefault(_plan_of(paths, unit), {})[unit.id] = unit
        changed = []
        for path, own in plans.items():
            tasks = _tasks(document := Document(path))[1] if os.path.isfile(path) else {}
            found = [(tasks[name], unit) for name, unit in own.items() if name in tasks]
            opened = [(task, structs.replace(unit, goal="", marks=unit.marks[:2])) for task, unit in found]
            edits = [edit for task, unit in opened for edit in boxes.restored([task.box], unit)]
            changed += document.save(edits) if edits else []
            for task, unit in found:
                # Only a summary that is known to be new is taken away.
                if unit.marks and not unit.marks[-1] and os.path.isfile(file := _beside(path, task, "SUMMARY")):
                    file.unlink()
                    changed.append(file)
        return changed


def _canonical(path: Path) -> Path | None:
    if not (home := gsd2_layout.home_of(path)):
        return None
    parts = path.relative_to(home).parts
    if parts[:1] != ("milestones",):
        return None
    if len(parts) <= 2 or (len(parts) == 3 and (parts[2] == "slices" or parts[2].upper().endswith("ROADMAP.MD"))):
        return home.joinpath(*parts[:2]) if parts[1:] else home
    is_slice = parts[2] == "slices" and (len(parts) == 4 or path == gsd2_layout.plan_in(path.parent))
    return home.joinpath(*parts[:4]) if is_slice else None


def _plan_of(paths: Sequence[Path], unit: Unit) -> Path:
    """A unit's file is named from the root of its repository, which may lie above the GSD project."""
    return (gsd2_layout.home_of(paths[0]) or paths[0]) / f"/{unit.file}".rpartition(f"/{gsd2_layout.HOME}/")[2]


def _beside(plan: Path, task: _Task, kind: str) -> Path:
    return plan.parent / "tasks" / f"{task.name}-{kind}.md"


def _milestone(folder: Path, phase: int, named: Sequence[Path], target: Path, warnings: list[str]) -> Iterator[Entry]:
    listed, slices = gsd2_layout.roadmap(folder), gsd2_layout.slices(folder)
    is_whole = any(path == folder or path in folder.parents for path in named)
    plans = {name: gsd2_layout.plan_in(path) for name, path in slices.items() if is_whole or path in named}
    units = {name: list(_units(plan, target, warnings)) for name, plan in plans.items() if plan}
    if is_whole and not (listed or slices):
        warnings.append(f"{folder.name}:1: this milestone has no slices yet, so nothing of it is built.")
    for name in dict.fromkeys([*(listed if is_whole else ()), *plans]):
        line, plan = listed.get(name), plans.get(name)
        if not (units.get(name) or (line and line.done and not plan)):
            place = f"{line.roadmap.name}:{line.line}" if line else f"{(plan or slices[name]).name}:1"
            warnings.append(f"{place}: the slice {name} of {folder.name} has no tasks yet, so nothing of it is built.")
    total = 0
    for name, own in units.items():
        line = listed.get(name)
        for need in (need for need in (line.needs if line else ()) if need not in listed and need not in slices):
            warnings += [ordering.names_nothing(line.roadmap, line.line, name, need)] if line else []
        needs = tuple(unit.id for need in (line.needs if line else ()) if need != name for unit in units.get(need, ()))
        limits.at_most(limits.MOST_NEEDS, total := total + len(needs) * len(own), "dependencies", folder)
        where = (line.roadmap, line.line) if line else (slices[name], 1)
        yield from (Entry(structs.replace(unit, needs=needs), *where, phase) for unit in own)


def _tasks(document: Document) -> tuple[Outline, dict[str, _Task]]:
    outline = listfile.outline_of(document)
    found = [
        (box, match) for box in boxes.find(document, outline) if not box.depth and (match := _TASK.match(box.text))
    ]
    # The text of a task is often not indented, so it runs up to the next task or heading.
    borders = sorted({*(box.item.start for box, _ in found), *(each.start for each in outline.headings)})
    ends = dict(zip(borders, [*borders[1:], len(document.lines)], strict=False))
    tasks = []
    for box, match in found:
        in_bold = match[1] and not (match[3] or match[4])
        title = match[5].rpartition("**")[0] if in_bold and match[5].count("**") == 1 else match[5]
        title = re.split(r"\*\*\s*(?:`est:|[—–-] |$)|\s`est:", title)[0].strip() or match[2]
        tasks.append(_Task(match[2], title, box, range(box.item.start, ends[box.item.start])))
    folder = document.path.parent
    ids = [naming.own_id(f"{folder.parent.parent.name}-{folder.name}-{task.name}") for task in tasks]
    return outline, dict(zip(naming.unique(ids, [task.title for task in tasks]), tasks, strict=True))


def _units(path: Path, target: Path, warnings: list[str]) -> Iterator[Unit]:
    outline, tasks = _tasks(Document(path))
    reader, project = labels.Reader(outline), path.parents[5]
    heading = one_line(outline.headings[0].text) if outline.headings else path.parent.name
    aims = "\n".join(one_line(line, limits.LONGEST_CONTEXT) for line in outline.lines[:40] if _GOAL.match(line))
    known = {task.name.upper() for task in tasks.values()}
    named = ((each.start, _TASK_HEADING.match(each.text)) for each in outline.headings)
    if lines := [line for line, name in named if name and name[0].strip("*[ ").upper() not in known]:
        remedy = "Write each as `- [ ] **T01: title**`."
        warnings.append(unread.at_lines(path, lines, "sections that look like tasks and are not read", remedy))
    for name, task in tasks.items():
        said, own_plan = reader.read(task.lines), _beside(path, task, "PLAN")
        plan = textfile.decode(textfile.read_bytes(own_plan), own_plan) if os.path.isfile(own_plan) else ""
        parts = (boxes.detail(outline, [task.lines], [task.box]), plain(plan).strip(), f"Slice {heading}\n{aims}")
        yield Unit(
            name,
            one_line(task.title),
            f"{task.name}: {task.title}",
            Vetting(path, target, warnings, said.files).checks(said.commands),
            guidance="\n\n".join(filter(None, parts)).strip(),
            group=f"{path.parents[2].name} {heading}",
            scope=said.files,
            marked=task.box.ticked,
            marks=(*boxes.marks([task.box]), os.path.lexists(_beside(path, task, "SUMMARY"))),
            file=path.relative_to(project).as_posix(),
        )
