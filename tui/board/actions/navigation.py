"""Moving between loops, panes, units and ticks."""

from collections.abc import Callable

from loopboard.tui.board.actions.base import ActionGroup, BoardControls
from loopboard.tui.board.offers import Offer
from loopboard.tui.board.panes.chain import cursor
from loopboard.tui.board.selection import Spot

_FAR = 10**9


class Navigation(ActionGroup):
    def __init__(self, board: BoardControls, take: Callable[[Offer], None]) -> None:
        super().__init__(board)
        self._take = take

    def up(self) -> None:
        self._move(-1)

    def down(self) -> None:
        self._move(1)

    def page_up(self) -> None:
        self._move(-self._screenful())

    def page_down(self) -> None:
        self._move(self._screenful())

    def top(self) -> None:
        self._pager.to_start() if self._is_reading() else self._move(-_FAR)

    def bottom(self) -> None:
        self._pager.to_end() if self._is_reading() else self._move(_FAR)

    def details_up(self) -> None:
        self._pager.scroll(-3)

    def details_down(self) -> None:
        self._pager.scroll(3)

    def earlier(self) -> None:
        self._walk(-1)

    def later(self) -> None:
        self._walk(1)

    def next_loop(self) -> None:
        self._turn_loop(1)

    def previous_loop(self) -> None:
        self._turn_loop(-1)

    def next_pane(self) -> None:
        self._tab(1)

    def previous_pane(self) -> None:
        self._tab(-1)

    def zoom(self) -> None:
        self._selection.zoomed = not self._selection.zoomed

    def back(self) -> None:
        selection = self._selection
        if selection.zoomed:
            selection.zoomed = False
        elif any(selection.queries.values()):
            selection.queries.clear()
        else:
            selection.spot = selection.worker = None

    def open(self) -> None:
        selection = self._selection
        if self._board.view is None:
            self._take(self._board.offers[selection.offer])
            return
        outline, spot = self._view.outline, selection.spot
        if selection.focus == "loops":
            selection.focus = "chain"
        elif (
            selection.focus == "chain"
            and spot
            and (spot.kind == "group" or (spot.kind == "unit" and spot.key in outline.ticks))
        ):
            selection.opened[spot] = not outline.is_open(spot)
        else:
            selection.focus = "details"

    def go_to(self, spot: Spot | None) -> None:
        selection, outline = self._selection, self._view.outline
        selection.spot, selection.worker, selection.gate = spot, None, None
        if spot and spot.kind == "tick" and spot not in outline.places:
            unit = outline.unit_of(self._view.loop.state.ticks[spot.key])
            selection.opened.pop(Spot("unit", unit), None)
            selection.opened.pop(Spot("group", outline.group_of[unit].units[0].id if unit else ""), None)

    def _is_reading(self) -> bool:
        return self._board.view is not None and self._selection.focus == "details"

    def _screenful(self) -> int:
        return max(
            1, (self._pager if self._is_reading() else self._board.painter.windows[self._selection.focus]).height - 1
        )

    def _move(self, rows: int) -> None:
        selection = self._selection
        if self._board.view is None:
            selection.offer = _within(selection.offer + rows, len(self._board.offers))
        elif selection.focus == "details":
            self._pager.scroll(rows)
        elif selection.focus == "chain":
            self._move_in_chain(rows)
        elif loops := self._view.listed:
            at = loops.index(self._view.loop) + rows if self._view.loop in loops else 0
            selection.show(loops[_within(at, len(loops))])

    def _move_in_chain(self, rows: int) -> None:
        spots, at, way = self._view.outline.spots, cursor(self._view), 1 if rows > 0 else -1
        start = _within(0 if at is None else at + rows, len(spots))
        onward, backward = (
            range(start, len(spots) if way > 0 else -1, way),
            range(start, -1 if way > 0 else len(spots), -way),
        )
        for indexes in (onward, backward) if spots else ():
            if spot := next((spots[index] for index in indexes if spots[index].is_choosable), None):
                self.go_to(spot)
                return

    def _walk(self, step: int) -> None:
        view = self._view
        ticks, shown = view.run.ticks, view.tick
        index = next((index + step for index, tick in enumerate(ticks) if tick is shown), len(ticks) - 1)
        at_the_head = index >= len(ticks) or (step > 0 and ticks[index] is view.latest and not view.run.ending)
        self.go_to(None if at_the_head else Spot("tick", ticks[max(0, index)].id))

    def _turn_loop(self, step: int) -> None:
        loops, shown = self._view.listed or self._view.loops, self._view.loop
        self._selection.show(loops[(loops.index(shown) + step) % len(loops) if shown in loops else 0])

    def _tab(self, step: int) -> None:
        """Each page is a stop of its own, so that one key reaches everything."""
        selection, view = self._selection, self._view
        stops = ["chain", *view.pages]
        if len(view.loops) > 1:
            stops.insert(0, "loops")
        stop = stops[(stops.index(view.page if selection.focus == "details" else selection.focus) + step) % len(stops)]
        selection.focus, selection.page = ("details", stop) if stop in view.pages else (stop, view.pages[0])


def _within(index: int, count: int) -> int:
    return max(0, min(index, count - 1))
