"""How much of each limit is used, and how much will be at this pace."""

import math
from dataclasses import dataclass

from loopboard.core.model import rails
from loopboard.core.model.durations import format_duration
from loopboard.core.model.text import count, money, one_line
from loopboard.tui.board.view import View
from loopboard.tui.words import Line, Tone, progress
from loopboard.tui.words.labels import roughly

AMBER, RED = 0.75, 0.9


@dataclass(frozen=True, slots=True)
class Gauge:
    name: str
    used: float | None  # a share of the limit; None if it is unknown, or there is no limit
    figures: str
    ahead: float = 0.0  # the share that the rest of the work will take

    @property
    def tone(self) -> Tone:
        used = self.used or 0.0
        return Tone.FAILED if used >= RED else Tone.WARNING if used >= AMBER else Tone.ACCENT


@dataclass(frozen=True, slots=True)
class Pace:
    seconds: float  # a tick
    usd: float
    ticks: float | None  # still needed; only a chain that has finished a unit can tell


def pace(view: View) -> Pace | None:
    run, outline = view.run, view.outline
    ended = [tick for tick in outline.worked[-50:] if tick.ended_at and tick.is_iteration]
    left = len(outline.units) - outline.finished
    if run.ending or view.foreign or not ended or not left:
        return None
    seconds = sum(max(0.0, (tick.ended_at or 0.0) - tick.started_at) for tick in ended) / len(ended)
    seconds /= max(1, len(run.live))  # lanes work side by side
    usd = sum(tick.cost or 0.0 for tick in ended) / len(ended)
    done = run.iterations - sum(tick.is_iteration for tick in run.live.values())
    can_tell = outline.proven_here and run.contract.mission == "chain"
    return Pace(seconds, usd, left * max(1.0, done / outline.proven_here) if can_tell else None)


def gauges(view: View) -> list[Gauge]:
    if view.foreign:
        return _counters(view)
    run, budget, worked = view.run, view.run.contract.budget, view.loop.worked(view.now)
    rate = pace(view) or Pace(0.0, 0.0, None)
    more = max(0.0, (rate.ticks or 0.0) - len(run.live))
    ticks = f"{run.iterations}/{budget.max_ticks}"
    shown = [Gauge("ticks", run.iterations / budget.max_ticks, ticks, more / budget.max_ticks)]
    if budget.max_elapsed is None or budget.max_duration < budget.max_elapsed:
        shown.append(_time("work" if budget.max_elapsed else "time", worked, budget.max_duration, more * rate.seconds))
    if budget.max_elapsed:
        elapsed = rails.elapsed(run, worked, run.last_at if run.ending else view.now)
        shown.append(_time("time", elapsed, budget.max_elapsed, more * rate.seconds))
    shown.append(_cost("cost", run.cost, budget.max_cost, run.estimates > 0, more * rate.usd))
    if budget.max_tick_cost:
        usd, estimated = (view.tick.cost, view.tick.estimated) if view.tick else (None, False)
        shown.append(_cost("/tick", usd, budget.max_tick_cost, estimated, 0.0))
    if budget.max_files:
        files = next((tick.seen.unit_files for tick in reversed(run.ticks) if tick.seen and not tick.undone), 0)
        shown.append(Gauge("files", files / budget.max_files, f"{files}/{budget.max_files}"))
    return shown


def forecast(view: View) -> Line | None:
    if (rate := pace(view)) is None:
        return None
    run, budget = view.run, view.run.contract.budget
    ticks_left = budget.max_ticks - run.iterations + len(run.live)
    lasts = {
        "time lasts": rails.time_left(run, view.loop.worked(view.now), view.now) / rate.seconds
        if rate.seconds
        else math.inf,
        "money lasts": (budget.max_cost - (run.cost or 0.0)) / rate.usd if rate.usd else math.inf,
    }
    short = min(lasts, key=lambda name: lasts[name])
    if lasts[short] < min(ticks_left, rate.ticks or ticks_left):
        return Line(f"{short} ~{count(max(1, round(lasts[short])), 'more tick')}", Tone.WARNING)
    if rate.ticks is None:
        return None
    if round(rate.ticks) > ticks_left:
        return Line(f"needs ~{round(rate.ticks)} ticks, has {ticks_left}", Tone.WARNING)
    cost = f" and ~{money(rate.ticks * rate.usd)}" if rate.usd else ""
    return Line(f"~{roughly(max(1.0, rate.ticks * rate.seconds))}{cost} to go", Tone.MUTED)


def _counters(view: View) -> list[Gauge]:
    assert view.foreign
    shown = []
    for counter in view.foreign.seen.counters[:8]:
        figures = [
            money(n) if counter.name == "cost" else f"{n:g}" for n in (counter.used, counter.limit) if n is not None
        ]
        shown.append(
            Gauge(
                one_line(counter.name, 14), counter.used / counter.limit if counter.limit else None, "/".join(figures)
            )
        )
    names = {gauge.name for gauge in shown}
    ticks = [] if "ticks" in names else [Gauge("ticks", None, str(view.run.iterations))]
    return ticks + shown + ([] if "cost" in names else [Gauge("cost", None, "unknown")])


def _time(name: str, used: float, limit: float, ahead: float) -> Gauge:
    return Gauge(name, used / limit, f"{roughly(used)}/{format_duration(limit)}", ahead / limit)


def _cost(name: str, usd: float | None, cap: float, estimated: bool, ahead: float) -> Gauge:
    figures = f"{progress.cost(usd, estimated)}/{money(cap).removesuffix('.00')}"
    return Gauge(name, None if usd is None else usd / cap, figures, ahead / cap)
