"""The loops: down the side of a wide board, and as tabs along the top of a smaller one."""

from loopboard.core.model.facts import RunStatus
from loopboard.core.store.loop import Loop
from loopboard.core.watch.foreign import ForeignLoop
from loopboard.tui.board.panes.frame import Sheet, Window, share
from loopboard.tui.board.rows import Row, cells, clickable
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone, progress
from loopboard.tui.words.labels import roughly
from loopboard.tui.words.line import how_far


def loop_list(view: View, width: int, height: int, window: Window) -> Sheet:
    look, loops, everywhere = view.look, view.listed, view.watch.everywhere
    each = 2 if everywhere or 2 * len(loops) <= height else 1
    index = loops.index(view.loop) if view.loop in loops else None
    shown = window.over(len(loops), height // each, view.loop, index)
    rows = []
    for loop in loops[shown.start : shown.stop]:
        far = "ext" if each == 1 and isinstance(loop, ForeignLoop) else how_far(loop.summary, "t")
        lines = [look.spread(_label(view, loop), look.muted(far), width)]
        lines += [look.fit(look.gap(2) + _facts(view, loop, width - 2), width)] if each == 2 else []
        rows += [clickable(line, "loop", loop) for line in lines]
    at = -each if index is None else (index - shown.start) * each
    query = view.choice.query("loops")
    return Sheet(
        look.text("All loops" if everywhere else "Loops", bold=True),
        rows or [look.muted("No loop fits.")],
        look.text(f"/{query}", Tone.WARNING) if query else look.muted(str(len(loops))),
        chosen=range(at, at + each),
        scroll=share(shown, len(loops)),
    )


def loop_tabs(view: View, width: int) -> Row:
    look, loops = view.look, view.listed
    at = loops.index(view.loop) if view.loop in loops else 0
    count = look.muted(f"{at + 1}/{len(loops)} ")
    tabs = [_tab(view, loop) for loop in loops[max(0, at - 8) : at + 9]]
    if len(tabs) == len(loops) and sum(map(cells, tabs)) <= width:
        count = []
    at = min(at, 8)
    while at and sum(map(cells, tabs[: at + 1])) >= width - cells(count):
        tabs, at = tabs[1:], at - 1
    return look.spread([span for tab in tabs for span in tab], count, width)


def _tab(view: View, loop: Loop) -> Row:
    look, chosen = view.look, loop is view.loop
    project = f"{view.watch.projects[loop].root.name}/" if view.watch.everywhere else ""
    marker = look.glyph("cursor", Tone.ACCENT if view.choice.focus == "loops" else Tone.MUTED) if chosen else look.gap()
    tab = (
        marker
        + look.cut(_label(view, loop, project), 24)
        + look.muted(" ext " if isinstance(loop, ForeignLoop) else " ")
    )
    return clickable(look.on(tab, "selection") if chosen else tab, "loop", loop)


def _label(view: View, loop: Loop, project: str = "") -> Row:
    look, status = view.look, RunStatus.AWAITING_APPROVAL if loop.summary.waits else loop.status
    glyph, tone = look.run_glyph(status), progress.status_tone(status)
    if isinstance(loop, ForeignLoop) and status is not RunStatus.AWAITING_APPROVAL:
        glyph, tone = look.glyphs["external"], tone if loop.alive else Tone.MUTED
    return look.text(f"{glyph} ", tone) + look.muted(project) + look.text(loop.name, bold=loop is view.loop)


def _facts(view: View, loop: Loop, width: int) -> Row:
    look, run = view.look, loop.run
    project = view.watch.projects[loop].root.name if view.watch.everywhere else None
    if isinstance(loop, ForeignLoop):
        ago = f"{roughly(view.now - run.last_at)} ago"
        state = look.text("needs you", Tone.GATE) if loop.summary.waits else loop.status.value
        return look.first_that_fits(width, look.dotted(project, "ext", state, ago), look.dotted(project, "ext", state))
    needs_you = loop.gates and look.text("needs you", Tone.GATE)
    said = needs_you or look.text(loop.status, Tone.FAILED if loop.status is RunStatus.INTERRUPTED else Tone.MUTED)
    cost = None if run.cost is None else progress.cost(run.cost, run.estimates > 0)
    return look.first_that_fits(width, look.dotted(project, said, cost), look.dotted(project, said))
