"""Why a unit is proven, or why it is not."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from loopboard.core.model import proof_report
from loopboard.core.model.contract import Unit
from loopboard.core.model.facts import UnitStatus
from loopboard.core.model.proof import MOST_NAMES, Evidence, Proof
from loopboard.core.model.state import Tick
from loopboard.core.model.text import count, one_line
from loopboard.tui.board.pages.blocks import Block, Lines, LogCache
from loopboard.tui.board.pages.brief import labelled
from loopboard.tui.board.pages.entry import Entry
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone
from loopboard.tui.words.chain import UNITS

_LABELS = 14  # columns


def proof(view: View, log_cache: LogCache) -> Iterator[Block]:
    """Of the chosen unit; or else of each that has been worked on."""
    standings = view.run.standings
    worked = [unit for unit in view.outline.units.values() if standings[unit.id].attempts or standings[unit.id].proof]
    units = [view.unit] if view.selection.spot and view.unit else worked
    for unit in units:
        yield Lines(unit.id, partial(_unit, view, unit))
    if not units:
        yield Lines("none", lambda: [Entry("No unit has been checked yet.", Tone.MUTED)])


def _unit(view: View, unit: Unit) -> Iterator[Entry]:
    status, standing = view.outline.statuses[unit.id], view.run.standings[unit.id]
    glyph, tone = UNITS[status]
    yield Entry(one_line(unit.title), lead=f"{view.styler.glyphs[glyph]} ", lead_tone=tone, heading=True, aside=status)
    shown, said = proof_report.proof_of(view.run, unit.id), proof_report.line(view.run, unit.id)
    if not said:
        yield from _rows("not yet", [standing.failure or "no work on it has passed"], Tone.MUTED)
    elif shown and shown.holds and status is not UnitStatus.DONE:
        yield from _rows("proven by", [] if shown.evidence.tests else [proof_report.what_shows(shown)], Tone.PASSED)
    else:
        why = "there is a doubt" if shown and shown.evidence.doubts else proof_report.why_not(standing)
        yield from _rows("not proven", [why], Tone.WARNING)
    if said and shown:
        yield from _evidence(shown.evidence)
    ticks = (tick for tick in view.run.ticks[-100:] if tick.unit == unit.id and tick.number)
    caught = [
        f"tick {tick.number}: {tick.evidence.failure}" for tick in ticks if tick.evidence and tick.evidence.failure
    ]
    caught += [f"tick {tick.number}: {doubt}" for tick, doubt in _settled(view, unit, shown)]
    yield from _rows("caught", caught, Tone.MUTED if said else Tone.FAILED)
    yield Entry("")


def _settled(view: View, unit: Unit, shown: Proof | None) -> Iterator[tuple[Tick, str]]:
    """The doubts that went back to a builder, and are not the unit's any more."""
    for tick in view.run.ticks[-100:]:
        if tick.unit == unit.id and tick.sent_back and tick.evidence:
            yield from ((tick, doubt) for doubt in tick.evidence.doubts if not (shown and shown.evidence.doubts))


def _evidence(evidence: Evidence) -> Iterator[Entry]:
    yield from _rows("doubt", evidence.doubts, Tone.WARNING)
    turned = list(evidence.tests)
    if more := evidence.turned - len(turned):
        turned.append(f"and {more} more")
    yield from _rows("red to green", turned, Tone.PASSED)
    if evidence.mutants:
        yield from _rows("mutants", proof_report.strength(replace(evidence, untested=None)))
        yield from _rows("missed", [each.text for each in evidence.mutants.survived], Tone.WARNING)
    yield from _rows("never run", [each.place for each in evidence.untested or ()][:MOST_NAMES], Tone.WARNING)
    if evidence.stayed:
        yield from _rows("stayed green", [count(evidence.stayed, "test")])
    yield from _rows("flaky", evidence.flaky, Tone.WARNING)
    yield from _rows("no assertion", evidence.empty, Tone.WARNING)
    if evidence.hidden_passed is not None:
        yield from _rows(
            "hidden tests", [f"{evidence.hidden_failed} failed" if evidence.hidden_failed else "they pass"]
        )


def _rows(label: str, texts: Sequence[str], tone: str = Tone.TEXT) -> Iterator[Entry]:
    for at, text in enumerate(texts):
        yield from labelled("" if at else label, text, tone, _LABELS)
