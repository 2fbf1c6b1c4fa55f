"""Attempts, blocked units, questions and checkpoints."""

import pytest

from support.plans import BUILD, EPIC, by_unit, dcness, gates, gsd, passes, prd, statuses
from support.project import HANG

PRD = {"source": "prd.json"}
FLAILS = "date +%N > junk; git add junk; git commit -qm junk"


@pytest.fixture
def blocked(project):
    """A is blocked, B needs it, and C does not."""
    prd(project, "A", "B", "C", B={"dependsOn": ["A"]}).commit()
    result = project.run(by_unit(A=FLAILS), **PRD)
    assert (result.ended, gates(result)) == ((3, "awaiting-approval", 4), [("blocked", "A")])
    assert statuses(result) == {"A": "blocked", "B": "pending", "C": "proven"}
    return project


def test_a_blocked_units_work_is_undone_and_can_be_got_back(blocked):
    assert blocked.sh("git status --porcelain; git log --format=%s").splitlines() == ["C: Story C", "start"]
    [undone] = blocked.events("work-undone")
    assert blocked.sh(f"git log --format=%s {undone['commits']}").split() == ["junk"] * 3 + ["start"]
    blocked.sh(undone["way-back"])
    assert blocked.has("junk")


@pytest.mark.parametrize("command", [["approve", "--note", "try harder"], ["retry", "A"]])
def test_a_blocked_unit_gets_new_attempts(blocked, command):
    assert blocked.cli(*command).code == 0 and blocked.status()["gates"] == []
    result = blocked.run(f"cat >> $OUT/prompts; {BUILD}", **PRD)
    assert (*result.ended, result.json["units"][0]["attempts"]) == (0, "completed", 6, 1)
    assert blocked.said("prompts").count("try harder") == (command[0] == "approve")


def test_a_skipped_unit_holds_nothing_up(blocked):
    assert "Did you mean A" in blocked.cli("skip", "a").err
    blocked.cli("skip", "A")
    assert blocked.status()["units"][0]["status"] == "skipped"
    result = blocked.run(BUILD, **PRD)
    assert (result.code, statuses(result)["A"], passes(blocked)) == (0, "skipped", [False, True, True])


def test_rejecting_stalls_and_the_unit_stays_blocked_in_the_next_run(blocked):
    blocked.cli("reject")
    assert blocked.run(BUILD, **PRD).ended == (1, "stalled", 4)
    again = blocked.run(BUILD, **PRD)
    assert (again.ended, gates(again)) == ((3, "awaiting-approval", 0), [("blocked", "A")])


def test_attempts_and_half_done_work_outlive_a_run(project):
    prd(project, "A").write("app", "0")
    project.commit().run("date +%N > app", "--max-ticks", 2, **PRD)
    result = project.run(BUILD, **PRD)
    assert (*result.ended, result.json["units"][0]["attempts"]) == (0, "completed", 1, 3)
    assert project.sh("git show --name-only --format=").split() == ["app", "made-A", "prd.json"]


def test_a_cut_tick_uses_no_attempt_and_a_timed_out_one_does(project):
    prd(project, "A").commit().kill_during(HANG, **PRD)
    result = project.run("sleep 600", "--tick-timeout", "0.3s", **PRD)
    assert (result.ended, statuses(result)) == ((3, "awaiting-approval", 4), {"A": "blocked"})


def test_three_units_blocked_in_a_row_stall_the_run(project):
    result = prd(project, "A", "B", "C", "D").commit().run("true", "--max-attempts", 1, **PRD)
    assert (result.ended, statuses(result)["D"]) == ((1, "stalled", 3), "pending")


def test_a_crashed_worker_does_not_pass_and_three_stall_ahead_of_any_gate(project):
    result = prd(project, "A", "B").commit().run(f"{BUILD}; echo boom >&2; exit 1", **PRD)
    assert (result.ended, gates(result), passes(project)) == ((1, "stalled", 3), [], [False, False])
    assert "boom" in result.json["summary"]


@pytest.mark.parametrize(
    ("checks", "claim", "status", "ticks"),
    [
        (True, "TESTS_FAIL two are red", "blocked", 3),
        (True, "VALIDATION_BLOCKED", "proven", 1),
        (False, "VALIDATION_BLOCKED", "blocked", 1),
        (False, "PASS", "done", 1),
    ],
)
def test_a_result_line_can_lower_an_outcome(project, checks, claim, status, ticks):
    result = prd(project, "A", checks=checks).commit().run(f"{BUILD}; echo '**RESULT:** {claim}'", **PRD)
    assert (statuses(result)["A"], result.json["iterations"]) == (status, ticks)


def test_a_result_line_never_raises_one(project):
    result = prd(project, "A").commit().run("date +%N > junk; echo 'RESULT: PASS'", **PRD)
    assert statuses(result) == {"A": "blocked"}


@pytest.mark.parametrize(("answer", "status"), [("approve", "done"), ("reject", "awaiting-approval")])
def test_a_worker_that_says_nothing_was_needed(project, answer, status):
    worker = "echo 'RESULT: PASS it exists already'"
    assert gates(prd(project, "A", checks=False).commit().run(worker, **PRD)) == [("no-change", "A")]
    project.cli(answer)
    result = project.run(worker, **PRD)
    assert (statuses(result)["A"], result.json["units"][0]["attempts"]) == (status, 1 + (answer == "reject"))
    assert passes(project) == [answer == "approve"] and project.sh("git status --porcelain") == ""


def test_a_question_sets_the_work_aside_and_its_answer_reaches_the_prompt(project):
    asks = "touch half; printf 'RESULT: SPEC_GAP_FOUND\\nWhich currency?\\n'"
    worker = by_unit(A=f"if grep -q euros; then test -f half && {{ {BUILD}; }}; else {asks}; fi")
    result = prd(project, "A", "B").commit().run(worker, **PRD)
    assert (gates(result), result.json["units"][0]["attempts"]) == ([("question", "A")], 0)
    assert "Which currency?" in result.json["gates"][0]["question"]
    assert statuses(result)["B"] == "proven" and not project.has("half")
    project.cli("approve", "--note", "euros")
    assert project.run(worker, **PRD).ended == (0, "completed", 3)
    assert project.sh("git show --name-only --format=").split() == ["half", "made-A", "prd.json"]


def test_a_gap_is_asked_about_twice_at_most(project):
    prd(project, "A").commit()
    for kind in ("question", "question", "blocked"):
        assert gates(project.run("echo 'RESULT: SPEC_GAP_FOUND why?'", **PRD)) == [(kind, "A")]
        project.cli("approve")


def test_rejecting_an_escalation_blocks_the_unit(project):
    worker = "echo 'RESULT: IMPLEMENTATION_ESCALATE may I drop the table?'"
    prd(project, "A").commit().run(worker, **PRD)
    project.cli("reject")
    result = project.run(worker, **PRD)
    assert (result.ended, statuses(result)) == ((1, "stalled", 1), {"A": "blocked"})


def test_checkpoints_come_before_the_worker_or_after_it(project):
    decide = '<task type="checkpoint:decision"><decision>Which database?</decision></task>'
    look = '<task type="checkpoint:human-verify"><how-to-verify>Open the page</how-to-verify></task>'
    gsd(gsd(project, "01-01", "test -f made-01-01", f"{decide}\n{look}"), "02-01").commit()
    summary = ".planning/phases/01-phase/01-01-SUMMARY.md"
    worker = by_unit(u01_01=f"cat > $OUT/prompt; {BUILD}; echo mine > {summary}")
    first = project.run(worker, source=".planning")
    assert first.ended == (3, "awaiting-approval", 0) and "Which database?" in first.json["gates"][0]["question"]
    project.cli("approve", "--note", "SQLite")
    second = project.run(worker, source=".planning")
    assert second.ended == (3, "awaiting-approval", 1) and "Open the page" in second.json["gates"][0]["question"]
    assert "SQLite" in project.said("prompt") and not project.has(summary)
    project.cli("approve")
    assert statuses(project.run(worker, source=".planning")) == {"01-01": "proven", "02-01": "done"}
    assert project.read(summary) == "mine\n" and project.sh("git status --porcelain") == ""


def test_a_gate_that_a_run_ended_with_comes_back_in_the_next(project):
    worker = by_unit(A="echo 'RESULT: SPEC_GAP_FOUND why?'")
    assert prd(project, "A", "B").commit().run(worker, "--max-ticks", 1, **PRD).ended == (1, "max-iterations", 1)
    assert gates(project.run(worker, **PRD)) == [("question", "A")]


@pytest.mark.parametrize(("touches", "status"), [("secret/key", "blocked"), ("other/file", "proven")])
def test_a_change_outside_the_scope_fails_only_if_it_is_forbidden(project, touches, status):
    scope = "## Scope\n\n### 수정 허용\n\n- `src/`\n\n### 수정 금지\n\n- `secret/`\n"
    worker = f"{BUILD}; mkdir -p secret other; touch {touches}"
    result = dcness(project, "01-cart", 1, scope).commit().run(worker, "--in-place", "--max-attempts", 1, source=EPIC)
    assert statuses(result) == {"01-cart": status} and touches in result.err


@pytest.mark.parametrize(("note", "told"), [((), "No."), (("--note", "Rename it"), "No. Rename it")])
def test_a_no_is_still_a_no_after_a_retry(project, note, told):
    prd(project, "A").commit().run("echo 'RESULT: IMPLEMENTATION_ESCALATE may I drop the table?'", **PRD)
    project.cli("reject", *note)
    project.run("false", **PRD)
    project.cli("retry", "A")
    assert project.run(f"cat > $OUT/prompt; {BUILD}", **PRD).code == 0
    assert f"drop the table?\n  The user's answer: {told}\n" in project.said("prompt")
