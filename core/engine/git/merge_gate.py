"""The questions that come before a merge. Nothing is merged or pushed without a yes."""

import math
import re
from collections.abc import Sequence

from loopboard.core.engine.git import worktrees
from loopboard.core.engine.plan import marks, users_plan
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.formats import goal
from loopboard.core.model import concerns, scores, unreviewed
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Contract, Unit, Worktree
from loopboard.core.model.facts import Gate, GateKind, Outcome, Snapshot, UnitStatus
from loopboard.core.model.state import Tick
from loopboard.core.model.text import count, first_few, listing, one_line
from loopboard.core.workspace.history import MergeResult

_REMAINS, _LISTED, _DETAILS = 10, 20, 10


def at_the_end(journal: Journal, checkout: Checkout) -> Gate | None:
    """The question that ends a run whose work is on a branch, unless it is answered or nothing is to be merged."""
    settings = checkout.contract.worktree
    if journal.run.merge_outcome:
        return None
    if (held := journal.state.held) and not (held.awaits_a_yes and journal.state.unreviewed):
        return _for_held_work(journal, checkout, held)
    if settings is None or not journal.state.branches:
        return _for_changed_tests(journal, checkout) if journal.state.unreviewed else None
    if gate := for_the_branches(journal, checkout, settings):
        return gate
    marks.carry_over(journal)
    journal.append(ev.BranchesMerged(f"There is nothing to merge into {settings.base}", merged=False))
    return None


def for_the_branches(journal: Journal, checkout: Checkout, settings: Worktree, up_to: str | None = None) -> Gate | None:
    repo, gate_id, branches = checkout.origin, journal.state.next_gate_id, journal.state.branches
    tip, fork = up_to or repo.branches.tip(branches[-1].name), fork_of(journal, None)
    base = repo.branches.tip(settings.base) or branches[0].base
    if tip is None or not (commits := len(repo.history.first_parents(tip, without=(base, fork)))):
        return None
    old, new, has_moved = _what_to_show(journal, checkout, base, tip, fork, merges=not settings.pull_requests)
    evidence = journal.keep_evidence(_work_first(checkout, old, new))
    size = f"{count(commits, 'commit')}, {_size(checkout, old, new)}"
    names = listing([branch.name for branch in branches])
    statuses = [standing.status for standing in journal.run.standings.values()]
    skipped = statuses.count(UnitStatus.SKIPPED)
    caveats = [f"{count(skipped, 'unit')} skipped"] if skipped else []
    if has_moved:
        together = "have not seen the two together" if settings.pull_requests else "run on the merged result first"
        together = f"the checks {together}" if last_green(journal) else "there is no check to run on the two together"
        caveats.append(f"{settings.base} has moved since, and {together}")
    if journal.run.pushed:
        asks = f"Push {names} to {listing(list(journal.run.pull_requests.values()))}?"
        does = "The pull request gets the new commits, and a new description. Nothing is merged."
    elif settings.pull_requests:
        asks = f"Push {names}, and open {count(len(branches), 'pull request')} towards {settings.base}?"
        does = "Each branch will be pushed to origin, with a pull request against the one before. Nothing is merged."
    else:
        asks, does = (
            f"Merge {names} into {settings.base}?",
            f"It will be merged into {settings.base} here. Nothing is pushed.",
        )
    if checkout.contract.chosen.score_command and (score := scores.progress(journal.run)):
        caveats.insert(0, f"the score went from {score.change}")
    question = f"{asks} {'; '.join([size, *caveats])}."
    if remains := journal.run.closing.remains if journal.run.closing else ():
        shown = first_few(remains, _REMAINS, ", which `loopboard report` lists")
        question += " The final review leaves open:" + "".join(f"\n- {each}" for each in shown)
    question += _details(journal, checkout, old, new, journal.run.contract.plan.units)
    unit, tree = checkout.contract.plan.units[-1].id, repo.history.tree_of(tip)
    kept = "The branches are kept."
    return Gate(
        gate_id, GateKind.MERGE, unit, question, does, kept, None, tree, evidence, commit=tip, base=old, shown=new
    )


def _for_held_work(journal: Journal, checkout: Checkout, held: ev.DeliveryHeld) -> Gate:
    known, repo, units = journal.state.checkout, checkout.origin, journal.run.contract.plan.units
    assert known
    old, into = known.head or repo.history.tree_of(None), known.branch_name or "your checkout"
    size = _size(checkout, old, held.commit)
    question = f"Merge {held.branch} into {into}? {size}. It could not be delivered: {held.reason}"
    return Gate(
        journal.state.next_gate_id,
        GateKind.MERGE,
        units[-1].id,
        question + _details(journal, checkout, old, held.commit, units),
        f"It is tried again. Put right what is in the way first, or merge {held.branch} by hand.",
        f"The work stays on {held.branch}.",
        tree=repo.history.tree_of(held.commit),
        evidence=journal.keep_evidence(_work_first(checkout, old, held.commit)),
        commit=held.commit,
        base=old,
        shown=held.commit,
    )


def _for_changed_tests(journal: Journal, checkout: Checkout) -> Gate:
    """Where there is no merge gate to ask about them."""
    state, plan = journal.state, journal.run.contract.plan
    assert state.unreviewed
    tests, ticks = unreviewed.asked(state), [state.ticks[name] for name in state.unreviewed.asked]
    waiting = [plan.unit(unit).name for unit in unreviewed.units(state) if unit in plan.by_id]
    work = f"The work on {listing(waiting)}" if plan.is_chain and waiting else "The work"
    question = f"{unreviewed.summary(tests)}. Is that what you want?"
    rebuilt = "A builder tries again, with the old tests and your note"
    if len(waiting) > len({unit for unit, _ in tests}):
        rebuilt += ". The other units are put back on top, and need a builder only if they no longer fit"
    diffs = (_work_first(checkout, tick.base.tree, tick.seen.after.tree) for tick in ticks if tick.seen)
    return Gate(
        state.next_gate_id,
        GateKind.SUSPICIOUS_GREEN,
        next((tick.unit for tick in ticks if tick.unit in plan.by_id), plan.units[-1].id),
        "\n".join([question, *unreviewed.lines(state, tests)]),
        f"{work} is delivered." if checkout.contract.delivers else f"{work} stays.",
        f"{work} is undone. {rebuilt}.",
        evidence=journal.keep_evidence("".join(diffs)),
    )


def fork_of(journal: Journal, fix: str | None) -> str:
    """The commit after which the loop's own begin, on its branches or on that of one tick's fix."""
    state = journal.state
    return (state.ticks[fix].before.head or "") if fix else state.merged_up_to or state.branches[0].base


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
    old, new, _ = _what_to_show(
        journal, checkout, repo.history.head() or tip, tip, fork_of(journal, tick.id), merges=True
    )
    facts = f"{_size(checkout, old, new)}, {'checks green' if tick.results else 'passed by the judge'}"
    return Gate(
        journal.state.next_gate_id,
        GateKind.MERGE,
        unit.id,
        f'Merge the fix for "{one_line(unit.title, 100)}" into {into or "your branch"}? {facts}.'
        + _details(journal, checkout, old, new, [unit]),
        "It will be merged here, and judged again on your tree. Nothing is pushed.",
        f"The fix is kept on {branch}, and the criterion stays unmet.",
        tick.id,
        repo.history.tree_of(tip),
        journal.keep_evidence(_work_first(checkout, old, new)),
        base=old,
        shown=new,
        commit=tip,
        branch=branch,
        into=into,
    )


def merged_tree(journal: Journal, checkout: Checkout, base: str, tip: str, fork: str) -> MergeResult:
    history = checkout.origin.history
    if history.contains(base, fork):
        tree, conflicts = history.try_merge(base, tip)
    else:  # what the user has dropped since must not come back
        tree, conflicts = history.merge_trees(*map(history.tree_of, (fork, base, tip)))
    taken = [path for path in conflicts if users_plan.taken_version(journal, checkout, path, fork, base, tip)]
    return MergeResult(checkout.snapshots.overlay(tree, dict.fromkeys(taken, tip)), sorted({*conflicts} - {*taken}))


def shows(checkout: Checkout, gate: Gate, base: str, merged: str) -> bool:
    """Does this merge change the lines that the gate showed? The plan's own files may differ."""
    history, tip, snapshots = checkout.origin.history, gate.commit or "", checkout.snapshots

    def work(old: str, new: str) -> list[bytes]:
        own = [path for path in snapshots.changes(old, new) if checkout.contract.is_bookkeeping(path)]
        return history.changed_lines(old, snapshots.overlay(new, dict.fromkeys(own, old)))

    return work(gate.base or history.merge_base(base, tip) or base, gate.shown or tip) == work(base, merged)


def last_green(journal: Journal, before: Tick | None = None) -> Tick | None:
    """The tick whose checks a merged result must pass. It may be of an earlier run, whose work is offered again."""
    until = before.started_at if before else math.inf
    ticks = (tick for tick in reversed(journal.state.ticks.values()) if tick.lane is None and tick.started_at < until)
    return next(
        (tick for tick in ticks if tick.outcome in (Outcome.PASSED, Outcome.SUSPICIOUS) and tick.green_commands), None
    )


def _what_to_show(
    journal: Journal, checkout: Checkout, base: str, tip: str, start: str, *, merges: bool
) -> tuple[str, str, bool]:
    """The two ends of the diff, and whether the base has moved. It is what the merge would do, if that can be known."""
    history = checkout.origin.history
    fork = history.merge_base(base, tip) or base if history.contains(base, start) or not merges else start
    if fork == base or not merges:
        return fork, tip, fork != base
    tree, conflicts = merged_tree(journal, checkout, base, tip, start)
    if conflicts:
        return fork, tip, True
    checkout.snapshots.keep_tree(Snapshot(tree, ""), tree, "merged")
    return base, tree, True


def _details(journal: Journal, checkout: Checkout, old: str, new: str, units: Sequence[Unit]) -> str:
    """What the user should see before the diff."""
    state, run, ids = journal.state, journal.run, {unit.id for unit in units}
    is_whole = checkout.contract.is_apart
    tampered = {
        path for tick in state.ticks.values() if tick.unit in ids for each in tick.restored for path in each.paths
    }
    if checkout.contract.worktree:
        left = worktrees.only_copies(checkout.contract, checkout.snapshots, checkout.tree)
    else:
        ticks = (tick for tick in run.ticks if tick.unit in ids)
        left = sorted({each.text for tick in ticks if tick.seen for each in tick.seen.left_out})
    tests = unreviewed.asked(state) if is_whole else unreviewed.of_units(run.standings[unit.id] for unit in units)
    lines = [f"{unreviewed.summary(tests)}:", *unreviewed.lines(state, tests)] if tests else []
    lines += _units(concerns.entries(state, units), run.contract)
    changes, is_a_mark = checkout.origin.history.file_changes(old, new), checkout.contract.is_bookkeeping
    sizes = {each.path: f"{each.path} +{each.added} -{each.removed}" for each in changes}
    lines += _section("Files", [size for path, size in sizes.items() if not is_a_mark(path)])
    lines += _section("Plan marks", [size for path, size in sizes.items() if is_a_mark(path)])
    lines += _section(concerns.PUT_BACK, sorted(tampered)) + _section(concerns.LEFT_BEHIND, left)
    return "".join(f"\n{line}" for line in lines)


def _units(entries: Sequence[concerns.Entry], contract: Contract) -> list[str]:
    proven = sum(entry.status is UnitStatus.PROVEN for entry in entries)
    lines = [f"Units ({proven} of {len(entries)} proven):" if len(entries) > 1 else "Units:"]
    for entry in entries[:_LISTED]:
        lines.append(f"- {one_line(contract.heading(entry.unit), 90)}: {one_line(entry.verdict, 300)}")
        lines += [f"    {one_line(line, 300)}" for line in _at_most(entry.details, _DETAILS)]
    return lines + ([f"- and {len(entries) - _LISTED} more"] if len(entries) > _LISTED else [])


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return [f"{title}:", *(f"- {one_line(line, 300)}" for line in _at_most(lines, _LISTED))] if lines else []


def _at_most(lines: Sequence[str], most: int) -> Sequence[str]:
    return [*lines[:most], f"and {len(lines) - most} more"] if len(lines) > most else lines


def _work_first(checkout: Checkout, fork: str, tip: str) -> str:
    """The diff, with the plan's marks at its end."""
    diff, rest = checkout.snapshots.evidence(fork, tip)
    own = tuple(f"diff --git a/{path}" for path in checkout.contract.stop.not_progress)
    return "".join(sorted(re.split(r"(?m)^(?=diff --git )", diff), key=lambda part: part.startswith(own))) + rest


def _size(checkout: Checkout, old: str, new: str) -> str:
    """The plan's marks count as no file, here as in the report."""
    everything = checkout.origin.history.file_changes(old, new)
    changes = [each for each in everything if not checkout.contract.is_bookkeeping(each.path)]
    added, removed = sum(each.added for each in changes), sum(each.removed for each in changes)
    return f"{count(len(changes), 'file')}, +{added} -{removed}"
