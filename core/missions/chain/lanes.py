"""A chain in lanes: which units may run side by side."""

from itertools import takewhile

from loopboard.core.missions.chain import order
from loopboard.core.model.contract import Unit
from loopboard.core.model.facts import FINISHED, UnitStatus
from loopboard.core.model.paths import may_share
from loopboard.core.model.state import LoopState, Run


def next_unit(state: LoopState) -> tuple[Unit, int | None] | None:
    """A unit that may start now, and its lane. One that must run alone gets the run's own tree."""
    run = state.run
    if run.contract.lanes is None:
        unit = order.next_unit(run)
        return (unit, None) if unit and not run.standings[unit.id].lands else None
    live = {tick.unit: tick.lane for tick in run.live.values() if not (tick.brings or tick.batch)}
    held = {each.unit: _lane_of(state, each.since) for each in run.standings.values() if each.since}
    busy = live.keys() | {each.unit for each in run.standings.values() if each.lands}
    if None in live.values():
        return None
    units = run.contract.plan.units
    for unit in (unit for unit in units if unit.id in held.keys() - busy):
        if run.standings[unit.id].status is UnitStatus.PENDING and (held[unit.id] or not busy):
            return unit, held[unit.id]
    begun = [unit for unit in units if unit.id in busy or unit.id in held]
    ready = [unit for unit in order.ready(run) if unit.id not in busy and unit.id not in held]
    free = sorted(set(range(1, run.contract.lanes.count + 1)).difference(live.values(), held.values()))
    # Work that was committed and then not accepted can be taken back only in the run's own tree.
    beside = list(takewhile(lambda unit: unit.independent and not run.standings[unit.id].unaccepted, ready))
    if ready and not beside:
        return None if begun else (ready[0], None)
    if not free or None in held.values():
        return None
    depths = _depths(run)
    beside.sort(key=lambda unit: (-depths[unit.id], not run.standings[unit.id].tried))
    unit = next((unit for unit in beside if not _must_wait(state, unit, begun)), None)
    return (unit, free[0]) if unit else None


def _depths(run: Run) -> dict[str, int]:
    """How many units lie on the longest path from each to the end. The plan lists a unit after what it needs."""
    depths = dict.fromkeys(run.standings, 1)
    for unit in reversed(run.contract.plan.units):
        for need in unit.needs if run.standings[unit.id].status not in FINISHED else ():
            depths[need] = max(depths.get(need, 1), depths[unit.id] + 1)
    return depths


def _must_wait(state: LoopState, unit: Unit, begun: list[Unit]) -> bool:
    standings = state.run.standings
    if any(name in standings and standings[name].status is UnitStatus.PENDING for name in unit.after):
        return True
    theirs = [path for other in begun for path in _files(state, other)]
    return any(may_share(ours, path) for ours in _files(state, unit) for path in theirs)


def _files(state: LoopState, unit: Unit) -> tuple[str, ...]:
    """Those that it declares, and those that it has met another unit in: else the losers would only meet again."""
    standing = state.run.standings[unit.id]
    landings = (tick for tick in reversed(state.run.ticks) if tick.brings == standing.superseded)
    failed = next(landings, None) if standing.superseded else None
    return unit.scope + unit.files + (failed.seen.conflicts if failed and failed.seen else ())


def _lane_of(state: LoopState, tick: str) -> int | None:
    return state.ticks[tick].lane if tick in state.ticks else None
