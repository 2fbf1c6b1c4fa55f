"""What is merged is what was shown, and what was checked."""

import pytest

from support.checkout import asked
from support.plans import BUILD, prd
from support.project import HANG, until

WORKER = f"{BUILD}; echo '. ./lib.sh; old' > app.sh; echo true > tests/kept.sh"
CHECK = f"[ ! -e hang ] || [ -e $OUT/again ] || {{ touch $OUT/again; {HANG}; }}; echo x >> $OUT/runs; sh app.sh"
FLAGS = ("--worktree", "--verify", CHECK, "--assets", "tests")


def run(project):
    return project.run(WORKER, *FLAGS, source="prd.json")


@pytest.fixture
def waiting(project):
    project.write("lib.sh", "old() { :; }\n")
    project.write("tests/kept.sh", "exit 0\n")
    project.first = run(prd(project, "A").commit())
    (project.out / "runs").write_text("")
    return project


def test_the_gate_lists_files_units_and_tampering(waiting):
    lines = asked(waiting.first, "merge").split("\n")
    assert {"- app.sh +1 -0", "- prd.json +1 -1", "- tests/kept.sh"} <= set(lines)
    assert any(line.startswith("- A Story A: proven") for line in lines)


def test_a_base_that_has_not_moved_is_merged_with_no_more_checks(waiting):
    waiting.cli("approve")
    assert (run(waiting).code, (waiting.out / "runs").read_text()) == (0, "")


def test_a_base_that_has_moved_is_checked_and_needs_no_second_yes(waiting):
    waiting.sh("touch other; git add other; git commit -qm other")
    waiting.cli("approve")
    assert (run(waiting).code, waiting.said("runs"), waiting.has("app.sh"), waiting.has("other")) == (
        0,
        "x",
        True,
        True,
    )


def test_a_merged_result_that_is_red_is_not_merged(waiting):
    waiting.sh("echo 'new() { :; }' > lib.sh; git commit -qam rename")
    waiting.cli("approve")
    question, worktree = asked(run(waiting), "merge"), waiting.first.json["artifacts"]
    assert "main has moved" in question and "old: not found" in question and not waiting.has("app.sh")
    waiting.sh(f"cd '{worktree}'; git diff --quiet; git merge -q main; sed -i s/old/new/ app.sh; git commit -qam fix")
    waiting.cli("approve")
    assert "Not done" not in asked(run(waiting), "merge") and not waiting.has("app.sh")
    waiting.cli("approve")
    assert (run(waiting).code, waiting.sh("sh app.sh; git status --porcelain")) == (0, "")


def test_a_merge_that_would_change_other_lines_is_shown_again(waiting):
    waiting.sh("echo '. ./lib.sh; old' > app.sh; git add app.sh; git commit -qm same")
    waiting.cli("approve")
    assert "app.sh" not in asked(run(waiting), "merge") and not waiting.has("made-A")
    waiting.cli("approve")
    assert run(waiting).code == 0 and waiting.has("made-A")


def test_a_crash_during_those_checks_leaves_the_worktree_as_it_was(waiting):
    waiting.sh("touch hang; git add hang; git commit -qm hang")
    waiting.cli("approve")
    waiting.kill_during(WORKER, *FLAGS, source="prd.json")
    assert run(waiting).code == 0
    assert waiting.sh(f"git -C '{waiting.first.json['artifacts']}' status --porcelain") == ""


def test_nothing_is_merged_under_a_rebase(waiting):
    waiting.sh("git commit -qm more --allow-empty; git rebase -q -x false HEAD~1 > /dev/null 2>&1; true")
    waiting.cli("approve")
    assert "A rebase is under way" in asked(run(waiting))
    waiting.sh("git rebase --abort")
    waiting.cli("approve")
    assert run(waiting).code == 0 and waiting.has("app.sh")


def test_a_project_that_is_moved_while_its_gate_waits_says_so(waiting):
    runner = waiting.start(WORKER, *FLAGS, "--wait", source="prd.json")
    waiting.reaches("awaiting-approval")
    until(lambda: waiting.status()["pid"])
    waiting.root = waiting.root.rename(waiting.root.with_name("moved"))
    assert "moved" in waiting.finish(runner).err
    refused = waiting.cli("approve")
    assert refused.code == 2 and "has been moved" in refused.err


def test_the_gate_promises_no_check_where_there_is_none(project):
    project.write("TODO.md", "- [ ] Add a cart\n")
    worker = f"touch cart; git -C '{project.commit().root}' commit -qm moved --allow-empty"
    assert "there is no check to run" in asked(project.run(worker, "--worktree", source="TODO.md"), "merge")


@pytest.mark.parametrize(("then", "code"), [("pass", 0), ("self.fail()", 3)])
def test_an_old_failure_is_excused_on_the_merged_result_and_without_ignored_files(project, then, code):
    test = "import unittest\\nclass Cases(unittest.TestCase):\\n  def test_it(self): %s\\n"
    project.write(".gitignore", "scratch\n__pycache__\n")
    project.sh(f"printf '{test}' 'self.fail()' > test_old.py; printf '{test}' pass > test_sound.py")
    flags = ("--worktree", "--verify", "python -m unittest 2>&1 | grep -v Traceback", "--allow-failing")
    result = prd(project, "A").commit().run(f"{BUILD}; touch scratch", *flags, source="prd.json")
    assert asked(result, "merge") and result.json["units"][0]["attempts"] == 1
    project.sh(f"printf '{test}' '{then}' > test_new.py; git add -A; git commit -qm more")
    project.cli("approve")
    assert project.run(BUILD, *flags, source="prd.json").code == code
