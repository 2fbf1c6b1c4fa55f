"""A unit's proof as scripts read it, and in one line."""

from collections.abc import Sequence
from typing import Any

from loopboard.core.model.facts import BUILT, Standing, UnitStatus
from loopboard.core.model.proof import By, ChangedTest, Evidence, Proof
from loopboard.core.model.state import Run
from loopboard.core.model.text import count, first_few, listing, one_line

_PASSED_BY = {
    By.CRITIC: "a critic passed it",
    By.JUDGE: "a judge passed it",
    By.REVIEW: "the review is clean",
    By.SCORE: "the score is better by more than the noise",
}


def proof_of(run: Run, unit: str) -> Proof | None:
    """A review keeps no record of proof."""
    standing = run.standings[unit]
    if standing.review and standing.status is UnitStatus.PROVEN:
        return standing.shown or Proof(By.REVIEW)
    return standing.shown


def as_json(run: Run, unit: str, status: UnitStatus) -> dict[str, Any]:
    return proof_json(proof_of(run, unit) or Proof(), is_proven=status is UnitStatus.PROVEN)


def proof_json(proof: Proof, *, is_proven: bool) -> dict[str, Any]:
    evidence = proof.evidence
    untested: dict[str, list[int]] = {}
    for stretch in evidence.untested or ():
        untested.setdefault(stretch.path, []).extend(stretch.lines)
    by_file = [{"path": path, "lines": lines} for path, lines in untested.items()]
    mutants = None
    if evidence.mutants:
        survived = [{"path": each.path, "line": each.line, "change": each.change} for each in evidence.mutants.survived]
        mutants = {"killed": evidence.mutants.killed, "survived": survived}
    return {
        "by": proof.by if is_proven else None,
        "tests": list(evidence.tests),
        "doubts": list(evidence.doubts),
        "changed-tests": [{"test": it.test, "before": it.before, "after": it.after} for it in evidence.changed_tests],
        "untested": None if evidence.untested is None else by_file,
        "mutants": mutants,
    }


def line(run: Run, unit: str) -> str:
    """What proves the unit, or why it is only done. Empty while it has no work that passed."""
    standing, proof = run.standings[unit], proof_of(run, unit)
    if standing.status not in BUILT and not (proof and standing.status is UnitStatus.AWAITING_APPROVAL):
        return ""
    if proof is None or not proof.holds or standing.status is UnitStatus.DONE:
        return f"not proven: {why_not(standing)}"
    return f"{rests_on(proof)}; {standing.challenge.outcome}" if standing.challenge else rests_on(proof)


def rests_on(proof: Proof) -> str:
    """What a verdict rests on, in one line."""
    evidence = proof.evidence
    facts = [what_shows(proof), *strength(evidence)]
    if evidence.stayed:
        facts.append(f"{evidence.stayed} stayed green")
    if evidence.hidden_passed is not None and not evidence.hidden_failed:
        facts.append("the hidden tests pass")
    if evidence.flaky:
        facts.append(f"flaky: {listing(evidence.flaky, 3)}")
    return "; ".join(facts)


def strength(evidence: Evidence) -> list[str]:
    """How much the change's tests notice, as far as that was measured."""
    facts = []
    who, whom = ("it", "it") if evidence.turned == 1 else ("they", "them")
    if (mutants := evidence.mutants) and (tried := mutants.killed + len(mutants.survived)):
        facts.append(f"{who} caught {mutants.killed} of {count(tried, 'deliberate fault')}")
    if lines := sum(len(stretch.lines) for stretch in evidence.untested or ()):
        facts.append(f"{count(lines, 'changed line')} {'is' if lines == 1 else 'are'} never run by {whom}")
    return facts


def gaps(evidence: Evidence) -> list[str]:
    """What the change's tests miss, each with its place. These deny nothing."""
    found = [f"not caught: {each.text}" for each in evidence.mutants.survived] if evidence.mutants else []
    if evidence.untested:
        found.append(f"never run: {listing([each.place for each in evidence.untested], 20)}")
    return found


def what_shows(proof: Proof) -> str:
    evidence = proof.evidence
    if proof.by is By.TESTS:
        more = f" and {evidence.turned - 2} more" if evidence.turned > 2 else ""
        return f"{count(evidence.turned, 'test')} went from red to green ({listing(evidence.tests[:2])}{more})"
    if proof.by is By.CHECK and evidence.checks:
        return f"{listing([f'`{one_line(label, 80)}`' for label in evidence.checks], 2)} went from red to green"
    return _PASSED_BY.get(proof.by, "its checks pass") if proof.by else "nothing shows the change"


def what_it_changes(tests: Sequence[ChangedTest]) -> str:
    parts = []
    if changed := [each.test for each in tests if each.after is not None]:
        parts.append(f"changes what {listing(changed, 3)} {'expects' if len(changed) == 1 else 'expect'}")
    if removed := [each.test for each in tests if each.after is None]:
        parts.append(f"deletes {listing(removed, 3)}")
    return ", and ".join(parts)


def why_not(standing: Standing) -> str:
    proof = standing.shown
    if proof is None:
        return "nothing in this run shows a change"
    evidence = proof.evidence
    if evidence.doubts:
        return "; ".join(first_few(evidence.doubts, 5))
    if proof.changed_tests:
        return "the checks pass only with changes to the tests or their settings"
    if proof.awaits_a_yes:
        return f"it {what_it_changes(evidence.changed_tests)}"
    if weak := [each for each in evidence.changed_tests if not each.fails_on_old_code]:
        if all(each.after is None for each in weak):
            return f"it {what_it_changes(weak)}, which you accepted"
        names = listing([each.test for each in weak if each.after is not None], 3)
        return f"you accepted the change to {names}, which does not fail on the old code"
    if evidence.hidden_failed:
        return f"{count(evidence.hidden_failed, 'hidden test')} still failed after it"
    if proof.by:
        return standing.failure or "its proof no longer stands"
    if evidence.empty:
        return f"the tests that turned green assert nothing ({listing(evidence.empty, 3)})"
    if evidence.flaky:
        return f"no test was red without the change, and a flaky result proves nothing ({listing(evidence.flaky, 3)})"
    return "no test or check was red without the change and green with it"
