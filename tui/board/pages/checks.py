"""What a tick's checks printed."""

from collections.abc import Iterator
from functools import partial

from loopboard.core.model import scores
from loopboard.core.model.facts import CheckResult
from loopboard.core.model.state import Tick
from loopboard.tui.board.pages.blocks import Block, Lines, LogCache
from loopboard.tui.board.pages.entry import Entry, text_entries
from loopboard.tui.board.styles import Styler
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone, progress


def checks(view: View, log_cache: LogCache) -> Iterator[Block]:
    tick, glyphs, home = view.tick, view.styler.glyphs, view.loop.home
    results = tick.results if tick else []
    if tick and tick.covered_by and tick.is_covered:
        yield Lines("batch", lambda: [Entry("Checks that ran for its batch count for this tick.", Tone.MUTED)])
        results += view.loop.state.ticks[tick.covered_by].results
    for result in sorted(results, key=lambda result: result.passed):  # what is red is what one came for
        yield Lines((result.log, "verdict"), partial(list, [verdict(view.styler, result)]))
        yield log_cache.log(home.log(result.log), output)
    if tick and (measured := tick.measured):
        yield Lines((measured.log, "score"), lambda: [Entry(scores.in_words(measured), lead=f"{glyphs['dot']} ")])
        yield log_cache.log(home.log(measured.log), output)
    if tick and tick.audit and tick.audit.red:
        yield Lines(
            "audit",
            lambda: [
                Entry("without the worker's changes to the tests or their settings:", Tone.GATE, f"{glyphs['gate']} ")
            ],
        )
        yield log_cache.log(home.log(tick.audit.red.log), output)
    live = list(running(view, log_cache, tick)) if tick else []
    yield from live
    if not (results or live or (tick and tick.measured)):
        planned = tick.planned if tick else view.run.checks_of(view.unit) if view.unit else ()
        waiting = [Entry(check.label, Tone.MUTED, f"{glyphs['pending']} ") for check in planned]
        nothing = "No check has run in this tick." if tick else "No check has run."
        yield Lines("none", lambda: [Entry(nothing, Tone.MUTED), *waiting])


def running(view: View, log_cache: LogCache, tick: Tick) -> Iterator[Block]:
    workers = {worker.log for worker in tick.workers.values()}
    processes = [process for process in tick.processes.values() if process.log not in workers]
    for process in processes[-1:] if view.is_live(tick) else ():
        heading = Entry(process.label, Tone.ACCENT, f"  {view.styler.glyphs['live']} ")
        yield Lines((process.log, "running"), partial(list, [heading]))
        yield log_cache.log(view.loop.home.log(process.log), output)


def verdict(styler: Styler, result: CheckResult, indent: str = "") -> Entry:
    glyph = styler.glyphs["skipped" if result.deferred else "passed" if result.passed else "failed"]
    return Entry(*progress.check_line(result), lead=f"{indent}{glyph} ")


def output(lines: bytes, indent: str = "    ") -> list[Entry]:
    return text_entries(lines.decode(errors="replace").removesuffix("\n"), lead=indent)
