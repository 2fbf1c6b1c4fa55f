"""The board's one screen: it keeps what is chosen, and hands a fresh view to every pane."""

import time
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.screen import Screen

from loopboard.core.engine import controls
from loopboard.core.model.facts import Snapshot
from loopboard.core.model.text import plain
from loopboard.core.store.loop import Loop
from loopboard.core.watch.project import ProjectWatch
from loopboard.core.watch.proof import follow_proof, proven_tree
from loopboard.tui.board import asking
from loopboard.tui.board.dialogs import help_dialog
from loopboard.tui.board.keys import KEYS
from loopboard.tui.board.look import Look
from loopboard.tui.board.view import View
from loopboard.tui.board.widgets.bars import Banner, Header, LoopList, LoopTabs
from loopboard.tui.board.widgets.budget import Budget
from loopboard.tui.board.widgets.chain import Chain
from loopboard.tui.board.widgets.details import PAGES, Details
from loopboard.tui.board.widgets.footer import Footer
from loopboard.tui.board.widgets.pane import NARROW, WIDE, Lines
from loopboard.tui.board.widgets.timeline import Timeline
from loopboard.tui.board.widgets.welcome import Welcome


class BoardScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = list(KEYS)
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (NARROW, "medium"), (WIDE, "wide")]

    def __init__(self, watch: ProjectWatch, look: Look, chosen: str | None, label: str) -> None:
        super().__init__()
        self.look = look
        self.view: View | None = None
        self._watch, self._label = watch, label
        self._chosen = chosen
        self._tick: str | None = None
        self._proof: Snapshot | None = None
        self._stale: list[str] = []
        self._told: set[object] = set()

    def compose(self) -> ComposeResult:
        yield Header("header", self._watch.project.root.name, self._label)
        yield LoopTabs("tabs")
        with Container(id="body"):
            yield LoopList("loops")
            with Container(id="overview"):
                yield Chain("chain")
                yield Budget("budget")
            with Container(id="tick"):
                yield Timeline("timeline")
                yield Details("details")
        yield Banner("banner")
        yield Welcome("welcome")
        yield Footer("footer")

    def on_mount(self) -> None:
        self.draw()
        self.run_worker(self._watch.follow(self.draw))
        self.set_interval(1.0, self._beat)

    def on_resize(self) -> None:
        self.draw()

    def draw(self) -> None:
        loops = [loop for loop in self._watch.loops if not loop.damage]
        loop = next((loop for loop in loops if loop.name == self._chosen), loops[0] if loops else None)
        self.set_class(loop is None, "empty").set_class(len(loops) > 1, "several")
        if loop is None:
            self.view = None
            self.query_one(Welcome).show(self.look, self._watch.project, self._watch.loops)
        else:
            self._chosen = loop.name
            if self._tick and not any(tick.id == self._tick for tick in loop.run.ticks):
                self._tick = None
            self._mind_proof(loop)
            self.view = view = View(self.look, loops, loop, self._tick, time.time(), self._stale)
            for pane in self.query(Lines):
                pane.show(view)
            self.query_one(Chain).show(view)
            self.query_one(Details).show(view, self._watch.recent[loop.name])
        offered = [key for key in KEYS if key.show and asking.applies(key.action.partition("(")[0], self.view)]
        self.query_one(Footer).offer(self.look, offered)
        self._announce(loops)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return asking.applies(action, self.view)

    def on_click(self, event: events.Click) -> None:
        meta = event.style.meta
        self._chosen, self._tick = meta.get("loop", self._chosen), meta.get("tick", self._tick)
        self.action_page(meta.get("page", self.query_one(Details).page))

    def action_approve(self) -> None:
        asking.answer(self, self._shown, approved=True)

    def action_reject(self) -> None:
        asking.answer(self, self._shown, approved=False)

    def action_abort(self) -> None:
        asking.abort(self, self._shown)

    def action_steer(self) -> None:
        asking.steer(self, self._shown)

    def action_pause(self) -> None:
        asking.act(self, self._shown, controls.pause)

    def action_resume(self) -> None:
        asking.act(self, self._shown, controls.resume)

    def action_walk(self, step: int) -> None:
        ids, shown = [tick.id for tick in self._shown.run.ticks], self._shown.tick
        index = max(0, ids.index(shown.id) + step) if shown else 0
        self._tick = ids[index] if index < len(ids) - (0 if self._shown.run.ending else 1) else None
        self.draw()

    def action_follow(self) -> None:
        self._tick = None
        self.draw()

    def action_page(self, page: str) -> None:
        self.query_one(Details).page = page
        self.draw()

    def action_turn(self, step: int) -> None:
        self.action_page(PAGES[(PAGES.index(self.query_one(Details).page) + step) % len(PAGES)])

    def action_next_loop(self) -> None:
        loops = self._shown.loops
        self._chosen, self._tick = loops[(loops.index(self._shown.loop) + 1) % len(loops)].name, None
        self.draw()

    def action_scroll(self, where: str) -> None:
        getattr(self.query_one(Details), f"scroll_{where}")(animate=False)

    def action_copy_path(self) -> None:
        tick = self._shown.tick
        self.app.copy_to_clipboard(str(self._shown.loop.home.path / (f"ticks/{tick.id}" if tick else "")))
        self.notify("The path of the logs went to your terminal's clipboard.", timeout=3)

    def action_help(self) -> None:
        self.app.push_screen(help_dialog(self.look))

    @property
    def _shown(self) -> View:
        assert self.view
        return self.view

    def _beat(self) -> None:
        if self._watch.beat() or any(loop.state.unfinished for loop in self._watch.loops):
            self.draw()

    def _mind_proof(self, loop: Loop) -> None:
        proof = proven_tree(loop)
        if proof is self._proof:
            return
        self._proof, self._stale = proof, []
        self.workers.cancel_group(self, "proof")

        async def follow() -> None:
            async for self._stale in follow_proof(loop):
                self.draw()

        if proof:
            self.run_worker(follow(), group="proof")

    def _announce(self, loops: list[Loop]) -> None:
        gates = {(loop.name, gate.id) for loop in loops for gate in loop.gates}
        if gates - self._told:
            self.app.bell()
        self._told |= gates
        notices = [
            f"{loop.name}: its ledger is damaged. See `loopboard status`." for loop in self._watch.loops if loop.damage
        ]
        if self._watch.polling:
            notices.append("File events do not arrive here, so the board polls instead.")
        for notice in set(notices) - self._told:
            self._told.add(notice)
            self.notify(plain(notice), severity="warning", markup=False, timeout=10)
