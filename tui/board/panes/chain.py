"""The chain: what is completed, what is current with its ticks open, and what is still to come."""

from loopboard.core.model.facts import UnitStatus
from loopboard.tui.board.panes.chain_rows import spot_row
from loopboard.tui.board.panes.frame import PaneContent, Window, share
from loopboard.tui.board.panes.header import progress_bar
from loopboard.tui.board.rows import cells
from loopboard.tui.board.selection import Spot
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone

_TITLES = {"accept": "Criteria", "review": "Cycles"}


def list_spots(view: View) -> None:
    outline, spot = view.outline, view.selection.spot
    ticks = [*view.run.live.values(), view.latest, view.tick if spot and spot.kind == "tick" else None]
    current = {outline.unit_of(tick) for tick in ticks if tick}
    outline.list_spots(current, view.selection.opened, view.selection.query("chain"))


def cursor(view: View) -> int | None:
    """The row that is chosen, or else the one where the work is."""
    outline, latest = view.outline, view.latest
    busy = outline.first(UnitStatus.RUNNING, UnitStatus.AWAITING_APPROVAL, UnitStatus.BLOCKED, UnitStatus.PENDING)
    spots = [view.selection.spot]
    if latest and (view.is_live(latest) or not (view.foreign and busy and outline.is_chain)):
        spots += [Spot("tick", latest.id), Spot("unit", latest.unit)]
    spots += [Spot("unit", busy or "")]
    return next((outline.places[spot] for spot in spots if spot and spot in outline.places), None)


def chain(view: View, width: int, height: int, window: Window, *, with_bar: bool) -> PaneContent:
    styler, outline, at = view.styler, view.outline, cursor(view)
    spots, query = outline.spots, view.selection.query("chain")
    shown = window.over(len(spots), height, (view.loop, view.selection.spot), at)
    in_sight = spots[shown.start : shown.stop]
    if not outline.is_chain and height > 2 and in_sight and at != shown.start:
        in_sight[0] = spots[0]  # a lone goal stays at the top while its ticks scroll under it
    rows = [spot_row(view, spot, width) for spot in in_sight]
    title = styler.text(_TITLES.get(view.run.contract.mission, "Chain" if outline.is_chain else "Goal"), bold=True)
    if outline.is_chain:
        title += styler.text(f"  {outline.finished}/{len(outline.units)}")
    bar = (
        progress_bar(view, min(24, width - cells(title) - 4)) if with_bar and outline.is_chain and outline.units else []
    )
    y = -1 if at is None else at - shown.start
    return PaneContent(
        title,
        rows or [styler.muted("No unit fits." if query else "None." if view.run.ending else "It lists no units yet.")],
        styler.text(f"/{query}", Tone.WARNING) if query else bar,
        chosen=range(y, y + 1),
        scroll=share(shown, len(spots)),
    )
