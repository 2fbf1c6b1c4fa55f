"""Running one of a tick's commands. `proof.excuses` decides whether its failure counts; this tells the user."""

from msgspec.structs import replace

from loopboard.core.engine.programs import checks, reports
from loopboard.core.engine.programs.setup import ProgramSetup
from loopboard.core.engine.run.journal import Journal
from loopboard.core.engine.verify.starting_points import StartingPoints
from loopboard.core.missions import found_checks
from loopboard.core.missions.mission import Mission
from loopboard.core.model import remarks
from loopboard.core.model.facts import CheckResult
from loopboard.core.model.state import Tick
from loopboard.core.model.text import listing, one_line
from loopboard.core.model.tick_kind import TickKind
from loopboard.core.proof import excuses
from loopboard.core.proof.per_test import Results, Verdict
from loopboard.core.proof.trial import Ran

_MOST_WARNED = 1000


async def run_check(
    journal: Journal, mission: Mission, setup: ProgramSetup, tick: Tick, index: int, earlier: StartingPoints
) -> CheckResult:
    check, log, label = tick.planned[index], f"ticks/{tick.id}/check-{index + 1}", one_line(tick.planned[index].label)

    def is_unexpected(ran: Ran) -> bool:
        was = earlier.result(check.label)
        is_old = was and excuses.is_excused_again(ran, was, earlier.tests(check.label))
        return tick.kind is not TickKind.CHECKS_BEFORE_WORK and not is_old

    def timeout() -> float:
        return journal.run.contract.budget.check_timeout

    async def again() -> Ran:
        if setup.interruption():
            return Ran(CheckResult(check.label, False, log))
        return await checks.run_tests(setup, check, f"{log}-again", timeout)

    ran = await checks.run_tests(setup, check, log, timeout, is_unexpected=is_unexpected)
    if ran.warning:
        journal.note(ran.warning, warns=True, topic=f"results of {check.label}")
    elif ran.tests:
        journal.withdraw(f"results of {check.label}")
    if missing := found_checks.missing_linter(journal.run, check, ran.result, ran.output):
        return replace(ran.result, deferred=True, missing=missing, remark=f"{missing} is not installed")
    if not excuses.may_be_excused(ran.result):
        return ran.result
    allows, was_chosen = mission.allows_failing(journal.state, check), bool(journal.run.contract.chosen.verify)
    first = _first_result(journal, tick, ran.result) if allows is not None else None
    is_first = first is ran.result
    if is_first and allows is False and was_chosen:
        _warn_of_a_strict_check(journal, ran.result)
    # A test that went red since the first result is a unit's doing, even if that unit has ended.
    among = _failures_of(journal, first) if allows and first and not is_first else None
    allowed = excuses.Allowance(bool(allows), bool(allows) and was_chosen, among, is_first)
    reading = await excuses.read(ran, earlier, again, allowed)
    if reading.old:
        names = listing(sorted(among or reading.old), _MOST_WARNED)  # the same each time, so that it is said once
        journal.note(f"In `{label}`, these were red before the run, and may stay so: {names}.", warns=True)
    if reading.flaky:
        journal.note(f"Flaky, with two results on the same tree: {listing(reading.flaky, 20)}.", tick.id, warns=True)
    if reading.result.excused and not (reading.old or reading.flaky):
        journal.note(f"`{label}` was red before the run, and may stay so: it counts as one test.", warns=True)
    return reading.result


def _failures_of(journal: Journal, result: CheckResult) -> set[str]:
    return set((reports.kept(journal.home, result) or Results()).that(Verdict.FAILED))


def _first_result(journal: Journal, tick: Tick, result: CheckResult) -> CheckResult | None:
    """The check's result before this run's work. None if the run took up work that was half done."""
    for each in journal.run.ticks:
        if found := result if each is tick else each.result_of(result.label) if each.outcome else None:
            return found if each.kind in (TickKind.CHECKS_BEFORE_WORK, TickKind.FINAL_CHECKS) else None
    return None


def _warn_of_a_strict_check(journal: Journal, result: CheckResult) -> None:
    tests = [failure.test for failure in result.tally.failures] if result.tally else []
    named = f" ({listing(tests)})" if tests else ""
    journal.note(
        f"`{one_line(result.label)}` is red before any work{named}. No unit can pass until it is green. "
        "If that is not the plan's job, pass --allow-failing.",
        warns=True,
        topic=remarks.until_green(result.label),
    )
