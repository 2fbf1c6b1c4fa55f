"""Taking over from a worker: with a shell for a plain command, and in the conversation of each real CLI."""

import json
import shlex
from pathlib import Path

import pytest

from support.agents import CLIS, scripted
from support.plans import BUILD, by_unit, prd, statuses
from support.project import FIX, HANG, LOOP, is_gone, until

HALF = f"touch half-$LOOPBOARD_UNIT; {HANG}"


def take_over(project, commands, *flags):
    return project.cli("takeover", *flags, stdin=commands, SHELL="sh")


def test_your_work_is_checked_and_committed_with_the_workers_files_and_uses_no_attempt(project):
    process = prd(project, "A", "B").commit().start(by_unit(A=HALF), source="prd.json")
    pid = project.pid()
    session = take_over(project, f"kill -0 {pid} || touch made-A; loopboard status --json > $OUT/status")
    assert session.code == 0 and is_gone(pid), session.err
    result = project.finish(process)
    assert statuses(result) == {"A": "proven", "B": "proven"} and result.json["units"][0]["attempts"] == 0
    assert project.sh("git show --name-only --format= HEAD~").split() == ["half-A", "made-A", "prd.json"]
    assert json.loads(project.said("status"))["loops"][0]["status"] == "paused"


def test_the_working_clock_stops_and_a_weakened_test_is_put_back(counter):
    process = counter.start(f"if [ $LOOPBOARD_TICK = 1 ]; then {HANG}; else {FIX}; fi")
    counter.pid()
    rests = "until grep -q rested .git/loopboard/count/ledger.jsonl; do sleep 0.02; done"
    take_over(counter, f"echo true > tests/check.sh; {rests}")
    result = counter.finish(process)
    assert result.ended == (0, "completed", 2) and "failing" in counter.read("tests/check.sh"), result.err
    began, ended = (counter.events(f"takeover-{moment}")[0] for moment in ("started", "ended"))
    woke = next(event for event in counter.events("woke") if event["at"] <= ended["at"])
    assert woke["worked"] == began["worked"] and woke["at"] > began["at"]


def test_one_of_several_lanes_is_picked_and_the_other_goes_on(project):
    prd(project, "A", "B", A={"dependsOn": []}, B={"dependsOn": []}).commit()
    waits = f"touch $OUT/began; until [ -e $OUT/go ]; do sleep 0.05; done; {BUILD}"
    process = project.start(by_unit(A=HALF, B=waits), "--lanes", 2, source="prd.json")
    project.pid()
    until((project.out / "began").exists)
    assert "--unit" in take_over(project, "").err
    landed = f"until [ -e {shlex.quote(str(project.root))}/made-B ]; do sleep 0.05; done"
    assert take_over(project, f"touch $OUT/go; {landed}; ls half-A && touch made-A", "--unit", "A").code == 0
    assert statuses(project.finish(process)) == {"A": "proven", "B": "proven"}


def test_a_blocked_unit_can_be_finished_by_hand(project):
    process = prd(project, "A").commit().start("true", "--max-attempts", 1, "--wait", source="prd.json")
    project.reaches("awaiting-approval")
    take_over(project, "touch made-A")
    assert statuses(project.finish(process)) == {"A": "proven"}


def test_a_session_whose_terminal_is_closed_does_not_hold_the_loop(counter):
    process = counter.start(f"if [ $LOOPBOARD_TICK = 1 ]; then {HANG}; else {FIX}; fi")
    counter.pid()
    session = counter.launch("takeover", SHELL="sh")
    counter.reaches("paused")
    session.kill()
    session.communicate()
    assert counter.finish(process).code == 0


def test_before_any_builder_there_is_nothing_to_take_over(counter):
    counter.sh(FIX)
    counter.run("false")
    assert take_over(counter, "").code == 2


def test_the_key_gives_the_terminal_to_the_session_and_takes_it_back(counter, tmux):
    tmux.open(shlex.join(["loopboard", "run", LOOP, "--agent-cmd", HANG]))
    counter.pid()
    tmux.shows("EXECUTE")
    tmux.press("T")
    tmux.shows("Take over")
    tmux.press("Enter")
    tmux.shows("Opening a shell")
    tmux.press(f"{FIX}; exit", "Enter")
    tmux.shows("completed", "You worked on it yourself")


@pytest.mark.parametrize("name", CLIS)
@pytest.mark.tools
def test_each_cli_opens_the_workers_own_conversation(counter, tmux, name):
    with scripted(counter, name) as agent:
        agent.script(agent.shell("echo first-step"), agent.shell(f"{HANG} # second-step"), agent.say("Go on."))
        agent.skip_first_questions()
        process = counter.spawn("run", LOOP, "--json", "--agent", name)
        until((counter.out / "pid").exists, seconds=100)
        pid, printed = counter.pid(), counter.cli("takeover", "--print").out
        assert printed.startswith(f"cd {shlex.quote(str(counter.tree()))} && {name} ") and not is_gone(pid)
        tmux.open("loopboard takeover", size=(120, 200))
        tmux.shows("loop runs the checks below")  # from the worker's prompt
        assert is_gone(pid)
        Path(counter.tree(), "value.txt").write_text("3\n")
        tmux.hang_up()
        assert counter.finish(process).ended == (0, "completed", 1)


def test_with_no_runner_your_work_in_the_loops_tree_comes_to_your_checkout(counter):
    assert counter.run("echo 1 > value.txt", "--max-ticks", 1).code == 1
    counter.write("notes.txt", "saved meanwhile\n")
    take_over(counter, "echo 2 > value.txt; cp notes.txt copy.txt")
    assert (counter.read("value.txt"), counter.read("copy.txt")) == ("2\n", "saved meanwhile\n")
