"""Conflict markers that a merge has left in files."""

import os
import re
from collections.abc import Iterable

from loopboard.core.workspace import files
from loopboard.core.workspace.snapshots import Snapshots

_LARGEST = 4 * 2**20
_START, _END = re.compile(rb"(?m)^<{7} "), re.compile(rb"(?m)^>{7} ")
_FENCE = re.compile(rb"(?m)^ *(?:```|~~~).*$")


def with_markers(snapshots: Snapshots, before: str, paths: Iterable[str]) -> list[str]:
    """Those that have more of them than in that tree. A Markdown code block may show some on purpose."""
    found = []
    for path in sorted(paths):
        if files.is_file(snapshots.root, path) and os.access(snapshots.root / path, os.R_OK):
            with (snapshots.root / path).open("rb") as file:
                now = _count(path, file.read(_LARGEST))
            if now and now > _count(path, snapshots.content(before, path) or b""):
                found.append(path)
    return found


def _count(path: str, content: bytes) -> int:
    if b"<<<<<<< " not in content:
        return 0
    if path.endswith((".md", ".mdx", ".markdown")):
        content = b"".join(_FENCE.split(content)[::2])
    return min(len(_START.findall(content)), len(_END.findall(content)))
