"""What the user's answers and orders mean for a `review` loop."""

from msgspec.structs import replace

from loopboard.core.missions import gates
from loopboard.core.missions.review import fixes
from loopboard.core.model.commands import Answer, Order, Retry
from loopboard.core.model.facts import FINISHED, Decision, Gate, GateKind, Standing, UnitStatus
from loopboard.core.model.state import LoopState
from loopboard.core.model.text import listing


def answered(state: LoopState, gate: Gate, answer: Answer) -> Decision:
    if not gate.holds_its_unit:
        return Decision(note=answer.note)
    now = replace(gates.closed(state.run.standings[gate.unit], gate, answer), status=UnitStatus.PENDING)
    match gate.kind, answer.approved:
        case GateKind.BLOCKED, True:
            return Decision((_afresh(now),))
        case GateKind.BLOCKED, False:
            return gates.stopped(state, gate)
        case GateKind.SUSPICIOUS_GREEN, True:
            return Decision((replace(now, vouched=True),), trusts_check_files=True)
        case GateKind.SUSPICIOUS_GREEN, False:
            why = f"the user rejected its changes to {listing(gate.paths)}, which were undone"
            return replace(fixes.failed(state, now, why), restores_check_files=True, trusts_check_files=True)
        case _, True:
            return Decision((now,))
    return Decision((replace(now, status=UnitStatus.BLOCKED, failure=f"you said no at its {gate.kind}"),))


def ordered(state: LoopState, order: Order) -> Decision:
    was = state.run.standings[state.run.contract.plan.units[-1].id]
    if was.unit != order.unit or was.status in FINISHED or not (was.review and was.review.findings):
        return Decision(remarks=(f"{order.unit} has no open findings, so there is nothing to retry or skip.",))
    if isinstance(order, Retry):
        return Decision((_afresh(was),))
    skipped = replace(was, status=UnitStatus.SKIPPED, gate=None, since=None, failure="you skipped its findings")
    return Decision((skipped,), undo=f"{was.unit} was skipped")


def _afresh(was: Standing) -> Standing:
    review = was.review and replace(was.review, findings=tuple(replace(each, fixes=0) for each in was.review.findings))
    return replace(was, status=UnitStatus.PENDING, attempts=0, questions=0, gate=None, review=review)
