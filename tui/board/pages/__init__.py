"""The pages of the details pane. Each is a function from the view to blocks, and a line in this table."""

from collections.abc import Callable, Iterable

from loopboard.core.model.state import Tick, Worker
from loopboard.tui.board.pages import activity, checks, diff, history, judgements, proof, records
from loopboard.tui.board.pages.blocks import Block, LogCache
from loopboard.tui.board.pages.pager import Pager
from loopboard.tui.board.view import View

_PAGES: dict[str, Callable[[View, LogCache], Iterable[Block]]] = {
    "Activity": activity.activity,
    "Checks": checks.checks,
    "Diff": diff.diff,
    "Ledger": records.ledger,
    "Contract": records.contract,
    "Proof": proof.proof,
    "History": history.history,
    "Findings": judgements.judgements,
    "Evidence": judgements.judgements,
}


class Pages:
    """The page that is open. It starts afresh when its subject changes, and keeps its place when the loop does."""

    def __init__(self) -> None:
        self.pager = Pager([], follows=False)
        self._log_cache = LogCache()
        self._subject: object = None
        self._made_from: object = None

    def latest_activity(self, view: View, tick: Tick, worker: Worker) -> str:
        return activity.latest_activity(view, self._log_cache, tick, worker)

    def turn_to(self, view: View) -> None:
        page, selection, tick = view.page, view.selection, view.tick
        about = {
            "Activity": (selection.spot, selection.worker),
            "Checks": (selection.spot, tick and tick.id),
            "Diff": diff.subject(view) if page == "Diff" else None,
            "History": None,
            "Ledger": view.foreign and view.foreign.seen.moved_at,  # another tool may rewrite its file in place
        }
        subject, made_from = (
            (view.loop, view.run.id, page, about.get(page, page != "Contract" and selection.spot)),
            (view.outline, view.styler, sum(view.watch.revisions.values()) * (page == "History")),
        )
        live = bool(tick and view.is_live(tick))
        if subject != self._subject:
            follows = {
                "Activity": live or not selection.spot,
                "Checks": live,
                "Ledger": not view.foreign,
            }
            self._log_cache = LogCache()
            self.pager = Pager(list(_PAGES[page](view, self._log_cache)), follows=follows.get(page, False))
        elif made_from != self._made_from and page != "Diff":
            if page == "Ledger":  # a line may have been read before the state knew its tick
                self._log_cache = LogCache()
            self.pager.replace(list(_PAGES[page](view, self._log_cache)))
        self._subject, self._made_from = subject, made_from
