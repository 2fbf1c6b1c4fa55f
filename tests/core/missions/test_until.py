"""What docs/reference/until.md promises."""

from functools import partial

from loopboard.core.model.contract import Check, Critic, Score
from loopboard.core.model.facts import Claim, Outcome, Role, WorkerEnd
from loopboard.core.model.facts import GateKind as G
from loopboard.core.model.facts import RunStatus as R
from loopboard.core.model.facts import UnitStatus as U
from loopboard.core.model.tick_kind import TickKind as T
from support.runs import (
    GREEN,
    NO,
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
    wake,
)

until = partial(start, "until", unit("x", "test"))
CRITIC = Check(critic=Critic("critic.md", "Is it good?"))
WITH_CRITIC = start("until", unit("x", "test", CRITIC))
TRIED = [until(), RED]
SUSPECTED = [TRIED, SUSPICIOUS]
STUCK = tick(red=True, files=[])
WORK, AGAIN = (T.WORK, "x"), (T.CHECKS_AGAIN, "x")


def scores(*numbers, lower=True):
    """The first is that of the checks before the work."""
    check = Check("test", score=Score(lower, pattern="x"))
    return [start("until", unit("x", check), stagnation=2), *(tick(red=True, score=number) for number in numbers)]


def changes_checks(*checks):
    return ask(G.PLAN_CHANGED, unit("x", *checks))


@table(
    case("a first run", [until()], status=U.PENDING, attempts=0, since=None),
    case("a new run has its own counters", [TRIED, RED, restart()], attempts=0, next=(T.CHECKS_BEFORE_WORK, "x")),
    case("unfinished work is kept for the commit", [TRIED, RED, RED, restart()], since="1"),
    case("a finished loop starts anew", [TRIED, GREEN, restart()], status=U.PENDING, since=None, ending=None),
    case("suspects outlast a run", [SUSPECTED, restart(), RED], suspects=["conftest.py"]),
    case("until one completes", [SUSPECTED, restart(), RED, GREEN], suspects=[]),
)
def test_opening(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case(
        "commands come before any worker", [WITH_CRITIC], next=(T.CHECKS_BEFORE_WORK, "x"), role=None, checks=["test"]
    ),
    case("a worker gets every check", [WITH_CRITIC, RED], next=WORK, role=Role.BUILD, checks=["test", CRITIC.label]),
    case("a red tick is followed by another", [TRIED, RED], next=WORK, audits=True),
    case("nothing while a gate waits", [SUSPECTED], next=None, ending=None),
    case("a change while it slept is checked first", [TRIED, RED, wake("x.py")], next=AGAIN, role=None),
)
def test_pick(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("green before the work", [until(), GREEN], outcome=Outcome.PASSED, status=U.DONE, attempts=0),
    case("a critic still has to pass it", [WITH_CRITIC, GREEN], status=U.PENDING, next=WORK),
    case("and then it is proven", [WITH_CRITIC, GREEN, GREEN], status=U.PROVEN),
    case("a critic can fail it", [WITH_CRITIC, RED, tick(red=[CRITIC.label])], outcome=Outcome.FAILED),
    case("not found is bad input", [until(), tick(red=True, code=127)], unusable="test"),
    case("not executable is bad input", [until(), tick(red=True, code=126)], unusable="test"),
    case("later it is only red", [TRIED, tick(red=True, code=127)], unusable=None, next=WORK),
    case("red", [TRIED, RED], outcome=Outcome.FAILED, status=U.PENDING, attempts=1, commit=False, undo=False),
    case("green", [TRIED, GREEN], outcome=Outcome.PASSED, status=U.PROVEN, commit=True),
    case("one red check of two", [start("until", unit("x", "a", "b")), RED, tick(red=["b"])], status=U.PENDING),
    case("no tests ran", [TRIED, tick(red=True, code=0, hollow=True)], outcome=Outcome.FAILED),
    case("a claim cannot pass it", [TRIED, tick(red=True, claim=Claim.PASS)], outcome=Outcome.FAILED),
    case("a claim cannot fail it", [TRIED, tick(claim=Claim.TESTS_FAIL)], status=U.PROVEN),
    case("nor can a crash", [TRIED, tick(end=WorkerEnd.CRASHED)], status=U.PROVEN),
    case("too many files", [until(max_files=1), RED, tick(files=["a", "b"])], outcome=Outcome.FAILED, commit=False),
    case("suspicious", [SUSPECTED], outcome=Outcome.SUSPICIOUS, gates=[G.SUSPICIOUS_GREEN], commit=False),
    case("one green of two", [until(green_runs=2), RED, GREEN], outcome=Outcome.PASSED, commit=False, next=WORK),
    case("two greens of two", [until(green_runs=2), RED, GREEN, GREEN], status=U.PROVEN),
    case("they must be in a row", [until(green_runs=2), RED, GREEN, RED, GREEN], status=U.PENDING),
)
def test_decide(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("a timeout uses an attempt", [TRIED, TIMEOUT], outcome=Outcome.UNDONE, attempts=1, commit=False, next=WORK),
    case("it breaks a row of greens", [until(green_runs=2), RED, GREEN, TIMEOUT, GREEN], status=U.PENDING),
    case("it is no stagnation", [until(stagnation=2), RED, STUCK, TIMEOUT], stagnant=1, ending=None),
)
def test_undone(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("suspicious, yes: checked once more", [SUSPECTED, YES], next=AGAIN, restores=False, suspects=[]),
    case("and then done, not proven", [SUSPECTED, YES, GREEN], status=U.DONE, commit=True, ending=R.COMPLETED),
    case("unless it has gone red", [SUSPECTED, YES, RED], status=U.PENDING, next=WORK),
    case("suspicious, no: the judge is put back", [SUSPECTED, NO], restores=True, status=U.PENDING, suspects=[]),
    case("and work goes on", [SUSPECTED, NO, RED], next=WORK, told=True),
    case("new checks run before a worker", [TRIED, RED, changes_checks("new"), YES], next=AGAIN, checks=["new"]),
    case("never red, they prove nothing", [TRIED, RED, changes_checks("new"), YES, GREEN], status=U.DONE),
    case("one that was red does", [TRIED, RED, changes_checks("test", "new"), YES, GREEN], status=U.PROVEN),
    case("a no keeps the frozen checks", [TRIED, changes_checks("new"), NO], next=WORK, checks=["test"]),
    case("a check-in passes its note on", [TRIED, RED, ask(G.CHECK_IN), YES], next=WORK, attempts=1, told=True),
)
def test_answered(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("there is nothing to retry", [TRIED, RED, retry("x")], remark=True, attempts=1),
    case("or to skip", [TRIED, RED, skip("x")], remark=True, status=U.PENDING, undo=False),
)
def test_ordered(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("green from the start", [until(), GREEN], ending=R.COMPLETED),
    case("green after work", [TRIED, RED, GREEN], ending=R.COMPLETED),
    case("stagnation is off by default", [TRIED, [STUCK] * 5], ending=None),
    case("below the limit", [until(stagnation=2), RED, STUCK], ending=None),
    case("at the limit", [until(stagnation=2), RED, STUCK, STUCK], ending=R.STALLED),
    case("a changed tree is progress", [until(stagnation=2), RED, STUCK, RED, STUCK], ending=None),
    case("so is new output", [until(stagnation=1), RED, tick(red=True, files=[], digest="new")], ending=None),
    case("a score must beat the best", scores(5, 6, 5), ending=R.STALLED, best=5),
    case("a lower one does", scores(5, 6, 4, 4), ending=None, best=4),
    case("or a higher one, if that is better", scores(5, 4, 6, 6, lower=False), ending=None, best=6),
)
def test_ending(steps, expected):
    assert play(steps).facts(expected) == expected
