"""Carrying out a yes at a merge gate. Only the commit that was shown is merged or pushed."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from loopboard.core.engine.git import commit_program, merge_gate, ownership
from loopboard.core.engine.git.publish import NotDone, publish, run_in
from loopboard.core.engine.plan import marks, users_plan
from loopboard.core.engine.programs.setup import Supervisor
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.environment import EnvironmentProblem
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model import events as ev
from loopboard.core.model.errors import GitFailed
from loopboard.core.model.facts import Decision, Gate
from loopboard.core.model.text import listing
from loopboard.core.workspace import git_commands

# Given the tip and the tree that merging it would give: why the checks are red there, or nothing.
CheckMerged = Callable[[Gate, str], Awaitable[str]]
_TRIES = 3  # while the base keeps moving


class _Outdated(Exception):
    """What would be merged is not what was shown."""


async def carry_out(
    journal: Journal, checkout: Checkout, supervisor: Supervisor, gate: Gate, check: CheckMerged
) -> bool:
    """Do what was approved. If that cannot be done, everything is as it was, and a gate is open again."""
    settings, branches = checkout.contract.worktree, checkout.origin.branches
    assert gate.commit
    try:
        if gate.branch:
            into = branches.current()
            if into is None or into != (gate.into or into):  # it is judged again on the tree that is checked out
                raise NotDone(f"check out {gate.into or 'a branch'}, then approve again.")
            await _merge(journal, checkout, supervisor, gate, gate.branch, into, check)
            with suppress(GitFailed):  # it is gone already, or holds more by now
                branches.move(gate.branch, None, gate.commit, "merged")
        elif settings and journal.state.branches:  # else it was merged just before a crash
            top = journal.state.branches[-1].name
            if branches.tip(top) not in (None, gate.commit):
                raise _Outdated(f"{top} has moved since you were asked, so nothing was merged or pushed.")
            if settings.pull_requests:
                how = await publish(journal, checkout, supervisor, gate.commit)
                if checkout.contract.follows_pull_request:  # the branches stay the loop's until that is over
                    return True
            else:
                await _merge(journal, checkout, supervisor, gate, top, settings.base, check)
                how = f"Merged into {settings.base}"
            marks.carry_over(journal)
            journal.append(ev.BranchesMerged(how, merged=not settings.pull_requests))
    except NotDone as failure:
        journal.append(ev.AnswerFailed(gate.asked_again(str(failure)), str(failure)))
        return False
    except _Outdated as outdated:  # the next gate shows what there is now
        journal.note(str(outdated))
        journal.append(ev.GateClosed(gate.id, Decision()))
        return False
    return True


async def _merge(
    journal: Journal, checkout: Checkout, supervisor: Supervisor, gate: Gate, top: str, into: str, check: CheckMerged
) -> None:
    repo, history, tip = checkout.origin, checkout.origin.history, gate.commit or ""
    for _ in range(_TRIES):
        base = repo.branches.tip(into)
        if base is None:
            raise NotDone(f"the branch {into} is gone. Merge {top} by hand, then reject.")
        if not history.count(tip, base):
            return
        _require_no_operation(checkout, into)
        result = tip
        if history.count(base, tip):
            merged, conflicts = merge_gate.merged_tree(journal, checkout, base, tip)
            if conflicts:
                remedy = f"Merge {top} by hand and approve again, or reject."
                raise NotDone(f"it conflicts with {into} in {listing(conflicts)}. {remedy}")
            if not merge_gate.shows(checkout, gate, base, merged):
                raise _Outdated(f"{into} has moved, and the merge would now change other lines than you were shown.")
            if red := await check(gate, merged):
                remedy = f"Merge {into} into {top} and fix that there, then approve again; or reject."
                raise NotDone(f"{into} has moved, and on the merged result {red} {remedy}")
            # The commit is made first, so that the checkout only moves forward and a crash cannot leave it half merged.
            try:
                result = history.make_commit(merged, [base, tip], f"Merge {top}")
            except GitFailed as error:
                raise EnvironmentProblem(
                    f"The merge commit cannot be made: {error.cause}.", "Fix that, then approve."
                ) from None
        if repo.branches.tip(into) == base:
            await _move_forward(journal, checkout, supervisor, into, base, result)
            return
    raise NotDone(f"{into} kept moving while the checks ran. Approve again.")


def _require_no_operation(checkout: Checkout, into: str) -> None:
    """During a rebase or a bisect no tree has the branch checked out, so the user's own is looked at too."""
    repo = checkout.origin
    folder = repo.worktrees.on_branch(into) or (None if repo.branches.current() else repo.root)
    if folder and (operations := sorted(checkout.repository_at(folder).index.half_done())):
        raise ownership.under_way(operations[0], folder)


async def _move_forward(
    journal: Journal, checkout: Checkout, supervisor: Supervisor, into: str, base: str, result: str
) -> None:
    _require_no_operation(checkout, into)
    folder = checkout.origin.worktrees.on_branch(into)
    if folder is None:
        checkout.origin.branches.move(into, result, base, "merge")
        return
    there = checkout.repository_at(folder)
    await commit_program.wait_for_lock(there, supervisor.setup(checkout, None, bounded=False))
    taken = users_plan.taken_edits(journal, there)  # the branch has them, and git would refuse to overwrite them
    there.index.discard(taken)
    if failure := await run_in(journal, checkout, supervisor, folder, git_commands.fast_forward(result)):
        users_plan.return_edits(journal, there, taken)
        raise NotDone(f"{failure} Fix that in {folder}, then approve again.")
