import pytest

from loopboard.core.model.errors import BadInput
from support.plan_samples import STEPS


def commands(unit):
    return [check.command for check in unit.checks]


def test_steps_are_read_in_the_order_of_their_dependencies_and_marked_each_in_its_way(desk):
    units = desk.load("plan.md", STEPS)
    assert [(u.id, u.title, u.marked) for u in units] == [
        ("1", "Plant the rows", True),
        ("2", "Water them", False),
        ("4", "Pick 사과", False),
        ("3", "Prune", False),
        ("5", "Press", False),
    ]
    assert (commands(units[1]), units[3].scope) == (["test -f water.txt"], ("src/prune.py", "src/tree.py"))
    for unit in units:
        desk.mark(unit)
    marked = STEPS.replace("[ ]", "[x]").replace("Prune ##", "Prune (done) ##").replace("Not Started", "Complete")
    assert (desk.text("plan.md"), desk.warnings) == (marked, "")


@pytest.mark.parametrize(
    ("text", "kind", "ids"),
    [
        ("## Phase 1\n#### Task 1: a\n## Phase 2\n#### Task 2 b\n### Step 1: c\n### Step 2: d\n", "tasks", "1 2"),
        ("## Task 1: a\n### Task 1a: b\n### Task 1b: c\n## Task list: d\n", "ralphex", "1a 1b"),
        ("## Task 1: a\n- [ ] own\n### Task 1a: b\n", "ralphex", "1 1a"),
        ("## Phase 1: a\n### 1.1 b\n### 1.2 c\n#### 1. d\n", "tasks", "1.1 1.2"),
        ("## Step 1: lone\n## Stage 1: a\n## Stage 2: b\n## Stage 1 summary\n", "tasks", "1 2"),
        ("## **Phase A: a**\n## 🍎 Phase B — b\n### Success criteria\n- [ ] c\n", "tasks", "A B"),
        ("## Step 1: a\n- [ ] T1 b\n## Step 2: c\n- [ ] T2 d\n", "checklist", "T1 T2"),
        ("## Definition of done\n- [ ] T1 the only box\n", "checklist", "T1"),
    ],
)
def test_the_first_kind_of_heading_gives_the_units(desk, text, kind, ids):
    assert ([unit.id for unit in desk.load("plan.md", text)], desk.kind) == (ids.split(), kind)


@pytest.mark.parametrize(
    ("section", "done"),
    [
        ("a (Completed)", True),
        ("a ✅ COMPLETE", True),
        ("[X] a", True),
        ("a\n- **Status**: ✅ Done (May)", True),
        ("Draw a ✅ icon", False),
        ("Tell when it is done", False),
        ("a\nStatus: [Not Started|In Progress|Complete]", False),
        ("a\n```\nStatus: done\n```", False),
        ("a (done)\n- [ ] but for this", False),
    ],
)
def test_when_a_section_is_done(desk, section, done):
    assert desk.load("plan.md", f"## Task 1: {section}\n")[0].marked is done


@pytest.mark.parametrize("line", ["- status: pending | paid", "Status: 404", "- Status: an enum"])
def test_a_status_that_the_plan_only_describes_takes_no_mark(desk, line):
    desk.mark(desk.load("plan.md", f"## Task 1: a\n{line}\n")[0])
    assert desk.text("plan.md") == f"## Task 1: a (done)\n{line}\n"


def test_a_note_is_no_change_to_a_section_but_its_text_is(desk):
    first, noted, reworded = (
        desk.load("plan.md", f"## Task 1: a\n{text}\n")[0].terms
        for text in ("Dig.", "Dig.\nStatus: In Progress\nNote: stony\n### Progress\nHalf.", "Dig deep.")
    )
    assert first == noted != reworded


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [
        ("**Verify: make test**", ["make test"]),
        ("1. __CHECK__: `mytool all` shows no errors", ["mytool all"]),
        ("- [ ] Verify: terraform validate", ["terraform validate"]),
        ("Verify:\n\n```console\n$ make a\nok\n$ make b\n```", ["make a && make b"]),
        ("**Verify:**\n- `make a`\n- look at it\n\nLater:\n- `make b`", ["make a"]),
        ("Verify:\n```json\n{}\n```", []),
        ("Verify: `recipe.md` lists the salt", []),
        ("Verify: `total()` returns 3", []),
        ("Verify: go through checkout", []),
        ("Verify: test login manually", []),
        ("Verify: `grep -r TODO src` finds nothing", []),
        ("Verify: `make test` should fail", []),
        ("<!--\nVerify: make test\n-->", []),
        ("Run: `make a` Expected: exit code 0", ["make a"]),
        ("Run: `make a`\n**Expected:**\n```\n3 passed\n```", ["make a"]),
        ("Run: `make a`\nExpected: one passes and one fails", []),
        ("Run: `make a`\n**Step 2: b**\nExpected: PASS", []),
    ],
)
def test_which_lines_give_a_check(desk, lines, wanted):
    assert commands(desk.load("plan.md", f"## Task 1: a\n\n{lines}\n")[0]) == wanted


@pytest.mark.parametrize(
    ("said", "needs"),
    [
        ("1, Task 2a", "1 2a"),
        ("Tasks 1 and 3 (for the table)", "1 3"),
        ("Task 2", "2a 2b"),
        ("1-3", "1 2a 2b 3"),
        ("Phase 2", "3"),
        ("Task 1. Blocks: 3, 4", "1"),
        ("None (it can start at once)", ""),
    ],
)
def test_what_a_depends_line_names(desk, said, needs):
    text = "# P\n## Phase 1\n### Task 1\n### Task 2\n#### Task 2a\n#### Task 2b\n## Phase 2\n### Task 3\n"
    last = desk.load("plan.md", f"{text}## Phase 3\n### Task 4\n**Depends on:** {said}\n")[-1]
    assert (last.needs, last.independent, desk.warnings) == (tuple(needs.split()), True, "")


def test_a_dependency_on_nothing_is_a_warning_and_a_cycle_is_an_error(desk):
    desk.load("plan.md", "## Task 1: a\nDepends: the weather\n")
    assert "plan.md:2: 1 depends on `the weather`" in desk.warnings
    with pytest.raises(BadInput, match="cycle"):
        desk.load("plan.md", "## Task 1: a\nDepends: 2\n## Task 2: b\nDepends: 1\n")


def test_a_group_gives_its_text_to_each_task_and_its_check_to_the_last(desk):
    first, last = desk.load("plan.md", "## Task 1: a\nKeep the pips.\nVerify: make all\n### Task 1a\n### Task 1b\n")
    assert "Keep the pips." in first.guidance and (commands(first), commands(last)) == ([], ["make all"])


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("## Task 1: a\n## Later\n- [ ] b\n", 3),
        ("## Phase 1\n### Task 1: a\n## Phase 2: b\nText.\n", 3),
        ("# Plan\n## Task 1: a\n# Task 2: b\n", 3),
        ("## Task 1: a\n```md\n```sh\nls\n```\n```\n## Task 2: b\n```\n", 7),
        ("## Task 1: a\n\n## Wave 2 (parallel): b\n## Risks\n", 3),
        ("- [ ] a\n\n[ ] b\n", 3),
        ("- [ ] a\n\nVerify: make test\n", 3),
        ("- [ ] a\n\n| x | [ ] b |\n", 3),
        ("- [ ] a\n\n## Step 2: b\n\nText.\n", 3),
    ],
)
def test_what_looks_like_a_task_and_is_not_read_is_named(desk, text, line):
    assert len(desk.load("plan.md", text)) == 1 and f"plan.md:{line}: it has " in desk.warnings


def test_the_title_of_a_box_is_no_label(desk):
    first, second = desk.load("plan.md", "- [ ] Verify: `make a`\n- [ ] b\n  - [ ] Verify: `make b`\n")
    assert (commands(first), commands(second)) == ([], ["make b"])
