"""What the user has chosen to look at. Keys and clicks change it, and every pane is drawn from it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from loopboard.core.store.loop import Loop


class Spot(NamedTuple):
    """A row of the chain. Only a group, a unit or a tick can be chosen."""

    kind: str
    key: str

    @property
    def is_choosable(self) -> bool:
        return self.kind in ("group", "unit", "tick")


@dataclass(slots=True)
class Selection:
    loop: Loop | None = None
    wanted: str | None = None  # the name of a loop that is about to appear
    spot: Spot | None = None  # None follows the latest tick
    worker: str | None = None  # the log of the one worker to show
    gate: tuple[Loop, str] | None = None
    page: str = "Activity"
    focus: str = "details"
    zoomed: bool = False
    opened: dict[Spot, bool] = field(default_factory=dict)  # groups and units, against what they would be
    queries: dict[str, str] = field(default_factory=dict)  # by pane
    offer: int = 0  # on a board with no loop

    def query(self, pane: str) -> str:
        return self.queries.get(pane, "").lower()

    @property
    def has_navigated(self) -> bool:
        return bool(self.spot or self.worker or self.zoomed or any(self.queries.values()))

    def show(self, loop: Loop) -> None:
        if loop is not self.loop:
            self.loop, self.spot, self.worker, self.gate, self.opened = loop, None, None, None, {}
            self.queries.pop("chain", None)
