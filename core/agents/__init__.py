"""The coding CLIs. A new one is a module and a line in this table."""

from loopboard.core.agents.acp import COPILOT, QWEN, Acp
from loopboard.core.agents.agent import Agent
from loopboard.core.agents.claude import Claude
from loopboard.core.agents.codex import Codex
from loopboard.core.agents.command import ShellCommand
from loopboard.core.agents.gemini import Gemini
from loopboard.core.agents.opencode import Opencode
from loopboard.core.model.contract import AgentChoice

COMMAND, ACP = "command", "acp"  # the names of --agent-cmd and --agent-acp
AGENTS: dict[str, Agent] = {
    "claude": Claude(),
    "codex": Codex(),
    "gemini": Gemini(),
    "opencode": Opencode(),
    COMMAND: ShellCommand(),
}


# These came later, so an agent of the same name in the settings takes their place. None is ever picked unasked:
# `copilot` is also the name of a deployment tool.
ACP_AGENTS: dict[str, Agent] = {"copilot": COPILOT, "qwen": QWEN}


def adapter(choice: AgentChoice) -> Agent:
    """A CLI that the settings declare is a command with a name."""
    if choice.acp:
        return Acp() if choice.command else ACP_AGENTS.get(choice.name, Acp())
    return AGENTS.get(choice.name, AGENTS[COMMAND])
