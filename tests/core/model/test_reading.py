"""Durations, workers' answers, checks' output and unsafe text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopboard.core.model import answers, output
from loopboard.core.model.durations import format_duration, parse_duration
from loopboard.core.model.text import plain

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90s", 90), ("1h30m", 5400), ("1.5 hours", 5400), ("2d", 172800), ("500ms", 0.5), ("1h 5m 2s", 3902)]
    + [(text, None) for text in ("30", "1:30", "0s", "-5m", "5 months", "")],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@seeded
@given(st.integers(1, 10**5))
def test_a_duration_reads_back_to_the_minute(minutes):
    assert parse_duration(format_duration(minutes * 60)) == minutes * 60


@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        ("**VERDICT:** PASS.", True),
        ("```\nVERDICT: pass\n```\nCOST: $0.10\n\n", True),
        ("- Verdict: `fail` because of x", False),
        ("VERDICT: pass | fail", None),
        ("VERDICT: passable", None),
        ("✅ **Final verdict:** passed\n\n---", True),
        ("VERDICT: FAILED", False),
        ("최종 판정：불합격", False),
        ("I would not say VERDICT: pass", None),
        ("", None),
    ],
)
def test_verdicts(message, verdict):
    assert answers.verdict(message) is verdict


def test_labelled_lines():
    message = "ACTION: first\n- **ACTION**: mended `add`\n`DELTA: smaller steps`\nCOST: $1.5\nCOST: -3\nCOST: inf"
    assert answers.labelled(message) == {"ACTION": "mended `add`", "DELTA": "smaller steps", "COST": "$1.5"}


@pytest.mark.parametrize(
    ("text", "hollow"),
    [
        ("===== no tests ran in 0.01s =====", True),
        ("ss\n2 skipped in 0.01s", True),
        ("Ran 0 tests in 0.000s\n\nOK", True),
        ("Ran 2 tests in 0.001s\n\nOK (skipped=2)", True),
        ("No tests found, exiting with code 0", True),
        ("# tests 0\n# pass 0", True),
        ("?   \texample/a\t[no test files]", True),
        ("ok  \texample/a\t0.002s [no tests to run]", True),
        ("Ran 3 tests in 0.001s\n\nOK (skipped=2)", False),
        ("?   \texample/a\t[no test files]\nok  \texample/b\t0.002s", False),
        ("running 2 tests\ntest result: ok. 2 passed\nrunning 0 tests", False),
        ("1 passed, 2 skipped in 0.01s", False),
        ("x\n1 xfailed in 0.01s", True),
        ("[INFO] No tests to run.", True),
        ("ok 1 - prints No tests found for an empty folder", False),
        ("10 passing", False),
        ("", False),
    ],
)
def test_output_that_says_no_tests_ran(text, hollow):
    assert output.ran_no_tests(text) is hollow


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("==== 2 failed in 0.03s ====", "=== 2 failed in 10.31s ==="),
        ("✖ adds (1.2ms)\n  duration_ms: 40.1", "✖ adds (13.9ms)\n  duration_ms: 7"),
        (
            "<Foo at 0x7f00aa10> /tmp/pytest-4/x 2026-01-01T10:00:01Z",
            "<Foo at 0x7f11bb20> /tmp/pytest-5/x 2026-01-01T10:00:09Z",
        ),
    ],
)
def test_timings_are_no_change_but_counts_are(one, other):
    assert output.digest(one) == output.digest(other)
    assert output.digest(f"3 failed {one}") != output.digest(f"2 failed {one}")


def test_scores():
    assert output.score_by_pattern(r"(\d+) failed", "Suites: 1 failed\nTests: 12 failed") == 12
    assert output.score_by_pattern(r"(\d+) failed", "all fine") is None
    assert [output.score_by_last_line(text) for text in ("x\n-1.5\n\n", "1,200", "87%", "nan", "1,5")] == [
        -1.5,
        1200,
        87,
        None,
        None,
    ]


@seeded
@given(st.text(st.sampled_from("\x1b[]0;2Jm\x07\x9b\r\n\t\\Pa한\u202e\udcff")))
def test_plain_text_holds_no_control_character(text):
    assert all(character in "\n\t" or character.isprintable() for character in plain(text))


@pytest.mark.parametrize(
    ("said", "program"),
    [
        ("bash: line 1: ruff: command not found", "ruff"),
        ("> lint\n> eslint .\n\nsh: 1: eslint: not found", "eslint"),
        ("make: ruff: No such file or directory\nmake: *** [Makefile:2: lint] Error 127", "ruff"),
        ("error: Failed to spawn: `mypy`\n  Caused by: No such file or directory (os error 2)", "mypy"),
        ("Command not found: flake8", "flake8"),
        ("/usr/bin/python3: No module named mypy", "mypy"),
        ("error: 'cargo-clippy' is not installed for the toolchain 'stable'", "cargo-clippy"),
        ("app.py:1: error: No module named 'yaml'\napp.py:2: import: not found", ""),
    ],
)
def test_a_program_that_is_not_installed(said, program):
    assert output.missing_program(said) == program
