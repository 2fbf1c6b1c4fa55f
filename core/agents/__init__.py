"""The coding CLIs. A new one is a module and a line in this table."""

from loopboard.core.agents.agent import Agent
from loopboard.core.agents.claude import Claude
from loopboard.core.agents.codex import Codex
from loopboard.core.agents.command import ShellCommand
from loopboard.core.agents.gemini import Gemini
from loopboard.core.agents.opencode import Opencode

COMMAND = "command"
AGENTS: dict[str, Agent] = {
    "claude": Claude(),
    "codex": Codex(),
    "gemini": Gemini(),
    "opencode": Opencode(),
    COMMAND: ShellCommand(),
}


def adapter(name: str) -> Agent:
    """A CLI that the settings declare is a shell command with a name."""
    return AGENTS.get(name, AGENTS[COMMAND])
