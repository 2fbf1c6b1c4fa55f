"""Values from files that an agent writes by hand: any of them may be missing, or of the wrong type."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from loopboard.core.formats import textfile
from loopboard.core.formats.foreign.foreign_state import Item
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import UnitStatus
from loopboard.core.model.text import one_line

MOST_BYTES = 8 * 2**20
MOST_UNITS = 10_000
MOST_MOVES = 500
Json = dict[str, Any]

_LATEST = 2**33  # later times overflow a date on some platforms
_SPELLINGS = {
    UnitStatus.DONE: "complete completed done proven integrated finished",
    UnitStatus.RUNNING: "in-progress inprogress running active started",
    UnitStatus.BLOCKED: "blocked error failed",
    UnitStatus.AWAITING_APPROVAL: "awaiting-approval review",
    UnitStatus.SKIPPED: "skipped",
}
_STATUSES = {word: status for status, words in _SPELLINGS.items() for word in words.split()}


def read_text(path: Path) -> str:
    data = textfile.read_bytes(path, MOST_BYTES)
    mark, encoding = textfile.encoding_of(data)
    return data[len(mark) :].decode(encoding, errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def read_object(path: Path) -> Json:
    written = read_text(path)
    try:
        try:
            value = json.loads(written, strict=False)
        except json.JSONDecodeError:
            value = json.loads(re.sub(r",(?=\s{0,200}[]}])", "", written), strict=False)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None)
        raise BadInput("it is not valid JSON, and may be half written", file=path, line=line) from None
    if not isinstance(value, dict):
        raise BadInput("it does not hold a JSON object", file=path)
    return value


def objects(holder: Json, key: str, path: Path) -> list[Json]:
    value = holder.get(key)
    if isinstance(value, dict):  # keyed by id
        value = [{"id": name} | (each if isinstance(each, dict) else {"status": each}) for name, each in value.items()]
    if not isinstance(value, list):
        raise BadInput(f"it has no list of {key}", file=path)
    return [each for each in value if isinstance(each, dict)]


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def text(value: object, most: int = 300) -> str:
    return one_line(str(value), most) if isinstance(value, str) or number(value) is not None else ""


def number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float) or abs(value) > 1e15:
        return None
    return float(value) if math.isfinite(value) else None


def whole(value: object) -> int:
    if isinstance(value, str) and re.fullmatch("[0-9]{1,9}", value):
        return int(value)
    return max(0, int(number(value) or 0))


def moment(value: object) -> float | None:
    """Unix time, from ISO 8601 or from seconds or milliseconds. A time with no zone is UTC."""
    seconds = number(value)
    if seconds is not None and seconds > _LATEST:
        seconds /= 1000
    if isinstance(value, str):
        try:
            parsed = datetime.fromisoformat(value.strip().upper())
            seconds = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
        except (ValueError, OverflowError):
            return None
    return seconds if seconds is not None and 0 < seconds < _LATEST else None


def moved_at(path: Path, stated: object = None) -> float:
    """A checkout renews a file's time, so what the file says counts, unless that is later than its writing."""
    written = path.stat().st_mtime
    return min(written, moment(stated) or written)


def unit_status(value: object) -> UnitStatus:
    return _STATUSES.get(re.sub("[ _]", "-", text(value).lower()), UnitStatus.PENDING)


def distinct(items: Iterable[Item], path: Path) -> tuple[Item, ...]:
    """With ids that differ, whatever the file repeats."""
    found: dict[str, Item] = {}
    for place, item in enumerate(items, 1):
        if place > MOST_UNITS:
            raise BadInput(f"it has more than the limit of {MOST_UNITS} units", file=path)
        name = item.id or str(place)
        while name in found:
            name = f"{name}-{place}"
        found[name] = replace(item, id=name, title=item.title or name)
    return tuple(found.values())
