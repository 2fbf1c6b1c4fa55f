"""A scrolling list of entries, wrapped to fit."""

from rich.text import Text

from loopboard.tui.board.look import Look
from loopboard.tui.board.pages import Entry
from loopboard.tui.board.widgets.pane import Scrolling
from loopboard.tui.words import Tone


class Entries(Scrolling):
    def __init__(self, id: str) -> None:
        super().__init__(id)
        self._look: Look | None = None
        self._entries: list[Entry] = []
        self._wrapped: dict[Entry, list[Text]] = {}
        self._width = 0
        self._sticks = False

    def fill(self, look: Look, entries: list[Entry], *, follows: bool = False, afresh: bool = False) -> None:
        """With `follows`, the end stays in sight unless the person has scrolled away from it."""
        unchanged = (look, self.room) == (self._look, self._width)
        if unchanged and entries == self._entries and not afresh:
            return
        self._sticks = follows and (afresh or self.scroll_offset.y >= self.max_scroll_y)
        known = self._wrapped if unchanged else {}
        self._look, self._width, self._entries = look, self.room, entries
        self._wrapped = {entry: known.get(entry) or self._wrap(look, entry) for entry in set(entries)}
        self.put([line for entry in entries for line in self._wrapped[entry]])
        if self._sticks or afresh:
            self.scroll_to(y=len(self.rows) if self._sticks else 0, animate=False, immediate=True, force=True)

    def on_resize(self) -> None:
        sticks = self._sticks
        if self._look:
            self.fill(self._look, self._entries, follows=sticks)
        if sticks:
            self.scroll_end(animate=False, immediate=True)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._sticks = self._sticks and new_value >= self.max_scroll_y

    def _wrap(self, look: Look, entry: Entry) -> list[Text]:
        is_clock = entry.stamp[:1].isdigit()
        stamp = look.text("" if is_clock and self._width < 50 else entry.stamp, Tone.MUTED)
        lead = Text.assemble(stamp, look.text(entry.lead, entry.tone, bold=True))
        text, room = look.text(entry.text, entry.tone), max(4, self._width - lead.cell_len)
        lines = [text] if text.cell_len <= room else text.wrap(self.app.console, room, overflow="fold")
        return [Text.assemble(lead if index == 0 else " " * lead.cell_len, line) for index, line in enumerate(lines)]
