import pytest

from loopboard.core.missions.reviewing import commit_subject
from loopboard.core.model.findings import Finding, Severity


@pytest.mark.parametrize(
    ("paths", "scope"),
    [
        (["src/cart.py"], "cart"),
        (["src/cart.py", "src/tax.py"], "src"),
        (["src/cart/views.py", "src/tax/views.py"], "src"),
        (["app/models/a.py", "tests/models/b.py"], "review"),
        (["shop/__init__.py"], "shop"),
    ],
)
def test_a_commits_scope_is_the_file_or_the_nearest_folder_that_holds_all(paths, scope):
    assert commit_subject([Finding(Severity.HIGH, path, 1, "wrong") for path in paths]).startswith(f"fix({scope}): ")
