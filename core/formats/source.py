"""What reading a source gives, whatever its format."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from loopboard.core.model.contract import Limits, Plan, StopRules
from loopboard.core.model.state import LoopState


@dataclass(frozen=True, slots=True)
class Source:
    mission: str
    plan: Plan
    default_ticks: int
    format: str | None = None
    path: Path | None = None
    limits: Limits = field(default_factory=Limits)
    stop: StopRules = field(default_factory=StopRules)
    needs_assets: bool = False
    lines: dict[str, int] = field(default_factory=dict)  # where `verify` and each asset are declared
    log: Path | None = None
    scratch: Path | None = None  # the loop's own folder for state
    warnings: tuple[str, ...] = ()


class WriteBack(Protocol):
    def __call__(self, state: LoopState) -> None:
        """Bring the person's own files up to date with the ledger. Safe to repeat."""


class Format(Protocol):
    def recognise(self, path: Path) -> Path | None:
        """The source that this file or folder stands for, if it is of this format."""

    def find(self, project: Path) -> list[Path]:
        """Sources in the usual places."""

    def name(self, path: Path) -> str:
        """The loop's name, known without reading: a run must resume even if a worker wrecked its source."""

    def read(self, path: Path) -> Source: ...

    def write_back(self, ledger: Path) -> WriteBack: ...
