"""A chain in lanes: which units may run side by side, and landing their work on the tip, one at a time."""

from itertools import takewhile

from msgspec.structs import replace

from loopboard.core.missions import attempts
from loopboard.core.missions.chain import order, verdict
from loopboard.core.model.contract import Check, Unit
from loopboard.core.model.facts import BUILT, FINISHED, Assignment, Decision, Outcome, UnitStatus
from loopboard.core.model.paths import may_share
from loopboard.core.model.state import LoopState, Run, Tick
from loopboard.core.model.text import listing
from loopboard.core.model.tick_kind import TickKind


def landing(state: LoopState) -> Assignment | None:
    run = state.run
    waiting = [state.ticks[each.lands] for each in run.standings.values() if each.lands]
    if not waiting or any(tick.lane is None for tick in run.live.values()):
        return None
    built = min(waiting, key=lambda tick: tick.ended_at or 0.0)
    # Its lane has not seen the units that landed after it began, and they have not seen it.
    units = {built.unit, *_landed_since(state, built)}
    theirs = [unit for unit in run.contract.plan.units if unit.id in units]
    theirs.sort(key=lambda unit: unit.id != built.unit)
    checks = {check.label: check for unit in theirs for check in run.checks_for_building(unit) if check.command}
    lanes, changed = run.contract.lanes, set(built.seen.work if built.seen else ())
    setup = map(Check, lanes.setup) if lanes and not changed.isdisjoint(lanes.lockfiles) else ()
    return Assignment(built.unit, (*setup, *checks.values()), None, TickKind.LANDING, brings=built.id)


def decide(state: LoopState, tick: Tick) -> tuple[Outcome, Decision]:
    assert tick.seen
    was = replace(state.run.standings[tick.unit], lands=None, last=tick.id)
    red = attempts.red_checks(tick)
    unproven = tick.evidence.failure if tick.evidence else ""
    if not (red or tick.seen.conflicts or unproven):
        return verdict.accepted(state, state.run.contract.plan.unit(tick.unit), was, tick)
    why = f"it passed alone, but on top of the other units {attempts.were_red(red)}"
    if unproven and not red:
        why = unproven
    elif tick.seen.conflicts:
        why = f"it passed alone, but on top of the other units it conflicts with them in {listing(tick.seen.conflicts)}"
    elif tick.before.tree == state.ticks[tick.brings or ""].base.tree:
        why = f"it passed in its lane, but not outside: {attempts.were_red(red)}. Files that git ignores do not land"
    again = replace(was, superseded=tick.brings, earned=None, tried=False)
    return Outcome.FAILED, verdict.failed(state, again, why)


def next_unit(state: LoopState) -> tuple[Unit, int | None] | None:
    """A unit that may start now, and its lane. One that must run alone gets the run's own tree."""
    run = state.run
    if run.contract.lanes is None:
        unit = order.next_unit(run)
        return (unit, None) if unit and not run.standings[unit.id].lands else None
    live = {tick.unit: tick.lane for tick in run.live.values() if tick.brings is None}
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


def _landed_since(state: LoopState, built: Tick) -> set[str]:
    """The units whose work is on the tip, and may not have been when this work began."""
    units: set[str] = set()
    began: Tick | None = None
    for tick in reversed(state.ticks.values()):
        if tick.lane is None:
            if began and (tick.ended_at or 0.0) < began.started_at:
                break
            if tick.changes_the_tree and tick.outcome in (Outcome.PASSED, Outcome.SUSPICIOUS):
                units.add(tick.unit)
        elif tick.unit == built.unit and tick.builds and tick.before == tick.base == built.base:
            began = began or tick
    # One that was rewound, skipped or rejected since is not there any more.
    standings = (state.run.standings[unit] for unit in units if unit in state.run.standings)
    return {each.unit for each in standings if each.status in BUILT or each.unaccepted}
