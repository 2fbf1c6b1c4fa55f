"""The Textual app. It only composes: the watch, the preferences and the screen."""

import time
from collections.abc import Callable

from textual.app import App

from loopboard.core.store.home import Project
from loopboard.core.watch.project import Watch
from loopboard.tui.board.preferences import Preferences
from loopboard.tui.board.screen import BoardScreen


class Board(App[list[str]]):
    """It ends with nothing, or with the arguments of a command that is to take the terminal over."""

    CSS_PATH = "board.tcss"
    TITLE = "loopboard"
    ENABLE_COMMAND_PALETTE = False  # the board has its own, which can be drawn in ASCII and in 30 columns

    def __init__(
        self,
        project: Project,
        chosen: str | None = None,
        label: str = "",
        *,
        everywhere: bool = False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        preferences = Preferences()
        super().__init__(ansi_color=preferences.colourless or None)
        self.board = BoardScreen(Watch(project, everywhere=everywhere, clock=clock), preferences, chosen, label)
        self.board.apply_theme(self)

    def get_default_screen(self) -> BoardScreen:
        return self.board
