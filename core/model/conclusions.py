"""What the runner does next with a run, and with a tick whose worker has ended. The first case that fits wins."""

from dataclasses import dataclass
from enum import Enum, auto

from loopboard.core.model.facts import Decision, Ending, Outcome, RunStatus, WorkerEnd
from loopboard.core.model.state import Run, Tick

_UNCHECKED = {
    WorkerEnd.ABORTED: Outcome.ABORTED,
    WorkerEnd.CUT: Outcome.CUT,
    WorkerEnd.TAKEN_OVER: Outcome.CUT,  # and the user did not come
    WorkerEnd.LOST: Outcome.TURNED_AWAY,
    WorkerEnd.LIMITED: Outcome.TURNED_AWAY,
    WorkerEnd.OUTAGE: Outcome.TURNED_AWAY,
}


class RunNeeds(Enum):
    NEXT_TICK = auto()
    WAIT = auto()  # for a live tick, or for an answer
    SLEEP = auto()  # until the tree changes


@dataclass(frozen=True, slots=True)
class OfferMerge:
    ending: Ending  # once there is nothing left to merge


class TickNeeds(Enum):
    UNDO = auto()
    DECIDE = auto()  # its checks have run, and its files may be half undone
    VERIFY = auto()


def run_conclusion(run: Run, mission_ending: Ending | None) -> RunNeeds | OfferMerge | Decision | Ending:
    """A decision records an ending that cannot be carried out yet."""
    ending = run.verdict or mission_ending
    finished = ending is not None and ending.status is RunStatus.COMPLETED
    sleeps = ending is not None and ending.lapses and run.contract.is_paced
    if run.live and (ending or run.aborted_by):  # the other lanes end first, and must not undo a breaker meanwhile
        return Decision(ending=ending) if ending and not (finished or run.verdict) else RunNeeds.WAIT
    if ending and finished and not run.gates:
        return OfferMerge(ending)
    if run.aborted_by and (ending is None or sleeps or finished):
        return run.aborted
    if sleeps:
        return RunNeeds.SLEEP
    if ending:
        return RunNeeds.WAIT if finished else ending
    return RunNeeds.NEXT_TICK


def tick_conclusion(tick: Tick, undo_reason: str) -> Outcome | TickNeeds:
    """An outcome comes with no decision: the tick says nothing about its unit."""
    if tick.brings and tick.undone:  # a crash came between taking it off and saying why; it lands anew
        return Outcome.CUT
    if undo_reason or tick.undone:
        return TickNeeds.UNDO
    if tick.worker_end in _UNCHECKED:
        return _UNCHECKED[tick.worker_end]
    return TickNeeds.DECIDE if tick.settled else TickNeeds.VERIFY


def tree_still_matters(run: Run, tick: Tick) -> bool:
    """For a tick that is resumed: would a change to its files since they were seen have to be checked?"""
    # What a read-only worker said is about the tree that it was given, and is not paid for twice.
    if tick.settled or (tick.reads and tick.workers) or tick.undone or run.aborted_by:
        return False
    return tick.worker_end not in (*_UNCHECKED, WorkerEnd.TIMED_OUT)
