"""What a GSD plan's `depends_on` means: `02-01`, a file's stem, a plan of the same phase, or a whole phase."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from loopboard.core.formats.plans import folders, gsd_layout, ordering
from loopboard.core.formats.plans.gsd_layout import Number, PlanFile
from loopboard.core.formats.plans.ordering import Entry

_WORD = re.compile(r"(phase|plan)[\s_-]*", re.I)


class Needs:
    def __init__(self, planning: Path, plans: Sequence[PlanFile], ids: Sequence[str], warnings: list[str]) -> None:
        self._planning = planning
        self._plans = plans
        self._ids = {plan.path: name for plan, name in zip(plans, ids, strict=True)}
        self._named = {(gsd_layout.phase_number(plan.phase), plan.number): plan for plan in plans}
        self._stems = {plan.path.name.removesuffix("-PLAN.md"): plan for plan in plans}
        self._warnings = warnings

    def of(self, plan: PlanFile, entry: Entry) -> tuple[str, ...]:
        found = []
        for written in entry.unit.needs:
            others = self._resolve(plan, written)
            if others is None:
                self._warnings.append(ordering.names_nothing(plan.path, entry.line, plan.id, written))
            for other in others or ():
                if other.path in self._ids:
                    found.append(self._ids[other.path])
                elif not other.summaries:
                    place = f"{plan.path.name}:{entry.line}"
                    self._warnings.append(f"{place}: {plan.id} depends on {other.id}, which is neither done nor named.")
        return tuple(found)

    def _resolve(self, plan: PlanFile, written: str) -> list[PlanFile] | None:
        """An earlier phase comes to no plans, since the stages see to it."""
        name = written.rpartition("/")[2].removesuffix(".md").removesuffix("-PLAN")
        if name.lower() in ("none", ""):
            return []
        if "-" in name and name in self._stems:
            return [self._stems[name]]
        word = _WORD.match(name)
        if not (prefix := gsd_layout.prefix(name[word.end() if word else 0 :].partition(" ")[0])):
            return None
        phase, first = gsd_layout.phase_number(plan.phase), gsd_layout.number(prefix[0])
        if prefix[1]:
            other = self._find(first, gsd_layout.number(prefix[1]))
            return [other] if other else None
        sibling = None if word and word[1].lower() == "phase" else self._find(phase, first)
        if sibling and sibling.number < plan.number:
            return [sibling]
        if first < phase and first in self._phases:
            return []
        if not sibling and first[:-1] == phase:  # `2.1` for `02-01`
            sibling = self._find(phase, first[-1:])
        return [sibling] if sibling and sibling.path != plan.path else None

    def _find(self, phase: Number, number: Number) -> PlanFile | None:
        return self._named.get((phase, number)) or self._elsewhere.get((phase, number))

    @cached_property
    def _elsewhere(self) -> dict[tuple[Number, Number], PlanFile]:
        """Plans that were not named, and those of earlier milestones."""
        homes = [*folders.matching(self._planning, ["milestones/*-phases"]), self._plans[0].phase.parent]
        return {
            (gsd_layout.phase_number(phase), plan.number): plan
            for home in homes
            for phase in gsd_layout.phases_in(home)
            for plan in gsd_layout.plans_in(phase)
        }

    @cached_property
    def _phases(self) -> set[Number]:
        return {phase for phase, _ in self._elsewhere}
