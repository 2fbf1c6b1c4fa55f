from loopboard.core.model import events as ev
from loopboard.core.model.commands import Command, Steer
from loopboard.core.model.contract import Score, StopRules
from loopboard.core.model.facts import RunStatus, WorkerEnd
from support.runs import UNTIL, ScriptedRun


def test_the_commands_run_once_before_any_worker():
    scripted = ScriptedRun()
    assert scripted.pick().job is None
    assert scripted.tick().pick().job is not None


def test_progress_is_a_better_score_than_the_best_so_far():
    scripted = ScriptedRun(Score(lower_is_better=True, pattern="x")).tick(score=5)
    stagnant = [scripted.tick(score=score, changed=True).standing.stagnant for score in (5, 3, 4, 3, None, 2)]
    assert stagnant == [1, 0, 1, 2, 3, 0]


def test_with_no_score_progress_is_a_change_in_output_or_tree():
    scripted = ScriptedRun().tick(output="a")
    ticks = [("a", False), ("a", True), ("b", False), ("b", False)]
    assert [scripted.tick(output=output, changed=changed).standing.stagnant for output, changed in ticks] == [
        1,
        0,
        0,
        1,
    ]


def test_an_undone_tick_is_an_iteration_and_resets_the_greens_but_is_not_stagnation():
    scripted = (
        ScriptedRun(stop=StopRules(green_runs=2, stagnation=1)).tick().tick(green=True).tick(end=WorkerEnd.TIMED_OUT)
    )
    assert (scripted.run.iterations, scripted.standing.greens, UNTIL.ending(scripted.state)) == (2, 0, None)
    assert UNTIL.ending(scripted.tick().state).status is RunStatus.STALLED


def test_a_note_stays_until_a_tick_that_read_it_has_been_judged():
    scripted = ScriptedRun().tick()
    scripted.add(ev.CommandApplied(Command("1", "r", "me", 0.0, Steer("use $goal"))))
    for end in (WorkerEnd.CUT, WorkerEnd.LIMITED, WorkerEnd.TIMED_OUT, WorkerEnd.FINISHED):
        assert "use $goal" in scripted.pick().job.prompt
        scripted.tick(end=end)
    assert "use $goal" not in scripted.pick().job.prompt
