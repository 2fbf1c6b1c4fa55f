"""What docs/reference/review.md promises of a `review` loop."""

from functools import partial

from loopboard.core.model.contract import Panel
from loopboard.core.model.facts import GateKind as G
from loopboard.core.model.facts import Outcome, Role
from loopboard.core.model.facts import RunStatus as R
from loopboard.core.model.facts import UnitStatus as U
from loopboard.core.model.findings import Finding, Severity
from loopboard.core.model.tick_kind import TickKind as T
from support.runs import (
    ASKS,
    CRASHED,
    GREEN,
    NO,
    NO_FAULT,
    NO_LOGIN,
    RED,
    SILENT,
    SUSPICIOUS,
    TIMEOUT,
    YES,
    ask,
    case,
    play,
    restart,
    retry,
    said,
    skip,
    start,
    table,
    tick,
    unit,
    wake,
)

PERSONAS = ["correctness", "scope-guardian", "security"]
PANEL = Panel(tuple(PERSONAS), base="base")
review = partial(start, "review", unit("cycle-1", "suite"), panel=PANEL)
UNCHECKED = start("review", unit("cycle-1", checks=()), panel=PANEL)


def finding(severity=Severity.HIGH, path="a.py", line=10, problem="divides by zero"):
    return said(findings=(Finding(severity, path, line, problem),))


def finds(*args, **fields):
    """A review with that one finding, in whichever cycle."""
    return tick(says=dict.fromkeys(["security", Role.TRIAGE, "follow-up", "whole-change"], finding(*args, **fields)))


def untriaged(other):
    """Triage fails, so what stands is what the merge made of two findings."""
    return tick(says={"correctness": finding(), "security": other, Role.TRIAGE: CRASHED})


def guardian_notes(note):
    return tick(says={"security": finding(), Role.TRIAGE: finding(), "scope-guardian": said(notes=(note,))})


CLEAN, HIGH, LOW = GREEN, finds(), finds(Severity.LOW)
READY = [review(), GREEN]  # the checks before the review have run
FOUND = [READY, HIGH]
BLOCKED, STUBBORN = [FOUND, RED, RED], [READY, [HIGH, GREEN] * 2, HIGH]
LOWS_LEFT = [READY, LOW, CLEAN]
TARGETED = [review(targeted="lint {files}"), GREEN, HIGH]
READING = start("review", unit("cycle-1", checks=()), panel=PANEL, read_only=True)
BROAD_FIX = tick(files=["a.py", "b.py", "c.py"])
FIXED_CYCLES = [[finds(path=f"{number}.py"), GREEN] for number in range(8)]
FIX, SECOND = (T.WORK, "cycle-1"), (T.REVIEW, "cycle-2")


@table(
    case("a change", [review()], status=U.PENDING, ending=None),
    case(
        "an empty change",
        [start("review", unit("cycle-1", marked=True), panel=PANEL)],
        status=U.DONE,
        ending=R.COMPLETED,
    ),
    case("a new run starts over", [BLOCKED, restart()], status=U.PENDING, attempts=0, gates=[]),
)
def test_opening(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("a linter is tried too", [review(linter="lint")], checks=["suite", "lint"]),
    case("green, it checks a fix", [review(linter="lint"), GREEN, HIGH], checks=["suite", "lint"]),
    case("red, it does not", [review(linter="lint"), tick(red=["lint"]), HIGH], checks=["suite"]),
    case("the checks come first", [review()], next=(T.CHECKS_BEFORE_REVIEW, "cycle-1"), checks=["suite"]),
    case("then the review", [READY], next=(T.REVIEW, "cycle-1"), checks=[]),
    case("also if they are red", [review(), RED], next=(T.REVIEW, "cycle-1"), remark=True),
    case("or there are none", [UNCHECKED], next=(T.REVIEW, "cycle-1")),
    case("a finding gets a fix", [FOUND], next=FIX, role=Role.FIX, checks=["suite"]),
    case("a fix gets a review", [FOUND, GREEN], next=SECOND),
    case("one clean review is not enough", [READY, CLEAN], next=SECOND),
    case("the full suite runs last", [READY, CLEAN, CLEAN], next=(T.FINAL_CHECKS, "cycle-2"), checks=["suite"]),
    case("clean ones must be in a row", [READY, CLEAN, HIGH, GREEN, CLEAN], next=(T.REVIEW, "cycle-4")),
    case("files changed during the last", [READY, CLEAN, tick(edits=["z.py"])], next=(T.REVIEW, "cycle-3")),
    case("a sleeping reader looks again", [READING, HIGH, wake("a.py")], next=SECOND),
)
def test_pick(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("no candidates, no triage", [READY, CLEAN], heard=PERSONAS),
    case("candidates go to triage", [FOUND], heard=[*PERSONAS, Role.TRIAGE]),
    case("after a clean review", [READY, CLEAN, HIGH], heard=["whole-change"]),
    case("after a fix of two files", [FOUND, tick(files=["a.py", "b.py"]), HIGH], heard=["follow-up"]),
    case("after a broader one", [FOUND, BROAD_FIX, CLEAN], heard=["whole-change"]),
    case("after a wide one", [FOUND, tick(files=list("vwxy")), CLEAN], heard=PERSONAS),
    case(
        "also over two attempts",
        [FOUND, tick(red=True, files=list("vw")), tick(files=list("xy")), CLEAN],
        heard=PERSONAS,
    ),
    case("a path may lack its folders", [FOUND, tick(files=["src/a.py", *"wxy"]), CLEAN], heard=["whole-change"]),
    case("tests are not width", [FOUND, tick(files=[f"tests/{n}" for n in "vwxy"]), CLEAN], heard=["whole-change"]),
    case("a reviewer is replaced", [READY, tick(says={"security": [CRASHED, SILENT, NO_FAULT]})], status=U.PROVEN),
    case("twice at most", [READY, tick(says={"security": SILENT})], heard=[*PERSONAS, "security", "security"]),
)
def test_who_reads(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("a check that cannot start", [review(), tick(red=True, code=127)], unusable="suite"),
    case("clean", [READY, CLEAN], outcome=Outcome.PASSED, status=U.PROVEN, commit=False),
    case("critical is material", [READY, finds(Severity.CRITICAL)], outcome=Outcome.FAILED, next=FIX),
    case("medium is material", [READY, finds(Severity.MEDIUM)], outcome=Outcome.FAILED, next=FIX),
    case("low is not", [READY, LOW], outcome=Outcome.PASSED, next=SECOND),
    case("nor is a note", [READY, tick(says={"security": said(notes=("Consider a cache",))})], next=SECOND),
    case("triage drops it", [READY, tick(says={"security": finding()})], findings=[], next=SECOND),
    case(
        "triage rates it",
        [READY, tick(says={"security": finding(), Role.TRIAGE: finding(Severity.LOW)})],
        findings=[Severity.LOW],
    ),
    case("three lines apart are one", [READY, untriaged(finding(line=13))], findings=[Severity.HIGH], next=FIX),
    case("four are two", [READY, untriaged(finding(line=14))], findings=[Severity.HIGH] * 2),
    case("so are other words", [READY, untriaged(finding(problem="leaks the token"))], findings=[Severity.HIGH] * 2),
    case("outside the plan", [READY, guardian_notes("a.py:10 — divides by zero, which the plan defers")], findings=[]),
    case("a mere suggestion hides nothing", [READY, guardian_notes("a.py:10 — divides by zero")], next=FIX),
    case("back after one fix", [FOUND, GREEN, HIGH], gates=[], next=(T.WORK, "cycle-2")),
    case("back after two", [STUBBORN], status=U.BLOCKED, gates=[G.BLOCKED], next=None, ending=None),
)
def test_decide_on_a_review(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("green", [FOUND, GREEN], outcome=Outcome.PASSED, status=U.PROVEN, commit=True),
    case("with no check, it is not proven", [UNCHECKED, HIGH, GREEN], status=U.DONE, commit=True),
    case("no change", [FOUND, tick(files=[])], commit=False, next=SECOND),
    case("red", [FOUND, RED], attempts=1, commit=False, undo=False, next=FIX, same_files=True),
    case("red twice", [BLOCKED], status=U.BLOCKED, commit=False, undo=True, gates=[G.BLOCKED]),
    case("suspicious", [FOUND, SUSPICIOUS], commit=False, gates=[G.SUSPICIOUS_GREEN], next=None),
    case("a question", [FOUND, ASKS], gates=[G.QUESTION], attempts=0, undo=True),
    case("--targeted for two files", [TARGETED, tick(files=["a.py", "b.py"])], ran=["lint ./a.py ./b.py"]),
    case("the full suite for three", [TARGETED, BROAD_FIX], ran=["suite"]),
    case("and at the end", [TARGETED, GREEN, CLEAN, CLEAN, GREEN], ran=["suite"], ending=R.COMPLETED),
)
def test_decide_on_a_fix(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("they get one fix at the end", [LOWS_LEFT], next=(T.WORK, "low-findings"), role=Role.FIX),
    case("green", [LOWS_LEFT, GREEN], commit=True, next=(T.FINAL_CHECKS, "low-findings")),
    case("red", [LOWS_LEFT, RED], commit=False, undo=True, gates=[], next=(T.FINAL_CHECKS, "low-findings")),
    case("they never hold up the end", [LOWS_LEFT, RED, GREEN], ending=R.COMPLETED),
    case("not with a question either", [LOWS_LEFT, ASKS, GREEN], gates=[], ending=R.COMPLETED),
)
def test_low_findings(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("it uses a try", [FOUND, TIMEOUT], outcome=Outcome.UNDONE, attempts=1, next=FIX),
    case("the second blocks", [FOUND, RED, TIMEOUT], status=U.BLOCKED, undo=True, gates=[G.BLOCKED]),
    case("that of low findings is dropped", [LOWS_LEFT, TIMEOUT], status=U.SKIPPED, gates=[]),
)
def test_undone(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("blocked, yes", [BLOCKED, YES], attempts=0, next=FIX, told=True),
    case("a returning finding gets two more fixes", [STUBBORN, YES, GREEN, HIGH], gates=[], role=Role.FIX),
    case("blocked, no", [BLOCKED, NO], ending=R.STALLED),
    case("suspicious, yes: checked once more", [FOUND, SUSPICIOUS, YES], next=(T.CHECKS_AGAIN, "cycle-1"), suspects=[]),
    case("and then done, not proven", [FOUND, SUSPICIOUS, YES, GREEN], status=U.DONE, commit=True),
    case("unless it has gone red", [FOUND, SUSPICIOUS, YES, RED], commit=False, next=FIX),
    case("suspicious, no", [FOUND, SUSPICIOUS, NO], restores=True, attempts=1, next=FIX),
    case("question, yes", [FOUND, ASKS, YES], next=FIX, told=True),
    case("question, no", [FOUND, ASKS, NO], status=U.BLOCKED, ending=R.STALLED),
    case("a check-in passes its note on", [FOUND, ask(G.CHECK_IN), YES], next=FIX, told=True),
)
def test_answered(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("retry", [BLOCKED, retry("cycle-1")], attempts=0, gates=[], next=FIX),
    case("skip", [FOUND, RED, skip("cycle-1")], status=U.SKIPPED, undo=True, next=SECOND),
    case("a skipped finding is an accepted risk", [STUBBORN, skip("cycle-3"), HIGH], findings=[], status=U.PROVEN),
    case("unless it gets worse", [STUBBORN, skip("cycle-3"), finds(Severity.CRITICAL)], findings=[Severity.CRITICAL]),
    case("a review cannot be skipped", [READY, skip("cycle-1")], remark=True, status=U.PENDING),
    case("nor an earlier cycle retried", [FOUND, GREEN, HIGH, retry("cycle-1")], remark=True, status=U.PROVEN),
)
def test_ordered(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("two clean reviews, and green", [READY, CLEAN, CLEAN, GREEN], ending=R.COMPLETED),
    case("two clean reviews, and red", [READY, CLEAN, CLEAN, RED], ending=R.STALLED),
    case("an unanswered review is never clean", [READY, tick(says={"security": CRASHED})], ending=R.STALLED),
    case("seven cycles", [READY, FIXED_CYCLES[:7]], next=(T.REVIEW, "cycle-8")),
    case("eight cycles", [READY, FIXED_CYCLES], ending=R.STALLED),
    case("the last two of eight are clean", [READY, FIXED_CYCLES[:6], CLEAN, CLEAN, GREEN], ending=R.COMPLETED),
    case(
        "but files changed during the eighth", [READY, FIXED_CYCLES[:6], CLEAN, tick(edits=["z.py"])], ending=R.STALLED
    ),
    case("--read-only, clean", [READING, LOW], ending=R.COMPLETED),
    case("--read-only, material", [READING, HIGH], ending=R.STALLED, lapses=True, gates=[]),
    case("a failed login", [FOUND, NO_LOGIN], ending=R.STALLED, attempts=0),
)
def test_ending(steps, expected):
    assert play(steps).facts(expected) == expected
