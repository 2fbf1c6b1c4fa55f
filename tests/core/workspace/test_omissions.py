"""Which new files stay out of commits."""

import pytest

from loopboard.core.model.facts import Omission
from loopboard.core.workspace import omissions

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n"


def omitted(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return omissions.of_new(root, next(iter(files)))


@pytest.mark.parametrize(
    ("path", "text", "is_secret"),
    [
        *((name, "", True) for name in (".env", "web/.env.production", "prod.ENV", "id_rsa", "a/secrets.yml")),
        *((name, "", False) for name in (".env.example", ".env.local.dist", "id_rsa.pub", "environment.py")),
        ("deploy", KEY, True),
        ("server.pem", f"Bag Attributes\n{KEY}", True),
        ("server.pem", "-----BEGIN CERTIFICATE-----\n", False),
        ("parse.py", f"HEADER = {KEY!r}", False),
        ("account.json", f'{{"private_key": "{KEY.strip()}"}}', True),
        (".npmrc", "//example.test/:_authToken=made-up", True),
        (".npmrc", "//example.test/:_authToken=${TOKEN}", False),
    ],
)
def test_a_secret_is_known_by_its_name_or_its_start(tmp_path, path, text, is_secret):
    assert omitted(tmp_path, {path: text}) == ((path, Omission.SECRET) if is_secret else None)


@pytest.mark.parametrize(
    ("paths", "folder"),
    [
        (["web/node_modules/a/node_modules/b.js"], "web/node_modules"),
        (["py/lib/a.py", "py/pyvenv.cfg"], "py"),
        (["vendor/a/a.go", "vendor/modules.txt"], "vendor"),
        (["vendor/model.py"], None),
        (["src/venv/create.py"], None),
    ],
)
def test_a_folder_of_dependencies_is_known_by_its_name_or_its_contents(tmp_path, paths, folder):
    assert omitted(tmp_path, dict.fromkeys(paths, "")) == (folder and (folder, Omission.DEPENDENCIES))


@pytest.mark.parametrize(("extra", "found"), [(0, None), (1, ("dump", Omission.LARGE))])
def test_a_file_is_large_above_the_limit(tmp_path, extra, found):
    with (tmp_path / "dump").open("w") as file:
        file.truncate(omissions.LARGEST + extra)
    assert omissions.of_new(tmp_path, "dump") == found
