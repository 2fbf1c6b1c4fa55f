"""What docs/reference/plans.md promises of the drafts for a new screen."""

from operator import methodcaller

from loopboard.core.model.facts import GateKind as G
from loopboard.core.model.facts import Role, WorkerEnd, WorkerResult
from loopboard.core.model.facts import UnitStatus as U
from loopboard.core.model.tick_kind import TickKind as T
from support.runs import NO, RED, YES, case, play, restart, retry, start, table, tick, unit


def drafts(*tries):
    return tick(says={Role.DESIGN: [WorkerResult(WorkerEnd.FINISHED, drafts=tuple(names)) for names in tries]})


def note(text, approved=True):
    return methodcaller("answer", approved, text)


NEW = start("chain", unit("a", screen="cart.html"))
DRAFTED, DESIGN, STARTS = [NEW, drafts("xyz")], (T.DESIGN, "a"), (T.CHECKS_BEFORE_WORK, "a")


@table(
    case("drafts come first", [NEW], next=DESIGN),
    case("then a checkpoint", [DRAFTED], gates=[G.CHECKPOINT], attempts=0, next=None),
    case("one draft is too few", [NEW, drafts("x", "yz")], drafts=("y", "z")),
    case("but better than none", [NEW, drafts("x", "")], drafts=("x",)),
    case("with none, it only asks", [NEW, drafts("", ""), YES, RED], told=True),
    case("a pick", [DRAFTED, note("2")], saves="y", next=STARTS, answers=()),
    case("also in a later run", [DRAFTED, restart(), note("Draft 3: in blue")], saves="z", next=STARTS),
    case("words are no pick", [DRAFTED, note("2 columns")], saves=None, next=STARTS),
    *(case(text, [DRAFTED, note(text)], saves="y") for text in ("Option #2.", "2번", "2 but darker", "2 - in blue")),
    *(case(text, [DRAFTED, note(text)], saves=None) for text in ("2-column layout", "1.5x larger", "2, 3")),
    case("they reach the builder", [DRAFTED, YES, RED], told=True),
    case("no pick asks again", [DRAFTED, note("")], gates=[G.CHECKPOINT], remark=True),
    case("so does a wrong one", [DRAFTED, note("4")], gates=[G.CHECKPOINT], saves=None),
    case("a no with a note gets new drafts", [DRAFTED, NO], next=DESIGN),
    case("a bare no blocks", [DRAFTED, note("", False)], status=U.BLOCKED),
    case("until a retry", [DRAFTED, note("", False), retry("a")], next=DESIGN),
)
def test_drafts(steps, expected):
    assert play(steps).facts(expected) == expected
