"""The board's one screen. It draws when a loop or the selection changes, and hands keys and clicks to the actions."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from typing import Any, TypeVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingsMap
from textual.geometry import Region
from textual.screen import Screen
from textual.timer import Timer

from loopboard.core.model.errors import BadInput
from loopboard.core.watch.following import Following
from loopboard.core.watch.project import Watch
from loopboard.core.watch.proof import Proofs, follow_proofs
from loopboard.tui.board.actions import Actions
from loopboard.tui.board.alerts import Alerts
from loopboard.tui.board.notices import Notices
from loopboard.tui.board.offers import Offer, offers
from loopboard.tui.board.painting import Painted, Painter
from loopboard.tui.board.pane import Pane
from loopboard.tui.board.panes.banner import banner
from loopboard.tui.board.panes.footer import footer
from loopboard.tui.board.panes.welcome import welcome
from loopboard.tui.board.preferences import Preferences
from loopboard.tui.board.selection import Selection
from loopboard.tui.board.styles import textual_theme
from loopboard.tui.board.view import View
from loopboard.tui.board.viewing import Viewer
from loopboard.tui.words import Tone

T = TypeVar("T")
_PANES = ("header", "tabs", "loops", "chain", "trend", "budget", "tick", "details", "welcome", "banner", "footer")
_BETWEEN_OUTPUT = 0.15  # seconds; a flood of output must leave the processor to the worker


class BoardScreen(Screen[None], inherit_bindings=False):
    def __init__(self, watch: Watch, preferences: Preferences, chosen: str | None, label: str) -> None:
        super().__init__()
        self.loops, self.preferences, self.styler = watch, preferences, preferences.styler()
        self.selection, self.painter, self.notices = Selection(wanted=chosen), Painter(label), Notices()
        self.view: View | None = None
        self.panes = {name: Pane(name) for name in _PANES}
        self._viewer, self._actions, self._alerts = Viewer(watch, self.selection), Actions(self), Alerts(self._write)
        self._following = Following(watch, self.draw, self._draw_soon)
        self._pending: Timer | None = None
        self._drawn_at = 0.0
        self._proofs: Proofs | None = None
        self._opening: Awaitable[object] | None = None
        # With priority, each key is dealt with before the next is read: what follows `s` is then text, not commands.
        self._keys = list(dict.fromkeys(key for keys in preferences.keys.keys.values() for key in keys))
        self._bindings = BindingsMap(Binding(key, f"press({at})", priority=True) for at, key in enumerate(self._keys))

    @cached_property
    def offers(self) -> list[Offer]:
        return offers(self.loops.project.root)

    @property
    def has_dialog(self) -> bool:
        return self.app.screen is not self

    def reload_theme(self) -> None:
        self.styler = self.preferences.styler()
        self.apply_theme(self.app)

    def apply_theme(self, app: App[Any]) -> None:
        app.register_theme(theme := textual_theme(self.styler.palette))
        app.theme = theme.name

    def compose(self) -> ComposeResult:
        yield from self.panes.values()

    def on_mount(self) -> None:
        self.draw()
        self.call_after_refresh(self._start_following)

    def on_unmount(self) -> None:
        self._alerts.close()

    def on_resize(self) -> None:
        self.draw()

    def on_pane_clicked(self, event: Pane.Clicked) -> None:
        self._actions.click(event.pane, event.act)
        self.draw()

    def on_pane_wheeled(self, event: Pane.Wheeled) -> None:
        self._actions.wheel(event.pane, event.rows)
        self.draw()

    async def action_press(self, index: int) -> None:
        self._actions.press(self._keys[index])
        self.draw()
        if opening := self._opening:
            self._opening = None
            await opening

    def draw(self) -> None:
        styler, keys, (width, height) = self.styler, self.preferences.keys, self.app.size
        self.view = view = self._viewer.view(styler, keys)
        self.notices.gather(self.loops, self.preferences, polling=self._following.polling)
        said = (self.notices.rows(styler, width) + (banner(view, width) if view else []))[: max(1, height // 3)]
        area = Region(0, 0, width, max(0, height - len(said) - 1))
        if view:
            painted: Painted = self.painter.paint(view, area)
        else:
            self.selection.offer = min(self.selection.offer, len(self.offers) - 1)
            window = self.painter.windows["welcome"]
            painted = {
                "welcome": (area, welcome(styler, self.loops, self.offers, self.selection.offer, window, *area.size))
            }
        painted["banner"] = Region(0, area.bottom, width, len(said)), said
        painted["footer"] = Region(0, height - 1, width, 1), [footer(styler, keys, view, width)]
        for name, pane in self.panes.items():
            pane.show(*painted.get(name, (Region(), [])))
        self._drawn_at = time.monotonic()
        if self.painter.measures_processes:
            self._follow_view(view)

    def tell(self, text: str, tone: Tone = Tone.TEXT) -> None:
        self.notices.add(text, tone)
        self.draw()

    def ask(
        self, dialog: Screen[T | None], then: Callable[[T], object], otherwise: Callable[[], object] = lambda: None
    ) -> None:
        def answered(result: T | None) -> None:
            otherwise() if result is None else then(result)
            self.draw()

        self._opening = self.app.push_screen(dialog, answered)

    def in_thread(
        self,
        work: Callable[[], T],
        then: Callable[[T], object] = lambda _: None,
        failed: Callable[[str], object] | None = None,
        notice: str = "",
    ) -> None:
        """For what waits on a runner or a program. A mistake of the user's is told, and not raised."""

        async def run() -> None:
            try:
                result = await asyncio.to_thread(work)
            except (BadInput, OSError) as error:
                failed(str(error)) if failed else self.tell(str(error), Tone.FAILED)
            else:
                then(result)
            self.notices.remove(notice)  # only its own, since a later key may have shown another
            self.loops.refresh()
            self.draw()

        if notice:
            self.tell(notice)
        self.run_worker(run())

    def in_background(self, work: Callable[[], Any], group: str) -> None:
        """`work` is called only when its turn comes, so one that is cancelled before then leaves nothing behind."""
        self.run_worker(work, group=group)

    def cancel_background(self, group: str) -> None:
        self.workers.cancel_group(self, group)

    def _start_following(self) -> None:
        self.painter.measures_processes = True
        self.run_worker(self._following.run())
        self.set_interval(1.0, self._poll)
        self.draw()

    def _poll(self) -> None:
        changed = self._following.beat()
        if self.view is None and self._following.has_looked:
            self.offers = offers(self.loops.project.root)
        has_clocks = self.view and (self.view.foreign or self.view.loop.alive)
        if changed or has_clocks or self.notices.are_showing or self._following.has_looked:
            self.draw()

    def _draw_soon(self) -> None:
        def due() -> None:
            self._pending = None
            self.draw()

        if self._pending is None:
            self._pending = self.set_timer(max(0.001, self._drawn_at + _BETWEEN_OUTPUT - time.monotonic()), due)

    def _follow_view(self, view: View | None) -> None:
        """Follow what is on screen: its live logs, and the tree that its proof is of."""
        own = view.loop if view and not view.foreign else None
        self._alerts.update(view)
        self._following.show_logs(
            [own.home.path / "ticks" / tick for tick in own.run.live] if own and own.alive else []
        )
        if self.painter.pages.pager.unfinished:
            self._draw_soon()
        if (proofs := view.outline.proofs if view and own else None) == self._proofs:
            return
        self._proofs = proofs
        self.cancel_background("proof")

        async def follow(of: Proofs) -> None:
            await asyncio.sleep(0.2)  # not for a loop that is only passed on the way to another
            async for stale in follow_proofs(of):
                self._viewer.stale = of, stale
                self.draw()

        if proofs:
            self.in_background(partial(follow, proofs), "proof")

    def _write(self, sequence: str) -> None:
        if self.app._driver and not self.app.is_headless:  # Textual has no call that sets the title
            self.app._driver.write(sequence)
