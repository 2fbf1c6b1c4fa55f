"""What keys and clicks do. Each line of the table of keys names one method of one of these classes."""

from collections.abc import Callable
from functools import partial

from loopboard.core.store.loop import Loop
from loopboard.tui.board.actions.base import BoardControls
from loopboard.tui.board.actions.controlling import Controlling
from loopboard.tui.board.actions.navigation import Navigation
from loopboard.tui.board.actions.reading import Reading
from loopboard.tui.board.actions.reviewing import Reviewing
from loopboard.tui.board.actions.starting import Starting
from loopboard.tui.board.conditions import applies, why_not
from loopboard.tui.board.dialogs.help import help_dialog
from loopboard.tui.board.dialogs.picker import Pick, Picker
from loopboard.tui.board.keys import BY_ID, CONTROL, KEYS, MOVE, Key
from loopboard.tui.board.rows import Act
from loopboard.tui.board.selection import Spot
from loopboard.tui.words import Tone


class Actions:
    def __init__(self, board: BoardControls) -> None:
        self._board, self._starting = board, Starting(board)
        self._navigation = Navigation(board, self._starting.take)
        self._groups = (self, self._navigation, self._starting, Reading(board), Controlling(board), Reviewing(board))

    def method(self, key: Key) -> Callable[[], object]:
        name = key.id.replace("-", "_")
        method: Callable[[], object] = next(getattr(group, name) for group in self._groups if hasattr(group, name))
        return method

    def press(self, pressed: str) -> None:
        self._do(self._board.preferences.keys.bound_to(pressed))

    def click(self, pane: str, act: Act | None) -> None:
        board, selection = self._board, self._board.selection
        if pane in ("loops", "chain", "details"):
            selection.focus = pane
        match act:
            case ("key", str(name)):
                self._do([BY_ID[name]])
            case ("page", str(page)):
                selection.page = page
            case ("loop", Loop() as loop):
                selection.show(loop)
            case ("spot", Spot() as spot) if spot == selection.spot and spot.kind != "tick":
                self._navigation.open()
            case ("spot", Spot() as spot):
                self._navigation.go_to(spot)
            case ("worker", str(log)):
                selection.worker, selection.page = None if selection.worker == log else log, "Activity"
            case ("offer", int(index)):
                selection.offer = index
                self._starting.take(board.offers[index])

    def wheel(self, pane: str, rows: int) -> None:
        if pane == "details":
            self._board.painter.pages.pager.scroll(rows)
        else:
            self._board.painter.windows[pane].top += rows

    def theme(self) -> None:
        preferences = self._board.preferences
        names = preferences.theme_names()
        at = names.index(preferences.theme) if preferences.theme in names else 0
        self._prefer("theme", names[(at + 1) % len(names)])

    def palette(self) -> None:
        board, view, preferences = self._board, self._board.view, self._board.preferences
        arrows = board.styler.glyphs["arrows"]
        picks = [
            Pick(
                key.id.replace("-", " ").capitalize(),
                key.help.rpartition(": ")[2],
                preferences.keys.first(key.id, arrows),
                partial(self._do, [key]),
            )
            for key in KEYS
            if applies(key, view) and key.id != "palette" and (key.section != MOVE or key.label)
        ]
        for loop in view.loops if view and len(view.loops) > 1 else ():
            about = f"{loop.status}, in {board.loops.projects[loop].root.name}"
            picks.append(Pick(f"Go to {loop.name}", about, "", partial(board.selection.show, loop)))
        for setting, names in (("theme", preferences.theme_names()), ("glyphs", preferences.glyph_names())):
            for name in names:
                about = "in use" if name == getattr(preferences, setting) else ""
                picks.append(Pick(f"{setting.capitalize()} {name}", about, "", partial(self._prefer, setting, name)))
        board.ask(Picker(board.styler, "Commands", picks), lambda pick: pick.do())

    def help(self) -> None:
        board = self._board
        board.ask(help_dialog(board.styler, board.preferences.keys, board.view, board.app.size.width), lambda _: None)

    def close(self) -> None:
        self._board.app.exit()

    def _do(self, keys: list[Key]) -> None:
        """The first that applies. If none does, say why."""
        board, view = self._board, self._board.view
        board.notices.clear()
        if key := next((key for key in keys if applies(key, view)), None):
            self.method(key)()
        elif view and view.foreign and keys[0].section == CONTROL:
            board.tell(f"{view.foreign.refusal().cause}.", Tone.WARNING)
        elif view and (reason := why_not(keys[0])):
            board.tell(reason, Tone.MUTED)

    def _prefer(self, setting: str, name: str) -> None:
        board = self._board
        board.preferences.choose(setting, name)
        board.reload_theme()
        muted = setting == "theme" and board.preferences.colourless
        caveat = ". NO_COLOR is set, so it does not show." if muted else ""
        board.tell(f"{setting.capitalize()}: {name}{caveat}")
