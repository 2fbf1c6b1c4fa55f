"""What a Markdown plan holds that is no work for a worker: criteria, steps for a person, and phases that shipped."""

import pytest

from loopboard.core.model.checkpoints import is_manual
from support.plan_samples import EXECPLAN


def test_an_execplan_gives_the_boxes_under_progress(desk):
    units = desk.load("plan.md", EXECPLAN)
    assert [(u.title, u.marked, u.group_criteria) for u in units] == [
        ("Plant the rows.", True, ()),
        ("Water them.", False, ()),
        ("Pick 사과.", False, ("The basket is full of apples",)),
    ]
    assert (desk.kind, desk.warnings) == ("checklist", "")
    desk.mark(units[2])
    assert desk.text("plan.md") == EXECPLAN.replace("[ ] Pick", "[x] Pick")


@pytest.mark.parametrize(
    "stamp",
    [
        "(2026-03-01 13:00Z) ",
        "(2026-03-01) ",
        "2026-03-01T13:00:05Z: ",
        "2026-03-01 13:00 UTC — ",
        "[2026-03-01 1:05 PM PST] ",
        "**(2026-03-01 22:04 -04:00)** ",
        "(2026-03-01, `2891032c`, `ba6df590`, `eb76034b`) ",
        "(YYYY-MM-DD HH:MMZ) ",
        "(2026/03/01 13:00) ",
    ],
)
def test_a_timestamp_changes_no_unit_of_an_execplan(desk, stamp):
    before = desk.load("plan.md", EXECPLAN)
    after = desk.load("plan.md", EXECPLAN.replace("[ ] Pick", f"[x] {stamp}Pick"))
    assert [(u.id, u.title, u.terms) for u in after] == [(u.id, u.title, u.terms) for u in before]


@pytest.mark.parametrize(
    "form",
    [
        "## {0}（进度）\n- [ ] (2026-03-01) Pick\n## 验收（{1}）\n- [ ] It is full\n",
        "## 진행 상황\n- [ ] Pick\n## 검증 및 수용\n- [ ] It is full\n",
        "## {0}\n- [ ] Pick\n## Outcomes & Retrospective\n## Acceptance Criteria\n- [ ] It is full\n",
        "```md\n# Orchard\n## {0}\n- [ ] Pick\n## {1}\n- [ ] It is full\n```\n",
    ],
)
def test_other_forms_of_an_execplan(desk, form):
    text = form.format("Progress", "Validation and Acceptance")
    [unit] = desk.load("plan.md", text)
    assert (unit.title, unit.group_criteria, desk.warnings) == ("Pick", ("It is full",), "")
    desk.mark(unit)
    assert desk.text("plan.md") == text.replace("[ ]", "[x]", 1)


@pytest.mark.parametrize("text", ["__P2-1: Dig__", "*P2-1: Dig*", "***P2-1: Dig***", "`P2-1` Dig", "**P2-1：Dig**"])
def test_an_id_in_any_emphasis_leaves_a_plain_title(desk, text):
    assert [(u.id, u.title) for u in desk.load("plan.md", f"- [ ] {text}\n")] == [("P2-1", "Dig")]


def test_other_boxes_of_an_execplan_are_named_and_a_progress_heading_alone_makes_none(desk):
    assert len(desk.load("plan.md", EXECPLAN + "\n## Ideas\n\n- [ ] Graft pears\n")) == 3
    assert "boxes that are not read" in desk.warnings
    assert len(desk.load("plan.md", "## Progress\n- [ ] a\n## Later\n- [ ] b\n")) == 2


@pytest.mark.parametrize(
    ("text", "manual"),
    [
        ("Task: Conductor - User Manual Verification 'Phase 1: Rows' (Protocol in workflow.md)", True),
        ("Task: Phase Verification & Checkpoint (Refer to workflow.md)", True),
        ("**Manual QA** on a phone", True),
        ("Manual testing: log in twice", True),
        ("T012 [P] Manual verification of the layout", True),
        ("3.4 Manually verify that it prints", True),
        ("[HUMAN] Sign the lease", True),
        ("Human review", True),
        ("Perform manual browser testing on iOS", True),
        ("Manual verification steps", True),
        ("Verify manually that it prints", True),
        ("Check the layout (manual)", True),
        ("Ask the user to confirm the colours", True),
        ("User acceptance testing", True),
        ("수동 검증: 로그인", True),
        ("수동 검증 화면 추가", False),
        ("Add a backup trigger (manual)", False),
        ("Test that rows can be added manually", False),
        ("Write the user manual", False),
        ("Add manual verification of addresses", False),
        ("Manual review queue for flagged orders", False),
        ("Manual test-data loader", False),
        ("Manually created rows get an owner", False),
        ("Human-readable sizes", False),
        ("User verification by email", False),
    ],
)
def test_which_boxes_are_for_a_person(desk, text, manual):
    [_, unit] = desk.load("plan.md", f"- [ ] T001 Dig\n- [ ] {text}\n")
    assert (is_manual(unit), bool(unit.asks_after), unit.needs) == (manual, manual, ("T001",) if manual else ())


def test_a_step_for_a_person_waits_for_the_work_above_it_in_its_phase(desk):
    text = "## Phase 1\n- [ ] T1 a\n## Phase 2\n- [ ] T2 b\n- [ ] T3 c\n### Manual testing\n- [ ] T4 d\n- [ ] T5 e\n"
    units = desk.load("plan.md", text)
    assert [(u.id, u.needs) for u in units if is_manual(u)] == [("T4", ("T2", "T3")), ("T5", ("T2", "T3"))]


BOXES, TASK, PHASE = "## Work\n- [ ] Dig\n\n", "### Task 1: Dig\n- [ ] Do it\n", "## Phase 1: Dig\nDeep.\n"


@pytest.mark.parametrize(
    ("text", "whose"),
    [
        (f"{BOXES}## Phase 2: Manual Testing\n- [ ] Open it\n", "person"),
        (f"{BOXES}## Manual verification\n### Phone\n- [ ] Open it\n", "person"),
        (f"{BOXES}## 수동 테스트\n- [ ] 열기\n", "person"),
        (f"{BOXES}**Manual verification:**\n\n- [ ] Open it\n", "person"),
        (f"{BOXES}- Manual checks:\n  - [ ] Open it\n", "person"),
        (f"{BOXES}- [ ] Phase 2: Release\n  - [ ] Manually check it\n", "person"),
        (f"{BOXES}- [ ] Final verification\n  - [ ] Manually check it\n", "person"),
        (f"{TASK}### Task 2: Manual QA on a phone\n- [ ] Open it\n", "person"),
        (f"{TASK}### Task 2: Release\nBefore we ship:\n- [ ] Manually check it\n\n---\n", "person"),
        (f"{TASK}### Task 2: Sign-off\nIt takes an hour.\n- [ ] Human review\n", "person"),
        (f"{PHASE}## Phase 2: Manual verification\nOpen it.\n", "person"),
        (f"{TASK}### Task 2: Sow\n- [x] Do it\n- [ ] Manually check it\n", "built"),
        (f"{BOXES}- [ ] Sow\n  - [x] Do it\n  - [ ] Manually check it\n", "built"),
        (f"{PHASE}## Phase 2: Rows\nSow them.\n### Manual Verification\n- [ ] Open it\n", "both"),
        (f"{TASK}### Task 2: Add a fence\n- [ ] Manually check it\n", "both"),
        (f"{BOXES}- [ ] Sow\n  - [ ] Manually check it\n", "both"),
        (f"{BOXES}## Phase 2: Manual approval for refunds\n- [ ] Sow\n", "worker"),
        (f"{BOXES}Manual testing:\n- [ ] Open it\n\n- [ ] Sow\n", "worker"),
        ("# Manual review\n## Queue\n- [ ] Sow\n", "worker"),
        (f"## Manual testing\nLater.\n{TASK}", "worker"),
    ],
)
def test_whose_a_phase_is(desk, text, whose):
    *_, unit = before = desk.load("plan.md", text)
    found = "person" if is_manual(unit) else "built" if unit.is_built else "both" if unit.asks_after else "worker"
    assert found == whose
    desk.mark(unit)
    after = desk.read("plan.md")
    assert after[-1].marked and [each.terms for each in after] == [each.terms for each in before]
    desk.unmark(unit)
    assert desk.text("plan.md") == text


PHASES = """\
## Phase 1: Rows
### Success criteria
#### Manual Verification:
- [x] They look straight
- [ ] They smell fresh
#### Automated Verification:
- [ ] `make rows` passes
## Phase 2: Fence
### Success criteria
- [ ] It stands
"""


def test_such_a_box_within_a_unit_is_asked_about_afterwards_and_is_no_part_of_its_goal(desk):
    [unit, _] = desk.load("plan.md", PHASES)
    assert (is_manual(unit), unit.asks_after) == (False, ("They look straight; They smell fresh",))
    assert "smell" not in unit.goal + unit.guidance and "make rows" in unit.goal
    desk.mark(unit)
    assert desk.text("plan.md") == PHASES.replace("[ ]", "[x]", 2)
    desk.unmark(unit)
    assert desk.text("plan.md") == PHASES


def test_a_todo_and_a_trackers_box_can_be_for_a_person_too(desk):
    todos = "---\ntodos:\n- {id: a, content: Dig}\n- {id: b, content: Manually check the rows}\n---\n"
    assert [(is_manual(u), u.needs) for u in desk.load("a.plan.md", todos)] == [(False, ()), (True, ("a",))]
    story = (
        "# Story 1.2: Water\n\nStatus: ready-for-dev\n\n## Tasks / Subtasks\n\n- [ ] Fill it\n- [ ] Manual testing\n"
    )
    assert [u.asks_after for u in desk.load("1-2-water.md", story)] == [("Manual testing",)]


SHIPPED = "# Orchard\n\n## Next\n\n### Phase C: Pick\n\n## {}\n\n### Phase A — rows\n\n### Phase B — fence\n"


@pytest.mark.parametrize(
    ("heading", "finished"),
    [
        *((text, True) for text in ("Shipped", "✅ Completed phases", "History", "3. Done (2026)", "What's shipped")),
        *(
            (text, True)
            for text in ("Shipped in v1.2", "Completed - March", "Archive", "Already implemented", "완료된 작업")
        ),
        *(
            (text, False)
            for text in ("Shipped (partially)", "Done when", "Search history", "History: undo", "완료 기준")
        ),
        *((text, False) for text in ("Not done", "Definition of done", "Complete the orchard", "Order history page")),
    ],
)
def test_phases_under_a_heading_that_says_so_are_finished(desk, heading, finished):
    units = desk.load("plan.md", SHIPPED.format(heading))
    assert ([u.marked for u in units], desk.warnings) == ([False, finished, finished], "")


def test_a_title_or_a_plain_box_is_not_finished_by_its_heading(desk):
    assert not any(u.marked for u in desk.load("plan.md", "# History\n\n## Phase 1: Undo\n\n## Phase 2: Redo\n"))
    assert not any(u.marked for u in desk.load("plan.md", "# Editor\n\n## History\n\n- [ ] Undo\n"))


@pytest.mark.parametrize(
    "text",
    [
        "# Orchard\n\n1. Pick.\n\n## Shipped\n\n### Phase A: rows\n\n### Phase B: fence\n",
        "# Orchard\n\n- [ ] Pick\n\n## Shipped\n\n### Phase A: rows\n\n- [ ] Left over\n",
    ],
    ids=["nothing else is open", "an open box"],
)
def test_it_is_said_where_that_may_hide_work(desk, text):
    assert desk.load("plan.md", text)[-1].marked and "finished only because of the heading" in desk.warnings
