"""Any part of a log, without reading what comes before it."""

import os
from functools import cache, reduce
from operator import or_
from pathlib import Path

import msgspec

from loopboard.core.model.events import KINDS, Event
from loopboard.core.store.logs import LONGEST_LINE

SIZE = 2**13


def read(path: Path, index: int) -> tuple[bytes, bool]:
    """The lines that start in that slice, and whether they will stay as they are when the file grows."""
    start, end = index * SIZE, (index + 1) * SIZE
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            if start:
                file.seek(start - 1)
                file.readline(SIZE + 1)  # the rest of a line that an earlier slice has
            lines = file.read(max(0, end - file.tell()))
            rest = file.readline(LONGEST_LINE) if lines and not lines.endswith(b"\n") else b"\n"
            is_final = file.tell() >= end and (rest.endswith(b"\n") or len(rest) == LONGEST_LINE)
    except OSError:  # a deleted log is an empty one
        return b"", False
    if lines and not lines.endswith(b"\n"):
        lines += rest if rest.endswith(b"\n") else rest + b"\n"
    return lines, is_final


def events(lines: bytes) -> list[Event]:
    """Those of a ledger's lines that this version knows."""
    found = []
    for line in lines.split(b"\n"):
        try:
            found.append(_decoder().decode(line))
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            continue
    return found


@cache
def _decoder() -> "msgspec.json.Decoder[Event]":
    return msgspec.json.Decoder(reduce(or_, KINDS))
