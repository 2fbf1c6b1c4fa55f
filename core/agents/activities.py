"""The lines of activity that every agent's events become."""

from collections.abc import Mapping

from loopboard.core.agents.events import Json, text
from loopboard.core.model.activity import Activity, Verb
from loopboard.core.model.text import one_line

Tools = Mapping[str, tuple[Verb, str]]  # for each tool: what it does, and the argument that says to what


def said(message: str, at: float | None) -> list[Activity]:
    return [Activity(Verb.SAID, line, at) for line in message.split("\n") if line.strip()]


def used(tools: Tools, name: str, given: Json, at: float | None) -> Activity:
    if name not in tools:
        return Activity(Verb.USED, one_line(f"{name} {_first(given, 'description', 'url', 'query')}"), at)
    verb, key = tools[name]
    subject = one_line(text(given, key), 500)
    if verb is Verb.EDITED:
        added, removed = _first(given, "new_string", "newString", "content"), _first(given, "old_string", "oldString")
        subject += f"  +{len(added.splitlines())} -{len(removed.splitlines())}"
    return Activity(verb, subject, at)


def failed(output: str, at: float | None, exit_code: int = 0) -> Activity:
    """The first line says what went wrong, and a test runner's last line has its total."""
    first, _, rest = (f"Exit code {exit_code}\n{output}" if exit_code else output).strip().partition("\n")
    last = rest.rpartition("\n")[2]
    return Activity(Verb.FAILED, one_line(f"{first}: {last}" if last else first) or "the tool failed", at)


def _first(given: Json, *keys: str) -> str:
    return next(filter(None, (text(given, key) for key in keys)), "")
