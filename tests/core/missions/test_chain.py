"""What docs/reference/chain.md promises, up to the close."""

from functools import partial

from msgspec.structs import replace

from loopboard.core.model.contract import Check, Critic
from loopboard.core.model.facts import Claim, Outcome, Role, WorkerEnd
from loopboard.core.model.facts import GateKind as G
from loopboard.core.model.facts import RunStatus as R
from loopboard.core.model.facts import UnitStatus as U
from loopboard.core.model.proof import Evidence
from loopboard.core.model.tick_kind import TickKind as T
from support.runs import (
    ASKS,
    CRASH,
    GREEN,
    NO,
    NO_LOGIN,
    RED,
    SUSPICIOUS,
    TIMEOUT,
    YES,
    ask,
    case,
    play,
    restart,
    retry,
    skip,
    start,
    table,
    tick,
    unit,
)

A, B = unit("a"), unit("b")
chain = partial(start, "chain")
TRIED = [chain(A, B), RED]  # a's checks were red before the work
BLOCKS = [RED] * 4  # the checks before the work, and three attempts
BLOCKED = [chain(A, B), BLOCKS]
NEEDS_A = chain(A, unit("b", needs=("a",)))
VERIFIED = chain(unit("a", Check("suite", project_wide=True)), verify=("suite",))
NO_CHECK = chain(unit("a", checks=()), B)
LOOK_BEFORE, LOOK_AFTER = chain(unit("a", asks_before=("Which?",))), chain(unit("a", asks_after=("Look",)))
BUILT_BEFORE = chain(unit("a", asks_after=("Look",), is_built=True))
NOTHING_NEEDED = tick(files=[], claim=Claim.PASS)
ESCALATES, UNVALIDATED = tick(claim=Claim.IMPLEMENTATION_ESCALATE), tick(claim=Claim.VALIDATION_BLOCKED)
writes_tests = partial(tick, seen={"wrote_tests": True})
TRY_A, TRY_B, WORK_A = (T.CHECKS_BEFORE_WORK, "a"), (T.CHECKS_BEFORE_WORK, "b"), (T.WORK, "a")
GIVES_UP = tick(claim=Claim.IMPOSSIBLE)
TURNED = Evidence(tests=("a.py::t",), turned=1)
HIDDEN_WAIT = tick(evidence=replace(TURNED, hidden_passed=0, hidden_failed=1, hidden_wait=True))
HIDDEN_PASS = tick(evidence=replace(TURNED, hidden_passed=1))
A_ALONE = [chain(A), RED]


@table(
    case("a marked unit is done", [chain(unit("a", marked=True), B)], status=U.DONE, next=TRY_B),
    case("an optional one is skipped", [chain(unit("a", optional=True), B)], status=U.SKIPPED, next=TRY_B),
    case("unless it is asked for", [chain(unit("a", optional=True), B, optional=True)], next=TRY_A),
    case("attempts and half-done work last", [TRIED, RED, restart()], attempts=1, next=WORK_A, same_files=True),
    case("a skip lasts", [TRIED, skip("a"), restart()], status=U.SKIPPED),
    case("also in another tree", [TRIED, skip("a"), restart(root="/other")], status=U.SKIPPED),
    case("half-done work does not", [TRIED, RED, restart(root="/other")], attempts=1, since=None, next=TRY_A),
    case("a question lasts", [TRIED, ASKS, restart()], status=U.AWAITING_APPROVAL, gates=[G.QUESTION]),
    case("a blocked unit asks again", [BLOCKED, restart()], status=U.BLOCKED, gates=[G.BLOCKED]),
    case("a built unit is not built twice", [TRIED, GREEN, restart()], status=U.DONE, next=TRY_B),
    case(
        "a cleared mark is believed",
        [chain(unit("a", marks=(False,)), B, keeps_marks=True), RED, GREEN, restart()],
        next=TRY_A,
    ),
    case("another plan's unit of the same id", [BLOCKED, restart(unit("a", title="Other"))], attempts=0, gates=[]),
)
def test_opening(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("checks come first", [chain(A, B)], next=TRY_A, role=None, checks=["test-a"]),
    case("then a worker", [TRIED], next=WORK_A, role=Role.BUILD, checks=["test-a"], same_files=False, audits=True),
    case("the next attempt has the same files", [TRIED, RED], next=WORK_A, same_files=True),
    case("with no check, the worker starts at once", [NO_CHECK], next=WORK_A),
    case("the next unit", [TRIED, GREEN], next=TRY_B),
    case("a waiting unit does not stop others", [TRIED, ASKS], next=TRY_B),
    case("but for those that need it", [NEEDS_A, RED, ASKS], next=None, ending=None),
    case("and later phases", [chain(A, unit("b", stage=1)), RED, ASKS], next=None, ending=None),
    case("a skipped unit holds nothing up", [NEEDS_A, skip("a")], next=TRY_B),
    case("nor does a suspicious green", [NEEDS_A, RED, SUSPICIOUS], next=TRY_B),
    case("half-done work goes first", [TRIED, ASKS, RED, RED, YES], next=(T.WORK, "b")),
    case("a checkpoint before the worker", [LOOK_BEFORE], gates=[G.CHECKPOINT], next=None),
)
def test_pick(steps, expected):
    assert play(steps).facts(expected) == expected


BOTH = {"test_command": "suite", "linter": "lint"}


@table(
    case("it is tried", [chain(A, test_command="suite")], checks=["test-a", "suite"]),
    case("not beside --verify", [chain(A, test_command="suite", verify=("test-a",))], checks=["test-a"]),
    case("green, it judges", [chain(A, test_command="suite"), tick(red=["test-a"])], checks=["test-a", "suite"]),
    case("red, it is only reported", [chain(A, test_command="suite"), RED], remark=True, checks=["test-a"]),
    case("and proves nothing", [chain(A, test_command="suite"), tick(red=["suite"]), GREEN], status=U.DONE),
    case("it is tried again", [chain(A, B, test_command="suite"), RED, GREEN], checks=["test-b", "suite"]),
    case("a green linter judges", [chain(A, **BOTH), tick(red=["test-a"])], checks=["test-a", "suite", "lint"]),
    case("a red one does not", [chain(A, **BOTH), tick(red=["test-a", "lint"])], checks=["test-a", "suite"]),
    case("nor does it fail the close", [chain(A, **BOTH), tick(red=["lint"]), GREEN], checks=["test-a", "suite"]),
    case("it may judge later", [chain(A, B, **BOTH), tick(red=["lint"]), GREEN], checks=["test-b", "lint"]),
    case("it judges later runs", [chain(A, test_command="suite"), GREEN, restart(), RED], checks=["test-a", "suite"]),
)
def test_the_projects_test_command(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("red before, green after", [TRIED, GREEN], outcome=Outcome.PASSED, status=U.PROVEN, commit=True, attempts=1),
    case("green all along", [chain(A), GREEN, GREEN], status=U.DONE, commit=True),
    case("no check", [NO_CHECK, GREEN], status=U.DONE, commit=True),
    case("a new test that was red", [chain(A), GREEN, writes_tests(evidence=TURNED)], status=U.PROVEN),
    case("new tests, new output", [chain(A), GREEN, writes_tests(digest="new")], status=U.DONE),
    case("a doubt", [TRIED, tick(evidence=replace(TURNED, doubts=("a.py:1",)))], status=U.DONE, commit=True, gates=[]),
    case("hidden tests that wait", [TRIED, HIDDEN_WAIT], status=U.DONE, next=TRY_B),
    case("and then pass", [TRIED, HIDDEN_WAIT, RED, HIDDEN_PASS], units={"a": U.PROVEN, "b": U.PROVEN}),
    case("new tests, same output", [chain(A), GREEN, writes_tests()], status=U.DONE),
    case("new tests, same count", [chain(A), tick(tests=3), writes_tests(tests=3, digest="new")], status=U.DONE),
    case("new output, no new tests", [chain(A), GREEN, tick(digest="new")], status=U.DONE),
    case("a critic passed it", [chain(unit("a", Check(critic=Critic("c", "")))), GREEN], status=U.PROVEN),
    case("a deferred check", [chain(A, B), [tick(deferred=["test-a"])] * 2], status=U.DONE, next=TRY_B),
    case("outside its scope", [TRIED, tick(seen={"outside": ("z.py",)})], status=U.PROVEN, remark=True),
    case("suspicious", [TRIED, SUSPICIOUS], status=U.AWAITING_APPROVAL, commit=True, gates=[G.SUSPICIOUS_GREEN]),
    case("a look at the result", [LOOK_AFTER, RED, GREEN], status=U.AWAITING_APPROVAL, gates=[G.CHECKPOINT]),
    case("its own judge is vetted", [TRIED, tick(seen={"check_files": ("test-a.sh",)})], suspects=[]),
    case("a later unit's is not", [TRIED, tick(seen={"check_files": ("test-b.sh",)})], suspects=["test-b.sh"]),
)
def test_decide_when_it_passes(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("red", [TRIED, RED], outcome=Outcome.FAILED, status=U.PENDING, attempts=1, commit=False, undo=False),
    case("a lost test", [TRIED, tick(evidence=Evidence(lost=("t",), lost_count=1))], attempts=1, commit=False),
    case("a hidden test", [TRIED, tick(evidence=replace(TURNED, hidden_failed=1))], attempts=1, commit=False),
    case("green after a crash", [TRIED, tick(end=WorkerEnd.CRASHED)], outcome=Outcome.FAILED, attempts=1),
    case("green with no change", [TRIED, tick(files=[])], outcome=Outcome.FAILED, attempts=1, gates=[]),
    case("a forbidden change", [TRIED, tick(seen={"forbidden": ("z.py",)})], outcome=Outcome.FAILED, attempts=1),
    case("one attempt left", [TRIED, RED, RED], status=U.PENDING, attempts=2),
    case("none left", [BLOCKED], status=U.BLOCKED, attempts=3, undo=True, gates=[G.BLOCKED]),
    case("--max-attempts", [chain(A, max_attempts=1), RED, RED], status=U.BLOCKED),
    case("a missing program", [VERIFIED, tick(red=True, code=127)], unusable="suite"),
    case("a unit may yet write its own check", [chain(A), tick(red=True, code=127)], unusable=None, next=WORK_A),
)
def test_decide_when_it_does_not(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("PASS on red", [TRIED, tick(red=True, claim=Claim.PASS)], outcome=Outcome.FAILED),
    case("PASS with no change", [TRIED, NOTHING_NEEDED], gates=[G.NO_CHANGE], commit=False),
    case("TESTS_FAIL on green", [TRIED, tick(claim=Claim.TESTS_FAIL)], outcome=Outcome.FAILED, attempts=1),
    case("VALIDATION_BLOCKED with checks", [TRIED, UNVALIDATED], status=U.PROVEN),
    case("VALIDATION_BLOCKED with none", [NO_CHECK, UNVALIDATED], status=U.BLOCKED, undo=True),
    case("a gap in the spec", [TRIED, ASKS], gates=[G.QUESTION], attempts=0, undo=True, shelf=("a.py",)),
    case("impossible", [A_ALONE, [GIVES_UP, YES, RED] * 3, GIVES_UP], gates=[G.QUESTION], attempts=0),
    case("a second gap", [A_ALONE, ASKS, YES, RED, ASKS], gates=[G.QUESTION], attempts=0),
    case("a third gap", [A_ALONE, [ASKS, YES, RED] * 2, ASKS], status=U.BLOCKED, gates=[G.BLOCKED]),
    case("escalations have no limit", [A_ALONE, [ESCALATES, YES, RED] * 3, ESCALATES], gates=[G.QUESTION], attempts=0),
)
def test_decide_on_what_a_worker_says(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("it uses an attempt", [TRIED, TIMEOUT], outcome=Outcome.UNDONE, attempts=1, next=WORK_A),
    case("the last one blocks", [TRIED, RED, RED, TIMEOUT], status=U.BLOCKED, undo=True, gates=[G.BLOCKED]),
)
def test_undone(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("blocked, yes", [BLOCKED, YES], status=U.PENDING, attempts=0, next=TRY_A),
    case("its note reaches the worker", [BLOCKED, YES, RED], next=WORK_A, told=True),
    case("blocked, no", [BLOCKED, NO], status=U.BLOCKED, ending=R.STALLED),
    case("question, yes", [TRIED, ASKS, YES, RED], next=WORK_A, told=True, shelf=("a.py",)),
    case("question, no", [TRIED, ASKS, NO], status=U.BLOCKED, next=TRY_B),
    case("no change, yes", [TRIED, NOTHING_NEEDED, YES], status=U.DONE),
    case("no change, no", [TRIED, NOTHING_NEEDED, NO], status=U.PENDING, attempts=1),
    case("suspicious, no, on the last attempt", [TRIED, RED, TIMEOUT, SUSPICIOUS, NO], status=U.BLOCKED, undo=True),
    case("suspicious, yes", [TRIED, SUSPICIOUS, YES], status=U.DONE, restores=False),
    case("suspicious, no", [TRIED, SUSPICIOUS, NO], status=U.PENDING, attempts=1, restores=True),
    case("checkpoint before, yes", [LOOK_BEFORE, YES, RED], next=WORK_A, told=True, gates=[]),
    case("checkpoint before, no", [LOOK_BEFORE, NO], status=U.BLOCKED),
    case("checkpoint after, yes", [LOOK_AFTER, RED, GREEN, YES], status=U.PROVEN, gates=[]),
    case("checkpoint after, no", [LOOK_AFTER, RED, GREEN, NO], status=U.BLOCKED),
    case(
        "a changed check is tried anew", [TRIED, ask(G.PLAN_CHANGED, unit("a", "new")), YES], next=TRY_A, checks=["new"]
    ),
    case("a no keeps the frozen one", [TRIED, ask(G.PLAN_CHANGED, unit("a", "new")), NO], checks=["test-a"]),
    case(
        "a new optional unit",
        [A_ALONE, ask(G.PLAN_CHANGED, A, unit("b", optional=True)), YES],
        units={"a": U.PENDING, "b": U.SKIPPED},
    ),
)
def test_answered(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("retry a blocked unit", [BLOCKED, retry("a")], status=U.PENDING, attempts=0, gates=[]),
    case("retry a finished one", [TRIED, GREEN, retry("a")], status=U.PENDING, next=TRY_A),
    case("skip a blocked unit", [BLOCKED, skip("a")], status=U.SKIPPED, gates=[], next=TRY_B),
    case("skip half-done work", [TRIED, RED, skip("a")], status=U.SKIPPED, undo=True),
    case("skip a suspicious green", [TRIED, SUSPICIOUS, skip("a")], status=U.SKIPPED, undo=True),
    case("skip a finished unit", [TRIED, GREEN, skip("a")], status=U.PROVEN, undo=False),
    case("an unknown unit", [TRIED, skip("z")], remark=True, next=WORK_A),
)
def test_ordered(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("all marked", [chain(unit("a", marked=True))], ending=R.COMPLETED),
    case("all skipped", [chain(A), skip("a")], ending=R.COMPLETED),
    case("not while a gate can help", [chain(A), BLOCKS], ending=None, next=None),
    case("nothing can go on", [NEEDS_A, RED, ASKS, NO], ending=R.STALLED),
    case("two blocked in a row", [chain(*map(unit, "abcd")), BLOCKS * 2], ending=None),
    case("three blocked in a row", [chain(*map(unit, "abcd")), BLOCKS * 3], ending=R.STALLED),
    case("a pass breaks the row", [chain(*map(unit, "abcde")), BLOCKS * 2, RED, GREEN, BLOCKS], ending=None),
    case("three crashes", [TRIED, [CRASH] * 3], ending=R.STALLED),
    case("a failed login", [TRIED, NO_LOGIN], ending=R.STALLED, attempts=0),
)
def test_ending(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("no worker gets it", [BUILT_BEFORE], gates=[G.CHECKPOINT], next=None),
    case("a yes finishes it", [BUILT_BEFORE, YES], status=U.DONE, attempts=0),
    case("after a no it is work", [BUILT_BEFORE, NO, retry("a")], next=(T.CHECKS_BEFORE_WORK, "a")),
)
def test_a_unit_with_only_a_persons_boxes_left(steps, expected):
    assert play(steps).facts(expected) == expected
