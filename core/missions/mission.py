"""What the engine asks of a mission. Every answer is a pure function of the state."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from loopboard.core.model.commands import Answer, Order
from loopboard.core.model.contract import Contract, Critic, Unit
from loopboard.core.model.facts import Assignment, Decision, Ending, Gate, Outcome, Standing
from loopboard.core.model.state import LoopState, Tick


@dataclass(frozen=True, slots=True)
class Briefing:
    """What picking needs from outside the ledger. The engine looks these up only if they are asked for."""

    time_left: float
    output: Callable[[str, int], str]  # of a log, in at most so many bytes
    test_command: Callable[[], str | None]  # the project's, as the tree is now


class Mission(Protocol):
    def opening(self, state: LoopState, contract: Contract) -> tuple[Standing, ...]:
        """Where do the units stand as a new run begins?"""

    def ending(self, state: LoopState) -> Ending | None:
        """Is it finished, or stuck?"""

    def pick(self, state: LoopState, briefing: Briefing) -> Assignment | Decision | None:
        """Which unit, role, prompt and checks come next? Or a question; or None if everything waits."""

    def critic_prompt(self, unit: Unit, critic: Critic, change: str) -> str: ...

    def decide(self, state: LoopState, tick: Tick) -> tuple[Outcome, Decision]:
        """What does a verified tick mean?"""

    def undone(self, state: LoopState, tick: Tick) -> Decision:
        """What does a tick mean whose work was undone?"""

    def answered(self, state: LoopState, gate: Gate, answer: Answer) -> Decision:
        """What does the person's answer mean?"""

    def ordered(self, state: LoopState, order: Order) -> Decision:
        """What does a retry or a skip mean?"""
