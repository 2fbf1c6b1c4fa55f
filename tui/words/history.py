"""Runs as rows of text."""

import time
from collections.abc import Sequence

from loopboard.core.model import history
from loopboard.core.model.durations import format_duration
from loopboard.core.model.history import RunRecord
from loopboard.core.model.text import count, money


def started(record: RunRecord) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(record.started))


def units(record: RunRecord) -> str:
    return ", ".join(f"{number} {status}" for status, number in record.units.items())


def cost(record: RunRecord) -> str:
    return "-" if record.cost is None else money(record.cost, estimated=record.estimated)


def total(records: Sequence[RunRecord]) -> str:
    sums, unknown = history.totals(records), sum(record.cost is None and record.iterations > 0 for record in records)
    parts = [count(sums["runs"], "run"), count(sums["iterations"], "tick"), format_duration(sums["worked-seconds"])]
    if sums["cost-usd"] is not None:
        parts.append(money(sums["cost-usd"], estimated=any(record.estimated for record in records)))
    unpriced = f" ({count(unknown, 'run')} of unknown cost)" if unknown else ""
    return ", ".join(parts) + unpriced


def table(records: Sequence[RunRecord], *, with_project: bool) -> list[str]:
    """Its first line is the heading."""
    rows = [("started", "loop", "status", "ticks", "time", "cost", "run", "units")]
    for each in records:
        loop = f"{each.project}/{each.name}" if with_project else each.name
        spent = (str(each.iterations), format_duration(each.worked), cost(each))
        rows.append((started(each), loop, each.status, *spent, each.run_id, units(each)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
