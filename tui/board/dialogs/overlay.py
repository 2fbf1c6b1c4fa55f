"""What all dialogs share: one pane over the board, and lines to type in."""

from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.widgets import Input

from loopboard.core.model.text import plain
from loopboard.tui.board.pane import Pane
from loopboard.tui.board.rows import Row, clickable
from loopboard.tui.board.styles import Styler

Result = TypeVar("Result")


class TextField(Input):
    async def on_key(self, event: events.Key) -> None:
        """Textual runs a key's binding late, after letters that came behind it. Over SSH, keys come in bursts."""
        for binding in self._bindings.key_to_bindings.get(event.key, [])[:1]:
            if await self.app.run_action(binding.action, self):  # it leaves the keys that scroll to the dialog
                event.stop()


class Overlay(ModalScreen[Result | None]):
    """Escape gives None."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,ctrl+c", "cancel", priority=True),
        Binding("tab", "app.focus_next", priority=True),
        Binding("shift+tab", "app.focus_previous", priority=True),
        Binding("enter", "confirm"),
        Binding("up,k", "move(-1)"),
        Binding("down,j", "move(1)"),
        Binding("pageup", "move(-10)"),
        Binding("pagedown", "move(10)"),
    ]

    def __init__(self, styler: Styler, fields: list[tuple[str, str]]) -> None:
        """Each field is what it holds at first, and what it says while it is empty."""
        super().__init__()
        self.styler, self.pane = styler, Pane("dialog")
        self.fields = [TextField(plain(value), placeholder=hint, compact=True) for value, hint in fields]

    def compose(self) -> ComposeResult:
        yield self.pane
        yield from self.fields

    def on_mount(self) -> None:
        for field in self.fields:
            field.cursor_blink = False
        self.draw()
        self.set_focus(self.fields[0] if self.fields else None)

    def on_resize(self) -> None:
        self.draw()

    def on_input_submitted(self) -> None:
        self.action_confirm()

    def on_pane_wheeled(self, event: Pane.Wheeled) -> None:
        self.action_move(event.rows)

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        match event.act:
            case ("confirm", _):
                self.action_confirm()
            case ("cancel", _):
                self.action_cancel()

    def action_cancel(self) -> None:
        self.close(None)

    def close(self, result: Result | None) -> None:
        if self.app.screen is self:  # Enter may come twice
            self.dismiss(result)

    def buttons(self, verb: str, tone: str, leave: str = "cancel") -> Row:
        styler = self.styler
        enter = clickable(styler.pill(f"enter {verb}", tone), "confirm", None) if verb else []
        return styler.spaced(enter, clickable(styler.muted(f"esc {leave}"), "cancel", None), gap=2)

    def draw(self) -> None:
        raise NotImplementedError

    def action_confirm(self) -> None:
        raise NotImplementedError

    def action_move(self, rows: int) -> None:
        """Nothing, unless there is something to move through."""
