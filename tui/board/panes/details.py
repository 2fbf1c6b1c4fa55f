"""The details of what is chosen, a page at a time, with the worker's signs of life under them."""

from typing import TYPE_CHECKING

from rich.style import Style

from loopboard.core.model.durations import format_duration
from loopboard.core.model.text import count
from loopboard.tui.board.pages.pager import Pager
from loopboard.tui.board.panes.frame import PaneContent
from loopboard.tui.board.rows import Row, clickable, styled
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone

if TYPE_CHECKING:  # psutil can wait until after the first frame
    from loopboard.core.watch.process_stats import ProcessStats

_LONG_SILENCE = 60.0


def details(
    view: View, pager: Pager, stats: "ProcessStats | None", width: int, height: int, *, boxed: bool
) -> PaneContent:
    styler, query = view.styler, view.selection.query("details")
    rows = pager.window(styler, width, height, query)
    search = styler.text(f"/{query}", Tone.WARNING) if query else []
    behind = styler.text(f"{view.key('bottom')} follows", Tone.WARNING) if pager.is_behind else []
    process_stats = _process_stats(view, stats, width) if stats else []
    content = PaneContent(_tabs(view, width if boxed else 0), rows, marked=pager.match_rows, scroll=pager.scroll_share)
    if boxed:
        content.foot, content.foot_corner = process_stats, styler.dotted(search, behind)
    else:
        content.corner = search or (_silence(view, stats, short=True) if stats else [])
    return content


def _tabs(view: View, width: int) -> Row:
    styler = view.styler
    tabs = {
        page: styled(styler.text(page, Tone.ACCENT, bold=True), Style(underline=True))
        if page == view.page
        else styler.muted(page)
        for page in view.pages
    }
    every = [clickable(tab, "page", page) for page, tab in tabs.items()]
    place = styler.muted(f" {view.pages.index(view.page) + 1}/{len(view.pages)}")
    return styler.first_that_fits(
        width,
        styler.dotted(*every),
        styler.spaced(*every, gap=2),
        clickable(styler.text(view.page, Tone.ACCENT, bold=True) + place, "key", "next-page"),
    )


def _process_stats(view: View, stats: "ProcessStats", width: int) -> Row:
    styler, silence = view.styler, _silence(view, stats)
    cpu, memory = None if stats.cpu is None else f"cpu {stats.cpu:.0%}", f"{stats.memory / 1e6:.0f} MB"
    every = styler.dotted(count(stats.processes, "process", "processes"), cpu, memory, silence)
    return styler.first_that_fits(width, every, styler.dotted(cpu, memory, silence), silence)


def _silence(view: View, stats: "ProcessStats", *, short: bool = False) -> Row:
    quiet = format_duration(int(stats.silent))
    if stats.silent >= _LONG_SILENCE:
        return view.styler.text(f"silent for {quiet}", Tone.WARNING)
    return view.styler.muted(f"{quiet} ago" if short else f"last output {quiet} ago")
