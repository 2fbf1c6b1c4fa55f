"""What the user asks for, by flags and settings, and how one layer of that lies over another.

These types are stored in the ledger. Add fields with defaults; never rename or remove one.
"""

from msgspec import structs

from loopboard.core.model.record import Record

MOST_LANES = 64


class Limits(Record, frozen=True):
    """Limits as a file or the flags state them. None means that they do not say."""

    max_ticks: int | None = None
    max_duration: float | None = None  # working time
    max_elapsed: float | None = None  # from the run's start, pauses included
    max_cost: float | None = None
    max_tick_cost: float | None = None
    max_files: int | None = None
    tick_timeout: float | None = None
    idle_timeout: float | None = None
    check_timeout: float | None = None
    check_in: int | None = None
    max_attempts: int | None = None

    def stated(self) -> dict[str, float]:
        return {name: value for name, value in structs.asdict(self).items() if value is not None}


class Price(Record, frozen=True):
    """US dollars for a million tokens of each class."""

    input: float
    output: float
    cache_read: float
    cache_write: float


class Declaration(Record, frozen=True):
    """A CLI that the settings describe. The patterns are looked for in a failed run's own last words."""

    command: str
    read_only: str | None = None  # the command for roles that only read
    keys: tuple[str, ...] = ()  # the variables that hold its API key
    limit: str | None = None
    outage: str | None = None
    login: str | None = None
    overflow: str | None = None
    acp: bool = False  # its commands speak the Agent Client Protocol


class CrewOptions(Record, frozen=True):
    """What the settings say about who does a role or a unit."""

    agent: str | None = None
    model: str | None = None
    retry_model: str | None = None


class Service(Record, frozen=True):
    """A program that runs beside the checks, such as a dev server."""

    run: str
    ready: str | None = None  # a command that exits 0 once it can be used


class Options(Record, frozen=True):
    """What the user typed. It is kept so that a resume can tell what they changed."""

    paths: tuple[str, ...] = ()
    goal: str | None = None
    name: str | None = None
    target: str | None = None
    verify: tuple[str, ...] = ()
    assets: tuple[str, ...] = ()
    no_assets: bool = False
    agent: str | None = None
    agent_cmd: str | None = None
    model: str | None = None
    commit: bool | None = None
    limits: Limits = Limits()
    worktree: bool | None = None
    merge: str | None = None
    critic: bool | None = None
    optional: bool | None = None
    setup: tuple[str, ...] | None = None
    copy: tuple[str, ...] = ()
    retry_model: str | None = None
    roles: dict[str, CrewOptions] = {}
    units: dict[str, CrewOptions] = {}
    agents: dict[str, Declaration] = {}
    prices: dict[str, Price] = {}
    withhold_key: bool | None = None
    hold: tuple[str, ...] = ()
    format: str | None = None  # what the command takes its source to be, where it is not left to be found
    write: bool | None = None
    judge_all: bool | None = None
    base: str | None = None
    plan: str | None = None
    read_only: bool | None = None
    quick: bool | None = None
    personas: str | None = None
    targeted: str | None = None
    review: bool | None = None
    every: float | None = None
    on_change: bool | None = None
    owns: tuple[str, ...] = ()
    prompts: str | None = None
    lanes: int | None = None
    sandbox: bool | None = None
    writable: tuple[str, ...] = ()
    wrap: str | None = None
    services: tuple[Service, ...] = ()
    commit_subject: str | None = None
    junit: tuple[str, ...] = ()
    hidden: str | None = None
    allow_failing: bool | None = None
    idea: str | None = None  # what `plan` is to plan
    issue: int | None = None  # the GitHub issue that it comes from,
    issue_repository: str | None = None  # in this one
    out: str | None = None
    no_build: bool | None = None
    yes: bool | None = None
    open_pr: bool | None = None
    follow_pr: bool | None = None
    poll: float | None = None
    agent_acp: str | None = None
    allow_tool: tuple[str, ...] = ()

    @property
    def agent_command(self) -> str | None:
        """Of an agent that is given by a command, and not by a name."""
        return self.agent_acp if self.agent_cmd is None else self.agent_cmd

    def over(self, lower: "Options") -> "Options":
        """These, with what they leave open taken from the settings below them."""
        stated = {name: value for name, value in structs.asdict(self).items() if value != getattr(Options(), name)}
        if self.agent or self.agent_command is not None:  # one choice, spelt three ways
            stated |= {"agent": self.agent, "agent_cmd": self.agent_cmd, "agent_acp": self.agent_acp}
        if self.assets or self.no_assets:
            stated |= {"assets": self.assets, "no_assets": self.no_assets}
        lower = lower._for_agent_of(self)
        stated |= {name: getattr(lower, name) | getattr(self, name) for name in ("roles", "units", "agents", "prices")}
        stated["hold"] = tuple(dict.fromkeys(lower.hold + self.hold))  # a flag must not take a guard away
        stated["allow_tool"] = tuple(dict.fromkeys(lower.allow_tool + self.allow_tool))
        stated["limits"] = structs.replace(lower.limits, **self.limits.stated())
        return structs.replace(lower, **stated)

    def _for_agent_of(self, upper: "Options") -> "Options":
        """A model's name means something only to the agent that it was written for."""
        firsts = {each.agent.split(",")[0].partition(":")[0].strip() for each in (self, upper) if each.agent}
        if upper.agent_command is None and len(firsts) < 2:
            return self
        roles, units = (
            {key: cast for key, cast in table.items() if bool(cast.agent) == (upper.agent_command is None)}
            for table in (self.roles, self.units)
        )
        kept = structs.replace(self, roles=roles, units=units)
        return structs.replace(kept, model=None, retry_model=None) if upper.agent else kept
