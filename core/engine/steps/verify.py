"""Verify: see what the worker left, run the checks on it, and then the read-only workers."""

from msgspec.structs import replace

from loopboard.core.engine.git import ownership, undo_work
from loopboard.core.engine.plan import marks, proposal, reload
from loopboard.core.engine.programs import read_only_workers
from loopboard.core.engine.programs.setup import ProgramSetup
from loopboard.core.engine.steps.briefing import briefing
from loopboard.core.engine.steps.context import Context
from loopboard.core.engine.trials import builds, in_place
from loopboard.core.engine.verify import (
    benchmark,
    broken_service,
    challenger,
    critics,
    excuses,
    inspect_tree,
    missing_tools,
    prove,
)
from loopboard.core.engine.verify.starting_points import StartingPoints
from loopboard.core.missions import challenges
from loopboard.core.model import events as ev
from loopboard.core.model.conclusions import (
    tree_still_matters,
)
from loopboard.core.model.contract import Check
from loopboard.core.model.facts import (
    CheckResult,
    Ending,
    Snapshot,
    Step,
    WorkerEnd,
)
from loopboard.core.model.state import Tick
from loopboard.core.model.tick_kind import TickKind


class Interrupted(Exception):
    """An abort or a rail came during the checks. Their results then mean nothing."""

    def __init__(self, ending: Ending | None = None) -> None:
        self.ending = ending


def inspect(context: Context, tick: Tick, *, afresh: bool) -> str:
    """Put back what the worker must not change, and record the rest. Returns why that must be undone, if it must.

    `afresh` has the checks run again even on the same files.
    """
    ownership.require_free(context.journal, context.checkout)
    if tick.seen is None or (afresh and tree_still_matters(context.run, tick)):
        inspect_tree.see_tree(context.journal, context.checkout, context.mission, tick)
    elif tree_still_matters(context.run, tick):
        see_again_if_changed(context, tick, context.checkout.snapshots.take(f"{tick.id}-checked"))
    if tick.lane is None and tick.seen:
        reload.follow_move(context.journal, tick.seen.paths)
        marks.restore_unreadable_plan(context.journal, context.checkout, context.plan_cache, tick)
        marks.settle(context.journal, context.plan_cache, spare=tick.unit)
    if tick.kept_result:
        return ""
    if tick.result and tick.result.end is WorkerEnd.TIMED_OUT:
        return tick.result.words
    return undo_work.broken_history(context.checkout, tick)


async def verify(context: Context, setup: ProgramSetup, tick: Tick) -> None:
    """Every check runs, even after one has failed. Commands go first, and what has been recorded stands."""
    stop_if_interrupted(setup)
    context.journal.append(ev.StepEntered(tick.id, Step.EXECUTE if tick.reads and not tick.planned else Step.VERIFY))
    listed = list(enumerate(tick.planned))
    commands = [(index, check) for index, check in listed if check.command]
    if commands and tick.checked is None:
        await _run_commands(context, setup, tick, commands)
        await challenger.read_answer(context.journal, context.checkout, setup, context.services, tick)
        stop_if_interrupted(setup)
        if challenger.take_away(context.journal, context.checkout, tick):
            inspect_tree.see_tree(context.journal, context.checkout, context.mission, tick)
            await _run_commands(context, setup, tick, commands)
    if tick.measured is None and context.mission.needs_score(context.state, tick):
        await benchmark.run(context.journal, context.checkout, setup, context.services, tick)
        stop_if_interrupted(setup)
    if context.contract.keeps_only_gains and tick.builds and not (tick.measured and tick.measured.is_gain):
        return
    green = all(tick.checks[index].looks_green for index, _ in commands)
    if tick.checked is None and tick.seen and (green or len(commands) < len(listed) or context.contract.looks_only):
        has_run = commands or tick.measured
        checked = context.checkout.snapshots.take(f"{tick.id}-checked") if has_run else tick.seen.after
        wrote = (
            context.checkout.snapshots.changes(tick.seen.after.tree, checked.tree)
            if context.contract.looks_only
            else {}
        )
        context.journal.append(ev.TreeChecked(tick.id, checked, tuple(wrote)))
    if green and tick.checked:
        audits = bool(commands) and tick.audits
        await prove.run(
            context.journal, context.checkout, context.mission, setup, context.services, tick, audits=audits
        )
        stop_if_interrupted(setup)
    green = green and not (tick.evidence and tick.evidence.failure)
    for index, check in listed:
        worth_asking = not check.only_if_green or (green and tick.seen and tick.seen.unit_files)
        if check.critic and worth_asking and index not in tick.checks:
            if commands and green:  # a trial may have left them on other files
                await context.services.require(context.checkout, setup)
            result = await critics.run_critics(
                context.journal, context.checkout, context.mission, setup, tick, index, check
            )
            stop_if_interrupted(setup)
            context.journal.append(ev.CheckEnded(tick.id, index, result))
    if green and context.mission.takes_challenges and challenges.is_due(context.state, tick):
        job = challenges.job(context.state, tick, briefing(context))
        await challenger.run(context.journal, context.checkout, setup, context.services, tick, job)
        stop_if_interrupted(setup)
    while jobs := context.mission.read_only_jobs(context.state, tick, briefing(context)):
        if ending := await read_only_workers.run_all(context.journal, context.checkout, setup, tick, jobs):
            raise Interrupted(ending)
        stop_if_interrupted(setup)
    if tick.kind is TickKind.PLAN:
        proposal.take(context.journal, tick)


async def _run_commands(context: Context, setup: ProgramSetup, tick: Tick, commands: list[tuple[int, Check]]) -> None:
    journal, checkout, services = context.journal, context.checkout, context.services
    earlier = StartingPoints(journal, context.mission, tick)
    broken = await broken_service.start(journal, checkout, setup, services, tick)
    for index, check in commands:
        stop_if_interrupted(setup)
        log, is_last = f"ticks/{tick.id}/check-{index + 1}", index == commands[-1][0]
        is_last = is_last and not context.contract.keeps_only_gains  # the score's command comes after it
        if broken:
            journal.append(ev.CheckEnded(tick.id, index, in_place.without_its_service(setup.home, check, log, broken)))
            continue
        if known := _passed_already(context, tick, check):
            journal.append(ev.CheckEnded(tick.id, index, known))
            continue
        began = 0 if is_last else builds.file_clock(setup.home.log(log))
        result = await excuses.run_check(journal, context.mission, setup, tick, index, earlier)
        if not is_last and builds.is_build_step(result, checkout.snapshots.root, began):
            result = replace(result, builds=True)
        stop_if_interrupted(setup)
        ownership.require_free(journal, checkout)  # else it ran on the user's other branch
        await services.require_alive(checkout, suspected=not result.passed)
        await missing_tools.rule_out(journal, checkout, setup, tick, check, result)
        journal.append(ev.CheckEnded(tick.id, index, result))
        if result.builds and checkout.contract.chosen.services:  # they may serve what it has built
            await services.end(checkout.lane or 0)
            broken = await broken_service.start(journal, checkout, setup, services, tick)


def _passed_already(context: Context, tick: Tick, check: Check) -> CheckResult | None:
    if not (tick.kind is TickKind.FINAL_CHECKS and tick.covered_by and tick.seen):
        return None
    known = context.state.ticks[tick.covered_by].result_of(check.label)
    if not (known and known.passed and tick.seen.after.tree == tick.before.tree):
        return None
    return replace(known, seconds=0.0, remark="it has just passed on these files")


def see_again_if_changed(context: Context, tick: Tick, now: Snapshot) -> bool:
    """Proof belongs to a tree: if that has changed since the commands ran, they must run again."""
    ownership.require_free(context.journal, context.checkout)
    untouched = not context.checkout.assets.compare(context.checkout.baseline).changed
    if tick.checked and untouched:
        changed = context.checkout.snapshots.changes(tick.checked.tree, now.tree)
        if all(context.contract.is_bookkeeping(path) for path in changed):  # marks are no change
            return False
    inspect_tree.see_tree(context.journal, context.checkout, context.mission, tick)
    return True


def see_again_if_work_changed(context: Context, tick: Tick) -> bool:
    """The same for the unit's own files, if they changed while the commands ran."""
    assert tick.seen and tick.checked
    changed = context.checkout.snapshots.changes(tick.seen.after.tree, tick.checked.tree)
    if all(map(context.contract.is_bookkeeping, changed.keys() & context.state.work.get(tick.unit, set()))):
        return False
    inspect_tree.see_tree(context.journal, context.checkout, context.mission, tick)
    return True


def stop_if_interrupted(setup: ProgramSetup) -> None:
    if setup.interruption():
        raise Interrupted
