"""The chain as text: units under their phases or stories."""

from collections.abc import Callable, Iterator
from itertools import groupby

from loopboard import themes
from loopboard.core.model import spending
from loopboard.core.model.checkpoints import is_for_the_user
from loopboard.core.model.contract import Unit
from loopboard.core.model.facts import FINISHED, UnitStatus
from loopboard.core.model.state import Run
from loopboard.core.model.text import count, listing, one_line
from loopboard.tui.words import Line, Tone, progress
from loopboard.tui.words.labels import shown_units

UNITS = {
    UnitStatus.PENDING: ("pending", Tone.MUTED),
    UnitStatus.RUNNING: ("current", Tone.ACCENT),
    UnitStatus.PROVEN: ("proven", Tone.PASSED),
    UnitStatus.DONE: ("done", Tone.WARNING),
    UnitStatus.BLOCKED: ("blocked", Tone.FAILED),
    UnitStatus.AWAITING_APPROVAL: ("gate", Tone.GATE),
    UnitStatus.SKIPPED: ("skipped", Tone.MUTED),
}


def closes(run: Run, unit: Unit, group: list[Unit]) -> str:
    """What ends with this unit, where stories have branches of their own."""
    if not (run.contract.worktree and run.contract.worktree.stacked) or unit is not group[-1]:
        return ""
    return "closes epic" if unit is run.contract.plan.units[-1] and len(group) < len(run.standings) else "closes story"


def chain_lines(
    run: Run, status_of: Callable[[str], UnitStatus], *, checks: bool, most: int | None = None
) -> Iterator[Line]:
    """With `most`, a longer chain shows only the units that are not finished, and no more than that many."""
    glyphs, shown, spent = themes.glyphs(themes.usual_glyphs()), 0, spending.by_unit(run)
    brief = most is not None and len(run.standings) > most
    for title, grouped in groupby(shown_units(run), key=lambda unit: unit.group):
        units = list(grouped)
        listed = [unit for unit in units if not (brief and status_of(unit.id) in FINISHED)]
        listed = listed if most is None else listed[: most - shown]
        if title and listed:
            finished = sum(status_of(unit.id) in FINISHED for unit in units)
            yield Line(f"  {one_line(title, 100)}  {finished}/{len(units)}", Tone.ACCENT)
        for unit in listed:
            status, indent = status_of(unit.id), "    " if title else "  "
            glyph, tone = UNITS[status]
            words = [] if status is UnitStatus.PENDING else [status.value]
            words.append(closes(run, unit, units))
            if run.standings[unit.id].deferred:
                words.append("a check is deferred")
            if (spend := spent.get(unit.id)) and spend.usd is not None:
                words.append(progress.cost(spend.usd, spend.estimated))
            tail = f"  ({', '.join(filter(None, words))})" if any(words) else ""
            yield Line(
                f"{indent}{glyphs[glyph]} {unit.id}  {one_line(unit.title, 110)}{tail}",
                Tone.TEXT if tone is Tone.MUTED else tone,
            )
            if checks and status not in FINISHED:
                yield from (Line(f"{indent}    {text}", Tone.MUTED) for text in _details(run, unit))
        shown += len(listed)
    if rest := len(shown_units(run)) - shown:
        yield more_units(rest, shown)


def more_units(number: int, shown: int) -> Line:
    rest = f"and {count(number, 'more unit')}" if shown else count(number, "finished unit")
    return Line(f"  {rest}; `loopboard status --json` has all", Tone.MUTED)


def _details(run: Run, unit: Unit) -> Iterator[str]:
    if is_for_the_user(unit, run.standings[unit.id]):
        yield "for you: no worker gets it, and you are asked when its turn comes"
        return
    yield from (f"check: {check.label}".replace("\n", "\n           ") for check in run.checks_of(unit))
    if not run.checks_of(unit):
        yield "a judge decides" if unit.clause else "no check yet"
    if unit.needs:
        yield f"after: {listing(unit.needs)}"
    if unit.screen:
        yield f"you first pick from drafts of its screen, unless {unit.screen} is there"
    else:
        yield from (f"asks you first: {one_line(text)}" for text in unit.asks_before)
    yield from (f"asks you afterwards: {one_line(text)}" for text in unit.asks_after)
