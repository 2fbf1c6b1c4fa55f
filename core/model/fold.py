"""`fold(events) -> state`. No clock, disk or process, and no mission's rules."""

from collections.abc import Iterable

from msgspec import structs

from loopboard.core.model import events as ev
from loopboard.core.model import memory, rails, remarks, tick_fold, time_use, unreviewed
from loopboard.core.model.closing import Closing
from loopboard.core.model.commands import (
    Abort,
    Answer,
    Command,
    Extend,
    Merge,
    Pause,
    Promote,
    Resume,
    Retry,
    Rewind,
    Skip,
    Steer,
    TakeOver,
)
from loopboard.core.model.contract import Check, Contract
from loopboard.core.model.facts import (
    FINISHED,
    Decision,
    Gate,
    GateKind,
    Omission,
    Outcome,
    RunStatus,
    Snapshot,
    Spend,
    Standing,
    Tokens,
    UnitStatus,
    WorkerEnd,
    WorkerResult,
)
from loopboard.core.model.memory import Memo, MemoKind
from loopboard.core.model.state import UNANSWERED, Absence, LoopState, Run, Takeover, Tick, Worker
from loopboard.core.model.tick_kind import TickKind

MOST_VERDICTS = 2000  # that are kept for reuse; the oldest go first
_TURNS = (ev.RunStarted, ev.RunResumed, ev.TickRecorded, ev.CommandApplied, ev.GateClosed, ev.Decided, ev.RewindEnded)


def fold(events: Iterable[ev.Event]) -> LoopState:
    state = LoopState()
    for event in events:
        apply(state, event)
    return state


def apply(state: LoopState, event: ev.Event) -> None:
    """Fold one more event in. Raises LookupError if it speaks of a run or tick that never started."""
    if isinstance(event, ev.RunStarted):
        earlier = state.run.contract if state.runs else event.contract
        is_same_tree = (earlier.destination, earlier.in_git) == (event.contract.destination, event.contract.in_git)
        if not is_same_tree or event.contract.drops_work:
            state.suspects.clear()  # they belong to another tree
            state.work.clear()
            state.left_out.clear()
            state.unreviewed = None
        if event.contract.worktree and event.contract.worktree.starts_over:
            state.branches, state.unreviewed = [], None
        goes_on = state.has_undelivered_work and earlier.root == event.contract.root and not event.contract.drops_work
        standings = {unit.id: Standing(unit.id) for unit in event.contract.plan.units}
        standings.update((standing.unit, standing) for standing in event.standings)
        state.work = {unit: paths for unit, paths in state.work.items() if unit in standings and standings[unit].since}
        found, closing = _still_adopted(state, event.contract), _go_on_or_start_anew(state)
        closing = closing if all(standing.status in FINISHED for standing in standings.values()) else None
        state.runs.append(Run(event.run, event.contract, event.base, event.baseline, event.at, event.pid, standings))
        state.run.found, state.run.closing, state.run.under_way = found, closing, event.under_way
        state.run.follows = state.last_tick
        _begin_in_tree(state, event.base, event.checkout, goes_on=goes_on)
        state.verdicts = {} if event.fresh else state.verdicts
    run = state.run
    time_use.add(run, event.at, event.worked)
    run.worked = max(run.worked, event.worked)
    run.last_at = event.at
    if isinstance(event, ev.Noted):
        remarks.tell(run, event)
    elif isinstance(event, ev.WorkUndone | ev.AssetsRestored):
        run.remarks.append(event)
    state.turns += isinstance(event, _TURNS)
    if isinstance(event, ev.TickStarted):
        _start(state, run, event)
    elif (name := tick_fold.tick_of(event)) is not None:
        _apply_to_tick(state, run, state.ticks[name], event)
    else:
        _apply_to_run(state, run, event)
        _apply_to_branches(state, run, event)
        _apply_to_delivery(state, run, event)


def _go_on_or_start_anew(state: LoopState) -> Closing | None:
    """After a run that completed, the next is about other work, unless this still waits on its branch.

    Returns the final review that still stands.
    """
    if not (state.runs and state.run.ending and state.run.ending.status is RunStatus.COMPLETED):
        return None
    if state.waiting_branches:
        return state.run.closing
    state.first_run, state.caveats, state.changed = len(state.runs), {}, set()
    state.memory = [memo for memo in state.memory if memo.kind is not MemoKind.ANSWER]
    return None


def _still_adopted(state: LoopState, contract: Contract) -> tuple[Check, ...]:
    """A run that stopped short may have left a check red. Found anew, it would then not be used."""
    last = state.run if state.runs else None
    if last is None or contract.chosen.verify or last.contract.destination != contract.destination:
        return ()
    return () if last.ending and last.ending.status is RunStatus.COMPLETED else last.found


def _apply_to_run(state: LoopState, run: Run, event: ev.Event) -> None:
    match event:
        case ev.RunRefused():
            state.runs.pop()
        case ev.RunResumed():
            if run.ending:
                run.ending, run.aborted_by, run.gates = None, None, run.gates_at_end
            run.pid, run.left, run.paused, run.resting = event.pid, False, False, False
        case ev.ContractAmended():
            if event.contract.agent != run.contract.agent:
                run.absent.clear()
            run.contract = event.contract
            run.baseline = event.baseline or run.baseline
            if event.base:
                run.base, run.to_build, run.closing = event.base, False, None
                state.branches, state.caveats, state.changed = [], {}, set()
                run.standings = {standing.unit: standing for standing in event.standings}
                _begin_in_tree(state, event.base, event.checkout, goes_on=False)
            run.standings = {unit.id: run.standings.get(unit.id, Standing(unit.id)) for unit in run.contract.plan.units}
        case ev.Decided():
            del run.orders[: event.obeys]
            run.takeover = Takeover(event.hands_over) if event.hands_over else run.takeover
            _follow(state, run, event.decision)
        case ev.AnswerFailed():
            run.gates[event.gate.id] = event.gate
            del run.answers[event.gate.id]
        case ev.RewindStarted():
            _rewind(state, run, event)
        case ev.RewindEnded():
            run.rewind, state.rewinding, state.refusal = None, False, event.refusal
        case ev.TakeoverStarted() if run.takeover:
            run.takeover.has_started, run.takeover.tick = True, event.tick
        case ev.TakeoverEnded():
            run.takeover = None
        case ev.RunnerLeft():
            run.left = True
        case ev.RunEnded():
            run.ending, run.wait, run.takeover = event.ending, None, None
            changes = (gate.plan for gate in run.gates.values() if gate.kind is GateKind.PLAN_CHANGED and gate.plan)
            run.declined_plan = next(changes, run.declined_plan)
            run.gates_at_end, run.gates = run.gates, {}
        case ev.CommandApplied():
            state.applied.add(event.command.id)
            state.refusal = event.refusal
            if not event.refusal:
                _obey(state, run, event.command)
        case ev.Pruned():
            for name in event.logs:
                state.ticks[name].logs_pruned = True
            for name in event.snapshots:
                state.ticks[name].snapshots_pruned = True
        case ev.Rested() | ev.Woke():
            run.resting = isinstance(event, ev.Rested)
        case ev.WaitStarted():
            run.wait = event
        case ev.WaitEnded():
            if run.wait and run.wait.after:
                run.idle, run.last_paced = (run.idle + 1, run.last_paced) if event.idle else (0, None)
            run.wait = None
        case ev.GrantUsed():
            del run.grants[event.gate]
        case ev.GateOpened():
            _open(state, run, event.gate)
        case ev.GateClosed():
            gate, answer = run.gates.pop(event.gate), run.answers.pop(event.gate, None)
            if gate.kind is GateKind.CHECK_IN:
                run.checked_in, run.unpriced = run.iterations, Tokens()
            if gate.kind is GateKind.ENVIRONMENT and answer and answer.approved:
                state.allowed.update(gate.paths)
            if gate.is_about_settings and answer and answer.approved and gate.unit in state.work:
                state.work[gate.unit].update(gate.paths)  # the unit is still open, and that was a part of its work
            if gate.kind is GateKind.IDLE:
                run.idle = 0
            if answer:
                state.memory = memory.after_answer(state.memory, gate, answer)
            if gate.kind is GateKind.MERGE and not gate.branch and answer and not (answer.approved or answer.revises):
                run.merge_outcome = f"You chose not to merge; the work stays on {', '.join(state.waiting_branches)}"
            if gate.kind is GateKind.PLAN_CHANGED and gate.plan and answer and not answer.approved:
                run.declined_plan = gate.plan
            if event.left:
                state.latest = run.exchanged = event.left
            _follow(state, run, event.decision)


def _start(state: LoopState, run: Run, event: ev.TickStarted) -> None:
    if state.last_tick != next(reversed(state.ticks), None):
        state.forks[event.tick] = state.last_tick
    state.last_tick = event.tick
    tick = state.ticks[event.tick] = run.live[event.tick] = tick_fold.begin(event)
    run.ticks.append(tick)
    run.notes_seen[tick.id], run.rewound = state.notes_delivered, None
    state.last_number = event.number or state.last_number
    if event.lane is None:
        state.latest, run.exchanged = event.before, None
    if event.lane is not None and event.base is None:
        state.lane_suspects[event.lane] = {}
    if event.standing:
        run.standings[event.unit] = event.standing


def _apply_to_tick(state: LoopState, run: Run, tick: Tick, event: ev.Event) -> None:
    """The tick takes the event, and this is what follows for its run."""
    match event:
        case ev.WorkerStarted():
            _count(run, tick, event)
            run.refusals_seen[event.log] = len(_refusals(run, event.agent))
        case ev.SpendSeen() | ev.WorkerExited():
            worker = tick.workers[event.worker]
            earlier = worker.spend
            _count(run, tick, event)
            _charge(run, earlier, worker.spend)
            if isinstance(event, ev.WorkerExited):
                if worker.spend.usd is None and worker.spend.tokens:
                    run.unpriced += worker.spend.tokens
                _note_absence(run, worker, event.result, event.at)
                _remember(state, tick, worker, event.result)
        case ev.PlanProposed():
            tick_fold.advance(tick, event)
            state.written_plan = event if event.file else state.written_plan
        case ev.TickRecorded():
            del run.live[tick.id]
            _count(run, tick, event)
            _record(state, run, tick, event.decision)
            if tick.lane is None:
                state.latest, state.tick_turn = event.left or state.latest, state.turns
        case ev.TreeSeen():
            tick_fold.advance(tick, event)
            state.work.setdefault(tick.unit, set()).update(event.paths)
            for each in event.left_out:  # the first says what was there before
                state.left_out.setdefault(tick.unit, {}).setdefault(each.path, each)
            for path in event.check_files:
                state.suspects_in(tick.lane).setdefault(path, tick.before.tree)
            if tick.lane is None:
                state.latest = event.after
            if tick.lane is None and run.contract.delivers:
                files = (each for each in event.left_out if each.why is not Omission.PACKAGE)
                state.ignored_work.update((each.path, each.why) for each in files)
        case ev.Challenged():
            tick_fold.advance(tick, event)
            run.standings[tick.unit] = structs.replace(run.standings[tick.unit], challenge=event.challenge)
        case ev.TreeChecked():
            tick_fold.advance(tick, event)
            run.written.update(event.wrote)
        case _:
            tick_fold.advance(tick, event)


def _remember(state: LoopState, tick: Tick, worker: Worker, result: WorkerResult) -> None:
    for lesson in result.lessons:
        state.memory = memory.with_memo(state.memory, Memo(MemoKind.LESSON, lesson))
    is_sound = result.verdict is not None and not (result.patched or result.passes_without_evidence)
    if worker.question and result.end is WorkerEnd.FINISHED and is_sound:
        state.verdicts[worker.question] = tick.id, worker.id
        if len(state.verdicts) > MOST_VERDICTS:
            del state.verdicts[next(iter(state.verdicts))]
    if worker.role.writes and result.end is WorkerEnd.FINISHED and not state.run.contract.keeps_only_gains:
        # A new attempt speaks for the whole unit. A closing fix or a second try speaks only for itself.
        earlier, standing = state.caveats.pop(tick.unit, ()), state.run.standings.get(tick.unit)
        if not (tick.kind is TickKind.FINAL_FIX or (standing and standing.kept)):
            earlier = ()
        if stated := tuple(dict.fromkeys((*earlier, *result.caveats))):
            state.caveats[tick.unit] = stated


def _count(run: Run, tick: Tick, event: ev.Event) -> None:
    """Advance the tick by an event that may change whether it is an iteration."""
    run.iterations -= tick.is_iteration
    tick_fold.advance(tick, event)
    run.iterations += tick.is_iteration


def _record(state: LoopState, run: Run, tick: Tick, decision: Decision) -> None:
    delivered_before = run.notes_seen.pop(tick.id)
    # A note that went into work that was thrown away, or never done, has not been heard yet.
    if tick.outcome in (Outcome.PASSED, Outcome.FAILED, Outcome.SUSPICIOUS):
        unanswered = max(0, delivered_before + tick.notes - state.notes_delivered)  # another lane may have had them too
        del state.notes[:unanswered]
        state.notes_delivered += unanswered
    if tick.outcome in (Outcome.PASSED, Outcome.SUSPICIOUS) and decision.commit:
        state.left_out.pop(tick.unit, None)
        state.changed.update(state.work.get(tick.unit, ()))
        if run.contract.keeps_only_gains and tick.result and tick.result.caveats:  # each kept tick speaks for itself
            state.caveats[tick.unit] = tuple(dict.fromkeys((*state.caveats.get(tick.unit, ()), *tick.result.caveats)))
    state.unreviewed = unreviewed.after_tick(state, tick, decision)
    if tick.workers:
        run.worked_ticks.append(tick)
    if (tick.number or tick.paced) and tick.outcome not in (Outcome.CUT, Outcome.TURNED_AWAY):
        run.last_paced = tick
    if tick.outcome is Outcome.PASSED and tick.lane is None:
        for result in (result for result in tick.results if result.passed):
            remarks.withdraw(run, remarks.until_green(result.label))
    _follow(state, run, decision)


def _apply_to_branches(state: LoopState, run: Run, event: ev.Event) -> None:
    match event:
        case ev.SetupStarted() | ev.SetupEnded():
            run.setup = event if isinstance(event, ev.SetupStarted) else None
        case ev.BranchStarted():
            sealed = [structs.replace(below, tip=event.branch.base) for below in state.branches[-1:]]
            state.merged_up_to = state.merged_up_to if state.branches else None
            state.branches[-1:] = [*sealed, event.branch]
            state.checkout = Snapshot(event.branch.base, "", event.branch.base, f"refs/heads/{event.branch.name}")
        case ev.BranchPublished():
            state.published[event.name] = run.pull_requests[event.name] = event.url
            run.pushed = event.commit
        case ev.IssueTicked():
            run.ticked.add(event.issue)
        case ev.BranchesMerged():
            run.merge_outcome, run.merged = event.how, bool(event.merged)
            state.branches, state.unreviewed = [], None


def _begin_in_tree(state: LoopState, base: Snapshot, checkout: Snapshot | None, *, goes_on: bool) -> None:
    state.latest, state.checkout = base, checkout
    if not goes_on:  # any open work is in the checkout
        state.lent, state.ignored_work, state.held = set().union(*state.work.values()), {}, None


def _apply_to_delivery(state: LoopState, run: Run, event: ev.Event) -> None:
    if isinstance(event, ev.TakenIn | ev.Delivered):
        state.checkout, state.latest, run.exchanged = event.checkout, event.now, event.now
    match event:
        case ev.TakenIn():
            run.base = event.base
            state.taken_in += 1
            if (work := state.unreviewed) and event.rebased:
                head = event.rebased.get(work.head or "", event.checkout.head)
                state.unreviewed = structs.replace(work, head=head)
            state.lent.difference_update(event.paths)
            for tick in state.ticks.values() if event.rebased else ():
                tick.commit = event.rebased.get(tick.commit or "", tick.commit)
        case ev.Delivered():
            state.held = None
            state.lent.update(event.lent)
            state.ignored_work = {path: why for path, why in state.ignored_work.items() if path not in event.settled}
        case ev.DeliveryHeld():
            state.held = event
        case ev.MergeEnded():
            run.to_merge, state.refusal = None, event.refusal
            state.merged_up_to = event.commit or state.merged_up_to


def _last_tick_at(state: LoopState, run: Run, name: str | None) -> str | None:
    """At the moment that a rewind goes to. Work in a lane reaches the tree only with its landing."""
    if name is None:
        return state.last_before_rewind
    if name == "0":
        return run.follows
    return next((tick.id for tick in reversed(state.ticks.values()) if tick.brings == name and tick.outcome), name)


def _rewind(state: LoopState, run: Run, event: ev.RewindStarted) -> None:
    """What was spent stays spent, so the counters are left alone."""
    then = event.to
    state.rewinds.append(event)
    state.last_before_rewind, state.last_tick = state.last_tick, _last_tick_at(state, run, event.tick)
    state.rewinding, state.suspects, state.branches = True, dict(then.suspects), list(then.branches)
    state.work = {unit: set(paths) for unit, paths in then.work.items()}
    run.rewound, run.exchanged = then.snapshot, None
    _begin_in_tree(state, then.snapshot, then.snapshot if state.checkout else None, goes_on=False)
    state.unreviewed = then.unreviewed
    if then.undelivered:
        state.latest, state.checkout = then.undelivered, then.checkout
    if run.contract.worktree and (head := then.snapshot.head):
        state.checkout = structs.replace(then.snapshot, tree=head)
    run.contract = structs.replace(run.contract, plan=then.plan or run.contract.plan)
    run.standings = {standing.unit: standing for standing in then.standings}
    run.gates = {key: gate for key, gate in run.gates.items() if gate.kind is GateKind.PLAN_CHANGED}
    run.answers = {key: answer for key, answer in run.answers.items() if key in run.gates}
    run.rewind, run.closing, run.verdict, run.last_paced = None, None, None, None
    run.closed, run.blocked_in_a_row, run.wait = False, 0, None
    run.merge_outcome, run.merged = "", False
    run.ending, run.paused = then.ending if run.ending else None, run.ending is None


def _follow(state: LoopState, run: Run, decision: Decision) -> None:
    if decision.adds:
        plan = structs.replace(run.contract.plan, units=run.contract.plan.units + decision.adds)
        run.contract = structs.replace(run.contract, plan=plan)
        if plan.revisions:  # a lone goal that gains one is a plan from then on
            run.contract = run.contract.as_chain()
        if run.verdict and run.verdict.status is RunStatus.COMPLETED:
            run.verdict = None
        run.standings.update((unit.id, Standing(unit.id)) for unit in decision.adds)
    run.closing = decision.closing or run.closing
    for standing in decision.standings:
        _stand(state, run, standing)
    if decision.gate:
        _open(state, run, decision.gate)
        if decision.agreed:
            run.answers[decision.gate.id] = Answer(decision.gate.id, True, tree=decision.gate.tree, in_advance=True)
    if state.unreviewed and decision.accepts_tests is not None:
        state.reviewed.update(state.unreviewed.asked if decision.accepts_tests else ())
        state.unreviewed = None
    run.to_build = decision.builds or (run.to_build and not decision.gate)
    if decision.note:
        state.notes.append(decision.note)
    if decision.trusts_check_files:
        state.suspects = {path: tree for path, tree in state.suspects.items() if path in decision.distrusts}
    run.remarks += map(ev.Noted, decision.remarks)
    if decision.grants:
        run.grants[decision.grants.id] = decision.grants
    run.found = tuple(dict.fromkeys(run.found + decision.adopted))
    for check in decision.adopted:
        remarks.withdraw(run, remarks.until_green(check.label))
    for unused in decision.unused:
        remarks.tell(run, remarks.about_unused(unused))
    run.too_slow.update(unused.name for unused in decision.unused if unused.slow)
    run.not_installed |= {unused.name: unused.missing_in for unused in decision.unused if unused.missing_in}
    run.closed = run.closed if decision.closed is None else decision.closed
    run.verdict = decision.ending or run.verdict


def _stand(state: LoopState, run: Run, standing: Standing) -> None:
    was, run.standings[standing.unit] = run.standings[standing.unit], standing
    if standing.status is not was.status:
        if standing.status is UnitStatus.BLOCKED:
            run.blocked_in_a_row += 1
        elif standing.status in FINISHED or was.status is UnitStatus.BLOCKED:
            run.blocked_in_a_row = 0
    run.closed &= standing.status in FINISHED
    if standing.since is None:
        state.work.pop(standing.unit, None)


def _open(state: LoopState, run: Run, gate: Gate) -> None:
    run.gates[gate.id] = gate
    state.gates_opened += 1


def _refusals(run: Run, agent: str) -> list[WorkerResult]:
    return run.absent[agent].refusals if agent in run.absent else []


def _note_absence(run: Run, worker: Worker, result: WorkerResult, now: float) -> None:
    known, seen = _refusals(run, worker.agent), run.refusals_seen.pop(worker.log, 0)
    if result.end in rails.FIRST_BACKOFF:
        # Workers that ran side by side were turned away once, not once each.
        refusals = [result, *known[max(0, len(known) - seen) :]]
        until = rails.retry_at(refusals, now)
        run.absent[worker.agent] = Absence(refusals, until or now + rails.LONGEST_BACKOFF, given_up=until is None)
    elif result.end not in UNANSWERED and len(known) == seen:
        run.absent.pop(worker.agent, None)


def _charge(run: Run, earlier: Spend, now: Spend) -> None:
    if now.usd is not None:
        run.cost = round((run.cost or 0.0) + now.usd - (earlier.usd or 0.0), 8)
        run.estimates += now.estimated - earlier.estimated


def _obey(state: LoopState, run: Run, command: Command) -> None:
    state.memory = memory.after_request(state.memory, command.request)
    match command.request:
        case Answer() as answer:
            run.answers[answer.gate] = answer
        case Pause() | Resume():
            run.paused = isinstance(command.request, Pause)
        case Abort(resumable):
            run.aborted_by, run.resumable = command.who, resumable
        case Retry() | Skip() as order:
            run.orders.append(order)
            if isinstance(order, Retry):  # the user wants a second opinion
                state.verdicts = {
                    key: at for key, at in state.verdicts.items() if state.ticks[at[0]].unit != order.unit
                }
        case Steer(text, keep=False):
            state.notes.append(text)
        case TakeOver(unit):
            run.takeover = Takeover(unit)
        case Rewind():
            run.rewind = command.request
        case Merge(commit):
            run.to_merge = commit
        case Promote():
            state.promoted = True
            run.contract = structs.replace(run.contract, chosen=structs.replace(run.contract.chosen, write=True))
        case Extend(limits):
            run.contract = structs.replace(run.contract, budget=run.contract.budget.under(limits))
