"""The Textual app. It only composes: the watch, the themes and the screen."""

from textual.app import App

from loopboard import themes
from loopboard.core.store.home import Project
from loopboard.core.watch.project import ProjectWatch
from loopboard.tui.board import look
from loopboard.tui.board.screen import BoardScreen


class Board(App[None]):
    CSS_PATH = "board.tcss"
    TITLE = "loopboard"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, project: Project, chosen: str | None = None, label: str = "") -> None:
        super().__init__()
        self._palettes = themes.palettes()
        for palette in self._palettes.values():
            self.register_theme(look.textual_theme(palette))
        palette = self._palettes.get(look.remembered_theme(), self._palettes["dark"])
        self.theme = palette.name
        self.board = BoardScreen(ProjectWatch(project), look.Look(palette), chosen, label)

    def get_default_screen(self) -> BoardScreen:
        return self.board

    def action_next_theme(self) -> None:
        names = list(self._palettes)
        self.theme = names[(names.index(self.theme) + 1) % len(names)]
        look.remember_theme(self.theme)
        self.board.look = look.Look(self._palettes[self.theme])
        self.board.draw()
