"""Another tool's loop in plain words."""

from collections.abc import Iterator

from loopboard import themes
from loopboard.core.model.facts import FINISHED, RunStatus, UnitStatus
from loopboard.core.model.text import count, one_line
from loopboard.core.watch.foreign import ForeignLoop
from loopboard.tui.words import Line, Tone, progress
from loopboard.tui.words.chain import UNITS, more_units
from loopboard.tui.words.labels import roughly

_MOST_UNITS = 15


def last_moved(loop: ForeignLoop, now: float) -> str:
    return f"moved {roughly(now - loop.seen.moved_at)} ago"


def standing(loop: ForeignLoop, now: float) -> Line | None:
    """What there is to say beyond its status."""
    from loopboard.core.formats.foreign.foreign_state import STALE_BEAT

    seen, still = loop.seen, roughly(now - loop.seen.moved_at)
    if waiting := next((item for item in seen.items if item.status is UnitStatus.AWAITING_APPROVAL), None):
        return Line(
            f"Waits in {seen.tool}: {waiting.title}" + (f" ({waiting.note})" if waiting.note else ""), Tone.GATE
        )
    if loop.status is RunStatus.COMPLETED:
        return Line(f"Complete, according to {seen.tool}. No check of loopboard's has shown it.", Tone.MUTED)
    if loop.run.ending:
        return Line(
            f"Stopped early: {seen.reason or 'nothing that is left can go on'}", progress.status_tone(loop.status)
        )
    if seen.beat_at is not None and now - seen.beat_at >= STALE_BEAT:
        return Line(
            f"Its heartbeat is {'stale' if loop.alive else 'dead'}: none for {roughly(now - seen.beat_at)}.",
            Tone.WARNING,
        )
    if not loop.alive:
        return Line(f"Its file has not moved for {still}, so it is probably not running.", Tone.WARNING)
    return None


def foreign_lines(loop: ForeignLoop, title: str, now: float) -> Iterator[Line]:
    seen, glyphs = loop.seen, themes.glyphs(themes.usual_glyphs())
    facts = f"external: {seen.tool}, read-only; {count(seen.iterations, 'tick')}, cost {progress.cost(seen.usd)}"
    yield Line(f"{title}: {loop.status}  ({facts}, {last_moved(loop, now)})", progress.status_tone(loop.status))
    listed = [item for item in seen.items if len(seen.items) <= _MOST_UNITS or item.status not in FINISHED]
    for item in listed[:_MOST_UNITS]:
        glyph, tone = UNITS[status := loop.unit_status(item.id)]
        name = f"{item.id}  " if item.named and not item.title.startswith(item.id) else ""
        said = f"{status}: {item.note}" if item.note else status
        yield Line(f"  {glyphs[glyph]} {name}{one_line(item.title, 110)}  ({said})", tone)
    if rest := len(seen.items) - len(listed[:_MOST_UNITS]):
        yield more_units(rest, len(listed))
    if loop.alive and seen.step:
        yield Line(f"  at {seen.step}")
    if remark := standing(loop, now):
        yield Line(f"  {remark.text}", remark.tone)
