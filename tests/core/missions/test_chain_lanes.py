"""What docs/reference/lanes.md promises."""

from functools import partial

from loopboard.core.model.contract import Lanes
from loopboard.core.model.facts import GateKind as G
from loopboard.core.model.facts import Outcome, WorkerEnd
from loopboard.core.model.facts import RunStatus as R
from loopboard.core.model.facts import UnitStatus as U
from loopboard.core.model.tick_kind import TickKind as T
from support.runs import BEGIN, GREEN, RED, SUSPICIOUS, case, finish, play, restart, skip, start, table, tick, unit

free = partial(unit, independent=True)
A, B, C = map(free, "abc")
lanes = partial(start, "chain", lanes=Lanes("/lanes", 2, setup=("install",), lockfiles=("uv.lock",)))
WORKS = [RED, BEGIN]  # the checks before the work, and a worker that is still running
BOTH_WORK = [lanes(A, B), WORKS * 2]
A_PASSED = [lanes(A), RED, GREEN]
A_LANDED = [BOTH_WORK, finish("a"), GREEN, finish("b")]  # and b is about to
CONFLICT = tick(seen={"conflicts": ("shared.py",)})
TRY_A, TRY_B, TRY_C = ((T.CHECKS_BEFORE_WORK, name) for name in "abc")


@table(
    case("the first gets lane 1", [lanes(A, B)], next=TRY_A, lane=1),
    case("the second runs beside it", [lanes(A, B), WORKS], next=TRY_B, lane=2),
    case("a third waits for a lane", [lanes(A, B, C), WORKS * 2], next=None, ending=None),
    case("a lane is reused", [lanes(A, B, C), WORKS * 2, finish("a"), GREEN], next=TRY_C, lane=1),
    case("files that overlap", [lanes(free("a", scope=("src",)), free("b", files=("src/b.py",))), WORKS], next=None),
    case("files that do not", [lanes(free("a", scope=("src",)), free("b", files=("docs/b.md",))), WORKS], next=TRY_B),
    case("a need is under way", [lanes(A, free("b", needs=("a",))), WORKS], next=None),
    case("a need has not landed", [lanes(A, free("b", needs=("a",))), RED, GREEN, BEGIN], next=None),
    case("a need has landed", [lanes(A, free("b", needs=("a",))), RED, GREEN, GREEN], next=TRY_B),
    case("its text names a need", [lanes(A, free("b", after=("a",))), WORKS], next=None),
    case("waves follow each other", [lanes(free("a", wave=1), free("b", wave=2)), WORKS], next=None),
    case("the longest path goes first", [lanes(A, B, free("c", needs=("b",)))], next=TRY_B),
    case("another unit gets the run's own tree", [lanes(unit("a"), B)], next=TRY_A, lane=None),
    case("nothing starts beside it", [lanes(unit("a"), B), WORKS], next=None),
    case("it waits for the lanes, and none overtakes it", [lanes(A, unit("b"), C), WORKS], next=None),
)
def test_which_units_run_together(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("green is not yet committed", [A_PASSED], outcome=Outcome.PASSED, status=U.PENDING, commit=False),
    case("red stays in its lane", [BOTH_WORK, finish("b", red=True)], next=(T.WORK, "b"), lane=2, same_files=True),
    case("undone", [BOTH_WORK, finish("b", end=WorkerEnd.TIMED_OUT)], attempts=1, next=(T.WORK, "b"), lane=2),
    case("blocked frees its lane", [lanes(A, B), [RED] * 4], status=U.BLOCKED, undo=True, next=TRY_B, lane=1),
    case("a new run sets its work aside", [lanes(A), RED, RED, restart()], attempts=1, since=None, shelf=("a.py",)),
)
def test_a_tick_in_a_lane(steps, expected):
    assert play(steps).facts(expected) == expected


@table(
    case("in the run's own tree", [A_PASSED], next=(T.LANDING, "a"), lane=None, role=None, checks=["test-a"]),
    case("one at a time", [BOTH_WORK, finish("a"), BEGIN, finish("b")], next=None),
    case("the first to pass goes first", [BOTH_WORK, finish("b"), finish("a")], next=(T.LANDING, "b")),
    case("with the checks of those that landed since", [A_LANDED], next=(T.LANDING, "b"), checks=["test-b", "test-a"]),
    case("not of those that it began from", [lanes(A, B), RED, GREEN, GREEN, RED, GREEN], checks=["test-b"]),
    case("with the project's", [lanes(A, test_command="suite"), GREEN, GREEN], checks=["test-a", "suite"]),
    case("a lockfile brings the setup", [lanes(A), RED, tick(files=["uv.lock"])], checks=["install", "test-a"]),
    case("green", [A_PASSED, GREEN], status=U.PROVEN, commit=True, attempts=1, next=(T.FINAL_CHECKS, "a")),
    case("it proves no more than the lane did", [lanes(A), GREEN, GREEN, GREEN], status=U.DONE, commit=True),
    case("suspicious", [A_PASSED, SUSPICIOUS], commit=True, gates=[G.SUSPICIOUS_GREEN]),
    case("red", [A_LANDED, tick(red=["test-a"])], commit=False, attempts=1, units={"a": U.PROVEN, "b": U.PENDING}),
    case("a conflict", [A_LANDED, CONFLICT], outcome=Outcome.FAILED, commit=False, attempts=1),
    case("the next attempt starts from the tip", [A_LANDED, CONFLICT, RED], next=(T.WORK, "b"), same_files=False),
    case(
        "the last attempt blocks", [lanes(A, max_attempts=1), RED, GREEN, CONFLICT], status=U.BLOCKED, gates=[G.BLOCKED]
    ),
    case("units that met take turns", [BOTH_WORK, finish("a"), finish("b"), CONFLICT, CONFLICT, WORKS], next=None),
    case("a skipped unit does not land", [A_PASSED, skip("a")], next=None, ending=R.COMPLETED),
)
def test_landing(steps, expected):
    assert play(steps).facts(expected) == expected
