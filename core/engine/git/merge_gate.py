"""The questions that come before a merge. Nothing is merged or pushed without a yes."""

import re
from pathlib import Path

from loopboard.core.engine.plan import marks
from loopboard.core.engine.run.context import Context
from loopboard.core.formats import goal
from loopboard.core.model import events as ev
from loopboard.core.model.facts import Gate, GateKind, UnitStatus
from loopboard.core.model.text import count, listing, one_line
from loopboard.core.workspace import worktree
from loopboard.core.workspace.git import Git

_REMAINS = 10


def at_the_end(context: Context) -> Gate | None:
    """The question that ends a run in a worktree, unless it has been answered or there is nothing to land."""
    settings, branches = context.contract.worktree, context.state.branches
    if settings is None or not branches or context.run.merge_outcome:
        return None
    git, gate_id = Git(Path(settings.origin)), context.state.next_gate_id
    tip = worktree.commit_of(git, f"refs/heads/{branches[-1].name}")
    base = worktree.commit_of(git, f"refs/heads/{settings.base}") or branches[0].base
    if tip is None or not (commits := worktree.commits_beyond(git, tip, base)):
        marks.carry_over(context)
        context.append(ev.BranchesMerged(f"There is nothing to merge into {settings.base}", merged=False))
        return None
    fork = git.text("merge-base", base, tip, allow=(1,)) or base
    evidence = context.keep_evidence(_work_first(context, fork, tip))
    size = f"{count(commits, 'commit')}, {_size(git, fork, tip)}"
    names = listing([branch.name for branch in branches])
    statuses = [standing.status for standing in context.run.standings.values()]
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
    if remains := context.run.closing.remains if context.run.closing else ():
        more = [f"and {len(remains) - _REMAINS} more, which `loopboard report` lists"] * (len(remains) > _REMAINS)
        question += " The closing review leaves open:" + "".join(f"\n- {each}" for each in (*remains[:_REMAINS], *more))
    unit, tree = context.contract.plan.units[-1].id, git.text("rev-parse", f"{tip}^{{tree}}")
    return Gate(
        gate_id, GateKind.MERGE, unit, question, does, "The branches are kept.", None, tree, evidence, commit=tip
    )


def for_a_fix(context: Context) -> Gate | None:
    """The question about one unit's commit from a lane, if there is one that has not been put."""
    run, git = context.run, Git(Path(context.contract.origin))
    asked = {gate.unit for gate in run.gates.values() if gate.branch}
    offers = (
        context.state.ticks[each.offer] for each in run.standings.values() if each.offer and each.unit not in asked
    )
    tick = next((tick for tick in offers if tick.commit), None)
    if tick is None or tick.commit is None:
        return None
    tip, into, unit = tick.commit, worktree.current_branch(git), run.contract.plan.unit(tick.unit)
    branch = worktree.free_branch(git, f"loopboard/{run.contract.loop}-{goal.name(unit.id)}", tip)
    fork = git.text("merge-base", "HEAD", tip, allow=(1,)) or tick.base.tree
    facts = f"{_size(git, fork, tip)}, {'checks green' if tick.results else 'passed by the judge'}"
    return Gate(
        context.state.next_gate_id,
        GateKind.MERGE,
        unit.id,
        f'Merge the fix for "{one_line(unit.title, 100)}" into {into or "your branch"}? {facts}.',
        "It will be merged here, and judged again on your tree. Nothing is pushed.",
        f"The fix is kept on {branch}, and the criterion stays unmet.",
        tick.id,
        git.text("rev-parse", f"{tip}^{{tree}}"),
        context.keep_evidence(_work_first(context, fork, tip)),
        commit=tip,
        branch=branch,
        into=into,
    )


def _work_first(context: Context, fork: str, tip: str) -> str:
    """The diff, with the plan's marks at its end."""
    diff, rest = context.snapshots.evidence(fork, tip)
    own = tuple(f"diff --git a/{path}" for path in context.contract.stop.not_progress)
    return "".join(sorted(re.split(r"(?m)^(?=diff --git )", diff), key=lambda part: part.startswith(own))) + rest


def _size(git: Git, old: str, new: str) -> str:
    counts = [line.split("\t")[:2] for line in git.text("diff-tree", "--numstat", "-r", old, new).splitlines()]
    added, removed = (sum(int(pair[side]) for pair in counts if pair[side].isdigit()) for side in (0, 1))
    return f"{count(len(counts), 'file')}, +{added} -{removed}"
