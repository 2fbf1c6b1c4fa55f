"""What a runner remembers of its source between ticks. `plan/` fills it."""

from dataclasses import dataclass

from loopboard.core.formats.source import Source, WriteBack
from loopboard.core.model.contract import Plan, Unit


@dataclass(slots=True)
class PlanCache:
    trusted: dict[str, Unit]  # each unit with its marks as they were while no worker ran
    source: Source | None = None  # as last read
    signature: object = None  # of its files at that time
    users_plan: Plan | None = None  # the same for the plan in the user's checkout, while the run reads a copy
    users_signature: object = None
    has_been_compared: bool = False  # with the ledger, by this runner
    writer: WriteBack | None = None
