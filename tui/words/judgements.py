"""What `accept` and `review` have found: criteria with their evidence, and cycles with their findings."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from loopboard.core.model.facts import FINISHED, CheckResult, Outcome, Standing, UnitStatus
from loopboard.core.model.findings import Finding, Review, Severity, Statement
from loopboard.core.model.state import Run, Tick
from loopboard.core.model.text import count, listing, one_line
from loopboard.core.model.tick_kind import TickKind
from loopboard.tui.words import Line, Tone
from loopboard.tui.words.outcomes import UNCHECKED

SEVERITY_TONES = {
    Severity.CRITICAL: Tone.FAILED,
    Severity.HIGH: Tone.FAILED,
    Severity.MEDIUM: Tone.WARNING,
    Severity.LOW: Tone.MUTED,
}


def tally(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(f"{counts[severity]} {severity}" for severity in Severity if counts[severity])


def in_short(statement: Statement) -> str:
    parts = [tally(statement.findings) or ("no findings" if statement.is_a_review else "")]
    if statement.notes:
        parts.append(count(len(statement.notes), "note"))
    if statement.criteria:
        parts.append(count(len(statement.criteria), "criterion", "criteria"))
    return ", ".join(filter(None, parts))


def finding_line(finding: Finding, indent: str = "") -> Line:
    marks = list(finding.personas)
    if finding.fixes:
        marks.append(f"back after {count(finding.fixes, 'fix', 'fixes')}")
    return Line(indent + finding.text + (f"  ({', '.join(marks)})" if marks else ""), SEVERITY_TONES[finding.severity])


def sections(run: Run, folder: Path) -> Iterator[Line]:
    """The part of a report that is about judgements. It is empty for a run that made none."""
    units = {unit.id: unit for unit in run.contract.plan.units}
    for standing in run.standings.values():
        if standing.review:
            yield from (
                Line(""),
                Line(units[standing.unit].title, Tone.ACCENT),
                *_cycle(run, standing, standing.review),
            )
        elif standing.evidence:
            yield from (Line(""), *_criterion(standing, units[standing.unit].title, folder))
    if run.closing:
        yield from (Line(""), Line("The final review", Tone.ACCENT))
        fixes = [tick for tick in run.ticks if tick.kind is TickKind.FINAL_FIX]
        yield from (line for tick in fixes for line in _fix(tick))
        yield from _rows("remains", [Line(text, Tone.WARNING) for text in run.closing.remains] or [Line("nothing")])
        yield from _rows("Notes", [Line(note) for note in run.closing.review.notes])
    elif reviews := [standing.review for standing in run.standings.values() if standing.review]:
        yield from (Line(""), Line("Final", Tone.ACCENT), *_final(run, reviews))


def _criterion(standing: Standing, title: str, folder: Path) -> Iterator[Line]:
    proven = standing.status is UnitStatus.PROVEN
    yield Line(f"{standing.unit}: {one_line(title)}", Tone.PASSED if proven else Tone.TEXT)
    if standing.failure and not proven:
        yield from _rows("not met", [Line(standing.failure, Tone.FAILED)])
    for label, name in (("evidence", standing.evidence), ("directive", standing.directive)):
        yield from _rows(label, [Line(str(folder / name), Tone.MUTED)] if name else [])


def _cycle(run: Run, standing: Standing, review: Review) -> Iterator[Line]:
    ticks = [tick for tick in run.ticks if tick.unit == standing.unit]
    personas = {worker.persona: None for tick in ticks for worker in tick.workers.values() if worker.persona}
    merged = f"; {count(review.candidates, 'candidate')}" if review.candidates else ""
    yield from _rows("reviewers", [Line(", ".join(personas) + merged)] if personas else [])
    yield from _rows("no answer", [Line(text, Tone.FAILED) for text in review.unanswered])
    none = Line("none reported", Tone.WARNING) if review.unanswered else Line("none", Tone.PASSED)
    yield from _rows("findings", [finding_line(finding) for finding in review.findings] or [none])
    yield from _rows("dropped", [Line(f"by triage: {finding_line(each).text}", Tone.MUTED) for each in review.dropped])
    for tick in (tick for tick in ticks if tick.outcome and (tick.builds or tick.commit)):
        yield from _fix(tick)
    if standing.failure and standing.status is not UnitStatus.PROVEN:
        yield from _rows("outcome", [Line(standing.failure, Tone.WARNING)])


def _fix(tick: Tick) -> Iterator[Line]:
    if tick.result:
        files = listing(tick.seen.paths) if tick.seen else ""
        yield from _rows(
            "fix",
            [Line(f"tick {tick.number}: {tick.result.action or 'it did not say what it did'} ({files or 'no file'})")],
        )
    yield from _rows("verified", _verification(tick))
    if tick.outcome is Outcome.PASSED:
        yield from _rows("commit", [Line(tick.commit[:7] if tick.commit else "none")])


def _verification(tick: Tick) -> list[Line]:
    return [_verified(result) for result in tick.results] or [UNCHECKED.line]


def _verified(result: CheckResult) -> Line:
    if result.deferred:
        return Line(f"{'not used' if result.missing else 'deferred'}: {result.label}", Tone.WARNING)
    return Line(f"green: {result.label}", Tone.PASSED) if result.passed else Line(f"red: {result.label}", Tone.FAILED)


def _final(run: Run, reviews: list[Review]) -> Iterator[Line]:
    final = next((tick for tick in reversed(run.ticks) if tick.kind is TickKind.FINAL_CHECKS), None)
    narrower = [Line("that stood in for a full suite, since there is none", Tone.WARNING)]
    narrower = narrower if final and final.results and not run.contract.plan.units[0].checks else []
    yield from _rows(
        "verified", [*_verification(final), *narrower] if final else [Line("the full suite has not run", Tone.WARNING)]
    )
    yield from _rows(
        "risks", [finding_line(finding) for finding in _unfixed(run)] or [Line("none that was found remains")]
    )
    notes = dict.fromkeys(note for review in reviews for note in review.notes)
    yield from _rows("Notes", [Line(note) for note in notes] or [Line("none")])


def _unfixed(run: Run) -> list[Finding]:
    standings = [standing for standing in run.standings.values() if standing.review]
    # Low findings are fixed together, in a unit that has no reviewers of its own.
    reviewed = {tick.unit for tick in run.ticks if tick.reads}
    lows_fixed = any(each.unit not in reviewed and _is_fixed(each) for each in standings)
    found = (
        finding
        for standing in (standings[-1:] if run.contract.looks_only else standings)
        if standing.review and standing.unit in reviewed
        for finding in standing.review.findings
        if not (_is_fixed(standing) if finding.is_material else lows_fixed)
    )
    return list({finding.text: finding for finding in found}.values())


def _is_fixed(standing: Standing) -> bool:
    return standing.status in FINISHED and not standing.failure


def _rows(label: str, lines: list[Line]) -> Iterator[Line]:
    return (Line(f"  {'' if at else label:<10}{line.text}", line.tone) for at, line in enumerate(lines))
