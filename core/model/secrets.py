"""What counts as a secret, and masking it. A secret is known by its name, or by its shape."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from urllib.parse import quote, unquote

from loopboard.core.model.text import inert_markdown

MASK = "********"
SHORTEST = 8  # a shorter value would turn up in ordinary text
_SHORTEST_IN_A_COMMAND = 16  # and `postgres` may well be both a password and an argument
_NAME = (
    r"(?!GIT_CONFIG_)(?:(?:\w*_)?(?:KEY|(?:DB)?PASS|PAT)"  # but not MONKEY, BYPASS or COMPAT
    r"|\w*(?:APIKEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?))(?:_?\d+)?"
)
_SECRET_WORDS = {"key", "apikey", "token", "secret", "password", "pass", "credentials", "salt", "webhook", "dsn"}
_LAST_WORDS = {"pwd", "pw", "auth", "secretkey", "privatekey", "accesskey"}
_PUBLIC_WORDS = {"public", "publishable", "site"}
_KINDS_OF_KEY = {"api", "secret", "private", "access", "auth", "master", "signing", "encryption", "license", "app"}
_LOOKUP_KEYS = {"sort", "cache", "primary", "foreign", "partition", "routing"}
_RANDOM = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[A-Za-z0-9]{12}")
_LONG_PART = re.compile(r"[A-Za-z0-9][\w+/.=-]{15,}", re.ASCII)
_PASSWORDS = re.compile(
    r"(?<![\w+])[\w+]++://[^\s/:]{0,200}+:([^\s/]{1,500})@"  # in a URL
    r"|(?<![\w.-])[\w.-]++:([^\s/]{1,500})@(?:tcp|unix)\("  # in the address that Go's MySQL driver takes
    r"|;\s?(?i:password|pwd|accountkey)=([^;\s\"']++)"  # in a connection string
)
_PATH = re.compile(r"(?:[.~]{1,2}|/[\w.@+ -]+)/.*|/[A-Za-z._-]+")
_LOOKS = re.compile(r"(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AIza)[\w-]{16,}")
_ASSIGNMENT = re.compile(rf"(?<![\w$-])({_NAME})=(['\"]?)([\w+/=.:-]{{{SHORTEST},}})\2(?![^\s;])")
_IN_A_URL = re.compile(r"(?<=://)[^\s/@]+(?=@)")
FROM_A_WORKER = "from a worker"
_LIFTED = "LOOPBOARD_GIVEN_"

# Well-known tokens, as the text that each starts with and the pattern of its rest. Searching for the start is fast.
_ALNUM = "[A-Za-z0-9]"
_SHAPES = {
    "gh": rf"[pousr]_{_ALNUM}{{20,}}",  # GitHub
    "github_pat_": r"\w{22,}",
    "glpat-": r"[\w-]{20,}",  # GitLab
    "sk-": rf"(?:(?:ant|proj|or|svcacct|admin|live|test)-[\w-]{{16,}}|{_ALNUM}{{20,}})",  # Anthropic, OpenAI
    "sk_": rf"(?:live|test)_{_ALNUM}{{16,}}",  # Stripe
    "rk_live_": rf"{_ALNUM}{{16,}}",
    "whsec_": r"[\w+/]{24,}",
    "xox": r"[abeprs]-[\w-]{16,}",  # Slack
    "xapp-": r"\d-[\w-]{16,}",
    "hooks.slack.com/services/": r"T\w+/B\w+/\w{20,}",
    "AIza": r"[\w-]{30,}",  # Google
    "GOCSPX-": r"[\w-]{24,}",
    "ya29.": r"[\w-]{30,}",
    "AKIA": r"[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
    "ASIA": r"[A-Z0-9]{16}(?![A-Za-z0-9])",
    "npm_": rf"{_ALNUM}{{36,}}",
    "pypi-Ag": r"[\w-]{40,}",
    "hf_": rf"{_ALNUM}{{34,}}",  # Hugging Face
    "dop_v1_": r"[a-f0-9]{64}",  # DigitalOcean
    "shpat_": r"[a-f0-9]{32}",  # Shopify
    "SG.": r"[\w-]{22}\.[\w-]{43}",  # SendGrid
    "tk_": r"[a-z0-9]{29}(?!\w)",  # ntfy
    "eyJ": r"[\w-]{10,400}+\.eyJ[\w-]{10,}+\.[\w-]{20,}",  # a signed JWT
    # In an agent's JSON, a key's line ends are escaped.
    "PRIVATE KEY-----": r"(?:\s|\\+[nr])++[A-Za-z0-9+/]{40}(?:[A-Za-z0-9+/=]++|(?:\s|\\+[nr])++(?=[A-Za-z0-9+/=]))*+",
}
_PATTERNS = {start: re.compile(re.escape(start) + rest, re.ASCII) for start, rest in _SHAPES.items()}
_MID_WORD = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nrt])(?<!%[0-9A-F]{2})(?<![\[;0-9]m)")  # not after an escape

_DEFAULT_WORDS = (
    "postgresql postgres mysql mariadb mongodb mongo redis rabbitmq minio elastic docker localhost local admin root "
    "guest user password passwd pass pw secret key api development dev testing test default app db my not a"
)
_PLAIN = re.compile(
    rf"^(?:(?:{'|'.join(_DEFAULT_WORDS.split())})[-_. ]?){{0,6}}(?:1|123(?:4(?:5(?:6(?:789?)?)?)?)?)?!?$"
    r"|change[-_ ]?(?:me|this|it)|replace[-_ ]?(?:me|this|with)|placeholder|^(?:your|example|dummy|todo)(?:$|[-_ ])"
    r"|[-_ ]here$|^<.*>$|^(.)\1*$|^[\w-]{0,12}x{8,}$|\.\.\.$",
    re.I,
)


def is_secret_name(name: str) -> bool:
    return bool(re.fullmatch(_NAME, name, re.I))


def is_secret_setting(name: str, value: str) -> bool:
    """The name may be in any style, such as `DB_PASSWORD`, `dbPassword` or `db.password`."""
    words = re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())
    if not words or (words[-1] == "key" and not _PUBLIC_WORDS.isdisjoint(words)):
        return False
    if words[-1] == "key" and _KINDS_OF_KEY.isdisjoint(words) and not _RANDOM.search(value):
        is_short_word = is_like_a_word(value) and len(value) < 16
        if is_short_word or not _LOOKUP_KEYS.isdisjoint(words):
            return False  # SESSION_KEY=session_id, CACHE_KEY=shop-v2
    if "://" in value and words[-1] not in ("webhook", "url", "dsn"):
        return False
    if words[-1] == "auth" and is_like_a_word(value):
        return False
    if is_secret_name("_".join(words)) or words[-1] in _LAST_WORDS:
        return True
    if _SECRET_WORDS.isdisjoint([*words, words[-1].removesuffix("s")]) or words[-1] in ("id", "name", "arn"):
        return False
    # SECRET_KEY_BASE and TOKEN_PROD hold a secret. TOKEN_URL and PASSWORD_HASHER do not.
    return bool(_RANDOM.search(value)) and ("://" not in value or not {"webhook", "dsn"}.isdisjoint(words))


def is_path(value: str) -> bool:
    """One key in 64 starts with a slash, since that is a digit of base64."""
    is_base64 = re.fullmatch(r"[A-Za-z0-9+/]{20,}=*", value) and _RANDOM.search(value)
    return bool(_PATH.fullmatch(value)) and not is_base64


def is_plain(value: str) -> bool:
    """A default or a placeholder, which keeps nobody out."""
    return bool(_PLAIN.search(value)) and not shaped(value)


def is_like_a_word(value: str) -> bool:
    """Such a password may also be the name of the project, or of something in it."""
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z_. -]{0,39}", value))


def passwords_in(text: str) -> list[str]:
    """Those that are a part of an address."""
    return [match[match.lastindex or 0] for match in _PASSWORDS.finditer(text)]


def among(env: Mapping[str, str]) -> dict[str, str]:
    """Each secret with its variable's name, longest first, so that one that holds another goes whole."""
    named = [(value, name) for name, value in env.items() if _is_secret_variable(name, value)]
    named += [(password, "") for value in env.values() for password in passwords_in(value)]
    found = (pair for pair in reversed(named) if len(pair[0]) >= SHORTEST and not is_path(pair[0]))
    return dict(sorted(found, key=lambda pair: -len(pair[0])))


def _is_secret_variable(name: str, value: str) -> bool:
    if name == "PWD" or name.startswith("GIT_CONFIG_"):
        return False
    return is_secret_name(name) or is_secret_setting(name, value) or bool(_LOOKS.fullmatch(value))


def shaped(text: str) -> list[str]:
    """The parts of the text that have the shape of a well-known token."""
    matches = (match for start, pattern in _PATTERNS.items() if start in text for match in pattern.finditer(text))
    return list(dict.fromkeys(match[0] for match in matches if not _MID_WORD.match(text, match.start())))


def spellings(value: str) -> list[str]:
    """As it is, and as JSON, a URL or Markdown has it. It is also known by each long line, and by each random part.

    So the key in `Bearer KEY`, in a list, or before a stray comma is found alone.
    """
    in_json = [json.dumps(value, ensure_ascii=only_ascii)[1:-1] for only_ascii in (False, True)]
    lines = [line.strip() for line in value.splitlines() if len(line.strip()) >= 32 and "-----" not in line]
    parts = [part for part in _LONG_PART.findall(value) if _RANDOM.search(part)]
    found = (
        value,
        value.strip(),
        *in_json,
        quote(value, safe="", errors="replace"),
        unquote(value),
        inert_markdown(f" {value}")[1:],
        *lines,
        *parts,
    )
    return [each for each in dict.fromkeys(found) if len(each) >= SHORTEST]


def found_in(text: str, secrets: Iterable[str]) -> list[str]:
    """Those secrets that the text holds, and all that has a token's shape. The longest is first."""
    return sorted({*(secret for secret in secrets if secret in text), *shaped(text)}, key=len, reverse=True)


def cover_shortened(text: str, secrets: Iterable[str], cover: Callable[[str], str]) -> str:
    """Replace a secret's start before an ellipsis, and its end after one. pytest cuts a long value so, and so do we."""
    for secret in secrets if "..." in text or "…" in text else ():
        if secret[:SHORTEST] in text:
            text = _cover_start(text, secret, cover)
        if secret[-SHORTEST:] in text:
            text = _cover_start(text[::-1], secret[::-1], cover)[::-1]
    return text


def _cover_start(text: str, secret: str, cover: Callable[[str], str]) -> str:
    first, *others = text.split(secret[:SHORTEST])
    pieces = [first]
    for piece in (secret[:SHORTEST] + other for other in others):
        cut = re.search(r"\.\.\.|…", piece[: len(secret) + 2])
        if cut and cut.start() >= SHORTEST and secret.startswith(piece[: cut.start()]):
            pieces.append(cover(piece[: cut.start()]) + piece[cut.start() :])
        else:
            pieces.append(piece)
    return "".join(pieces)


def mask(text: str, secrets: Iterable[str], *, but: Collection[str] = ()) -> str:
    secrets = [secret for secret in secrets if not any(secret in kept for kept in but)]
    for secret in found_in(text, secrets):
        if secret not in but:
            text = text.replace(secret, MASK)
    return cover_shortened(text, secrets, lambda part: MASK)


def mask_command(command: str, secrets: Iterable[str]) -> str:
    """For showing it. The result cannot be run."""
    return _IN_A_URL.sub(MASK, mask(command, secrets))


class Secrets(Collection[str]):
    """Every spelling of the secrets that are known so far. One that has been replaced stays known.

    All are masked in a program's output. Only the `private` ones are masked in other text, since a password such as
    `postgres` must not take that word out of a task. Of those, only the `users` are kept out of commits.
    """

    def __init__(
        self,
        env: Mapping[str, str],
        read_files: Callable[[], Mapping[str, str]] = dict,
        is_published: Callable[[str], bool] | None = None,
    ) -> None:
        """`read_files` gives the values in secret files that have changed, each with where it is from."""
        self._private: dict[str, str] = {}
        self._has_read = False
        self._plain: dict[str, str] = {}
        self._new = {value: f"${name}" if name else "a URL in the environment" for value, name in among(env).items()}
        self._read_files, self._is_published = read_files, is_published or (lambda value: False)

    @property
    def private(self) -> dict[str, str]:
        """Each with where it is from."""
        return self._private if self._has_read else self.refresh()._private

    @property
    def users(self) -> dict[str, str]:
        """Without those that a worker came up with, which may be test data."""
        return {value: place for value, place in self.private.items() if place != FROM_A_WORKER}

    def learn(self, values: Iterable[str], place: str) -> None:
        """From the next `refresh` on. What only has a token's shape does not become the user's by being quoted."""
        self._new |= {value: place for value in values if shaped(value) != [value]}

    def refresh(self) -> "Secrets":
        given, self._new, self._has_read = self._new, {}, True
        for value, place in {**given, **self._read_files()}.items():
            if not (is_plain(value) or (is_like_a_word(value) and self._is_published(value))):
                self._private = dict.fromkeys(spellings(value), place) | self._private
            elif value in given:
                self._plain[value] = place
        return self

    def mask(self, text: str, *, but: Collection[str] = ()) -> str:
        return mask(text, self.private, but=but)

    def __iter__(self) -> Iterator[str]:
        return iter(self.private | self._plain)

    def __len__(self) -> int:
        return len(self.private | self._plain)

    def __contains__(self, value: object) -> bool:
        return value in self.private or value in self._plain


def by_name(command: str, secrets: Mapping[str, str]) -> str:
    """The same shell command, with each secret read from its variable when it runs."""
    for secret, name in secrets.items():
        while name.isidentifier() and len(secret) >= _SHORTEST_IN_A_COMMAND and (at := command.find(secret)) >= 0:
            quote = _open_quote(command[:at])
            command = f'{command[:at]}{quote}"${name}"{quote}{command[at + len(secret) :]}'
    return command


def lift(command: str) -> tuple[str, dict[str, str]]:
    """The command without the keys that it assigns, as in `API_KEY=sk-… cli`, and the variables that now hold them."""
    lifted: dict[str, str] = {}

    def refer(match: re.Match[str]) -> str:
        if match[3].startswith("/") or _open_quote(command[: match.start()]):
            return match[0]
        name = f"{_LIFTED}{len(lifted) + 1}_{match[1]}"
        lifted[name] = match[3]
        return f'{match[1]}="${{{name}?is not kept: resume with the first command}}"'

    return _ASSIGNMENT.sub(refer, command), lifted


def _open_quote(start: str) -> str:
    rest = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(['"]).*""", lambda match: match[1] or "", start, flags=re.S)
    return rest[-1] if rest.endswith(("'", '"')) else ""
