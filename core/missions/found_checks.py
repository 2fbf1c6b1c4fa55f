"""The project's own checks. Each is tried before the work, and judges that work only if it has passed."""

from collections.abc import Callable

from loopboard.core.missions.mission import Briefing
from loopboard.core.model import output
from loopboard.core.model.contract import Check, CheckKind, Unused
from loopboard.core.model.facts import CANNOT_START, CheckResult, Decision
from loopboard.core.model.state import Run, Tick

_SLOW = 60.0  # seconds; a red check that takes longer is not tried before every unit


def candidates(run: Run, briefing: Briefing) -> tuple[Check, ...]:
    """Those that are not adopted yet, if the user gave none. A new project gains some on the way."""
    if run.contract.chosen.verify:
        return ()
    has_tests = any(check.judges_behaviour for check in run.found)

    def is_worth_a_try(check: Check) -> bool:
        if tree := run.not_installed.get(check.label):  # a unit may have added it to the dependencies since
            return any(map(briefing.is_manifest, briefing.changed(tree)))
        return check.label not in run.too_slow or (check.judges_behaviour and not has_tests)

    return tuple(check for check in briefing.found().checks if is_on_trial(run, check) and is_worth_a_try(check))


def missing_linter(run: Run, check: Check, result: CheckResult, said: str) -> str:
    """The program that a linter on trial lacks. That says nothing about the files, so it is not red."""
    if result.passed or check.judges_behaviour or not is_on_trial(run, check):
        return ""
    return output.missing_program(said) or ("its program" if result.exit_code in CANNOT_START else "")


def is_on_trial(run: Run, check: Check) -> bool:
    return check.kind is not None and all(check.label != each.label for each in run.found)


def allows_failing(run: Run, check: Check) -> bool | None:
    """As `Mission.allows_failing`. By default, only a check that was found may keep its old failures."""
    chosen = run.contract.chosen
    if not check.project_wide or check.also_own or not check.judges_behaviour:
        return None
    return not chosen.verify if chosen.allow_failing is None else chosen.allow_failing


def adoption(
    run: Run, tick: Tick, is_wanted: Callable[[CheckResult], bool] = lambda result: result.passed
) -> tuple[Decision, list[tuple[Check, CheckResult]]]:
    """What comes of the candidates that this tick tried, and the results that count."""
    adopted, unused, counted = list[Check](), list[Unused](), []
    for check, result in zip(tick.planned, tick.results, strict=False):
        if not is_on_trial(run, check):
            counted.append((check, result))
        elif result.passed or (check.judges_behaviour and is_wanted(result)):
            adopted.append(check)
            counted.append((check, result))
        else:
            missing_in = tick.before.tree if result.missing else ""
            unused.append(Unused(check.label, _why(check, result), check.kind, result.seconds > _SLOW, missing_in))
    return Decision(adopted=tuple(adopted), unused=tuple(unused)), counted


def _why(check: Check, result: CheckResult) -> str:
    if result.missing:
        return f"was found in the project, but {result.missing} is not installed"
    if result.exit_code in CANNOT_START:
        return "cannot start, since a program is not installed"
    if result.exit_code is None:
        return "did not end in time"
    if result.hollow:
        return "ran no tests"
    return "is red" if check.kind is CheckKind.TESTS else "was red before the work"
