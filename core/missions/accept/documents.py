"""What an `accept` loop puts on file: the evidence for each judgement, and a directive for each failure."""

import re
from collections.abc import Sequence

from loopboard.core.missions import judging, prompts
from loopboard.core.missions.mission import Briefing
from loopboard.core.model.facts import Decision, Standing
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.model.text import fenced, listing

_SAID = 40_000
_TREE = "Tree: "  # starts the last line of the evidence's preamble; files of earlier versions have it too
_PASSES, _VERDICT = ("Intent", "Blast radius", "Evidence", "Degenerate input"), "Verdict"
_PART = re.compile(
    rf"^([ \t#*_>-]{{0,12}}(?:(?i:pass )?\d[.):]? ?[—–-]? ?)?[*_]{{0,3}}"
    rf"(?:(?i:{'|'.join(_PASSES)})s?[*_]{{0,3}}(?: ?[:.—–][*_]{{0,3}}|[ \t]*$)"
    r"|(?=(?:VERDICT|REASON|QUESTION|CONFLICT)\b)))",
    re.M,
)
_NARROW = "Change only what this criterion needs. Leave other behaviour, the spec and the tests that exist as they are."


def evidence_name(tick: Tick) -> str:
    return f"evidence/{_safe(tick.unit)}-{tick.id}.md"


def directive_name(standing: Standing) -> str:
    return f"directives/{_safe(standing.unit)}-{standing.attempts + 1}.md"


def of(state: LoopState, tick: Tick, decision: Decision, briefing: Briefing) -> dict[str, str]:
    now = next((standing for standing in decision.standings if standing.unit == tick.unit), None)
    if now is None or now.last != tick.id:
        return {}
    contract, judge = state.run.contract, judging.seat(tick)
    unit, worker = contract.plan.unit(tick.unit), judge.worker or next(reversed(tick.answers_in(judge.name)), None)
    said = briefing.said(worker)[-_SAID:].strip() if worker else ""
    evidence = prompts.check_output(tick.results, briefing.output)
    if said and worker and worker.result:
        evidence = f"{evidence}\n\n{_judgement(said, worker.result.cites)}".strip()
    tree = tick.checked.tree if tick.checked else tick.before.tree
    found = {evidence_name(tick): f"# Evidence for {unit.id}\n\n{unit.goal}\n\n{_TREE}{tree}\n\n{evidence}\n"}
    if now.directive == directive_name(now):
        own = [check.label for check in unit.checks if not check.project_wide]
        by_a_judge = "A fresh judge must pass the criterion. Add a test that fails without the fix."
        found[now.directive] = prompts.render(
            contract,
            "directive",
            unit=unit.id,
            criterion=unit.goal,
            evidence=f"{now.failure[:1].upper()}{now.failure[1:]}.\n\n{evidence}".strip(),
            clause=unit.clause or unit.file,
            scope=f"{judge.statement.scope}\n\n{_NARROW}".strip(),
            test="\n\n".join(
                filter(
                    None,
                    (*(fenced(each, "sh") for each in own), judge.statement.test, "" if own else by_a_judge),
                )
            ),
        )
    return found


def _judgement(said: str, cites: Sequence[str] | None) -> str:
    """All that the judge said, with each of its passes under a heading."""
    parts = [] if cites is None else [f"Lines that the judge cites, and that exist: {listing(cites, 20) or 'none'}"]
    lead, *rest = _PART.split(said)
    given: dict[str, str] = {}
    for start, text in zip(rest[::2], rest[1::2], strict=True):
        title = next((title for title in _PASSES if title.lower()[:5] in start.lower()), _VERDICT)
        given[title] = f"{given.get(title, '')}{start if title == _VERDICT else ''}{text}"
    if given.keys() <= {_VERDICT}:
        return "\n\n".join([*parts, "The judge did not keep its four passes apart. It said:", fenced(said)])
    if lead.strip():
        parts += ["The judge said:", fenced(lead)]
    for title in (*_PASSES, _VERDICT):
        text = given.get(title, "").strip()
        parts += [f"### {title}", fenced(text) if text else "The judge gave none."]
    return "\n\n".join(parts)


def without_preamble(evidence: str) -> str:
    """What a file of evidence shows, after the criterion and the tree. All of it, if it names no tree."""
    lines = evidence.split("\n")
    start = next((at + 1 for at, line in enumerate(lines) if line.startswith(_TREE)), 0)
    return "\n".join(lines[start:])


def _safe(unit: str) -> str:
    return "".join(character if character.isalnum() or character in "-." else "_" for character in unit).lstrip(".")
