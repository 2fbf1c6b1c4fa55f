"""The small facts that events carry. They are stored: add fields with defaults, never rename one."""

from enum import StrEnum

from msgspec import field, structs

from loopboard.core.model.challenge import Challenge
from loopboard.core.model.closing import CLOSE, Closing
from loopboard.core.model.contract import Check, Plan, Unit, Unused
from loopboard.core.model.findings import Review, Statement
from loopboard.core.model.proof import Proof, Tally
from loopboard.core.model.record import Record
from loopboard.core.model.tick_kind import TickKind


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


BUILT = frozenset({UnitStatus.PROVEN, UnitStatus.DONE})
FINISHED = BUILT | {UnitStatus.SKIPPED}


CANNOT_START = (126, 127)  # a shell's exit codes for "not executable" and "not found"


class Role(StrEnum):
    BUILD = "build"
    CRITIC = "critic"
    DERIVE = "derive"
    JUDGE = "judge"
    REVIEW = "review"
    TRIAGE = "triage"
    FIX = "fix"
    PLAN = "plan"
    CHALLENGE = "challenge"
    DESIGN = "design"

    @property
    def runs_commands(self) -> bool:
        """May its agent edit files and use a shell? The others only read."""
        return self.writes or self in (Role.CHALLENGE, Role.DESIGN)

    @property
    def writes(self) -> bool:
        """Does it work in the tree itself? The other roles get a throwaway checkout."""
        return self in (Role.BUILD, Role.FIX)


class WorkerEnd(StrEnum):
    FINISHED = "finished"
    CRASHED = "crashed"
    TIMED_OUT = "timed-out"
    OVER_BUDGET = "over-budget"
    UNUSABLE = "unusable"  # a missing program or a failed login: trying again cannot help
    LIMITED = "limited"
    OUTAGE = "outage"
    OVERFLOWED = "overflowed"  # the work did not fit the model's context
    ABORTED = "aborted"
    CUT = "cut"  # by the runner's own death
    LOST = "lost"  # by its launcher
    TAKEN_OVER = "taken-over"  # by the user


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
    BLOCKED = "blocked"
    QUESTION = "question"
    CHECKPOINT = "checkpoint"
    NO_CHANGE = "no-change"
    MERGE = "merge"
    CONSENT = "consent"
    CRITERIA = "criteria"
    IDLE = "idle"
    ENVIRONMENT = "environment"
    PLAN = "plan"


# The others hold up their unit.
RUN_GATES = (
    GateKind.PLAN_CHANGED,
    GateKind.CHECK_IN,
    GateKind.MERGE,
    GateKind.CONSENT,
    GateKind.IDLE,
    GateKind.ENVIRONMENT,
)
_LISTING = (GateKind.MERGE, GateKind.PLAN, GateKind.SUSPICIOUS_GREEN)


class Claim(StrEnum):
    """A worker's RESULT line. It can lower an outcome, never raise it."""

    PASS = "PASS"
    TESTS_FAIL = "TESTS_FAIL"
    VALIDATION_BLOCKED = "VALIDATION_BLOCKED"
    SPEC_GAP_FOUND = "SPEC_GAP_FOUND"
    IMPLEMENTATION_ESCALATE = "IMPLEMENTATION_ESCALATE"
    IMPOSSIBLE = "IMPOSSIBLE"
    NEEDS = "NEEDS"
    DISPUTED = "DISPUTED"


class Omission(StrEnum):
    """Why a path is in no commit and no snapshot."""

    SECRET = "secret"
    LARGE = "large"
    DEPENDENCIES = "dependencies"
    PACKAGE = "package"  # in a folder of dependencies, where no installer put it
    IGNORED = "ignored"
    UNIGNORED = "unignored"  # a file of the user's that git ignored until a worker changed the rule
    LINK = "link"  # by a full path into its own tree, so that in a copy it would lead back to the original
    REPOSITORY = "repository"  # a new one inside the tree
    SUBMODULE = "submodule"  # or a nested repository that was there before


class LeftOut(Record, frozen=True):
    """Something that a worker added or changed, and that a commit leaves out."""

    path: str
    why: Omission
    is_new: bool = True
    earlier: str | None = None  # the hash of a copy from before the change, among the assets

    @property
    def text(self) -> str:
        return f"{self.path} ({_OMISSIONS[self.why]})"


_OMISSIONS = {
    Omission.SECRET: "it looks like a secret",
    Omission.LARGE: "it is over 50 MB",
    Omission.DEPENDENCIES: "it is a folder of dependencies",
    Omission.PACKAGE: "no manifest asks for that package",
    Omission.IGNORED: "git ignores it",
    Omission.UNIGNORED: "git ignores it in your checkout",
    Omission.LINK: "it links to a full path, which no clone has",
    Omission.REPOSITORY: "it is a git repository of its own",
    Omission.SUBMODULE: "it is a submodule or a nested repository",
}


class Branch(Record, frozen=True):
    name: str
    group: str
    base: str  # the commit that it starts from
    tip: str | None = None  # once it is sealed


class Snapshot(Record, frozen=True):
    tree: str
    ref: str
    head: str | None = None
    branch: str | None = None  # as a full ref

    @property
    def branch_name(self) -> str | None:
        return self.branch and self.branch.removeprefix("refs/heads/")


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


class Writes(Record, frozen=True):
    """What an agent's stream says about the files that it wrote."""

    files: tuple[str, ...]  # by its own tools, as absolute paths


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
    claim: Claim | None = None
    claim_text: str = ""
    denied: tuple[str, ...] = ()  # the tools that its agent did not let it use
    statement: Statement | None = None
    patched: tuple[str, ...] = ()  # the files that it changed in its throwaway checkout
    subject: str = ""  # that it proposes for the commit
    writes: Writes | None = None  # None if its stream does not say
    merged: bool = False  # it ran git's merge, rebase or the like
    lessons: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    allowable: tuple[str, ...] = ()  # of the tools that it was denied, those that --allow-tool would let it use
    cites: tuple[str, ...] | None = None  # each `path:line` that it gave and that exists; None if nobody looked
    drafts: tuple[str, ...] = ()  # of a screen, relative to the loop's folder

    @property
    def passes_without_evidence(self) -> bool:
        return bool(self.verdict) and self.cites == ()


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
    tests: int | None = None  # how many it says have passed
    deferred: bool = False  # the environment that it needs is missing, so it says nothing either way
    tally: Tally | None = None  # None if it has no result for each test, and so counts as one
    excused: bool = False  # it passes although it exited with an error: what failed is flaky, or was red before the run
    flaky: bool = False  # it counts as one test, and was red and then green on the same files
    builds: bool = False  # a later check may use what it writes
    missing: str = ""  # the program that is not installed, if it is a linter that was only being tried

    @property
    def is_red(self) -> bool:
        return not (self.passed or self.deferred)

    @property
    def looks_green(self) -> bool:
        return self.passed or self.hollow or self.deferred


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
    commit: str | None = None  # exactly what a yes merges, or what HEAD was for a held command
    command: str | None = None  # the one that is held
    originals: tuple[tuple[str, str], ...] = ()  # each changed check file, and the tree that has its original
    branch: str | None = None  # with one unit's work, which a yes merges,
    into: str | None = None  # into this one
    base: str | None = None  # a merge gate's diff goes from this tree
    shown: str | None = None  # to this one
    folder: str | None = None  # where the held command runs
    first_question: str | None = None  # once `question` also says why a yes could not be carried out

    @property
    def headline(self) -> str:
        """These gates go on to list files, units or tasks."""
        return self.question.partition("\n")[0] if self.kind in _LISTING or self.offers_drafts else self.question

    @property
    def ends_the_run(self) -> bool:
        """Is it the question about all the finished work? Without a merge, only its changed tests need one."""
        if self.kind is GateKind.MERGE:
            return self.branch is None
        return self.kind is GateKind.SUSPICIOUS_GREEN and self.tick is None

    @property
    def shows_work(self) -> bool:
        return self.kind in (GateKind.MERGE, GateKind.SUSPICIOUS_GREEN)

    def asked_again(self, failure: str) -> "Gate":
        first = self.first_question or self.question
        headline, line_end, rest = first.partition("\n")
        return structs.replace(self, question=f"{headline} Not done: {failure}{line_end}{rest}", first_question=first)

    def takes_revisions(self, mission: str) -> bool:
        """A review and an `accept` loop decide by themselves what is to be changed."""
        return (self.ends_the_run and mission in ("chain", "until", "improve")) or self.kind is GateKind.PLAN

    def covers(self, other: "Gate") -> bool:
        """Is a yes to this held command also one to that?"""
        return (self.command, self.folder, self.commit) == (other.command, other.folder, other.commit)

    @property
    def offers_drafts(self) -> bool:
        return self.kind is GateKind.CHECKPOINT and bool(self.paths)

    @property
    def blocks_the_close(self) -> bool:
        return self.kind is GateKind.BLOCKED and self.unit == CLOSE

    @property
    def is_about_settings(self) -> bool:
        return self.kind is GateKind.PLAN_CHANGED and self.plan is None

    @property
    def holds_its_unit(self) -> bool:
        return (self.kind not in RUN_GATES or self.branch is not None) and not self.ends_the_run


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
    vouched: bool = False  # the user accepted changes to its check files
    proof: str | None = None  # the tick whose checks finished it
    since: str | None = None  # the first tick of the work that is in the tree, but not yet accepted
    last: str | None = None  # its latest judged tick
    failure: str = ""  # why that tick failed, where the checks do not say
    answers: tuple[str, ...] = ()  # what the user has said about it
    cleared: bool = False  # its checkpoint before the work has been passed
    questions: int = 0
    shelf: tuple[str, ...] = ()  # paths that were set aside for a question; the tick `last` has their content
    earned: UnitStatus | None = None  # what it becomes once the user has looked
    unaccepted: tuple[str, ...] = ()  # ticks whose work stayed in the tree while a gate asked about it
    reopened: bool = False  # by the close
    summary: str = ""
    deferred: tuple[str, ...] = ()
    gate: Gate | None = None  # the question that it waits on, which outlasts a run
    offer: str | None = None  # the tick whose commit, made in a lane, waits to be merged
    evidence: str | None = None  # a file, relative to the loop's folder
    directive: str | None = None  # likewise
    review: Review | None = None
    lands: str | None = None  # the tick whose work has passed in its lane, and waits to be put on the tip
    superseded: str | None = None  # the tick whose work could not be
    shown: Proof | None = None  # by the work that passed last
    waits_for: tuple[str, ...] = ()  # the units that its worker said it needs first
    skipped_by_user: bool = False  # and not merely for being optional
    kept: str | None = None  # the tick whose green work stands if the second try, which is next, goes wrong
    doubted: bool = False  # it has gone back to a builder with doubts, which it does once
    drafts: tuple[str, ...] | None = None  # of its screen, once a worker has been asked for them
    challenge: Challenge | None = None  # once a challenger has tried its work
    replays: str | None = None  # the tick whose work was undone with another unit's, and lands again in its turn
    first: float | None = None  # the score that the run began with
    best_tick: str | None = None  # the one whose files have the `best` score
    readings: tuple[float, ...] = ()  # that `best` came from. There are none once the user has changed those files

    @property
    def is_in_the_tree(self) -> bool:
        """Work that waits at a gate of its own is there too."""
        return self.status in BUILT or bool(self.unaccepted)


class Unreviewed(Record, frozen=True):
    """The work in the tree since a unit first changed what an old test expects."""

    ticks: tuple[str, ...]
    asked: tuple[str, ...]  # those that changed such a test
    head: str | None = None  # the commit that it starts from


class Ending(Record, frozen=True):
    status: RunStatus
    reason: str
    lapses: bool = False  # with a change to the tree, which a paced loop waits for
    resumable: bool = False  # `resume` goes on with this very run
    is_final: bool = False  # the mission has wrapped its work up


class Moment(Record, frozen=True):
    """All that a rewind puts back."""

    snapshot: Snapshot
    standings: tuple[Standing, ...]
    plan: Plan | None = None  # where the run adds units as it goes
    work: dict[str, tuple[str, ...]] = {}
    suspects: dict[str, str] = {}
    branches: tuple[Branch, ...] = ()
    ending: Ending | None = None
    unreviewed: Unreviewed | None = None
    undelivered: Snapshot | None = None  # the loop's own tree, where it had finished work that `snapshot` lacks,
    checkout: Snapshot | None = None  # and what it knew of the user's checkout


class Job(Record, frozen=True):
    """One worker to start."""

    role: Role
    prompt: str
    seat: str = ""  # tells it from the tick's other workers, and stays the same after a crash
    persona: str | None = None
    since: str | None = None  # the tree that its prompt's diff starts from
    question: str = ""  # its prompt, less what differs each time. With one, a verdict on the same tree is reused


class Assignment(Record, frozen=True):
    """A tick's work. If it has no job and does not read, the tick only runs checks and is no iteration."""

    unit: str
    checks: tuple[Check, ...]
    job: Job | None = None
    kind: TickKind = TickKind.WORK
    base: Snapshot | None = None  # the tree before the unit's work, if that is not the tree as it is now
    standing: Standing | None = None  # where the unit stands once the tick has started
    audits: bool = True  # a green is tried without the workers' changes to check files
    prepares: bool = False  # it is of use only if a worker may follow
    reads: bool = False  # its workers are those that the mission consults
    paced: bool = False  # it is a step of the work, although it starts no worker
    lane: int | None = None
    brings: str | None = None  # the tick in a lane whose work it lands
    batch: tuple[str, ...] = ()  # the ticks in lanes whose work it checks together
    covered_by: str | None = None  # the green batch whose checks count for this tick

    @property
    def is_in_the_merge_queue(self) -> bool:
        return bool(self.brings or self.batch)

    @property
    def needs_budget(self) -> bool:
        return bool(self.job or self.reads or self.prepares)


class DocsCommit(Record, frozen=True):
    """A fix to the docs, which follows the fix to the code in a commit of its own."""

    subject: str
    paths: tuple[str, ...]


class Decision(Record, frozen=True):
    """What a tick or an answer means. It is stored in one event, so a crash cannot leave half of it."""

    standings: tuple[Standing, ...] = ()
    gate: Gate | None = None
    ending: Ending | None = None
    unusable: Check | None = None  # a check that cannot start: the run is refused as bad input
    note: str = ""  # for the next prompt
    remarks: tuple[str, ...] = ()  # for the user
    trusts_check_files: bool = field(default=False, name="trusts-judge")  # as they are, they are the new originals,
    distrusts: tuple[str, ...] = ()  # but for these paths
    restores_check_files: bool = field(default=False, name="restores-judge")
    commit: str | None = None  # the subject under which the unit's work may be committed
    docs_commit: DocsCommit | None = None
    saves_draft: str | None = None  # as the mock-up of the first standing's unit
    undo: str | None = None  # why the work of the first standing's unit is to be undone
    adopted: tuple[Check, ...] = ()  # the project's own checks, which judge every unit from now on
    unused: tuple[Unused, ...] = ()  # those that were tried, and do not
    adopts: Check | None = None  # in an older ledger, which is read as if it had `adopted`
    until_adopted: str = ""  # and `unused`
    adds: tuple[Unit, ...] = ()  # to the plan
    closing: Closing | None = None
    grants: Gate | None = None  # a yes to a held command whose worker was gone by then
    closed: bool | None = None  # whether the checks of the close stand
    builds: bool = False  # the plan that was written is to be built
    agreed: bool = False  # the user has said yes to its gate in advance
    accepts_tests: bool | None = None  # the user's answer about the unreviewed work
    returns_to: str | None = None  # the tick whose files the first standing's unit goes back to
