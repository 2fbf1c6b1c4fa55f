import pytest

from loopboard.core.model import citations, statements

FILES = {
    "app.py": b"a\nb\n",
    "src/shop/cart.py": b"a\r\nb\r\nc",
    "docs/my notes.md": b"a\n",
    "app/(shop)/[id]/page.tsx": b"a\n",
    "Makefile": b"a\n",
    "문서/안내.md": b"a\n",
    "empty.py": None,
}


@pytest.mark.parametrize(
    ("message", "cited"),
    [
        ("The sum at app.py:2 is 0.", ["app.py:2"]),
        ("**`src/shop/cart.py:3`**, and (./app.py:1-2), and app.py:1", ["src/shop/cart.py:3", "app.py:1"]),
        ("[cart.py](src/shop/cart.py#L2)", ["src/shop/cart.py:2"]),
        ("`app.py`, line 2", ["app.py:2"]),
        ("cart.py:1 and shop/cart.py:2", ["src/shop/cart.py:1", "src/shop/cart.py:2"]),
        ("See docs/my notes.md:1", ["docs/my notes.md:1"]),
        ("See app/(shop)/[id]/page.tsx:1", ["app/(shop)/[id]/page.tsx:1"]),
        ("Makefile:1, 문서/안내.md:1에", ["Makefile:1", "문서/안내.md:1"]),
        ("app.py:3, app.py:0 and empty.py:1", []),
        ("gone.py:1, myapp.py:1, lib/app.py:1, ../app.py:1 and /elsewhere/app.py:1", []),
        ("app.py is fine, as of 10:30, and so is src/shop:1", []),
    ],
)
def test_only_a_line_that_exists_is_evidence(message, cited):
    assert list(citations.existing(message, FILES, FILES.get)) == cited


@pytest.mark.parametrize(
    ("message", "asked"),
    [
        ("**QUESTION:** Is -1 allowed?\n- QUESTION 2: And NaN?", ("Is -1 allowed?", "And NaN?")),
        (
            "QUESTION: None is passed by one caller. Is that allowed?",
            ("None is passed by one caller. Is that allowed?",),
        ),
        ("QUESTIONS:\n- Is -1 allowed?\n- And NaN?\nIntent: sums.\nWhy?", ("Is -1 allowed?", "And NaN?")),
        ("### QUESTION\n\nIs it?\n\nQUESTION (minor) — And NaN?", ("Is it?", "And NaN?")),
        ("**Question:** Is it?\n질문: 되나요?\nQuestion: whether it sums.", ("Is it?", "되나요?")),
        ("QUESTION: Nothing to ask.\nQUESTION: 없습니다.", ()),
        ("QUESTION: none\nQUESTION: N/A.\nQUESTION:\nIt sums.\nThe question: is it right?", ()),
    ],
)
def test_a_judges_questions(message, asked):
    assert statements.statement(message).questions == asked


@pytest.mark.parametrize(
    ("said", "is_material"),
    [
        ("## Critical (1)\n\n- `a.py:3` — it loses data", True),
        ("**Must fix:**\n1. a.py:3 it loses data", True),
        ("- **Severity:** High\n- **File:** a.py:3\n- **Problem:** it loses data", True),
        ("File: a.py:3\nSeverity: high\nIt loses data.", True),
        ("Critical: it loses data in a.py:3", True),
        ("[MUST FIX] a.py:3 — it loses data", True),
        ("\\[HIGH/correctness\\] a.py:3 — it loses data", True),
        ("Finding 1: 【high】 it loses data", True),
        ("## Critical\nNone. I read a.py:3.\n**Notes**\n- a.py:3 could be shorter", False),
        ("Critical: 0\na.py:3 is right", False),
        ("High: nothing, since a.py:3 checks it", False),
    ],
)
def test_a_material_finding_in_another_form_is_not_lost_beside_a_low_one(said, is_material):
    *material, low = statements.statement(f"{said}\n\n[low] b.py:1 — a typo").findings
    assert low.path == "b.py" and ["loses data" in each.problem for each in material] == [True] * is_material
