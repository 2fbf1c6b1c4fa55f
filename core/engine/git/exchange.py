"""Between ticks, the loop's tree takes in what the user has done, and delivers what is finished.

With a worktree the other side is the loop's branch in the user's repository, and only commits go back and forth.
What cannot be delivered cleanly waits on a branch, and the run goes on.
"""

from msgspec import structs

from loopboard.core.engine.git import deliver, ignored_work, outgoing, prepare, take_in
from loopboard.core.engine.git.outgoing import Outgoing, Terms
from loopboard.core.engine.plan import marks
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.environment import NotDone
from loopboard.core.engine.run.journal import Journal
from loopboard.core.engine.run.plan_cache import PlanCache
from loopboard.core.model import events as ev
from loopboard.core.model.facts import Outcome, Snapshot
from loopboard.core.model.file_kinds import is_test_material
from loopboard.core.model.text import listing
from loopboard.core.workspace import files


class Unchecked(Exception):
    """The user's branch has moved, so the checks must pass on this tree first."""

    def __init__(self, tree: str, head: str | None) -> None:
        self.tree, self.head = tree, head


class AwaitsAYes(NotDone):
    def __init__(self) -> None:
        super().__init__("it changes what old tests expect, which needs your yes.")


def applies(journal: Journal, checkout: Checkout) -> bool:
    state, contract = journal.state, checkout.contract
    if contract.keeps_only_gains and outgoing.open_ticks(state):  # that try is about to be undone
        return False
    has_other_side = contract.delivers or (contract.worktree and state.branches and not checkout.tree.is_linked)
    return bool(has_other_side and state.checkout and not any(tick.lane is None for tick in state.run.live.values()))


def carry_out(journal: Journal, checkout: Checkout, plan_cache: PlanCache, terms: Terms) -> None:
    """Raises NotDone if finished work cannot be delivered. It is safe to repeat."""
    known, snapshots = journal.state.checkout, checkout.snapshots
    assert known
    ours = _on_its_branch(journal, checkout, known, terms)
    theirs, is_here = take_in.theirs_now(journal, checkout, known)
    if theirs is None and checkout.contract.worktree and known.branch_name:
        checkout.origin.branches.move(known.branch_name, known.head, None, "start")
    # A worker's own commits would have to be rebased, and could then not be undone.
    is_busy = ours.head != known.head and _finished_head(journal, checkout, ours) != ours.head
    if (
        theirs
        and (theirs.tree, theirs.head) != (known.tree, known.head)
        and not (is_busy and theirs.head != known.head)
    ):
        known, ours = _take_in(journal, checkout, known, snapshots.take(None), theirs, terms)
    waits = checkout.contract.delivers and journal.state.unreviewed is not None
    if is_here:
        has_marks = ignored_work.deliver_marks(checkout, only_look=waits)
        ignored_work.guard(journal, checkout, terms.needed)
        prepare.take_ignored_files(checkout)
        if not has_marks:
            marks.settle(journal, plan_cache)
    is_open = is_busy or _was_turned_away(journal) or _has_unjudged_tests(journal, checkout)
    if is_open and not (terms.is_last or waits):
        return
    work = outgoing.of(journal, checkout, known, ours, terms)
    if work.conflicts:
        raise deliver.in_the_way(list(work.conflicts), checkout.origin.root)
    if theirs is None and checkout.contract.delivers and _has_work(checkout, known, ours, work):
        raise NotDone(f"the branch {known.branch_name} is gone. Make it again, or merge by hand and reject.")
    if waits and (work.tree, ours.head) != (known.tree, known.head):
        raise AwaitsAYes
    if is_here and theirs:
        _to_checkout(journal, checkout, known, ours, theirs, work, terms)
    else:
        _to_branch(journal, checkout, known, ours, work)


def hold(journal: Journal, checkout: Checkout, why: NotDone, terms: Terms) -> None:
    """Put the finished work on a branch of its own."""
    known, held, branches = journal.state.checkout, journal.state.held, checkout.origin.branches
    assert known
    ours = checkout.snapshots.take("held")
    tip = _as_a_commit(journal, checkout, known, ours, terms)
    if held and checkout.origin.history.tree_of(held.commit) == checkout.origin.history.tree_of(tip):
        tip = held.commit if tip != ours.head else tip
    if held and _is_still_ours(checkout, held):
        name = held.branch
        branches.move(name, tip, held.commit, "hold")
    else:
        name = branches.create(f"loopboard/{checkout.contract.loop}", tip)
    if not held or (held.branch, held.commit, held.reason) != (name, tip, str(why)):
        journal.append(ev.DeliveryHeld(name, tip, str(why), awaits_a_yes=isinstance(why, AwaitsAYes)))


def release(checkout: Checkout, held: ev.DeliveryHeld | None) -> None:
    """Delete the branch on which work waited, unless the user has made it theirs."""
    if held and _is_still_ours(checkout, held):
        checkout.origin.branches.move(held.branch, None, held.commit, "release")


def at_the_end(journal: Journal, checkout: Checkout, plan_cache: PlanCache) -> None:
    """Where no check can run any more."""
    terms = Terms(is_last=True)
    if applies(journal, checkout) and not journal.run.merge_outcome:
        prepare.bring_into_line(journal, checkout)
        try:
            carry_out(journal, checkout, plan_cache, terms)
        except Unchecked:
            unchecked = NotDone("your branch has moved, and the two have not been checked together.")
            hold(journal, checkout, unchecked, terms)
        except NotDone as why:
            hold(journal, checkout, why, terms)


def _was_turned_away(journal: Journal) -> bool:
    """If another agent takes over, the half-done work is undone, and a delivered commit could not be."""
    last = next((tick for tick in reversed(journal.run.worked_ticks) if tick.lane is None), None)
    return last is not None and last.outcome is Outcome.TURNED_AWAY and not last.undone


def _has_unjudged_tests(journal: Journal, checkout: Checkout) -> bool:
    """Without commits, even unfinished work is delivered. That waits while it may yet change an old expectation."""
    is_asked = any(gate.originals for gate in journal.run.gates.values())
    return not (checkout.contract.commits or is_asked) and any(map(is_test_material, journal.state.suspects))


def _is_still_ours(checkout: Checkout, held: ev.DeliveryHeld) -> bool:
    branches = checkout.origin.branches
    return branches.tip(held.branch) == held.commit and not branches.checked_out_in(held.branch)


def _on_its_branch(journal: Journal, checkout: Checkout, known: Snapshot, terms: Terms) -> Snapshot:
    """A worker may have left the branch, or moved it back. Neither is delivered, and its files stay."""
    snapshots, history = checkout.snapshots, checkout.repo.history
    ours = (terms.is_as_left and snapshots.last) or snapshots.take(None)
    head = _finished_head(journal, checkout, ours) if terms.is_last and checkout.contract.plan.is_chain else ours.head
    if known.head and head != known.head and not (head and history.contains(head, known.head)):
        journal.note("A worker moved the branch back behind your commits. That is not delivered, but its files are.")
        head = known.head
    if (head, known.branch) == (ours.head, ours.branch) or (
        _finished_head(journal, checkout, ours) != head != known.head
    ):
        return ours
    checkout.tree.move_head(head, known.branch)
    return snapshots.take(None)


def _finished_head(journal: Journal, checkout: Checkout, ours: Snapshot) -> str | None:
    """HEAD without the commits that workers made for a unit that has not passed."""
    if not checkout.contract.commits or (journal.state.checkout and ours.head == journal.state.checkout.head):
        return ours.head
    ticks = outgoing.open_ticks(journal.state)
    return next((tick.before.head for tick in ticks if tick.seen and tick.seen.commits and not tick.undone), ours.head)


def _take_in(
    journal: Journal, checkout: Checkout, known: Snapshot, ours: Snapshot, theirs: Snapshot, terms: Terms
) -> tuple[Snapshot, Snapshot]:
    before = outgoing.of(journal, checkout, known, ours, terms)
    incoming = take_in.combine(journal, checkout, known, ours, theirs, before.tree)
    # Only a commit calls for a check. Otherwise a user who saves more often than the checks take would get nothing.
    if incoming.known.head not in (known.head, *terms.green) and _was_green(journal, checkout):
        after = outgoing.of(journal, checkout, incoming.known, incoming.ours, terms)
        if _has_work(checkout, incoming.known, incoming.ours, after):
            if red := terms.red.get(after.tree):
                raise NotDone(f"{known.branch_name or 'HEAD'} has moved, and on the merged result {red}")
            raise Unchecked(after.tree, incoming.known.head)
    take_in.adopt(journal, checkout, known, incoming)
    if incoming.conflicts:
        raise NotDone(f"it conflicts with your changes to {listing(list(incoming.conflicts))}.")
    return incoming.known, incoming.ours


def _was_green(journal: Journal, checkout: Checkout) -> bool:
    """A goal's work is delivered while it is red too, and a check of that would say nothing."""
    if (
        checkout.contract.commits
        and journal.state.checkout
        and checkout.repo.history.head() != journal.state.checkout.head
    ):
        return True
    last = next((tick for tick in reversed(journal.run.ticks) if tick.lane is None), None)
    return last is not None and last.outcome is Outcome.PASSED


def _has_work(checkout: Checkout, known: Snapshot, ours: Snapshot, work: Outgoing) -> bool:
    """Marks are none, nor is what the checks of a run with commits have left lying."""
    if ours.head != known.head or (checkout.contract.commits and checkout.contract.plan.is_chain):
        return ours.head != known.head
    return not all(map(checkout.contract.is_bookkeeping, checkout.snapshots.changes(known.tree, work.tree)))


def _to_checkout(
    journal: Journal,
    checkout: Checkout,
    known: Snapshot,
    ours: Snapshot,
    theirs: Snapshot,
    work: Outgoing,
    terms: Terms,
) -> None:
    snapshots, state = checkout.snapshots, journal.state
    paths = snapshots.changes(known.tree, work.tree)
    lent = tuple(sorted(paths.keys() - state.lent - outgoing.users_files(journal, checkout, known, paths)))
    if terms.needed and (taken := sorted(paths.keys() & terms.needed)):
        way_back = snapshots.restore_command(snapshots.keep_tree(known, known.tree, "yours"), taken)
        journal.note(f"The checks pass only without your uncommitted {listing(taken)}. To get that back: {way_back}")
    deliver.write(checkout.users.snapshots, theirs, known.tree, work.tree, ours.head)
    is_finished = terms.is_last or not (checkout.contract.commits and outgoing.open_ticks(state))
    settled = (
        ignored_work.deliver(journal, checkout, terms.needed)
        if is_finished and (state.ignored_work or terms.needed)
        else ()
    )
    if terms.is_last:
        files.copy_empty_folders(snapshots.root, checkout.origin.root, checkout.repo.index.untracked_folders())
    if work.taken and (checkout.contract.commits or terms.is_last):
        ours = give_back(journal, checkout, work)
    _record(journal, checkout, known, structs.replace(known, tree=work.tree, head=ours.head), ours, lent, settled)


def give_back(journal: Journal, checkout: Checkout, work: Outgoing) -> Snapshot:
    """Make the tree's files as the user has them again, where a worker took their work away."""
    snapshots = checkout.snapshots
    text = (
        f"A worker changed or removed your uncommitted work in {listing(list(work.taken))}. That stays as you have it."
    )
    journal.note(text)
    snapshots.put_back(work.tree, work.taken)
    return snapshots.take("given-back")


def _to_branch(journal: Journal, checkout: Checkout, known: Snapshot, ours: Snapshot, work: Outgoing) -> None:
    """The user is elsewhere, so only commits can be delivered, and marks in a plan that git does not track."""
    name, contract, snapshots = known.branch_name, checkout.contract, checkout.snapshots
    after = take_in.after_commits(checkout, known, ours.head)
    has_edits = _has_work(checkout, after, ours, work) and contract.delivers
    if has_edits or (ours.head != known.head and not name):
        if operations := sorted(checkout.origin.index.half_done()):
            raise NotDone(f"a {operations[0]} is under way in {checkout.origin.root}. Finish it or abort it.")
        raise NotDone(f"it is for {name or 'the commit that you were on'}, and you have left that. Check it out again.")
    if name and known.head and ours.head and ours.head != known.head:
        deliver.to_branch(checkout, name, known.head, ours.head)
    own = [path for path in snapshots.changes(after.tree, work.tree) if contract.is_bookkeeping(path)]
    if own and contract.delivers and not checkout.origin.index.is_tracked(own):
        now = checkout.users.snapshots.take(None)
        marked = snapshots.overlay(after.tree, dict.fromkeys(own, work.tree))
        if snapshots.changes(after.tree, now.tree).keys().isdisjoint(own):
            deliver.write(checkout.users.snapshots, now, after.tree, marked, now.head)
            after = structs.replace(after, tree=marked)
    _record(journal, checkout, known, after, ours)


def _record(
    journal: Journal,
    checkout: Checkout,
    known: Snapshot,
    after: Snapshot,
    ours: Snapshot,
    lent: tuple[str, ...] = (),
    settled: tuple[str, ...] = (),
) -> None:
    snapshots, held = checkout.snapshots, journal.state.held
    if (after.tree, after.head) == (known.tree, known.head) and not (held or settled):
        return
    if not ours.ref:
        ours = snapshots.keep_latest(ours, f"end-{journal.run.id}")
    if after.tree != ours.tree:
        after = snapshots.keep_latest(after, "checkout")
    if checkout.contract.delivers:
        deliver.name_installs(journal, checkout, snapshots.changes(known.tree, after.tree))
    release(checkout, held)
    journal.append(ev.Delivered(structs.replace(after, ref=""), structs.replace(ours, ref=""), lent, settled))


def _as_a_commit(journal: Journal, checkout: Checkout, known: Snapshot, ours: Snapshot, terms: Terms) -> str:
    """Work that the run would not have committed gets a commit too, with none of the user's lines in it."""
    contract, snapshots, history = checkout.contract, checkout.snapshots, checkout.repo.history
    head = _finished_head(journal, checkout, ours)
    if head and contract.commits and (contract.plan.is_chain or not terms.is_last):
        return head
    work = outgoing.of(journal, checkout, known, ours, terms).tree
    paths = {*snapshots.changes(known.tree, work), *journal.state.lent}
    sources: dict[str, str | bytes] = dict.fromkeys(paths, work)
    start = history.tree_of(head)
    for path in outgoing.users_files(journal, checkout, known, paths):
        sources[path] = outgoing.separated(checkout, known, work, path).work or start
    tree = snapshots.overlay(start, sources, (known.tree, work))
    return head if head and tree == start else history.scratch_commit(tree, head, f"Work of {contract.loop}")
