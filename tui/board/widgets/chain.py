"""The chain: what is completed, what is current with its ticks open, and what is still to come."""

from collections.abc import Sequence
from typing import overload

from rich.text import Text
from textual.strip import Strip

from loopboard.tui.board.view import View
from loopboard.tui.board.widgets.chain_rows import Row, chain_rows
from loopboard.tui.board.widgets.pane import Scrolling, set_titles
from loopboard.tui.words import Tone


class _Drawn(Sequence[Text]):
    """Rows that are drawn only when they come into sight, so that a long run scrolls as fast as a short one."""

    def __init__(self, rows: list[Row], width: int) -> None:
        self._rows, self._width = rows, width

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Text: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Text]: ...
    def __getitem__(self, index: int | slice) -> Text | Sequence[Text]:
        if isinstance(index, slice):
            return _Drawn(self._rows[index], self._width)
        return self._rows[index][1](self._width)


class Chain(Scrolling):
    _view: View | None = None
    _anchor: object = None

    def show(self, view: View) -> None:
        self._view = view
        look, run = view.look, view.run
        done = look.text(f"  {run.finished_units}/{len(run.standings)}", Tone.MUTED)
        set_titles(self, Text.assemble(look.text("Chain", bold=True), done))
        rows = list(chain_rows(view))
        self.put(_Drawn(rows, self.room))
        tick = view.tick
        current = [index for index, (owner, _) in enumerate(rows) if tick and owner is tick]
        anchor = (view.loop.name, current, self.size.height)
        if current and anchor != self._anchor:  # only when it moves, or it would fight the mouse wheel
            self._anchor = anchor
            self.call_after_refresh(self._bring_into_sight, current[0], current[-1])

    def on_resize(self) -> None:
        if self._view:
            self.show(self._view)

    def render_line(self, y: int) -> Strip:
        # A lone goal stays at the top while its ticks scroll under it.
        pinned = (
            y == 0 and self._view is not None and not self._view.run.contract.plan.is_chain and self.size.height > 2
        )
        return super().render_line(-self.scroll_offset.y if pinned else y)

    def _bring_into_sight(self, first: int, last: int) -> None:
        ahead = max(1, self.size.height // 3)  # what comes next matters too
        top = min(max(self.scroll_offset.y, min(last + ahead, len(self.rows) - 1) - self.size.height + 1), first - 1)
        self.scroll_to(y=max(0, top), animate=False, immediate=True)
