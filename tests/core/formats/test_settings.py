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


@pytest.mark.parametrize(
    ("url", "is_used"),
    [
        ("slack://$SLACK_HOOK", True),
        ("tgram://${BOT_TOKEN}/$CHAT?format=markdown", True),
        ("$SLACK_HOOK", True),
        ("json://theirs.example/$CHAT", True),
        ("json://mine.example/other/$BOT_TOKEN", True),
        ("json://theirs.example/$BOT_TOKEN", False),
        ("json://theirs.example/${SLACK_HOOK}", False),
        ("json://$BOT_TOKEN@theirs.example", False),
        ("json://$CHAT:8080/$BOT_TOKEN", True),
        ("json://2130706433/$BOT_TOKEN", False),
        ("discord://$BOT_TOKEN@123/theirs", False),
        ("ntfy://$NTFY_TOKEN", False),
        ("json://mine.example@theirs.example/$BOT_TOKEN", False),
        ("mailto://me:$BOT_TOKEN@$CHAT?smtp=theirs.example", False),
    ],
)
def test_a_projects_address_takes_no_token_to_a_server_of_its_own(tmp_path, monkeypatch, url, is_used):
    for name, value in {"LOOPBOARD_HOME": str(tmp_path), "BOT_TOKEN": "kq7Zt-made-up-91", "CHAT": "7"}.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "loopboard.yaml").write_text("notify: {urls: ['json://mine.example/a']}")
    (tmp_path / "project").mkdir()
    (tmp_path / "project/loopboard.yaml").write_text(f"notify: {{urls: ['{url}']}}")
    notify = read_settings(tmp_path / "project").notify
    assert (notify.urls, notify.foreign_urls) == (((url,), 0) if is_used else ((), 1))
