"""One line for each event that is worth a line."""

from datetime import datetime

from loopboard.core.model import events as ev
from loopboard.core.model import proof_report, remarks, scores
from loopboard.core.model.closing import CLOSE
from loopboard.core.model.commands import (
    Abort,
    Answer,
    Command,
    Extend,
    Forget,
    Pause,
    Promote,
    Resume,
    Retry,
    Rewind,
    Skip,
    Steer,
    TakeOver,
)
from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import (
    FINISHED,
    CheckResult,
    Decision,
    Gate,
    Outcome,
    Role,
    RunStatus,
    Spend,
    Tokens,
    UnitStatus,
    WorkerEnd,
    WorkerResult,
)
from loopboard.core.model.findings import Statement
from loopboard.core.model.proof import Evidence
from loopboard.core.model.state import USER, LoopState, Run, Tick, Worker
from loopboard.core.model.text import count, figure, listing, money, one_line, when
from loopboard.core.model.tick_kind import TickKind
from loopboard.tui.words import Line, Tone, outcomes
from loopboard.tui.words.judgements import finding_line, in_short

_ENDS = {
    WorkerEnd.LIMITED: "hit a usage limit",
    WorkerEnd.OUTAGE: "met an outage",
    WorkerEnd.LOST: "was lost",
    WorkerEnd.TAKEN_OVER: "was stopped",
    WorkerEnd.OVERFLOWED: "overflowed its context",
}
_STATUS_TONES = {
    RunStatus.RUNNING: Tone.ACCENT,
    RunStatus.COMPLETED: Tone.PASSED,
    RunStatus.AWAITING_APPROVAL: Tone.GATE,
    RunStatus.PAUSED: Tone.WARNING,
    RunStatus.WAITING: Tone.WARNING,
    RunStatus.ABORTED: Tone.WARNING,
}


def status_tone(status: RunStatus) -> Tone:
    return _STATUS_TONES.get(status, Tone.FAILED)


def clock(at: float) -> str:
    return datetime.fromtimestamp(at).strftime("%H:%M:%S")


def cost(usd: float | None, estimated: bool = False) -> str:
    return "unknown" if usd is None else money(usd, estimated=estimated)


def tokens(counted: Tokens) -> str:
    return (
        f"{counted.input:,} in, {counted.output:,} out, "
        f"{counted.cache_read:,} read from the cache, {counted.cache_write:,} written to it"
    )


def waiting(wait: ev.WaitStarted, now: float) -> str:
    if wait.watches:
        return f"waiting {wait.reason}"
    return (
        f"{one_line(wait.reason)} ({'next' if wait.after else 'trying again'} in {format_duration(wait.until - now)})"
    )


def tick_name(tick: Tick) -> str:
    if tick.brings:
        return f"landing of tick {tick.brings}"
    return f"tick {tick.number}" if tick.number else outcomes.purpose(tick).partition(":")[0]


def doing(tick: Tick) -> str:
    """What a live tick is at."""
    return "queued" if tick.queued else "taken over" if tick.by_user and tick.result is None else tick.step


def after_takeover(loop: str, *, is_checked: bool, is_running: bool) -> str:
    if is_checked:
        return f"{loop} now checks your work, and goes on."
    state = "goes on" if is_running else "is not running"
    return f"{loop} {state}. It had no tick open for this session, so any changes are yours to check and commit."


def check_line(result: CheckResult) -> Line:
    facts = [
        result.remark,
        "" if result.score is None else f"score {figure(result.score)}",
        format_duration(result.seconds),
    ]
    text = f"{one_line(result.label, 80)}  ({', '.join(filter(None, facts))})"
    if result.deferred:
        return Line(text, Tone.WARNING)
    return Line(f"green: {text}", Tone.PASSED) if result.passed else Line(f"red: {text}", Tone.FAILED)


def worker_line(worker: Worker, result: WorkerResult) -> Line:
    if worker.agent == USER:
        return Line("you left your session" if result.end is WorkerEnd.FINISHED else "your session was not checked")
    spend: Spend = result.spend
    facts = format_duration(result.seconds) + ("" if spend.usd is None else f", {cost(spend.usd, spend.estimated)}")
    name = "worker" if worker.role is Role.BUILD else worker.persona or worker.role
    if result.end is WorkerEnd.FINISHED:
        verdict = {True: "pass", False: "fail", None: ""}[result.verdict]
        opinion = (
            ""
            if worker.role in (Role.PLAN, Role.CHALLENGE)
            else verdict or in_short(result.statement or Statement()) or "no answer"
        )
        if worker.role is Role.DESIGN:
            opinion = count(len(result.drafts), "draft")
        said = result.action if worker.role.writes else opinion
        line = f"{name} finished ({facts})" + (f": {said}" if said else "")
        return Line(f"{line}; it was denied {listing(result.denied)}", Tone.WARNING) if result.denied else Line(line)
    code = f"exit {result.exit_code}, " if result.exit_code else ""
    words = f": {one_line(result.words[-300:], 300)}" if result.words else ""
    return Line(f"{name} {_ENDS.get(result.end) or result.end.replace('-', ' ')} ({code}{facts}){words}", Tone.WARNING)


def reused_line(result: WorkerResult) -> Line:
    return Line(
        f"a judge has already {'passed' if result.verdict else 'failed'} this on the same files, so none was asked"
    )


def remark_line(event: ev.Noted | ev.WorkUndone | ev.AssetsRestored) -> Line:
    if isinstance(event, ev.Noted):
        return Line(event.text, Tone.WARNING)
    if isinstance(event, ev.WorkUndone):
        text = f"undid {listing(event.paths) or 'nothing'}, because {event.reason}"
        return Line(text + (f"; its commits are kept under {event.commits}" if event.commits else ""), Tone.WARNING)
    kinds = (("changed", event.changed), ("deleted", event.deleted), ("added", event.added))
    what = "; ".join(f"{how} {listing(paths)}" for how, paths in kinds if paths)
    return Line(
        f"protected files restored: {'the worker' if event.tick else 'something outside a tick'} {what}", Tone.WARNING
    )


def narrate(event: ev.Event, state: LoopState) -> list[Line]:
    tick = state.ticks.get(getattr(event, "tick", None) or "")
    lines = _about_the_run(event) or (_about_a_tick(event, tick) if tick else [])
    if isinstance(event, ev.WorkerStarted):
        lines = _fallback_agent(event, state.run)
    prefix = f"tick {tick.number or tick.brings}  " if tick and (tick.number or tick.brings) else ""
    return [Line(prefix + line.text, line.tone) for line in lines]


def _fallback_agent(event: ev.WorkerStarted, run: Run) -> list[Line]:
    """Who works is worth a line only if it is not the contract's first choice."""
    usual = run.contract.agent
    if usual is None or event.agent == USER or (usual.name, usual.model) == (event.agent, event.model):
        return []
    return [Line(f"{event.persona or event.role}: {event.agent}" + (f", model {event.model}" if event.model else ""))]


def _about_the_run(event: ev.Event) -> list[Line]:
    match event:
        case ev.RunStarted():
            return [Line(f"run {event.run} started", Tone.ACCENT)]
        case ev.RunResumed():
            return [Line("run resumed", Tone.ACCENT)]
        case ev.ContractAmended():
            return [Line(f"contract amended: {event.reason}")]
        case ev.RunnerLeft():
            return [Line("only a gate is left, so the runner exits", Tone.MUTED)]
        case ev.RunEnded():
            return [Line(f"run ended: {event.ending.status}", status_tone(event.ending.status))]
        case ev.CommandApplied():
            refusal = f", which was refused: {event.refusal}" if event.refusal else ""
            return [Line(_command(event.command) + refusal, Tone.WARNING if refusal else Tone.ACCENT)]
        case ev.Noted():
            return [remark_line(event)] if event.text else []
        case ev.WorkUndone() | ev.AssetsRestored():
            way_back = [Line(f"to get it back: {event.restore_command}", Tone.MUTED)] if event.restore_command else []
            return [remark_line(event), *way_back]
        case ev.WaitStarted(watches=True):
            return [Line(f"waiting {event.reason}", Tone.MUTED)]
        case ev.WaitStarted():
            until = datetime.fromtimestamp(min(event.until, 2**33)).strftime("%a %H:%M:%S")
            return [
                Line(f"waiting until {until}: {one_line(event.reason)}", Tone.MUTED if event.after else Tone.WARNING)
            ]
        case ev.GateOpened():
            return [_gate(event.gate)]
        case ev.Decided():
            reason = [Line(event.reason)] if event.reason else []
            return reason + _decision(event.decision, None)
        case ev.GateClosed():
            return _decision(event.decision, None)
        case ev.RewindStarted():
            return [Line(f"rewound to {when(event.tick)}: {count(len(event.paths), 'file')} put back", Tone.WARNING)]
        case ev.RewindEnded() if event.refusal:
            return [Line(f"nothing was rewound: {event.refusal}", Tone.WARNING)]
        case ev.TakeoverStarted():
            return [Line("the session is yours, and the loop waits for you", Tone.ACCENT)]
        case ev.GrantUsed():
            return [Line(f"the command that you approved at {event.gate} goes on")]
        case ev.AnswerFailed():
            return [Line(f"gate {event.gate.id} stays open: {event.reason}", Tone.FAILED)]
        case ev.SetupStarted():
            return [Line(f"setting the tree up: {one_line(event.command)}", Tone.MUTED)]
        case ev.BranchStarted():
            return [Line(f"on the branch {event.branch.name}")]
        case ev.BranchPublished():
            return [Line(f"pushed {event.name}: {event.url}")]
        case ev.BranchesMerged():
            return [Line(event.how, Tone.PASSED)]
    return []


def _about_a_tick(event: ev.Event, tick: Tick) -> list[Line]:
    match event:
        case ev.TickStarted():
            return [
                Line(
                    f"started on {tick.unit}" + (f", in lane {tick.lane}" if tick.lane else "")
                    if tick.builds and tick.kind is TickKind.WORK
                    else f"checking the work of {_ticks(tick.batch)} together"
                    if tick.batch
                    else f"{tick.unit}: {outcomes.purpose(tick)}",
                    Tone.MUTED,
                )
            ]
        case ev.WorkerExited() if event.worker in tick.workers:  # a reader of the file can be ahead of the state
            return [worker_line(tick.workers[event.worker], event.result)]
        case ev.VerdictReused():
            return [reused_line(event.result)]
        case ev.Queued():
            return [Line("queued by the launcher" if event.waits else "out of the queue", Tone.MUTED)]
        case ev.TreeSeen() if tick.builds:
            return [Line(f"{count(event.changed, 'file')} changed", Tone.MUTED)]
        case ev.TreeSeen(covered=True):
            return [Line("its batch has passed the checks, so they do not run again", Tone.MUTED)]
        case ev.CheckEnded() if not event.result.missing:  # the tick's decision lists that one
            return [check_line(event.result)]
        case ev.ScoreMeasured(measured=measured):
            tone = Tone.FAILED if measured.problem else Tone.PASSED if measured.is_gain else Tone.TEXT
            return [Line(scores.in_words(measured), tone)]
        case ev.CheckFilesAudited() if event.finished:
            colour = "red" if event.red or event.changed else "green too"
            return [Line(f"without the changes to {listing(event.paths)}, the checks are {colour}")]
        case ev.ChangeTested() if tick.audits or not tick.brings or event.evidence.failure:  # else its lane said it
            return _evidence(event.evidence)
        case ev.Challenged() if event.challenge.is_judged:
            return [Line(event.challenge.outcome)]
        case ev.WorkKept():
            return [Line(f"the second try failed, so the work of tick {event.of_tick} is kept", Tone.WARNING)]
        case ev.PlanProposed() if event.file:
            return [Line(f"wrote {count(event.tasks, 'task')} to {event.file}", Tone.PASSED)]
        case ev.WorkCommitted():
            return [Line(f"committed {event.commit[:7]}")]
        case ev.TickRecorded():
            outcome = (
                [] if event.outcome in (Outcome.FAILED, Outcome.PASSED) else [outcomes.OUTCOMES[event.outcome].line]
            )
            return outcome + _decision(event.decision, tick)
    return []


def _ticks(names: tuple[str, ...]) -> str:
    return f"tick{'s' * (len(names) > 1)} {listing(names, 8)}"


def _evidence(evidence: Evidence) -> list[Line]:
    if evidence.failure:
        return [Line(f"no pass: {evidence.failure}", Tone.FAILED)]
    turned = f"red without the change, green with it: {count(evidence.turned, 'test')}"
    turned = "; ".join([turned, *proof_report.strength(evidence)])
    doubts = [Line(f"doubt: {doubt}", Tone.WARNING) for doubt in evidence.doubts[:5]]
    return [Line(turned, Tone.PASSED), *doubts] if evidence.turned else doubts


def _decision(decision: Decision, tick: Tick | None) -> list[Line]:
    unused = (remarks.about_unused(each).text for each in decision.unused)
    lines = [Line(remark, Tone.WARNING) for remark in (*decision.remarks, *unused)]
    for check in decision.adopted:
        what = "is the project's test command" if check.judges_behaviour else "passes"
        lines.append(Line(f"`{check.label}` {what}, and checks every unit from now on"))
    reviews = (decision.closing and decision.closing.review, *(standing.review for standing in decision.standings))
    lines += [
        finding_line(each)
        for review in reviews
        if review and tick and review.tick == tick.id
        for each in review.findings
    ]
    for standing in decision.standings[:5]:
        if tick and standing.directive and standing.last == tick.id and tick.outcome is not Outcome.PASSED:
            lines.append(Line(f"{standing.unit} is not met: {standing.failure}", Tone.FAILED))
            continue
        if tick and tick.kind is TickKind.FINAL_FIX:  # it is about no one unit
            continue
        if standing.status in (*FINISHED, UnitStatus.BLOCKED):
            tone = Tone.FAILED if standing.status is UnitStatus.BLOCKED else Tone.PASSED
            lines.append(Line(f"{standing.unit} is {standing.status}", tone))
        elif tick and tick.builds and tick.measured and tick.outcome is Outcome.PASSED:
            lines.append(Line("kept: it is the best so far", Tone.PASSED))
        elif tick and tick.measured and decision.undo:  # the undo has said why
            continue
        elif tick and standing.kept == tick.id:
            lines.append(Line(standing.failure, Tone.WARNING))
        elif (
            tick and (tick.number or tick.brings) and standing.failure and all(result.passed for result in tick.results)
        ):
            lines.append(Line(f"no pass: {standing.failure}", Tone.FAILED))
    return lines + ([_gate(decision.gate)] if decision.gate else [])


def _gate(gate: Gate) -> Line:
    return Line(f"gate {gate.id} ({gate.kind}): {gate.headline}", Tone.GATE)


def _command(command: Command) -> str:
    match command.request:
        case Answer(gate, approved, note, revises=revises):
            verb = "asked for changes at" if revises else "approved" if approved else "rejected"
            what = f"{verb} {gate}" + (f": {one_line(note)}" if note else "")
        case Steer(text, keep):
            what = f"{'added a note for every prompt' if keep else 'steered'}: {one_line(text)}"
        case Forget(text):
            what = f"dropped: {one_line(text)}"
        case Extend(limits):
            what = "raised " + ", ".join(
                f"{name.replace('_', '-')} to {value:g}" for name, value in limits.stated().items()
            )
        case Skip(unit) if unit == CLOSE:
            what = "accepted the risk at the close"
        case Retry(unit) | Skip(unit):
            what = f"asked to {type(command.request).__name__.lower()} {unit}"
        case TakeOver(unit):
            what = f"asked to take over {unit}"
        case Pause() | Resume() | Abort() | Promote() | Rewind():
            what = f"asked to {type(command.request).__name__.lower()}"
    return f"{command.who} {what}"
