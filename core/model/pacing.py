"""How long a paced loop sleeps between ticks: `--every`, `--on-change`, and backing off while it is idle."""

from collections.abc import Callable

from loopboard.core.model.durations import format_duration
from loopboard.core.model.events import WaitStarted
from loopboard.core.model.facts import Assignment, Outcome
from loopboard.core.model.state import Run

IDLE_TICKS = 3


def before(run: Run, assignment: Assignment, now: float, tree: Callable[[], str]) -> WaitStarted | None:
    """The wait that is owed before this tick. On a change alone, work goes on for as long as it gets somewhere."""
    last, chosen = run.last_paced, run.contract.chosen
    if last is None or not (assignment.needs_budget or assignment.paced):
        return None
    failed = last.builds and last.lane is None and last.outcome in (Outcome.FAILED, Outcome.UNDONE)
    if chosen.on_change and failed and assignment.unit == last.unit:
        return for_a_change(run, now, tree())
    if chosen.every:
        since = min(now, last.ended_at or now)
        return WaitStarted(since + chosen.every, f"one tick every {format_duration(chosen.every)}", last.id)
    return None


def for_a_change(run: Run, now: float, tree: str) -> WaitStarted:
    after, every = run.ticks[-1].id if run.ticks else "start", run.contract.chosen.every
    if every is None:
        return WaitStarted(now, "for a file to change", after, tree, watches=True)
    delay = every * 2**run.idle
    return WaitStarted(now + delay, f"nothing to do; it looks for a change after {format_duration(delay)}", after, tree)
