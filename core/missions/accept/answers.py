"""What the user's answers and orders mean for an `accept` loop."""

from msgspec.structs import replace

from loopboard.core.missions import gates
from loopboard.core.missions.accept import criteria
from loopboard.core.model.commands import Answer, Order, Retry
from loopboard.core.model.facts import Decision, Gate, GateKind, Standing, UnitStatus
from loopboard.core.model.state import LoopState
from loopboard.core.model.text import listing


def answered(state: LoopState, gate: Gate, answer: Answer) -> Decision:
    run = state.run
    if gate.plan and answer.approved:
        frozen = {unit.id: unit.terms for unit in run.contract.plan.units}
        changed = (Standing(unit.id) for unit in gate.plan.units if frozen.get(unit.id) != unit.terms)
        return Decision(tuple(changed), note=answer.note, closed=False)
    if not gate.holds_its_unit or gate.unit not in run.standings:
        return Decision(note=answer.note)
    now = replace(gates.closed(run.standings[gate.unit], gate, answer), status=UnitStatus.PENDING, offer=None)
    match gate.kind, answer.approved:
        case GateKind.CRITERIA, False:
            return Decision((now,))
        case GateKind.MERGE, True:  # a proof is about the user's tree, which has only now got the fix
            others = [replace(other, reopened=False) for other in run.standings.values() if other.reopened]
            return Decision((*others, replace(now, directive=None, failure="", reopened=False)))
        case GateKind.BLOCKED, True:
            return Decision((replace(now, attempts=0, questions=0, directive=None),))
        case GateKind.BLOCKED, False:
            return gates.stopped(state, gate)
        case GateKind.SUSPICIOUS_GREEN, True:
            return Decision((replace(now, status=UnitStatus.AWAITING_APPROVAL, offer=gate.tick),))
        case GateKind.SUSPICIOUS_GREEN, False:
            return criteria.unmet(state, now, f"the user rejected its changes to {listing(gate.paths)}", None)
        case _, True:  # after fixes that broke another criterion, the answer earns new ones
            return Decision((replace(now, cleared=True, attempts=now.attempts if now.directive else 0),))
    why = f"you kept its fix unmerged, on {gate.branch}" if gate.branch else f"you said no at its {gate.kind}"
    return Decision((replace(now, status=UnitStatus.BLOCKED, failure=why, directive=None, last=None, shown=None),))


def ordered(state: LoopState, order: Order) -> Decision:
    was = state.run.standings.get(order.unit)
    if was is None or state.run.contract.plan.unit(order.unit).provisional:
        return Decision(remarks=(f"There is no criterion {order.unit}.",))
    if isinstance(order, Retry):
        return Decision((Standing(was.unit, answers=was.answers),))
    return Decision((Standing(was.unit, UnitStatus.SKIPPED, was.attempts),), closed=False)
