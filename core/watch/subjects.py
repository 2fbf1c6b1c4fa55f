"""The subject of a review, for a gate, for a run and for `prove`."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from loopboard.core.model import concerns, unreviewed
from loopboard.core.model.concerns import Concern, Rank
from loopboard.core.model.contract import Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import BUILT, Gate, GateKind, UnitStatus
from loopboard.core.model.judged import Judged, Kind, Verdict
from loopboard.core.model.proof import Evidence
from loopboard.core.model.state import LoopState
from loopboard.core.store.loop import Loop
from loopboard.core.watch import work
from loopboard.core.watch.subject import Part, Subject
from loopboard.core.watch.work import Span
from loopboard.core.workspace import places
from loopboard.core.workspace.snapshot_reader import SnapshotReader

_ONLY_PASSES = "The checks pass only with the changes to this file"
_FINDINGS = {
    Kind.FAILING_TEST: (Rank.FAILURE, "{}"),
    Kind.FAILING_CHECK: (Rank.FAILURE, "{}"),
    Kind.LOST_TEST: (Rank.FAILURE, "{} no longer runs"),
    Kind.CHANGED_SETTINGS: (Rank.CHANGED_TEST, _ONLY_PASSES),
    Kind.DOUBT: (Rank.DOUBT, "{}"),
    Kind.EMPTY_TEST: (Rank.UNPROVEN, "{} asserts nothing"),
    Kind.UNSHOWN: (Rank.UNPROVEN, "no test fails without this change"),
    Kind.UNTESTED: (Rank.UNTESTED, ""),
    Kind.SURVIVOR: (Rank.SURVIVOR, "{}"),
}


def of_gate(loop: Loop, gate: Gate) -> Subject:
    state, plan = loop.state, loop.run.contract.plan
    if gate.kind is GateKind.MERGE and gate.base and gate.shown:
        units = [plan.unit(gate.unit)] if gate.branch else plan.units
        return _of_loop(loop, gate.headline, Span(gate.base, gate.shown), units, gate)
    if gate.kind is GateKind.MERGE and gate.commit and state.branches:  # as version 0.1.0 stored it
        return _of_loop(loop, gate.headline, Span(state.branches[0].base, gate.commit), plan.units, gate)
    if gate.ends_the_run and state.unreviewed:
        span = work.of_ticks([state.ticks[name] for name in state.unreviewed.ticks])
        units = [plan.unit(unit) for unit in unreviewed.units(state) if unit in plan.by_id]
        return _of_loop(loop, gate.headline, span, units, gate)
    if gate.tick and gate.tree:
        originals = {tree for _, tree in gate.originals}
        old = state.ticks[gate.tick].base.tree
        reader = SnapshotReader(loop.run.contract, loop.home.path)
        if all(reader.content(old, path) == reader.content(tree, path) for path, tree in gate.originals):
            return _of_loop(loop, gate.headline, Span(old, gate.tree), [plan.unit(gate.unit)], gate)
        if len(originals) == 1:  # an earlier run changed them
            return _of_loop(loop, gate.headline, Span(originals.pop(), gate.tree), [plan.unit(gate.unit)], gate)
    raise BadInput(f"the change of gate {gate.id} cannot be reviewed line by line", "`loopboard diff --gate` shows it.")


def of_run(loop: Loop, title: str, span: Span | None = None) -> Subject:
    """`span` is for work that waits on a branch, and may be of several runs."""
    span = span or work.of_run(loop.run, SnapshotReader(loop.run.contract, loop.home.path))
    return _of_loop(loop, title, span, loop.run.contract.plan.units)


def of_proof(judged: Judged, title: str, facts: Sequence[str]) -> Subject:
    change, evidence = judged.change, judged.proof.evidence
    found = list(concerns.of_changed_tests(evidence.changed_tests))
    for finding in (each for each in judged.findings if each.kind is not Kind.CHANGED_TEST):
        rank, text = _FINDINGS[finding.kind]
        quote = finding.quote if rank is Rank.FAILURE else ()
        found.append(
            Concern(rank, text.format(finding.text), "", finding.path, finding.line, finding.last, quote=quote)
        )
    span = Span(change.before, change.after)
    status = UnitStatus.PROVEN if judged.verdict is Verdict.PROVEN else UnitStatus.DONE
    whole = Part("", "", status, title, evidence, lambda: [span], lambda: change.after)
    kept = Path(places.kept_for_prove(change.contract.origin))
    reader = SnapshotReader(change.contract, kept, Path(change.objects))
    notes = _notes(kept, change.base, reader.repo.branches.current() or "")
    return Subject(title, change.contract, reader, span, notes, [whole], found, facts, change.objects)


def _of_loop(loop: Loop, title: str, span: Span, units: Sequence[Unit], gate: Gate | None = None) -> Subject:
    state, contract = loop.state, loop.run.contract
    entries = {entry.unit.id: entry for entry in concerns.entries(state, units)}
    reader = SnapshotReader(contract, loop.home.path)
    parts = [_part(state, entries[unit.id], reader) for unit in units if unit.id in entries]
    found = [*_of_the_gate(gate), *(concern for entry in entries.values() for concern in entry.concerns)]
    remains = loop.run.closing.remains if loop.run.closing else ()
    found += [Concern(Rank.CAVEAT, f"The final review leaves open: {each}") for each in remains]
    facts = list(_facts(state, gate))
    piece = state.runs[min(state.first_run, len(state.runs) - 1)].id
    notes = _notes(loop.home.path, piece, gate.unit if gate and not gate.ends_the_run else "")
    return Subject(title, contract, reader, span, notes, parts, found, facts)


def _part(state: LoopState, entry: concerns.Entry, reader: SnapshotReader) -> Part:
    unit, shown = entry.unit, state.run.standings[entry.unit.id].shown
    is_measured = shown and (entry.status in BUILT or entry.status is UnitStatus.AWAITING_APPROVAL)
    return Part(
        unit.id,
        state.run.contract.heading(unit),
        entry.status,
        entry.verdict,
        shown.evidence if shown and is_measured else Evidence(),
        partial(work.of_unit, state, unit.id, reader),
        partial(work.measured_tree, state, unit.id),
    )


def _of_the_gate(gate: Gate | None) -> Iterator[Concern]:
    for text in concerns.other_lists(gate.question) if gate else ():
        yield Concern(Rank.CAVEAT if text.startswith((concerns.PUT_BACK, concerns.LEFT_BEHIND)) else Rank.WARNING, text)
    if gate and gate.kind is GateKind.SUSPICIOUS_GREEN:
        yield from (Concern(Rank.CHANGED_TEST, _ONLY_PASSES, gate.unit, path) for path in gate.paths)


def _facts(state: LoopState, gate: Gate | None) -> Iterator[str]:
    checked = (tick for tick in reversed(state.ticks.values()) if tick.checks)
    if last := state.ticks[gate.tick] if gate and gate.tick else next(checked, None):
        yield from (f"{'red' if result.is_red else 'green'}: {result.label}" for result in last.results)


def _notes(folder: Path, *key: str) -> Path:
    return folder / "reviews" / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.json"
