"""What can be started in a project. Looking for it runs nothing."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple


class Offer(NamedTuple):
    title: str
    kind: str  # a format, or `init` or `demo`
    command: str
    verb: str  # what choosing it does first
    path: Path | None = None


def offers(root: Path) -> list[Offer]:
    from loopboard.core.formats import FORMATS

    found: dict[Path, Offer] = {}
    for kind, reader in FORMATS.items():
        try:
            paths = reader.find(root)
        except OSError:
            continue
        for path in paths:
            typed = os.path.relpath(path, root)
            found.setdefault(
                path, Offer(typed, kind, f"loopboard run {shlex.quote(typed)}", "shows its contract", path)
            )
    return [
        *found.values(),
        Offer("Write a new loop", "init", "loopboard init", "asks four questions"),
        Offer("Watch the demo", "demo", "loopboard demo", "opens it; needs no key"),
    ]
