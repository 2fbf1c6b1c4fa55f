from hypothesis import given, settings
from hypothesis import strategies as st

from loopboard.core.model import crew, rails
from loopboard.core.model.contract import Budget, StopRules
from loopboard.core.model.events import TickStarted, WaitStarted, WorkerExited, WorkerStarted
from loopboard.core.model.facts import Ending, Role, RunStatus, WorkerEnd, WorkerResult
from loopboard.core.model.fold import fold
from loopboard.core.model.options import Limits
from support.runs import TREE, UNTIL, PaperRun


def status(paper, worked=0.0, now=0.0):
    ending = UNTIL.ending(paper.state) or rails.breached(paper.run, worked, now)
    return ending and ending.status


def test_the_working_time_leaves_out_pauses_and_the_elapsed_time_does_not():
    assert status(PaperRun(max_duration=60), worked=59, now=9999) is None
    assert status(PaperRun(max_duration=60), worked=60) is RunStatus.MAX_DURATION
    assert status(PaperRun(max_elapsed=60), worked=1, now=60) is RunStatus.MAX_DURATION


def test_a_clock_that_is_set_back_gives_no_time_back():
    assert status(PaperRun(max_elapsed=60), worked=61, now=-5000) is RunStatus.MAX_DURATION


def test_a_files_duration_replaces_the_default_and_a_flag_replaces_both():
    from_file = Budget(5).under(Limits(max_elapsed=86400))
    assert (from_file.max_duration, from_file.max_elapsed) == (86400, 86400)
    flagged = from_file.under(Limits(max_duration=99999))
    assert (flagged.max_duration, flagged.max_elapsed) == (99999, 99999)


def test_cents_add_up_to_the_cap_exactly():
    paper = PaperRun(max_cost=0.8).tick().tick(usd=0.7).tick(usd=0.1)
    assert status(paper) is RunStatus.BUDGET_EXCEEDED


def test_a_cut_tick_is_not_held_against_a_cap_that_needs_a_cost():
    paper = PaperRun(cost_is_capped=True).tick().tick(end=WorkerEnd.CUT)
    assert status(paper) is None
    assert status(paper.tick()) is RunStatus.BUDGET_EXCEEDED


def test_a_good_tick_breaks_a_row_of_crashes():
    paper = PaperRun().tick()
    for end in (WorkerEnd.CRASHED, WorkerEnd.CRASHED, WorkerEnd.FINISHED, WorkerEnd.CRASHED, WorkerEnd.CRASHED):
        assert status(paper.tick(end=end)) is None
    assert status(paper.tick(end=WorkerEnd.CRASHED)) is RunStatus.STALLED


def next_worker(paper):
    return crew.choose(paper.run, Role.BUILD, "x", 0.0)


def test_an_outage_backs_off_for_half_an_hour_in_all_and_uses_no_tick():
    paper, delays = PaperRun().tick(), []
    while isinstance(wait := next_worker(paper.tick(end=WorkerEnd.OUTAGE)), WaitStarted):
        delays.append(wait.until)
    assert (delays[:3], sum(delays)) == ([5, 10, 20], 1800)
    assert (wait.status, paper.run.iterations, paper.standing.attempts) == (RunStatus.STALLED, 0, 0)


def test_a_reset_time_in_the_past_is_believed_only_once():
    paper = PaperRun().tick()
    waits = [next_worker(paper.tick(end=WorkerEnd.LIMITED, resets_at=-50.0)).until for _ in range(2)]
    assert waits == [2, 120]


def test_workers_that_are_turned_away_side_by_side_count_once():
    paper = PaperRun().tick()
    paper.add(TickStarted("1", "x", 1, TREE))
    for seat in "abc":
        paper.add(WorkerStarted("1", seat, Role.CRITIC, "command", "log"))
    for seat in "abc":
        paper.add(WorkerExited("1", seat, WorkerResult(WorkerEnd.OUTAGE)))
    assert next_worker(paper).until == 5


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
    paper = PaperRun(stop=StopRules(green_runs=greens), max_ticks=most, max_cost=2.0).tick()
    while status(paper) is None and not isinstance(next_worker(paper), Ending):
        assert len(paper.run.ticks) < 40 * most
        paper.tick(**script[len(paper.run.ticks) % len(script)])
    assert paper.run.iterations <= most and (paper.run.cost or 0) <= 3.0
    if status(paper) is RunStatus.COMPLETED:
        judged = [tick for tick in paper.run.ticks if tick.outcome not in ("cut", "turned-away")]
        assert all(tick.results and tick.results[0].passed for tick in judged[-greens:])
    assert fold(paper.events) == paper.state
    assert all(fold(paper.events[:length]).runs for length in range(1, min(len(paper.events), 40)))
