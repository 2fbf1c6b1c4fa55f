"""--minimize and --maximize, and a LOOP.md with a score that stops early."""

import pytest

from loopboard.core.proof.scripts import benchmark_files
from support.project import HANG, LOOP

MEASURE = 'echo x | tee -a results >> $OUT/runs; echo "ran 3 cases"; [ -e crash ] && exit 1; echo "took $(cat n) ms"\n'
GOAL = ("--goal", "Make it faster", "--verify", "sh tests/check.sh")
FASTER = (*GOAL, "--minimize", "sh tools/measure.sh")


@pytest.fixture
def scored(project):
    project.write("n", "100\n")
    project.write("tools/measure.sh", MEASURE)
    project.write("tests/check.sh", "test ! -e broken || test -e conftest.py\n")
    return project.commit()


def tries(*steps):
    """One step a tick. A number is written to n."""
    scripts = (step if isinstance(step, str) else f"echo {step} > n" for step in steps)
    arms = " ".join(f"{tick}) {script};;" for tick, script in enumerate(scripts, 1))
    return f"cat > $OUT/prompt; cat n >> $OUT/found; case $LOOPBOARD_TICK in {arms} esac"


def run(project, worker, *flags):
    return project.run(worker, *flags, source=None)


def history(project):
    return project.sh("for c in $(git rev-list --reverse --no-merges main); do git show $c:n; done").split()


def test_only_a_gain_with_green_checks_is_kept_and_the_next_worker_is_told_the_rest(scored):
    misses = {
        "echo 95 > n; echo x > litter; echo 'ACTION: cached it'": "cached it. Undone, because its score of 95 does not",
        "echo 10 > n; touch broken; echo 'CAVEAT: It is broken'": "`sh tests/check.sh` was red",
        "echo 'echo 1' > tools/measure.sh": "it changed only protected files",
        "echo nan > n": "printed nan, which is no score",
        r"printf '90 ms\nreally 1' > n": "printed another number after the line that has the score",
        "touch crash": "ended before the line that has the score (exit 1)",
        "echo 11 > n; touch broken conftest.py": "Undone with a score of 11, because the checks pass only with its",
        "echo 'RESULT: IMPOSSIBLE It is optimal'": "its worker gave up: It is optimal",
    }
    first, last = "echo 80 > n; echo 'CAVEAT: More memory'", "echo 70 > n; git commit -qam half; echo 60 > n"
    result = run(scored, tries(first, *misses, last), *FASTER, "--patience", 9, "--max-ticks", 10)
    assert result.ended == (0, "completed", 10)
    assert result.json["score"] == {"start": 100, "best": 60, "direction": "lower-better"}
    assert [(unit["status"], unit["proof"]["by"]) for unit in result.json["units"]] == [("proven", "score")]
    assert result.json["caveats"] == {"make-it-faster": ["More memory"]}
    assert scored.said("found").split() == ["100", *["80"] * 9]
    assert history(scored) == ["100", "80", "60"] and scored.sh("git status --porcelain") == ""
    prompt = scored.said("prompt")
    assert "the best score so far, 80" in prompt and [said for said in misses.values() if said not in prompt] == []
    assert len(scored.said("runs").split()) == 3 + 4 + 3 * 6  # for the mark, the misses, and what looks like a gain


def test_without_a_gain_it_stalls_whatever_ends_it(scored):
    result = run(scored, tries(50, 100), *GOAL, "--maximize", "cat n", "--max-ticks", 2)
    assert result.ended == (1, "stalled", 2) and "the score stayed at 100" in result.json["summary"]
    assert scored.read("n") == "100\n"


def test_a_noisy_score_is_read_in_turn_on_both_trees_with_the_build_of_each(scored):
    scored.write(".gitignore", "/built\n")
    scored.write("tools/measure.sh", "cat built >> $OUT/runs; echo $(cat built).$(($(wc -l < $OUT/runs) % 3))\n")
    scored.commit()
    result = run(scored, tries(70, "touch idea"), *FASTER, "--verify", "cp n built", "--patience", 1)
    assert result.ended == (0, "completed", 2) and history(scored)[-2:] == ["100", "70"] and not scored.has("idea")
    assert scored.said("runs").split()[:11] == ["100"] * 5 + ["70", "100", "100", "70", "70", "100"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--minimize", "echo quite fast; echo oops >&2"), "printed no number (stderr ends with: oops)"),
        (("--minimize", "echo 1; sleep 60", "--check-timeout", "1s"), "did not finish: it timed out after 1"),
        (("--minimize", "cat n", "--maximize", "cat n"), "contradict each other"),
        (("--minimize", " "), "is empty"),
        (("--patience", "2"), "--patience is for a score"),
    ],
)
def test_no_worker_starts_without_a_score(scored, flags, cause):
    result = run(scored, tries(), *GOAL, *flags)
    assert (result.code, (scored.out / "prompt").exists()) == (2, False) and cause in result.err


def test_a_command_that_hangs_fails_its_tick(scored):
    flags = (*GOAL, "--minimize", "cat n; test ! -e slow || sleep 60", "--check-timeout", "2s", "--max-ticks", 1)
    result = run(scored, tries("echo 1 > n; touch slow"), *flags)
    assert result.ended == (1, "stalled", 1) and "did not finish: it timed out" in result.err


def test_the_settings_give_the_score_and_the_project_its_checks(scored):
    scored.write("loopboard.yaml", "maximize: cat n\npatience: 2\n")
    scored.write("Makefile", "test:\n\ttest ! -e broken\n")
    scored.commit()
    result = run(scored, tries("echo 900 > n; touch broken", 200), "--goal", "More")
    assert result.ended == (0, "completed", 4) and scored.read("n") == "200\n"
    assert result.json["units"][0]["checks"] == ["make test"]


def test_the_projects_tests_are_not_dropped_because_they_cannot_start(scored):
    scored.write("package.json", '{"scripts": {"test": "no-such-runner"}}')
    result = run(scored.commit(), tries(), "--goal", "More", "--maximize", "cat n")
    assert result.code == 2 and "`npm test` cannot start" in result.err and "--verify" in result.err


def test_a_gain_that_the_user_commits_meanwhile_is_not_the_next_workers(scored):
    theirs = f"(cd '{scored.root}' && echo 50 > n && git commit -qam mine)"
    result = run(scored, tries(theirs, "touch idea"), *FASTER, "--patience", 2)
    assert result.ended == (1, "stalled", 2) and not scored.has("idea") and result.json["score"]["best"] == 50


@pytest.mark.parametrize("place", [("--no-commit",), ("--in-checkout",), ("--worktree",)])
def test_an_abort_leaves_the_best_files_and_no_half_done_try(scored, place):
    runner = scored.start(tries(80, f"echo 5 > n; touch broken; {HANG}"), *FASTER, *place, source=None)
    scored.pid()
    scored.cli("abort")
    result = scored.finish(runner)
    assert result.code == 130
    if "--worktree" in place:
        assert "loopboard merge" in scored.cli("report").out and scored.cli("merge", "--yes").code == 0
        assert "loopboard merge" not in scored.cli("report").out
    assert (scored.read("n"), scored.has("broken")) == ("80\n", False)


@pytest.mark.parametrize("place", [(), ("--in-checkout",)])
def test_an_abort_after_a_crash_leaves_no_try_either(scored, place):
    scored.kill_during(tries(80, f"echo 5 > n; touch broken; {HANG}"), *FASTER, *place, source=None)
    assert scored.cli("abort").code == 0
    assert (scored.read("n"), scored.has("broken")) == ("80\n", False)


def test_the_gains_wait_at_one_merge_gate_which_takes_a_revision(scored):
    def again():
        return run(scored, tries(80, 90, "touch notes"), *FASTER, "--worktree", "--patience", 1)

    gate = again().json["gates"][0]
    assert gate["kind"] == "merge" and "100 to 80 (-20%)" in gate["question"] and history(scored) == ["100"]
    assert "\n- Make it faster: proven" in gate["question"]
    scored.cli("revise", "Add notes")
    assert again().code == 3 and scored.cli("approve").code == 0
    assert again().json["score"]["best"] == 80 and scored.has("notes") and scored.read("n") == "80\n"


@pytest.mark.parametrize(
    ("command", "protected"),
    [
        ("python time_it.py app.py", ["time_it.py"]),
        ("sh tools/measure.sh", ["tools/helper.py", "tools/measure.sh"]),
        ("python -m benchmarks.run", ["benchmarks"]),
        ("npm run -s bench", ["package.json", "time_it.py"]),
        ("make speed", ["Makefile", "time_it.py"]),
        ("wc -c < app.py", []),
    ],
)
def test_what_takes_the_score_is_protected_and_what_it_measures_is_not(project, command, protected):
    for name in ("app.py", "time_it.py", "tools/helper.py", "benchmarks/run.py"):
        project.write(name, "")
    project.write("tools/measure.sh", "python app.py | python tools/helper.py\n")
    project.write("package.json", '{"scripts": {"bench": "python time_it.py", "start": "python app.py"}}')
    project.write("Makefile", "run:\n\tpython app.py\nspeed:\n\t@python time_it.py\n")
    assert benchmark_files(project.root, command) == protected


def test_a_script_that_the_loop_owns_is_the_work(scored):
    worker = tries("echo 'echo 7' > tools/measure.sh")
    assert run(scored, worker, *FASTER, "--owns", "tools/measure.sh", "--max-ticks", 1).json["score"]["best"] == 7


@pytest.fixture
def scoring_loop(scored):
    scored.write("tests/check.sh", 'echo "score $(cat n)"; [ $(cat n) -le 10 ]\n')
    scored.write(".gitignore", "state/\n")
    verify = r"{run: sh tests/check.sh, assets: [tests], score: {pattern: 'score (\d+)', direction: lower-better}}"
    return scored.loop(stop="3", verify=verify).commit()


@pytest.mark.parametrize("place", [(), ("--worktree",)])
def test_a_loop_with_a_score_that_stops_early_leaves_its_best_files(scoring_loop, place):
    result = scoring_loop.run(tries(64, "echo 88 > n; touch litter", 77), *place, source=LOOP)
    assert result.ended == (1, "max-iterations", 3) and "the files of tick 1" in result.json["summary"]
    assert result.json["score"] == {"start": 100, "best": 64, "direction": "lower-better"}
    assert "The best score so far is 64, from tick 1" in scoring_loop.said("prompt")
    if "--worktree" in place:
        assert "loopboard merge" in result.err and scoring_loop.cli("merge", "--yes").code == 0
    assert (scoring_loop.read("n"), scoring_loop.has("litter")) == ("64\n", False)


@pytest.mark.parametrize("place", [(), ("--in-checkout",), ("--worktree",)])
def test_it_also_does_if_it_is_aborted_with_no_runner(scoring_loop, place):
    scoring_loop.kill_during(tries(64, "echo 88 > n; touch litter", f"echo 99 > n; {HANG}"), *place)
    assert scoring_loop.cli("abort").code == 0 and "the files of tick 1" in scoring_loop.cli("report").out
    if "--worktree" in place:
        assert scoring_loop.cli("merge", "--yes").code == 0
    assert (scoring_loop.read("n"), scoring_loop.has("litter")) == ("64\n", False)


def test_and_if_it_ends_at_an_environment_gate(scoring_loop):
    scoring_loop.write("tests/check.sh", 'echo "score $(cat n)"; [ $(cat n) != 88 ] || echo "$ROOT_OF/app.py"; false')
    scoring_loop.write("app.py", "")
    scoring_loop.env["ROOT_OF"] = f"at {scoring_loop.root}"  # as if the check had loaded the checkout's code
    worker = tries(64, 88)
    assert scoring_loop.commit().run(worker, source=LOOP).json["gates"][0]["kind"] == "environment"
    scoring_loop.cli("reject")
    assert "the files of tick 1" in scoring_loop.run(worker, source=LOOP).json["summary"]
    assert scoring_loop.read("n") == "64\n"


def test_a_fresh_run_starts_from_the_best_files_of_the_one_that_it_ends(scoring_loop):
    assert scoring_loop.run(tries(64, 88), "--check-in", 2, source=LOOP).code == 3
    assert scoring_loop.run("echo 0 > n", "--fresh", source=LOOP).json["score"]["start"] == 64


def test_if_no_tick_did_better_those_are_the_files_that_it_began_with(scoring_loop):
    result = scoring_loop.run(tries(200), "--max-ticks", 1)
    assert "the files that it began with" in result.json["summary"] and scoring_loop.read("n") == "100\n"
