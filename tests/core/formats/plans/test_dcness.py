import json

import pytest

from loopboard.core.model.errors import BadInput

IMPL = "docs/epics/shop/impl"
BODY = """# 장바구니
## Scope
### 수정 허용
- `src/cart/`
- src/api.py  # 핸들러
### 수정 금지
- `src/pay/` (결제)
- `src/api.py` 의 기존 함수
## 수용 기준
| REQ | 내용 | 검증 명령 |
|---|---|---|
| REQ-1 | 담기 | `(TEST) pytest -q \\| tail -3` |
| REQ-2 | 빼기 | (TEST) `cart.test.ts` 빼기 확인 |
| REQ-3 | 보기 | `(MANUAL) open the page` |
"""
STORIES = (
    "### Story 1 — Cart\n- a remark\n\n**Acceptance criteria:**\n- AC-001: adds\n### Story 2 — Pay\n- AC-002: pays\n"
)


def task(story, more=""):
    return f"---\nstory: {story}\n{more}\n---\n{BODY}"


def test_an_epic_is_read_in_path_order(desk):
    state = {"tasks": [{"path": f"{IMPL}/2-a.md", "status": "completed"}]}
    desk.write(
        {
            f"{IMPL}/2-a.md": task(1, "title: a: b"),
            f"{IMPL}/10-b.md": task(1, "depends_on: [2-a, ghost]"),
            f"{IMPL}/11-c.md": task(2, "design: required"),
            f"{IMPL}/batch.md": "",
            "docs/epics/shop/stories.md": STORIES,
            ".dcness-work/story-run.json": json.dumps(state),
        }
    )
    a, b, c = units = desk.read("docs/epics/shop")
    assert [(u.id, u.stage, u.marked, u.group, u.group_criteria) for u in units] == [
        ("2-a", 0, True, "Story 1 — Cart", ()),
        ("10-b", 1, False, "Story 1 — Cart", ("AC-001: adds",)),
        ("11-c", 2, False, "Story 2 — Pay", ("AC-002: pays",)),
    ]
    assert (a.title, b.title, b.needs, len(b.criteria)) == ("a: b", "장바구니", ("2-a",), 3)
    assert (b.scope, b.forbidden) == (("src/cart/", "src/api.py"), ("src/pay/",))
    assert [check.command for check in b.checks] == ["pytest -q | tail -3"]
    assert c.asks_before and not b.asks_before and "ghost" in desk.warnings
    assert desk.mark(b) == desk.unmark(a) == []
    assert desk.read(*(desk.root / IMPL).iterdir()) == units
    assert desk.load(f"{IMPL}/11-c.md", task(2) + "\nNote: half\n\n## Progress\nmore\n")[0].goal == c.goal


@pytest.mark.parametrize(
    ("tasks", "cause"),
    [([task(1), task(2), task(1)], "not adjacent"), ([task(1, "depends_on: [1-t]"), task(1)], "comes later")],
    ids=["story", "dependency"],
)
def test_tasks_are_never_reordered(desk, tasks, cause):
    desk.write({f"{IMPL}/{number}-t.md": text for number, text in enumerate(tasks)})
    with pytest.raises(BadInput, match=cause):
        desk.read(IMPL)


URL = "https://github.com/owner/shop/issues/12"


@pytest.mark.parametrize(
    ("line", "issue"),
    [
        ("**GitHub Issue:** #12", "#12"),
        (f"**GitHub Issue:** [#12]({URL})", URL),
        (f"- **GitHub issue**: <{URL}>", URL),
        ("**GitHub Issue:** [#12](../issues/12)", "#12"),
        ("**GitHub Issue:** 미등록 (사유: #12 참고)", ""),
        ("**GitHub 이슈:** 12", "#12"),
        ("**GitHub Issue:** owner/shop#12", "owner/shop#12"),
        ("**GitHub Epic Issue:** #12", ""),
        ("```\n**GitHub Issue:** #12\n```", ""),
    ],
)
def test_a_storys_last_task_has_its_issue(desk, line, issue):
    desk.write({f"{IMPL}/1-a.md": task(1), f"{IMPL}/2-b.md": task(1), f"{IMPL}/3-c.md": task(2)})
    desk.write({"docs/epics/shop/stories.md": f"### Story 1\n\n{line}\n\n### Story 2\n"})
    assert [unit.issue for unit in desk.read("docs/epics/shop")] == ["", issue, ""]
    assert [desk.read(f"{IMPL}/{name}.md")[0].issue for name in ("1-a", "2-b")] == ["", issue]
    assert desk.load(f"{IMPL}/4-d.md", task("Story 1 (the rest)"))[0].issue == issue


SCREENS = "docs/design-variants/screens"


@pytest.mark.parametrize(
    ("design", "section", "screen"),
    [
        ("required", "", f"{SCREENS}/my-cart.html"),
        ("required", f"`{SCREENS}/<screen-id>.html` 또는 해당 없음", f"{SCREENS}/my-cart.html"),
        ("required", f"확정 목업 경로: `{SCREENS}/basket.html`", f"{SCREENS}/basket.html"),
        ("required", "See https://figma.com/file/1", ""),
        ("optional", f"`{SCREENS}/basket.html`", ""),
    ],
)
def test_where_a_screens_mock_up_belongs(desk, design, section, screen):
    [unit] = desk.load(f"{IMPL}/03-my-cart.md", task(1, f"design: {design}") + f"\n## 디자인 참조\n\n{section}\n")
    assert unit.screen == screen
