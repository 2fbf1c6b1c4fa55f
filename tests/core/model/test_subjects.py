"""A commit's subject follows the repository's convention."""

import pytest

from loopboard.core.model import subjects
from loopboard.core.model.errors import BadInput
from loopboard.core.model.subjects import Style


@pytest.mark.parametrize(
    ("recent", "style"),
    [
        ([], Style.PLAIN),
        (["init", "wip", "more", "oops", "again"], Style.PLAIN),
        (["Add a cart", "fix: a typo", "Show the total"], Style.PLAIN),
        (["feat(cart)!: drop coupons", "1.2.0"], Style.CONVENTIONAL),
        (["note: this is no type", "todo: nor is this"], Style.PLAIN),
        (["add a small cart"] * 4 + ["Release version 2"], Style.LOWER_CASE),
    ],
)
def test_the_style_is_that_of_most_recent_subjects(recent, style):
    assert subjects.style_of(recent) is style


@pytest.mark.parametrize(
    ("style", "text", "subject"),
    [
        (Style.PLAIN, "Show the total", "US-1: Show the total"),
        (Style.PLAIN, "fix(cart): round it", "fix(cart): round it"),
        (Style.LOWER_CASE, "Show the total.", "show the total"),
        (Style.LOWER_CASE, "API for totals", "API for totals"),
        (Style.CONVENTIONAL, "Show the total.", "feat: show the total"),
        (Style.CONVENTIONAL, "API for totals", "feat: api for totals"),
        (Style.CONVENTIONAL, "Fix the rounding", "fix: fix the rounding"),
        (Style.CONVENTIONAL, "Fixtures for the cart", "feat: fixtures for the cart"),
        (Style.CONVENTIONAL, "Add unit tests", "test: add unit tests"),
        (Style.CONVENTIONAL, "Update the README", "docs: update the README"),
        (Style.CONVENTIONAL, "합계 표시", "feat: 합계 표시"),
    ],
)
def test_a_title_is_put_in_that_style(style, text, subject):
    assert subjects.styled(style, text, "US-1") == subject


@pytest.mark.parametrize("style", Style)
def test_a_subject_is_one_short_line(style):
    subject = subjects.styled(style, "Show\nthe \x1b[31mtotal " + "again " * 40)
    assert subject.isprintable() and len(subject) <= subjects.LONGEST


@pytest.mark.parametrize(
    ("recent", "branch", "prefix"),
    [
        (["SHOP-12 Add a cart"], "feature/shop-14-totals", "SHOP-14 "),
        (["[SHOP-12] Add a cart"], "SHOP-14", "[SHOP-14] "),
        (["SHOP-12: Add a cart"], "main", ""),
        (["SHOP-12 Add a cart"], "OTHER-14", ""),
        (["SHOP-12 Add a cart", "Fix it", "Fix it again"], "SHOP-14", ""),
    ],
)
def test_a_ticket_comes_only_from_the_branch(recent, branch, prefix):
    assert subjects.ticket_prefix(recent, branch) == prefix


@pytest.mark.parametrize(
    ("template", "unit", "subject"),
    [
        ("{id}: {title}", "US-1", "US-1: Show {id}"),
        ("{id}: {title}", "", "Show {id}"),
        ("feat: {summary} ({id})", "", "feat: it adds up"),
        ("{id}", "", "Show {id}"),
    ],
)
def test_a_template_is_filled_once(template, unit, subject):
    assert subjects.from_template(template, unit, "Show {id}", "it adds up") == subject


@pytest.mark.parametrize("template", ["", " ", "{name}", "{}", "one\ntwo"])
def test_a_bad_template_is_refused(template):
    with pytest.raises(BadInput, match="--commit-subject"):
        subjects.require_valid(template)
