"""The two kinds of pane: a few fixed lines, and a list that draws only the lines in sight."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from rich.text import Text
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from loopboard.tui.board.view import View

NARROW, WIDE = 60, 120  # columns at which the layout changes
_TITLES: WeakKeyDictionary[Widget, tuple[Text, Text | None]] = WeakKeyDictionary()


def strip(widget: Widget, text: Text, width: int) -> Strip:
    line = text.copy()
    line.truncate(width, overflow="ellipsis")
    return (
        Strip(line.render(widget.app.console))
        .apply_style(widget.rich_style)
        .adjust_cell_length(width, widget.rich_style)
    )


def set_titles(widget: Widget, title: Text, subtitle: Text | None = None) -> None:
    """Only when they differ: setting a title repaints the whole pane."""
    if widget.app.size.width < NARROW:  # a plain rule leaves no room around its title
        title, subtitle = Text.assemble(" ", title, " "), subtitle and Text.assemble(" ", subtitle, " ")
    if _TITLES.get(widget) != (title, subtitle):
        _TITLES[widget] = (title, subtitle)
        widget.border_title = Content.from_rich_text(title)
        widget.border_subtitle = Content.from_rich_text(subtitle) if subtitle else None


class Fixed(Widget):
    """As tall as what it has to say, and repainted only when that changes."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._lines: list[Text] = []

    def put(self, lines: list[Text]) -> None:
        if lines != self._lines:
            self._lines = lines
            # A style, and not `refresh(layout=True)`: two of those in quick succession can leave the old height cached.
            self.styles.min_height = len(lines)
            self.refresh()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines)

    def render_line(self, y: int) -> Strip:
        return strip(self, self._lines[y] if y < len(self._lines) else Text(), self.size.width)


class Lines(Fixed):
    """Fixed lines that follow from the view and the width."""

    _view: View | None = None

    def lines(self, view: View, width: int) -> list[Text]:
        raise NotImplementedError

    def show(self, view: View) -> None:
        self._view = view
        self.put(self.lines(view, self.size.width or self.app.size.width))

    def on_resize(self) -> None:
        if self._view:
            self.show(self._view)


class Scrolling(ScrollView, can_focus=False):
    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.rows: Sequence[Text] = []

    @property
    def room(self) -> int:
        return max(8, self.scrollable_content_region.width)

    def put(self, rows: Sequence[Text]) -> None:
        self.rows = rows
        self.virtual_size = Size(0, len(rows))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        return strip(self, self.rows[index] if index < len(self.rows) else Text(), self.room)
