"""What the engine needs of an agent: how to start it, and how to read what it prints."""

import signal
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from loopboard.core.agents.writes import WriteLog
from loopboard.core.model.activity import Activity
from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.facts import Role, Spend, WorkerResult
from loopboard.core.model.options import Price

# For a CLI's shell tool. The engine has its own limits, and a held command may wait all night for the user.
SHELL_TIMEOUT_MS = str(24 * 3600 * 1000)


@dataclass(frozen=True, slots=True)
class Call:
    """One worker that is about to start."""

    choice: AgentChoice
    role: Role
    allowance: float  # US dollars
    cwd: Path
    env: Mapping[str, str]
    folder: Path  # among the tick's logs, for any file that the CLI needs; it may not exist yet
    writable: tuple[Path, ...] = ()  # what a builder must be able to write besides `cwd`
    allowed_tools: tuple[str, ...] = ()  # that the agent would otherwise deny to a builder


@dataclass(frozen=True, slots=True)
class Launch:
    argv: list[str]
    env: Mapping[str, str] = field(default_factory=dict)
    stop_signal: int = signal.SIGTERM
    client: tuple[str, ...] = ()  # a program of ours that starts `argv` and talks to it


@dataclass(frozen=True, slots=True)
class Reading:
    """What it takes to read a worker's output. A later runner can put it together from the ledger and the logs."""

    choice: AgentChoice
    prompt: str = ""
    prices: Mapping[str, Price] = field(default_factory=dict)  # the user's own, over the table that ships
    started_at: float = 0.0  # by the wall clock, for a reset that is given as a time of day
    env: Mapping[str, str] = field(default_factory=dict)  # the runner's


class Stream(Protocol):
    """One worker's output, read in chunks of whole lines."""

    concluded: bool  # it has given its result, whether or not it has exited
    session: str  # its agent's id for the conversation, once it has given one
    writes: WriteLog

    @property
    def hopeless(self) -> bool:
        """Waiting for it cannot help. Silence can make this true, so ask even when it has printed nothing."""

    def feed(self, lines: bytes) -> None: ...

    def feed_errors(self, lines: bytes) -> None:
        """Its stderr."""

    def message(self) -> str:
        """The end of its final message."""

    def spend(self) -> Spend: ...

    def result(self, exit_code: int | None) -> WorkerResult:
        """How it ended, by its own account. The exit code is None if it was stopped."""


class Agent(Protocol):
    @property
    def program(self) -> str | None:
        """None if the user gives the command."""

    @property
    def tested(self) -> str:
        """The version that the tests run."""

    @property
    def install_hint(self) -> str: ...

    def choose(self, named: AgentChoice, env: Mapping[str, str], *, withhold_key: bool) -> AgentChoice:
        """Its part of the contract: `named`, with its permissions, who is billed, and what is withheld."""

    def launch(self, call: Call) -> Launch: ...

    def resume(self, session: str, model: str | None) -> list[str] | None:
        """The command that opens this conversation for the user. None if it has none."""

    def stream(self, reading: Reading) -> Stream: ...

    def activity(self, lines: bytes) -> list[Activity]: ...
