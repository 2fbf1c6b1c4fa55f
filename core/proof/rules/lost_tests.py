"""Was anything lost? A test that is still there and no longer passes fails the attempt. A deleted one is a change."""

from collections.abc import Sequence
from itertools import chain

from loopboard.core.model.contract import Check
from loopboard.core.model.facts import CheckResult
from loopboard.core.proof import comparing
from loopboard.core.proof.case import Case, Findings, Outcomes
from loopboard.core.proof.change import Change
from loopboard.core.proof.expectations import Comparison, Expectations
from loopboard.core.proof.per_test import Results, Verdict, group_of


async def run(case: Case, found: Findings) -> None:
    if case.tests_were_accepted:
        return
    for check in case.passing:
        if not (before := case.before.tests(check.label)):
            continue
        now = case.after.tests(check.label)
        await _compare(case, found, check, before, now or Results())
        if now:
            found.stayed = max(found.stayed, sum(map(now.passed, before.that(Verdict.PASSED))))
    found.lost += _not_passing(case, case.must_pass)


def in_batch(
    result: CheckResult, before: Outcomes, after: Outcomes, parts: Sequence[tuple[Outcomes, Outcomes]]
) -> list[str]:
    """Tests that passed before, or with one of the parts alone, and not with all, although no part accounts for it.

    Each part is a change that has had its own proof, with its outcomes before and after. This need not be exact: if it
    finds any, each part gets the full comparison in the end.
    """
    label = result.label
    now = after.tests(label) or Results()
    known = filter(None, chain([before.tests(label)], (alone.tests(label) for _, alone in parts)))
    gone = {name for each in known for name in comparing.lost(each, now, had_to_turn=False)}
    gone -= set(now.that(Verdict.FAILED) if result.excused else ())
    for start, alone in parts if gone else ():
        if (was := start.tests(label)) and (became := alone.tests(label)):
            gone.difference_update(comparing.lost(was, became, had_to_turn=False))
    return sorted(gone)


async def _compare(case: Case, found: Findings, check: Check, before: Results, now: Results) -> None:
    change, was_red = case.change, case.was_red(check.label)
    excused = set(now.that(Verdict.FAILED) if case.result(check).excused else ())
    gone = _gone(change, before, now, was_red, excused)
    if gone and case.is_out_of_date(check.label):
        ran = await case.run("before", check, change.as_before(change.paths))
        before = ran.tests or Results()
        gone = _gone(change, before, now, was_red and ran.result.is_red, excused)
    if not gone:
        return
    comparison = Comparison(Expectations(change, change.tests), before, now)
    known = {each.test for each in found.changed}
    for test in gone:
        path = change.file_of(test, old=True)
        is_orphan = path is not None and _lost_its_class(change, path, test)
        if test in now.verdicts or path is None or not (is_orphan or _is_deleted(change, path, test)):
            found.lost.append(test)
        elif before.passed(test) and change.written(path, old=True).is_placeholder(test):
            continue
        elif (name := comparing.family(test)) not in known and (is_orphan or not comparison.lives_on(test, path)):
            known.add(name)
            found.removed.append(comparison.removed(test))


def _is_deleted(change: Change, path: str, test: str) -> bool:
    if "::" not in test:
        return change.paths.get(path) == "D"
    if path not in change.paths:
        return False
    left = len(change.written(path).namesakes(test))  # another group may have a test of the same title
    return not left or left < len(change.written(path, old=True).namesakes(test))


def _lost_its_class(change: Change, path: str, test: str) -> bool:
    """Was it inherited by a class that is gone? Its lines may still be there, but they run for other classes."""
    if not (path.endswith(".py") and path in change.paths and test.count("::") > 1):
        return False
    owner, old = test.split("::")[-2], change.written(path, old=True)
    part = old.find(test)
    is_own = part is not None and any(each.name == owner for each in old.code.around(part.start))
    return not is_own and owner in old.groups and owner not in change.written(path).groups


def _not_passing(case: Case, tests: Sequence[str]) -> list[str]:
    gone = list(tests)
    for check in case.checks:
        if gone and (now := case.after.tests(check.label)):
            gone = [
                name for name in gone if not (now.passed(name) or (case.result(check).excused and now.failed(name)))
            ]
    return gone


def _gone(change: Change, before: Results, now: Results, had_to_turn: bool, excused: set[str]) -> list[str]:
    gone = [name for name in comparing.lost(before, now, had_to_turn=had_to_turn) if name not in excused]
    gone = comparing.without_regenerated(comparing.without_moved(gone, before, now), before, now)
    groups = {group_of(name) for name in now.that(Verdict.PASSED) if "::" in name} if gone else set()

    def has_a_made_up_name(test: str) -> bool:
        """Such as one with the date in it, or one for each entry of a table."""
        path = change.file_of(test, old=True)
        is_script = path is not None and not path.endswith(".py") and group_of(test) in groups
        return is_script and path is not None and change.written(path, old=True).place(test) is None

    return [name for name in gone if name in now.verdicts or before.failed(name) or not has_a_made_up_name(name)]
