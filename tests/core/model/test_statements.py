import pytest

from loopboard.core.missions import prompts, reviewing
from loopboard.core.model.findings import Criterion, Finding, Severity
from loopboard.core.model.statements import statement

WANTED = Finding(Severity.HIGH, "src/a.py", 12, "drops the last row", "all rows")


@pytest.mark.parametrize(
    "line",
    [
        "[high] src/a.py:12 — drops the last row | expected: all rows",
        "**[High]** `src/a.py:12` - drops the last row | **Expected:** all rows",
        "- [HIGH] ./src/a.py:L12: drops the last row | expected: all rows",
        "3. **[high] src/a.py:12 – drops the last row | expected: all rows**",
        "```text\n[high] src/a.py:12:4 -- drops the last row | expected: all rows\n```",
        "`[high] src/a.py:12 — drops the last row | expected: all rows`",
        "* [높음] src/a.py:12 — drops the last row | 기대: all rows",
        "### 🔴 [**high**] **src/a.py:12** — drops the last row\n\n  - expected: all rows",
        "Finding 1: [high] src/a.py:12 — drops the last row | expected: all rows",
        "| 1 | **High** | `src/a.py:12` | drops the last row | all rows |",
        "src/a.py:12 [high] drops the last row | expected: all rows",
        "**[high] src/a.py:12**\ndrops the last row\nIt is bad.\nExpected: all rows",
        "- **[HIGH]** [src/a.py:12](src/a.py#L12) — drops the last row | expected: all rows",
        "[high] [a.py](src/a.py:12) — drops the last row | expected: all rows",
        "[Severity: High] src/a.py:~12 — drops the last row | expected: all rows",
        "### 1. [High] drops the last row\n**File:** `src/a.py:12`\n**Expected:** all rows",
        "High: src/a.py:12 — drops the last row expected: all rows",
        "> [high] src/a.py#L12 — drops the last row | expected: all rows | from: security, coherence\r",
        "\x1b[31m[high]\x1b[0m src/a.py (line 12) — drops the last row | expected: all rows",
    ],
)
def test_a_finding_is_read_however_it_is_dressed(line):
    assert statement(f"I looked.\n{line}\nNO FINDINGS").findings == (WANTED,)


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("[low] a.py:3-9 — x", "a.py:3-9"),
        ("[low] a.py:3 - 2 rows are lost", "a.py:3"),
        ("[low] my 작업/a b.py:3 — x", "my 작업/a b.py:3"),
        ("[low] src/app/[id]/page.tsx:3 — see [f](x)", "src/app/[id]/page.tsx:3"),
        ("[low] README.md — see a.py:3", "README.md"),
        ("[low] README.md - see a.py:3", "README.md"),
        ("[low] There are no tests at all", ""),
    ],
)
def test_places(line, place):
    [found] = statement(line).findings
    assert found.place == place and found.problem.endswith(line[-1])
    assert "2 rows" in found.problem or "2 rows" not in line


@pytest.mark.parametrize(
    "said",
    ["NO FINDINGS", "**NO FINDINGS**", "- `NO FINDINGS`.", "No findings.", "NO_FINDINGS", "NO FINDINGS ✅", "NOTE: hm"],
)
def test_these_are_answers(said):
    assert statement(said).is_a_review and not statement(said).findings


@pytest.mark.parametrize(
    "said",
    [
        "",
        "Looks good!",
        "No findings in a.py, but b.py is next",
        "High time that a.py:3 was read",
        "[high] none",
        "Note: I could not read it",
    ],
)
def test_these_are_not(said):
    assert not statement(said).is_a_review


def test_no_prompt_reads_as_its_own_answer():
    for text in prompts.built_in().values():
        said = statement(text)
        assert not (said.is_a_review or said.criteria or said.conflict)


def test_criteria():
    said = statement(
        "1. **CRITERION:** Lists sort | **clause:** §2 | check: `ls | sort -c`\n"
        "CRITERION: It is kind | clause: Tone | check: none\n- CRITERION: Fast | check: a || b"
    )
    assert said.criteria == (
        Criterion("Lists sort", "§2", "ls | sort -c"),
        Criterion("It is kind", "Tone"),
        Criterion("Fast", "", "a || b"),
    )


def test_prose_is_no_command_and_no_conflict():
    said = statement("CRITERION: A | check: N/A - ask\nCRITERION: B | check: (manual review)\nCONFLICT: No tests do.")
    assert ([each.check for each in said.criteria], said.conflict) == ([None, None], "")


def test_two_faults_that_are_worded_alike_stay_two():
    found = [
        Finding(Severity.HIGH, "a.py", 3, f"missing check for {what}", personas=(what,))
        for what in ("negative amount", "admin role")
    ]
    assert reviewing.merged(found) == found


def test_findings_merge_only_when_near_and_alike():
    def seen(persona, line, problem, severity=Severity.MEDIUM):
        return Finding(severity, "a.py", line, problem, personas=(persona,))

    merged = reviewing.merged(
        [
            seen("a", 10, "divides by zero when the list is empty"),
            seen("b", 13, "Division by zero on an empty list", Severity.HIGH),
            seen("c", 17, "divides by zero when the list is empty"),
            seen("d", 11, "the password is written to the log"),
        ]
    )
    assert [(each.severity, each.personas) for each in merged] == [
        ("high", ("b", "a")),
        ("medium", ("c",)),
        ("medium", ("d",)),
    ]
