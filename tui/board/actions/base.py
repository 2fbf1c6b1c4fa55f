"""What every group of actions has at hand."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from textual.app import App
from textual.screen import Screen

from loopboard.core.watch.project import Watch
from loopboard.tui.board.notices import Notices
from loopboard.tui.board.offers import Offer
from loopboard.tui.board.pages.pager import Pager
from loopboard.tui.board.painting import Painter
from loopboard.tui.board.preferences import Preferences
from loopboard.tui.board.selection import Selection
from loopboard.tui.board.styles import Styler
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone

T = TypeVar("T")


class BoardControls(Protocol):
    """What the actions may use of the board's screen."""

    loops: Watch
    preferences: Preferences
    styler: Styler
    selection: Selection
    painter: Painter
    notices: Notices
    view: View | None

    @property
    def app(self) -> App[Any]: ...

    @property
    def offers(self) -> list[Offer]: ...

    @property
    def has_dialog(self) -> bool: ...

    def reload_theme(self) -> None: ...

    def draw(self) -> None: ...

    def tell(self, text: str, tone: Tone = ...) -> None: ...

    def ask(
        self, dialog: Screen[T | None], then: Callable[[T], object], otherwise: Callable[[], object] = ...
    ) -> None: ...

    def in_thread(
        self,
        work: Callable[[], T],
        then: Callable[[T], object] = ...,
        failed: Callable[[str], object] | None = ...,
        notice: str = ...,
    ) -> None: ...

    def in_background(self, work: Callable[[], Any], group: str) -> None: ...

    def cancel_background(self, group: str) -> None: ...


class ActionGroup:
    def __init__(self, board: BoardControls) -> None:
        self._board, self._selection = board, board.selection

    @property
    def _view(self) -> View:
        """What was on screen when the key was pressed. Only for a key that applies while there is a loop."""
        assert self._board.view
        return self._board.view

    @property
    def _pager(self) -> Pager:
        return self._board.painter.pages.pager
