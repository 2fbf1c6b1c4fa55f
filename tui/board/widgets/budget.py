"""A gauge for each limit in force."""

from dataclasses import dataclass

from rich.text import Text

from loopboard.core.model import rails
from loopboard.core.model.durations import format_duration
from loopboard.core.model.text import count, money
from loopboard.tui.board.view import View
from loopboard.tui.board.widgets.pane import Lines, set_titles
from loopboard.tui.words import Tone, progress

AMBER, RED = 0.75, 0.9


@dataclass(frozen=True, slots=True)
class Gauge:
    name: str
    used: float | None  # a share of the limit; None if it is unknown
    figures: str

    @property
    def tone(self) -> Tone:
        used = self.used or 0.0
        return Tone.FAILED if used >= RED else Tone.WARNING if used >= AMBER else Tone.ACCENT


class Budget(Lines):
    def lines(self, view: View, width: int) -> list[Text]:
        look, shown = view.look, gauges(view)
        set_titles(self, look.text("Budget", bold=True))
        widest = max(len(gauge.figures) for gauge in shown)
        length = max(3, width - widest - 7)
        lines = []
        for gauge in shown:
            full = min(length, max(round((gauge.used or 0.0) * length), 1 if gauge.used else 0))
            lines.append(
                Text.assemble(
                    look.text(f"{gauge.name:<6}", Tone.MUTED),
                    look.text(look.glyphs["gauge-full"] * full, gauge.tone),
                    look.text(look.glyphs["gauge-empty"] * (length - full), "border"),
                    look.text(f" {gauge.figures:>{widest}}", Tone.TEXT if gauge.tone is Tone.ACCENT else gauge.tone),
                )
            )
        return lines + [look.text(warning, Tone.WARNING) for warning in [forecast(view)] if warning]


def gauges(view: View) -> list[Gauge]:
    run, budget, worked = view.run, view.run.contract.budget, view.loop.worked(view.now)
    shown = [Gauge("ticks", run.iterations / budget.max_ticks, f"{run.iterations}/{budget.max_ticks}")]
    if budget.max_elapsed is None or budget.max_duration < budget.max_elapsed:
        shown.append(_time("work" if budget.max_elapsed else "time", worked, budget.max_duration))
    if budget.max_elapsed:
        elapsed = rails.elapsed(run, worked, run.last_at if run.ending else view.now)
        shown.append(_time("time", elapsed, budget.max_elapsed))
    shown.append(_cost("cost", run.cost, budget.max_cost, run.estimates > 0))
    if budget.max_tick_cost and view.tick:
        shown.append(_cost("/tick", view.tick.cost, budget.max_tick_cost, False))
    if budget.max_files:
        files = next((tick.seen.unit_files for tick in reversed(run.ticks) if tick.seen and not tick.undone), 0)
        shown.append(Gauge("files", files / budget.max_files, f"{files}/{budget.max_files}"))
    return shown


def forecast(view: View) -> str | None:
    """Speaks only when, at this pace, the money or the time runs out before the ticks do."""
    run, budget = view.run, view.run.contract.budget
    ended = run.iterations - sum(tick.is_iteration for tick in run.live.values())
    if run.ending or not ended or run.finished_units == len(run.standings):
        return None
    worked = view.loop.worked(view.now)
    lasts = {"time": rails.time_left(run, worked, view.now) / (worked / ended)} if worked else {}
    if run.cost:
        lasts["money"] = (budget.max_cost - run.cost) / (run.cost / ended)
    short = min(lasts, key=lambda name: lasts[name], default=None)
    needed = budget.max_ticks - ended
    if passed := sum(bool(standing.proof) for standing in run.standings.values()):  # a chain's pace says more
        needed = min(needed, round((len(run.standings) - run.finished_units) * ended / passed))
    if short is None or lasts[short] >= needed:
        return None
    return f"{short} lasts ~{count(max(1, round(lasts[short])), 'more tick')}"


def _time(name: str, used: float, limit: float) -> Gauge:
    shown = int(used) if used < 60 else int(used) // 60 * 60
    return Gauge(name, used / limit, f"{format_duration(shown)}/{format_duration(limit)}")


def _cost(name: str, usd: float | None, cap: float, estimated: bool) -> Gauge:
    figures = f"{progress.cost(usd, estimated)}/{money(cap).removesuffix('.00')}"
    return Gauge(name, None if usd is None else usd / cap, figures)
