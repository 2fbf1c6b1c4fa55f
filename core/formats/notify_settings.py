"""The `notify` setting. No message quotes an address, since it may hold a token."""

import re

from loopboard.core.formats.fields import Field
from loopboard.core.model.notify import ANSWERS, TOKEN, Notify

_TOPIC = re.compile(r"https?://(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:]+\])(?::\d{1,5})?(?:/[\w.~-]+)*/([A-Za-z0-9_-]+)")
_LONGEST_TOPIC = 64


def read(setting: Field, below: Notify, *, is_own: bool) -> Notify:
    """`is_own` is for the user's own file. A project's `notify` leaves their topic in place unless it names one."""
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


def names_a_topic(setting: Field) -> bool:
    return setting.is_map and "ntfy" in setting.keys()  # noqa: SIM118


def _topic(setting: Field, has_answers: bool) -> str:
    url = setting.text().strip().rstrip("/")
    if not (match := _TOPIC.fullmatch(url)):
        remedy = f"Write it as https://HOST/TOPIC, with letters, digits, - and _ in the topic. A token goes in {TOKEN}."
        raise setting.error("`ntfy` is not the URL of a topic", remedy)
    if len(match[1]) > (most := _LONGEST_TOPIC - len(ANSWERS) * has_answers):
        raise setting.error(f"the name of the ntfy topic is longer than {most} characters", "Shorten it.")
    return url
