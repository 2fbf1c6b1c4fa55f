"""Which of the changes in the loop's tree are for the user's checkout, and which stay back."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from loopboard.core.engine.git import ownership
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model import line_edits
from loopboard.core.model.facts import Snapshot
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.workspace import merging


class Outgoing(NamedTuple):
    tree: str  # the checkout's files, once it has been delivered
    conflicts: Collection[str] = ()  # where a commit would overwrite the user's uncommitted lines
    taken: Collection[str] = ()  # where a worker took such lines away. They stay as the user has them


@dataclass(slots=True)
class Terms:
    is_last: bool = False  # the run is ending, so a goal's unfinished work goes too
    is_as_left: bool = False  # nothing has touched the tree since its last snapshot
    needed: Collection[str] = ()  # of the changes that are delivered only if the checks need them
    green: set[str | None] = field(default_factory=set)  # the user's commits with which the work has passed
    red: dict[str, str] = field(default_factory=dict)  # merged trees, each with why it is red


def of(journal: Journal, checkout: Checkout, known: Snapshot, ours: Snapshot, terms: Terms) -> Outgoing:
    contract, snapshots = checkout.contract, checkout.snapshots
    changed = snapshots.changes(known.tree, ours.tree).keys()
    if not changed and known.head == ours.head:
        return Outgoing(known.tree)
    theirs = users_files(journal, checkout, known, changed)
    if not contract.commits:
        remaining = snapshots.changes(_head(checkout, known), ours.tree) if theirs else {}
        taken = [path for path in sorted(theirs) if path not in terms.needed and path not in remaining]
        return Outgoing(snapshots.overlay(ours.tree, dict.fromkeys(taken, known.tree)), taken=taken)
    is_open = set() if terms.is_last and not contract.plan.is_chain else changed & open_work(journal, checkout)
    taken = [path for path in sorted(theirs - is_open) if not separated(checkout, known, ours.tree, path).keeps_theirs]
    if not (back := changed if contract.worktree else {*is_open, *taken}):
        return Outgoing(ours.tree)
    committed, conflicts = merging.replay(snapshots, known.tree, _head(checkout, known), _head(checkout, ours), back)
    return Outgoing(snapshots.overlay(ours.tree, dict.fromkeys(back, committed)), conflicts, taken)


def users_files(journal: Journal, checkout: Checkout, known: Snapshot, among: Collection[str]) -> set[str]:
    """Those in which the user has work that is not committed."""
    paths = {path for path in among if path not in journal.state.lent and not checkout.contract.is_bookkeeping(path)}
    return paths and paths & checkout.snapshots.changes(_head(checkout, known), known.tree).keys()


def separated(checkout: Checkout, known: Snapshot, tree: str, path: str) -> line_edits.Separated:
    return ownership.separated(checkout, _head(checkout, known), known.tree, tree, path)


def open_work(journal: Journal, checkout: Checkout) -> set[str]:
    paths = {path for tick in open_ticks(journal.state) for path in journal.state.work.get(tick.unit, ())}
    return {path for path in paths if not checkout.contract.is_bookkeeping(path)}


def open_ticks(state: LoopState) -> list[Tick]:
    """Of the unfinished work in the run's own tree."""
    begun = (each for each in state.run.standings.values() if each.since in state.ticks)
    here = (each for each in begun if state.ticks[each.since or ""].lane is None)
    return [tick for each in here for tick in ownership.open_ticks(state, each.unit, each.since)]


def _head(checkout: Checkout, moment: Snapshot) -> str:
    return moment.head or checkout.repo.history.tree_of(None)
