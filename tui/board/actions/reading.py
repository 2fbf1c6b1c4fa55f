"""Turning pages, searching and copying."""

import asyncio

from loopboard.tui.board.actions.base import ActionGroup
from loopboard.tui.board.dialogs.prompt import Prompt
from loopboard.tui.words import Tone

_MOST_COPIED = 50_000  # characters; terminals drop a longer clipboard request


class Reading(ActionGroup):
    def activity(self) -> None:
        self._turn_to("Activity")

    def checks(self) -> None:
        self._turn_to("Checks")

    def diff(self) -> None:
        self._turn_to("Diff")

    def ledger(self) -> None:
        self._turn_to("Ledger")

    def contract(self) -> None:
        self._turn_to("Contract")

    def proof(self) -> None:
        self._turn_to("Proof")

    def history(self) -> None:
        self._turn_to("History")

    def findings(self) -> None:
        self._turn_to(self._view.pages[-1])

    def next_page(self) -> None:
        self._turn(1)

    def previous_page(self) -> None:
        self._turn(-1)

    def next_worker(self) -> None:
        assert self._view.tick
        logs = [None, *(worker.log for worker in self._view.tick.workers.values())]
        at = logs.index(self._selection.worker) if self._selection.worker in logs else 0
        self._selection.worker = logs[(at + 1) % len(logs)]
        self._turn_to("Activity")

    def find(self) -> None:
        board, selection, pane = self._board, self._selection, self._selection.focus

        def typed(text: str) -> None:
            if text != selection.queries.get(pane, ""):
                selection.queries[pane] = text
                board.draw()
                if pane == "details":
                    self._search(onward=True, afresh=True)

        def entered(text: str) -> None:
            typed(text)
            view = board.view
            if view and text and pane == "loops" and view.listed and view.loop not in view.listed:
                selection.show(view.listed[0])
            elif view and text and pane == "chain":
                selection.spot = next((spot for spot in view.outline.spots if spot.kind == "unit"), selection.spot)

        label = f"search {self._view.page}" if pane == "details" else f"filter {pane}"
        self._pager.begin_search()
        board.ask(Prompt(board.styler, label, typed), entered, lambda: typed(""))

    def next_match(self) -> None:
        self._search(onward=True, afresh=False)

    def previous_match(self) -> None:
        self._search(onward=False, afresh=False)

    def copy_path(self) -> None:
        view = self._view
        path = (
            view.foreign.seen.file
            if view.foreign
            else view.loop.home.path / (f"ticks/{view.tick.id}" if view.tick else "")
        )
        self._copy(str(path), str(path))

    def copy_page(self) -> None:
        self._copy(self._pager.text(_MOST_COPIED), f"the {self._view.page} page")

    def _copy(self, text: str, what: str) -> None:
        self._board.app.copy_to_clipboard(text.encode(errors="replace").decode())
        self._board.tell(f"Sent to your terminal's clipboard: {what}")

    def _turn(self, step: int) -> None:
        pages = self._view.pages
        self._turn_to(pages[(pages.index(self._view.page) + step) % len(pages)])

    def _turn_to(self, page: str) -> None:
        self._selection.page, self._selection.focus = page, "details"

    def _search(self, *, onward: bool, afresh: bool) -> None:
        """In a log, onward is from the newest line to the oldest."""
        board, pager, needle = self._board, self._pager, self._selection.query("details")

        async def search() -> None:
            for found in pager.search(needle, back=onward == pager.follows, afresh=afresh):
                if found:
                    board.notices.clear()
                    board.draw()
                    return
                await asyncio.sleep(0.001)
            board.tell(f"This page does not have: {needle}", Tone.WARNING)

        board.cancel_background("search")
        if needle:
            board.in_background(search, "search")
        else:
            pager.cancel_search()
