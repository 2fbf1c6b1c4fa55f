"""A list that narrows as one types: the command palette, and the choice of what to start."""

from collections.abc import Callable
from typing import NamedTuple

from textual.geometry import Region

from loopboard.tui.board.dialogs.overlay import Overlay
from loopboard.tui.board.pane import Pane, put
from loopboard.tui.board.panes.frame import PaneContent, Window, frame, share
from loopboard.tui.board.rows import clickable, marked
from loopboard.tui.board.styles import Styler
from loopboard.tui.words import Tone


class Pick(NamedTuple):
    name: str
    about: str
    aside: str
    do: Callable[[], object]


class Picker(Overlay[Pick]):
    def __init__(self, styler: Styler, title: str, picks: list[Pick]) -> None:
        super().__init__(styler, [("", "Type to narrow the list")])
        self._title, self._picks, self._window, self._at = title, picks, Window(), 0

    @property
    def _matching(self) -> list[Pick]:
        typed = self.fields[0].value.lower().strip()
        found = [
            pick for pick in self._picks if all(word in f"{pick.name} {pick.about}".lower() for word in typed.split())
        ]
        return sorted(found, key=lambda pick: (not pick.name.lower().startswith(typed), typed not in pick.name.lower()))

    def draw(self) -> None:
        styler, (screen_width, screen_height), picks = self.styler, self.app.size, self._matching
        width, height = min(84, screen_width), max(5, min(screen_height - 2, 20, len(self._picks) + 4))
        area, inner = Region((screen_width - width) // 2, max(0, screen_height - height) // 3, width, height), width - 4
        shown = self._window.over(len(picks), height - 4, None, self._at)
        names = min(inner * 2 // 3, max(len(pick.name) for pick in self._picks) + 2)
        rows = []
        for index in shown:
            pick = picks[index]
            name = marked(styler.text(pick.name), self.fields[0].value.lower(), styler.style(Tone.ACCENT, True))
            left = styler.fit(name, names) + styler.muted(pick.about) if inner > 50 else name
            rows.append(clickable(styler.spread(left, styler.text(pick.aside, Tone.ACCENT), inner), "pick", index))
        at = 2 + self._at - shown.start if picks else -1
        title = styler.text(self._title, Tone.ACCENT, bold=True)
        content = PaneContent(title, [[], [], *(rows or [styler.muted("Nothing fits.")])], chosen=range(at, at + 1))
        content.foot, content.scroll = self.buttons("choose", Tone.ACCENT), share(shown, len(picks))
        self.pane.show(area, frame(styler, content, width, height, tone=Tone.ACCENT))
        put(self.fields[0], Region(area.x + 2, area.y + 1, inner, 1))

    def on_input_changed(self) -> None:
        self._at = 0
        self.draw()

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        match event.act:
            case ("pick", int(index)):
                self._at = index
                self.action_confirm()

    def action_move(self, rows: int) -> None:
        self._at = max(0, min(self._at + rows, len(self._matching) - 1))
        self.draw()

    def action_confirm(self) -> None:
        for pick in self._matching[self._at :][:1]:
            self.close(pick)
