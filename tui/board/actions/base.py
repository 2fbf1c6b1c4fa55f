"""What every group of actions has at hand."""

from typing import TYPE_CHECKING

from loopboard.tui.board.pages.pager import Pager
from loopboard.tui.board.view import View

if TYPE_CHECKING:
    from loopboard.tui.board.screen import BoardScreen


class OnBoard:
    def __init__(self, board: "BoardScreen") -> None:
        self._board, self._choice = board, board.choice

    @property
    def _view(self) -> View:
        """What was on screen when the key was pressed. Only for a key that applies while there is a loop."""
        assert self._board.view
        return self._board.view

    @property
    def _pager(self) -> Pager:
        return self._board.painter.pages.pager
