"""The command that would start a run again, as the user gave it."""

import os
from collections.abc import Iterator

from loopboard.core.formats import SOURCE_KINDS
from loopboard.core.model.contract import Contract

_VALUES = (
    *(
        "goal",
        "name",
        "target",
        "verify",
        "assets",
        "agent",
        "agent_cmd",
        "agent_acp",
        "allow_tool",
        "commit_subject",
        "model",
        "retry_model",
        "hold",
        "merge",
    ),
    *("base", "plan", "personas", "targeted", "every", "owns", "lanes", "wrap", "junit", "hidden"),
    *("out", "issue", "poll"),
)
# Each switch, and its opposite where it has one.
_SWITCHES = {
    **dict.fromkeys(("no_assets", "withhold_key", "optional", "judge_all", "read_only", "quick", "on_change")),
    **dict.fromkeys(("no_build", "yes", "open_pr", "follow_pr")),
    **{name: f"no-{name}" for name in ("commit", "critic", "review", "sandbox")},
    "allow_failing": "no-allow-failing",
    "worktree": "in-place",
    "write": "report-only",
}


def again(contract: Contract) -> tuple[str, ...]:
    """Its arguments, for the project's root."""
    verb = SOURCE_KINDS[contract.options.format].command if contract.options.format else "run"
    paths = (os.path.relpath(path, contract.origin) for path in contract.options.paths)
    idea = [as_argument(contract.options.idea)] if contract.options.idea and not contract.options.issue else []
    return (verb, *idea, *(f"./{path}" if path.startswith("-") else path for path in paths), *_flags(contract))


def as_argument(text: str) -> str:
    """A space keeps it from being taken for an option."""
    return f" {text}" if text.startswith("-") else text


def _flags(contract: Contract) -> Iterator[str]:
    options = contract.options
    values = {name: getattr(options, name) for name in _VALUES} | options.limits.stated()
    if not (options.paths or options.target) and contract.origin_target != contract.origin:
        values["target"] = contract.origin_target  # it was the folder that the user stood in
    for name, value in values.items():
        unit = "s" * (name in ("every", "poll") or name.endswith(("duration", "timeout")))
        for each in value if isinstance(value, tuple) else [value] * (value is not None):
            text = f"{each:f}".rstrip("0").rstrip(".") if isinstance(each, float) else each
            yield f"--{name.replace('_', '-')}={text}{unit}"
    for name, opposite in _SWITCHES.items():
        if getattr(options, name):
            yield f"--{name.replace('_', '-')}"
        elif getattr(options, name) is False and opposite:
            yield f"--{opposite}"
