"""One review: personas side by side, their duplicates merged, and one triage."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from msgspec.structs import replace

from loopboard.core.missions import prompts
from loopboard.core.missions.mission import Briefing
from loopboard.core.missions.seats import Seat
from loopboard.core.model.contract import Contract
from loopboard.core.model.facts import DocsCommit, Job, Role, WorkerResult
from loopboard.core.model.file_kinds import is_doc, is_test_material
from loopboard.core.model.findings import Finding, Review, likeness, same_symptom
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.model.statements import place_in
from loopboard.core.model.text import count, fenced, listing, one_line

_SURE = 0.75
_WIDE = 4  # files
_NAMED_BY_FOLDER = ("__init__", "index", "mod")
_ON_SCOPE = re.compile(r"scope|\bplan|defer|later|non-goal|not (?:asked|required|part)|범위|계획", re.I)
GUARDIAN = "scope-guardian"
FOLLOW_UP, WHOLE = "follow-up", "whole-change"


@dataclass(frozen=True, slots=True)
class Brief:
    """What one tick's reviewers are to read."""

    personas: Sequence[str]
    since: str  # the tree that the change starts from
    plan: str
    background: str = ""  # earlier findings and notes, as sections of a prompt


def jobs(state: LoopState, tick: Tick, briefing: Briefing, brief: Brief) -> list[Job]:
    contract, triage = state.run.contract, _seat(tick, "triage")
    waiting = [persona for persona in brief.personas if _seat(tick, persona).is_open]
    candidates, notes = _candidates(tick, brief.personas)
    if not (waiting or (candidates and _is_triaged(brief) and triage.is_open)):
        return []
    assert tick.seen and contract.panel
    guides = listing(contract.panel.guides, 10)
    shared = {
        "plan": fenced(brief.plan, "markdown") if brief.plan else "There is none. Go by the change itself.",
        "guides": f"The project's own rules are in {guides}. Read them." if guides else "",
        "background": brief.background + prompts.section("From the user", prompts.bullets(state.notes)),
        "change": briefing.change(brief.since, tick.seen.after.tree),
    }
    if not waiting:
        listed = "\n".join(f"{each.text} | from: {', '.join(each.personas)}" for each in candidates)
        noted = prompts.section("The reviewers' notes", prompts.bullets(notes))
        prompt = prompts.render(contract, "triage", candidates=listed, notes=noted, **shared)
        return [Job(Role.TRIAGE, prompt, triage.name, since=brief.since)]
    return [
        Job(Role.REVIEW, _prompt(contract, persona, shared), _seat(tick, persona).name, persona, brief.since)
        for persona in waiting[: 1 if contract.chosen.quick else None]
    ]


def outcome(tick: Tick, brief: Brief) -> Review:
    candidates, notes = _candidates(tick, brief.personas)
    seats, triage = [_seat(tick, persona) for persona in brief.personas], _seat(tick, "triage")
    findings = candidates
    if triage.worker:
        findings = merged(replace(each, personas=_who_saw(each, candidates)) for each in triage.statement.findings)
        notes += [note for note in triage.statement.notes if not any(each.startswith(note) for each in notes)]
    elif candidates and _is_triaged(brief):
        notes.append(f"Triage {triage.why_empty}, so the candidates stand as the reviewers gave them.")
    ruled_out = _seat(tick, GUARDIAN).statement.notes
    left_out = [finding for finding in findings if any(_rules_out(note, finding) for note in ruled_out)]
    notes += [f"Out of scope, says {GUARDIAN}: {finding.text}" for finding in left_out]
    return Review(
        tick.id,
        tuple(finding for finding in findings if finding not in left_out),
        tuple(dict.fromkeys(notes)),
        tuple(f"the {seat.holder} reviewer {seat.why_empty}" for seat in seats if seat.worker is None),
        len(candidates),
        narrow=FOLLOW_UP in brief.personas,
        dropped=tuple(each for each in candidates if not any(each.is_near(kept) for kept in findings)),
    )


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Worst first. Those near each other with the same symptom become one, which keeps every persona's label."""
    by_path: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda each: each.severity.rank):
        kept = by_path.setdefault(finding.path, [])
        twins = (at for at, other in enumerate(kept) if other.is_near(finding) and _is_alike(other, finding))
        if (at := next(twins, None)) is None:
            kept.append(finding)
        else:
            personas = tuple(dict.fromkeys(kept[at].personas + finding.personas))
            # If they only might be one, triage still gets to read both.
            unsure = likeness(kept[at].problem, finding.problem) < _SURE and len(kept[at].problem) < 1000
            problem = f"{kept[at].problem}; also: {finding.problem}" if unsure else kept[at].problem
            kept[at] = replace(
                kept[at], problem=problem, personas=personas, expected=kept[at].expected or finding.expected
            )
    return sorted((finding for kept in by_path.values() for finding in kept), key=lambda each: each.severity.rank)


def has_returned(finding: Finding, earlier: Finding) -> bool:
    """Lines move with a fix, so they do not count."""
    return finding.path == earlier.path and same_symptom(finding.problem, earlier.problem)


def is_waived(finding: Finding, waived: Iterable[Finding]) -> bool:
    """Has the user accepted it, or a worse form of it, as a risk?"""
    return any(finding.severity.rank >= each.severity.rank and has_returned(finding, each) for each in waived)


def listed(findings: Iterable[Finding]) -> str:
    return prompts.bullets(finding.text for finding in findings)


def is_wide(state: LoopState, fix: Tick, findings: Sequence[Finding]) -> bool:
    """Has a fix changed far more files than its findings name? Tests do not count."""
    beyond = [path for path in _work_of(state, fix) if not (_is_named(path, findings) or is_test_material(path))]
    return len(beyond) >= max(_WIDE, 2 * len({finding.path for finding in findings}))


def commits(state: LoopState, fix: Tick, findings: Sequence[Finding]) -> tuple[str, DocsCommit | None]:
    """A doc with a finding of its own is committed apart. Any other changed doc describes the fix to the code."""
    work, about_docs = _work_of(state, fix), [finding for finding in findings if is_doc(finding.path)]
    docs = {path for path in work if _is_named(path, about_docs)}
    others = [finding for finding in findings if finding not in about_docs]
    if not (docs and others and work - docs):
        return commit_subject(findings), None
    return commit_subject(others), DocsCommit(commit_subject(about_docs, "docs"), tuple(sorted(docs)))


def _is_named(path: str, findings: Sequence[Finding]) -> bool:
    """A reviewer may leave out the leading folders, or count from the target."""
    return any(f"/{path}".endswith(f"/{finding.path}") for finding in findings)


def _work_of(state: LoopState, fix: Tick) -> set[str]:
    """What it has changed, with the attempts that it went on from."""
    paths: set[str] = set()
    for tick in dropwhile(lambda each: each.id != fix.id, reversed(state.ticks.values())):
        paths.update(tick.seen.paths if tick.seen and tick.unit == fix.unit else ())
        if tick.before == fix.base:
            break
    return {path for path in paths if not state.run.contract.is_bookkeeping(path)}


def commit_subject(findings: Sequence[Finding], kind: str = "fix") -> str:
    """`fix(scope): …`, where the scope is the one file, or the nearest folder that holds all."""
    paths = [finding.path.split("/") for finding in findings if finding.path]
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))
    stems = [parts[0].lstrip(".").partition(".")[0] for parts in shared]
    name = next((stem for stem in reversed(stems) if stem not in _NAMED_BY_FOLDER), "")
    scope = "".join(c for c in name if c.isalnum() or c in "-_")
    what = findings[0].problem if len(findings) == 1 else f"resolve {count(len(findings), 'review finding')}"
    return one_line(f"{kind}({scope[:24] or 'review'}): {what or 'resolve what the review found'}", 72)


def _prompt(contract: Contract, persona: str, shared: dict[str, str]) -> str:
    focus = prompts.render(contract, f"persona-{persona}").strip()
    return prompts.render(contract, "review", persona=persona, focus=focus, **shared)


def _seat(tick: Tick, holder: str) -> Seat:
    return Seat(tick, holder, _objection)


def _objection(result: WorkerResult) -> str:
    return "" if result.statement and result.statement.is_a_review else "gave no finding, no note and no NO FINDINGS"


def _is_triaged(brief: Brief) -> bool:
    return not {FOLLOW_UP, WHOLE} & set(brief.personas)


def _candidates(tick: Tick, personas: Sequence[str]) -> tuple[list[Finding], list[str]]:
    said = {persona: _seat(tick, persona).statement for persona in personas}
    findings = (replace(each, personas=(persona,)) for persona, its in said.items() for each in its.findings)
    noted: dict[str, list[str]] = {}
    for persona, its in said.items():
        for note in its.notes:
            noted.setdefault(note, []).append(persona)
    return merged(findings), [f"{note} ({', '.join(who)})" for note, who in noted.items()]


def _is_alike(one: Finding, other: Finding) -> bool:
    # One reviewer that lists two things means two things.
    return one.problem == other.problem or (
        not set(one.personas) >= set(other.personas) and same_symptom(one.problem, other.problem)
    )


def _who_saw(finding: Finding, candidates: Sequence[Finding]) -> tuple[str, ...]:
    near = [each for each in candidates if each.is_near(finding)]
    alike = [each for each in near if same_symptom(each.problem, finding.problem)]
    return tuple(dict.fromkeys(persona for each in alike or near for persona in each.personas)) or ("triage",)


def _rules_out(note: str, finding: Finding) -> bool:
    """A mere suggestion that happens to be about the same lines must not hide a fault."""
    about = place_in(note)
    return bool(
        about and _ON_SCOPE.search(note) and about.is_near(finding) and same_symptom(about.problem, finding.problem)
    )
