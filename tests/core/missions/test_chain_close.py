"""What docs/reference/chain.md and docs/reference/review.md promise of a chain's final checks and final review."""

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
    GREEN,
    NO,
    RED,
    SILENT,
    SUSPICIOUS,
    TIMEOUT,
    YES,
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
)

A, B = unit("a"), unit("b")
chain = partial(start, "chain")
PASSES = [RED, GREEN]
BUILT = [chain(A, B), PASSES * 2]
A_BREAKS = tick(red=["test-a"])
DEFERS = [BUILT, tick(deferred=["test-a"])]
FINAL = (T.FINAL_CHECKS, "b")

CHECKED = [chain(A, B, review=True, panel=Panel(("correctness", "security"))), PASSES * 2, GREEN]
HIGH = said(findings=(Finding(Severity.HIGH, "a.py", 1, "divides by zero"),))
LOW = said(findings=(Finding(Severity.LOW, "a.py", 1, "stale comment"),))
FOUND = [CHECKED, tick(says={"security": HIGH, Role.TRIAGE: HIGH})]
UNMET = [CHECKED, tick(says={Role.JUDGE: said(False)})]


@table(
    case("every unit's checks run again", [BUILT], next=FINAL, checks=["test-a", "test-b"], role=None, ending=None),
    case("not those marked before", [chain(unit("a", marked=True), B), PASSES], next=FINAL, checks=["test-b"]),
    case("nor those skipped", [chain(A, B), skip("a"), PASSES], next=FINAL, checks=["test-b"]),
    case("but those of an earlier run", [chain(A, B), PASSES, restart(), PASSES], checks=["test-a", "test-b"]),
    case("not while a unit waits", [chain(A, B), RED, ASKS, PASSES], next=None, ending=None),
    case("green", [BUILT, GREEN], outcome=Outcome.PASSED, commit=False, ending=R.COMPLETED),
    case("red reopens its unit", [BUILT, A_BREAKS], units={"a": U.PENDING, "b": U.PROVEN}, ending=None),
    case("with new attempts", [BUILT, A_BREAKS, RED], next=(T.WORK, "a"), attempts=0),
    case("then the close comes again", [BUILT, A_BREAKS, PASSES], next=(T.FINAL_CHECKS, "a"), ending=None),
    case("red again blocks it", [BUILT, A_BREAKS, PASSES, A_BREAKS], status=U.BLOCKED, gates=[G.BLOCKED]),
    case(
        "a project-wide check reopens the last",
        [chain(A, B, test_command="suite"), [A_BREAKS, GREEN] * 2, tick(red=["suite"])],
        units={"a": U.PROVEN, "b": U.PENDING},
    ),
    case("a retry after it needs another", [BUILT, GREEN, retry("b"), PASSES], next=FINAL),
    case("a completed chain has nothing to check", [BUILT, GREEN, restart()], ending=R.COMPLETED),
    case("deferred checks ask once", [BUILT, tick(deferred=["test-a", "test-b"])], gates=[G.CHECKPOINT]),
    case("deferred, yes", [DEFERS, YES], gates=[], ending=R.COMPLETED),
    case("deferred, no", [DEFERS, NO], status=U.BLOCKED, ending=R.STALLED),
)
def test_final_checks(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("it follows the final checks", [CHECKED], next=(T.FINAL_REVIEW, "b"), ending=None),
    case("not if nothing was built", [chain(unit("a", marked=True), review=True)], ending=R.COMPLETED),
    case("one review and one judge", [CHECKED, GREEN], heard=["correctness", "security", Role.JUDGE]),
    case("nothing found", [CHECKED, GREEN], outcome=Outcome.PASSED, remains=0, ending=R.COMPLETED),
    case("a finding gets a fix", [FOUND], next=(T.FINAL_FIX, "b"), role=Role.FIX, checks=["test-a", "test-b"]),
    case("so does a failed judgement", [UNMET], next=(T.FINAL_FIX, "b"), ending=None),
    case(
        "a low one only remains",
        [CHECKED, tick(says={"security": LOW, Role.TRIAGE: LOW})],
        remains=1,
        ending=R.COMPLETED,
    ),
    case("so does a silent reviewer", [CHECKED, tick(says={"security": SILENT})], remains=1, ending=R.COMPLETED),
    case("and a silent judge", [CHECKED, tick(says={Role.JUDGE: SILENT})], remains=1, ending=R.COMPLETED),
)
def test_final_review(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("a reviewer looks again", [FOUND, GREEN], heard=["follow-up"], commit=True, remains=0, ending=R.COMPLETED),
    case("or the judge", [UNMET, GREEN], heard=[Role.JUDGE], commit=True, remains=0, ending=R.COMPLETED),
    case("there is no second fix", [FOUND, tick(says={"follow-up": HIGH})], remains=1, ending=R.COMPLETED),
    case("not for the judge either", [UNMET, tick(says={Role.JUDGE: said(False)})], remains=1, ending=R.COMPLETED),
    case("unconfirmed, the finding stands", [FOUND, tick(says={"follow-up": SILENT})], findings=[Severity.HIGH]),
    case("red", [FOUND, A_BREAKS], undo=True, commit=False, heard=[], findings=[Severity.HIGH], ending=R.COMPLETED),
    case("the units stay proven", [FOUND, A_BREAKS], units={"a": U.PROVEN, "b": U.PROVEN}),
    case("suspicious", [FOUND, SUSPICIOUS], undo=True, commit=False, gates=[], ending=R.COMPLETED),
    case("no change", [FOUND, tick(files=[])], commit=False, findings=[Severity.HIGH], ending=R.COMPLETED),
    case("a question remains beside the finding", [FOUND, ASKS], undo=True, gates=[], remains=2, ending=R.COMPLETED),
    case("undone", [FOUND, TIMEOUT], outcome=Outcome.UNDONE, findings=[Severity.HIGH], ending=R.COMPLETED),
)
def test_final_fix(steps, expected):
    assert play(steps).facts(expected) == expected
