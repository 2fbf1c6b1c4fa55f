"""What an `accept` loop puts on file: the evidence for each judgement, and a directive for each failure."""

from loopboard.core.missions import judging, prompts
from loopboard.core.missions.mission import Briefing
from loopboard.core.model.facts import Decision, Standing
from loopboard.core.model.state import LoopState, Tick

_SAID = 40_000
_TREE = "Tree: "  # starts the last line of the evidence's preamble; files of earlier versions have it too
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
    evidence = f"{evidence}\n\nThe judge said:\n\n{prompts.fenced(said)}".strip() if said else evidence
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
                    (*(prompts.fenced(each, "sh") for each in own), judge.statement.test, "" if own else by_a_judge),
                )
            ),
        )
    return found


def without_preamble(evidence: str) -> str:
    """What a file of evidence shows, after the criterion and the tree. All of it, if it names no tree."""
    lines = evidence.split("\n")
    start = next((at + 1 for at, line in enumerate(lines) if line.startswith(_TREE)), 0)
    return "\n".join(lines[start:])


def _safe(unit: str) -> str:
    return "".join(character if character.isalnum() or character in "-." else "_" for character in unit).lstrip(".")
