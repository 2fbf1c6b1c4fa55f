"""Running the checks on the change and on its base, and telling the change's failures from the machine's."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from loopboard.core import ecosystems
from loopboard.core.engine.programs import checks as running
from loopboard.core.engine.proving import carried_over
from loopboard.core.engine.proving.base_results import BaseResults
from loopboard.core.engine.proving.workbench import SetupFailed, Workbench
from loopboard.core.engine.trials import builds
from loopboard.core.engine.trials.in_place import InPlace
from loopboard.core.engine.verify import wrong_tree
from loopboard.core.model import output
from loopboard.core.model.contract import Check, CheckKind
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import CANNOT_START, Snapshot
from loopboard.core.model.judged import Compared
from loopboard.core.model.text import listing, one_line
from loopboard.core.proof import excuses
from loopboard.core.proof.case import Measured
from loopboard.core.proof.trial import Ran, Trial

Runs = dict[Check, Ran]
_MOST_WARNED = 1000
_GIVE_ONE = "Name the command that runs the tests, as in --verify 'npm test', or set `verify:` in loopboard.yaml."
_NOT_FOUND = re.compile(r"(?m): (?:command )?not found$")
_IN_A_FOLDER = re.compile(r"cd '?([^']+?)'? && ")


@dataclass(frozen=True, slots=True)
class Measurements:
    """Of the checks that count, with old and flaky failures excused."""

    before: Runs
    after: Runs
    excused: dict[Check, set[str]]  # the tests that fail, and do not count
    checked: Snapshot  # the tree, with what those checks wrote


async def measure(bench: Workbench, change: Compared, head: Snapshot) -> Measurements:
    await bench.hold(head)
    checks, after = await _on_the_change(bench, change)
    suites = (ran for check, ran in after.items() if check.judges_behaviour)
    if any(_lacks_packages(bench, ran) for ran in suites) and await bench.install():
        checks, after = await _on_the_change(bench, change)
    for check, ran in after.items():
        await _rule_out_the_machine(bench, check, ran)
    checked, kept = bench.checkout.snapshots.take(None), BaseResults(bench, change.base, change.before, checks)
    # A linter that was found only matters on the base if it is red now.
    wanted = [check for check in checks if check.judges_behaviour or after[check].result.is_red]
    before = {check: known for check in wanted if (known := kept.recall(check))}
    has_other_lockfiles = carried_over.has_other_lockfiles(bench, change)
    shared = [] if has_other_lockfiles else list(carried_over.packages(bench, change))
    if missing := [check for check in wanted if check not in before]:
        async with trials_of(bench, change, after, checked) as trials:
            fresh = await _on_the_base(bench, change, trials, missing)
        is_sound = True
        if any(ran.result.is_red for ran in fresh.values()) and has_other_lockfiles:
            own = await _with_its_own_packages(bench, change, checks)
            await bench.hold(head)
            after, checked = await _run_each(bench, checks, "check"), bench.checkout.snapshots.take(None)
            fresh, is_sound = own or fresh, bool(own)
            shared = [] if own else [path for path in bench.lockfiles() if path in change.paths]
        before |= fresh
        for check, ran in fresh.items() if is_sound else ():
            kept.keep(check, ran)
    runs = Measurements(before, after, {}, checked)
    async with trials_of(bench, change, after, checked) as trials:
        for check in (check for check in wanted if check.judges_behaviour):
            built = carried_over.build_output(bench, change, after[check]) if after[check].failed else ()
            again = partial(trials.run, Trial("again", check, change.after))
            await _excuse(bench, runs, check, again, [*shared, *change.submodules, *built])
    _drop_unusable(bench, runs)
    return runs


def trials_of(bench: Workbench, change: Compared, after: Runs, checked: Snapshot) -> InPlace:
    steps = [check.label for check, ran in after.items() if ran.result.builds]
    written = bench.checkout.snapshots.changes(change.after, checked.tree)
    return InPlace(bench.checkout, bench.setup(), bench.services, change.after, "trials", list(after), steps, written)


async def _on_the_change(bench: Workbench, change: Compared) -> tuple[list[Check], Runs]:
    checks = list(bench.contract.plan.units[0].checks) or await _found(bench, change)
    return checks, await _run_each(bench, checks, "check")


async def _found(bench: Workbench, change: Compared) -> list[Check]:
    """The project's own. A change does not get rid of a suite by taking away its command."""
    found = ecosystems.find(*bench.folders)
    async with InPlace(bench.checkout, bench.setup(), bench.services, change.after, "trials", ()) as trials:
        trials.switch(change.before, {})
        had = [check for check in ecosystems.find(*bench.folders).checks if check.judges_behaviour]
    tests = [check for check in found.checks if check.judges_behaviour]
    if len(tests) < len(had):
        tests += [check for check in had if check not in tests and _has_its_folder(bench, check)]
    unused = [each.sentence for each in found.unused if each.kind in (None, CheckKind.TESTS)]
    if not (tests or found.checks):
        raise BadInput("no check was found in this project", " ".join([*unused[:3], _GIVE_ONE]))
    if not tests:
        unused.append(f"No tests were found. {_GIVE_ONE}")
    bench.warnings.extend(unused)
    return [*tests, *(check for check in found.checks if not check.judges_behaviour)]


def _has_its_folder(bench: Workbench, check: Check) -> bool:
    named = _IN_A_FOLDER.match(check.label)
    return named is None or os.path.isdir(os.path.join(bench.contract.target, named[1]))


async def _run_each(bench: Workbench, checks: Sequence[Check], name: str) -> Runs:
    """On the tree as it is."""
    setup, runs = bench.setup(), Runs()
    for number, check in enumerate(checks, 1):
        bench.progress(f"Running {one_line(check.label, 80)}")
        await bench.services.require(bench.checkout, setup)
        log = f"{name}-{number}"
        began = builds.file_clock(setup.home.log(log))
        ran = await running.run_tests(setup, check, log, lambda: bench.contract.budget.check_timeout)
        await bench.services.require_alive(bench.checkout, suspected=not ran.result.passed)
        if number < len(checks) and builds.is_build_step(ran.result, bench.checkout.snapshots.root, began):
            ran = Ran(replace(ran.result, builds=True), ran.tests, ran.output)
            await bench.services.close()  # they may serve what it has built
        runs[check] = ran
    return runs


async def _on_the_base(bench: Workbench, change: Compared, trials: InPlace, checks: Sequence[Check]) -> Runs:
    # A build leaves the output of files that the base lacks, and a new test would pass for an old one.
    added = {path for path, how in change.paths.items() if how == "A"}
    leftovers = dict.fromkeys(builds.outputs_of(bench.checkout.snapshots, change.after, added))
    runs = Runs()
    for check in checks:
        bench.progress(f"Running {one_line(check.label, 80)} on the base")
        runs[check] = await trials.run(Trial("base", check, change.before, leftovers))
    return runs


async def _with_its_own_packages(bench: Workbench, change: Compared, checks: Sequence[Check]) -> Runs | None:
    """What a new version of a package breaks is no old failure."""
    try:
        await bench.hold(Snapshot(change.before, "", change.base))
    except SetupFailed as error:
        bench.warnings.append(f"The base did not get its own packages: {one_line(error.cause, 500)}")
        return None
    return await _run_each(bench, checks, "base")


def _missing_packages(bench: Workbench, ran: Ran) -> list[str]:
    return ecosystems.missing_packages(*bench.folders, ran.result.label, ran.output) if ran.result.is_red else []


def _lacks_packages(bench: Workbench, ran: Ran) -> bool:
    lacks_a_program = ran.result.is_red and not ran.failed and _NOT_FOUND.search(ran.output)
    return bool(lacks_a_program or _missing_packages(bench, ran))


async def _rule_out_the_machine(bench: Workbench, check: Check, ran: Ran) -> None:
    contract, setup, name = bench.contract, bench.setup(), f"`{one_line(check.label)}`"
    if used := wrong_tree.used_from_checkout(bench.checkout, setup, check, ran.result):
        cause = f"{name} seems to use {os.path.normpath(f'{contract.origin}/{used}')}, and cannot test the old code"
        raise BadInput(cause, "The checks run in a copy of the project. Make this one use relative paths.")
    if needs := await wrong_tree.needed_beside(bench.checkout, setup, check, ran.result, may_blame_work=False):
        cause = f"{name} needs {needs}, so it cannot run in a copy of the project"
        raise BadInput(cause, "Give --verify a command that needs only the project's own folder.")
    if check.judges_behaviour and (lacking := _missing_packages(bench, ran)):
        cause = f"{name} cannot load its tests, because {listing(lacking)} is not installed"
        raise BadInput(cause, f"Install the project and its dependencies in {contract.origin_target}, and try again.")


async def _excuse(
    bench: Workbench, runs: Measurements, check: Check, run_again: excuses.Again, shared: Sequence[str]
) -> None:
    """`shared` are parts of the change that the base ran with too."""
    chosen, label, was, now = bench.contract.chosen, one_line(check.label), runs.before[check], runs.after[check]
    if was.result.exit_code in CANNOT_START and now.result.exit_code in CANNOT_START and check.kind is None:
        raise running.cannot_start(bench.contract, check, now.output[-2000:])

    async def again() -> Ran:
        bench.progress(f"Running {one_line(label, 80)} again, in case its failure is flaky")
        return await run_again()

    # A suite in which no test ran says nothing, and a new failure could hide behind an old one.
    has_run = bool(now.tests and any("::" in name or now.tests.passed(name) for name in now.tests.verdicts))
    allows = not shared if chosen.allow_failing is None else chosen.allow_failing
    allowance = partial(excuses.Allowance, allows and has_run, bool(chosen.allow_failing and chosen.verify))
    if shared and chosen.allow_failing is None and now.failed & was.failed:
        bench.warnings.append(
            f"No old failure is excused, since the base ran with the new {listing(shared, 3)} too. "
            "--allow-failing excuses them."
        )
    first = await excuses.read(was, Measured(), again, allowance(is_first=True))
    runs.before[check] = Ran(first.result, was.tests, was.output)
    reading = await excuses.read(now, Measured([runs.before[check]]), again, allowance())
    runs.after[check] = Ran(reading.result, now.tests, now.output)
    runs.excused[check] = {*reading.old, *reading.flaky}
    if reading.old:
        bench.warnings.append(
            f"These fail on the base too, and are excused: {listing(sorted(reading.old), _MOST_WARNED)}."
        )
    elif reading.result.excused and not reading.flaky:
        bench.warnings.append(f"`{label}` fails on the base too, and is excused: it counts as one test.")


def _drop_unusable(bench: Workbench, runs: Measurements) -> None:
    """A check that was found counts only if it works with the change or without it."""
    before, after = runs.before, runs.after
    unused = [check for check, ran in after.items() if check.kind and _is_unusable(check, before.get(check), ran)]
    used = [check for check in after if check not in unused]
    suites = [check for check in unused if check.judges_behaviour]
    if not used or (suites and not any(check.judges_behaviour for check in used)):
        check = (suites or unused)[0]
        said = bench.last_words(after[check].output)
        cause = f"`{one_line(check.label)}` does not work here, with or without the change:{said}"
        raise BadInput(cause, "Fix that, or name another command with --verify.")
    names: dict[str, list[str]] = {}
    for check in unused:
        del before[check]
        ran = after.pop(check)
        is_missing = ran.result.exit_code in CANNOT_START or output.missing_program(ran.output)
        why = "not installed" if is_missing else "red on the base too"
        names.setdefault(why, []).append(f"`{one_line(check.label)}`")
    bench.warnings.extend(f"Left out, since {why}: {listing(labels, 20)}." for why, labels in names.items())


def _is_unusable(check: Check, was: Ran | None, now: Ran) -> bool:
    if was is None or not (was.result.is_red and now.result.is_red):
        return False
    if not check.judges_behaviour:
        return True
    ran_tests = (name for ran in (was, now) if ran.tests for name in ran.tests.verdicts if "::" in name)
    return not any(ran_tests) and now.result.exit_code is not None
