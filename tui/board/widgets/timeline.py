"""A tick's six steps, and the run's history."""

from rich.text import Text

from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import CLOSE, Outcome, Step
from loopboard.core.model.state import Tick
from loopboard.tui.board.look import spread
from loopboard.tui.board.view import View
from loopboard.tui.board.widgets.pane import Lines, set_titles
from loopboard.tui.words import Tone, progress

_STEPS = list(Step)
_SPARKS = 12


class Timeline(Lines):
    def lines(self, view: View, width: int) -> list[Text]:
        look, tick = view.look, view.tick
        if tick is None:
            set_titles(self, look.text("Tick", bold=True))
            return [look.text("No tick has started.", Tone.MUTED)]
        outcome = look.text(*progress.OUTCOMES[tick.outcome]) if tick.outcome else None
        name = look.text(progress.tick_name(tick).capitalize(), bold=True)
        unit = tick.unit if view.run.contract.plan.is_chain and tick.purpose != CLOSE else None
        set_titles(self, look.dotted(name, unit, outcome, "esc for the latest" if view.chosen_tick else None))
        marks = [_mark(view, tick, step) for step in _STEPS]
        current = _current(view, tick)
        spent = format_duration(int(view.now - tick.step_at)) if current else ""
        if width < 58:
            glyphs = Text(" ").join(look.glyph(*mark) for mark in marks)
            doing = look.text(current, Tone.ACCENT, bold=True) if current else outcome or look.text("interrupted")
            return [spread(Text.assemble(glyphs, "  ", doing), look.text(spent, Tone.MUTED), width)]
        steps = [
            Text.assemble(
                look.glyph(glyph, tone),
                " ",
                look.text(f"{step.upper()} {spent}", Tone.ACCENT, bold=True)
                if step is current
                else look.text(step, Tone.MUTED if tone is Tone.MUTED else Tone.TEXT),
            )
            for step, (glyph, tone) in zip(_STEPS, marks, strict=True)
        ]
        gap = min(8, (width - sum(step.cell_len for step in steps)) // 5)
        link = look.text(f" {look.glyphs['link'] * (gap - 2)} " if gap > 2 else " " * max(1, gap), "border")
        return [link.join(steps), _history(view, tick, width)]


def _current(view: View, tick: Tick) -> Step | None:
    pacing = tick is view.run.ticks[-1] and view.loop.alive and not view.run.ending
    return tick.step if view.is_live(tick) or pacing else None


def _mark(view: View, tick: Tick, step: Step) -> tuple[str, Tone]:
    if step is _current(view, tick):
        return "live", Tone.ACCENT
    if step is Step.EXECUTE and not tick.number:
        return "not-needed", Tone.MUTED
    if tick.outcome is None and _STEPS.index(step) >= _STEPS.index(tick.step):
        return ("interrupted", Tone.FAILED) if step is tick.step else ("pending", Tone.MUTED)
    if step is Step.EXECUTE and tick.result and tick.result.end != "finished":
        return ("undone", Tone.WARNING) if tick.undone else ("failed", Tone.FAILED)
    if step is Step.VERIFY and tick.outcome is Outcome.SUSPICIOUS:
        return "gate", Tone.GATE
    if step is Step.VERIFY and not tick.checks:
        return "not-needed", Tone.MUTED
    if step is Step.VERIFY and not all(result.passed for result in tick.results):
        return "failed", Tone.FAILED
    return "passed", Tone.PASSED


def _history(view: View, shown: Tick, width: int) -> Text:
    look, score = view.look, _score(view)
    room = max(4, (width - score.cell_len - 10) // 2)
    glyphs = []
    for tick in [tick for tick in view.run.ticks[-2 * room :] if tick.number][-room:]:
        glyphs.append(look.tick_glyph(tick, view.loop.alive))
        if tick is shown and view.chosen_tick:
            glyphs[-1].stylize("reverse")
    history = Text(" ").join(glyphs) if glyphs else look.text("no worker yet", Tone.MUTED)
    return spread(Text.assemble(look.text("history ", Tone.MUTED), history), score, width)


def _score(view: View) -> Text:
    look, sparks = view.look, view.look.glyphs["sparks"]
    scores = [score for tick in view.run.ticks[-100:] if (score := tick.score) is not None][-_SPARKS:]
    if not scores:
        return Text()
    low = 0.0 if 0 < min(scores) * 2 <= max(scores) else min(scores)
    span = max(scores) - low or 1.0
    line = "".join(sparks[round(min(1.0, (score - low) / span) * (len(sparks) - 1))] for score in scores)
    first = look.text(f"score {scores[0]:g} ", Tone.MUTED)
    # A green run often prints no count of failures, and the last count would then read as the present one.
    judged = next((tick for tick in reversed(view.run.ticks) if tick.checks), None)
    green = judged is not None and judged.score is None and judged.outcome is Outcome.PASSED
    last = look.glyph("passed", Tone.PASSED) if green else look.text(f"{scores[-1]:g}", bold=True)
    return Text.assemble(first, look.text(line, Tone.ACCENT), " ", last)
