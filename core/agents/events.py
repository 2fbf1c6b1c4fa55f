"""JSON Lines from another program. Any line may be cut and any field may have the wrong type."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec

Json = dict[str, Any]


def events(lines: bytes) -> Iterator[Json]:
    for line in lines.split(b"\n"):
        if not line.startswith(b"{"):
            continue
        try:
            try:
                yield msgspec.json.decode(line)
            except (msgspec.DecodeError, UnicodeError):  # half a character must not cost the whole event
                yield json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            continue


def child(parent: Json, *keys: str) -> Json:
    for key in keys:
        parent = value if isinstance(value := parent.get(key), dict) else {}
    return parent


def children(parent: Json, key: str) -> list[Json]:
    items = parent.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def text(parent: Json, key: str) -> str:
    return value if isinstance(value := parent.get(key), str) else ""


def number(parent: Json, key: str) -> float | None:
    value = parent.get(key)
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e15 else None


def whole(parent: Json, key: str) -> int:
    return int(number(parent, key) or 0)


def moment(event: Json) -> float | None:
    """Its `timestamp`, which is ISO text or milliseconds, as Unix time."""
    if milliseconds := number(event, "timestamp"):
        return milliseconds / 1000 if milliseconds < 1e13 else None
    try:
        return datetime.fromisoformat(text(event, "timestamp")).timestamp()
    except (ValueError, OverflowError):
        return None
