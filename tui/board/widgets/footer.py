"""The keys that apply now."""

from rich.text import Text
from textual.binding import Binding

from loopboard.tui.board.keys import shown_as
from loopboard.tui.board.look import Look
from loopboard.tui.board.widgets.pane import Fixed
from loopboard.tui.words import Tone


class Footer(Fixed):
    def offer(self, look: Look, bindings: list[Binding]) -> None:
        """The last one, help, stays at any width. Close gives way only in a side panel."""
        width = self.app.size.width - 2
        items = [_item(look, binding) for binding in bindings]
        while len(items) > 1 and sum(item.cell_len + 2 for item in items) - 2 > width:
            del items[-3 if len(items) > 5 else -2]
        self.put([Text("  ").join(items)])


def _item(look: Look, binding: Binding) -> Text:
    tone = Tone.GATE if binding.action in ("approve", "reject") else Tone.ACCENT
    return Text.assemble(
        look.text(shown_as(binding), tone, bold=True), look.text(f" {binding.description}", Tone.MUTED)
    )
