"""What the details pane can show of a tick or a run. Each page reads a bounded amount, however large the logs are."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from loopboard.core.model.activity import Activity, Verb
from loopboard.core.model.errors import BadInput
from loopboard.core.model.events import Event
from loopboard.core.model.facts import CLOSE, CheckResult
from loopboard.core.model.state import Tick, Worker
from loopboard.core.model.text import plain
from loopboard.core.store import logs
from loopboard.core.store.home import LoopHome
from loopboard.core.watch.activity import ActivityFeed
from loopboard.core.workspace.history import History
from loopboard.tui.board.look import Look
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone, progress
from loopboard.tui.words.contract import contract_rows
from loopboard.tui.words.diffs import diff_tone

MOST_LINES = 1000
_STORY = 10
_RECENT_BYTES = 2**15
_DIFF_BYTES = 2**17
_VERBS = {Verb.READ: Tone.MUTED, Verb.EDITED: Tone.ACCENT, Verb.FAILED: Tone.FAILED, Verb.WARNED: Tone.MUTED}


class Entry(NamedTuple):
    """A line whose text wraps under itself, clear of its lead."""

    text: str
    tone: Tone = Tone.TEXT
    lead: str = ""
    stamp: str = ""


class WorkerActivity:
    """The latest lines of one worker, kept up as its log grows."""

    def __init__(self, home: LoopHome, worker: Worker, root: str) -> None:
        self._feed, self._worker, self._root = ActivityFeed(home, worker), worker, f"{root}/"
        self._entries: deque[Entry] = deque(maxlen=MOST_LINES)

    def entries(self) -> Iterable[Entry]:
        if self._feed.skip_to_last(_RECENT_BYTES):
            self._entries.clear()
            self._entries.append(Entry("(earlier lines: `loopboard log`)", Tone.MUTED))
        fresh = deque(self._feed.read(final=self._worker.result is not None), maxlen=MOST_LINES - 1)
        self._entries.extend(map(self._entry, fresh))
        return self._entries

    def _entry(self, activity: Activity) -> Entry:
        lead = "" if activity.verb is Verb.SAID else f"{activity.verb:<6} "
        text = activity.text.replace(self._root, "") if lead else activity.text
        stamp = f"{progress.clock(activity.at)}  " if activity.at else ""
        tone = Tone.MUTED if text.startswith("COST:") else _VERBS.get(activity.verb, Tone.TEXT)
        return Entry(text[:2000], tone, lead, stamp or "  ")


def activity(view: View, tick: Tick, feeds: dict[str, WorkerActivity]) -> Iterator[Entry]:
    """While following, the last few ticks run on as one story, so that nothing vanishes when a tick ends."""
    shown = [tick] if view.chosen_tick else view.run.ticks[-_STORY:]
    for stale in feeds.keys() - {worker.log for other in shown for worker in other.workers.values()}:
        del feeds[stale]
    for other in shown:
        if other is not shown[0]:
            yield Entry("")
        unit = (
            f" {view.look.glyphs['dot']} {other.unit}"
            if view.run.contract.plan.is_chain and other.purpose != CLOSE
            else ""
        )
        yield Entry(progress.tick_name(other) + unit, Tone.ACCENT, lead=f"{view.look.glyphs['crumb']} ")
        yield from checks(view, other) if view.chosen_tick and not other.number else _story(view, other, feeds)


def _story(view: View, tick: Tick, feeds: dict[str, WorkerActivity]) -> Iterator[Entry]:
    for worker in tick.workers.values():
        if worker.log not in feeds:
            feeds[worker.log] = WorkerActivity(view.loop.home, worker, view.run.contract.target)
        if worker is not tick.builder:
            yield Entry(worker.role, Tone.ACCENT)
        yield from feeds[worker.log].entries()
        if worker.result and worker.result.end != "finished":
            yield Entry(*progress.worker_line(worker, worker.result), stamp="  ")
    glyphs = view.look.glyphs
    for remark in (remark for remark in view.run.remarks if remark.tick == tick.id):
        yield Entry(*progress.remark_line(remark), lead=f"  {glyphs['tampered']} ")
    yield from (_verdict(view, result)._replace(stamp="  ") for result in tick.results)
    yield from (entry._replace(stamp="  ") for entry in _running_check(view, tick, 1000))
    if tick.failure and all(result.passed for result in tick.results):
        yield Entry(tick.failure, Tone.FAILED, lead=f"{glyphs['failed']} ", stamp="  ")


def _verdict(view: View, result: CheckResult) -> Entry:
    return Entry(*progress.check_line(result), lead=f"{view.look.glyphs['passed' if result.passed else 'failed']} ")


def checks(view: View, tick: Tick) -> Iterator[Entry]:
    home, glyphs = view.loop.home, view.look.glyphs
    each = max(2000, _RECENT_BYTES // max(1, len(tick.checks)))
    for result in tick.results:
        yield _verdict(view, result)
        yield from _output(logs.excerpt(home.log(result.log), each))
    if tick.audit and tick.audit.red:
        yield Entry("without the worker's changes to the judge:", Tone.GATE, lead=f"{glyphs['gate']} ")
        yield from _output(logs.excerpt(home.log(tick.audit.red.log), each))
    running = list(_running_check(view, tick, each))
    yield from running
    if not (tick.checks or running):
        yield Entry("No check has run in this tick.", Tone.MUTED)


def _running_check(view: View, tick: Tick, most: int) -> Iterator[Entry]:
    running = [process for process in tick.processes.values() if process.label not in tick.workers]
    for process in running[-1:] if view.is_live(tick) else ():
        yield Entry(process.label, Tone.ACCENT, lead=f"{view.look.glyphs['live']} ")
        yield from _output(logs.tail(view.loop.home.log(process.log), most))


def diff(view: View, tick: Tick) -> Iterator[Entry]:
    if tick.seen is None:
        yield Entry("The changes show here when the worker has ended.", Tone.MUTED)
        return
    history, after = History(view.run.contract, view.loop.home.path), tick.seen.after.tree
    try:
        text, is_whole = history.short_patch(tick.before.tree, after, _DIFF_BYTES)
        attempts = [
            history.short_patch(after, put.kept.tree, _RECENT_BYTES, put.paths[:100])[0] for put in tick.restored
        ]
    except BadInput as error:
        yield Entry(error.cause, Tone.FAILED)
        return
    if tick.undone:
        yield Entry("All of this was undone.", Tone.WARNING)
    yield from diff_entries(view.look, text) if text else [Entry("No change lasted from this tick.", Tone.MUTED)]
    if not is_whole:
        yield Entry(f"(the rest: `loopboard diff --tick {tick.id}`)", Tone.MUTED)
    for attempt in attempts:
        yield Entry("What the worker did to the assets, which were put back:", Tone.WARNING)
        yield from diff_entries(view.look, attempt)


def diff_entries(look: Look, text: str) -> Iterator[Entry]:
    for line in plain(text).rstrip("\n").split("\n")[: 3 * MOST_LINES]:
        if line.startswith("diff --git "):
            yield Entry(line.rpartition(" b/")[2], Tone.ACCENT, lead=f"{look.glyphs['crumb']} ")
        elif not line.startswith(("index ", "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null")):
            yield Entry(line[:2000], Tone.MUTED if line.startswith("@@") else diff_tone(line))


def ledger(view: View, events: Iterable[Event]) -> Iterator[Entry]:
    for event in events:
        for line in progress.narrate(event, view.loop.state):
            yield Entry(*line, stamp=f"{progress.clock(event.at)}  ")


def contract(view: View) -> Iterator[Entry]:
    yield from (Entry(text, stamp=f"{label:<9}") for label, text in contract_rows(view.run.contract))
    yield from (Entry(warning, Tone.WARNING, stamp="warning  ") for warning in view.run.contract.warnings)


def _output(text: str) -> Iterator[Entry]:
    return (Entry(line[:2000], lead="  ") for line in plain(text).rstrip().split("\n")[-MOST_LINES:] if text.strip())
