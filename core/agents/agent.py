"""What the engine needs of an agent: how to start it, and how to read what it prints."""

import signal
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from loopboard.core.model.activity import Activity
from loopboard.core.model.contract import AgentChoice, Options
from loopboard.core.model.facts import Role, Spend, WorkerResult


@dataclass(frozen=True, slots=True)
class Launch:
    argv: list[str]
    env: Mapping[str, str] = field(default_factory=dict)
    stop_signal: int = signal.SIGTERM


class Stream(Protocol):
    """One worker's output, read in chunks of whole lines."""

    concluded: bool  # it has given its result, whether or not it has exited
    hopeless: bool  # waiting for it cannot help

    def feed(self, lines: bytes) -> None: ...

    def message(self) -> str:
        """The end of its final message."""

    def spend(self) -> Spend: ...

    def result(self, exit_code: int | None, stderr: str) -> WorkerResult:
        """How it ended, by its own account. The exit code is None if it was stopped."""


class Agent(Protocol):
    program: str | None  # looked for on the PATH when no agent is named
    install_hint: str

    def choose(self, options: Options, env: Mapping[str, str]) -> AgentChoice:
        """Its part of the contract."""

    def launch(self, choice: AgentChoice, role: Role, allowance: float) -> Launch: ...

    def stream(self, prompt: str) -> Stream: ...

    def activity(self, lines: bytes) -> list[Activity]: ...
