"""The runs of some loops, newest first."""

from collections import Counter
from collections.abc import Iterator, Mapping

from loopboard.core.model.history import RunRecord
from loopboard.core.store.home import Project
from loopboard.core.store.loop import Loop
from loopboard.core.watch.foreign import ForeignLoop


def records(projects: Mapping[Loop, Project], now: float) -> list[RunRecord]:
    """Another tool's loop has no runs to list."""
    ours = (loop for loop in projects if not (loop.damage or isinstance(loop, ForeignLoop)))
    found = [record for loop in ours for record in _of(loop, str(projects[loop].root), now)]
    return sorted(found, key=lambda record: record.started)[::-1]


def _of(loop: Loop, project: str, now: float) -> Iterator[RunRecord]:
    name = loop.name
    for run in loop.state.runs:
        is_last = run is loop.run
        units = (unit.id for unit in run.contract.plan.units if not unit.provisional)
        yield RunRecord(
            name,
            run.id,
            project,
            run.contract.mission,
            run.ending.status if run.ending else loop.status,
            run.started_at,
            loop.worked(now) if is_last else run.worked,
            run.iterations,
            run.cost,
            run.estimates > 0,
            Counter(loop.unit_status(unit) if is_last else run.unit_status(unit, alive=False) for unit in units),
        )
