import json
import subprocess
from urllib.parse import quote

import pytest

from loopboard.core.model import secrets
from loopboard.core.model.text import inert_markdown
from loopboard.core.store import logs

KEY = "sk-test-0123456789abcdef"


def test_a_secret_is_known_by_its_variables_name():
    env = {"A_API_KEY": KEY, "GH_TOKEN": "short", "TOKENIZERS_PARALLELISM": "sometimes", "SSH_KEY": "/home/me/id_rsa"}
    assert secrets.among(env) == {KEY: "A_API_KEY"}
    env = {
        "DB": "postgres://me:hunter2hunter2@db/x",
        "API_KEY_2": "12345678",
        "X": KEY,
        "GIT_CONFIG_KEY_0": "user.name",
    }
    assert set(secrets.among(env)) == {"hunter2hunter2", "12345678", KEY}


@pytest.mark.parametrize(
    ("name", "around"),
    [
        *((name, "{}") for name in ("SECRET_KEY_BASE", "MYSQL_PWD", "GITHUBTOKEN", "npm_config__authToken")),
        *(("A_TOKEN", around) for around in ("{}\r\n", '"{}"', "/{}/aB+c")),
        ("DB", "Server=db;Password={};Encrypt=true"),
    ],
)
def test_the_environment_is_read_by_the_rules_of_a_secret_file(name, around):
    value = "kq7Zt4madeUp91xB"
    known = secrets.Secrets({name: around.format(value), "PWD": "/shop2024", "OLD_PWD": "/workspace"})
    assert value not in known.mask(f"a {value}/aB+c") and known.mask("/shop2024 /workspace") == "/shop2024 /workspace"


def test_what_is_left_of_a_secret_that_pytest_has_shortened_is_masked(tmp_path):
    known = secrets.Secrets({"A_TOKEN": "kq7Zt4madeUp91xBvX40pMadeUp27aBc", "A_SECRET": "https://example.com/91xB"})
    (log := tmp_path / "log").write_text(text := "assert 'kq7Zt4madeUp...0pMadeUp27aBc' == 'https://example.com/a'")
    logs.redact(log, known)
    assert known.mask(text) == "assert '********...********' == 'https://example.com/a'"
    assert log.read_text() == f"assert '{'*' * 12}...{'*' * 13}' == 'https://example.com/a'"


@pytest.mark.parametrize(
    "command",
    [f"echo {KEY}", f"echo 'a {KEY} b'", f'echo "it\'s {KEY}x" {KEY}', f"echo \\' 'a' {KEY}", f"sh -c 'echo {KEY}'"],
)
def test_a_command_that_names_its_secret_does_the_same(command):
    stored = secrets.by_name(command, {KEY: "A_KEY"})
    outputs = [subprocess.check_output(["/bin/sh", "-c", each], env={"A_KEY": KEY}) for each in (command, stored)]
    assert KEY not in stored and outputs[0] == outputs[1]


def test_a_key_that_a_command_assigns_is_lifted_out_of_it():
    stored, env = secrets.lift(f"MODE=productive MY_API_KEY='{KEY}' sh -c 'echo $MY_API_KEY $MODE'")
    assert KEY not in stored
    assert subprocess.check_output(["/bin/sh", "-c", stored], env=env, text=True) == f"{KEY} productive\n"


def test_a_secret_that_spans_two_chunks_of_a_log_is_redacted(tmp_path):
    log = tmp_path / "log"
    log.write_text("x" * (2**18 - 5) + f"{KEY}!")
    logs.redact(log, [KEY])
    assert log.read_text().endswith("x" + "*" * len(KEY) + "!")


RANDOM = "madeUp0123" * 4
TOKENS = [f"ghp_{RANDOM}", f"github_pat_{RANDOM}", f"sk-ant-api03-{RANDOM}", f"sk_live_{RANDOM}", f"xoxb-12-{RANDOM}"]
TOKENS += ["AKIA" + "MADEUP01" * 2, f"AIza{RANDOM}", f"npm_{RANDOM}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"]


@pytest.mark.parametrize("around", ["{}", "a={};", '"line\\n{}"', "\x1b[31m{}\x1b[0m", "https://x:{}@host", "a%3D{}"])
def test_a_token_is_known_by_its_shape(around):
    assert {secrets.mask(around.format(token), []) for token in TOKENS} == {around.format(secrets.MASK)}


def test_ordinary_text_has_no_tokens_shape():
    text = f"task-{RANDOM} .sk-fading-circle-bounce-delay npm_config_registry ghp_short {'0a' * 32} sk_test_helpers"
    assert secrets.shaped(text) == []


@pytest.mark.parametrize("line_end", ["\n", "\\n"])
def test_a_private_key_is_overwritten_in_a_log_and_its_lines_stay(tmp_path, line_end):
    text = line_end.join(["-----BEGIN RSA PRIVATE " + "KEY-----", RANDOM * 2, RANDOM, "-----END RSA PRIVATE KEY-----"])
    (log := tmp_path / "log").write_text(text)
    logs.redact(log, [])
    after = log.read_text()
    assert "madeUp" not in after and (len(after), after.count("\n")) == (len(text), text.count("\n"))


@pytest.mark.parametrize("before_the_end", [3, 30, -8192 + 30])
def test_a_token_that_spans_two_chunks_of_a_log_is_overwritten_whole(tmp_path, before_the_end):
    (log := tmp_path / "log").write_text(" " * (2**18 - before_the_end) + TOKENS[0] + " " * 9000)
    logs.redact(log, [])
    assert log.read_text().strip() == "*" * len(TOKENS[0])


def test_a_secret_is_masked_in_each_spelling_and_where_a_text_was_cut():
    value = 'pä"ss/w0rd-91@made&up'
    known = secrets.Secrets({"DB_PASSWORD": value})
    for text in (value, json.dumps(value)[1:-1], quote(value, safe=""), inert_markdown(value)):
        assert known.mask(f"a {text} b") == "a ******** b"
    assert known.mask(f"Use {value[:12]}…") == "Use ********…" and known.mask(value, but=[value]) == value


@pytest.mark.parametrize(
    "value",
    ["postgres", "Password123", "dev-secret-key", "changeme!", "your-api-key-here", "<api-key>", "x" * 20, "shopfront"],
)
def test_a_default_is_masked_only_in_output(value):
    known = secrets.Secrets({"A_TOKEN": value, "B_TOKEN": "correcthorse"}, is_published="shopfront".__eq__)
    assert list(known.private) == ["correcthorse"] and value in known
