"""`RESULT: NEEDS id`: a builder cannot start without a unit that is not built, so its own unit waits for that one."""

import re

from msgspec.structs import replace

from loopboard.core.missions import prompts
from loopboard.core.missions.chain import verdict
from loopboard.core.model.contract import Unit
from loopboard.core.model.facts import FINISHED, Decision, UnitStatus
from loopboard.core.model.state import LoopState, Run, Tick
from loopboard.core.model.text import listing, one_line

_MOST_SHOWN = 20
_NAME = re.compile(r"""[\s`*"'(<]*(?:(?:unit|task|step|story|phase)s?\s+)?#?([^\s,;`*"')>]+)[`*"')>]*""", re.I)
_AND = re.compile(r"\s*(?:,\s*(?:and\s)?|and\s|&)")
_STATES = {
    UnitStatus.AWAITING_APPROVAL: "waits for an answer",
    UnitStatus.BLOCKED: "is blocked",
    UnitStatus.SKIPPED: "was skipped, and will not be built",
}


def not_built(run: Run, unit: Unit) -> str:
    """For the prompt: the earlier units that a builder might otherwise take for granted."""
    units = run.contract.plan.units
    earlier = units[: next(place for place, each in enumerate(units) if each.id == unit.id)]
    missing = [(each, run.standings[each.id].status) for each in earlier if not run.standings[each.id].is_in_the_tree]
    missing = [(each, status) for each, status in missing if not (each.optional and status is UnitStatus.SKIPPED)]
    if not missing:
        return ""
    lines = [
        f"{each.id}: {one_line(each.title, 100)} ({_STATES.get(status, 'is still to come')})"
        for each, status in missing[-_MOST_SHOWN:]
    ]
    if len(missing) > _MOST_SHOWN:
        lines.append(f"({len(missing) - _MOST_SHOWN} more before these)")
    how = (
        "Their work is not in the tree. Do not build them, and do not describe or test them as if they were there. "
        "If your unit cannot be built without one of them, end with `RESULT: NEEDS` and its id. Yours then waits."
    )
    return f"{prompts.bullets(lines)}\n\n{how}"


def decide(state: LoopState, tick: Tick) -> Decision:
    run, said = state.run, tick.result.claim_text if tick.result else ""
    unit, was = run.contract.plan.unit(tick.unit), replace(run.standings[tick.unit], last=tick.id, shelf=(), failure="")
    names = _named(run, said)
    if why := _why_not(run, unit, names, said):
        return verdict.failed(state, replace(was, attempts=was.attempts + 1), why)
    shelf = tuple(sorted(state.work.get(unit.id, ())))
    now = replace(was, status=UnitStatus.PENDING, waits_for=names, shelf=shelf, since=None, tried=False, unaccepted=())
    return Decision(
        (now,),
        remarks=(f"{unit.as_subject} waits for {listing(names)}, which its worker needs first.",),
        undo=f"{unit.as_subject} waits for {listing(names)}; its work comes back when it goes on",
    )


def _named(run: Run, said: str) -> tuple[str, ...]:
    """The ids that the text opens with. What follows them is the worker's reason."""
    known = {name.lower(): name for name in run.standings} | {name: name for name in run.standings}
    names, at = [], 0
    while match := _NAME.match(said, at):
        word = match[1] if match[1] in known else match[1].rstrip(".:")
        if not (name := known.get(word) or known.get(word.lower())):
            break
        names.append(name)
        if not (joint := _AND.match(said, match.end())):
            break
        at = joint.end()
    return tuple(dict.fromkeys(names))


def _why_not(run: Run, unit: Unit, names: tuple[str, ...], said: str) -> str:
    if not names:
        return f"its worker said that it needs `{one_line(said, 60)}`, which is not a unit of the plan"
    if all(run.standings[name].status in FINISHED for name in names):
        return f"its worker said that it needs {listing(names)}, which is already finished"
    if _waits_for(run, names, unit):
        return f"its worker said that it needs {listing(names)}, which would make a cycle"
    return ""


def _waits_for(run: Run, names: tuple[str, ...], unit: Unit) -> bool:
    """Does one of these wait for the unit, by a dependency or by a later stage?"""
    units, has_lanes = run.contract.plan.by_id, run.contract.lanes is not None
    seen: set[str] = set()
    pending = list(names)
    while pending:
        name = pending.pop()
        if name in seen or name not in units or run.standings[name].status in FINISHED:
            continue
        if name == unit.id or units[name].stage_with(has_lanes) > unit.stage_with(has_lanes):
            return True
        seen.add(name)
        pending += (*units[name].needs, *run.standings[name].waits_for)
    return False
