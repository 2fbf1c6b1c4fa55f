"""The `raw.jsonl` that another runner keeps for a LOOP.md. It holds every run, and only the latest is read."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from loopboard.core.formats import fields
from loopboard.core.formats.foreign import values
from loopboard.core.formats.foreign.foreign_state import Counter, ForeignState, Item, Move
from loopboard.core.formats.foreign.values import Json, mapping, number, text
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import RunStatus, UnitStatus

_WINDOWS = (2**16, 2**20, values.MOST_BYTES)  # of the log's end, widened until the latest run is in it whole
_ENDINGS = ("completed", "stalled", "max-iterations", "max-duration", "budget-exceeded", "aborted")


@dataclass(slots=True)
class Definition:
    """What a LOOP.md says. One that we would refuse to run may still have been run by another tool."""

    name: str
    log: Path
    goal: str = ""
    checks: tuple[str, ...] = ()
    limits: dict[str, float] = field(default_factory=dict)


def define(path: Path) -> Definition:
    found = Definition(path.parent.name, path.parent / "state/logs/raw.jsonl")
    top: dict[str, fields.Field] = {}
    with suppress(BadInput):
        if frontmatter := re.match(r"\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)", values.read_text(path), re.S):
            top = fields.parse("frontmatter", frontmatter[1], path).keys()

    def at(key: str, inner: str) -> fields.Field:
        return top[key].keys()[inner] if top[key].is_map else top[key]

    with suppress(BadInput, KeyError):
        if (moved := at("log", "path").text()).isprintable():
            found.log = Path(os.path.normpath(path.parent / moved))
    with suppress(BadInput, KeyError):
        found.name = text(top["name"].text())
    with suppress(BadInput, KeyError):
        found.goal = text(top["goal"].text(), 1024)
    with suppress(BadInput, KeyError):
        commands = [item.keys().get("run") if item.is_map else item for item in top["verify"].each()]
        found.checks = tuple(command.command() for command in commands if command)
    with suppress(BadInput, KeyError):
        found.limits["ticks"] = at("stop", "max-iterations").integer()
    with suppress(BadInput, KeyError):
        found.limits["cost"] = at("budget", "max-cost-usd").amount()
    return found


def read(definition: Definition) -> ForeignState | None:
    lines, is_whole = _latest_run(definition.log)
    if not lines:
        return None
    close = lines[-1] if _closes(lines[-1]) else {}
    report = mapping(close.get("terminate"))
    moves = [_move(definition.name, line) for line in lines if not _closes(line)]
    iterations = max((move.number for move in moves), default=0)
    costs = [move.usd for move in moves if move.usd is not None]
    usd = (
        round(sum(costs), 8) if costs and is_whole else number(report.get("cost-usd") or close.get("cost-usd")) or None
    )
    said = text(report.get("status"))
    ending = (RunStatus(said) if said in _ENDINGS else RunStatus.STALLED) if close else None
    status = UnitStatus.DONE if ending is RunStatus.COMPLETED else UnitStatus.PENDING if ending else UnitStatus.RUNNING
    counters = [Counter("ticks", iterations, definition.limits.get("ticks"))]
    counters += [] if usd is None else [Counter("cost", usd, definition.limits.get("cost"))]
    terms = [("goal", definition.goal), *(("check", check) for check in definition.checks)]
    terms += [("gene", text(lines[-1].get("gene"))), ("model", text(lines[-1].get("model")))]
    goal = definition.goal or definition.name
    return ForeignState(
        "another runner",
        definition.name,
        "until",
        definition.log,
        (Item(definition.name, goal, status, iterations, definition.checks, named=False),),
        values.moved_at(definition.log, lines[-1].get("timestamp")),
        run_id=text(lines[-1].get("run-id")),
        started_at=values.moment(lines[0].get("timestamp")),
        iterations=iterations,
        usd=usd,
        ending=ending,
        reason=text(report.get("summary") or report.get("reason"), 1000),
        terms=tuple((label, value) for label, value in terms if value),
        counters=tuple(counters),
        moves=tuple(moves[-values.MOST_MOVES :]),
    )


def _latest_run(log: Path) -> tuple[list[Json], bool]:
    """Its lines, and whether they are all of them."""
    lines: list[Json] = []
    for window in _WINDOWS:
        runs: dict[str, list[Json]] = {}
        with log.open("rb") as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - window))
            for line in filter(None, map(_line, file.read(window).split(b"\n"))):
                run = text(line.get("run-id"))
                runs[run] = runs.pop(run, [])  # so that the one that moved last comes last
                runs[run].append(line)
        real = [run for run in runs.values() if not _is_dry(run)]
        lines = (real or [*runs.values()] or [[]])[-1]
        if start == 0 or (real and not _closes(lines[0]) and lines[0].get("iteration") == 0):
            return lines, True
        if len(real) > 1 and values.whole(lines[0].get("iteration")) <= 1:
            return lines, True
    return lines, False


def _line(written: bytes) -> Json:
    try:
        line = mapping(json.loads(written.decode("utf-8-sig", errors="replace")))
    except (ValueError, RecursionError):  # torn, or cut by the window
        return {}
    return line if line.keys() & {"iteration", "terminate"} else {}


def _closes(line: Json) -> bool:
    return isinstance(line.get("terminate"), dict) or (line.get("action") == "terminate" and not line.get("verify"))


def _is_dry(run: list[Json]) -> bool:
    """A dry run is logged as aborted. One that says what it was does not take back an earlier success."""
    report = mapping(run[-1].get("terminate"))
    if report.get("status") != "aborted" or any(values.whole(line.get("iteration")) for line in run):
        return False
    return any(re.search(r"\bdry[- _]?run", text(report.get(key)), re.I) for key in ("summary", "reason"))


def _move(unit: str, line: Json) -> Move:
    verify = mapping(line.get("verify"))
    words = text(line.get("action")) + (" (it changed the assets)" if verify.get("tampered") else "")
    return Move(
        values.whole(line.get("iteration")),
        unit,
        words,
        verify["pass"] if isinstance(verify.get("pass"), bool) else None,
        values.moment(line.get("timestamp")),
        number(verify.get("score")),
        number(line.get("cost-usd")),
    )
