"""What people write in loopboard.yaml at first try."""

import pytest

from loopboard.core.formats.settings import read_settings
from loopboard.core.model.errors import BadInput


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/kim")
    monkeypatch.setenv("LOOPBOARD_HOME", str(tmp_path / "nowhere"))

    def options(text):
        (tmp_path / "loopboard.yaml").write_text(text)
        return read_settings(tmp_path).options

    return options


def test_a_path_may_start_at_home(read, tmp_path):
    options = read("target: ~/app\nprompts: ~/prompts\nplan: docs/plan.md")
    assert (options.target, options.prompts) == ("/home/kim/app", "/home/kim/prompts")
    assert options.plan == str(tmp_path / "docs/plan.md")


def test_a_table_whose_lines_are_commented_out_is_empty(read):
    assert read("roles:\n  # review: codex\nprices:\n").roles == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("notify: ntfy://secret", "only under `urls`"),
        ("notify: [ntfy://secret]", "only under `urls`"),
        ("roles: {review: {model: [a, b]}}", "`model` must be text"),
        ("prices: {m: {input: -1, output: 0}}", "0 or more"),
    ],
)
def test_what_could_only_fail_later_is_refused_at_once(read, text, message):
    with pytest.raises(BadInput, match=f":1: .*{message}") as refused:
        read(text)
    assert "secret" not in str(refused.value)


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        ("model: a\nverify:\xa0make\n", "no-break space", 2),
        ("verify:\n-\xa0make\n", "no-break space", 2),
        ("verify:\n\xa0 - make\n", "no-break space", 2),
        ("\n```yaml\nverify: make\n```\n", "Markdown fence", 2),
        ("services:\n  - ready: make\n", "needs `run`", 2),
    ],
)
def test_pasted_or_incomplete_settings_are_refused_with_their_line(tmp_path, monkeypatch, text, cause, line):
    monkeypatch.setenv("LOOPBOARD_HOME", str(tmp_path / "none"))
    (tmp_path / "loopboard.yaml").write_text(text)
    with pytest.raises(BadInput, match=cause) as error:
        read_settings(tmp_path)
    assert error.value.line == line


def test_a_value_may_hold_a_no_break_space_or_a_fence(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOPBOARD_HOME", str(tmp_path / "none"))
    (tmp_path / "loopboard.yaml").write_text("verify:\n  - grep a\xa0b c\n  - |\n    cat <<E\n    ```\n    E\n")
    assert read_settings(tmp_path).options.verify == ("grep a\xa0b c", "cat <<E\n```\nE")
