"""From flags and settings to a contract's crew: who does each role and unit, and who stands in."""

import os
import shutil
from dataclasses import dataclass, field

from msgspec.structs import replace

from loopboard.core.agents import ACP, ACP_AGENTS, AGENTS, COMMAND, adapter
from loopboard.core.formats.settings import Settings
from loopboard.core.model.contract import AgentChoice, Contract, Lineup
from loopboard.core.model.errors import BadInput
from loopboard.core.model.options import CrewOptions, Options
from loopboard.core.model.text import listing, nearest, one_line

BUILT_IN = [name for name, agent in AGENTS.items() if agent.program]


def cast(contract: Contract, settings: Settings) -> Contract:
    """The contract with its crew. That is empty if no agent is named and none is installed."""
    by_flag = bool(contract.options.agent) or contract.options.agent_command is not None
    crew, warnings = lineups(contract.chosen, settings, contract.origin_target, by_flag=by_flag)
    agent = crew[""].agents[0] if "" in crew else None
    return replace(contract, agent=agent, crew=crew, warnings=tuple(dict.fromkeys((*contract.warnings, *warnings))))


def lineups(
    chosen: Options, settings: Settings, target: str, *, by_flag: bool = False
) -> tuple[dict[str, Lineup], list[str]]:
    casting = _LineupBuilder(chosen, {**os.environ, "PWD": target})
    with settings.blamed("allow-tool"):
        for tool in (tool for tool in chosen.allow_tool if not tool[:1].isalnum()):
            raise BadInput(f"`{one_line(tool)}` is not the name of a tool", "Name one such as WebFetch or mcp__db.")
    if taken := chosen.agents.keys() & AGENTS.keys():
        with settings.blamed("agents"):
            raise BadInput(f"`{min(taken)}` is the name of a built-in agent", "Declare yours under another name.")
    with settings.blamed("" if by_flag else "agent"):
        usual = casting.usual()
    crew = {"": usual} if usual.agents else {}
    with settings.blamed("roles"):
        crew |= {f"role {role}": casting.over(usual, given) for role, given in chosen.roles.items()}
    with settings.blamed("units"):
        builders = crew.get("role build", usual)
        crew |= {f"unit {unit}": casting.over(builders, given) for unit, given in chosen.units.items()}
    return crew, casting.warnings


def none_installed() -> BadInput:
    hints = (f"\n    {name}: {AGENTS[name].install_hint.partition(', or ')[0]}." for name in BUILT_IN)
    remedy = "Install one, or give any command with --agent-cmd. `loopboard demo` needs none."
    return BadInput("no coding agent is installed", remedy + "".join(hints))


@dataclass(slots=True)
class _LineupBuilder:
    options: Options
    env: dict[str, str]  # as a worker would get it
    warnings: list[str] = field(default_factory=list)

    def usual(self) -> Lineup:
        options = self.options
        given = CrewOptions(options.agent, options.model, options.retry_model)
        if (command := options.agent_command) is None:
            found = next((name for name in BUILT_IN if _is_installed(AgentChoice(name))), None)
            return self.over(Lineup((self._choice(found),) if found else ()), given)
        spelt = {"--agent": options.agent or None, "--agent-cmd": options.agent_cmd, "--agent-acp": options.agent_acp}
        flags = [flag for flag, value in spelt.items() if value is not None]
        if len(flags) > 1 or not command.strip():
            cause = f"both {flags[0]} and {flags[1]} were given" if len(flags) > 1 else f"{flags[0]} is empty"
            raise BadInput(cause, "Give either an agent's name or a shell command.")
        is_acp = options.agent_acp is not None
        return self.over(
            Lineup((self._completed(AgentChoice(ACP if is_acp else COMMAND, command, acp=is_acp)),)), given
        )

    def over(self, lower: Lineup, given: CrewOptions) -> Lineup:
        agents = lower.agents if given.agent is None else self._agents(given.agent)
        if given.model and agents:
            agents = (self._completed(replace(agents[0], model=given.model)), *agents[1:])
        inherited = () if given.agent or given.model else lower.retry_models
        return Lineup(agents, tuple(_split(given.retry_model or "")) or inherited)

    def _agents(self, names: str) -> tuple[AgentChoice, ...]:
        first, *rest = [self._choice(each) for each in _split(names) or [""]]
        if len({choice.name for choice in (first, *rest)}) <= len(rest):
            cause = f"`{one_line(names)}` names an agent twice"
            raise BadInput(cause, "A fallback is another agent. For a stronger model, use --retry-model.")
        # A night should wait for the first agent's reset, and not stall on a stand-in that is not there.
        missing = [choice.name for choice in rest if not _is_installed(choice)]
        self.warnings += [f"The fallback {name} is not installed, so it is not used." for name in missing]
        return (first, *(choice for choice in rest if choice.name not in missing))

    def _choice(self, spelt: str) -> AgentChoice:
        name, _, model = (part.strip() for part in spelt.partition(":"))
        declared, known = (
            self.options.agents.get(name),
            list(dict.fromkeys((*BUILT_IN, *ACP_AGENTS, *self.options.agents))),
        )
        if name not in known:
            remedy = f"Did you mean `{close}`? " if (close := nearest(name, known)) else ""
            remedy += f"There are {listing(known, 10)}. Declare another under `agents`, or use --agent-cmd."
            raise BadInput(f"unknown agent `{one_line(name)}`", remedy)
        command, is_acp = (declared.command, declared.acp) if declared else (None, name in ACP_AGENTS)
        return self._completed(AgentChoice(name, command, model or None, declared=declared, acp=is_acp))

    def _completed(self, named: AgentChoice) -> AgentChoice:
        return adapter(named).choose(named, self.env, withhold_key=bool(self.options.withhold_key))


def _is_installed(choice: AgentChoice) -> bool:
    program = adapter(choice).program
    return program is None or shutil.which(program) is not None


def _split(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]
