"""Every run is bounded in ticks, time and money."""

import pytest

from support.project import FIX, HANG, STEP, is_gone


def test_the_cost_cap_ends_the_run(counter):
    counter.loop(more="budget: {max-cost-usd: 1}")
    result = counter.run("echo 'COST: 9'; echo 'COST: 0.4'")
    assert (*result.ended, result.json["cost-usd"]) == (1, "budget-exceeded", 3, 1.2)


def test_a_flag_beats_the_file(counter):
    counter.loop(stop="1", more="budget: {max-cost-usd: 0.1}")
    assert counter.run(f"{STEP}; echo 'COST: 1'", "--max-cost", 5, "--max-ticks", 3).ended == (0, "completed", 3)


def test_a_cap_that_cannot_be_measured_ends_the_run(counter):
    result = counter.run("true", "--max-cost", 5)
    assert (*result.ended, result.json["cost-usd"]) == (1, "budget-exceeded", 1, None)


def test_the_cap_on_one_tick(counter):
    counter.loop(more="budget: {per-iteration: {cost-usd: 0.15, duration: 1m}}")
    assert counter.run("echo COST: 0.$LOOPBOARD_TICK").ended == (1, "budget-exceeded", 2)


def test_the_cap_stops_a_running_worker(counter):
    assert counter.run(f"echo 'COST: 2'; {HANG}", "--max-cost", 1).ended == (1, "budget-exceeded", 1)
    assert is_gone(counter.pid())


def test_a_killed_worker_is_taken_to_cost_as_much_as_the_most_expensive_tick(counter):
    worker = f"case $LOOPBOARD_TICK in 1) echo COST: 0.5;; 2) echo COST: 0.1;; *) {HANG};; esac"
    report = counter.run(worker, "--max-ticks", 3, "--tick-timeout", "2s").json
    assert (report["cost-usd"], report["cost-estimated"]) == (1.1, True)


@pytest.mark.parametrize(("stop", "flags"), [("{max-duration: 3s}", []), ("5", ["--max-duration", "3s"])])
def test_the_time_limit_ends_a_running_worker(counter, stop, flags):
    counter.loop(stop=stop)
    assert counter.run(HANG, *flags).ended == (1, "max-duration", 1)
    assert is_gone(counter.pid())


def test_the_time_limit_ends_a_running_check(counter):
    counter.loop(verify="{run: sleep 600, assets: [tests]}")
    assert counter.run(FIX, "--max-duration", "1s").ended == (1, "max-duration", 0)


def test_a_check_that_hangs_is_red(counter):
    counter.loop(verify="{run: sleep 600, assets: [tests]}")
    result = counter.run(FIX, "--check-timeout", "0.3s", "--max-ticks", 1)
    assert result.ended == (1, "max-iterations", 1)
    assert "timed out" in result.err


def test_an_idle_worker_is_ended_but_a_silent_busy_one_is_not(counter):
    busy = "end=$((SECONDS + 4)); while [ $SECONDS -lt $end ]; do :; done"
    result = counter.run(f"[ $LOOPBOARD_TICK = 1 ] && sleep 600; {busy}; {FIX}", "--idle-timeout", "1.5s")
    assert result.ended == (0, "completed", 2)
    assert "used no CPU" in result.err


def test_too_many_changed_files_is_no_pass(counter):
    assert counter.run(f"{FIX}; touch a b", "--max-files", 2).ended == (1, "budget-exceeded", 1)
