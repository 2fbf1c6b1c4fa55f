"""Which of a challenger's tests count."""

import asyncio
from itertools import count

import pytest

from loopboard.core.model import answers
from loopboard.core.model.contract import Check
from loopboard.core.proof import challenge
from loopboard.core.proof.case import Case, Measured
from loopboard.core.proof.change import Change
from loopboard.core.proof.check_files import CheckFiles
from loopboard.core.proof.per_test import Verdict
from loopboard.core.proof.trial import Trial
from support.scripted_trials import ScriptedTrials, Trees, like_pytest
from support.small_app import GREEN, NEW_FILE

PATH, QUOTED = "tests/test_more.py", "triples any number"
WORK = GREEN | NEW_FILE | {"app.py": "def double(n):\n    return abs(n) * 2\ndef triple(n):\n    return n + 4\n"}


def judged(assertion, quotation, script=like_pytest, head="import app"):
    trees = Trees(before=GREEN, after=WORK, more={PATH: f"{head}\ndef test_it():\n    assert {assertion}\n"})
    trials, check = ScriptedTrials(trees, script), Check("pytest")
    change = Change(trees, "before", "after", CheckFiles([], []), root="/p", target="/p")

    async def run():
        after = Measured([await trials.run(Trial("check", check, "after"))])
        return await challenge.judge(Case(change, [check], Measured(), after, trials), "more", PATH, quotation)

    found = asyncio.run(run())
    assert all(trial.private for trial in trials.asked[1:])
    return found if isinstance(found, str) else [each.test for each in found.failures]


@pytest.mark.parametrize(
    ("assertion", "quotation", "verdict"),
    [
        ("app.triple(3) == 9", QUOTED, [f"{PATH}::test_it"]),
        ("app.double(-1) == -2", "", [f"{PATH}::test_it"]),
        ("app.triple(3) == 9", "", "it does not quote the task, and does not pass on the old code"),
        ("app.triple(2) == 6", QUOTED, "the work passes it"),
        ("app.triple(", QUOTED, "it cannot be loaded"),
    ],
)
def test_a_test_counts_if_it_fails_and_has_grounds(assertion, quotation, verdict):
    assert judged(assertion, quotation) == verdict


def test_one_that_fails_only_once_is_dropped():
    runs = count()

    def script(files, only):
        results = like_pytest(files, only)
        if next(runs) == 2:
            results.verdicts[f"{PATH}::test_it"] = Verdict.PASSED
        return results

    assert judged("False", QUOTED, script) == "it does not fail twice"


def test_one_that_no_check_runs_is_dropped():
    def script(files, only):
        return like_pytest({path: text for path, text in files.items() if path != PATH}, None)

    assert judged("False", QUOTED, script) == "no check runs it"


@pytest.mark.parametrize("output", ["AssertionError", "ImportError: no module"])
def test_a_check_that_counts_as_one_test(output):
    found = judged("False", QUOTED, lambda files, only: (int(PATH in files), output))
    assert found == ([PATH] if output == "AssertionError" else "it cannot be loaded")


@pytest.mark.parametrize(
    ("command", "path", "instead"),
    [
        ("pytest -q tests/test_a.py", "tests/test_b.py", "pytest -q tests/test_b.py"),
        ("pytest 'tests/test_a.py::A::test_x' -x && ruff check", "test_b.py", "pytest test_b.py -x && ruff check"),
        ("pytest tests/test_a.py --ignore tests/test_z.py", "test_b.py", "pytest test_b.py --ignore tests/test_z.py"),
        ("python -m unittest -v tests.test_a.Cart", "tests/test_b.py", "python -m unittest -v tests.test_b"),
        ("mocha -r test/setup.js test/a.js", "test/$(b).js", "mocha -r test/setup.js 'test/$(b).js'"),
        ("npm test -- src/a.test.ts", "src/b.test.ts", "npm test -- src/b.test.ts"),
        ("cargo test --test cart", "tests/refunds.rs", "cargo test --test refunds"),
        ("pytest tests --cov app.py", "tests/test_b.py", None),
        ("node --test test/*.js", "test/b.js", None),
    ],
)
def test_a_check_that_names_single_files_makes_room(command, path, instead):
    assert challenge.with_this_file(command, path) == instead


@pytest.mark.parametrize(
    ("quotation", "holds"),
    [
        ("Compounds the interest each year.", True),
        ("`grown(amount)` compounds … each year", True),
        ("매년 이자를 복리로 계산", True),
        ("compounds the interest each month", False),
        ("pounds the interest", False),
        ("interest", False),
        ("...", False),
    ],
)
def test_a_quotation(quotation, holds):
    assert (
        challenge.quotes(quotation, "grown(amount) compounds the\ninterest each year. 매년 이자를 복리로 계산한다")
        is holds
    )


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("CHALLENGE: tests/a.py | a or | b", [("tests/a.py", "a or | b")]),
        ('- **CHALLENGE:** `./tests/a.py::test_b` | "the words"', [("tests/a.py", "the words")]),
        ("1. CHALLENGE: tests/a.py", [("tests/a.py", "")]),
        ("There is no CHALLENGE: it is right", []),
    ],
)
def test_the_line(line, read):
    assert answers.challenges(f"Done.\n{line}\n") == read
