"""The runs of the project that the chosen loop belongs to, newest first."""

from collections.abc import Iterator
from functools import partial

from loopboard.core.model.durations import format_duration
from loopboard.core.model.history import RunRecord
from loopboard.core.model.text import count
from loopboard.core.watch.history import records
from loopboard.tui.board.pages.blocks import Block, Lines, LogCache
from loopboard.tui.board.pages.entry import Entry
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone, progress
from loopboard.tui.words import history as words

_WEEK = 7 * 86400


def history(view: View, log_cache: LogCache) -> Iterator[Block]:
    projects = view.watch.projects
    runs = records({loop: its for loop, its in projects.items() if its == projects[view.loop]}, view.now)
    recent = [record for record in runs if record.started >= view.now - _WEEK]
    totals = [Entry(words.total(recent), lead="7 days  ")] if 0 < len(recent) < len(runs) else []
    yield Lines("totals", lambda: [*totals, Entry(words.total(runs), lead="in all  "), Entry("")])
    for record in runs:
        yield Lines(record.run_id, partial(_run, view, record))


def _run(view: View, record: RunRecord) -> Iterator[Entry]:
    glyph, tone = view.styler.run_glyph(record.status), progress.status_tone(record.status)
    yield Entry(record.name, lead=f"{glyph} ", lead_tone=tone, heading=True, aside=words.started(record))
    spent = [count(record.iterations, "tick"), format_duration(record.worked)]
    if record.cost is not None:
        spent.append(words.cost(record))
    yield Entry(f"{record.status}: {words.units(record)}; {', '.join(spent)}", lead="  ")
    yield Entry(record.run_id, Tone.MUTED, lead="  ")
