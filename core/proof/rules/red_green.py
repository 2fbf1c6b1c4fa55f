"""Does something show the change? Only tests that are new, changed or newly green run against the old source."""

import re
from dataclasses import dataclass, field

from loopboard.core.model.contract import Check
from loopboard.core.model.facts import CANNOT_START
from loopboard.core.model.text import listing
from loopboard.core.proof import comparing, import_checks
from loopboard.core.proof.case import Case, Findings, OwnTests
from loopboard.core.proof.change import Change
from loopboard.core.proof.comparing import MISSING_NAME
from loopboard.core.proof.per_test import Results, Selection, Verdict, group_of, title_of, without_parameters
from loopboard.core.proof.trial import Files

# Such a command gives the same result whenever the files are the same.
_LOOK = r"(?:! *)?(?:test|\[|grep|cmp|diff|ls) [^$`;&|<>()\n]*"
_ONLY_READS_FILES = re.compile(rf"{_LOOK}(?:(?:&&|\|\|) *{_LOOK})*")
_A_DOCTEST = re.compile(r"(?:\(doc\)::(?P<rust>\S+\.rs) - (?:\S+::)?|^(?P<python>\S+\.py)::[\w.]+\.)(?P<name>\w+)$")


@dataclass(slots=True)
class Shown:
    tests: list[str] = field(default_factory=list)
    whole: bool = False  # the check turned green as one test
    flaky: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    own: OwnTests | None = None


async def run(case: Case, found: Findings) -> None:
    if found.rests_on_changed_tests(case):
        return
    changed = {name for each in found.changed for name in each.names}
    for check in case.passing:
        result, now = case.result(check), case.after.tests(check.label)
        if result.tally:
            found.flaky += result.tally.flaky
        elif result.flaky:
            found.flaky.append(check.label)
        if found.lost or (result.excused and now is None) or not check.judges_behaviour:
            continue
        if now and now.verdicts:
            shown = await _by_tests(case, check, case.before.tests(check.label) or Results(), now, changed)
        elif check.label in changed or not (found.tests or found.checks):
            shown = await _as_one_test(case, check)
        else:
            continue
        found.tests += shown.tests
        found.flaky += shown.flaky
        found.empty += shown.empty
        if shown.own:
            found.own.append(shown.own)
        if shown.whole:
            found.checks.append(check.label)
    if case.junit and case.passing and not any(case.result(check).tally for check in case.checks):
        found.obstacles.append(f"no check wrote a report to {listing(case.junit)}")


async def _as_one_test(case: Case, check: Check) -> Shown:
    """Like any test, it must be red without the change and green with it twice, so that neither is luck."""
    change, label, was_red = case.change, check.label, case.was_red(check.label)
    if any(each and each.flaky for each in (case.result(check), case.before.result(label))):
        return Shown()
    if change.is_same_tree:
        return Shown(flaky=[label] if was_red else [])
    if import_checks.is_all(change, label):
        return Shown()
    has_new_tests = any(change.paths[path] != "D" for path in change.tests)
    if not has_new_tests and (_ONLY_READS_FILES.fullmatch(label) or not change.source or not was_red):
        return Shown(whole=was_red)
    if not change.source:
        return Shown()
    old = (await case.run("old-source", check, change.as_before(change.source))).result
    if has_new_tests:
        return Shown(whole=old.is_red and bool(old.exit_code))  # a check that hangs cannot be told from a slow machine
    if old.is_red and (await case.run("new-source", check)).result.passed:
        return Shown(whole=True)
    return Shown(flaky=[label])


async def _by_tests(case: Case, check: Check, before: Results, now: Results, changed: set[str]) -> Shown:
    """`changed` are the old tests that now expect something else, if only through a snapshot."""
    change, results = case.change, (case.result(check), case.before.result(check.label))
    unsteady = {name for each in results if each and each.tally for name in each.tally.flaky}
    passing = [name for name in now.that(Verdict.PASSED) if name not in unsteady]
    if change.is_same_tree:
        return Shown(flaky=[name for name in passing if before.failed(name)])
    moved = _moved(change, before, now)
    likely = [name for name in passing if name not in moved and (not before.passed(name) or _is_edited(change, name))]
    likely = list(dict.fromkeys([*likely, *(name for name in passing if name in changed)]))
    shown = await _compare(case, check, likely, before, now) if change.source else Shown()
    wider = _may_be_stricter(change, passing, now) if change.source and not shown.tests else []
    if wider := sorted(set(wider).difference(likely, moved)):
        more = await _compare(case, check, wider, before, now, wide=True)
        shown = Shown(more.tests, flaky=shown.flaky + more.flaky, empty=shown.empty + more.empty, own=more.own)
    if not shown.tests and not shown.flaky and _failed_apart_from_its_tests(case, check.label):
        new = [name for name in likely if name not in before.verdicts]
        shown.empty = shown.empty or [name for name in new if _asserts_nothing(change, name, None)]
        shown.whole = not shown.empty
    return shown


def _failed_apart_from_its_tests(case: Case, label: str) -> bool:
    """As a linter, a compiler or a coverage threshold makes it fail. Having had no tests yet is no such failure."""
    was, change = case.before.result(label), case.change
    if was is None or not was.exit_code or was.exit_code in CANNOT_START or import_checks.has_one(change, label):
        return False
    return case.was_red_for_another_reason(label) or (was.tally is None and not (change.tests or change.inline))


async def _compare(
    case: Case, check: Check, tests: list[str], before: Results, now: Results, *, wide: bool = False
) -> Shown:
    if not tests:
        return Shown()
    change = case.change
    only, old_source = change.selection(tests, now, whole_files=wide), change.as_before(change.source)
    for path in change.inline:
        if path in old_source and change.paths[path] == "M":
            old_source[path] = change.mixed(path, old_tests=False)
    unedited = {name for name in tests if before.passed(name) and not _is_edited(change, name)}
    red, ran = await _red(case, "old-source", check, old_source, only)
    # An old test in a file that no longer loads says nothing about the change.
    red = {name: why for name, why in red.items() if name in ran or name not in unedited}
    flaky = [name for name in tests if before.failed(name) and ran.get(name) and not _is_touched(change, name)]
    if unsure := [name for name, why in red.items() if not (before.failed(name) or MISSING_NAME.search(why))]:
        still, _ = await _red(case, "old-source-again", check, old_source, only)
        flaky += [name for name in unsure if name not in still]
    empty = [name for name, why in red.items() if _asserts_nothing(change, name, why)]
    worthless = {*flaky, *empty}
    turned = [name for name in red if name not in worthless]
    can_be_narrowed, own = not case.junit, None
    if turned and (can_be_narrowed or not all(MISSING_NAME.search(red[name]) for name in turned)):
        again = (await case.run("new-source", check, only=only)).tests
        unsteady = {name for name in turned if not (again and again.passed(name))}
        if unsteady and only.other_tests:  # they may only need the tests that run before them
            return await _compare(case, check, tests, before, now, wide=True)
        flaky, turned = flaky + sorted(unsteady), [name for name in turned if name not in unsteady]
        if turned and again and can_be_narrowed and _was_narrowed(only, again, now):
            steady = [name for name in tests if again.passed(name) and name not in flaky]
            mine = change.selection(
                [name for name in steady if name in red or name not in unedited], now, whole_files=wide
            )
            own = OwnTests(check, mine, [red[name] for name in turned])
    return Shown(turned, flaky=flaky, empty=empty, own=own)


def _was_narrowed(only: Selection, ran: Results, everything: Results) -> bool:
    groups = set(map(group_of, only.tests))
    others = [name for name in everything.that(Verdict.PASSED) if group_of(name) not in groups]
    return not (others and all(map(ran.passed, others)))


async def _red(
    case: Case, name: str, check: Check, files: Files, only: Selection
) -> tuple[dict[str, str], dict[str, bool]]:
    """The tests that fail, each with why; and those that ran, each with whether it passed."""
    trial = await case.run(name, check, files, only)
    if trial.result.exit_code is None:  # a test that hangs without the change cannot be told from a slow machine
        return {}, {}
    old = trial.tests or Results()
    ran = {test: old.passed(test) for test in sorted(only.tests) if test in old.verdicts}
    red = comparing.failed_without_the_change(sorted(only.tests), old)
    sign = MISSING_NAME.search(trial.output)
    if trial.result.exit_code and (not old.verdicts or (sign and not red and not trial.failed)):
        red = {test: "" for test in sorted(only.tests) if test not in ran}  # they could not be compiled or loaded
    red = {test: sign[0] if sign and test not in ran else why for test, why in red.items()}
    doctests = (test for test in sorted(only.tests) if test not in ran and _documents_a_new_name(case.change, test))
    return dict.fromkeys(doctests, "NameError") | red, ran


def _documents_a_new_name(change: Change, test: str) -> bool:
    """Such a doctest leaves with the new source. It could not pass without it."""
    found = _A_DOCTEST.search(test)
    if found is None:
        return False
    paths = [path for path in change.source if f"/{path}".endswith(f"/{found['rust'] or found['python']}")]
    name = re.compile(rf"\b{found['name']}\b")
    return any(name.search(change.text(path)) and not name.search(change.earlier_text(path)) for path in paths)


def _moved(change: Change, before: Results, now: Results) -> set[str]:
    """Tests that are new only by their name. Where they import from may have changed, but not what they do."""
    gone = {without_parameters(name) for name in before.that(Verdict.PASSED) if name not in now.verdicts}
    bodies = {
        (title_of(name), *change.written(path, old=True).body(name))
        for name in gone
        if (path := change.file_of(name, old=True))
    }
    new = (name for name in now.verdicts if bodies and name not in before.verdicts and name == without_parameters(name))
    return {
        name
        for name in new
        if (path := change.file_of(name))
        and (body := change.written(path).body(name))
        and (title_of(name), *body) in bodies
    }


def _may_be_stricter(change: Change, passing: list[str], now: Results) -> list[str]:
    """Tests that read as they did, although a table, a helper or a data file of theirs may not."""
    holders = {change.file_of(name) for name in now.verdicts}
    changed = [path for path in change.tests if change.paths[path] != "D" and change.text(path).strip()]
    if any(path not in holders and (change.paths[path] == "M" or holders.isdisjoint(changed)) for path in changed):
        return passing
    stricter = set()
    for path in (path for path in (*changed, *change.inline) if change.paths[path] == "M"):
        edited = [name for name in now.verdicts if change.file_of(name) == path and _is_edited(change, name)]
        if not change.written(path).only_gains(change.written(path, old=True), edited):
            stricter.add(path)
    return [name for name in passing if change.file_of(name) in stricter and not _is_edited(change, name)]


def _is_touched(change: Change, test: str) -> bool:
    return change.file_of(test) in change.paths


def _is_edited(change: Change, test: str) -> bool:
    path = change.file_of(test)
    if path is None or path not in change.paths:
        return False
    was = change.written(change.file_of(test, old=True) or path, old=True)
    return "::" not in test or change.written(path).text(test) != was.text(test)


def _asserts_nothing(change: Change, test: str, why_red: str | None) -> bool:
    """Only of a test that this unit wrote. One that used to crash in the code itself needs no assertion."""
    path = change.file_of(test)
    if path is None or not _is_edited(change, test):
        return False
    if change.written(path).asks_only_for_a_name(test):
        return True
    if why_red is not None and not MISSING_NAME.search(why_red):
        return False
    if "::" not in test:  # Node passes a whole file in which no test ran
        return "node:test" in change.text(path) or "assert" not in change.text(path)
    return change.written(path).asserts_nothing(test)
