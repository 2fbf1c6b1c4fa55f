"""What the board shows when it has no loop to draw: what could be started here."""

from loopboard.core.watch.project import Watch
from loopboard.tui.board.look import Look
from loopboard.tui.board.offers import Offer
from loopboard.tui.board.panes.frame import Sheet, Window, frame, room, share
from loopboard.tui.board.rows import Row, clickable, wrap
from loopboard.tui.words import Tone

_CARD = 76  # columns


def welcome(
    look: Look, watch: Watch, offers: list[Offer], chosen: int, window: Window, width: int, height: int
) -> list[Row]:
    card = min(_CARD, width)
    inner, lines = room(card, height, True)
    problems = [line for loop in watch.loops if loop.damage for line in str(loop.damage).split("\n")]
    said = [look.text(line.strip(), Tone.FAILED) for line in problems[:4]] or [
        look.text(f"No loop has run in {'any' if watch.everywhere else 'this'} project yet.", bold=True),
        look.muted("loopboard runs a coding agent until a check proves the work, and shows it here."),
    ]
    head = [[], *(row for line in said for row in wrap(line, inner)), []][: max(0, lines - 4)]
    shown = window.over(len(offers), max(1, (lines - len(head) - 1) // 2), None, chosen)
    rows = list(head)
    for index in shown:
        offer = offers[index]
        title = look.spread(look.text(offer.title, bold=index == chosen), look.text(offer.kind, Tone.ACCENT), inner)
        rows += [clickable(row, "offer", index) for row in (title, look.fit(look.muted(offer.command), inner))]
    at = len(head) + 2 * (chosen - shown.start)
    title = look.text("loopboard", Tone.ACCENT, bold=True) + look.muted(f"  {watch.project.root.name}")
    keys = look.text("enter", Tone.ACCENT, bold=True) + look.muted(f" {offers[chosen].verb}")
    sheet = Sheet(title, rows, foot=keys, chosen=range(at, at + 2), scroll=share(shown, len(offers)))
    framed = frame(look, sheet, card, min(height, len(rows) + 3))
    framed = [[]] * ((height - len(framed)) * 2 // 5) + framed
    return [look.fit(look.gap((width - card) // 2) + row, width) for row in framed + [[]] * (height - len(framed))]
