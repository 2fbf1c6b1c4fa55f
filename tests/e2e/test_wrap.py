import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from support import far_launcher
from support.plans import BUILD, prd
from support.project import FIX, HANG, LOOP, is_gone, until


@pytest.fixture
def far(counter):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        env = {"PATH": counter.env["PATH"], "WHERE": "far", "OUT": counter.env["OUT"]}
        server = subprocess.Popen([sys.executable, far_launcher.__file__, "serve", f"{folder}/s"], env=env)
        until(Path(folder, "s").exists)
        yield f"python {far_launcher.__file__} {folder}/s"
        server.kill()
        server.wait()


@pytest.fixture(params=["env", "unshare", "far"])
def launcher(request):
    if request.param == "unshare" and sys.platform == "linux":
        return f"{shutil.which('unshare')} --map-root-user --pid --fork --mount-proc env WHERE=far"
    return request.getfixturevalue("far") if request.param == "far" else "env -i WHERE=far"


def test_stdin_the_environment_the_folder_and_exit_codes_pass_through(counter, launcher):
    counter.loop(body="It's $HOME `date` 한글\n" + "filler\n" * 40_000 + "THE END")
    counter.env |= {"WHERE": "near", "MINE": "a 'b'\n$c"}
    tells = 'cat > $OUT/prompt; echo "$WHERE $LOOPBOARD_ROLE $MINE $PWD" > $OUT/env'
    worker = f"{tells}; [ $LOOPBOARD_TICK = 2 ] || {{ echo oops >&2; exit 7; }}; {FIX}; echo ACTION: done"
    result = counter.run(worker, "--wrap", launcher, "--verify", 'test "$WHERE" = far')
    assert result.ended == (0, "completed", 2), result.err
    assert counter.said("env") == f"far build a 'b'\n$c {counter.root}"
    assert counter.said("prompt") == counter.cli("log", "--prompt").out.partition("\n")[2].strip()
    first, second = (event["result"] for event in counter.events("worker-exited"))
    assert (first["exit-code"], first["words"], second["action"]) == (7, "oops", "done")


@pytest.mark.parametrize("end", ["abort", "kill"])
def test_the_far_side_ends_with_an_abort_or_a_dead_runner(counter, far, end):
    stray = "python -c 'import os, time; os.setsid(); time.sleep(600)' & echo $! > $OUT/stray"
    process = counter.start(f"trap '' TERM; {stray}; {HANG}", "--wrap", far)
    pids = [counter.pid(), counter.pid("stray")]
    process.kill() if end == "kill" else counter.cli("abort")
    assert end == "kill" or is_gone(pids[0])
    until(lambda: all(map(is_gone, pids)))


def test_each_lane_can_have_a_place_of_its_own_and_a_push_is_still_held(counter, far):
    prd(counter, "A", A={"dependsOn": []}).commit().sh("git init -q --bare $OUT/r.git")
    worker = f"echo $NODE > $OUT/node; git push $OUT/r.git HEAD:refs/heads/x; {BUILD}"
    process = counter.start(
        worker, "--lanes", 2, "--wait", "--wrap", f"{far} env NODE=n$LOOPBOARD_LANE", source="prd.json"
    )
    assert counter.reaches("awaiting-approval")["gates"][0]["kind"] == "consent"
    counter.cli("approve")
    assert counter.finish(process).code == 0
    assert (counter.said("node"), counter.sh("git -C $OUT/r.git branch")) == ("n1", "  x")


def test_a_launcher_that_is_missing_is_bad_input(counter):
    result = counter.cli("run", LOOP, "--agent-cmd", FIX, "--wrap", "srunn -N1")
    assert result.code == 2 and "`srunn` is not installed" in result.err


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ('exec "$@" < /dev/null', 2),
        ("true", 2),
        ('"$@"; exit 0', 0),
        ('cat > $OUT/in; tee $OUT/log < $OUT/in | "$@"', 0),
    ],
)
def test_a_launcher_cannot_make_a_check_green_and_may_buffer_its_input(counter, script, code):
    (counter.out / "launch").write_text(script)
    result = counter.run(FIX, "--wrap", "sh $OUT/launch")
    assert result.code == code and (
        "The launcher ran nothing" in result.err if code else result.json["iterations"] == 1
    )


def launcher_of(project, script):
    (project.out / "launch").write_text(script)
    return "bash $OUT/launch"


def test_time_in_the_queue_counts_against_no_timeout_and_the_board_says_queued(counter, tmux):
    queue = launcher_of(counter, 'until [ -e $OUT/go ]; do sleep 0.05; done; exec "$@"')
    process = counter.start(FIX, "--wrap", queue, "--check-timeout", "3s")
    until(lambda: counter.loops() and counter.events("queued"))
    tmux.open("loopboard")
    tmux.shows("queued")
    until(lambda: time.time() > counter.events("queued")[0]["at"] + 3)
    (counter.out / "go").touch()
    assert counter.finish(process).ended == (0, "completed", 1)
    assert [event["result"]["exit-code"] for event in counter.events("check-ended")] == [1, 0]


def test_of_several_copies_one_runs(counter):
    pair = launcher_of(counter, 'given=$(cat); "$@" <<< "$given" & "$@" <<< "$given"; wait')
    assert counter.run(f"echo ran >> $OUT/ran; {FIX}", "--wrap", pair).code == 0 and counter.said("ran") == "ran"


def test_a_launcher_that_keeps_failing_opens_an_environment_gate_in_its_own_words(counter):
    result = counter.run(FIX, "--wrap", launcher_of(counter, "echo no such node >&2; exit 255"))
    assert result.ended == (3, "awaiting-approval", 0) and "no such node" in result.json["gates"][0]["question"]


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a mount namespace")
def test_a_push_is_held_where_git_is_at_another_path(counter):
    here = counter.out / "here"
    here.mkdir()
    (here / "git").symlink_to(shutil.which("git"))
    counter.env["PATH"] = f"{here}:{counter.env['PATH']}"
    counter.sh("git init -q --bare $OUT/r.git")
    hides = f'{shutil.which("mount")} -t tmpfs none $OUT/here && exec "$@"'
    far = f"{shutil.which('unshare')} --map-root-user --mount {launcher_of(counter, hides)}"
    worker = f"git log -1 --format=%s > $OUT/log; git push $OUT/r.git HEAD:refs/heads/x; {FIX}"
    result = counter.run(worker, "--wrap", far)
    assert (counter.said("log"), result.json["gates"][0]["kind"]) == ("start", "consent"), result.err


def test_a_service_that_waits_in_the_queue_is_not_late(counter):
    counter.write("loopboard.yaml", "services: [{run: 'touch $OUT/up; sleep 600', ready: 'test -e $OUT/up'}]")
    slow = 'given=$(cat); case $given in *"sleep 600"*) sleep 5;; esac; exec "$@" <<< "$given"'
    result = counter.run(FIX, "--wrap", launcher_of(counter, slow), "--check-timeout", "3s")
    assert result.code == 0, result.err
