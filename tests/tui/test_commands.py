"""The commands that look, check, write and explain."""

import json
import os
import re
import shutil

import pytest

from loopboard.tui.cli.main import MODULES
from support.project import FIX, LOOP, STEP


@pytest.mark.parametrize("mode", ["--headless", "--detach", "--dry-run"])
def test_a_broken_loop_gives_file_line_cause_and_remedy_and_starts_nothing(counter, mode):
    counter.loop(stop="\n  max-iteration: 5")
    result = counter.cli("run", LOOP, mode, "--agent-cmd", "touch $OUT/ran")
    assert result.code == 2
    assert (
        result.err
        == f"loopboard: {LOOP}:6: unknown key `max-iteration` under `stop`\n  Did you mean `max-iterations`?\n"
    )
    assert not counter.has(".git/loopboard") and not counter.has("loops/count/state") and not os.listdir(counter.out)


@pytest.mark.parametrize("command", ["no-such-tool --all", "./tests/check.sh", "echo (oops"])
@pytest.mark.parametrize("mode", ["--headless", "--detach"])
def test_a_check_that_cannot_start_is_bad_input(counter, command, mode):
    counter.loop(verify=f"{{run: '{command}', assets: [tests]}}")
    result = counter.cli("run", LOOP, mode, "--agent-cmd", "touch $OUT/ran")
    assert result.code == 2 and f"{LOOP}:6: the check `{command}` cannot start" in result.err
    assert counter.loops() == [] and not os.listdir(counter.out)
    assert counter.loop().run(FIX).ended == (0, "completed", 1)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["run"], "loops/count"),
        (["run", "nowhere"], "no such file"),
        (["run", "--goal", "x"], "needs --verify"),
        (["run", LOOP], "no coding agent is installed"),
        (["run", LOOP, "--agent", "cluade"], "Did you mean `claude`"),
        (["run", LOOP, "--max-duration", "30"], "1h30m"),
        (["run", LOOP, "--max-cost", "nan"], "above 0"),
        (["run", LOOP, "--max-ticks", "0"], "--max-ticks"),
        (["run", LOOP, "--name", "../up"], "not a usable name"),
        (["run", LOOP, "--assets", "test"], "Did you mean `tests`"),
        (["run", LOOP, "--assets", ".."], "outside the working tree"),
        (["run", LOOP, "--assets", "."], "whole target"),
        (["run", LOOP, "--target", "nowhere"], "not a folder"),
        (["approve"], "no loops"),
        (["stauts"], "Did you mean 'loopboard status'"),
    ],
)
def test_ordinary_mistakes_exit_2_with_a_remedy(counter, args, message):
    result = counter.cli(*args)
    assert result.code == 2 and message in result.err


def test_status_for_scripts_bars_and_people(counter):
    assert (counter.loops(), counter.cli("status", "--line").out.strip()) == ([], "")
    report = counter.run(f"{STEP}; echo 'COST: 0.5'", source="count").json
    status = counter.cli("status", "--json", cwd=counter.root / "tests").json["loops"][0]
    assert {key: status[key] for key in ("name", "mission", "foreign", "pid")} == {
        "name": "count",
        "mission": "until",
        "foreign": False,
        "pid": None,
    }
    assert all(status[key] == report[key] for key in ("status", "run-id", "iterations", "cost-usd", "units", "gates"))
    assert counter.cli("status", "--line").out == "count completed t3/5 $1.50\n"
    assert counter.cli().out == counter.cli("status").out
    assert "changed since" not in counter.cli("status").out
    counter.write("value.txt", "1")
    assert "changed since that proof: value.txt" in counter.cli("status").out


def test_status_imports_no_textual(counter):
    counter.run(FIX)
    for flags in ([], ["--json"], ["--line"]):
        imports = counter.cli("status", *flags, PYTHONPROFILEIMPORTTIME="1").err
        assert "loopboard.core.store.home" in imports
        assert not re.search(r"\| +(textual|rich|watchfiles|yaml|psutil)\b", imports)


def test_looking_at_a_loop_runs_no_command_of_the_projects(counter):
    counter.run(FIX)
    counter.sh("git config filter.x.clean 'touch $OUT/ran; cat'; git config core.fsmonitor 'touch $OUT/ran'")
    counter.sh("echo '* filter=x' > .gitattributes; touch -t 202001010000 value.txt")
    assert ".gitattributes" in counter.cli("status").out
    counter.sh("echo 0 > value.txt")
    assert counter.cli("run", LOOP, "--commit", "--dry-run").code == 0
    assert not (counter.out / "ran").exists()


def test_log_diff_and_report_by_tick(counter):
    counter.run(f"{STEP}; echo said $LOOPBOARD_TICK; echo warned >&2; echo 'ACTION: added one'")
    assert all(part in counter.cli("log", "--tick", 2).out for part in ("said 2", "warned", "1 failing"))
    assert "said 3" in counter.cli("log").out and "3 failing" in counter.cli("log", "--tick", 0).out
    assert "## Goal" in counter.cli("log", "--prompt").out
    assert "-1\n+2" in counter.cli("diff", "count", "--tick", 2).out
    counter.sh("loopboard diff --run --patch | git apply -R")
    assert counter.read("value.txt") == "0\n"
    assert all(part in counter.cli("report").out for part in ("completed", "3 ticks", "value.txt", "unknown", "logs"))
    assert "added one" in counter.cli("report", "--tick", 1).out
    result = counter.cli("diff", "--tick", 9)
    assert result.code == 2 and "1 to 3" in result.err


def test_a_workers_text_never_reaches_the_terminal_as_code(counter):
    nasty = r"printf 'ACTION: \033]0;owned\007\033[2J\233 #(x)\n'"
    printed = counter.run(f"{nasty}; {nasty} > \"$(printf 'a\\033[2Jb')\"; {FIX}").err
    for command in (["log"], ["diff"], ["report"], ["status"], ["status", "--line"]):
        printed += counter.cli(*command).out
    assert "#(x)" in printed and not re.search("[\x1b\x07\x9b]", printed)


def test_check_tries_the_checks_and_writes_nothing(counter):
    result = counter.cli("check", "loops/count")
    assert result.code == 0 and "3 failing" in result.out and "red" in result.out
    assert not counter.has(".git/loopboard") and not counter.has("loops/count/state")
    counter.loop(verify="{run: no-such-tool, assets: [tests]}")
    assert counter.cli("check", LOOP).code == 2


def test_init_from_flags_writes_a_loop_that_runs(counter):
    goal, verify = 'no: "#1" is\n[done] 한글', "sh tests/check.sh && echo 'a: b' # c"
    flags = ["--name", "123", "--goal", goal, "--verify", verify, "--max-ticks", 4, "--max-duration", "90m"]
    assert counter.cli("init", *flags).code == 0
    result = counter.run(FIX, source="loops/123")
    assert (result.code, result.json["units"][0]["checks"]) == (0, [verify])
    contract = counter.events("run-started")[0]["contract"]
    assert (contract["plan"]["units"][0]["goal"], contract["assets"]) == (goal, ["tests"])
    assert [contract["budget"][key] for key in ("max-ticks", "max-elapsed", "tick-timeout")] == [4, 5400, 1800]
    again = counter.cli("init", *flags)
    assert again.code == 2 and "exists" in again.err


def test_init_asks_four_questions_with_defaults_from_the_project(counter, tmux):
    counter.write("Makefile", "test:\n\tsh tests/check.sh\n")
    tmux.open("loopboard init")
    answers = {"1. Goal": "Count to three", "[make test]": "", "[tests]": "", "[15]": "many", "not a whole": "7"}
    for question, answer in (answers | {"like 2h": "", "[30m]": ""}).items():
        tmux.shows(question)
        tmux.press(answer, "Enter")
    tmux.shows("loopboard run loops/count-to-three/LOOP.md", "exit code 0")
    assert "max-iterations: 7\nverify:\n  run: make test" in counter.read("loops/count-to-three/LOOP.md")


def test_init_takes_the_check_from_the_settings(counter):
    counter.write("Makefile", "test:\n\tsh tests/check.sh\n")
    counter.write("loopboard.yaml", "verify: sh tests/check.sh\n")
    assert counter.cli("init", "new", "--yes").code == 0
    assert "run: sh tests/check.sh" in counter.read("loops/new/LOOP.md")


def test_init_writes_no_loop_whose_check_cannot_run(counter):
    result = counter.cli("init", "--name", "new", "--goal", "x", "--verify", "no-such-tool")
    assert result.code == 2 and "cannot start" in result.err and not counter.has("loops/new")


def test_the_demo_shows_a_red_tick_a_caught_test_a_weak_one_a_gate_and_a_proven_end(project):
    result = project.cli("demo", "--headless", "--json")
    assert (*result.ended, {unit["status"] for unit in result.json["units"]}) == (0, "completed", 7, {"proven"})
    story = "scripted.*tick 2  no pass.*test_discount.*restored: .*tests/test_discount.py.*tick 3  red"
    story += ".*tick 6  doubt: cart.py:17 is only weakly tested.*tick 7 .*caught 3 of 3.*gate g1"
    assert re.search(story, result.err, re.S)
    assert os.listdir(project.root) == [] and os.listdir(project.env["HOME"]) == [".gitconfig"]


def test_the_demo_leaves_at_its_gate_when_told_not_to_wait(project):
    result = project.cli("demo", "--headless", "--json", "--no-wait")
    assert result.ended == (3, "awaiting-approval", 7)
    project.root = project.root / result.json["artifacts"]
    assert project.cli("reject").code == project.cli("resume").code == 0
    assert project.reaches("completed")["units"][0]["status"] == "proven"


def test_help_lists_every_command(project):
    listed = project.cli("--help").out
    assert all(f"\n  {name} " in listed for name in MODULES) and "...\n" not in listed.partition("\n")[2]
    assert "1000000000" not in project.cli("run", "--help").out


def test_bash_completes_commands_options_and_loops(counter):
    counter.run(FIX)

    def complete(*words):
        line = f"COMP_WORDS=(loopboard {' '.join(words)}); COMP_CWORD={len(words)}; _loopboard_completion loopboard"
        return counter.sh(f'eval "$(loopboard completion bash)"; {line}; echo "${{COMPREPLY[@]}}"')

    assert (complete("ab"), complete("run", "--max-du"), complete("abort", "c")) == ("abort", "--max-duration", "count")


@pytest.mark.parametrize("has_ours", [False, True])
def test_a_bare_answer_names_the_other_tools_loop_that_waits(counter, has_ours):
    if has_ours:
        counter.run(FIX)
    counter.write(".planning/build-loop-state.json", '{"phases": [{"id": "01-a", "status": "pending"}]}')
    # A heartbeat that stopped long ago is listed last.
    tasks = [{"id": word, "title": word, "status": word} for word in ("awaiting-approval", "pending")]
    beat = {"schemaVersion": 1, "agent_id": "shop", "repo_path": str(counter.root), "tasks": tasks}
    counter.write("../out/agents/shop.json", json.dumps(beat | {"updated_at": "2020-01-01T00:00:00Z"}))
    counter.env["SUPERLOOP_RUN_DIR"] = str(counter.out)
    idle, waits = sorted((loop for loop in counter.loops() if loop["foreign"]), key=lambda loop: loop["name"])
    assert waits["units"][0]["status"] == "awaiting-approval"
    result = counter.cli("approve")
    assert result.code == 2 and f"{waits['name']} is an external loop" in result.err and idle["name"] not in result.err


def test_check_tries_the_checks_behind_a_launcher(counter):
    counter.loop(verify="{run: 'echo it is $WHERE; false', assets: [tests]}")
    assert "it is far" in counter.cli("check", LOOP, "--wrap", "env WHERE=far").out


@pytest.mark.skipif(not shutil.which("bwrap"), reason="it needs bubblewrap")
@pytest.mark.tools
def test_check_tries_the_checks_in_the_sandbox(counter):
    (counter.out / "bwrap").symlink_to(shutil.which("bwrap"))
    counter.env["PATH"] += f":{counter.out}"
    counter.loop(verify="{run: 'touch $OUT/written', assets: [tests]}")
    assert "red: touch" in counter.cli("check", LOOP, "--sandbox").out and not (counter.out / "written").exists()
    assert "green: touch" in counter.cli("check", LOOP).out


def test_check_reads_a_spec_and_does_not_say_that_a_missing_program_ran(counter):
    counter.write("spec.md", "## Acceptance criteria\n\n- It counts. check: `no-such-tool`\n- It is kind.\n")
    result = counter.cli("check", "--spec", "spec.md")
    assert result.code == 0 and "2 criteria" in result.out and "1 check cannot start" in result.out
    assert not counter.has(".git/loopboard")


def test_init_says_what_a_run_may_cost_and_keeps_the_loops_log_out_of_git(counter):
    flags = ("--goal", "Three", "--verify", "sh tests/check.sh")
    said = counter.cli("init", *flags).out
    assert all(part in said for part in ("$50.00", "--max-cost", "max-cost-usd"))
    counter.commit().run(FIX, source="loops/three")
    assert counter.has("loops/three/state") and counter.sh("git status --porcelain") == " M value.txt"
    counter.write("loopboard.yaml", "max-cost: 7\n")
    assert "$7.00" in counter.cli("init", "other", *flags).out


def test_init_keeps_the_other_answers_when_the_command_cannot_start(counter, tmux):
    tmux.open("loopboard init --goal Three --max-ticks 7 --max-duration 1h --tick-timeout 1m", size=(120, 40))
    steps = {"2. Command": "no-such-tool", "3. Files": "", "[no-such-tool]": "sh tests/check.sh", "check.sh\n3. F": ""}
    for question, answer in steps.items():
        tmux.shows(question)
        tmux.press(answer, "Enter")
    tmux.shows("cannot start", "exit code 0")
    assert "run: sh tests/check.sh" in counter.read("loops/three/LOOP.md")


def test_a_dry_run_says_what_it_means_that_a_unit_has_no_check(project):
    project.write("plan.md", "- [x] One\n- [ ] Two\n")
    printed = project.commit().sh("loopboard run plan.md --dry-run --json 2>&1")
    assert "No check covers 1 open unit" in printed and json.loads(printed.split("\n")[-1])["mission"] == "chain"
    assert "No check judges" not in project.cli("run", "plan.md", "--dry-run", "--verify", "make").out


def test_diff_says_so_when_a_gate_has_no_change_to_show(counter):
    counter.run(STEP, "--check-in", 1)
    assert "Gate g1 (check-in) shows no change" in counter.cli("diff", "--gate", "g1").err


def test_a_check_that_cannot_start_is_quoted_where_it_says_why(counter):
    result = counter.run("true", "--goal", "x", "--verify", "eslintt; seq -f 'notice %g' 99; exit 127", source=None)
    assert result.code == 2 and "eslintt: command not found\n" in result.err


def test_rewind_says_how_to_go_on_only_if_something_is_left(counter):
    counter.run(STEP)
    assert "goes on from here" in counter.cli("rewind", 1, "--yes").out
    assert counter.cli("rewind", "--undo", "--yes").out.endswith("Rewound.\n")


def test_a_plan_at_the_root_is_suggested_only_if_it_has_boxes(project):
    project.write("PLAN.md", "# Plan\n\n- [ ] Build it\n")
    project.write("TODO.md", "Some day, maybe.\n")
    assert "This project has PLAN.md." in project.commit().cli("run").err
