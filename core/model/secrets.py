"""Keeping keys out of what is stored. They are known by their variable's name, or by their look."""

import re
from collections.abc import Iterable, Mapping

_NAME = r"(?!GIT_CONFIG_)(?:\w*_)?(?:API_?KEY|KEY|TOKEN|SECRET|(?:PG)?PASSWORD|PASSWD|PASS|PAT|CREDENTIALS?)(?:_?\d+)?"
_LOOKS = re.compile(r"(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AIza)[\w-]{16,}")
_SHORTEST = 8  # a shorter value would turn up in ordinary text
_SHORTEST_IN_A_COMMAND = 16  # and `postgres` may well be both a password and an argument
_ASSIGNMENT = re.compile(rf"(?<![\w$-])({_NAME})=(['\"]?)([\w+/=.:-]{{{_SHORTEST},}})\2(?![^\s;])")
_IN_A_URL = re.compile(r"(?<=://)[^\s/@]+(?=@)")
_LIFTED = "LOOPBOARD_GIVEN_"


def among(env: Mapping[str, str]) -> dict[str, str]:
    """Each secret with its variable's name, longest first, so that one that holds another goes whole."""
    named = [(value, name) for name, value in env.items() if re.fullmatch(_NAME, name, re.I) or _LOOKS.fullmatch(value)]
    named += [(url[1], "") for value in env.values() if (url := re.match(r"[\w+]+://[^\s/:@]*:([^\s/@]+)@", value))]
    found = (pair for pair in reversed(named) if len(pair[0]) >= _SHORTEST and not pair[0].startswith(("/", "~/")))
    return dict(sorted(found, key=lambda pair: -len(pair[0])))


def mask(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "********")
    return text


def mask_command(command: str, secrets: Iterable[str]) -> str:
    """For showing it. The result cannot be run."""
    return _IN_A_URL.sub("********", mask(command, secrets))


def by_name(command: str, secrets: Mapping[str, str]) -> str:
    """The same shell command, with each secret read from its variable when it runs."""
    for secret, name in secrets.items():
        while name and len(secret) >= _SHORTEST_IN_A_COMMAND and (at := command.find(secret)) >= 0:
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
