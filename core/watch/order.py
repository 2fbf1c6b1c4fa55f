"""Which loops come first."""

from collections.abc import Iterable

from loopboard.core.model.facts import RunStatus, UnitStatus
from loopboard.core.store.loop import Loop
from loopboard.core.watch.foreign import ForeignLoop


def needs_person(loop: Loop) -> bool:
    if isinstance(loop, ForeignLoop):  # one that went quiet long ago is no emergency
        asks = loop.alive and any(item.status is UnitStatus.AWAITING_APPROVAL for item in loop.seen.items)
        return asks or loop.status is RunStatus.AWAITING_APPROVAL
    return not loop.state.runs or bool(loop.gates) or loop.status is RunStatus.INTERRUPTED


def ordered(loops: Iterable[Loop]) -> list[Loop]:
    """Those that need the person come first, then those at work, then the newest. Ours come before others'."""

    def urgency(loop: Loop) -> tuple[int, bool, float]:
        if not loop.state.runs:
            return 0, False, 0.0
        foreign = isinstance(loop, ForeignLoop)
        at_work = loop.alive if foreign else not loop.run.ending
        return 0 if needs_person(loop) else 1 if at_work else 2, foreign, -loop.run.started_at

    return sorted((loop for loop in loops if loop.state.runs or loop.damage), key=urgency)
