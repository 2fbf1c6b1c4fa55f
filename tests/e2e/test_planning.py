"""From an idea through a plan and its gate to a build, and revisions at either gate."""

from pathlib import Path

import pytest

from support.ideas import IDEA, PLAN, gates, prompts, task, team
from support.plans import prd, statuses
from support.project import FIX


@pytest.fixture
def notes(project):
    project.write("README.md", "Notes.\n")
    return project.commit()


def test_an_idea_is_planned_edited_built_and_merged_in_one_run(notes):
    command = ("plan", IDEA, *team(notes, f"Here it is.\n\n```markdown\n{PLAN}```"))
    first = notes.cli(*command)
    plan, question = Path(first.json["plan"]), first.json["gates"][0]["question"]
    assert (first.code, gates(first), plan.read_text()) == (3, ["plan"], PLAN.strip() + "\n")
    assert plan.parent == notes.root / "docs/plans" and "Add beta (after 1)\n    check: test -f beta.txt" in question
    plan.write_text(PLAN + task(3, "gamma"))
    notes.cli("approve")
    built = notes.cli(*command)
    assert (gates(built), set(statuses(built).values()), notes.has("alpha.txt")) == (["merge"], {"proven"}, False)
    assert all("Notes are in one table." in each and each.count("Add alpha") == 1 for each in prompts(notes, "build"))
    notes.cli("approve")
    last = notes.cli(*command)
    assert (last.code, last.json["run-id"], last.json["cost-usd"]) == (0, first.json["run-id"], 0.4)
    assert notes.sh("git ls-files").split() == ["README.md", "alpha.txt", "beta.txt", "gamma.txt"]


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ("I would add tags.", "it has no task"),
        pytest.param(PLAN + "More.\n" * 50_000, "longer than", id="too long"),
        (task(1, "alpha", 2) + task(2, "beta", 1), "cycle"),
        (task(1, "alpha", 9), "line 7"),
        (task(1, "alpha", verify="npm publish"), "not used as a check"),
        (task(1, "alpha", verify="test -f a && (test -f b"), "shell"),
    ],
)
def test_an_invalid_plan_goes_back_twice_with_its_error(notes, answer, error):
    result = notes.cli("plan", IDEA, "--yes", *team(notes, answer))
    assert (result.ended, notes.has("docs")) == ((1, "stalled", 3), False)
    assert [error in each for each in prompts(notes)] == [False, True, True] and "COST" not in prompts(notes)[1]


def test_after_two_rounds_of_questions_the_planner_must_decide(notes):
    command = (
        "plan",
        IDEA,
        "--yes",
        *team(notes, "QUESTION: Which case?\n- **QUESTION:** How long?", "QUESTION: How many?", PLAN),
    )
    for question, answer in (("- Which case?\n- How long?", "Lower case"), ("How many?", "Eleven")):
        assert question in notes.cli(*command).json["gates"][0]["question"]
        notes.cli("approve", "--note", answer)
    assert gates(notes.cli(*command)) == ["merge"]
    assert ["list your assumptions" in each for each in prompts(notes, "plan")] == [False, False, True]
    assert all("Lower case" in each and "Eleven" in each for each in prompts(notes)[2:])


def test_a_plan_that_an_edit_has_broken_opens_its_gate_again(notes):
    command = ("plan", IDEA, *team(notes))
    plan = Path(notes.cli(*command).json["plan"])
    plan.write_text(task(1, "alpha", 2) + task(2, "beta", 1))
    notes.cli("approve")
    assert "cycle" in notes.cli(*command).json["gates"][0]["question"]
    plan.write_text(task(1, "alpha"))
    notes.cli("approve")
    assert statuses(notes.cli(*command)) == {"1": "proven"}


def test_a_rejected_plan_stays_and_an_edited_one_is_never_overwritten(notes):
    command = ("plan", IDEA, *team(notes))
    plan = Path(notes.cli(*command).json["plan"])
    notes.cli("reject")
    assert notes.cli(*command).ended == (1, "stalled", 1)
    plan.write_text("mine")
    assert notes.cli(*command).json["plan"] == str(plan.with_stem(f"{plan.stem}-2")) and plan.read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "nothing to plan"),
        ((IDEA, "--file", "README.md"), "Give one"),
        ((IDEA, "--out", "README.md"), "this file exists"),
        ((IDEA, "--out", "../plan.md"), "not in this project"),
        (("--issue", "seven"), "is not an issue"),
        ((IDEA, "--open-pr"), "`gh` is not installed"),
        ((IDEA, "--open-pr", "--in-place"), "--in-place"),
    ],
)
def test_bad_input_starts_no_planner(notes, words, cause):
    result = notes.cli("plan", *words, *team(notes))
    assert (result.code, prompts(notes)) == (2, []) and cause in result.err


def test_a_plan_can_be_written_outside_git_and_built_later(project):
    project.write("idea.md", "Sort the tags.\n")
    worker = team(project)
    assert project.cli("plan", "--file", "idea.md", "--out", "tags.md", "--no-build", *worker).ended == (
        0,
        "completed",
        1,
    )
    assert project.cli("run", "tags.md", *worker).ended == (0, "completed", 2)


def test_a_revision_of_the_plan_starts_from_the_users_edits(notes):
    command = ("plan", IDEA, *team(notes, PLAN, PLAN + task(3, "gamma")))
    plan = Path(notes.cli(*command).json["plan"])
    plan.write_text(PLAN.replace("one table", "two tables"))
    notes.cli("revise", "Add colours")
    assert gates(notes.cli(*command)) == ["plan"] and "gamma" in plan.read_text()
    assert "two tables" in prompts(notes)[1] and "Add colours" in prompts(notes)[1]


def test_a_revision_is_checked_and_a_rerun_after_a_rejection_keeps_all_the_proof(notes):
    breaks = "[ $name != R1 ] || { [ -e $OUT/again ] && echo made > alpha.txt || rm alpha.txt; touch $OUT/again; }"
    command = ("plan", IDEA, "--yes", *team(notes, builder=breaks))
    first = notes.cli(*command).json
    notes.cli("revise", "Sort them")
    revised = notes.cli(*command)
    assert (gates(revised), revised.json["run-id"], revised.json["units"][2]["attempts"]) == (
        ["merge"],
        first["run-id"],
        2,
    )
    notes.cli("reject", "--note", "Not before the release")
    assert notes.cli(*command).code == 0
    again = notes.cli(*command)
    assert again.json["run-id"] != first["run-id"] and again.json["units"] == revised.json["units"]
    assert (gates(again), len(prompts(notes))) == (["merge"], 5)
    text = notes.cli("report", "--markdown").out
    assert all(each in text for each in ("$0.50, for 5 ticks in 2 runs", "R1: Sort them", "Not before the release"))


def test_a_revision_outlasts_a_change_to_the_plan(project):
    command = ("run", "prd.json", "--worktree", *team(prd(project, "A", A={"suggested_tests": []}).commit()))
    project.cli(*command)
    project.cli("revise", "Sort them")
    assert gates(project.cli(*command)) == ["merge"]
    prd(project, "A", "B", A={"suggested_tests": []}, B={"suggested_tests": []})
    result = project.cli(*command)
    project.cli("approve", "--gate", next(g["id"] for g in result.json["gates"] if g["kind"] == "plan-changed"))
    assert statuses(project.cli(*command)) == {"A": "done", "B": "done", "R1": "done"}


def test_a_goal_in_a_worktree_takes_a_revision(counter):
    worker = f"{FIX}; echo x > by-$LOOPBOARD_UNIT"
    counter.run(worker, "--worktree")
    counter.cli("revise", "Also say so")
    assert statuses(counter.run(worker, "--worktree")) == {"count": "proven", "R1": "done"}
    counter.cli("approve")
    assert counter.run(worker, "--worktree").code == 0 and counter.has("by-R1")


def test_another_gate_takes_no_revision(counter):
    counter.run("true", "--check-in", 1)
    result = counter.cli("revise", "Faster")
    assert (result.code, len(counter.status()["gates"])) == (2, 1) and "cannot be revised" in result.err


def test_the_demo_goes_from_a_sentence_through_a_revision_to_a_merge(project):
    result = project.cli("demo", "plan", "--json")
    assert statuses(result) == dict.fromkeys(("1", "2", "R1"), "proven") and "Merged into" in result.json["summary"]


def test_the_planner_and_its_gate_are_told_every_command_that_would_run(notes):
    notes.write("package.json", '{"scripts": {"test": "node --test"}}')
    notes.write("loopboard.yaml", "setup: echo ready\nservices: [{run: sleep 600}]")
    question = notes.cli("plan", IDEA, *team(notes)).json["gates"][0]["question"]
    assert (
        all(each in question for each in ("npm test", "echo ready", "sleep 600")) and "`npm test`" in prompts(notes)[0]
    )
