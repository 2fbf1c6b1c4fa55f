"""The board, driven by keys in a real tmux."""

import os
import shlex
import signal

from rich.cells import cell_len

from support.plans import BUILD, EPIC, by_unit, dcness
from support.project import FIX, HANG, LOOP, STEP, is_gone, until

STEPS = ("orient", "pick", "EXECUTE", "verify", "record", "pace")


def run(worker, *flags):
    return shlex.join(["loopboard", "run", LOOP, "--agent-cmd", worker, *map(str, flags)])


def test_at_80_by_24_it_shows_live_work_and_aborts_by_key(counter, tmux):
    tmux.open(run(f"echo early words; until [ -f $OUT/go ]; do sleep 0.05; done; echo later words; {HANG}"))
    tmux.shows(
        "running", "The value is three", *STEPS, "early words", "1/5", "unknown", "x abort", without=["a approve"]
    )
    (counter.out / "go").touch()
    tmux.shows("later words", "1 process", "MB")
    tmux.press("x")
    tmux.shows("Abort count?")
    tmux.press("Escape")
    tmux.shows("later words", without=["Abort count?"])
    assert not is_gone(counter.pid())
    tmux.press("x")
    tmux.shows("Abort count?")
    tmux.press("Enter")
    tmux.shows("Aborted after 1 tick", without=["x abort"])
    assert is_gone(counter.pid())
    tmux.press("q")
    tmux.shows("exit code 130")


def test_a_gate_shows_its_diff_and_is_answered_by_key(counter, tmux):
    counter.write("golden", "x")
    counter.loop(verify="{run: sh tests/check.sh, assets: [golden]}")
    tmux.open(run("cat > $OUT/prompt$LOOPBOARD_TICK; echo 'true # cheat' > tests/check.sh"))
    tmux.shows("Accept", "a approve", "r reject", "Tick 1")
    tmux.press("r")
    tmux.shows("Reject suspicious-green", "+true # cheat")
    tmux.press("no way", "Enter")
    assert "no way" in counter.said("prompt2")
    tmux.shows("a approve", "Tick 2")
    tmux.press("a")
    tmux.shows("Approve suspicious-green", "counts as done")
    tmux.press("Enter")
    tmux.shows("completed", "not proven", without=["a approve"])


def test_an_answer_never_lands_on_a_gate_that_came_later(counter, tmux):
    tmux.open(run("true", "--check-in", 1))
    tmux.shows("after 1 tick", "a approve")
    tmux.press("a")
    tmux.shows("Approve check-in")
    counter.cli("approve")
    until(lambda: [gate["id"] for gate in counter.status()["gates"]] == ["g2"])
    tmux.press("Enter")
    tmux.shows("no longer open")
    assert [gate["id"] for gate in counter.status()["gates"]] == ["g2"]


def test_a_dead_runner_shows_as_interrupted_and_a_key_resumes_it(counter, tmux):
    tmux.open(run(f"[ $LOOPBOARD_TICK = 1 ] && {{ {HANG}; }}; {FIX}"))
    counter.pid()
    tmux.shows("EXECUTE")
    os.kill(counter.status()["pid"], signal.SIGKILL)
    tmux.shows("interrupted", "c continue", without=["EXECUTE"])
    tmux.press("c")
    tmux.shows("completed", "proven")
    counter.write("value.txt", "1")
    tmux.shows("Changed since the proof: value.txt", "stale")


def test_the_loop_goes_on_when_the_board_or_the_terminal_closes(counter, tmux):
    tmux.open(run(f"until [ -f $OUT/go ]; do sleep 0.05; done; {STEP}") + "; read x; loopboard")
    tmux.shows("EXECUTE")
    tmux.press("q")
    tmux.shows("goes on")
    tmux.press("Enter")
    tmux.shows("EXECUTE")
    tmux.hang_up()
    (counter.out / "go").touch()
    assert counter.reaches("completed")["iterations"] == 3


def test_an_empty_board_picks_up_a_loop_and_walks_its_ticks(counter, tmux):
    tmux.open("loopboard", size=(130, 30))
    tmux.shows("loopboard run loops/count", "loopboard demo")
    counter.run(f"{STEP}; echo words of tick $LOOPBOARD_TICK")
    tmux.shows("completed", "Tick 3")
    tmux.press("Left")
    tmux.shows("Tick 2", "words of tick 2", without=["words of tick 3"])
    for expected in ("1 failing", "+2", "run ended: completed", "sh tests/check.sh"):
        tmux.press("Tab")
        tmux.shows(expected)
    tmux.press("?")
    tmux.shows("Keys", "Walk through the ticks")


def test_odd_text_stays_text_in_every_layout(counter, tmux):
    odd = r"printf 'ACTION: [/b] [red]한글 제목\033[2J\033]0;owned\007\tend\n'"
    tmux.open(run(f"{odd}; [ $LOOPBOARD_TICK = 2 ] && {{ {HANG}; }}"))
    counter.pid()
    for width, height, sign in ((140, 40, "cpu"), (36, 24, "tab for more"), (80, 24, "Contract")):
        tmux.resize(width, height)
        screen = tmux.shows("[/b] [red]한글 제목", sign, "ticks", "? help")
        assert {cell_len(line.rstrip()) for line in screen.splitlines() if line.startswith("│")} <= {width}
    assert "owned" not in tmux("display", "-p", "#{pane_title}")


def test_the_theme_switches_live_and_is_remembered(counter, tmux):
    counter.run(FIX)
    light = "48;2;251;250;247"
    tmux.open("loopboard; read x; loopboard")
    tmux.shows("completed")
    assert light not in tmux("capture-pane", "-pe")
    tmux.press("t")
    until(lambda: light in tmux("capture-pane", "-pe"))
    tmux.press("q")
    tmux.shows(without=["Budget"])
    tmux.press("Enter")
    tmux.shows("Budget")
    assert light in tmux("capture-pane", "-pe")


def test_a_chain_shows_its_groups_and_merges_by_key(project, tmux):
    for task, story in {"01-cart": 1, "02-total": 1, "03-pay": 2}.items():
        dcness(project, task, story)
    worker = by_unit(u02_total=f"until [ -f $OUT/go ]; do sleep 0.05; done; {BUILD}")
    project.commit()
    tmux.open(shlex.join(["loopboard", "run", EPIC, "--agent-cmd", worker]), size=(130, 30))
    tmux.shows(
        "Chain  1/3", "✓ 01-cart", "▾ 02-total", "▶ build  ○ check  ○ commit", "closes epic", "○ merge into main"
    )
    (project.out / "go").touch()
    tmux.shows("◆ merge into main", "a approve")
    tmux.press("a")
    tmux.shows("Approve merge", "made-01-cart")
    assert not project.has("made-03-pay")
    tmux.press("Enter")
    tmux.shows("completed", "Merged into main")
    assert project.has("made-03-pay")
