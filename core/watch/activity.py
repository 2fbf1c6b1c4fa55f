"""Following what a worker does, through its agent's reading of its log."""

import re
from collections.abc import Iterator
from dataclasses import replace

from loopboard.core.agents import adapter
from loopboard.core.model.activity import Activity, Verb
from loopboard.core.model.state import Worker
from loopboard.core.store.home import LoopHome
from loopboard.core.store.logs import Follower

_CHECKOUT = re.compile(r"(?<![\w/.-])(?:/[^\s/]{1,200}){0,20}?/loopboard-[0-9]{8}-[0-9]{6}-\w+-\w+/\w+(/?)")


def activity(agent: str, lines: bytes) -> Iterator[Activity]:
    """A path in a throwaway checkout is given from its root, since the rest would mean nothing to the person."""
    for done in adapter(agent).activity(lines):
        if "/loopboard-" in done.text:
            yield replace(done, text=_CHECKOUT.sub(lambda found: "" if found[1] else ".", done.text))
        else:
            yield done


class ActivityFeed:
    def __init__(self, home: LoopHome, worker: Worker) -> None:
        self._agent = worker.agent
        self._out, self._err = Follower(home.log(worker.log)), Follower(home.log(worker.log, "err"))

    def read(self, *, final: bool) -> Iterator[Activity]:
        for lines in self._out.chunks(final=final):
            yield from activity(self._agent, lines)
        for lines in self._err.chunks(final=final):
            yield from (Activity(Verb.WARNED, line) for line in lines.decode(errors="replace").split("\n")[:-1])
