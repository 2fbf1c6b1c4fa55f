"""What was found: a criterion's evidence and directive, and a review's findings."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from loopboard.core.model.contract import Unit
from loopboard.core.model.facts import BUILT, UnitStatus
from loopboard.core.model.findings import Finding, Review
from loopboard.core.model.text import count
from loopboard.core.store import logs
from loopboard.tui.board.pages.blocks import Block, Lines, LogCache
from loopboard.tui.board.pages.brief import labelled
from loopboard.tui.board.pages.entry import Entry, text_entries
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone
from loopboard.tui.words.chain import UNITS
from loopboard.tui.words.judgements import SEVERITY_TONES, tally

_MOST_BYTES = 2**16  # of one file of evidence
_SUMMARY_LINES = 12  # lines of it, beside the other criteria
_LABELS = 11  # columns


def judgements(view: View, log_cache: LogCache) -> Iterator[Block]:
    """Of the chosen unit; or else of all, with what is not met first."""
    run, closing = view.run, view.run.closing
    chosen = [view.unit] if view.selection.spot and view.unit and is_judged(view, view.unit) else []
    units = chosen or [unit for unit in view.outline.units.values() if is_judged(view, unit)]
    if run.contract.mission == "accept":
        units.sort(key=lambda unit: view.outline.statuses[unit.id] in BUILT)
    for unit in units:
        yield Lines(unit.id, partial(judgement, view, unit, in_full=bool(chosen)))
    if closing:
        remains = [entry for text in closing.remains for entry in labelled("remains", text, Tone.WARNING, _LABELS)]
        heading = Entry("The final review", heading=True, aside=tally(closing.review.findings))
        unmet = labelled("not met", closing.unmet, Tone.FAILED, _LABELS) if closing.unmet else []
        yield Lines("closing", lambda: [heading, *unmet, *_review(closing.review), *remains])
    elif not units:
        yield Lines("none", lambda: [Entry("Nothing has been judged yet.", Tone.MUTED)])


def is_judged(view: View, unit: Unit) -> bool:
    standing = view.run.standings[unit.id]
    return bool(standing.review or standing.evidence or standing.directive)


def judgement(view: View, unit: Unit, *, in_full: bool) -> Iterator[Entry]:
    standing, status, folder = view.run.standings[unit.id], view.outline.statuses[unit.id], view.loop.home.path
    (glyph, tone), review = UNITS[status], standing.review
    title, aside = f"{view.short_id(unit)} {unit.title}".strip(), tally(review.findings) if review else status
    yield Entry(title, lead=f"{view.styler.glyphs[glyph]} ", lead_tone=tone, heading=True, aside=aside)
    if unit.clause:
        yield from labelled("clause", unit.clause, width=_LABELS)
    if standing.failure and status is not UnitStatus.PROVEN:
        yield from labelled("outcome" if review else "not met", standing.failure, Tone.FAILED, _LABELS)
    if standing.offer:
        yield from labelled("fix", "It is made and green, and waits to be merged.", Tone.GATE, _LABELS)
    if review:
        yield from _review(review)
    wanted = standing.directive if status is not UnitStatus.PROVEN else None  # once it is met, that is history
    if standing.evidence and not in_full:
        yield from labelled("evidence", standing.evidence, Tone.MUTED, _LABELS)
        if standing.offer or not wanted:  # a directive quotes the failure itself
            yield from _summary(folder / standing.evidence)
    for name in filter(None, (wanted, standing.evidence if in_full else None)):
        yield from (Entry(""), *document(folder / name))
    yield Entry("")


def _summary(evidence: Path) -> list[Entry]:
    """What it shows, without the criterion and the tree that it opens with. The verdict is at its end."""
    from loopboard.core.missions.accept.documents import without_preamble  # which imports every mission

    text = _read(evidence)
    entries = _markdown(without_preamble(text)) if text else [_missing(evidence)]
    said = [entry for entry in entries if entry.text.strip()]
    if len(said) <= _SUMMARY_LINES:
        return said
    left_out = Entry(
        f"… {count(len(said) - _SUMMARY_LINES + 1, 'more line')}; choose the criterion for all", Tone.MUTED, "    "
    )
    return [said[0], left_out, *said[2 - _SUMMARY_LINES :]]


def document(path: Path) -> list[Entry]:
    return _markdown(_read(path)) or [_missing(path)]


def _read(path: Path) -> str:
    return logs.excerpt(path, _MOST_BYTES).strip()


def _missing(path: Path) -> Entry:
    return Entry(f"{path.name} is empty, or was deleted.", Tone.MUTED)


def _markdown(text: str) -> list[Entry]:
    """A Markdown file of ours, lightly: its headings stand out, and what it quotes stands back."""
    entries: list[Entry] = []
    fence = ""
    for line in text.split("\n"):
        if line.startswith(fence or "```"):
            fence = "" if fence else line[: len(line) - len(line.lstrip("`"))]
        elif fence:
            entries += text_entries(line, Tone.MUTED, "    ")
        elif line.startswith("#"):
            entries.append(Entry(line.lstrip("# "), Tone.ACCENT if line.startswith("# ") else Tone.TEXT, bold=True))
        elif line.strip():
            entries += text_entries(line, lead="  ")
    return entries


def _review(review: Review) -> Iterator[Entry]:
    for text in review.unanswered:
        yield from labelled("no answer", text, Tone.FAILED, _LABELS)
    for finding in sorted(review.findings, key=lambda finding: finding.severity.rank):
        yield from _finding(finding)
    if not (review.findings or review.unanswered):
        yield from labelled("findings", "none", Tone.PASSED, _LABELS)
    for note in review.notes:
        yield from labelled("note", note, width=_LABELS)


def _finding(finding: Finding) -> Iterator[Entry]:
    blank = " " * _LABELS
    yield Entry(finding.problem, lead=f"{finding.severity:<{_LABELS}}", lead_tone=SEVERITY_TONES[finding.severity])
    if finding.expected:
        yield Entry(f"expected: {finding.expected}", Tone.MUTED, blank)
    back = f"back after {count(finding.fixes, 'fix', 'fixes')}" if finding.fixes else ""
    if said := "  ".join(filter(None, (finding.place, ", ".join(finding.personas), back))):
        yield Entry(said, Tone.MUTED, blank)
