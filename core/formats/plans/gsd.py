"""GSD's `.planning/phases`. A unit is a plan file, done when its summary lies beside it."""

import dataclasses
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from loopboard.core.formats.plans import document, folders, gsd_layout, gsd_plan, gsd_state, limits, naming, ordering
from loopboard.core.formats.plans.gsd_layout import PlanFile
from loopboard.core.formats.plans.gsd_needs import Needs
from loopboard.core.formats.plans.ordering import Entry
from loopboard.core.formats.plans.plan import Reading
from loopboard.core.model.contract import Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import plain

_Parsed = dict[tuple[Path, Path, bytes], tuple[Entry, list[str]]]  # with warnings, by file, target and digest


class Gsd:
    def __init__(self) -> None:
        self._last: _Parsed = {}  # a mark adds a summary, and leaves every plan as it was

    def recognise(self, paths: Sequence[Path]) -> tuple[Path, ...] | None:
        found = [_canonical(path) for path in paths]
        named = sorted({path for path in found if path})
        if not all(found) or len({gsd_layout.planning_of(path) for path in named}) != 1:
            return None
        return tuple(named)

    def find(self, project: Path) -> list[Path]:
        return [
            path for path in folders.matching(project, [".planning", ".planning/workstreams/*"]) if _has_plans(path)
        ]

    def read(self, paths: Sequence[Path], target: Path) -> Reading:
        planning = _planning(paths)
        plans = _plans(paths)
        if not plans:
            remedy = "Plan a phase first. Plans are files such as .planning/phases/01-setup/01-01-PLAN.md."
            raise BadInput("it holds no plans", remedy, file=paths[0])
        limits.at_most(limits.MOST_UNITS, len(plans), "units", paths[0])
        warnings: list[str] = []
        files = [plan.path.relative_to(planning.parent).as_posix() for plan in plans]
        ids = naming.unique([naming.own_id(plan.id) for plan in plans], files)
        needs = Needs(planning, plans, ids, warnings)
        phases = {phase: place for place, phase in enumerate(dict.fromkeys(plan.phase for plan in plans))}
        statuses = gsd_state.statuses(planning, warnings)
        entries = []
        parsed: _Parsed = {}
        for plan, name, file in zip(plans, ids, files, strict=True):
            entry, doubts = self._read_plan(plan.path, target, parsed)
            warnings += doubts
            unit = structs.replace(
                entry.unit,
                id=name,
                group=gsd_layout.phase_title(plan.phase),
                needs=needs.of(plan, entry),
                marked=bool(plan.summaries),
                marks=(bool(plan.summaries),),
                file=file,
            )
            entries.append(dataclasses.replace(entry, unit=unit, phase=phases[plan.phase]))
        self._last = parsed
        for phase in dict.fromkeys(plan.phase.name for plan in plans if not plan.summaries):
            if (status := statuses.get(phase)) in ("complete", "skipped"):
                warnings.append(f"{gsd_state.NAME} calls {phase} {status}, but its plans with no summary are open.")
        units = ordering.arrange(entries, warnings)
        return Reading(units, planning.parent, (planning,), tuple(warnings))

    def _read_plan(self, path: Path, target: Path, parsed: _Parsed) -> tuple[Entry, list[str]]:
        file, doubts = document.Document(path), list[str]()
        key = path, target, hashlib.sha256(file.text.encode()).digest()
        parsed[key] = self._last.get(key) or (gsd_plan.read(file, target, doubts), doubts)
        return parsed[key]

    def mark(self, paths: Sequence[Path], unit: Unit, summary: str) -> list[Path]:
        planning = _planning(paths)
        path = _file_of(unit, planning)
        plan = next((plan for plan in gsd_layout.plans_in(gsd_layout.phase_of(path)) if plan.path == path), None)
        if not plan:
            raise BadInput(f"the plan {unit.id} is no longer there", "Put the file back.", file=path)
        if not plan.summaries:
            text = f"# {unit.id} summary: {unit.title}\n\n{plain(summary).strip()}"
            document.replace(plan.new_summary, f"{text.strip()}\n".encode())
        # Side jobs and archived milestones are not phases of the build.
        state = gsd_state.record(planning, plan.phase) if plan.phase.parent == planning / "phases" else []
        return [*(plan.summaries or [plan.new_summary]), *state]

    def unmark(self, paths: Sequence[Path], units: Sequence[Unit]) -> list[Path]:
        planning = _planning(paths)
        still_open = {_file_of(unit, planning) for unit in units if not unit.marked}
        phases = sorted({gsd_layout.phase_of(path) for path in still_open})
        plans = [plan for phase in phases for plan in gsd_layout.plans_in(phase) if plan.path in still_open]
        appeared = [summary for plan in plans for summary in plan.summaries]
        for summary in appeared:
            try:
                summary.unlink(missing_ok=True)
            except OSError as error:
                raise BadInput(f"cannot remove it: {error.strerror}", "Remove it yourself.", file=summary) from None
        return appeared + gsd_state.retract(planning, phases)


def _canonical(path: Path) -> Path | None:
    if not (planning := gsd_layout.planning_of(path)):
        return path / ".planning" if _has_plans(path / ".planning") else None
    if path in (planning, planning / "phases", planning / "ROADMAP.md", planning / gsd_state.NAME):
        return planning
    if os.path.isdir(path):
        return path if path.parent == planning / "phases" or _has_plans(path) else None
    return path if gsd_layout.is_plan(path) else None


def _has_plans(folder: Path) -> bool:
    return any(map(gsd_layout.plans_in, gsd_layout.phases_in(folder)))


def _planning(paths: Sequence[Path]) -> Path:
    return gsd_layout.planning_of(paths[0]) or paths[0]


def _file_of(unit: Unit, planning: Path) -> Path:
    """A unit's file is named from the root of its repository, which may lie above the GSD project."""
    return planning / f"/{unit.file}".rpartition("/.planning/")[2]


def _plans(paths: Sequence[Path]) -> list[PlanFile]:
    files = {path for path in paths if gsd_layout.is_plan(path)}
    if missing := sorted(path for path in files if not os.path.exists(path)):
        raise BadInput("this plan does not exist", "Check the path.", file=missing[0])
    whole = {phase for path in paths if path not in files for phase in gsd_layout.phases_in(path)}
    phases = sorted(whole | set(map(gsd_layout.phase_of, files)), key=lambda p: (gsd_layout.phase_number(p), p))
    return [plan for phase in phases for plan in gsd_layout.plans_in(phase) if phase in whole or plan.path in files]
