import json

import pytest

from loopboard.core.model.errors import BadInput


def story(name, **more):
    return {"id": name, "title": f"Do {name}", "passes": False, **more}


def load(desk, content):
    return desk.load("any.json", json.dumps(content, indent=2))


def test_order_is_priority_within_dependencies(desk):
    stories = [story("a", priority=1, dependsOn=["z", "ghost"]), story("b", priority=2), story("z", priority=9)]
    assert [u.id for u in load(desk, {"userStories": stories})] == ["b", "z", "a"]
    assert "ghost" in desk.warnings
    stories[2]["passes"] = True
    assert [u.id for u in load(desk, stories)] == ["z", "a", "b"]


def test_phases_are_stages(desk):
    phases = [{"name": "One", "tasks": [story(1, priority="low")]}, {"tasks": [story(2, priority="high")]}]
    assert [(u.id, u.stage, u.group) for u in load(desk, {"phases": phases})] == [("1", 0, "One"), ("2", 1, "Phase 2")]


def test_only_commands_are_checks_and_notes_are_guidance(desk):
    criteria = ["npm test passes", {"text": "Builds", "testCommand": "make", "passes": False}]
    [unit] = load(desk, [story("a", acceptanceCriteria=criteria, notes="careful", suggested_tests=["Click on it"])])
    assert (unit.criteria, [check.command for check in unit.checks]) == (("npm test passes", "Builds"), ["make"])
    assert "careful" in unit.guidance and "careful" not in unit.goal


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"passes": False}, {"passes": True}),
        ({"complete": False, "started": False}, {"complete": True, "started": False}),
        ({"status": "IN_PROGRESS"}, {"status": "COMPLETED"}),
        ({"done": "No"}, {"done": "Yes"}),
        ({}, {"passes": True}),
    ],
)
def test_a_mark_keeps_to_the_keys_it_finds(desk, before, after):
    [unit] = load(desk, [{"description": "x", **before}])
    desk.mark(unit)
    assert desk.text("any.json") == json.dumps([{"description": "x", **after}], indent=2)
    desk.unmark(unit)
    assert desk.text("any.json") == json.dumps([{"description": "x", **before}], indent=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n{"title": "a"},\n]', ":2: .*trailing comma"),
        ('{"prd": {"vision": "big"}}', "no stories"),
        ('[{"id": "a"}]', "no title"),
        ("[" * 5000 + "]" * 5000, "nesting"),
        (json.dumps([story("a", dependsOn="b"), story("b", dependsOn=["a"])]), "cycle: a → b → a"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_used_is_refused(desk, text, message):
    with pytest.raises(BadInput, match=message):
        desk.load("prd.json", text)


@pytest.mark.parametrize(
    ("name", "lead", "line"), [("prd.json", "", 1), ("prd.json", "Here it is:\n\n", 3), ("prd.md", "\n", 2)]
)
def test_json_that_was_pasted_with_its_fence_is_told_so(desk, name, lead, line):
    fenced = f"{lead}```json\n{json.dumps([story('a')], indent=2)}\n```\n"
    with pytest.raises(BadInput, match=f":{line}: .*inside a Markdown code fence"):
        desk.load(name, fenced)
    assert desk.load("tasks.md", f"{fenced}- [ ] Build it\n")[0].title == "Build it"
