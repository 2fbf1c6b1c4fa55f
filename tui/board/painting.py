"""From a view and a size to every pane's place and rows."""

from collections import defaultdict
from typing import TYPE_CHECKING

from textual.geometry import Region

from loopboard.tui.board import forecast, layout
from loopboard.tui.board.layout import NARROW, WIDE
from loopboard.tui.board.pages import Pages
from loopboard.tui.board.panes import budget, chain, details, frame, header, loops, tick, trend
from loopboard.tui.board.rows import Row
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone

if TYPE_CHECKING:
    from loopboard.core.watch.process_stats import ProcessMeter, ProcessStats

Painted = dict[str, tuple[Region, list[Row]]]


class Painter:
    """It keeps what outlasts a frame: how far each pane is scrolled, and what has been read of the logs."""

    def __init__(self, label: str) -> None:
        self.pages = Pages()
        self.windows = defaultdict[str, frame.Window](frame.Window)
        self.measures_processes = (
            False  # not for the first frame, which should not wait for a walk through the processes
        )
        self._label = label
        self._meter: ProcessMeter | None = None

    def paint(self, view: View, area: Region) -> Painted:
        styler, narrow = view.styler, area.width < NARROW
        top = header.header(view, area.width, self._label)
        head, body = area.split_horizontal(min(len(top), area.height))
        chain.list_spots(view)
        gauges, ahead, series = forecast.gauges(view), forecast.forecast(view), trend.series(view)
        tall = area.width >= WIDE and body.height >= 16
        requirements = layout.Requirements(
            chain=max(1, len(view.outline.spots)),
            tick=tick.height(view, tall=tall, narrow=narrow),
            budget=len(gauges) + bool(ahead),
            trend=series is not None,
            loops=len(view.loops) > 1 or view.watch.everywhere,
            zoomed=view.selection.focus if view.selection.zoomed else None,
        )
        painted: Painted = {"header": (head, top)}
        self.pages.turn_to(view)
        for name, place in layout.arrange(body, requirements).items():
            if not place.area:
                continue
            width, height = frame.room(place.width, place.height, not narrow)
            match name:
                case "tabs":
                    painted[name] = place, [loops.loop_tabs(view, place.width)]
                    continue
                case "loops":
                    content = loops.loop_list(view, width, height, self.windows[name])
                case "chain":
                    content = chain.chain(view, width, height, self.windows[name], with_bar=not narrow)
                case "budget":
                    content = budget.budget(view, gauges, ahead, width)
                case "trend" if series:
                    content = trend.trend(view, series, width, height)
                case "tick":
                    content = tick.tick_content(view, self.pages, width, height, tall=tall, narrow=narrow)
                case _:
                    content = details.details(
                        view, self.pages.pager, self._stats(view), width, height, boxed=not narrow
                    )
            tone = Tone.ACCENT if name == view.selection.focus else "border"
            painted[name] = place, frame.frame(styler, content, place.width, place.height, boxed=not narrow, tone=tone)
        return painted

    def _stats(self, view: View) -> "ProcessStats | None":
        if not (self.measures_processes and view.tick and view.tick.processes and view.is_live(view.tick)):
            return None
        from loopboard.core.watch.process_stats import ProcessMeter

        self._meter = self._meter or ProcessMeter()
        return self._meter.read(view.loop.home, view.tick, view.now)
