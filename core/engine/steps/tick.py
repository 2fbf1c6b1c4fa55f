"""Pick, execute, verify and record. Everything after the worker reads only the state, so it can be resumed."""

import shutil
import time

from msgspec import structs

from loopboard.core.engine.git import commit as committing
from loopboard.core.engine.git import lanes, worktrees
from loopboard.core.engine.git import undo_work as undoing
from loopboard.core.engine.git import worker_damage as mishaps
from loopboard.core.engine.plan import marks
from loopboard.core.engine.programs import read_only_workers as hearing
from loopboard.core.engine.programs import workers
from loopboard.core.engine.programs.supervise import ProgramSetup, site_for
from loopboard.core.engine.run.context import Context
from loopboard.core.engine.steps.briefing import briefing
from loopboard.core.engine.verify import audit as suspicion
from loopboard.core.engine.verify import checks, critics
from loopboard.core.engine.verify import inspect_tree as guard
from loopboard.core.model import events as ev
from loopboard.core.model import rails
from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Assignment, Decision, Ending, Outcome, Snapshot, Step, WorkerEnd
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.store import logs
from loopboard.core.workspace import undo

_LEAST_FREE_BYTES = 16 * 2**20
_COMMIT_ROUNDS = 2  # a hook that formats files gets one more check and one more commit
_UNJUDGED = {
    WorkerEnd.ABORTED: Outcome.ABORTED,
    WorkerEnd.CUT: Outcome.CUT,
    WorkerEnd.LIMITED: Outcome.TURNED_AWAY,
    WorkerEnd.OUTAGE: Outcome.TURNED_AWAY,
}


class Refused(BadInput):
    """The run turned out to be bad input, before any worker started."""


class _Interrupted(Exception):
    """An abort or a rail came during the checks. Their results then mean nothing."""

    def __init__(self, ending: Ending | None = None) -> None:
        self.ending = ending


async def run_tick(context: Context, assignment: Assignment, choice: AgentChoice | None) -> None:
    state, job = context.state, assignment.job
    has_workers = bool(job or assignment.reads)
    if has_workers and shutil.disk_usage(context.home.path).free < _LEAST_FREE_BYTES:
        raise BadInput(
            "the disk is full, so a worker could not be recorded", "Free some space.", file=context.home.path
        )
    number = state.last_number + 1 if has_workers else None
    name = str(number) if number else _name_without_a_number(state, assignment.brings)
    if (job or assignment.brings) and context.lane is None:
        worktrees.ensure_branch(context, context.contract.plan.unit(assignment.unit))
    if choice and (context.lane is None or assignment.base):  # else the lane has just been cleared
        undoing.before_another_agent(context, choice.name)
    baseline = lanes.baseline(context, assignment)
    if baseline is None:
        guard.restore_assets(context, None)
    before = context.just_seen or context.snapshots.take(f"{name}-before")
    if (job or assignment.brings) and context.contract.in_git:
        undo.remember_index(context.snapshots)
    context.append(
        ev.TickStarted(
            name,
            assignment.unit,
            number,
            before,
            notes=len(state.notes) if has_workers else 0,
            checks=assignment.checks,
            purpose=assignment.kind.value,
            base=assignment.base,
            standing=assignment.standing,
            audits=assignment.audits,
            reads=assignment.reads,
            paced=assignment.paced,
            lane=context.lane,
            baseline=baseline,
            brings=assignment.brings,
        )
    )
    tick = state.ticks[name]
    if job and choice:
        undoing.unshelve(context, tick)
        site = site_for(context, tick)
        context.append(ev.StepEntered(name, Step.EXECUTE))
        await workers.run_worker(context, site, tick, job, choice, site.target)
        mishaps.end_half_done(context, tick)
    await conclude(context, tick)


def _name_without_a_number(state: LoopState, brings: str | None) -> str:
    if brings is None:
        return f"check-{len(state.ticks) + 1}"
    first = f"{brings}-landing"
    return f"{first}-{len(state.ticks) + 1}" if first in state.ticks else first


async def conclude(context: Context, tick: Tick) -> None:
    result = tick.result
    end = result.end if result else WorkerEnd.CUT if tick.builds else WorkerEnd.FINISHED
    if tick.seen is None:
        guard.see_tree(context, tick)
    elif tick.settled:
        pass  # its files are half undone
    elif tick.reads and tick.workers:
        pass  # what they said is about the tree that they were given, and is not paid for twice
    elif end not in _UNJUDGED and end is not WorkerEnd.TIMED_OUT and not (tick.undone or context.run.aborted_by):
        _see_again_if_changed(context, tick, context.snapshots.take(f"{tick.id}-checked"))
    marks.restore_unreadable_plan(context, tick)
    marks.settle(context, spare=tick.unit)
    why = result.words if result and end is WorkerEnd.TIMED_OUT else undoing.dropped_commits(context, tick)
    if tick.brings and tick.undone:  # a crash came between taking it off and saying why; it lands anew
        outcome, decision = Outcome.CUT, Decision()
    elif why or tick.undone:
        if tick.undone is None:
            _settle(context, tick)
            undoing.undo_tick(context, tick, why)
        is_cut = end is WorkerEnd.CUT  # which uses no attempt, whatever it had done by then
        outcome = Outcome.CUT if is_cut else Outcome.UNDONE
        decision = Decision() if is_cut else context.mission.undone(context.state, tick)
    elif end in _UNJUDGED:
        outcome, decision = _UNJUDGED[end], Decision()
    elif tick.settled:
        outcome, decision = context.mission.decide(context.state, tick)
    else:
        outcome, decision = await _judge(context, tick)
    if decision.unusable:
        failed = next(result for result in tick.results if result.label == decision.unusable.label)
        error = checks.cannot_start(context.contract, decision.unusable, logs.tail(context.home.log(failed.log), 2000))
        context.append(ev.RunRefused(str(error)))
        raise Refused(error.cause, error.remedy, file=error.file, line=error.line)
    withdrawn = not decision.commit and committing.withdraw(context, tick)
    if tick.brings and not decision.commit:
        lanes.take_off(context, tick)
    if decision.undo:
        _settle(context, tick)
        await undoing.take_back(context, decision.standings[0].unit, decision.undo)
    marked = [] if decision.commit else marks.settle(context, decision.standings)
    for name, text in context.mission.documents(context.state, tick, decision, briefing(context)).items():
        context.keep(name, text)
    moved = withdrawn or marked or decision.undo or tick.undone or (decision.commit and not context.contract.commits)
    left = (not moved and context.snapshots.last) or context.snapshots.take(f"{tick.id}-left")
    context.append(ev.TickRecorded(tick.id, outcome, _renumbered(context, decision), left))
    if decision.commit and tick.commit:  # its last snapshot came after its last program
        context.just_seen = left
    context.write_back()


def _settle(context: Context, tick: Tick) -> None:
    if not tick.settled:
        context.append(ev.UndoStarted(tick.id))


async def _judge(context: Context, tick: Tick) -> tuple[Outcome, Decision]:
    # Work that is already there deserves its checks, even if the time ran out while nobody was running.
    site = site_for(context, tick, bounded=context.time_left > 0)
    made = refusal = None
    try:
        for rounds_left in range(_COMMIT_ROUNDS, -1, -1):
            await _verify(context, site, tick)
            context.append(ev.StepEntered(tick.id, Step.RECORD))
            outcome, decision = context.mission.decide(context.state, tick)
            marked = marks.settle(context, decision.standings) if decision.commit else []
            if not (decision.commit and context.contract.commits):
                break
            if rounds_left:
                now, made, refusal = await committing.commit(context, site, tick, decision.commit, marked)
                if _see_again_if_changed(context, tick, now) and (refusal is None or rounds_left > 1):
                    continue
            if made and made != tick.commit:
                context.append(ev.WorkCommitted(tick.id, made))
            _go_on(site)
            if refusal:
                context.append(ev.CheckEnded(tick.id, len(tick.planned), refusal))
                outcome, decision = context.mission.decide(context.state, tick)
            break
    except _Interrupted as interrupted:
        if context.run.aborted_by:
            return Outcome.ABORTED, Decision()
        return Outcome.CUT, Decision(
            ending=interrupted.ending or rails.out_of_time(context.run, context.worked, time.time())
        )
    return outcome, decision


async def _verify(context: Context, site: ProgramSetup, tick: Tick) -> None:
    """Every check runs, even after one has failed. Commands go first, and what has been recorded stands."""
    _go_on(site)
    context.append(ev.StepEntered(tick.id, Step.EXECUTE if tick.reads and not tick.planned else Step.VERIFY))
    listed = list(enumerate(tick.planned))
    commands = [(index, check) for index, check in listed if check.command]
    if tick.checked is None:
        for index, check in commands:
            log = f"ticks/{tick.id}/check-{index + 1}"
            result = await checks.run_check(site, check, log, lambda: context.contract.budget.check_timeout)
            _go_on(site)
            context.append(ev.CheckEnded(tick.id, index, result))
    green = all(tick.checks[index].looks_green for index, _ in commands)
    if tick.checked is None and tick.seen and (green or len(commands) < len(listed) or context.contract.looks_only):
        checked = context.snapshots.take(f"{tick.id}-checked") if commands else tick.seen.after
        wrote = context.snapshots.changes(tick.seen.after.tree, checked.tree) if context.contract.looks_only else {}
        context.append(ev.TreeChecked(tick.id, checked, tuple(wrote)))
    if green and commands and tick.audits and tick.audit is None:
        await suspicion.audit(context, site, tick, [check for _, check in commands])
        _go_on(site)
    for index, check in listed:
        worth_asking = not check.only_if_green or (green and tick.seen and tick.seen.unit_files)
        if check.critic and worth_asking and index not in tick.checks:
            result = await critics.run_critics(context, site, tick, index, check)
            _go_on(site)
            context.append(ev.CheckEnded(tick.id, index, result))
    while jobs := context.mission.read_only_jobs(context.state, tick, briefing(context)):
        if ending := await hearing.run_all(context, site, tick, jobs):
            raise _Interrupted(ending)
        _go_on(site)


def _see_again_if_changed(context: Context, tick: Tick, now: Snapshot) -> bool:
    """Proof belongs to a tree: if that has changed since the commands ran, they must run again."""
    untouched = not context.assets.compare(context.baseline).changed
    if tick.checked and untouched:
        changed = context.snapshots.changes(tick.checked.tree, now.tree)
        if all(context.contract.is_bookkeeping(path) for path in changed):  # marks are no change
            return False
    guard.see_tree(context, tick)
    return True


def _renumbered(context: Context, decision: Decision) -> Decision:
    """Another lane may have opened a gate while this tick was committing."""
    if decision.gate is None or decision.gate.id == context.state.next_gate_id:
        return decision
    gate = structs.replace(decision.gate, id=context.state.next_gate_id)
    standings = tuple(
        structs.replace(each, gate=gate) if each.gate == decision.gate else each for each in decision.standings
    )
    return structs.replace(decision, gate=gate, standings=standings)


def _go_on(site: ProgramSetup) -> None:
    if site.interruption():
        raise _Interrupted
