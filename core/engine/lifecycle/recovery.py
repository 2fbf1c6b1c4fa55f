"""Clearing up after a runner that died."""

import math
from contextlib import suppress

from loopboard.core.engine.git import exchange, lanes, ownership, prepare, settings_file, stale_locks
from loopboard.core.engine.plan import marks, reload
from loopboard.core.engine.programs import designer, workers
from loopboard.core.engine.steps import loop, pace
from loopboard.core.engine.steps.context import Context
from loopboard.core.engine.trials import in_place, released_swaps
from loopboard.core.engine.verify import challenger, inspect_tree
from loopboard.core.model import events as ev
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Decision, Ending, Outcome
from loopboard.core.model.state import Tick
from loopboard.core.model.text import count, listing
from loopboard.core.process.supervised import read_session
from loopboard.core.store.home import has_moved


def recover(context: Context, *, spare_later_changes: bool = False) -> None:
    """End what the last runner left running, and make the tree safe to check."""
    run = context.run
    if not run.left:
        started = [process for tick in run.live.values() for process in tick.processes.values()]
        longest = max(run.contract.budget.tick_timeout, run.contract.budget.check_timeout)
        sessions = [each for it in started for each in read_session(context.journal.home.log(it.log, "exit"), longest)]
        if ended := context.host.end_survivors(run.id, [(it.pid, it.born) for it in started], sessions):
            context.journal.append(
                ev.Noted(f"Ended {count(ended, 'process', 'processes')} that the last runner left behind.")
            )
        challenger.rescue(context.journal, context.checkouts, context.supervisor.scratch)
        designer.rescue(context.journal, context.checkouts, context.supervisor.scratch)
        context.supervisor.scratch.clear()
        stale_locks.remove(context.journal, context.checkouts)
    prepare.bring_into_line(context.journal, context.checkout)
    for tick in (tick for tick in run.live.values() if tick.lane and not context.checkouts.of(tick.lane).tree.exists):
        prepare.put_at(context.checkouts.of(tick.lane), tick.seen.after if tick.seen else tick.before, renews=True)
    for checkout in context.checkouts.with_folders():
        in_place.finish(context.journal.home, checkout, context.journal.note)
    released_swaps.finish(context.journal, context.checkouts)
    for tick in list(run.live.values()):
        context = context.in_lane(tick.lane)
        is_free = not ownership.obstacle(context.journal, context.checkout)  # else the runner asks first
        history = context.checkout.repo.history
        if is_free and (tick.batch or (tick.brings and not history.commit_of_tick(tick.brings, tick.before.head))):
            lanes.take_off(context.journal, context.checkout, tick)  # it costs only its checks to land again
            marks.settle(context.journal, context.plan_cache)
            context.journal.append(ev.TickRecorded(tick.id, Outcome.CUT, Decision()))
            continue
        for worker in list(tick.workers.values()):
            if worker.result is None:
                workers.recover_worker(context.journal, context.checkout, tick, worker)
        settings_file.take_out(context.journal, context.checkout, tick, _worker_gone_at(context, tick))
        if is_free and tick.seen is None:
            inspect_tree.see_tree(
                context.journal,
                context.checkout,
                context.mission,
                tick,
                _worker_gone_at(context, tick) if spare_later_changes and not context.contract.is_apart else math.inf,
            )


def make_safe(context: Context) -> list[str]:
    """Keep a new run from taking a test that this interrupted one weakened for the truth. Returns what to say.

    The user may have worked on for days since the crash, so what changed after the worker was gone stays.
    """
    name, known = context.contract.loop, len(context.run.remarks)
    unchecked = [
        f"A worker of {name} was interrupted, and its protected files could not be compared. Look at your tests."
    ]
    if has_moved(context.journal.home, context.contract.origin):
        return unchecked if context.run.live else []
    try:
        recover(context, spare_later_changes=True)
        if context.run.live and ownership.obstacle(context.journal, context.checkouts.main):
            return unchecked
        if context.run.live:
            marks.settle(context.journal, context.plan_cache)
    except (BadInput, OSError):  # a new run is the way out when the old one's copies are lost
        return unchecked
    remarks = context.run.remarks[known:]
    return settings_file.notes_among(remarks) + [
        f"Protected files changed while a worker of {name} was interrupted, and were restored: {listing(remark.paths)}."
        + (f" What was there comes back with: {remark.restore_command}" if remark.restore_command else "")
        for remark in remarks
        if isinstance(remark, ev.AssetsRestored)
    ]


async def abandon(context: Context, ending: Ending) -> None:
    """End a run that has no runner. It must work even if the tree or the snapshots are gone."""
    make_safe(context)
    moved = has_moved(context.journal.home, context.contract.origin)
    if context.run.live and not moved:
        with suppress(OSError):
            reload.ask_about_changes(context.journal, context.plan_cache)
    for tick in list(context.run.live):
        context.journal.append(ev.TickRecorded(tick, Outcome.CUT, Decision()))
    if moved:  # its log lies in the old place
        context.journal.append(ev.RunEnded(ending))
    else:
        with suppress(BadInput, OSError):
            ending = await loop.wrapped_up(context, ending)
        with suppress(BadInput, OSError):
            exchange.at_the_end(context.journal, context.checkout, context.plan_cache)
        pace.end(context, ending)


def cut_short(context: Context) -> None:
    """Close the ticks that a dead runner left open, and leave the run unfinished."""
    if context.run.live:
        make_safe(context)
    for tick in list(context.run.live):
        context.journal.append(ev.TickRecorded(tick, Outcome.CUT, Decision()))


def _worker_gone_at(context: Context, tick: Tick) -> float:
    return (ownership.worker_ended_at(context.journal, tick) or math.inf) if tick.builder else tick.started_at
