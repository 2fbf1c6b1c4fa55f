"""Reaching a user who is looking elsewhere: the bell, and the window's title."""

from collections.abc import Callable

from loopboard.core.store.loop import Loop
from loopboard.tui.board.view import View
from loopboard.tui.words.line import safe_name

_PUSH_TITLE, _POP_TITLE = "\x1b[22;0t", "\x1b[23;0t"


class Alerts:
    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._announced: set[tuple[Loop, str]] = set()
        self._title = ""

    def update(self, view: View | None) -> None:
        gates = {(loop, gate.id) for loop, gate in view.gates} if view else set()
        if gates - self._announced:
            self._write("\a")
        self._announced = gates
        title = "loopboard"
        if view and view.gate:
            title = f"{view.styler.glyphs['gate']} {safe_name(view.gate[0].name)} is waiting for you - {title}"
        elif view:
            title = f"{safe_name(view.loop.name)} {view.loop.status} - {title}"
        if title != self._title:
            self._write(f"{'' if self._title else _PUSH_TITLE}\x1b]2;{title}\x1b\\")
            self._title = title

    def close(self) -> None:
        if self._title:
            self._write(f"\x1b]2;\x1b\\{_POP_TITLE}")
