import pytest

from loopboard.core.model.errors import BadInput
from support.plan_samples import CURSOR

NAME = "orchard.plan.md"


def plan(todos):
    return f"---\nname: Orchard\n{todos}\n---\n\n## Step 1: Advice\n\n## Step 2: More advice\n"


def test_the_todos_are_the_units_and_the_body_is_their_context(desk):
    units = desk.load(NAME, CURSOR)
    assert [(u.id, u.title, u.marked, u.needs) for u in units] == [
        ("plant", "Plant the rows", True, ()),
        ("fence", "Fence them", True, ()),
        ("water", "Water: twice a day", False, ()),
        ("pick", "Pick 사과 from the top branches", False, ("water",)),
    ]
    assert (desk.kind, desk.warnings) == ("cursor", "")
    assert "Grow apples" in units[2].guidance and "Wear gloves" in desk.reading.context
    desk.mark(units[2])
    assert desk.text(NAME) == CURSOR.replace('"in_progress"', '"completed"')


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- id: a\n  content: A\n  status: pending # soon", "- id: a\n  content: A\n  status: completed # soon"),
        ("- id: a\n  content: A", "- id: a\n  status: completed\n  content: A"),
        ("- content: A", "- status: completed\n  content: A"),
        ("\t- id: a\n\t\tcontent: A\n\t\tstatus: open", "\t- id: a\n\t\tcontent: A\n\t\tstatus: completed"),
        ("- {content: 'status: open', status: open}", "- {content: 'status: open', status: completed}"),
        ("  [{id: a, content: A}]", "  [{id: a, status: completed, content: A}]"),
        ('- content: "A\u2028B"\n  status:\n    open', '- content: "A\u2028B"\n  status:\n    completed'),
        ("- id: a\n  content: ''\n  status: open", "- id: a\n  content: ''\n  status: completed"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_mark_sets_the_status_however_the_todo_is_written(desk, before, after, end):
    before, after = (plan(f"todos:\n{text}").replace("\n", end).encode() for text in (before, after))
    [unit] = desk.load(NAME, before)
    desk.mark(unit)
    assert (desk.root / NAME).read_bytes() == after
    assert [(u.id, u.terms, u.marked) for u in desk.read(NAME)] == [(unit.id, unit.terms, True)]
    desk.unmark(unit)
    assert (desk.root / NAME).read_bytes() == before


def test_the_comment_with_the_plans_id_may_stand_above_the_frontmatter(desk):
    text = f"<!-- 5f0c1d2e-7a41 -->\n{CURSOR}"
    units = desk.load(NAME, text)
    desk.mark(units[2])
    assert (desk.kind, desk.text(NAME)) == ("cursor", text.replace('"in_progress"', '"completed"'))


def test_phases_run_in_order_and_a_todo_that_is_listed_twice_is_one_unit(desk):
    def todo(name, content):
        return f"{{id: {name}, content: {content}, status: pending}}"

    first = f"- name: Spring\n  todos: [{todo('a', 'Dig')}, {todo('b', 'Sow')}]"
    text = plan(f"todos: [{todo('b', 'Sow')}]\nphases:\n{first}\n- name: Autumn\n  todos: [{todo('a', 'Pick')}]")
    units = desk.load(NAME, text)
    assert [(u.id, u.group, u.stage) for u in units] == [("a", "Spring", 0), ("b", "Spring", 0), ("a-2", "Autumn", 1)]
    desk.mark(units[1])
    assert desk.text(NAME) == text.replace("Sow, status: pending", "Sow, status: completed")


@pytest.mark.parametrize("todos", ["todos: []", "todos:\n- buy seeds", "tags: [a]"])
def test_without_todos_the_body_is_the_plan(desk, todos):
    assert ([unit.id for unit in desk.load(NAME, plan(todos))], desk.kind) == (["1", "2"], "tasks")


@pytest.mark.parametrize(
    ("todo", "line", "words"),
    [
        ("- id: a\n  content: Dig: deep", 5, "in quotes"),
        ("- id: a\n  title: Dig", 4, "no `content`"),
        ("- content: Dig\n  status: [open]", 5, "not a plain word"),
        ("- {id: a, content: A, dependencies: [b]}\n- {id: b, content: B, dependencies: [a]}", 4, "a → b → a"),
    ],
)
def test_a_broken_todo_is_named_with_its_line(desk, todo, line, words):
    with pytest.raises(BadInput) as raised:
        desk.load(NAME, plan(f"todos:\n{todo}"))
    assert (raised.value.line, words in str(raised.value)) == (line, True), raised.value


def test_it_is_found_in_cursors_folder(desk):
    desk.write({f".cursor/plans/{NAME}": CURSOR})
    desk.read(f".cursor/plans/{NAME}")
    assert desk.format.find(desk.root) == [desk.root / ".cursor/plans" / NAME]
