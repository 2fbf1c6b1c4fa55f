"""What the board shows when it has no loop to draw: what could be started here."""

from loopboard.core.model.facts import Step
from loopboard.core.watch.project import Watch
from loopboard.tui.board.offers import Offer
from loopboard.tui.board.panes.frame import PaneContent, Window, frame, room, share
from loopboard.tui.board.rows import Row, cells, clickable, join, wrap
from loopboard.tui.board.styles import Styler
from loopboard.tui.words import Tone

_CARD = 76  # columns


def welcome(
    styler: Styler, watch: Watch, offers: list[Offer], chosen: int, window: Window, width: int, height: int
) -> list[Row]:
    card = min(_CARD, width)
    inner, lines = room(card, height, True)
    problems = [line for loop in watch.loops if loop.damage for line in str(loop.damage).split("\n")]
    said = [styler.text(line.strip(), Tone.FAILED) for line in problems[:4]] or [
        styler.text(f"No loop has run in {'any' if watch.everywhere else 'this'} project yet.", bold=True),
        styler.muted("A loop runs a coding agent until a check proves the work."),
    ]
    head = [[], *(row for line in said for row in wrap(line, inner)), []]
    steps = join(
        styler.text(f" {styler.glyphs['link'] * 2} ", "border"), (styler.text(step, Tone.ACCENT) for step in Step)
    )
    if cells(steps) + 2 <= inner and lines >= len(head) + 2 * len(offers) + 3:
        head += [steps + styler.text(f" {styler.glyphs['undone']}", Tone.ACCENT), []]
    head = head[: max(0, lines - 4)]
    each = 3 if lines >= len(head) + 3 * len(offers) else 2
    shown = window.over(len(offers), max(1, (lines - len(head)) // each), None, chosen)
    rows = list(head)
    for index in shown:
        offer = offers[index]
        glyph = styler.glyph("live", Tone.PASSED) if offer.kind else styler.glyph("pending", Tone.MUTED)
        kind = styler.text(offer.kind, Tone.PASSED)
        name = styler.spread(styler.spaced(glyph, styler.text(offer.title, bold=True)), kind, inner)
        rows += [
            clickable(row, "offer", index) for row in (name, styler.fit(styler.muted(f"  {offer.command}"), inner))
        ]
        rows += [[]] * (each - 2)
    at = len(head) + each * (chosen - shown.start)
    title = styler.text("loopboard", Tone.ACCENT, bold=True) + styler.muted(f"  {watch.project.root.name}")
    keys = styler.text("enter", Tone.ACCENT, bold=True) + styler.muted(f" {offers[chosen].verb}")
    content = PaneContent(title, rows, foot=keys, chosen=range(at, at + 2), scroll=share(shown, len(offers)))
    framed = frame(styler, content, card, min(height, len(rows) + 5 - each))
    framed = [[]] * ((height - len(framed)) * 2 // 5) + framed
    return [styler.fit(styler.gap((width - card) // 2) + row, width) for row in framed + [[]] * (height - len(framed))]
