"""What can be started in a project. Looking for it runs nothing."""

import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loopboard.core.model.errors import BadInput


class Offer(NamedTuple):
    title: str
    kind: str  # a format, for what is in the project already
    words: tuple[str, ...]  # the command's arguments, in the project's root
    verb: str = "shows its contract"  # what choosing it does first

    @property
    def command(self) -> str:
        return shlex.join(["loopboard", *self.words])


INIT = Offer("Write a new loop", "", ("init",), "asks four questions")
DEMO = Offer("Watch the demo", "", ("demo",), "opens it; needs no key")
_REVIEW = Offer("Review this branch", "", ("review",))


def offers(root: Path) -> list[Offer]:
    from loopboard.core.formats import FORMATS, SPEC

    found: dict[Path, Offer] = {}
    for kind, reader in FORMATS.items():
        with suppress(OSError, BadInput):
            for path in reader.find(root):
                typed = os.path.relpath(path, root)
                argument = f"./{typed}" if typed.startswith("-") else typed
                found.setdefault(path, Offer(typed, kind, ("accept" if kind == SPEC else "run", argument)))
    return [*found.values(), INIT, *[_REVIEW] * (root / ".git").exists(), DEMO]
