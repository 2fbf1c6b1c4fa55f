"""What can be started in a project. Looking for it runs nothing."""

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loopboard.core.model.errors import BadInput
from loopboard.core.store.loop import Loop
from loopboard.core.watch.foreign import ForeignLoop


class Offer(NamedTuple):
    title: str
    kind: str  # a format, for what is in the project already
    words: tuple[str, ...]  # the command's arguments, in the project's root
    verb: str = "shows its contract"  # what choosing it does first

    @property
    def command(self) -> str:
        return shlex.join(["loopboard", *self.words])


INIT = Offer("Write a new loop", "", ("init",), "asks four questions")
PLAN = Offer("Plan a feature", "", ("plan",), "asks what you want")
DEMO = Offer("Watch the demo", "", ("demo",), "opens it; needs no key")
_REVIEW = Offer("Review this branch", "", ("review",))


def offers(root: Path, loops: Iterable[Loop] = ()) -> list[Offer]:
    """A source that has run is offered with the flags that it had, since its checks and its worktree may be in them."""
    from loopboard.core.formats import SOURCE_KINDS, reader
    from loopboard.tui.words.command import again

    ours = [loop for loop in loops if loop.state.runs and not (loop.damage or isinstance(loop, ForeignLoop))]
    earlier = [
        Offer(f"Run {loop.name} again", "as before", again(loop.run.contract)) for loop in ours if loop.run.ending
    ]
    taken = {
        Path(name) for loop in ours for name in (loop.run.contract.source, *loop.run.contract.options.paths) if name
    }
    found: dict[Path, Offer] = {}
    for kind in SOURCE_KINDS.values():
        with suppress(OSError, BadInput):
            for path in (path for path in reader(kind.name).find(root) if taken.isdisjoint((path, path / "LOOP.md"))):
                typed = os.path.relpath(path, root)
                argument = f"./{typed}" if typed.startswith("-") else typed
                found.setdefault(path, Offer(typed, kind.name, (kind.command, argument)))
    review = [_REVIEW] if (root / ".git").exists() else []
    return [*earlier, *found.values(), INIT, PLAN, *review, DEMO]
