from hypothesis import given, settings
from hypothesis import strategies as st

from loopboard.core.model import crew, rails
from loopboard.core.model.contract import Budget, StopRules
from loopboard.core.model.events import TickStarted, WaitStarted, WorkerExited, WorkerStarted
from loopboard.core.model.facts import Ending, Role, RunStatus, WorkerEnd, WorkerResult
from loopboard.core.model.fold import fold
from loopboard.core.model.options import Limits
from support.runs import TREE, UNTIL, ScriptedRun


def status(scripted, worked=0.0, now=0.0):
    ending = UNTIL.ending(scripted.state) or rails.breached(scripted.run, worked, now)
    return ending and ending.status


def test_the_working_time_leaves_out_pauses_and_the_elapsed_time_does_not():
    assert status(ScriptedRun(max_duration=60), worked=59, now=9999) is None
    assert status(ScriptedRun(max_duration=60), worked=60) is RunStatus.MAX_DURATION
    assert status(ScriptedRun(max_elapsed=60), worked=1, now=60) is RunStatus.MAX_DURATION


def test_a_clock_that_is_set_back_gives_no_time_back():
    assert status(ScriptedRun(max_elapsed=60), worked=61, now=-5000) is RunStatus.MAX_DURATION


def test_a_files_duration_replaces_the_default_and_a_flag_replaces_both():
    from_file = Budget(5).under(Limits(max_elapsed=86400))
    assert (from_file.max_duration, from_file.max_elapsed) == (86400, 86400)
    flagged = from_file.under(Limits(max_duration=99999))
    assert (flagged.max_duration, flagged.max_elapsed) == (99999, 99999)


def test_cents_add_up_to_the_cap_exactly():
    scripted = ScriptedRun(max_cost=0.8).tick().tick(usd=0.7).tick(usd=0.1)
    assert status(scripted) is RunStatus.BUDGET_EXCEEDED


def test_a_cut_tick_is_not_held_against_a_cap_that_needs_a_cost():
    scripted = ScriptedRun(cost_is_capped=True).tick().tick(end=WorkerEnd.CUT)
    assert status(scripted) is None
    assert status(scripted.tick()) is RunStatus.BUDGET_EXCEEDED


def test_a_good_tick_breaks_a_row_of_crashes():
    scripted = ScriptedRun().tick()
    for end in (WorkerEnd.CRASHED, WorkerEnd.CRASHED, WorkerEnd.FINISHED, WorkerEnd.CRASHED, WorkerEnd.CRASHED):
        assert status(scripted.tick(end=end)) is None
    assert status(scripted.tick(end=WorkerEnd.CRASHED)) is RunStatus.STALLED


def next_worker(scripted):
    return crew.choose(scripted.run, Role.BUILD, "x", 0.0)


def test_an_outage_backs_off_for_half_an_hour_in_all_and_uses_no_tick():
    scripted, delays = ScriptedRun().tick(), []
    while isinstance(wait := next_worker(scripted.tick(end=WorkerEnd.OUTAGE)), WaitStarted):
        delays.append(wait.until)
    assert (delays[:3], sum(delays)) == ([5, 10, 20], 1800)
    assert (wait.status, scripted.run.iterations, scripted.standing.attempts) == (RunStatus.STALLED, 0, 0)


def test_a_reset_time_in_the_past_is_believed_only_once():
    scripted = ScriptedRun().tick()
    waits = [next_worker(scripted.tick(end=WorkerEnd.LIMITED, resets_at=-50.0)).until for _ in range(2)]
    assert waits == [2, 120]


def test_workers_that_are_turned_away_side_by_side_count_once():
    scripted = ScriptedRun().tick()
    scripted.add(TickStarted("1", "x", 1, TREE))
    for seat in "abc":
        scripted.add(WorkerStarted("1", seat, Role.CRITIC, "command", "log"))
    for seat in "abc":
        scripted.add(WorkerExited("1", seat, WorkerResult(WorkerEnd.OUTAGE)))
    assert next_worker(scripted).until == 5


ticks = st.fixed_dictionaries(
    {
        "green": st.booleans(),
        "changed": st.booleans(),
        "end": st.sampled_from([end for end in WorkerEnd if end is not WorkerEnd.ABORTED]),
        "usd": st.none() | st.floats(0, 1),
    }
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(ticks, min_size=1, max_size=12), st.integers(1, 6), st.integers(1, 3))
def test_whatever_workers_do_a_run_ends_within_its_budget_and_only_green_completes_it(script, most, greens):
    scripted = ScriptedRun(stop=StopRules(green_runs=greens), max_ticks=most, max_cost=2.0).tick()
    while status(scripted) is None and not isinstance(next_worker(scripted), Ending):
        assert len(scripted.run.ticks) < 40 * most
        scripted.tick(**script[len(scripted.run.ticks) % len(script)])
    assert scripted.run.iterations <= most and (scripted.run.cost or 0) <= 3.0
    if status(scripted) is RunStatus.COMPLETED:
        judged = [tick for tick in scripted.run.ticks if tick.outcome not in ("cut", "turned-away")]
        assert all(tick.results and tick.results[0].passed for tick in judged[-greens:])
    assert fold(scripted.events) == scripted.state
    assert all(fold(scripted.events[:length]).runs for length in range(1, min(len(scripted.events), 40)))
