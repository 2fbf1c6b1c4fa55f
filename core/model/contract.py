"""A run's contract: what it is for, what it may touch and when it stops. Fixed before the first tick.

These types are stored in the ledger. Add fields with defaults; never rename or remove one.
"""

import re
from enum import StrEnum

from msgspec import structs

from loopboard.core.model.options import Declaration, Limits, Options
from loopboard.core.model.paths import is_under
from loopboard.core.model.record import Record
from loopboard.core.model.text import one_line


class Score(Record, frozen=True):
    """How to read a number from a check: by a pattern in its output, or from a command's last line."""

    lower_is_better: bool
    pattern: str | None = None
    command: str | None = None

    def beats(self, score: float, other: float) -> bool:
        return score < other if self.lower_is_better else score > other


class Critic(Record, frozen=True):
    name: str
    instructions: str
    n: int = 1
    consensus: str = "all"


class CheckKind(StrEnum):
    TESTS = "tests"
    TYPES = "types"
    LINT = "lint"
    FORMAT = "format"


class Check(Record, frozen=True):
    """A command or a critic."""

    command: str | None = None
    critic: Critic | None = None
    score: Score | None = None
    line: int | None = None  # in the source, for messages
    end_to_end: bool = False  # it needs an environment, such as a browser or a database, that may be lacking
    project_wide: bool = False  # it judges every unit
    only_if_green: bool = False  # a critic that is not worth paying while a command is red
    also_own: bool = False  # it is project-wide, and the unit names it too
    at_close: bool = False  # it tries the finished whole, so it does not judge its unit's own tick
    kind: CheckKind | None = None  # if loopboard found it in the project

    @property
    def judges_behaviour(self) -> bool:
        """A linter, a type checker or a formatter can fail the work, but shows nothing about what it does."""
        return self.kind in (None, CheckKind.TESTS)

    @property
    def label(self) -> str:
        return f"critic: {self.critic.name}" if self.critic else self.command or ""


class Unused(Record, frozen=True):
    """A command that was found in the project and is no check, or a file that could not be read for one."""

    name: str
    reason: str
    kind: CheckKind | None = None
    slow: bool = False  # it was tried, and took too long to be tried often
    missing_in: str = ""  # the tree in which its program was not installed

    @property
    def sentence(self) -> str:
        return f"The project's `{self.name}` is not used as a check: {self.reason}."


class Found(Record, frozen=True):
    """The project's own checks."""

    checks: tuple[Check, ...] = ()
    unused: tuple[Unused, ...] = ()


class Unit(Record, frozen=True):
    id: str
    title: str
    goal: str
    checks: tuple[Check, ...]
    guidance: str = ""
    criteria: tuple[str, ...] = ()
    group: str = ""  # the title of its phase or story; the units of a group are adjacent
    group_criteria: tuple[str, ...] = ()  # a story's, on its last task
    stage: int = 0  # it waits for every unit of a lower stage
    needs: tuple[str, ...] = ()  # and for these units
    marked: bool = False  # as done, in the user's own file
    marks: tuple[bool, ...] = ()  # each of its boxes or flags there, so that they can be put back
    optional: bool = False
    asks_before: tuple[str, ...] = ()  # a decision or an action that only a user can take
    asks_after: tuple[str, ...] = ()  # a look at the result
    scope: tuple[str, ...] = ()  # paths or globs, relative to the target, that it means to change
    forbidden: tuple[str, ...] = ()  # and those that it must not
    file: str = ""  # where it is written, from the root of its repository; empty for a lone goal
    clause: str = ""  # where in the spec it comes from
    provisional: bool = False  # it stands in for units that a worker has yet to propose
    independent: bool = False  # the plan says what it waits for, so it may run beside others
    files: tuple[str, ...] = ()  # that it names, where those are not its scope
    after: tuple[str, ...] = ()  # earlier units that its text says it depends on
    wave: int | None = None  # its stage when there are lanes, if that differs
    statuses: tuple[str, ...] = ()  # the words in its file that a mark replaces, so that they can be put back
    revision: str = ""  # what asked for it, if it is no part of the source: a gate, a red check or a review
    issue: str = ""  # its story's, as `#N` or a URL, on the story's last task
    screen: str = ""  # where its mock-up belongs, from the target. If none is there, drafts are made first
    is_built: bool = False  # the plan has its work ticked, so that only `asks_after` is left

    def stage_with(self, lanes: bool) -> int:
        return self.wave if lanes and self.wave is not None else self.stage

    @property
    def own_id(self) -> str:
        """Empty if loopboard made it up, from a hash of the unit's text."""
        return "" if re.search(r"^[a-z0-9-]+-[0-9a-f]{6}(?:-[0-9a-f]{4})?(?:-\d+)?$", self.id) else self.id

    @property
    def name(self) -> str:
        """What a sentence calls it. An id that is only a hash says nothing, so its title stands in."""
        return self.own_id or f'"{one_line(self.title, 80)}"'

    @property
    def as_subject(self) -> str:
        """For the start of a sentence, where a bare number would read as a count."""
        return f"Unit {self.name}" if self.name[0].isdigit() else self.name

    @property
    def terms(self) -> object:
        """What must not change unasked. Guidance, marks, and where things stand in the file, may."""
        checks = [structs.replace(check, line=None, also_own=False) for check in self.checks]
        asks = (self.asks_before, self.asks_after)
        return self.goal.split(), checks, self.criteria, self.needs, self.scope, self.forbidden, asks


class IssueBox(Record, frozen=True):
    """A criterion in a story's issue."""

    id: str
    kind: str  # command or agent-read
    text: str

    @property
    def title(self) -> str:
        return f"{self.id} [{self.kind}] {self.text}".strip()


class StoryIssue(Record, frozen=True):
    """As it was when the run began."""

    number: int
    repository: str = ""  # if that is not the one which gets the pull requests
    groups: tuple[str, ...] = ()  # the stories that name it
    boxes: tuple[IssueBox, ...] = ()  # those that were not ticked

    @property
    def reference(self) -> str:
        return f"{self.repository}#{self.number}"


class Plan(Record, frozen=True):
    """What the source asks for. It changes during a run only through a `plan-changed` gate."""

    units: tuple[Unit, ...]
    assets: tuple[str, ...] = ()  # as declared, relative to the target
    gene: str = ""
    playbook: str | None = None
    document: str = ""  # the spec or plan that the work is judged by
    derived: bool = False  # a worker proposed its units from that document, and the user approved them
    listed: bool = False  # its units have ids of their own, although no file lists them
    edition: int = 1  # stored by 0.1.0, and no longer used
    part: str = ""  # which list it is, in a file that holds several: a Task Master tag
    context: str = ""  # its text outside its units, within a limit
    skills: tuple[str, ...] = ()  # that its builders are to use

    @property
    def is_chain(self) -> bool:
        """Has it a list of units with ids of their own, and not one goal?"""
        return self.listed or bool(self.units[0].file)

    @property
    def is_void(self) -> bool:
        """Its one unit only stands in, for a change that has nothing in it."""
        return self.listed and self.units[0].marked

    @property
    def by_id(self) -> dict[str, Unit]:
        return {unit.id: unit for unit in self.units}

    def unit(self, unit_id: str) -> Unit:
        return next(unit for unit in self.units if unit.id == unit_id)

    @property
    def commands(self) -> list[str]:
        return list({check.command: None for unit in self.units for check in unit.checks if check.command})

    @property
    def terms(self) -> object:
        return {unit.id: unit.terms for unit in self.units if not unit.revision}, sorted(self.assets)

    @property
    def revisions(self) -> tuple[Unit, ...]:
        return tuple(unit for unit in self.units if unit.revision)


class Budget(Record, frozen=True):
    """The limits in force."""

    max_ticks: int
    max_duration: float = 12 * 3600.0
    max_elapsed: float | None = None
    max_cost: float = 50.0
    max_tick_cost: float | None = None
    max_files: int | None = None
    tick_timeout: float = 30 * 60.0
    idle_timeout: float = 10 * 60.0
    check_timeout: float = 10 * 60.0
    check_in: int | None = None
    max_attempts: int = 3
    cost_is_capped: bool = False  # by the user: such a cap must be measurable, the default need not be

    def under(self, limits: Limits) -> "Budget":
        stated = limits.stated()
        if limits.max_elapsed is not None:
            stated.setdefault("max_duration", limits.max_elapsed)
        elif limits.max_duration is not None and self.max_elapsed is not None:
            stated["max_elapsed"] = limits.max_duration  # one flag stands for both clocks
        capped = self.cost_is_capped or limits.max_cost is not None or limits.max_tick_cost is not None
        return structs.replace(self, **stated, cost_is_capped=capped)


class StopRules(Record, frozen=True):
    green_runs: int = 1
    stagnation: int | None = None
    progress_paths: tuple[str, ...] = ()
    not_progress: tuple[str, ...] = ()  # the plan's own files, and the loop's own state


class AgentChoice(Record, frozen=True):
    name: str
    command: str | None = None
    model: str | None = None
    permissions: str = ""
    billing: str = ""
    declared: Declaration | None = None
    withheld: tuple[str, ...] = ()  # variables that its workers do not get
    acp: bool = False  # it speaks the Agent Client Protocol


class Lineup(Record, frozen=True):
    """Who does a kind of work: an agent, and then its fallbacks."""

    agents: tuple[AgentChoice, ...]
    retry_models: tuple[str, ...] = ()  # the first agent's, from the second attempt on; the last one repeats


class Worktree(Record, frozen=True):
    """Where the work comes from and goes to, when it is done in a worktree."""

    origin: str  # the user's own checkout
    base: str  # the branch that a yes merges into
    setup: tuple[str, ...] = ()
    copy: tuple[str, ...] = ()
    stacked: bool = False  # a branch for each group, starting from the one before
    pull_requests: bool = False
    copies_plan: bool = False  # it is not committed, so its marks are carried over when the work lands
    plan_gene: str | None = None  # of the plan in the user's checkout, when it was last taken from there
    starts_over: bool = False  # the branches of earlier runs were deleted, and their work with them


class Lanes(Record, frozen=True):
    """Worktrees in which single ticks work, apart from the run's own tree."""

    folder: str
    count: int = 1
    setup: tuple[str, ...] = ()
    copy: tuple[str, ...] = ()
    lockfiles: tuple[str, ...] = ()  # when one changes, the setup runs again


class Panel(Record, frozen=True):
    """Who reviews a change, and by what."""

    personas: tuple[str, ...]
    guides: tuple[str, ...] = ()  # the project's own rules, relative to the root
    base: str | None = None  # the commit that the change starts from, where that is known before the work
    against: str = ""  # and that commit in words


class Contract(Record, frozen=True):
    loop: str
    mission: str
    format: str | None
    source: str | None
    target: str  # where workers and checks start
    root: str  # the working tree that holds the target; every other path here is relative to it
    plan: Plan
    assets: tuple[str, ...]  # in force: declared, or found
    budget: Budget
    scripts: tuple[str, ...] = ()  # what the checks run, which makes them check files
    stop: StopRules = StopRules()
    agent: AgentChoice | None = None  # None only where no worker will start
    mode: str = "in-place"
    in_git: bool = True  # else the snapshots are in a private git directory
    commits: bool = False
    own_paths: tuple[str, ...] = ()  # the loop's own writes, left out of snapshots
    log: str | None = None  # the loop's own log, as an absolute path
    source_limits: Limits = Limits()
    options: Options = Options()
    warnings: tuple[str, ...] = ()
    chosen: Options = Options()  # the options over the settings
    sources: tuple[str, ...] = ()  # what is read and marked, as absolute paths: `source`, or its copy in the worktree
    keeps_marks: bool = False  # the source records which units are done
    worktree: Worktree | None = None
    crew: dict[str, Lineup] = {}  # under "" for all work, and under "role NAME" and "unit ID" where that differs
    looks_only: bool = False  # no worker writes in its tree, so it shares that with other loops
    lanes: Lanes | None = None
    panel: Panel | None = None
    found: Found = Found()  # in the project as the run began, if no --verify replaces them
    owns: tuple[str, ...] = ()  # the only paths that it may change; no other live loop may own them
    prompts: dict[str, str] = {}  # the project's own, by name
    notifies: str = ""  # in words; the addresses hold tokens, so they are kept out of the ledger
    checkout: str = ""  # the user's, if the work is done in the loop's own tree and delivered there with no gate
    drops_work: bool = False  # that an earlier run left in that tree, and did not deliver
    playbook: str = ""  # where its playbook is or would be, if that is in the tree
    issues: tuple[StoryIssue, ...] = ()

    @property
    def protected(self) -> tuple[str, ...]:
        """A builder must not write the next builder's rules, so that holds with --no-assets too."""
        return (*self.assets, self.playbook) if self.playbook else self.assets

    @property
    def is_paced(self) -> bool:
        return bool(self.chosen.every or self.chosen.on_change)

    @property
    def follows_pull_request(self) -> bool:
        return bool(self.chosen.follow_pr and self.worktree and self.worktree.pull_requests)

    @property
    def score(self) -> Score | None:
        """That of `--minimize` or `--maximize`, or else the first that a check has."""
        if command := self.chosen.score_command:
            return Score(self.chosen.minimize is not None, command=command)
        return next((check.score for unit in self.plan.units[:1] for check in unit.checks if check.score), None)

    @property
    def keeps_only_gains(self) -> bool:
        return self.mission == "improve"

    def as_chain(self) -> "Contract":
        return structs.replace(self, mission="chain", plan=structs.replace(self.plan, listed=True))

    def in_lane(self, lane: int) -> "Contract":
        """As a tick in that lane sees it."""
        assert self.lanes
        root = f"{self.lanes.folder}/{lane}/{self.origin.rpartition('/')[2]}"
        tree = Worktree(self.origin, "", self.lanes.setup, self.lanes.copy)
        there = structs.replace(self, root=root, target=root + self.target.removeprefix(self.root), worktree=tree)
        return structs.replace(there, commits=True, looks_only=False, keeps_marks=False)

    @property
    def origin(self) -> str:
        """The root of the user's own checkout."""
        return self.worktree.origin if self.worktree else self.checkout or self.root

    @property
    def is_apart(self) -> bool:
        """Is the work done in a tree that is the loop's alone?"""
        return bool(self.worktree or self.checkout)

    @property
    def delivers(self) -> bool:
        return bool(self.checkout) and not self.worktree

    @property
    def starts_over(self) -> bool:
        return self.worktree.starts_over if self.worktree else self.drops_work

    @property
    def destination(self) -> str:
        """The tree in which the user finds finished work."""
        return self.root if self.worktree else self.origin

    def in_checkout(self, root: str | None = None) -> "Contract":
        """As the user's checkout sees it, or another working tree of theirs."""
        root = root or self.origin
        sources = tuple(
            root + path.removeprefix(self.root) if is_under(path, [self.root]) else path for path in self.sources
        )
        target = root + self.target.removeprefix(self.root)
        return structs.replace(self, root=root, target=target, sources=sources, worktree=None, checkout="")

    @property
    def origin_target(self) -> str:
        return self.origin + self.target.removeprefix(self.root)

    def heading(self, unit: Unit, between: str = " ") -> str:
        """Its id and title. A goal's id is the loop's name, which would only repeat the title."""
        return f"{unit.own_id}{between}{unit.title}" if unit.own_id not in ("", self.loop) else unit.title

    def is_bookkeeping(self, path: str) -> bool:
        """A change to the plan's own files, or to the loop's own state, is not work."""
        return is_under(path, self.stop.not_progress)
