"""One line of what a worker did, the same for every agent."""

from dataclasses import dataclass
from enum import StrEnum


class Verb(StrEnum):
    SAID = "said"
    READ = "read"
    EDITED = "edit"
    RAN = "ran"
    USED = "tool"
    FAILED = "failed"
    WARNED = "stderr"


@dataclass(frozen=True, slots=True)
class Activity:
    verb: Verb
    text: str
    at: float | None = None
