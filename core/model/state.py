"""What a ledger says, as of its last line. Only the fold changes these objects."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from loopboard.core.model import events as ev
from loopboard.core.model.closing import Closing
from loopboard.core.model.commands import Answer, Order, Rewind
from loopboard.core.model.contract import AgentChoice, Check, Contract, Plan, Unit
from loopboard.core.model.facts import (
    FINISHED,
    Branch,
    CheckResult,
    Claim,
    Ending,
    Gate,
    GateKind,
    LeftOut,
    Omission,
    Outcome,
    Role,
    RunStatus,
    Snapshot,
    Spend,
    Standing,
    Step,
    Tokens,
    UnitStatus,
    Unreviewed,
    WorkerEnd,
    WorkerResult,
)
from loopboard.core.model.measuring import Measurement
from loopboard.core.model.memory import Memo
from loopboard.core.model.proof import Evidence
from loopboard.core.model.tick_kind import TickKind

_TURNED_AWAY = (WorkerEnd.LIMITED, WorkerEnd.OUTAGE, WorkerEnd.LOST)
_QUESTIONS = (Claim.SPEC_GAP_FOUND, Claim.IMPLEMENTATION_ESCALATE, Claim.IMPOSSIBLE)
UNANSWERED = (WorkerEnd.CUT, WorkerEnd.ABORTED, WorkerEnd.TAKEN_OVER, *_TURNED_AWAY)
USER = "(you)"  # in place of an agent, in a takeover. No agent can have this name


class TimeUse(StrEnum):
    """The values are keys of the report's JSON."""

    WORKERS = "workers"
    CHECKS = "checks"
    USER = "waiting-for-you"
    WAITING = "other-waiting"  # for a usage limit, a timer or a launcher's queue
    OWN = "loopboard"


def total_usd(costs: list[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return round(sum(known), 8) if known else None


@dataclass(slots=True)
class Worker:
    id: str
    role: Role
    agent: str
    log: str
    began: float  # in the run's working time
    spend: Spend = field(default_factory=Spend)
    result: WorkerResult | None = None
    model: str | None = None
    seat: str = ""
    persona: str | None = None
    started_at: float = 0.0
    acp: bool = False
    question: str = ""

    @property
    def choice(self) -> AgentChoice:
        """Enough of it to read its log."""
        return AgentChoice(self.agent, model=self.model, acp=self.acp)


@dataclass(slots=True)
class Absence:
    """An agent that a usage limit or an outage keeps away."""

    refusals: list[WorkerResult]  # in a row, newest first
    until: float
    given_up: bool


@dataclass(slots=True)
class Takeover:
    unit: str
    has_started: bool = False
    tick: str | None = None  # that records the user's work


class _Archivable:
    """Room for the store's note of where a tick lies, once it has let go of the rest. It is no field of the state."""

    __slots__ = ("archived",)
    archived: Any


@dataclass(slots=True)
class Tick(_Archivable):
    id: str
    unit: str
    number: int | None
    before: Snapshot
    started_at: float
    base: Snapshot
    notes: int = 0
    planned: tuple[Check, ...] = ()
    purpose: str = ""
    audits: bool = True
    step: Step = Step.PICK
    step_at: float = 0.0
    workers: dict[str, Worker] = field(default_factory=dict)
    processes: dict[str, ev.ProcessStarted] = field(default_factory=dict)  # live ones, by log
    restored: tuple[ev.AssetsRestored, ...] = ()
    seen: ev.TreeSeen | None = None
    checks: dict[int, CheckResult] = field(default_factory=dict)
    checked: Snapshot | None = None
    set_aside: tuple[str, ...] = ()
    audit: ev.CheckFilesAudited | None = None
    commit: str | None = None
    undone: ev.WorkUndone | None = None
    outcome: Outcome | None = None
    failure: str = ""
    ended_at: float | None = None
    reads: bool = False
    paced: bool = False
    lane: int | None = None
    baseline: str | None = None
    settled: bool = False
    logs_pruned: bool = False
    snapshots_pruned: bool = False
    brings: str | None = None
    left: Snapshot | None = None
    reflog: str | None = None
    shared: bool = False  # the user changed files or HEAD while it ran
    evidence: Evidence | None = None
    proposal: ev.PlanProposed | None = None
    queued: tuple[str, ...] = ()  # the logs of its programs that wait in a launcher's queue
    batch: tuple[str, ...] = ()
    covered_by: str | None = None
    reused: tuple[Worker, ...] = ()  # judges of earlier ticks, whose verdicts stand in this one
    sent_back: bool = False  # its work is green, and gets a second try
    kept_result: WorkerResult | None = None  # of the earlier builder, once its own second try has been undone
    measured: Measurement | None = None

    @property
    def kind(self) -> TickKind:
        return TickKind.of(self.purpose)

    @property
    def is_covered(self) -> bool:
        """Is it a landing for which its batch's checks stand?"""
        return self.seen is not None and self.seen.covered

    @property
    def changes_the_tree(self) -> bool:
        return self.builds or self.brings is not None

    @property
    def builds(self) -> bool:
        """Is it one in which a worker may change the tree?"""
        return self.number is not None and not self.reads

    @property
    def builder(self) -> Worker | None:
        """After a takeover, that is the user."""
        return next((worker for worker in reversed(self.workers.values()) if worker.role.writes), None)

    @property
    def by_user(self) -> bool:
        return self.builder is not None and self.builder.agent == USER

    @property
    def attempts(self) -> int:
        """How many of its unit's attempts it uses, if it is judged."""
        return 0 if self.by_user else 1

    @property
    def result(self) -> WorkerResult | None:
        return self.kept_result or (self.builder.result if self.builder else None)

    @property
    def worker_end(self) -> WorkerEnd:
        """How its builder ended, once that is over. A tick that needs none counts as finished."""
        return self.result.end if self.result else WorkerEnd.CUT if self.builds else WorkerEnd.FINISHED

    @property
    def asks(self) -> bool:
        """Did its builder end with a question for the user?"""
        return self.result is not None and self.result.end is WorkerEnd.FINISHED and self.result.claim in _QUESTIONS

    @property
    def gives_up(self) -> bool:
        """Did its builder say that the task cannot be done honestly?"""
        return self.asks and self.result is not None and self.result.claim is Claim.IMPOSSIBLE

    def result_of(self, label: str) -> CheckResult | None:
        return next((result for result in self.checks.values() if result.label == label), None)

    @property
    def needs_another(self) -> bool:
        """Did its builder say that another unit has to come first?"""
        return self.result is not None and self.result.end is WorkerEnd.FINISHED and self.result.claim is Claim.NEEDS

    @property
    def results(self) -> list[CheckResult]:
        return [self.checks[index] for index in sorted(self.checks)]

    @property
    def green_commands(self) -> list[Check]:
        green = {result.label for result in self.results if result.passed}
        return [check for check in self.planned if check.command and check.label in green]

    @property
    def score(self) -> float | None:
        if self.measured:
            return self.measured.score
        return next((result.score for result in self.results if result.score is not None), None)

    @property
    def cost(self) -> float | None:
        return total_usd([worker.spend.usd for worker in self.workers.values()])

    @property
    def estimated(self) -> bool:
        return any(worker.spend.estimated for worker in self.workers.values())

    def answers_in(self, seat: str) -> list[Worker]:
        """The workers that have had their say in this seat, well or badly."""
        workers = (*self.reused, *self.workers.values())
        return [w for w in workers if w.seat == seat and w.result and w.result.end not in UNANSWERED]

    @property
    def tampered(self) -> list[str]:
        return sorted({path for event in self.restored for path in event.paths})

    @property
    def is_iteration(self) -> bool:
        if self.reads:
            return any(not (worker.result and worker.result.end in _TURNED_AWAY) for worker in self.workers.values())
        return self.builder is not None and self.outcome is not Outcome.TURNED_AWAY


@dataclass(slots=True)
class Run:
    id: str
    contract: Contract
    base: Snapshot
    baseline: str
    started_at: float
    pid: int
    standings: dict[str, Standing]
    ticks: list[Tick] = field(default_factory=list)
    live: dict[str, Tick] = field(default_factory=dict)
    gates: dict[str, Gate] = field(default_factory=dict)  # open, or answered and not yet acted on
    answers: dict[str, Answer] = field(default_factory=dict)
    declined_plan: Plan | None = None  # rejected, or still unanswered when the run ended
    orders: list[Order] = field(default_factory=list)  # not yet carried out
    found: tuple[Check, ...] = ()  # the project's own checks that it has adopted
    too_slow: set[str] = field(default_factory=set)  # those that were red, and took long
    not_installed: dict[str, str] = field(default_factory=dict)  # those that could not start, each with the tree then
    topics: dict[str, ev.Noted] = field(default_factory=dict)  # the remark that stands on each
    closed: bool = False
    closing: Closing | None = None
    written: set[str] = field(default_factory=set)  # by its checks, in its own tree
    last_paced: Tick | None = None  # the tick that a pause is still owed after
    worked_ticks: list[Tick] = field(default_factory=list)  # those that had workers, as they were recorded
    rewound: Snapshot | None = None  # the tree that a rewind left, until the next tick starts
    follows: str | None = None  # the last tick from before the run
    rewind: Rewind | None = None  # asked for, and not yet begun
    to_merge: str | None = None  # the commit that the `merge` command asks for
    exchanged: Snapshot | None = None  # the tree after a delivery or the user's changes, until the next tick starts
    under_way: tuple[str, ...] = ()
    idle: int = 0  # ticks in a row with nothing to do
    blocked_in_a_row: int = 0
    setup: ev.SetupStarted | None = None  # while it runs
    merge_outcome: str = ""  # what came of the merge gate, in words
    merged: bool = False
    checked_in: int = 0  # the iteration count at the last check-in
    remarks: list[ev.Noted | ev.WorkUndone | ev.AssetsRestored] = field(default_factory=list)
    iterations: int = 0
    cost: float | None = None
    unpriced: Tokens = field(default_factory=Tokens)  # of models with no price, since the last check-in
    estimates: int = 0  # how many of its workers have only an estimated cost
    worked: float = 0.0
    last_at: float = 0.0
    resting: bool = False
    wait: ev.WaitStarted | None = None
    absent: dict[str, Absence] = field(default_factory=dict)  # by agent
    refusals_seen: dict[str, int] = field(default_factory=dict)  # by live worker's log: its agent's row as it started
    notes_seen: dict[str, int] = field(default_factory=dict)  # by live tick: how many had been heard as it started
    grants: dict[str, Gate] = field(default_factory=dict)  # approved commands that have yet to run
    paused: bool = False
    aborted_by: str | None = None
    resumable: bool = False  # as that abort said
    gates_at_end: dict[str, Gate] = field(default_factory=dict)
    verdict: Ending | None = None  # decided, but not yet carried out
    to_build: bool = False  # its plan is written and approved, and the contract is not yet that plan's
    pushed: str | None = None  # the commit that its pull request was last given
    pull_requests: dict[str, str] = field(default_factory=dict)  # by branch
    ticked: set[str] = field(default_factory=set)  # the stories' issues that it has written to
    takeover: Takeover | None = None
    time: dict[TimeUse, float] = field(default_factory=dict)  # seconds
    left: bool = False
    ending: Ending | None = None

    @property
    def open_gates(self) -> list[Gate]:
        return [gate for gate in self.gates.values() if gate.id not in self.answers]

    @property
    def can_resume(self) -> bool:
        return self.ending is None or self.ending.resumable

    @property
    def aborted(self) -> Ending:
        return Ending(RunStatus.ABORTED, f"stopped by {self.aborted_by}", resumable=self.resumable)

    @property
    def environment_gate(self) -> Gate | None:
        return next((gate for gate in self.gates.values() if gate.kind is GateKind.ENVIRONMENT), None)

    @property
    def is_following(self) -> bool:
        """Is it only waiting for news of its pull request?"""
        is_finished = self.finished_units == len(self.standings) and not self.gates
        return bool(self.pushed and self.contract.follows_pull_request and is_finished)

    @property
    def first_tick(self) -> Tick | None:
        """Planning does not count."""
        return next((tick for tick in self.ticks if tick.kind is not TickKind.PLAN), None)

    @property
    def last_full_check(self) -> Tick | None:
        """The latest tick in which no check of any unit was red."""
        kinds = (TickKind.FINAL_CHECKS, TickKind.FINAL_FIX)
        return next((it for it in reversed(self.ticks) if it.kind in kinds and it.outcome is Outcome.PASSED), None)

    @property
    def close_waits(self) -> bool:
        """For the user, at a gate that is about no one unit."""
        return self.closed and self.closing is not None and self.closing.waits

    @property
    def finished_units(self) -> int:
        return sum(standing.status in FINISHED for standing in self.standings.values())

    def is_users_turn(self, unit: str) -> bool:
        """Is the user waiting to take this unit over?"""
        return self.takeover is not None and self.takeover.unit == unit and not self.takeover.has_started

    def checks_for_building(self, unit: Unit) -> tuple[Check, ...]:
        return tuple(check for check in self.checks_of(unit) if not check.at_close)

    def checks_of(self, unit: Unit) -> tuple[Check, ...]:
        own = {check.command for check in unit.checks}
        return (*unit.checks, *(check for check in self.found if check.command not in own))

    def unit_status(self, unit: str, alive: bool) -> UnitStatus:
        if alive and any(tick.unit == unit for tick in self.live.values()) and self.standings[unit].proof is None:
            return UnitStatus.AWAITING_APPROVAL if self.environment_gate and self.resting else UnitStatus.RUNNING
        status = self.standings[unit].status
        # A run's gates end with it, unless the unit keeps its question for the next.
        kept = self.standings[unit].gate or self.standings[unit].offer
        lapsed = self.ending and status is UnitStatus.AWAITING_APPROVAL and not kept
        return UnitStatus.PENDING if lapsed else status


@dataclass(slots=True)
class LoopState:
    runs: list[Run] = field(default_factory=list)
    ticks: dict[str, Tick] = field(default_factory=dict)
    last_number: int = 0
    gates_opened: int = 0
    notes: list[str] = field(default_factory=list)  # from the user, for the next prompt
    applied: set[str] = field(default_factory=set)
    # Check files that a worker changed and nobody has vetted, each with the tree that holds its
    # original. They outlast the run, or an abort and a fresh start would launder them.
    suspects: dict[str, str] = field(default_factory=dict)
    work: dict[str, set[str]] = field(default_factory=dict)  # by unit: the paths that its open work has touched
    branches: list[Branch] = field(default_factory=list)  # the stack that has not landed, lowest first
    published: dict[str, str] = field(default_factory=dict)
    lane_suspects: dict[int, dict[str, str]] = field(default_factory=dict)
    left_out: dict[str, dict[str, LeftOut]] = field(default_factory=dict)  # by unit and path, until the unit passes
    allowed: set[str] = field(default_factory=set)  # paths that stay out of commits unless the user says yes
    promoted: bool = False
    notes_delivered: int = 0
    rewinds: list[ev.RewindStarted] = field(default_factory=list)
    rewinding: bool = False
    last_tick: str | None = None  # the latest that the files come from; after a rewind, the one that it went to
    last_before_rewind: str | None = None
    forks: dict[str, str | None] = field(default_factory=dict)  # each first tick after a rewind, and what it follows
    refusal: str = ""  # of the latest command
    memory: list[Memo] = field(default_factory=list)
    written_plan: ev.PlanProposed | None = None  # the latest that is in a file
    verdicts: dict[str, tuple[str, str]] = field(default_factory=dict)  # by question: the tick and its judge
    # For a tree of the loop's own.
    latest: Snapshot | None = None  # what it holds
    checkout: Snapshot | None = None  # the user's checkout or the loop's branch, as the tree last knew it
    taken_in: int = 0  # how often
    turns: int = 0  # events after which there may be something to take in or deliver
    tick_turn: int = 0  # the last of those that ended a tick there
    lent: set[str] = field(default_factory=set)  # paths whose uncommitted changes in the checkout are the loop's
    ignored_work: dict[str, Omission] = field(default_factory=dict)  # what workers changed beside the snapshots
    held: ev.DeliveryHeld | None = None
    merged_up_to: str | None = None
    unreviewed: Unreviewed | None = None  # it outlasts the run, as its work does
    reviewed: set[str] = field(default_factory=set)  # ticks whose changed tests the user has accepted
    # One piece of work may take several runs. These are about the latest piece.
    first_run: int = 0
    caveats: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by unit
    changed: set[str] = field(default_factory=set)  # by work that passed

    def suspects_in(self, lane: int | None) -> dict[str, str]:
        return self.suspects if lane is None else self.lane_suspects.get(lane, {})

    @property
    def run(self) -> Run:
        return self.runs[-1]

    @property
    def unfinished(self) -> Run | None:
        return self.run if self.runs and self.run.ending is None else None

    @property
    def has_undelivered_work(self) -> bool:
        """In the loop's own tree: finished work that waits on a branch, or a unit's that has not passed yet."""
        if not (self.runs and self.run.contract.delivers):
            return False
        keeps_open_work = self.run.contract.commits and self.run.contract.plan.is_chain
        return bool(self.held or self.unreviewed) or (keeps_open_work and any(self.work.values()))

    @property
    def waiting_branches(self) -> list[str]:
        return [self.held.branch] if self.held else [branch.name for branch in self.branches]

    @property
    def next_gate_id(self) -> str:
        return f"g{self.gates_opened + 1}"
