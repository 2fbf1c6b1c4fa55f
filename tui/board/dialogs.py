"""The questions that the board asks before it does anything, and its help."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from loopboard.tui.board.keys import KEYS, shown_as
from loopboard.tui.board.look import Look
from loopboard.tui.board.pages import Entry
from loopboard.tui.board.widgets.entries import Entries
from loopboard.tui.board.widgets.pane import set_titles
from loopboard.tui.words import Tone


class Dialog(ModalScreen[str | None]):
    """Enter gives what was typed, which may be nothing. Escape gives None."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,ctrl+c", "dismiss(None)", priority=True),
        Binding("q,n,question_mark", "dismiss(None)"),
        Binding("enter,y", "confirm"),
        Binding("up,k", "scroll(-1)"),
        Binding("down,j", "scroll(1)"),
        Binding("pageup", "scroll(-10)"),
        Binding("pagedown", "scroll(10)"),
    ]

    def __init__(self, look: Look, title: str, tone: Tone, entries: list[Entry], verb: str, field: str = "") -> None:
        """`verb` is what Enter does, and `field` the placeholder of a line to type in, if there is one."""
        super().__init__(classes=tone)
        self._look, self._entries, self._verb, self._field = look, entries, verb, field
        self._heading = look.text(title, tone, bold=True)

    def compose(self) -> ComposeResult:
        look = self._look
        with Vertical(id="dialog"):
            yield Entries("text")
            if self._field:
                yield Input(placeholder=self._field, compact=True)
            keys = (
                [look.text(f"enter {self._verb}", Tone.ACCENT, bold=True), "esc cancel"]
                if self._verb
                else ["esc close"]
            )
            yield Static(look.dotted(*keys), id="choices")

    def on_mount(self) -> None:
        set_titles(self.query_one("#dialog"), self._heading)
        self.query_one(Entries).fill(self._look, self._entries)
        self.call_after_refresh(self.on_resize)

    def on_resize(self) -> None:
        text = self.query_one(Entries)
        text.fill(self._look, self._entries)
        text.styles.height = max(1, min(len(text.rows), self.size.height - (8 if self._field else 6)))

    def on_input_submitted(self) -> None:
        self.action_confirm()

    def action_confirm(self) -> None:
        if self.is_active:  # Enter may come twice
            self.dismiss(self.query_one(Input).value if self._field else "")

    def action_scroll(self, lines: int) -> None:
        self.query_one(Entries).scroll_relative(y=lines, animate=False)


def help_dialog(look: Look) -> Dialog:
    keys = [Entry(binding.tooltip, stamp="", lead=f"{shown_as(binding):<5}") for binding in KEYS if binding.tooltip]
    meanings = {
        "proven": "proven by a check",
        "done": "done, not proven",
        "stale": "changed since its proof",
        "failed": "red",
        "undone": "undone",
        "tampered": "assets put back",
        "gate": "waits for you",
    }
    legend = Entry("   ".join(f"{look.glyphs[name]}\u00a0{text}" for name, text in meanings.items()), Tone.MUTED)
    return Dialog(look, "Keys", Tone.ACCENT, [*keys, Entry(""), legend], verb="")
