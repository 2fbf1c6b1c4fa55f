"""The one widget: a place on the screen, and the rows in it. It repaints only the rows that have changed."""

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from loopboard.tui.board.rows import Act, Row

_WHEEL = 3  # rows a notch


class Pane(Widget):
    ALLOW_SELECT = False

    class Clicked(Message):
        def __init__(self, pane: str, act: Act | None) -> None:
            super().__init__()
            self.pane, self.act = pane, act

    class Wheeled(Message):
        def __init__(self, pane: str, rows: int) -> None:
            super().__init__()
            self.pane, self.rows = pane, rows

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.rows: list[Row] = []
        self.place = Region()
        self.auto_links = False

    def show(self, place: Region, rows: list[Row]) -> None:
        before, self.rows = self.rows, rows
        if place != self.place:
            self.place = place
            put(self, place)
            self.refresh()
        elif changed := [y for y, row in enumerate(rows) if y >= len(before) or row != before[y]]:
            self.refresh(*(Region(0, y, place.width, 1) for y in changed))

    def render_line(self, y: int) -> Strip:
        row = self.rows[y] if y < len(self.rows) else []
        return Strip([Segment(span.text, span.style) for span in row]).adjust_cell_length(self.size.width)

    def on_click(self, event: events.Click) -> None:
        x, act = 0, None
        for span in self.rows[event.y] if event.y < len(self.rows) else ():
            act = span.act if x <= event.x else act
            x += cell_len(span.text)
        self.post_message(self.Clicked(self.id or "", act))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Wheeled(self.id or "", _WHEEL))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Wheeled(self.id or "", -_WHEEL))


def put(widget: Widget, place: Region) -> None:
    widget.display = bool(place.area)
    widget.styles.offset, widget.styles.width, widget.styles.height = place.offset, place.width, place.height
