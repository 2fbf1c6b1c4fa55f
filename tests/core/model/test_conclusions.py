from dataclasses import replace

import pytest
from msgspec import structs

from loopboard.core.model.conclusions import OfferMerge, RunNeeds, TickNeeds, run_conclusion, tick_conclusion
from loopboard.core.model.facts import Decision, Ending, Outcome, RunStatus, WorkerEnd
from loopboard.core.model.options import Options
from support.runs import ScriptedRun

DONE, STUCK = Ending(RunStatus.COMPLETED, "done"), Ending(RunStatus.STALLED, "stuck")
IDLE, ABORTED = Ending(RunStatus.STALLED, "unmet", lapses=True), Ending(RunStatus.ABORTED, "stopped by me")
LIVE, GATE, ABORT = {"live": {"1": None}}, {"gates": {"g1": None}}, {"aborted_by": "me"}


@pytest.mark.parametrize(
    ("facts", "paced", "ending", "expected"),
    [
        ({}, False, None, RunNeeds.NEXT_TICK),
        (LIVE | GATE, False, None, RunNeeds.NEXT_TICK),
        ({}, False, DONE, OfferMerge(DONE)),
        (ABORT, False, DONE, OfferMerge(DONE)),
        (GATE, False, DONE, RunNeeds.WAIT),
        (GATE | ABORT, False, DONE, ABORTED),
        (GATE, False, STUCK, STUCK),
        (ABORT, False, STUCK, STUCK),
        (ABORT, False, None, ABORTED),
        ({"verdict": STUCK}, False, DONE, STUCK),
        (LIVE, False, DONE, RunNeeds.WAIT),
        (LIVE, False, STUCK, Decision(ending=STUCK)),
        (LIVE | {"verdict": STUCK}, False, None, RunNeeds.WAIT),
        (LIVE | ABORT, False, None, RunNeeds.WAIT),
        ({}, False, IDLE, IDLE),
        ({}, True, IDLE, RunNeeds.SLEEP),
        (ABORT, True, IDLE, ABORTED),
    ],
)
def test_what_follows_for_a_run(facts, paced, ending, expected):
    run = ScriptedRun().run
    contract = structs.replace(run.contract, chosen=Options(on_change=paced))
    assert run_conclusion(replace(run, contract=contract, **facts), ending) == expected


@pytest.mark.parametrize(
    ("end", "facts", "undo_reason", "expected"),
    [
        (WorkerEnd.FINISHED, {}, "", TickNeeds.VERIFY),
        (WorkerEnd.CRASHED, {}, "", TickNeeds.VERIFY),
        (WorkerEnd.FINISHED, {"settled": True}, "", TickNeeds.DECIDE),
        (WorkerEnd.TIMED_OUT, {}, "it timed out", TickNeeds.UNDO),
        (WorkerEnd.CUT, {}, "it dropped commits", TickNeeds.UNDO),
        (WorkerEnd.FINISHED, {"undone": True, "settled": True}, "", TickNeeds.UNDO),
        (WorkerEnd.FINISHED, {"undone": True, "brings": "1"}, "", Outcome.CUT),
        (WorkerEnd.FINISHED, {"workers": {}}, "", Outcome.CUT),
        (WorkerEnd.FINISHED, {"workers": {}, "number": None}, "", TickNeeds.VERIFY),
        (WorkerEnd.LIMITED, {}, "", Outcome.TURNED_AWAY),
        (WorkerEnd.ABORTED, {"settled": True}, "", Outcome.ABORTED),
    ],
)
def test_what_follows_for_a_tick(end, facts, undo_reason, expected):
    tick = ScriptedRun().tick().tick(end=end).state.ticks["1"]
    assert tick_conclusion(replace(tick, **facts), undo_reason) is expected
