"""The lines at the top and bottom: where things stand, which loops there are, and what needs the person."""

from rich.style import Style
from rich.text import Text

from loopboard.core.model.contract import AgentChoice
from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import RunStatus
from loopboard.core.model.report import summary
from loopboard.core.model.text import listing, one_line
from loopboard.core.store.loop import Loop
from loopboard.tui.board.look import Look, spread
from loopboard.tui.board.view import View
from loopboard.tui.board.widgets.pane import NARROW, Lines, set_titles
from loopboard.tui.words import Tone, progress


class Header(Lines):
    def __init__(self, id: str, project: str, label: str) -> None:
        super().__init__(id)
        self._project, self._label = project, label

    def lines(self, view: View, width: int) -> list[Text]:
        look, loop, run = view.look, view.loop, view.run
        tone, worked = progress.status_tone(loop.status), format_duration(int(loop.worked(view.now)))
        word = "pausing" if run.paused and loop.status is RunStatus.RUNNING else loop.status.replace("-", " ")
        if width < NARROW - 2:
            name = Text.assemble(look.run_glyph(loop.status), " ", look.text(loop.name, bold=True))
            return [
                spread(
                    name,
                    look.dotted(look.text("needs you" if word == "awaiting approval" else word, tone), worked),
                    width,
                )
            ]
        state = Text.assemble(look.run_glyph(loop.status), " ", look.text(word, tone, bold=True))
        agent = self._label or _agent(run.contract.agent)
        gates = sum(len(other.gates) for other in view.loops)
        flag = look.text(f" {look.glyphs['gate']} {gates} waiting for you ", "background", bold=True, on=Tone.GATE)
        if gates and width < 110:
            flag = look.text(f" {look.glyphs['gate']} {gates} ", "background", bold=True, on=Tone.GATE)
        right = look.dotted(state, agent, f"tick {run.iterations}" if width >= 110 else None, worked)
        where = f"{self._project} {look.glyphs['crumb']} " if width >= 110 else ""
        left = Text.assemble(
            look.text("loopboard  ", Tone.ACCENT, bold=True),
            look.text(where, Tone.MUTED),
            look.text(loop.name, bold=True),
        )
        return [spread(left, Text.assemble(right, "  ", flag) if gates else right, width)]


class LoopList(Lines):
    """Down the side of a wide board."""

    def lines(self, view: View, width: int) -> list[Text]:
        set_titles(self, view.look.text("Loops", bold=True))
        start = max(0, view.loops.index(view.loop) - max(1, self.size.height) + 1)
        rows = []
        for loop in view.loops[start : start + max(1, self.size.height)]:
            count = view.look.text(f"{loop.run.finished_units}/{len(loop.run.standings)}", Tone.MUTED)
            rows.append(_choosable(view, loop, spread(_label(view.look, loop), count, width)))
        return rows


class LoopTabs(Lines):
    """Along the top of a smaller one."""

    def lines(self, view: View, width: int) -> list[Text]:
        tabs = [_choosable(view, loop, Text.assemble(" ", _label(view.look, loop), " ")) for loop in view.loops]
        chosen = view.loops.index(view.loop)
        while chosen and sum(tab.cell_len for tab in tabs[: chosen + 1]) > width:
            tabs, chosen = tabs[1:], chosen - 1
        return [Text().join(tabs)] if len(view.loops) > 1 else []


class Banner(Lines):
    """The one thing that the person most needs to know, if there is one."""

    def lines(self, view: View, width: int) -> list[Text]:
        if (message := _message(view)) is None:
            return []
        glyph, text, tone = message
        lines = list(view.look.text(text, tone, bold=tone is Tone.GATE).wrap(self.app.console, max(8, width - 2)))
        most = 3 if width < NARROW else 2
        if len(lines) > most:
            lines[most - 1].rstrip()
            lines[most - 1].append_text(Text.assemble(" ", lines[most]))
        return [Text.assemble(glyph if index == 0 else " ", " ", line) for index, line in enumerate(lines[:most])]


def _message(view: View) -> tuple[Text, str, Tone] | None:
    look, loop, run = view.look, view.loop, view.run
    glyph, tone = look.run_glyph(loop.status), progress.status_tone(loop.status)
    if view.gate:
        return look.glyph("gate", Tone.GATE), view.gate.question, Tone.GATE
    if loop.status is RunStatus.INTERRUPTED:
        return glyph, "The runner died. Nothing is lost: press c to resume the run.", tone
    if other := next((other for other in view.loops if other.gates), None):
        return look.glyph("gate", Tone.GATE), f"{other.name} waits for you: press n.", Tone.GATE
    if view.stale:
        return look.glyph("stale", Tone.WARNING), f"Changed since the proof: {listing(view.stale, 3)}", Tone.WARNING
    if run.ending:
        return glyph, summary(run, loop.status, []), tone
    if not loop.alive:
        return glyph, "Your answer is kept. Press c to go on.", tone
    if run.setup:
        return glyph, f"Setting the worktree up: {one_line(run.setup.command)}", tone
    if run.paused:
        return glyph, "It pauses when this tick ends." if run.live else "Paused. Press c to go on.", Tone.WARNING
    if run.wait:
        return (
            glyph,
            f"Trying again in {format_duration(int(run.wait.until - view.now))}: {one_line(run.wait.reason)}",
            tone,
        )
    return None


def _agent(choice: AgentChoice | None) -> str:
    if choice is None:
        return ""
    return "--agent-cmd" if choice.command else one_line(f"{choice.name} {choice.model or ''}", 24)


def _label(look: Look, loop: Loop) -> Text:
    glyph = look.glyph("gate", Tone.GATE) if loop.gates else look.run_glyph(loop.status)
    return Text.assemble(glyph, " ", look.text(loop.name))


def _choosable(view: View, loop: Loop, text: Text) -> Text:
    text.stylize(Style(meta={"loop": loop.name}))
    if loop is view.loop:
        text.stylize(Style(bgcolor=view.look.palette.colours["selection"], bold=True))
    return text
