"""Who is at work: a row for each worker of a tick that has several, and for each other tick that is live."""

from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import WorkerResult
from loopboard.core.model.state import USER, Tick, Worker
from loopboard.tui.board.pages import Pages
from loopboard.tui.board.rows import Row, clickable
from loopboard.tui.board.selection import Spot
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone, progress
from loopboard.tui.words.judgements import in_short
from loopboard.tui.words.labels import lane_name, worker_name, worst_tone


def active_workers(view: View) -> list[tuple[Tick, Worker | None]]:
    tick, live = view.tick, view.run.live.values()
    listed: list[tuple[Tick, Worker | None]] = []
    if tick and len(tick.workers) > 1:
        listed += [(tick, worker) for worker in tick.workers.values()]
    return listed + [(other, None) for other in live if other is not tick and len(live) > 1]


def worker_rows(view: View, pages: Pages, width: int, lines: int) -> list[Row]:
    listed = active_workers(view)
    rest = len(listed) - lines + 1 if len(listed) > lines > 0 else 0
    if rest:
        listed = sorted(listed, key=lambda each: bool(each[1] and each[1].result))[: lines - 1]
    names = max((len(worker_name(worker)) for _, worker in listed if worker), default=0)
    rows = [
        _worker(view, pages, tick, worker, min(names, width // 2), width)
        if worker
        else _other_tick(view, pages, tick, width)
        for tick, worker in listed[:lines]
    ]
    return [*rows, view.styler.muted(f"  and {rest} more")] if rest else rows


def _worker(view: View, pages: Pages, tick: Tick, worker: Worker, names: int, width: int) -> Row:
    styler, result, usual = view.styler, worker.result, view.run.contract.agent
    if result is None:
        mark = ("live", Tone.ACCENT) if view.loop.alive else ("interrupted", Tone.FAILED)
        seconds, said = (
            view.loop.worked(view.now) - worker.began,
            styler.muted(pages.latest_activity(view, tick, worker)),
        )
    else:
        succeeded = result.end == "finished" and result.verdict is not False
        mark = ("passed", Tone.PASSED) if succeeded else ("failed", Tone.FAILED)
        seconds, said = result.seconds, _result(view, result)
    chosen = worker.log == view.selection.worker
    name = styler.fit(styler.text(worker_name(worker), Tone.ACCENT if chosen else Tone.TEXT, bold=chosen), names + 1)
    facts = [worker.agent] if usual and worker.agent not in (usual.name, USER) else []
    facts.append(format_duration(int(seconds)))
    facts += [] if worker.spend.usd is None or width < 44 else [progress.cost(worker.spend.usd, worker.spend.estimated)]
    row = styler.spread(
        styler.spaced(styler.glyph(*mark), name, said if width - names > 20 else []),
        styler.muted("  ".join(facts)),
        width,
    )
    return clickable(row, "worker", worker.log)


def _result(view: View, result: WorkerResult) -> Row:
    if result.end != "finished":
        return view.styler.text(result.end.replace("-", " "), Tone.WARNING)
    if result.statement and result.statement.findings:
        return view.styler.text(in_short(result.statement), worst_tone(result.statement.findings))
    verdict = {True: "pass", False: "fail", None: ""}[result.verdict]
    return view.styler.muted(verdict or (result.statement and in_short(result.statement)) or result.action)


def _other_tick(view: View, pages: Pages, tick: Tick, width: int) -> Row:
    styler, unit = view.styler, view.outline.units.get(tick.unit)
    said = pages.latest_activity(view, tick, tick.builder) if tick.builder and not tick.result and width >= 60 else ""
    left = styler.spaced(
        styler.glyph(*view.mark(tick)),
        styler.text(progress.tick_name(tick)),
        styler.text((view.id_beside_a_tick(unit) if said else "") or unit.title if unit else ""),
        styler.muted(said),
    )
    doing = (
        f"{progress.doing(tick)} {format_duration(int(view.now - tick.step_at))}" if view.loop.alive else "interrupted"
    )
    return clickable(
        styler.spread(left, styler.dotted(lane_name(tick) * (width >= 44), doing), width), "spot", Spot("tick", tick.id)
    )
