"""Past and present runs, each in a few values, and their totals."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from loopboard.core.model.facts import RunStatus
from loopboard.core.model.state import total_usd


class RunRecord(NamedTuple):
    name: str
    run_id: str
    project: str
    mission: str
    status: RunStatus
    started: float
    worked: float
    iterations: int
    cost: float | None
    estimated: bool
    units: Counter[str]  # by status

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "run-id": self.run_id,
            "project": self.project,
            "mission": self.mission,
            "status": self.status,
            "started": int(self.started),
            "worked-seconds": round(self.worked, 1),
            "iterations": self.iterations,
            "cost-usd": self.cost,
            "cost-estimated": self.estimated,
            "units": self.units,
        }


def totals(records: Sequence[RunRecord]) -> dict[str, Any]:
    """The cost is that of the runs whose cost is known."""
    return {
        "runs": len(records),
        "iterations": sum(record.iterations for record in records),
        "cost-usd": total_usd([record.cost for record in records]) if records else 0,
        "worked-seconds": round(sum(round(record.worked, 1) for record in records), 1),
    }
