"""Following what a worker does, through its agent's reading of its log."""

from collections.abc import Iterator
from dataclasses import replace

from loopboard.core.agents import adapter
from loopboard.core.model.activity import Activity, Verb
from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.paths import from_checkout_root
from loopboard.core.model.state import Worker
from loopboard.core.store.home import LoopHome
from loopboard.core.store.logs import Follower


def activity(agent: AgentChoice, lines: bytes) -> Iterator[Activity]:
    for done in adapter(agent).activity(lines):
        yield done if (text := from_checkout_root(done.text)) == done.text else replace(done, text=text)


class ActivityFeed:
    def __init__(self, home: LoopHome, worker: Worker) -> None:
        self._agent = worker.choice
        self._out, self._err = Follower(home.log(worker.log)), Follower(home.log(worker.log, "err"))

    def read(self, *, final: bool) -> Iterator[Activity]:
        for lines in self._out.chunks(final=final):
            yield from activity(self._agent, lines)
        for lines in self._err.chunks(final=final):
            yield from (Activity(Verb.WARNED, line) for line in lines.decode(errors="replace").split("\n")[:-1])
