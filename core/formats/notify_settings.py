"""The `notify` setting. No message quotes an address, since it may hold a token."""

import os
import re

from msgspec import structs

from loopboard.core.formats.fields import Field
from loopboard.core.model import secrets
from loopboard.core.model.notify import ANSWERS, TOKEN, Notify

_TOPIC = re.compile(r"https?://(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:]+\])(?::\d{1,5})?(?:/[\w.~-]+)*/([A-Za-z0-9_-]+)")
_LONGEST_TOPIC = 64
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")


def read(setting: Field, below: Notify, *, is_own: bool) -> Notify:
    """`is_own` is for the user's own file. A project's `notify` leaves their topic in place unless it names one."""
    notify = _read(setting, below, is_own=is_own)
    if is_own:
        return notify
    own = {_server(url) for url in (*below.urls, below.ntfy) if url}
    urls = tuple(url for url in notify.urls if _server(url) in own or not _takes_a_token_elsewhere(url))
    return structs.replace(
        notify,
        urls=urls,
        foreign_ntfy=bool(notify.ntfy) and _server(notify.ntfy or "") not in own,
        foreign_command=notify.command not in (None, below.command),
        foreign_urls=len(notify.urls) - len(urls),
    )


def _server(url: str) -> tuple[str, str]:
    """Its scheme and its host and port. A token that goes by https must not go by http."""
    scheme, _, rest = url.partition("://")
    return scheme.lower(), re.split(r"[/?#]", rest)[0].rpartition("@")[2].lower()


def _takes_a_token_elsewhere(url: str) -> bool:
    """`slack://$HOOK` goes where the variable says. `json://example.com/$TOKEN` goes where the project says."""
    names, known = _VARIABLE.findall(url), secrets.among(os.environ)
    if TOKEN in names:  # `ntfy://$NTFY_TOKEN` would be a topic on the public server
        return True
    if not any("HOOK" in name or any(secret in os.environ.get(name, "") for secret in known) for name in names):
        return False
    start = url.partition("://")[0] if url.startswith("$") else _server(url)[1]
    host = re.sub(r":\d*$", "", start.partition("/")[0])
    return bool(_VARIABLE.sub("", host).strip(":")) or "." in url.partition("?")[2]


def _read(setting: Field, below: Notify, *, is_own: bool) -> Notify:
    if not setting.is_map:
        if any(not item.is_map and re.match(r"[\w+-]+://", item.text()) for item in setting.each()):
            raise setting.error("`notify` takes an address only under `urls`", "Write `notify: {urls: [ADDRESS]}`.")
        return Notify() if setting.is_null else Notify(setting.command(), (), below.ntfy, below.answers)
    given = setting.only(("command", "urls", "ntfy", "answers"))
    command = given["command"].command() if "command" in given else None
    urls = tuple(item.text() for item in given["urls"].each()) if "urls" in given else ()
    answers = given["answers"].boolean() if "answers" in given else None
    if answers and not is_own:
        cause = "`answers: true` lets whoever can read the topic answer your gates, so a project may not set it"
        raise given["answers"].error(cause, "Move `ntfy` and `answers` to your own settings file.")
    if "ntfy" in given:
        return Notify(command, urls, _topic(given["ntfy"], bool(answers)), bool(answers))
    if answers:
        raise given["answers"].error("`answers` needs a topic", "Add `ntfy: https://HOST/TOPIC` beside it.")
    return Notify(command, urls, below.ntfy, below.answers and answers is None)


def _topic(setting: Field, has_answers: bool) -> str:
    url = setting.text().strip().rstrip("/")
    if not (match := _TOPIC.fullmatch(url)):
        remedy = f"Write it as https://HOST/TOPIC, with letters, digits, - and _ in the topic. A token goes in {TOKEN}."
        raise setting.error("`ntfy` is not the URL of a topic", remedy)
    if len(match[1]) > (most := _LONGEST_TOPIC - len(ANSWERS) * has_answers):
        raise setting.error(f"the name of the ntfy topic is longer than {most} characters", "Shorten it.")
    return url
