"""`loopboard.yaml` at the project's root, over the user's own settings file."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from loopboard.core.formats import crew_settings, fields, notify_settings, textfile
from loopboard.core.formats.fields import Field
from loopboard.core.model.errors import BadInput
from loopboard.core.model.notify import Notify
from loopboard.core.model.options import MOST_LANES, Limits, Options, Service
from loopboard.core.model.text import one_line, suggestion

NAME = "loopboard.yaml"
MOST_SERVICES = 16
# In the indentation, after a dash, or beside the colon of a key.
_NO_BREAK_SPACE = re.compile(r" *+(?:- ++)*+(?:-|[\w-]++ *+:?)?[\xa0\u202f\u2007](?:(?<![\w].)|\s*:)")


def _commands(setting: Field) -> tuple[str, ...]:
    return tuple(item.command() for item in setting.each())


def _paths(setting: Field) -> tuple[str, ...]:
    return tuple(item.text() for item in setting.each())


def _services(setting: Field) -> tuple[Service, ...]:
    if len(items := setting.each()) > MOST_SERVICES:
        raise setting.error(f"there are more than the limit of {MOST_SERVICES} services", "Start some from one script.")
    found = []
    for item in items:
        keys = item.only(("run", "ready")) if item.is_map else {"run": item}
        if "run" not in keys:
            raise item.error("a service needs `run`", "Write it as `- run: npm run dev`, with `ready:` under that.")
        found.append(Service(keys["run"].command(), keys["ready"].command() if "ready" in keys else None))
    return tuple(found)


_LIMITS: dict[str, Callable[[Field], Any]] = {
    **dict.fromkeys(("max-ticks", "max-files", "check-in", "max-attempts"), Field.integer),
    **dict.fromkeys(("max-duration", "tick-timeout", "idle-timeout", "check-timeout"), Field.duration),
    **dict.fromkeys(("max-cost", "max-tick-cost"), Field.amount),
}
_OPTIONS: dict[str, Callable[[Field], Any]] = {
    **dict.fromkeys(("model", "commit-subject", "target", "base", "plan", "prompts", "hidden"), Field.text),
    **dict.fromkeys(("agent", "retry-model", "personas"), crew_settings.names),
    **dict.fromkeys(("no-assets", "commit", "worktree", "critic", "optional", "withhold-key"), Field.boolean),
    **dict.fromkeys(("write", "judge-all", "read-only", "quick", "review", "on-change", "sandbox"), Field.boolean),
    **dict.fromkeys(("verify", "setup", "hold"), _commands),
    **dict.fromkeys(("assets", "copy", "owns", "writable", "junit", "allow-tool"), _paths),
    **dict.fromkeys(("agent-cmd", "agent-acp", "targeted", "wrap"), Field.command),
    **dict.fromkeys(("allow-failing", "follow-pr"), Field.boolean),
    "services": _services,
    **dict.fromkeys(("every", "poll"), Field.duration),
    "lanes": lambda setting: setting.integer(MOST_LANES),
    "roles": crew_settings.roles,
    "units": crew_settings.units,
    "agents": crew_settings.agents,
    "prices": crew_settings.prices,
    "merge": lambda setting: setting.choice("local", "pr"),
}
_MODES = ("headless", "detach", "wait", "json")
_OPPOSITES = {
    "in-place": "worktree",
    "no-commit": "commit",
    "no-critic": "critic",
    "no-wait": "wait",
    "no-review": "review",
    "report-only": "write",
    "no-sandbox": "sandbox",
    "no-allow-failing": "allow-failing",
}
_NO_FLAG = ("setup", "copy", "roles", "units", "agents", "prices", "prompts", "writable", "notify", "services")
_FLAGS_ONLY = ("goal", "name", "fresh", "dry-run", "file", "issue", "label", "out", "no-build", "yes", "open-pr")
KEYS = (*_LIMITS, *_OPTIONS, *_MODES, *_OPPOSITES, "notify")


@dataclass(slots=True)
class Settings:
    options: Options = field(default_factory=Options)
    notify: Notify = field(default_factory=Notify)
    modes: dict[str, bool] = field(default_factory=dict)  # how the command runs; no part of the contract
    files: list[Path] = field(default_factory=list)  # that were read
    places: dict[str, tuple[Path, int]] = field(default_factory=dict)  # where each key was set

    @contextmanager
    def blamed(self, key: str) -> Iterator[None]:
        """Bad input that comes of this key names its line."""
        try:
            yield
        except BadInput as error:
            if error.file is None and key in self.places:
                error.file, error.line = str(self.places[key][0]), self.places[key][1]
            raise


def read_settings(project: Path) -> Settings:
    settings = Settings()
    for path in (Path(os.environ.get("LOOPBOARD_HOME") or user_config_path("loopboard"), NAME), project / NAME):
        if os.path.lexists(path):
            _read(path, project, settings)
            settings.files.append(path)
    return settings


def _read(path: Path, project: Path, settings: Settings) -> None:
    text = textfile.decode(textfile.read_bytes(path), path)
    _refuse_pasted(text, path)
    document = fields.parse("settings", text, path)
    values: dict[str, Any] = {}
    for key, setting in document.keys().items():
        if key in _FLAGS_ONLY:
            raise setting.error(f"`{key}` is about one run, so it cannot be a setting", f"Pass --{key} instead.")
        if key not in KEYS:
            remedy = suggestion(key, KEYS, f"The keys are the long options of `run`, and {', '.join(_NO_FLAG)}.")
            raise setting.error(f"unknown setting `{one_line(key)}`", remedy)
        if key == "notify":
            settings.notify = notify_settings.read(setting, settings.notify, is_own=path != project / NAME)
            if notify_settings.names_a_topic(setting):
                settings.places["ntfy"] = (path, setting.line)
            continue
        name = _OPPOSITES.get(key, key)
        if name in values or len({name, *values} & {"agent", "agent-cmd", "agent-acp"}) > 1:
            raise setting.error(f"`{key}` contradicts or repeats an earlier setting", "Keep one of them.")
        value = (_LIMITS.get(key) or _OPTIONS.get(key, Field.boolean))(setting)
        values[name] = not value if key in _OPPOSITES else value
        settings.places[name] = (path, setting.line)
    for key in values.keys() & {"target", "plan", "prompts", "hidden"}:
        values[key] = _located(values[key], project)
    if "writable" in values:
        values["writable"] = tuple(_located(path, project) for path in values["writable"])
    limits = Limits(**{key.replace("-", "_"): values[key] for key in values.keys() & _LIMITS.keys()})
    stated = Options(**{key.replace("-", "_"): values[key] for key in values.keys() & _OPTIONS.keys()}, limits=limits)
    settings.options = stated.over(settings.options)
    settings.modes.update((key, values[key]) for key in values.keys() & set(_MODES))


def _refuse_pasted(text: str, path: Path) -> None:
    """What a web page or a chat brings along. YAML's own errors would not name it, and some of it would be misread."""
    block: int | None = None  # the indentation of the key whose `|` or `>` text this is, where anything may stand
    for number, line in enumerate(text.split("\n"), 1):
        indent = len(line) - len(line.lstrip(" "))
        if block is not None and (indent > block or not line.strip(" ")):
            continue
        block = indent if re.search(r"(?:^|[:-] +)[|>][-+0-9]*(?: +#.*| *)$", line[-200:]) else None
        if line.lstrip(" ").startswith(("```", "~~~")):
            raise BadInput("this line is a Markdown fence", "Remove both lines of the fence.", file=path, line=number)
        if _NO_BREAK_SPACE.match(line):
            cause = "this line has a no-break space where YAML needs a plain one"
            raise BadInput(cause, "Type its spaces again.", file=path, line=number)


def _located(path: str, project: Path) -> str:
    return os.path.normpath(project / os.path.expanduser(path))
