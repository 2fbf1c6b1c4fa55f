"""What the engine asks of a mission. Every answer is a pure function of the state."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from loopboard.core.model.commands import Answer
from loopboard.core.model.contract import Check, Critic, Unit
from loopboard.core.model.facts import Assignment, Decision, Ending, Gate, Outcome
from loopboard.core.model.state import LoopState, Run, Tick


@dataclass(frozen=True, slots=True)
class Briefing:
    """What a prompt needs from outside the ledger."""

    time_left: float
    outputs: Mapping[str, str]  # the end of each log that `Mission.recalls` asked for


class Mission(Protocol):
    def ending(self, state: LoopState) -> Ending | None:
        """Is it finished, or stuck?"""

    def recalls(self, state: LoopState) -> list[str]:
        """Which logs does the next prompt quote?"""

    def pick(self, state: LoopState, briefing: Briefing) -> Assignment | None:
        """Which unit, role and prompt come next? None if everything waits."""

    def checks(self, run: Run, tick: Tick) -> tuple[Check, ...]:
        """Which checks judge this tick?"""

    def critic_prompt(self, unit: Unit, critic: Critic, change: str) -> str: ...

    def decide(self, state: LoopState, tick: Tick) -> tuple[Outcome, Decision]:
        """What does a verified tick mean?"""

    def undone(self, state: LoopState, tick: Tick) -> Decision:
        """What does a tick mean whose work was undone?"""

    def answered(self, state: LoopState, gate: Gate, answer: Answer) -> Decision:
        """What does the person's answer mean?"""
