"""The questions that come before a merge. Nothing is merged or pushed without a yes."""

import re

from loopboard.core.engine.plan import marks
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.formats import goal
from loopboard.core.model import events as ev
from loopboard.core.model.facts import Gate, GateKind, UnitStatus
from loopboard.core.model.text import count, listing, one_line
from loopboard.core.workspace.repository import Repository

_REMAINS = 10


def at_the_end(journal: Journal, checkout: Checkout) -> Gate | None:
    """The question that ends a run in a worktree, unless it has been answered or there is nothing to merge."""
    settings, branches = checkout.contract.worktree, journal.state.branches
    if settings is None or not branches or journal.run.merge_outcome:
        return None
    repo, gate_id = checkout.origin, journal.state.next_gate_id
    tip = repo.branches.tip(branches[-1].name)
    base = repo.branches.tip(settings.base) or branches[0].base
    if tip is None or not (commits := repo.history.count(tip, base)):
        marks.carry_over(journal)
        journal.append(ev.BranchesMerged(f"There is nothing to merge into {settings.base}", merged=False))
        return None
    fork = repo.history.merge_base(base, tip) or base
    evidence = journal.keep_evidence(_work_first(checkout, fork, tip))
    size = f"{count(commits, 'commit')}, {_size(repo, fork, tip)}"
    names = listing([branch.name for branch in branches])
    statuses = [standing.status for standing in journal.run.standings.values()]
    caveats = [f"{count(statuses.count(UnitStatus.SKIPPED), 'unit')} skipped"] * (UnitStatus.SKIPPED in statuses)
    caveats += [f"{settings.base} has moved since, and the checks have not seen the two together"] * (fork != base)
    if settings.pull_requests:
        asks = f"Push {names}, and open {count(len(branches), 'pull request')} towards {settings.base}?"
        does = "Each branch will be pushed to origin, with a pull request against the one before. Nothing is merged."
    else:
        asks, does = (
            f"Merge {names} into {settings.base}?",
            f"It will be merged into {settings.base} here. Nothing is pushed.",
        )
    question = f"{asks} {'; '.join([size, *caveats])}."
    if remains := journal.run.closing.remains if journal.run.closing else ():
        more = [f"and {len(remains) - _REMAINS} more, which `loopboard report` lists"] * (len(remains) > _REMAINS)
        question += " The closing review leaves open:" + "".join(f"\n- {each}" for each in (*remains[:_REMAINS], *more))
    unit, tree = checkout.contract.plan.units[-1].id, repo.history.tree_of(tip)
    return Gate(
        gate_id, GateKind.MERGE, unit, question, does, "The branches are kept.", None, tree, evidence, commit=tip
    )


def for_a_fix(journal: Journal, checkout: Checkout) -> Gate | None:
    """The question about one unit's commit from a lane, if there is one that has not been put."""
    run, repo = journal.run, checkout.origin
    asked = {gate.unit for gate in run.gates.values() if gate.branch}
    offers = (
        journal.state.ticks[each.offer] for each in run.standings.values() if each.offer and each.unit not in asked
    )
    tick = next((tick for tick in offers if tick.commit), None)
    if tick is None or tick.commit is None:
        return None
    tip, into, unit = tick.commit, repo.branches.current(), run.contract.plan.unit(tick.unit)
    branch = repo.branches.create(f"loopboard/{run.contract.loop}-{goal.name(unit.id)}", tip)
    fork = repo.history.merge_base("HEAD", tip) or tick.base.tree
    facts = f"{_size(repo, fork, tip)}, {'checks green' if tick.results else 'passed by the judge'}"
    return Gate(
        journal.state.next_gate_id,
        GateKind.MERGE,
        unit.id,
        f'Merge the fix for "{one_line(unit.title, 100)}" into {into or "your branch"}? {facts}.',
        "It will be merged here, and judged again on your tree. Nothing is pushed.",
        f"The fix is kept on {branch}, and the criterion stays unmet.",
        tick.id,
        repo.history.tree_of(tip),
        journal.keep_evidence(_work_first(checkout, fork, tip)),
        commit=tip,
        branch=branch,
        into=into,
    )


def _work_first(checkout: Checkout, fork: str, tip: str) -> str:
    """The diff, with the plan's marks at its end."""
    diff, rest = checkout.snapshots.evidence(fork, tip)
    own = tuple(f"diff --git a/{path}" for path in checkout.contract.stop.not_progress)
    return "".join(sorted(re.split(r"(?m)^(?=diff --git )", diff), key=lambda part: part.startswith(own))) + rest


def _size(repo: Repository, old: str, new: str) -> str:
    changes = repo.history.file_changes(old, new)
    added, removed = sum(each.added for each in changes), sum(each.removed for each in changes)
    return f"{count(len(changes), 'file')}, +{added} -{removed}"
