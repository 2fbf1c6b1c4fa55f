"""Do the checks still pass without the changes to the tests or their settings? If not, the cause decides:

| The work passes only because                                              | Result                            |
|---------------------------------------------------------------------------|-----------------------------------|
| Tests were added, the first settings came, or a test follows a new name   | Nothing is found                  |
| A test or snapshot that passed before now expects something else          | `Audit.changed`                   |
| A test that was red was edited, or existing settings were changed         | `Audit.red`: a suspicious green   |
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from loopboard.core.ecosystems import steps
from loopboard.core.model.contract import Check, CheckKind
from loopboard.core.model.errors import GitFailed
from loopboard.core.model.file_kinds import is_test_material
from loopboard.core.proof.case import Audit, Case, Findings
from loopboard.core.proof.change import Change, Trees
from loopboard.core.proof.check_files import CheckFiles
from loopboard.core.proof.comparing import family
from loopboard.core.proof.expectations import Changed, Comparison, Expectations
from loopboard.core.proof.per_test import Results, Selection, Verdict
from loopboard.core.proof.trial import Files, Ran
from loopboard.core.proof.written_tests import WrittenTests
from loopboard.core.syntax.code import Code

_LINT_SCRIPT = re.compile(r"(?:npm|pnpm|yarn|bun|make|just)(?: run)? (?:lint|type-?check|types)")
_FAILING = re.compile(r"\b(?:it|test)(?:\.\w+)*\.(?:failing|fails)\b")
_PATCHES = re.compile(r"\w(?<!module)\.\w+ *=[^=]|setattr|patch|[mM]ock|sys\.modules")


@dataclass(frozen=True, slots=True)
class _Retry:
    """How to try one check without the changes."""

    check: Check
    only: Selection | None = None
    red_anyway: frozenset[str] = frozenset()  # tests that fail with the changes too, or at random
    only_tests_count: bool = False  # no setting has changed, and the exit code may be about coverage or the like
    spared: frozenset[str] = frozenset()  # files that stay as they are


_Failing = list[tuple[_Retry, Ran]]


async def run(case: Case, found: Findings) -> None:
    if found.audit:
        return
    change, found.audit = case.change, Audit()
    suspects = change.suspects if case.suspects is None else case.suspects
    files = originals(change.trees, change.check_files, change.after, suspects, found.warnings)
    settings = {path: its for path, its in files.items() if _is_a_setting(change, path, suspects[path])}
    retries = [retry for check in case.checks if files and (retry := _retry(case, check, files, settings))]
    if not retries:
        return
    found.audit = Audit(originals=files)
    if failing := await _failing(case, retries, files):
        found.audit = await _why(case, failing, files, settings)


async def _why(case: Case, failing: _Failing, files: Mapping[str, str | bytes], settings: Files) -> Audit:
    change, tests = case.change, {path: its for path, its in files.items() if path not in settings}
    # New tests may need the changes, or clash with a file that has moved. And a test may be flaky.
    without_new = change.as_before([path for path in change.tests if change.paths[path] == "A" and path not in files])
    if settings:
        blamed = failing
        if tests:
            blamed = await _failing(case, [_for_old_tests(case, retry) for retry, _ in failing], settings)
        if without_new or any(ran.failed for _, ran in blamed):
            blamed = await _failing(case, [retry for retry, _ in blamed], {**settings, **without_new})
        for retry, ran in blamed:
            if not _only_lets_it_run(case, retry.check, ran, settings):
                return Audit(ran.result, files)
        if not tests:
            return Audit(originals=files)
        settings = {} if blamed else settings
    expectations = Expectations(change, tests)
    followed = expectations.as_followed()
    if without_new or followed or len(settings) + len(tests) < len(files) or any(ran.failed for _, ran in failing):
        retries = [replace(retry, only_tests_count=not _steers_the_run(change, tests)) for retry, _ in failing]
        failing = await _failing(case, retries, {**settings, **tests, **followed, **without_new})
    red, changed = None, dict[str, Changed]()
    for retry, ran in failing:
        is_honest, these = _what_changed(case, expectations, retry, ran)
        changed |= {each.test: each for each in these}
        red = red or (None if is_honest else ran.result)
    return Audit(red, files, list(changed.values()))


def originals(
    trees: Trees, check_files: CheckFiles, tree: str, suspects: Mapping[str, str], warnings: list[str]
) -> dict[str, str | bytes]:
    """The `Files` that undo the changes to the suspects. Of a shared file, only the test settings are undone."""
    files: dict[str, str | bytes] = {}
    for source in dict.fromkeys(suspects.values()):
        try:
            changed = trees.changes(source, tree)
        except GitFailed:
            warnings.append("The snapshot with the original test files is gone, so changes to them were not audited.")
            continue
        for path in (path for path in changed if suspects.get(path) == source):
            if not check_files.is_shared(path):
                files[path] = source
                continue
            original, current = trees.content(source, path), trees.content(tree, path)
            if (fixed := check_files.without_changes(path, original, current)) != current:
                files[path] = source if fixed is None or fixed == original else fixed
    return files


def _is_a_setting(change: Change, path: str, original: str) -> bool:
    """What earlier work did to a check file counts as one, since the results from before this change have it too."""
    if path not in change.paths or change.check_files.is_setting(path):
        return True
    if original != change.before and change.trees.content(original, path) != change.trees.content(change.before, path):
        return True
    if change.paths[path] == "A" and path.endswith(".py") and "def " not in change.text(path):
        return True  # such as an `__init__.py`, or a conftest.py with no fixture
    return path not in change.tests and path not in change.inline


def _steers_the_run(change: Change, paths: Collection[str]) -> bool:
    return any(path.rpartition("/")[2] == "conftest.py" or change.check_files.is_script(path) for path in paths)


def _retry(case: Case, check: Check, paths: Collection[str], settings: Collection[str]) -> _Retry | None:
    """None if these changes cannot be why it is green."""
    change, result = case.change, case.result(check)
    now, before = case.after.tests(check.label), case.before.tests(check.label)
    if now is None and _only_reads_code(check):
        # A test is code like any other there, so to tidy it is work. To delete what was complained of is not.
        tidied = (path for path in paths if path not in settings and not change.check_files.is_script(path))
        spared = frozenset(path for path in tidied if change.paths[path] != "D" or not case.was_red(check.label))
        return None if result.excused or len(spared) == len(paths) else _Retry(check, spared=spared)
    if now is None or before is None:
        return None if result.excused and now is None else _Retry(check)
    only_tests = not settings and all(is_test_material(path) or path in change.inline for path in paths)
    only_tests = only_tests and not _steers_the_run(change, paths)
    red_anyway = frozenset([*now.that(Verdict.FAILED), *(result.tally.flaky if result.tally else ())])
    marked = before.that(Verdict.SKIPPED) + _meant_to_fail(change, before)
    red_anyway |= {test for test in marked if now.passed(test) and _does_the_same(change, test)}
    if only_tests and not before.verdicts:
        return None  # it had no test to weaken
    held: dict[str | None, list[str]] = {}
    for test in before.verdicts:
        held.setdefault(change.file_of(test, old=True), []).append(test)
    if not (only_tests and held.keys() >= set(paths)):
        return _Retry(check, None, red_anyway, only_tests)
    new = [test for test in now.verdicts if test not in before.verdicts]
    tests = []
    for path in sorted(paths):
        ends_the_same = all(before.verdicts[test] is now.verdicts.get(test) for test in held[path])
        if not (ends_the_same and _tests_in(change, path).only_gains(_tests_in(change, path, old=True), new)):
            tests += held[path]
    tests += filter(now.passed, before.that(Verdict.FAILED))  # a changed file may have patched what these call
    return _Retry(check, change.selection(tests, before, whole_files=True), red_anyway, True) if tests else None


def _meant_to_fail(change: Change, results: Results) -> list[str]:
    """Jest, Vitest and Bun report such a test as passed, whereas pytest reports it as skipped."""
    paths = {path for path in change.tests if _FAILING.search(change.text(path, old=True))}
    holders = ((test, change.file_of(test, old=True)) for test in (results.verdicts if paths else ()))
    marked = ((test, change.written(path, old=True).text(test)) for test, path in holders if path in paths)
    return [test for test, lines in marked if lines and _FAILING.match(lines[0])]


def _does_the_same(change: Change, test: str) -> bool:
    """As one does that has only lost its mark as an expected failure. With that mark, it would now be red."""
    path = change.file_of(test)
    if path is None or path not in change.paths:
        return False
    return change.written(path).body(test) == change.written(path, old=True).body(test) != []


def _only_reads_code(check: Check) -> bool:
    kinds = {step.kind for step in steps.split(check.label, "")}
    is_known = bool(kinds) and kinds.isdisjoint((None, CheckKind.TESTS))
    return not check.judges_behaviour or is_known or bool(_LINT_SCRIPT.fullmatch(check.label))


def _tests_in(change: Change, path: str, *, old: bool = False) -> WrittenTests:
    if path in change.inline:
        return WrittenTests(Code(path, change.test_module(path, old=old).decode(errors="replace")))
    return change.written(path, old=old)


def _for_old_tests(case: Case, retry: _Retry) -> _Retry:
    """A new test may need a new setting."""
    now, before = (outcomes.tests(retry.check.label) for outcomes in (case.after, case.before))
    new = now.verdicts.keys() - before.verdicts.keys() if now and before else ()
    return replace(retry, red_anyway=retry.red_anyway.union(new))


async def _failing(case: Case, retries: Sequence[_Retry], files: Files) -> _Failing:
    found = []
    for retry in retries:
        its_files = {path: its for path, its in files.items() if path not in retry.spared}
        ran = await case.run("audit", retry.check, its_files, retry.only)
        is_explained = ran.tests and ran.tests.verdicts and (ran.failed or retry.only_tests_count)
        if ran.result.is_red and not (is_explained and ran.result.exit_code and ran.failed <= retry.red_anyway):
            found.append((retry, ran))
    return found


def _only_lets_it_run(case: Case, check: Check, without: Ran, settings: Collection[str]) -> bool:
    """Are these the project's first settings, without which its tests cannot even be started?"""
    change, now = case.change, case.after.tests(check.label)
    texts = [(path, change.text(path, old=True), change.text(path)) for path in settings]
    if not all(each[0] in change.paths and change.check_files.is_first(*each) for each in texts):
        return False
    if now is None:
        adds_something = any(how == "A" and not path.endswith("package.json") for path, how in change.paths.items())
        return adds_something and any(change.check_files.gains_a_script(*each) for each in texts)
    before = case.before.tests(check.label)
    patches = (_PATCHES.search(text) for path, _, text in texts if not change.check_files.is_shared(path))
    if before and before.verdicts and any(patches):
        return False
    ran = without.tests or Results()
    could_not_start = not ran.verdicts or (without.failed and not any("::" in name for name in without.failed))
    return bool(could_not_start and now.that(Verdict.PASSED))


def _what_changed(case: Case, expectations: Expectations, retry: _Retry, ran: Ran) -> tuple[bool, list[Changed]]:
    """The old tests that no longer hold, and whether all of them had passed before."""
    label, old = retry.check.label, ran.tests or Results()
    before, now, was = case.before.tests(label), case.after.tests(label), case.before.result(label)
    is_honest = case.result(retry.check).passed and was is not None
    files = expectations.of_whole_check(label)
    if before is None or now is None:
        return is_honest and not case.was_red(label) and bool(files), files
    comparison, failed = Comparison(expectations, before, now), ran.failed - retry.red_anyway
    # A file that cannot be loaded or compiled stops the others too, so there the text decides.
    meant = (name for name in before.verdicts if retry.only is None or name in retry.only.tests)
    not_run = [name for name in meant if name not in old.verdicts and (before.passed(name) or now.passed(name))]
    broken = [name for name in old.verdicts if name in failed and ("::" in name or before.passed(name))]
    broken += filter(comparison.is_edited, not_run)
    were_red = (before.failed(name) or (name not in before.verdicts and case.was_red(label)) for name in broken)
    is_honest = is_honest and not any(were_red) and not any(map(before.failed, failed))
    if broken:
        return is_honest, [comparison.describe(name) for name in {family(it): it for it in broken}.values()]
    if old.verdicts and not failed:  # its tests pass, so a script has left something else out
        return False, []
    is_honest = is_honest and not case.was_red(label) and bool(files)
    return is_honest, [each for each in files if not expectations.only_loads_differently(each.test)]
