"""Secret files, as people write them. Every secret here is made up."""

import os
import time

import pytest

from loopboard.core.formats import secret_file
from loopboard.core.model.secrets import Secrets
from loopboard.core.workspace.secret_files import SecretFiles

VALUE = "kq7Zt4madeUp91x"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "A=1\nAPI_TOKEN=@\nB=2"),
        (".env", "export  API_TOKEN = @   # production\n"),
        (".env", "API_TOKEN='@' # it's mine\n"),
        (".env", 'NAME="it\'s"\n  api_token="@"\n'),
        (".env", "API_TOKEN=`@`\n"),
        (".env", "# OLD_TOKEN=@\n"),
        (".env", "EMPTY_TOKEN=\nDB_PWD=@\n"),
        (".env", "SECRET_KEY_BASE=@\n"),
        (".env", "TOKEN_PROD: @\n"),
        (".env", "API_TOKEN=${API_TOKEN:-@}\n"),
        (".env", "DATABASE_URL=postgres://me:@AT".replace("AT", "\0") + "db/shop\n"),
        (".env", 'DB="Server=db;Password=@;Encrypt=true"\n'),
        (".env", "FEED=https://example.com/a?access_token=@&b=1\n"),
        (".envrc", "export A=1 API_TOKEN=@ B=2\n"),
        ("secrets.yaml", "db:\n  - dbPassword: @\n"),
        ("credentials.json", '{"user":"me","client_secret":"@","n":1}'),
        ("credentials", "[default]\naws_secret_access_key = @\n"),
        (".npmrc", "//registry.example.com/:_authToken=@\n"),
        (".netrc", "machine example.com login me password @\n"),
        (".pgpass", "db:5432:*:me:@\n"),
        ("master.key", "@\n"),
        (".env", "GITHUBTOKEN=@\n"),
        (".env", "2FA_SECRET\xa0=\xa0@\n"),
        (".env", "API_KEYS=@\n"),
        (".env", "DB=me:@\0tcp(db:3306)/shop\n"),
        (".env", "DB=postgres://me\0example.com:@\0db/shop\n"),
        ("secrets.toml", 'token = """\n@\n"""\n'),
        ("secrets.yaml", "token: >-\n  @\n"),
        ("secrets.yaml", "api_keys:\n  - first\n  - '@'\n"),
        ("secrets.json", '{"token":\n  "@",\n  "n": 1}'),
    ],
)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_each_way_of_writing_a_secret_is_read(name, text, encoding, line_end):
    text = text.replace("@", VALUE).replace("\0", "@").replace("\n", line_end)
    assert VALUE in secret_file.read(name, text.encode(encoding))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('DB_PASSWORD="two words # and \\"more\\""', 'two words # and "more"'),
        ("DB_PASSWORD=pa$$w0rd#91x", "pa$$w0rd#91x"),
        ("DB_PASSWORD=correct horse battery", "correct horse battery"),
        ('SIGNING_KEY="first-line-91\nsecond-line-27"', "first-line-91\nsecond-line-27"),
        ('SIGNING_KEY="first-line-91\\nsecond-line-27"', "first-line-91\nsecond-line-27"),
        ("MAILGUN_KEY=madeUpOfLettersAlone", "madeUpOfLettersAlone"),
        ("DB_PASSWORD=/made!up91", "/made!up91"),
        ("AWS_SECRET_ACCESS_KEY=/kq7Zt4madeUp91x/vX40pMadeUp27+aB", "/kq7Zt4madeUp91x/vX40pMadeUp27+aB"),
    ],
)
def test_a_value_is_read_whole(text, value):
    assert value in secret_file.read(".env", text.encode())


@pytest.mark.parametrize(
    "text",
    [
        *("A_TOKEN=“{}”", 'A_TOKEN="{}', 'A_TOKEN="{}\nB="c"', "A_TOKEN={},", "A_TOKEN={} // live", "A_KEYS=a,{},b"),
        *("APP_KEY=base64:{}", 'HEADER="Bearer {}"', "REPO=https://{}@example.com/a", "db: {{password: {}}}"),
    ],
)
def test_a_key_is_masked_without_what_stands_around_it(text):
    key = f"{VALUE}aB"
    known = Secrets({}, lambda: secret_file.read(".env", text.format(key).encode()))
    assert known.mask(f"401 for {key}") == "401 for ********"


def test_ordinary_settings_are_no_secrets():
    text = f"""
        NODE_ENV=production
        # Password: required for the staging database
        # Get a token: https://example.com/settings/tokens
        TOKEN_URL=https://example.com/oauth2/token
        TOKEN_EXPIRY=86400000
        PASSWORD_HASHER=argon2id-default
        SORT_KEY=created_at
        CACHE_KEY=shop-cache-v2
        BYPASS=everything
        TLS_KEY=/Users/me/certs/shop
        REPO=ssh://continuous-delivery@example.com/shop
        secret:
          name: shop-database
        API_KEY_ID={VALUE}
        STRIPE_PUBLISHABLE_KEY={VALUE}
        SSH_KEY=~/.ssh/id_ed25519
        GOOGLE_APPLICATION_CREDENTIALS=service-account.json
        API_TOKEN=${{OTHER_TOKEN}}
        API_SECRET=$(pass show shop/api)
        REQUIRE_AUTH=disabled
        DB_PASSWORD=short # ask the team for it
        API_KEY= # filled in by the setup script
    """
    assert secret_file.read(".env", text.encode()) == {}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("android/gradle.properties", "org.gradle.jvmargs=-Xmx2048m\nsigning.password=@\n"),
        ("Api/appsettings.Development.json", '{"ConnectionStrings": {"Db": "Server=db;Password=@;Encrypt=true"}}'),
        ("src/main/resources/application-local.yml", "spring:\n  datasource:\n    password: @\n"),
        ("mise.local.toml", '[env]\nAPI_TOKEN = "@"\n'),
    ],
)
def test_a_developers_own_settings_are_secret_files(tmp_path, path, text):
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text(text.replace("@", VALUE))
    [(name, data)] = SecretFiles(tmp_path).changed(time.time_ns())
    assert list(secret_file.read(name, data)) == [VALUE]


def test_files_are_found_in_subfolders_and_read_again_once_they_change(tmp_path):
    wanted = [".env", "apps/web/.env.local", "deploy/prod.env", "secrets/db_password.txt", ".envrc"]
    others = [".env.example", "node_modules/a/.env", "env/pyvenv.cfg", "env/lib/.env", "secrets/load.py", "a-local.c"]
    for path in wanted + others:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text("A=1")
    os.mkfifo(tmp_path / "apps/.env")
    files, later = SecretFiles(tmp_path), time.time_ns() + 10**9
    assert {path for path, _ in files.changed(time.time_ns() - 10**9)} == set(wanted)
    (tmp_path / "apps/web/.env.test").write_text("A=2")
    assert dict(files.changed(later))["apps/web/.env.test"] == b"A=2"
    (tmp_path / ".env").write_text("A=33")
    assert list(files.changed(later)) == [(".env", b"A=33")]
