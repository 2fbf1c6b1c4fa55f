"""The settings that say who works, and at what price: `roles`, `units`, `agents` and `prices`."""

import re

from loopboard.core.formats.fields import Field
from loopboard.core.model import patterns
from loopboard.core.model.facts import Role
from loopboard.core.model.options import CrewOptions, Declaration, Price
from loopboard.core.model.text import one_line

_PATTERNS = ("limit", "outage", "login", "overflow")


def names(setting: Field) -> str:
    """A list, spelt as its flag would be."""
    return ",".join(item.text() for item in setting.each()) or setting.text()


def roles(setting: Field) -> dict[str, CrewOptions]:
    return {role: _crew_options(field) for role, field in setting.only([role.value for role in Role]).items()}


def units(setting: Field) -> dict[str, CrewOptions]:
    return {unit: _crew_options(field) for unit, field in setting.keys().items()}


def agents(setting: Field) -> dict[str, Declaration]:
    return {name: _declaration(field) for name, field in setting.keys().items()}


def prices(setting: Field) -> dict[str, Price]:
    return {model: _price(field) for model, field in setting.keys().items()}


def _crew_options(setting: Field) -> CrewOptions:
    if not setting.is_map:
        return CrewOptions(names(setting))
    given = setting.only(("agent", "model", "retry-model"))
    read = {key: field.text() if key == "model" else names(field) for key, field in given.items()}
    return CrewOptions(read.get("agent"), read.get("model"), read.get("retry-model"))


def _declaration(setting: Field) -> Declaration:
    if not re.fullmatch(r"[^\W_][\w.-]{0,39}", setting.name):
        raise setting.error(f"`{one_line(setting.name)}` cannot name an agent", "Use letters, digits and hyphens.")
    if not setting.is_map:
        return Declaration(setting.command())
    given = setting.only(("command", "acp", "read-only", "keys", *_PATTERNS))
    if "acp" in given and (extra := given.keys() & {"command", *_PATTERNS}):
        raise given[min(extra)].error(f"`{min(extra)}` does not go with `acp`", "Take one of them out.")
    if not given.keys() & {"command", "acp"}:
        remedy = "Give the shell command that starts it, under `acp` if it speaks the Agent Client Protocol."
        raise setting.error(f"the agent `{setting.name}` has no `command`", remedy)
    limit, outage, login, overflow = (_pattern(given[key]) if key in given else None for key in _PATTERNS)
    command = given["acp" if "acp" in given else "command"].command()
    read_only = given["read-only"].command() if "read-only" in given else None
    keys = tuple(item.text() for item in given["keys"].each()) if "keys" in given else ()
    return Declaration(command, read_only, keys, limit, outage, login, overflow, "acp" in given)


def _pattern(setting: Field) -> str:
    pattern = setting.text()
    try:
        patterns.require_valid(pattern)
        if next(patterns.matches(pattern, ""), None):
            raise setting.error(f"`{setting.name}` matches any text", "Write words that only this failure prints.")
    except patterns.Unusable as reason:
        remedy = "Put a backslash before brackets, and the whole in single quotes."
        raise setting.error(f"`{setting.name}` {reason}", remedy) from None
    return pattern


def _price(setting: Field) -> Price:
    given = setting.only(("input", "output", "cache-read", "cache-write"))
    if missing := [key for key in ("input", "output") if key not in given]:
        cause = f"the price of `{one_line(setting.name)}` has no `{missing[0]}`"
        raise setting.error(cause, "Give US dollars for a million tokens, as in `{input: 3, output: 15}`.")
    usd = {key: field.amount(free=True) for key, field in given.items()}
    return Price(usd["input"], usd["output"], *(usd.get(key, usd["input"]) for key in ("cache-read", "cache-write")))
