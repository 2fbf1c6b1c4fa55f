"""Where a run's time went. Each moment counts once, so with lanes a check that runs beside a worker adds nothing."""

from loopboard.core.model.state import USER, Run, TimeUse


def add(run: Run, at: float, worked: float) -> None:
    """The time since the run's last event, which the state still describes."""
    working = max(0.0, worked - run.worked)
    if working:
        use = _while_working(run)
        run.time[use] = run.time.get(use, 0.0) + working
    if (run.resting or run.left) and (use_at_rest := _at_rest(run)):
        run.time[use_at_rest] = run.time.get(use_at_rest, 0.0) + max(0.0, at - run.last_at - working)


def seconds(run: Run, now: float | None = None) -> dict[TimeUse, float]:
    """With `now`, a wait that is still going on counts too."""
    spent = {use: run.time.get(use, 0.0) for use in TimeUse}
    if now and (run.resting or run.left) and (use := _at_rest(run)):
        spent[use] += max(0.0, now - run.last_at)
    return {use: round(value, 3) for use, value in spent.items()}


def _while_working(run: Run) -> TimeUse:
    use = TimeUse.CHECKS if run.setup else TimeUse.OWN
    for tick in run.live.values():
        if any(not (each.result or each.agent == USER or each.log in tick.queued) for each in tick.workers.values()):
            return TimeUse.WORKERS
        if tick.queued:
            use = TimeUse.WAITING if use is TimeUse.OWN else use
        elif tick.processes:
            use = TimeUse.CHECKS
    return use


def _at_rest(run: Run) -> TimeUse | None:
    if run.ending:
        return None
    if run.paused or run.takeover or (run.gates and not run.wait):
        return TimeUse.USER
    return TimeUse.WAITING if run.wait or run.is_following else TimeUse.OWN
