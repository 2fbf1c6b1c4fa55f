"""What a tick's own events say of it. It needs no other state, so one tick can be read back from the ledger alone."""

from loopboard.core.model import events as ev
from loopboard.core.model.facts import Role, Spend, Step
from loopboard.core.model.state import Tick, Worker

_OF_A_TICK = frozenset(
    {
        ev.TickStarted,
        ev.StepEntered,
        ev.WorkerStarted,
        ev.VerdictReused,
        ev.ProcessStarted,
        ev.Queued,
        ev.SpendSeen,
        ev.WorkerExited,
        ev.AssetsRestored,
        ev.TreeSeen,
        ev.CheckEnded,
        ev.ScoreMeasured,
        ev.TreeChecked,
        ev.CheckFilesSetAside,
        ev.CheckFilesAudited,
        ev.SourceReturned,
        ev.ChangeTested,
        ev.Challenged,
        ev.PlanProposed,
        ev.WorkCommitted,
        ev.UndoStarted,
        ev.WorkUndone,
        ev.WorkKept,
        ev.TickRecorded,
    }
)


def tick_of(event: ev.Event) -> str | None:
    """The tick that this event starts or changes."""
    return getattr(event, "tick", None) if type(event) in _OF_A_TICK else None


def begin(event: ev.TickStarted) -> Tick:
    return Tick(
        event.tick,
        event.unit,
        event.number,
        event.before,
        event.at,
        event.base or event.before,
        notes=event.notes,
        planned=event.checks,
        purpose=event.purpose,
        audits=event.audits,
        step_at=event.at,
        reads=event.reads,
        paced=event.paced,
        lane=event.lane,
        baseline=event.baseline,
        brings=event.brings,
        reflog=event.reflog,
        batch=event.batch,
        covered_by=event.covered_by,
    )


def advance(tick: Tick, event: ev.Event) -> None:
    match event:
        case ev.StepEntered():
            tick.step, tick.step_at, tick.queued = event.step, event.at, ()
        case ev.ProcessStarted():
            tick.processes[event.log] = event
        case ev.Queued():
            others = tuple(log for log in tick.queued if log != event.log)
            tick.queued = (*others, event.log) if event.waits else others
            for worker in (worker for worker in tick.workers.values() if worker.log == event.log):
                worker.began = event.worked
        case ev.WorkerStarted():
            worker = Worker(event.worker, event.role, event.agent, event.log, event.worked, started_at=event.at)
            worker.model, worker.seat, worker.persona = event.model, event.seat or event.worker, event.persona
            worker.acp, worker.question = event.acp, event.question
            tick.workers[event.worker] = worker
        case ev.VerdictReused():
            judge = Worker(event.seat, Role.JUDGE, event.agent, event.log, event.worked, result=event.result)
            judge.model, judge.seat, judge.acp = event.model, event.seat, event.acp
            tick.reused += (judge,)
        case ev.SpendSeen():
            _spend(tick.workers[event.worker], event.spend)
        case ev.WorkerExited():
            worker = tick.workers[event.worker]
            worker.result = event.result
            tick.processes.pop(worker.log, None)
            _spend(worker, event.result.spend)
        case ev.TreeSeen():
            tick.seen, tick.checked, tick.audit, tick.evidence = event, None, None, None
            tick.before, tick.base = event.before or tick.before, event.base or tick.base
            tick.shared |= event.user_moved or event.before is not None
            tick.checks.clear()
            tick.measured = None
            tick.planned = tick.planned if event.checks is None else event.checks
        case ev.CheckEnded():
            tick.checks[event.index] = event.result
            tick.processes.clear()
        case ev.ScoreMeasured():
            tick.measured = event.measured
            tick.processes.clear()
        case ev.TreeChecked():
            tick.checked = event.checked
        case ev.TickRecorded():
            tick.outcome, tick.ended_at, tick.step, tick.step_at = event.outcome, event.at, Step.PACE, event.at
            tick.failure = next((each.failure for each in event.decision.standings if tick.number or tick.brings), "")
            tick.left, tick.queued = event.left, ()
            tick.sent_back = any(each.kept == tick.id for each in event.decision.standings)
            tick.processes.clear()
        case ev.AssetsRestored():
            tick.restored += (event,)
        case ev.CheckFilesSetAside():
            tick.set_aside = event.paths
        case ev.CheckFilesAudited():
            tick.set_aside, tick.audit = (), event if event.finished else None
            tick.processes.clear()
        case ev.SourceReturned():
            tick.set_aside = ()
            tick.processes.clear()
        case ev.ChangeTested():
            tick.evidence = event.evidence
            tick.processes.clear()
        case ev.Challenged():
            tick.processes.clear()
        case ev.PlanProposed():
            tick.proposal = event
        case ev.WorkCommitted():
            tick.commit = event.commit
        case ev.UndoStarted():
            tick.settled = True
        case ev.WorkUndone():
            tick.undone = event
        case ev.WorkKept():
            tick.kept_result = event.result


def _spend(worker: Worker, spend: Spend) -> None:
    """A figure is never replaced by an unknown one."""
    if spend.usd is not None or worker.spend.usd is None:
        worker.spend = spend
