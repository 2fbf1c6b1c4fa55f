"""The details of the tick in view, a page at a time."""

from collections.abc import Sequence

from rich.style import Style
from rich.text import Text

from loopboard.core.model.durations import format_duration
from loopboard.core.model.events import Event
from loopboard.core.model.state import Tick
from loopboard.core.model.text import count
from loopboard.core.watch.pulse import PulseMeter
from loopboard.tui.board import pages
from loopboard.tui.board.view import View
from loopboard.tui.board.widgets.entries import Entries
from loopboard.tui.board.widgets.pane import NARROW, set_titles
from loopboard.tui.words import Tone

PAGES = ("Activity", "Checks", "Diff", "Ledger", "Contract")
_WORRYING_SILENCE = 60.0


class Details(Entries):
    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.page = PAGES[0]
        self._subject: object = None
        self._version: object = None
        self._feeds: dict[str, pages.WorkerActivity] = {}
        self._meter = PulseMeter()

    def show(self, view: View, events: Sequence[Event]) -> None:
        tick = view.tick
        set_titles(self, self._tabs(view), self._pulse(view, tick) if tick and view.is_live(tick) else None)
        which = view.chosen_tick if self.page == "Activity" else tick.id if tick and self.page in PAGES[:3] else None
        subject = (view.loop.name, self.page, which)
        afresh, self._subject = subject != self._subject, subject
        if afresh:
            self._feeds.clear()
        # Only a live log changes without an event in the ledger.
        version = (events[-1] if events else None, view.look, view.loop.alive)
        if afresh or version != self._version or (self.page in PAGES[:2] and tick and view.is_live(tick)):
            self._version = version
            follows = self.page in ("Activity", "Ledger") or (
                self.page == "Checks" and bool(tick and view.is_live(tick))
            )
            self.fill(view.look, self._read(view, tick, events), follows=follows, afresh=afresh)

    def _read(self, view: View, tick: Tick | None, events: Sequence[Event]) -> list[pages.Entry]:
        match self.page:
            case "Ledger":
                return list(pages.ledger(view, events))
            case "Contract":
                return list(pages.contract(view))
            case "Checks" if tick:
                return list(pages.checks(view, tick))
            case "Diff" if tick:
                return list(pages.diff(view, tick))
        return list(pages.activity(view, tick, self._feeds)) if tick else []

    def _tabs(self, view: View) -> Text:
        look = view.look
        if self.app.size.width < NARROW:
            return look.dotted(look.text(self.page, Tone.ACCENT, bold=True), "tab for more")
        tabs = []
        for page in PAGES:
            tab = look.text(page, Tone.ACCENT, bold=True) if page == self.page else look.text(page, Tone.MUTED)
            tab.stylize(Style(underline=page == self.page, meta={"page": page}))
            tabs.append(tab)
        return look.dotted(*tabs)

    def _pulse(self, view: View, tick: Tick) -> Text | None:
        look, pulse = view.look, self._meter.read(view.loop.home, tick, view.now)
        if pulse is None:
            return None
        quiet = format_duration(int(pulse.silent))
        worrying = pulse.silent >= _WORRYING_SILENCE
        silence = look.text(f"silent for {quiet}", Tone.WARNING) if worrying else f"last output {quiet} ago"
        if self.size.width < NARROW:
            return look.dotted(silence)
        cpu = None if pulse.cpu is None else f"cpu {pulse.cpu:.0%}"
        return look.dotted(count(pulse.processes, "process", "processes"), cpu, f"{pulse.memory / 1e6:.0f} MB", silence)
