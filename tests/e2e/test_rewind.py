import pytest

from support.plans import BUILD, by_unit, passes, prd, statuses
from support.project import HANG, STEP

PAID = f"{BUILD}; echo COST: 1"
STATE = "git rev-parse HEAD; git status --porcelain; ls; cat prd.json"


@pytest.fixture
def built(project):
    assert prd(project, "A", "B", "C").commit().run(PAID, source="prd.json").code == 0
    return project


def units(project):
    return [unit["status"] for unit in project.status()["units"]]


def test_files_branch_marks_and_statuses_go_back_and_it_can_be_undone(built):
    built.write("notes.txt", "mine\n")
    before, ledger = built.sh(STATE), built.events()
    asked = built.cli("rewind", 1)
    assert (
        asked.code == 2
        and "made-B" in asked.out
        and "B: from proven to pending" in asked.out
        and built.sh(STATE) == before
    )
    assert built.cli("rewind", 1, "--yes").code == 0
    assert built.sh("git log --format=%s; git status --porcelain; ls") == "A: Story A\nstart\nmade-A\nprd.json"
    assert (passes(built), units(built)) == ([True, False, False], ["proven", "pending", "pending"])
    assert built.events()[: len(ledger)] == ledger and built.status()["cost-usd"] == 3
    assert "rewound-commits" in built.sh(f"git for-each-ref --contains {before.split()[0]} refs/loopboard 2>/dev/null")
    assert built.cli("rewind", "--undo", "--yes").code == 0
    assert (built.sh(STATE), units(built), built.status()["status"]) == (before, ["proven"] * 3, "completed")


def test_a_later_tick_can_be_reached_again_and_a_new_run_goes_on_from_there(built):
    built.cli("rewind", 1, "-y")
    built.cli("rewind", 2, "-y")
    assert passes(built) == [True, True, False]
    assert built.run(PAID, source="prd.json").ended == (0, "completed", 1)
    assert built.read("made-C") == "4\n" and built.sh("git rev-list --count HEAD") == "4"


def test_pushed_commits_are_reverted_instead(built):
    built.sh("git init -q --bare $OUT/r.git; git remote add origin $OUT/r.git; git push -q origin main")
    first = built.sh("git rev-parse HEAD~2^{tree}")
    assert "pushed, so a new commit reverts them" in built.cli("rewind", 1, "-y").out
    assert built.sh("git rev-parse HEAD~1") == built.sh("git rev-parse origin/main")
    assert built.sh("git rev-parse HEAD^{tree}; git status --porcelain") == first


def test_it_refuses_while_a_worker_runs_and_fixes_an_interrupted_run(counter):
    process = counter.start(f"{STEP}; [ $LOOPBOARD_TICK = 1 ] || {{ {HANG}; }}")
    counter.pid()
    refused = counter.cli("rewind", 1, "-y")
    assert refused.code == 2 and "is running" in refused.err and (counter.tree() / "value.txt").read_text() == "2\n"
    process.kill()
    process.communicate()
    assert counter.cli("rewind", 1, "-y").code == 0 and counter.read("value.txt") == "1\n"
    assert counter.run(STEP).ended == (0, "completed", 4)


def test_a_runner_that_waits_at_a_gate_does_it_and_pauses(project):
    prd(project, "A", "B").commit()
    process = project.start(BUILD, "--worktree", "--wait", source="prd.json")
    project.reaches("awaiting-approval")
    assert project.cli("rewind", 1, "-y").code == 0
    assert (project.reaches("paused")["gates"], units(project)) == ([], ["proven", "pending"])
    project.cli("resume")
    project.reaches("awaiting-approval")
    project.cli("approve")
    assert project.finish(process).ended == (0, "completed", 3) and project.read("made-B") == "3\n"
    assert "has been merged" in project.cli("rewind", 1, "-y").err


@pytest.mark.parametrize("prepare", ["true", "git init -q; echo prd.json > .gitignore; git add .; git commit -qm x"])
def test_outside_git_and_with_an_ignored_plan(project, prepare):
    prd(project, "A", "B").sh(prepare)
    project.run(BUILD, source="prd.json")
    assert project.cli("rewind", 1, "-y").code == 0
    assert (passes(project), project.has("made-A"), project.has("made-B")) == ([True, False], True, False)


def test_in_lanes_a_tick_ends_with_its_landing(project):
    prd(project, "A", "B", A={"dependsOn": []}, B={"dependsOn": ["A"]}).commit().run(
        BUILD, "--lanes", 2, source="prd.json"
    )
    project.cli("rewind", 1, "-y")
    assert (passes(project), project.has("made-A"), project.has("made-B")) == ([True, False], True, False)
    assert project.run(BUILD, "--lanes", 2, source="prd.json").ended == (0, "completed", 1)


def test_a_blocked_unit_gets_its_half_done_work_back(project):
    prd(project, "A").commit().run(by_unit(A="echo $LOOPBOARD_TICK > half"), source="prd.json")
    project.cli("rewind", 1, "-y")
    assert (project.read("half"), project.status()["gates"]) == ("1\n", [])
    result = project.run(BUILD, source="prd.json")
    assert statuses(result) == {"A": "proven"} and project.sh("git ls-files half") == "half"


def test_bad_input(built):
    assert "Its finished ticks are 1 to 3" in built.cli("rewind", 9, "-y").err
    assert "no rewind to undo" in built.cli("rewind", "--undo", "-y").err
    built.sh("git checkout -qb other")
    assert "Check out main first" in built.cli("rewind", 1, "-y").err


def test_units_that_were_rewound_land_again(project):
    prd(project, *"ABC", **{unit: {"dependsOn": []} for unit in "ABC"}).commit()
    project.run(BUILD, "--lanes", 2, source="prd.json")
    project.cli("rewind", 0, "-y")
    assert (passes(project), project.sh("git log --format=%s; git status -s")) == ([False] * 3, "start")
    assert "changed  nothing" in project.cli("report").out
    assert project.run(BUILD, "--lanes", 2, source="prd.json").ended == (0, "completed", 3)


def test_what_was_staged_comes_back_and_a_locked_index_is_refused(built):
    built.sh("echo one > made-A; git add made-A; echo two > made-A; touch .git/index.lock")
    assert "index is locked" in built.cli("rewind", 1, "-y").err
    built.sh("rm .git/index.lock")
    built.cli("rewind", 1, "-y")
    built.cli("rewind", "--undo", "-y")
    assert built.sh("git status -s; git show :made-A") == "MM made-A\none"


def test_a_tick_whose_judge_was_tried_keeps_its_changes_to_the_judge(project):
    project.counter(stop="{max-iterations: 5, green-runs: 2}").commit()
    assert project.run("echo 3 > value.txt; echo $LOOPBOARD_TICK > conftest.py").ended == (0, "completed", 2)
    assert project.cli("rewind", 1, "-y").code == 0
    assert project.read("conftest.py") == "1\n"


def test_open_work_that_a_rewind_brought_back_goes_when_its_unit_is_blocked_again(project):
    command = ("echo half > part-$LOOPBOARD_TICK", "--max-attempts", 2)
    assert statuses(prd(project, "A").commit().run(*command, source="prd.json")) == {"A": "blocked"}
    assert project.cli("rewind", 1, "--yes").code == 0 and project.has("part-1")
    assert statuses(project.run(*command, source="prd.json")) == {"A": "blocked"}
    assert project.sh("git status --porcelain") == ""


def test_open_work_stays_the_loops_after_a_rewind_to_the_start_of_a_later_run(project):
    worker = "touch part-$LOOPBOARD_TICK"
    assert prd(project, "A").commit().run(worker, "--max-ticks", 2, source="prd.json").code == 1
    project.kill_during(HANG, source="prd.json")
    assert project.cli("rewind", 0, "-y").code == 0
    assert project.run(BUILD, source="prd.json").code == 0
    assert project.sh("git status -s; git ls-files part*") == "part-1\npart-2"
