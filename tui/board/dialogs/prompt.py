"""A line to type in, in the footer's place, with the board live above it."""

from collections.abc import Callable

from textual.geometry import Region

from loopboard.tui.board.dialogs.overlay import Overlay
from loopboard.tui.board.pane import put
from loopboard.tui.board.rows import cells
from loopboard.tui.board.styles import Styler
from loopboard.tui.words import Tone


class Prompt(Overlay[str]):
    def __init__(self, styler: Styler, label: str, typed: Callable[[str], None]) -> None:
        super().__init__(styler, [("", "")])
        self._label, self._typed = label, typed

    def draw(self) -> None:
        (width, height), label = self.app.size, self.styler.pill(self._label, Tone.ACCENT)
        self.pane.show(Region(0, height - 1, width, 1), [self.styler.fit(label, width)])
        put(self.fields[0], Region(cells(label) + 1, height - 1, max(1, width - cells(label) - 1), 1))

    def on_input_changed(self) -> None:
        self._typed(self.fields[0].value)

    def action_confirm(self) -> None:
        self.close(self.fields[0].value)
