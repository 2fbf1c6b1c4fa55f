import pytest

from support.project import FIX, HANG, STEP, until

SPEC = "## Acceptance criteria\n\n- A1: It counts. check: `echo >> $OUT/checked; sh tests/check.sh`\n"


@pytest.fixture
def watched(counter):
    counter.write("spec.md", SPEC)
    return counter.commit()


def test_every_sleeps_between_ticks_and_that_is_no_working_time(counter):
    assert counter.run(STEP, "--every", "1s").ended == (0, "completed", 3)
    ends = [event for event in counter.events("tick-recorded") if event["tick"].isdigit()]
    starts = [event for event in counter.events("tick-started") if event["number"]]
    assert len(counter.events("wait-started")) == 2
    assert all(start["at"] - end["at"] >= 0.99 for end, start in zip(ends, starts[1:], strict=False))
    assert starts[-1]["at"] - starts[0]["at"] - (starts[-1]["worked"] - starts[0]["worked"]) > 1


def test_a_long_sleep_survives_a_restart_and_can_be_aborted(counter):
    for _ in range(2):
        process = counter.start(STEP, "--every", "1h")
        assert counter.reaches("waiting")["iterations"] == 1
        process.kill()
        process.communicate()
    process = counter.start(STEP, "--every", "1h")
    counter.reaches("waiting")
    counter.cli("abort")
    assert counter.finish(process).ended == (130, "aborted", 1)


def test_on_change_ignores_the_loops_own_writes_and_wakes_for_the_users(counter):
    counter.write(".gitignore", "*.tmp\n")
    process = counter.start(STEP, "--on-change")
    assert counter.reaches("waiting")["iterations"] == 1
    counter.write("ignored.tmp", "x")
    counter.write("new/deep/file.txt", "x")
    until(lambda: len(counter.events("wait-started")) == 2)
    assert counter.read("value.txt") == "2\n"
    counter.sh(FIX)
    assert counter.finish(process).ended == (0, "completed", 2)


def test_a_report_only_loop_watches_until_its_spec_is_met(watched):
    process = watched.spawn("accept", "spec.md", "--on-change", "--json")
    assert watched.reaches("waiting")["units"][0]["status"] == "blocked"
    watched.sh(FIX)
    assert watched.finish(process).ended == (0, "completed", 0)


def test_ticks_with_nothing_to_do_double_the_delay_and_then_ask(watched):
    command = ("accept", "spec.md", "--every", "200ms", "--json")
    result = watched.cli(*command)
    assert (result.code, result.json["gates"][0]["kind"], (watched.out / "checked").read_text()) == (3, "idle", "\n")
    delays = [event["until"] - event["at"] for event in watched.events("wait-started")]
    assert len(delays) == 3 and [event["reason"][-4:] for event in watched.events("wait-started")] == [
        "0.2s",
        "0.4s",
        "0.8s",
    ]
    watched.cli("reject")
    assert watched.cli(*command).json["gates"][0]["id"] == "g2"
    watched.cli("approve")
    assert watched.cli(*command).ended == (1, "stalled", 0)


def test_a_change_made_while_the_idle_gate_waits_is_not_missed(watched):
    command = ("accept", "spec.md", "--every", "100ms", "--json")
    assert watched.cli(*command).code == 3
    watched.sh(FIX)
    watched.cli("reject")
    assert watched.cli(*command).code == 0


def test_live_loops_may_not_own_the_same_paths(counter):
    counter.start(HANG, "--worktree", "--owns", "src")
    counter.pid()
    refused = counter.run(FIX, "--name", "b", "--owns", "src/**/*.py")
    assert refused.code == 2 and "the running loop count owns src" in refused.err
    result = counter.run(f"{FIX}; echo mine > stray.txt", "--name", "b", "--owns", "value.txt")
    assert result.code == 0 and not counter.has("stray.txt") and "owns only value.txt" in result.err
