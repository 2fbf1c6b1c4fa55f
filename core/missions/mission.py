"""What the engine asks of a mission. Every answer is a pure function of the state."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from loopboard.core.missions import prompts
from loopboard.core.model.commands import Answer, Order
from loopboard.core.model.contract import Check, Contract, Critic, Found, Unit
from loopboard.core.model.facts import FINISHED, Assignment, Decision, Ending, Gate, Job, Outcome, Standing
from loopboard.core.model.state import LoopState, Tick, Worker

Changes = Mapping[str, str]  # each path, with git's letter for what happened to it


@dataclass(frozen=True, slots=True)
class Briefing:
    """What a mission needs from outside the ledger. The engine looks these up only if they are asked for."""

    time_left: float
    output: Callable[[str, int], str]  # of a log, in at most so many bytes
    found: Callable[[], Found]  # the project's own checks, as the tree is now
    said: Callable[[Worker], str]  # its final message
    document: Callable[[str], str]  # one that the mission has had written
    change: Callable[[str, str], str]  # between two trees, as a prompt holds it
    changed: Callable[[str], Changes]  # the paths that are no longer as that tree has them
    patch: Callable[[str, str], str] = lambda old, new: ""  # or its start, for a worker that has git for the rest
    is_manifest: Callable[[str], bool] = lambda path: False  # or a lockfile
    playbook: Callable[[], str] = lambda: ""  # its text as it is now, within a limit
    has_file: Callable[[str], bool] = lambda path: False  # from the target
    folder: str = ""  # the loop's own
    now: float = math.inf  # by the clock of the ledger's events


class Mission(ABC):
    takes_challenges = False  # does `--challenge` apply to its work?

    @abstractmethod
    def opening(self, state: LoopState, contract: Contract) -> tuple[Standing, ...]:
        """Where do the units stand as a new run begins?"""

    def needs_agent(self, contract: Contract) -> bool:
        return not all(unit.marked for unit in contract.plan.units)

    @abstractmethod
    def ending(self, state: LoopState) -> Ending | None:
        """Is it finished, or stuck?"""

    def wrap_up(self, state: LoopState, ending: Ending) -> Decision | None:
        """What must happen before the run ends so? It is asked until it says nothing, or an ending is final."""
        return None

    @abstractmethod
    def pick(self, state: LoopState, briefing: Briefing) -> Assignment | Decision | None:
        """Which unit, role, prompt and checks come next? Or a question; or None if everything waits."""

    def checks(self, state: LoopState, tick: Tick, work: Changes) -> tuple[Check, ...] | None:
        """Which checks judge this work, if not those that were planned?"""
        return None

    def starting_points(self, state: LoopState, tick: Tick) -> Iterable[Tick]:
        """Which ticks ran checks on the tree that this one's work started from? The best comes first."""
        return ()

    def needs_score(self, state: LoopState, tick: Tick) -> bool:
        """Must the loop measure this tree, now that its commands have run?"""
        return False

    def needs_proof(self, state: LoopState, tick: Tick) -> bool:
        """Must this green tree be compared with the one from before the work?"""
        return False

    def hidden_checks(self, state: LoopState, tick: Tick) -> Sequence[Check]:
        """Which of its commands run again with the hidden tests?"""
        return [check for check in tick.planned if check.command and check.judges_behaviour]

    def is_last_work(self, state: LoopState, tick: Tick) -> bool:
        """Must every hidden test pass by now? While other work is open, some may be about that."""
        return all(each.status in FINISHED for each in state.run.standings.values() if each.unit != tick.unit)

    def allows_failing(self, state: LoopState, check: Check) -> bool | None:
        """May this check's tests stay red if they were so before the run? None where the question does not arise."""
        return None

    def critic_prompt(self, contract: Contract, unit: Unit, critic: Critic, change: str, checks: str) -> str:
        instructions = critic.instructions.strip() or prompts.render(contract, "criteria").strip()
        values = {"goal": self.goal_for_a_critic(unit), "instructions": instructions}
        return prompts.render(contract, "critic", change=change, checks=checks, **values)

    def goal_for_a_critic(self, unit: Unit) -> str:
        return unit.goal

    def read_only_jobs(self, state: LoopState, tick: Tick, briefing: Briefing) -> Sequence[Job]:
        """Which workers of one role must be heard next, after the checks? It is asked until it names none."""
        return ()

    @abstractmethod
    def decide(self, state: LoopState, tick: Tick) -> tuple[Outcome, Decision]:
        """What does a verified tick mean?"""

    def documents(self, state: LoopState, tick: Tick, decision: Decision, briefing: Briefing) -> dict[str, str]:
        """The files that the decision names, relative to the loop's folder, with their text."""
        return {}

    @abstractmethod
    def undone(self, state: LoopState, tick: Tick) -> Decision:
        """What does a tick mean whose work was undone?"""

    @abstractmethod
    def answered(self, state: LoopState, gate: Gate, answer: Answer) -> Decision:
        """What does the user's answer mean?"""

    @abstractmethod
    def ordered(self, state: LoopState, order: Order) -> Decision:
        """What does a retry or a skip mean?"""

    def taken_over(self, state: LoopState, unit: str) -> Decision | None:
        """What must happen so that the user's takeover of this unit is a tick? None if it cannot be one."""
        return None

    def woken(self, state: LoopState) -> Decision:
        """What does it mean that the tree has changed under a paced loop that had nothing to do?"""
        return Decision()
