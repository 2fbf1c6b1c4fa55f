import json

import pytest

from loopboard.core import formats
from loopboard.core.model.errors import BadInput

PHASES = ".planning/phases"
STATE = ".planning/build-loop-state.json"
MESSY = """---
wave: 1
files_modified: [src/a.py, "src/[id].tsx"]
pattern: "\\d+"
---
<objective>
Build a & b.

Purpose: each `<task>` has an <automated> part.
</objective>
<tasks>
<task type="auto">
  <action>
```xml
<task><verify><automated>false</automated></verify></task>
```
if a < b:
```
  </action>
  <verify><automated>make &amp;&amp; grep -q '<name>' a.xml</automated></verify>
</task>
<task type="auto"><verify>`pytest -q`</verify><done>It works</done>
<task type="checkpoint:decision"><decision>Which store?</decision><verify>`ls` shows it</verify></task>
<task type="checkpoint:human-verify"><how-to-verify>Open the page</how-to-verify></task>
</tasks>
"""


def plan(head="wave: 1"):
    return f"---\n{head}\n---\n<objective>Go</objective>\n<tasks><task><name>n</name></task></tasks>\n"


def test_a_messy_plan_is_read(desk):
    [unit] = desk.load(f"{PHASES}/01-a/01-01-slug-PLAN.md", MESSY)
    assert (unit.id, unit.title, unit.criteria) == ("01-01", "Build a & b.", ("It works",))
    assert [(c.command, c.line) for c in unit.checks] == [("make && grep -q '<name>' a.xml", 20), ("pytest -q", 22)]
    assert (unit.asks_before, unit.asks_after) == (("Which store?",), ("Open the page",))
    assert unit.scope == ("src/a.py", "src/[id].tsx")
    assert unit.goal == desk.load(unit.file, MESSY + "\nProgress: half\n")[0].goal


def test_order_is_phase_then_wave_then_number(desk):
    desk.write(
        {
            f"{PHASES}/10-d/PLAN.md": "# Bare",
            f"{PHASES}/10-d/SUMMARY.md": "",
            f"{PHASES}/08.11-c/08.11-01-PLAN.md": plan("depends_on: [8.4, 07-07]"),
            f"{PHASES}/08.4-b/08.4-01-PLAN.md": plan("wave: 2\ndepends_on: [02b]"),
            f"{PHASES}/08.4-b/08.4-02b-PLAN.md": plan(),
            f"{PHASES}/08.4-b/08.4-PLAN-REVIEW.md": plan(),
            ".planning/quick/1-x/1-PLAN.md": plan(),
        }
    )
    for name in (".", ".planning", PHASES):
        assert [(u.id, u.stage, u.needs, u.marked) for u in desk.read(name)] == [
            ("08.4-02b", 0, (), False),
            ("08.4-01", 1, ("08.4-02b",), False),
            ("08.11-01", 2, (), False),
            ("10", 3, (), True),
        ]
        assert desk.paths == (desk.root / ".planning",)
    assert len(desk.reading.warnings) == 1 and "07-07" in desk.warnings
    assert len(desk.read(f"{PHASES}/08.4-b")) == 2
    assert len(desk.read(f"{PHASES}/08.4-b/08.4-01-PLAN.md", f"{PHASES}/10-d/PLAN.md")) == 2
    assert "neither done nor named" in desk.warnings


def test_a_cycle_is_refused(desk):
    desk.write({f"{PHASES}/01-a/01-0{n}-PLAN.md": plan(f"depends_on: [01-0{3 - n}]") for n in (1, 2)})
    with pytest.raises(BadInput, match=r"PLAN\.md:2: .*cycle"):
        desk.read(".planning")


def test_marks_are_summaries_and_the_state_follows_them(desk):
    desk.write({f"{PHASES}/01-a/01-0{n}-x-PLAN.md": plan() for n in (1, 2)})
    first, second = desk.read(".planning")
    assert [path.name for path in desk.mark(first)] == ["01-01-SUMMARY.md", "build-loop-state.json"]
    halfway = json.loads(desk.text(STATE))["phases"]
    assert [(phase["id"], phase["status"]) for phase in halfway] == [("01-a", "in_progress")]
    desk.write({f"{PHASES}/01-a/01-02-x-SUMMARY.md": "mine"})
    assert desk.mark(second)[0].read_text() == "mine"
    assert json.loads(desk.text(STATE))["phases"][0]["status"] == "complete"
    desk.unmark(second)
    assert json.loads(desk.text(STATE))["phases"] == halfway
    assert [unit.marked for unit in desk.read(".planning")] == [True, False]


def test_an_existing_state_keeps_its_bytes(desk):
    state = '{ "phases":[ {"id":"01-a",\t"status":"pending"} ], "mine":1.50 }'
    desk.write({STATE: state, f"{PHASES}/01-a/01-01-PLAN.md": plan()})
    desk.mark(desk.read(".planning")[0])
    assert desk.text(STATE) == state.replace("pending", "complete")


def test_a_project_in_a_subfolder_of_its_repository_takes_marks(desk):
    desk.write({".git/HEAD": "", f"app/{PHASES}/01-a/01-01-PLAN.md": plan()})
    gsd, summary = formats.reader("gsd"), desk.root / f"app/{PHASES}/01-a/01-01-SUMMARY.md"
    paths = gsd.recognise([desk.root / "app"])
    [unit] = gsd.read(paths, desk.root).plan.units
    assert summary in gsd.mark(paths, unit, "Built it.")
    gsd.unmark(paths, [unit])
    assert not summary.exists()
