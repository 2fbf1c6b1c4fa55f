"""The work as a reviewer wants to read it, in Markdown. It is `report --markdown`, and a pull request's body."""

import re
from collections.abc import Sequence

from loopboard.core.model import concerns, proof_report, story_audit, unreviewed
from loopboard.core.model.contract import StoryIssue, Unit
from loopboard.core.model.facts import BUILT, UnitStatus
from loopboard.core.model.memory import MemoKind
from loopboard.core.model.state import LoopState, Run, total_usd
from loopboard.core.model.text import count, first_few, inert_markdown, money, one_line, plain

LONGEST, _GITHUB_TAKES = 60_000, 65_536  # characters
_STACKED = (
    "This pull request is stacked on another. GitHub closes that issue only if the base is the default branch when "
    "this is merged, so merge the one below first."
)
_LONGEST_REQUEST = 4000
_CLOSES = re.compile(r"\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?::\s*|\s+))(?=[\w./-]*#\d|GH-\d|https?://)", re.I)


def markdown(state: LoopState, units: Sequence[Unit] | None = None, closes: str = "") -> str:
    """`closes` is the issue that a merge is to close. Long lists are shortened until the whole fits."""
    listed = [unit for unit in units or state.run.contract.plan.units if not unit.provisional]
    texts = (_document(state, listed, closes, most) for most in (200, 50, 10, 2))
    return next((text for text in texts if len(text) <= LONGEST), f"Closes {closes}\n" if closes else "")


def with_issues(report: str, run: Run, issues: Sequence[StoryIssue], *, is_stacked: bool) -> str:
    """A story's pull request: which issue it closes, and the evidence for that issue's criteria."""
    before, after = [], []
    for issue in issues:
        if why := story_audit.why_it_stays_open(run, issue):
            before.append(f"Part of {issue.reference}, which stays open because {why}.")
        else:
            before += [f"Closes {issue.reference}", _STACKED] if is_stacked else [f"Closes {issue.reference}"]
        shown = story_audit.evidence(run, issue)
        lines = [f"{_text(box.title, 100)}: {_text(shown[box], 150) or '**no evidence**'}" for box in shown]
        if lines:
            after += [f"## Criteria of {issue.reference}", _bullets(lines, 30)]
    whole = "\n\n".join([*before, report.rstrip("\n"), *after]) + "\n"
    return whole if len(whole) <= _GITHUB_TAKES else "\n\n".join([*before, report])


def title(run: Run, units: Sequence[Unit]) -> str:
    planned = [unit for unit in units if not unit.revision]
    idea = (run.contract.options.idea or "").strip().partition("\n")[0].lstrip("# ")
    return as_subject(one_line(idea or (planned[0].title if len(planned) == 1 else run.contract.loop), 100))


def as_subject(text: str) -> str:
    """For a title or a commit's subject, where nothing can be escaped."""
    return re.sub(r"(?<![\w`/])@(?=\w)", "", closing_nothing(text))


def closing_nothing(text: str) -> str:
    """GitHub closes the issue that follows a word such as "fixes", also in a commit's message."""
    return _CLOSES.sub(r"\1issue ", text)


def caveats(state: LoopState, units: Sequence[Unit]) -> list[str]:
    built = (unit for unit in units if state.run.standings[unit.id].status is not UnitStatus.SKIPPED)
    return [f"{unit.own_id or unit.title}: {each}" for unit in built for each in state.caveats.get(unit.id, ())]


def _document(state: LoopState, units: Sequence[Unit], closes: str, most: int) -> str:
    run = state.run
    entries = concerns.entries(state, units)
    proven = [entry for entry in entries if entry.status is UnitStatus.PROVEN]
    decided = [memo for memo in state.memory if memo.kind is not MemoKind.LESSON]
    sections = {
        "Units": [_entry(run, entry, most) for entry in entries],
        "Left open by the final review": [*map(_text, run.closing.remains if run.closing else ())],
        "Files": [_code(path) for path in sorted(state.changed) if not run.contract.is_bookkeeping(path)],
        "Decisions": [_text(memo.in_full, 1000) for memo in decided],
        "Cost": [_cost(state.runs[state.first_run :] or [run])],
    }
    parts = [f"Closes {closes}"] if closes else []
    parts += [f"# {_text(title(run, units))}", f"{len(proven)} of {count(len(units), 'unit')} proven."]
    parts += _changed_tests(state, units, most)
    parts += _asked(run)
    parts += [f"## {heading}\n\n{_bullets(lines, most)}" for heading, lines in sections.items() if lines]
    return "\n\n".join(parts) + "\n"


def _changed_tests(state: LoopState, units: Sequence[Unit], most: int) -> list[str]:
    """They come first, since a reviewer is the one who answers for them."""
    standings = [state.run.standings[unit.id] for unit in units]
    if not (tests := unreviewed.of_units(standings)):
        return []
    is_open = any(each.shown and each.shown.awaits_a_yes for each in standings)
    answer = "Nobody has accepted that yet." if is_open else "The user accepted that."
    entries = []
    for title, rows in unreviewed.grouped(state, tests):
        sides = [f"{side}: {_code(line)}" for side, line in rows]
        entries.append("\n  - ".join([_text(title), *sides]))
    return ["## Changed expectations", f"{unreviewed.summary(tests)}. {answer}", _bullets(entries, most)]


def _asked(run: Run) -> list[str]:
    """Of a plan, the units' titles say it."""
    contract = run.contract
    lone_goal = "" if contract.plan.units[0].file else contract.plan.units[0].goal
    if not (text := contract.options.idea or lone_goal):
        return []
    lines = plain(text.strip()[:_LONGEST_REQUEST]).split("\n")
    if len(text) > _LONGEST_REQUEST:
        lines.append("…")
    return ["## What was asked", "\n".join(f"> {_text(line, _LONGEST_REQUEST)}".rstrip() for line in lines)]


def _entry(run: Run, entry: concerns.Entry, most: int) -> str:
    unit, proof = entry.unit, proof_report.proof_of(run, entry.unit.id)
    is_proven, summary = entry.status is UnitStatus.PROVEN, run.standings[unit.id].summary
    verdict = _text(entry.verdict, 600)
    if is_proven and proof and proof.evidence.tests:
        tests, turned = proof.evidence.tests[: min(most, 10)], proof.evidence.turned
        verdict = f"proven. Red without the change and green with it: {', '.join(map(_code, tests))}"
        verdict += f", and {turned - len(tests)} more" if turned > len(tests) else ""
        verdict += "".join(f"; {fact}" for fact in proof_report.strength(proof.evidence))
    details = [_text(line, 600) for line in entry.details[:most]]
    details += [f"and {len(entry.details) - most} more"] if len(entry.details) > most else []
    details += [f"what changed: {_text(summary)}"] if summary and entry.status in BUILT else []
    heading = _text(run.contract.heading(unit, ": "))
    return "\n  - ".join([f"{'✓' if is_proven else '⚠'} {heading}. It is {verdict}", *details])


def _cost(runs: Sequence[Run]) -> str:
    usd = total_usd([run.cost for run in runs])
    spent = "The agent reported no cost" if usd is None else money(usd, estimated=any(run.estimates for run in runs))
    ticks = count(sum(run.iterations for run in runs), "tick")
    return f"{spent}, for {ticks} in {len(runs)} runs" if len(runs) > 1 else f"{spent}, for {ticks}"


def _bullets(lines: Sequence[str], most: int) -> str:
    return "\n".join(f"- {line}" for line in first_few(lines, most))


def _text(text: str, most: int = 500) -> str:
    """It mentions nobody, closes no issue, and opens no link, tag or code block."""
    return inert_markdown(closing_nothing(one_line(text, most)))


def _code(text: str) -> str:
    return f"`{one_line(text, 300).replace('`', chr(39))}`"
