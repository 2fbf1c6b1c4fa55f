"""The secrets in a file such as `.env`.

Dotenv, shell, YAML, JSON, TOML and INI all write `name = value` in much the same way, so one pattern reads them all.
That also finds a line that is commented out, whose value is no less secret.
"""

import re
from collections.abc import Iterator
from itertools import islice

from loopboard.core.formats import textfile
from loopboard.core.model import secrets

MOST = 1000  # names in one file that may be a secret's
_NAME = re.compile(r"""(?<![\w.-])(\w[\w.-]{0,100}+)["']?[^\S\n]*+(?::=|\?=|=>|[=:](?!//))[^\S\n]*+""")
_VALUE = re.compile(
    r"""(?P<quote>"{3}|'{3}|["'`])(?P<quoted>(?:\\.|(?!(?P=quote))[^\\]){0,8192}+)(?P=quote)|(?P<bare>[^\n]{0,8192})""",
    re.S,
)
# A value or a list on the following lines, as YAML and JSON allow.
_BELOW = re.compile(r"""(?:[|>][-+]?|\[)?(?P<lines>(?:\n[ \t]++(?:- )?[^\s=:#]++=*+["',]*+(?=\n|\Z)){1,100})""")
_MAY_BE_SECRET = re.compile(r"key|token|secret|pass|pw|pat|credential|auth|salt|webhook|dsn", re.I)
# After `Bearer`, or in place of a URL's user.
_BARE_TOKEN = re.compile(r"(?:\bBearer |://(?=[\w-]++@))((?=[A-Za-z_.-]*+\d)[\w.+/=-]{16,})")
_REFERENCE = re.compile(r"\$\{\w+[}:?-]|^\$\(|^\$[A-Z_]+$|^\{\{|^<%|^[\w./-]+\.(?:json|pem|key|p12)$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read(name: str, data: bytes) -> dict[str, str]:
    """Each secret with the name that the file gives it, which may be empty."""
    mark, encoding = textfile.encoding_of(data)
    text = re.sub(r"\r\n?", "\n", data[len(mark) :].decode(encoding, errors="replace"))
    found = {value: key for key, value in _pairs(text) if secrets.is_secret_setting(key, value)}
    found = dict.fromkeys(_unnamed(name, text), "") | found
    return {value: key for value, key in found.items() if len(value) >= secrets.SHORTEST and not _is_reference(value)}


def _is_reference(value: str) -> bool:
    return secrets.is_path(value) or bool(_REFERENCE.search(value))


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    """A value is searched too, since a connection string or a URL has pairs of its own."""
    for named in islice((each for each in _NAME.finditer(text) if _MAY_BE_SECRET.search(each[1])), MOST):
        name, pair = named[1], _VALUE.match(text, named.end())
        assert pair
        before = text[max(0, named.start() - 200) : named.start()].rpartition("\n")[2]
        if below := _BELOW.match(text, named.end()):
            values = re.findall(r"""[^\s"',]+""", below["lines"])
        elif pair["quote"]:
            values = [pair["quoted"], re.sub(r"\\(.)", lambda sign: _ESCAPES.get(sign[1], sign[1]), pair["quoted"])]
        elif before.endswith((";", "?", "&")):
            values = re.split(r"""[;&\s"']""", pair["bare"])[:1]
        else:  # loaders differ on whether a comment needs a space before it
            line = re.split(r"\s#", f" {pair['bare']}")[0].strip()
            values = [line, line.partition("#")[0], re.sub(r"(?:;|\s+\w+=).*", "", line)]
            if " " in line and "#" in before:
                values = values[2:] if " " not in values[2] else []  # a sentence in a comment
        for value in dict.fromkeys(values):
            default = re.fullmatch(r"\$\{\w+:?[-=](.*)\}", value)
            yield name, default[1] if default else value.strip()


def _unnamed(name: str, text: str) -> Iterator[str]:
    yield from secrets.shaped(text)
    yield from secrets.passwords_in(text)
    yield from _BARE_TOKEN.findall(text)
    if name.endswith("netrc"):
        yield from re.findall(r"""\bpassword\s+"?([^\s"]+)""", text)
    elif name.endswith("pgpass"):
        yield from re.findall(r"(?m)^(?:[^:\n]*:){4}(.+)$", text)
    elif re.fullmatch(r"[^\s=:#{\[][^\s=:]*=*", text.strip()) and not text.strip().rstrip("=").isupper():
        yield text.strip()  # the whole file is one key
