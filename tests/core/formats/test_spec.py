import pytest

from loopboard.core import formats


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "spec.md").write_text(text, encoding=encoding)
        source = formats.reader("spec").read([tmp_path / "spec.md"], tmp_path)
        read.warnings = source.warnings
        return [(u.id, u.title, *(check.command for check in u.checks)) for u in source.plan.units if not u.provisional]

    return read


LIST = """# Shop
- not this
## Acceptance Criteria
1. **AC-1:** Totals add up — check: `pytest -k total`
2. [x] AC2. It is kind,
   also at night
   - even on Sundays
3. AC-3: Shows `check: x` in help. **Check:** ``grep -q '`' help.txt``.
4. AC-4: Nested
   - check: `make it`
```
- nor this
```
### Out of scope
- nor this
## Later
- nor this
"""


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_a_list_under_its_heading(read, ending, encoding):
    assert read(LIST.replace("\n", ending), encoding) == [
        ("AC-1", "Totals add up", "pytest -k total"),
        ("AC2", "It is kind, also at night - even on Sundays"),
        ("AC-3", "Shows `check: x` in help", "grep -q '`' help.txt"),
        ("AC-4", "Nested", "make it"),
    ]


def test_a_superloop_table_names_kinds_of_proof_and_its_statuses_are_not_believed(read):
    table = """| # | Criterion | Proof kind | Status | Evidence |
|---|---|---|---|---|
| 1 | Takes a \\| b | `test` | proven | `ran it` |
| 2 | Sorts | `ls \\| sort -c` | unverified | |
| 3 | Greets check: `sh greet.sh` | command | | |
| 4 | <criterion> | | | |

| Risk | Owner |
|---|---|
| Rain | Nobody |
"""
    assert read(table) == [("1", "Takes a | b"), ("2", "Sorts", "ls | sort -c"), ("3", "Greets", "sh greet.sh")]


def test_lists_under_a_label_and_under_groups(read):
    text = "Story\n\n**수용 기준:**\n\n- A1: 로그인\n- A2: 로그아웃\n\nThen\n\n- no\n\n# Definition of done\n\n"
    text += "- API\n  - B1: Lists check: `a b`\n  - B2: Is fast\n"
    assert read(text) == [("A1", "로그인"), ("A2", "로그아웃"), ("B1", "Lists", "a b"), ("B2", "Is fast")]


def test_what_follows_a_command_and_tables_about_something_else(read):
    text = "## Vendors\n\n| Criterion | A | B |\n|-|-|-|\n| Price | 1 | 2 |\n\n## Acceptance criteria\n"
    text += "- A1: x check: `a`\n  - see the design\n- A2: y 확인: `b` (from the root)\n- A3: z check: `c` and `d`\n"
    assert [each[::2] for each in read(text)] == [("A1", "a"), ("A2", "b"), ("A3",)] and "spec.md:11" in read.warnings[
        0
    ]


def test_ids_stay_when_lines_move(read):
    first = read("## Criteria\n- One\n- Two\n")
    assert sorted(read("## Criteria\n\n- Two\n- One\n")) == sorted(first)


def test_a_command_that_cannot_fail_is_a_warning(read):
    assert read("## Criteria\n- A1: x check: `make test || true`") == [("A1", "x", "make test")]
    assert "spec.md:2" in read.warnings[0]
