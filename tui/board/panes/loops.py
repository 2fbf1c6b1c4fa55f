"""The loops: down the side of a wide board, and as tabs along the top of a smaller one."""

from loopboard.core.model.facts import RunStatus
from loopboard.core.store.loop import Loop
from loopboard.core.watch.foreign import ForeignLoop
from loopboard.tui.board.panes.frame import PaneContent, Window, share
from loopboard.tui.board.rows import Row, cells, clickable
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone, progress
from loopboard.tui.words.labels import roughly
from loopboard.tui.words.line import how_far


def loop_list(view: View, width: int, height: int, window: Window) -> PaneContent:
    styler, loops, everywhere = view.styler, view.listed, view.watch.everywhere
    each = 2 if everywhere or 2 * len(loops) <= height else 1
    index = loops.index(view.loop) if view.loop in loops else None
    shown = window.over(len(loops), height // each, view.loop, index)
    rows = []
    for loop in loops[shown.start : shown.stop]:
        far = "ext" if each == 1 and isinstance(loop, ForeignLoop) else how_far(loop.summary, "t")
        lines = [styler.spread(_label(view, loop), styler.muted(far), width)]
        lines += [styler.fit(styler.gap(2) + _facts(view, loop, width - 2), width)] if each == 2 else []
        rows += [clickable(line, "loop", loop) for line in lines]
    at = -each if index is None else (index - shown.start) * each
    query = view.selection.query("loops")
    return PaneContent(
        styler.text("All loops" if everywhere else "Loops", bold=True),
        rows or [styler.muted("No loop fits.")],
        styler.text(f"/{query}", Tone.WARNING) if query else styler.muted(str(len(loops))),
        chosen=range(at, at + each),
        scroll=share(shown, len(loops)),
    )


def loop_tabs(view: View, width: int) -> Row:
    styler, loops = view.styler, view.listed
    at = loops.index(view.loop) if view.loop in loops else 0
    count = styler.muted(f"{at + 1}/{len(loops)} ")
    tabs = [_tab(view, loop) for loop in loops[max(0, at - 8) : at + 9]]
    if len(tabs) == len(loops) and sum(map(cells, tabs)) <= width:
        count = []
    at = min(at, 8)
    while at and sum(map(cells, tabs[: at + 1])) >= width - cells(count):
        tabs, at = tabs[1:], at - 1
    return styler.spread([span for tab in tabs for span in tab], count, width)


def _tab(view: View, loop: Loop) -> Row:
    styler, chosen = view.styler, loop is view.loop
    project = f"{view.watch.projects[loop].root.name}/" if view.watch.everywhere else ""
    marker = (
        styler.glyph("cursor", Tone.ACCENT if view.selection.focus == "loops" else Tone.MUTED)
        if chosen
        else styler.gap()
    )
    tab = (
        marker
        + styler.cut(_label(view, loop, project), 24)
        + styler.muted(" ext " if isinstance(loop, ForeignLoop) else " ")
    )
    return clickable(styler.on(tab, "selection") if chosen else tab, "loop", loop)


def _label(view: View, loop: Loop, project: str = "") -> Row:
    styler, status = view.styler, RunStatus.AWAITING_APPROVAL if loop.summary.waits else loop.status
    glyph, tone = styler.run_glyph(status), progress.status_tone(status)
    if isinstance(loop, ForeignLoop) and status is not RunStatus.AWAITING_APPROVAL:
        glyph, tone = styler.glyphs["external"], tone if loop.alive else Tone.MUTED
    return styler.text(f"{glyph} ", tone) + styler.muted(project) + styler.text(loop.name, bold=loop is view.loop)


def _facts(view: View, loop: Loop, width: int) -> Row:
    styler, run = view.styler, loop.run
    project = view.watch.projects[loop].root.name if view.watch.everywhere else None
    if isinstance(loop, ForeignLoop):
        ago = f"{roughly(view.now - run.last_at)} ago"
        state = styler.text("needs you", Tone.GATE) if loop.summary.waits else loop.status.value
        return styler.first_that_fits(
            width, styler.dotted(project, "ext", state, ago), styler.dotted(project, "ext", state)
        )
    needs_you = loop.gates and styler.text("needs you", Tone.GATE)
    said = needs_you or styler.text(loop.status, Tone.FAILED if loop.status is RunStatus.INTERRUPTED else Tone.MUTED)
    cost = None if run.cost is None else progress.cost(run.cost, run.estimates > 0)
    return styler.first_that_fits(width, styler.dotted(project, said, cost), styler.dotted(project, said))
