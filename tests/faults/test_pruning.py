import time

import pytest

from loopboard.core.engine.lifecycle import prune
from support import forked, plans
from support.project import LOOP, STEP

REFS = "git for-each-ref --format='%(refname:lstrip=3)' refs/loopboard"
ADD = "echo $LOOPBOARD_TICK > value-$LOOPBOARD_TICK"


def run(project, worker, *flags, source=LOOP, days=0, recent=1):
    def later():
        real = time.time
        time.time = lambda: real() + days * 86400
        prune.RECENT_TICKS = recent

    return forked.cli(project, "run", source, "--json", "--agent-cmd", worker, *flags, prepare=later)


def logs(project):
    return sorted(int(path.name) for path in project.root.glob(".*/**/ticks/*") if path.name.isdigit())


@pytest.mark.parametrize("in_git", [True, False])
def test_logs_go_first_and_snapshots_later_and_the_commands_say_so(project, in_git):
    project.counter().commit() if in_git else project.counter()
    assert run(project, f"{ADD}; {STEP}").ended == (0, "completed", 3)
    for days, recent in ((0, 1), (29, 1), (400, 3)):
        assert "Pruned" not in run(project, "true", days=days, recent=recent).err
    assert "the logs of 3 ticks older than 30 days" in run(project, "true", days=31).err and logs(project) == [3]
    assert "were pruned" in forked.cli(project, "log", "--tick", 1).err
    assert "value-1" in forked.cli(project, "diff", "--tick", 1).out

    assert "the snapshots of 3 ticks older than 90 days" in run(project, "true", days=91).err
    assert "Pruned" not in run(project, "true", days=92).err
    store = "" if in_git else "export GIT_DIR=.loopboard/count/snapshots.git; "
    assert "1-after" not in project.sh(f"{store}git gc -q --prune=now; {REFS}")
    assert "were pruned" in forked.cli(project, "diff", "--tick", 1).err
    assert "were pruned" in forked.cli(project, "rewind", 1, "--yes").err
    assert forked.cli(project, "rewind", 3, "--yes").code == 0
    assert "value-3" in forked.cli(project, "diff", "--tick", 3).out


def test_what_holds_undone_work_or_a_gates_evidence_stays(project):
    project.write("tests/test_c.sh", "false\n")
    plans.prd(project, "A", "B", "C", "D", "E", C={"suggested_tests": ["sh tests/test_c.sh"]}).commit()
    worker = plans.by_unit(B="echo mine > lost", C="echo true > tests/test_c.sh")
    run(project, worker, "--max-attempts", 1, source="prd.json")
    forked.cli(project, "skip", "B")
    restore_command = project.events("work-undone")[0]["way-back"]
    for days in (0, 0, 400):
        result = run(project, worker, "--fresh", source="prd.json", days=days)
    assert "Pruned" in result.err and logs(project) == [2, 3, 5]
    project.sh(f"git gc -q --prune=now; {restore_command}")
    assert project.read("lost") == "mine\n"
    assert "+true" in forked.cli(project, "diff", "--gate", result.json["gates"][0]["id"]).out
    forked.cli(project, "reject")
    run(project, "true", "--max-attempts", 1, source="prd.json", days=400)
    assert project.read("tests/test_c.sh") == "false\n"


def test_work_that_was_not_merged_stays(project):
    plans.prd(project, "A", "B", "C").commit()
    for days in (0, 0, 400):
        result = run(project, plans.BUILD, "--worktree", "--fresh", source="prd.json", days=days)
    assert plans.gates(result) == [("merge", "C")] and logs(project) == [1, 2, 3]
    assert "1-after" in project.sh(REFS)
