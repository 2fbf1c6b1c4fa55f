"""A text to read, perhaps with fields to fill in. Enter gives what was typed in each."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType
from textual.geometry import Region

from loopboard.tui.board.dialogs.overlay import Overlay
from loopboard.tui.board.pages.blocks import Lines
from loopboard.tui.board.pages.entry import Entry
from loopboard.tui.board.pages.pager import Pager
from loopboard.tui.board.pane import put
from loopboard.tui.board.panes.frame import PaneContent, frame
from loopboard.tui.board.rows import Row, cells, wrap
from loopboard.tui.board.styles import Styler
from loopboard.tui.words import Line, Tone


class Field(NamedTuple):
    label: str = ""
    value: str = ""
    hint: str = ""


class Question(Overlay[list[str]]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,n,question_mark", "cancel"), Binding("y", "confirm")]

    def __init__(
        self,
        styler: Styler,
        title: Line,
        entries: list[Entry],
        verb: str,
        fields: Sequence[Field] = (),
        find_problem: Callable[[list[str]], str | None] = lambda _: None,
    ) -> None:
        """`verb` is what Enter does. `objection` says what is wrong with the answers, which keeps the dialog open."""
        super().__init__(styler, [(field.value, field.hint) for field in fields])
        self._title, self._verb, self._find_problem = title, verb, find_problem
        self._labels = [field.label for field in fields]
        self._pager = Pager([Lines("text", lambda: entries)], follows=False)
        self._most = 110 if len(entries) > 12 or any(entry.source for entry in entries) else 78
        self._problem = ""

    def draw(self) -> None:
        styler, (screen_width, screen_height) = self.styler, self.app.size
        width = min(self._most, screen_width - (4 if screen_width >= 60 else 0))
        inner = max(1, width - 4)
        form, places = self._form(inner, screen_height)
        text = self._pager.window(styler, inner, max(1, screen_height - len(form) - (4 if screen_height > 16 else 2)))
        rows = text + (form if text else form[1:])
        area = Region((screen_width - width) // 2, max(0, screen_height - len(rows) - 2) * 2 // 5, width, len(rows) + 2)
        content = PaneContent(styler.text(*self._title, bold=True), rows, scroll=self._pager.scroll_share)
        content.foot = self.buttons(self._verb, self._title.tone, "cancel" if self._verb else "close")
        hints = ["tab next field"] if len(self.fields) > 1 else []
        if content.scroll:
            hints.append(f"{styler.glyphs['arrows'][2:]} more")
        content.foot_corner = styler.first_that_fits(inner - cells(content.foot) - 3, styler.dotted(*hints), [])
        self.pane.show(area, frame(styler, content, width, area.height, tone=self._title.tone))
        for field, (x, y) in zip(self.fields, places, strict=True):
            put(field, Region(area.x + 2 + x, area.bottom - 1 - len(form) + y, inner - x, 1))

    def action_confirm(self) -> None:
        typed = [field.value.strip() for field in self.fields]
        self._problem = self._find_problem(typed) or ""
        if self._problem:
            self.draw()
        else:
            self.close(typed)

    def action_move(self, rows: int) -> None:
        if len(self.fields) > 1 and abs(rows) == 1:
            self.focus_next() if rows > 0 else self.focus_previous()
        self._pager.scroll(rows)
        self.draw()

    def _form(self, width: int, height: int) -> tuple[list[Row], list[tuple[int, int]]]:
        """Its rows, and where in them each field goes: beside its label if there is room, or else under it."""
        styler, margin = self.styler, max(map(len, self._labels), default=0)
        beside = margin + 16 <= width or height < 2 * len(self._labels) + 6
        margin = min(margin + 2, width * 2 // 3) if margin and beside else 0
        gap: list[Row] = [[]] if self.fields else []
        rows, places = list(gap), []
        for label in self._labels:
            if label and not beside:
                rows.append(styler.muted(label))
            places.append((margin, len(rows)))
            rows.append(styler.cut(styler.muted(label), margin - 1) if margin else [])
        problem = wrap(styler.text(self._problem, Tone.FAILED), width)[:3] if self._problem else []
        return rows + problem + gap, places
