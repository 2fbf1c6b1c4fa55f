import codecs
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopboard.core.model.errors import BadInput

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
EDITED = {
    "tasks.md": "# 계획 😀\n## Phase 1\n- [ ] T1 one\n\t* [X] sub\n\t* [-] more\n+ [ ]* two\n\n1. [x] three\n",
    "plan.md": "## Validation Commands\n- `make || true`\n### Task 1: é\n- [x] a\n- [ ] b\n### Task 2: b\n- [ ] c",
    "prd.json": '{"tasks": [\n{"id": 1, "title": "😀", "passes" : false, "suggested_tests": ["cd /a/b && make"]},\n'
    '{"name": "b", "status": "in_progress", "dependsOn": [1]},\n{"description": "c"\n}]}\n',
}
OTHERS = {
    ".planning/phases/01-a/01-01-PLAN.md": "---\nwave: 1\ndepends_on: [1]\nmust_haves:\n  truths:\n  - a\n---\n"
    '<objective>x</objective>\n<tasks>\n<task type="checkpoint:decision">\n<verify><automated>(make &amp;&amp; ls)'
    ' | head || echo "no"</automated></verify>\n</task>\n</tasks>\n',
    "impl/01-a.md": "---\nstory: 1\n---\n# a\n### 수정 금지\n- `a/`\n## 수용 기준\n"
    "| a | b |\n|-|-|\n| x | `(TEST) make` |\n",
}
SAVED = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
]
JUNK = st.sampled_from([*"\n\r\t\0\x1b\x0c\xa0\"'`[]{}()<>|&:,-#\\", "", "```\n", "<!--", "\\ud800", "null", "---\n"])


@pytest.mark.parametrize("name", EDITED)
@seeded
@given(saved=st.sampled_from(SAVED), end=st.sampled_from(["\n", "\r\n", "\r"]), which=st.integers(0, 2))
def test_however_it_was_saved_unmark_undoes_mark(new_desk, name, saved, end, which):
    desk = new_desk()
    clean = desk.load(name, EDITED[name])
    data = saved[0] + EDITED[name].replace("\n", end).encode(saved[1])
    assert desk.load(name, data) == clean
    unit = clean[which % len(clean)]
    assert desk.mark(unit) == desk.mark(unit) == [desk.root / name]
    assert {u.id: (u.goal, u.marked) for u in desk.read(name)} == {u.id: (u.goal, u.marked or u is unit) for u in clean}
    desk.unmark(*clean)
    assert (desk.root / name).read_bytes() == data


@pytest.mark.parametrize("name", EDITED | OTHERS)
@seeded
@given(cuts=st.lists(st.tuples(st.integers(0, 300), st.integers(0, 6), JUNK), max_size=5))
def test_damage_gives_units_or_a_message(new_desk, name, cuts):
    desk, text = new_desk(), (EDITED | OTHERS)[name]
    for start, length, junk in cuts:
        start %= len(text)
        text = text[:start] + junk + text[start + length :]
    units = ()
    with suppress(BadInput):
        units = desk.load(name, text)
        assert len({unit.id for unit in units}) == len(units) > 0
    for unit in units:
        assert unit.id.isprintable() and "\n" not in unit.title
        desk.mark(unit)
    if units:
        desk.unmark(*units)
        assert [unit.marked for unit in desk.read(name)] == [unit.marked for unit in units]
