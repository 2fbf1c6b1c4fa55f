"""The small facts that events carry. They are stored: add fields with defaults, never rename one."""

from enum import StrEnum

from loopboard.core.model.contract import Check, Plan, Record


class Step(StrEnum):
    ORIENT = "orient"
    PICK = "pick"
    EXECUTE = "execute"
    VERIFY = "verify"
    RECORD = "record"
    PACE = "pace"


class RunStatus(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    WAITING = "waiting"
    AWAITING_APPROVAL = "awaiting-approval"
    INTERRUPTED = "interrupted"
    COMPLETED = "completed"
    STALLED = "stalled"
    MAX_ITERATIONS = "max-iterations"
    MAX_DURATION = "max-duration"
    BUDGET_EXCEEDED = "budget-exceeded"
    ABORTED = "aborted"


class UnitStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    PROVEN = "proven"
    DONE = "done"
    BLOCKED = "blocked"
    AWAITING_APPROVAL = "awaiting-approval"
    SKIPPED = "skipped"


FINISHED = frozenset({UnitStatus.PROVEN, UnitStatus.DONE, UnitStatus.SKIPPED})


CANNOT_START = (126, 127)  # a shell's exit codes for "not executable" and "not found"


class Role(StrEnum):
    BUILD = "build"
    CRITIC = "critic"


class WorkerEnd(StrEnum):
    FINISHED = "finished"
    CRASHED = "crashed"
    TIMED_OUT = "timed-out"
    OVER_BUDGET = "over-budget"
    UNUSABLE = "unusable"  # a missing program or a failed login: trying again cannot help
    LIMITED = "limited"
    OUTAGE = "outage"
    ABORTED = "aborted"
    CUT = "cut"  # by the runner's own death


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SUSPICIOUS = "suspicious"
    UNDONE = "undone"
    TURNED_AWAY = "turned-away"
    ABORTED = "aborted"
    CUT = "cut"


class GateKind(StrEnum):
    SUSPICIOUS_GREEN = "suspicious-green"
    PLAN_CHANGED = "plan-changed"
    CHECK_IN = "check-in"


class Snapshot(Record, frozen=True):
    tree: str
    ref: str
    head: str | None = None
    branch: str | None = None


class Tokens(Record, frozen=True):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
        )

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class Spend(Record, frozen=True):
    usd: float | None = None  # None is unknown, which is not the same as free
    estimated: bool = False
    tokens: Tokens | None = None
    model: str | None = None


class WorkerResult(Record, frozen=True):
    end: WorkerEnd
    exit_code: int | None = None
    seconds: float = 0.0
    spend: Spend = Spend()
    action: str = ""
    delta: str = ""
    verdict: bool | None = None
    words: str = ""  # its last words, or why it was stopped
    resets_at: float | None = None


class CheckResult(Record, frozen=True):
    label: str
    passed: bool
    log: str  # relative to the loop's folder
    exit_code: int | None = None
    seconds: float = 0.0
    score: float | None = None
    digest: str = ""  # of the output, without its timings
    hollow: bool = False  # it exited 0, but says that it ran no tests
    remark: str = ""

    @property
    def looks_green(self) -> bool:
        return self.passed or self.hollow


class Gate(Record, frozen=True):
    id: str
    kind: GateKind
    unit: str
    question: str
    if_approved: str
    if_rejected: str
    tick: str | None = None
    tree: str | None = None
    evidence: str | None = None  # a diff, relative to the loop's folder
    paths: tuple[str, ...] = ()
    plan: Plan | None = None


class Standing(Record, frozen=True):
    """Where a unit stands. A mission replaces it whole, so the fold holds no mission's rules."""

    unit: str
    status: UnitStatus = UnitStatus.PENDING
    attempts: int = 0
    greens: int = 0  # passing ticks in a row
    stagnant: int = 0  # ticks in a row without progress
    best: float | None = None
    digest: str = ""
    tried: bool = False  # its commands have run since the last thing that could change their meaning
    seen_red: bool = False
    vouched: bool = False  # the person accepted changes to its judge
    proof: str | None = None  # the tick whose checks finished it


class Ending(Record, frozen=True):
    status: RunStatus
    reason: str


class Job(Record, frozen=True):
    """One worker to start."""

    role: Role
    prompt: str


class Assignment(Record, frozen=True):
    """A tick's work. With no job, the tick only runs checks and is no iteration."""

    unit: str
    job: Job | None = None


class Decision(Record, frozen=True):
    """What a tick or an answer means. It is stored in one event, so a crash cannot leave half of it."""

    standings: tuple[Standing, ...] = ()
    gate: Gate | None = None
    ending: Ending | None = None
    unusable: Check | None = None  # a check that cannot start: the run is refused as bad input
    note: str = ""  # for the next prompt
    trusts_judge: bool = False  # the judge as it stands is the new original
    restores_judge: bool = False
    commit: str | None = None  # the subject under which the unit's work may be committed
