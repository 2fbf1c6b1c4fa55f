import subprocess

import pytest

from loopboard.core.model import secrets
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
