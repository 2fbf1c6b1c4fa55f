"""Taking the user's commits and edits into the loop's tree. It happens only between ticks, so whose is whose is known.

`state.checkout` is their checkout as the tree last knew it. What differs from that there is theirs, and here it is
the loop's.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

from msgspec import structs

from loopboard.core.engine.git import prepare
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model import events as ev
from loopboard.core.model import line_edits
from loopboard.core.model.facts import Snapshot
from loopboard.core.model.paths import is_under
from loopboard.core.model.text import listing
from loopboard.core.workspace import merging
from loopboard.core.workspace.snapshots import Snapshots


@dataclass(frozen=True, slots=True)
class Incoming:
    """What taking in would lead to."""

    known: Snapshot  # the checkout, less what cannot be taken in
    ours: Snapshot
    rebased: dict[str, str] = field(default_factory=dict)
    conflicts: Collection[str] = ()


def theirs_now(journal: Journal, checkout: Checkout, known: Snapshot) -> tuple[Snapshot | None, bool]:
    """With whether those are the files in the checkout. If not, only the branch counts. None if that is gone."""
    users, name = checkout.users, known.branch_name
    if checkout.contract.delivers:
        now = _with_their_commits(users.snapshots, known)
        is_busy = users.repo.index.half_done().difference(journal.run.under_way)
        if now.branch == known.branch and not is_busy:
            return now, True
    tip = checkout.origin.branches.tip(name) if name else known.head
    if tip is None and known.head:
        return None, False
    return after_commits(checkout, known, tip), False


def after_commits(checkout: Checkout, known: Snapshot, head: str | None) -> Snapshot:
    """The checkout as it would be with its branch at that commit."""
    if head == known.head:
        return known
    snapshots, tree_of = checkout.snapshots, checkout.repo.history.tree_of
    tree, conflicts = merging.replay(snapshots, known.tree, tree_of(known.head), tree_of(head))
    return structs.replace(known, tree=snapshots.overlay(tree, dict.fromkeys(conflicts, tree_of(head))), head=head)


def combine(
    journal: Journal, checkout: Checkout, known: Snapshot, ours: Snapshot, theirs: Snapshot, finished: str
) -> Incoming:
    """`finished` is the tree that would be delivered. Nothing is changed, and the user's edits win over other work."""
    snapshots, history, held = checkout.snapshots, checkout.repo.history, journal.state.held
    head, rebased = ours.head, dict[str, str]()
    if theirs.head != known.head:
        head, rebased, conflicts = merging.rebase(snapshots, known.head, ours.head, theirs.head, _for_notes(checkout))
        if conflicts:
            return Incoming(known, ours, conflicts=conflicts)
        if held and theirs.head and history.contains(theirs.head, held.commit):  # they have merged it by hand
            known = structs.replace(known, tree=finished, head=ours.head)
    theirs = _less_protected_files(journal, checkout, known, theirs)
    tree, clashes = merging.replay(snapshots, ours.tree, known.tree, theirs.tree, resolve=_for_notes(checkout))
    if head != ours.head:  # git's merge has followed renames
        edited = {path for each in (known, ours, theirs) for path in _uncommitted(checkout, each)}
        tree = snapshots.overlay(history.tree_of(head), dict.fromkeys(edited, tree))
        clashes = [path for path in clashes if path in edited]
    conflicts = sorted(snapshots.changes(known.tree, finished).keys() & clashes)
    tree = snapshots.overlay(tree, dict.fromkeys(set(clashes).difference(conflicts), theirs.tree))
    seen = structs.replace(theirs, tree=snapshots.overlay(theirs.tree, dict.fromkeys(conflicts, known.tree)))
    return Incoming(seen, structs.replace(ours, tree=tree, head=head), rebased, conflicts)


def adopt(journal: Journal, checkout: Checkout, known: Snapshot, incoming: Incoming) -> None:
    """The event comes first. After a crash, the tree is brought into line with it."""
    snapshots, base = checkout.snapshots, journal.run.base
    paths = tuple(snapshots.changes(known.tree, incoming.known.tree))
    if not paths and incoming.known.head == known.head:
        return
    if incoming.rebased and incoming.ours.head:
        snapshots.keep_commit(list(incoming.rebased)[-1], "rebased")
        snapshots.keep_commit(incoming.ours.head, "rebased")
    start, _ = merging.replay(snapshots, base.tree, known.tree, incoming.known.tree)
    now = snapshots.keep_latest(incoming.ours, f"end-{journal.run.id}")
    seen = snapshots.keep_latest(incoming.known, "checkout")
    base = snapshots.keep_latest(structs.replace(base, tree=start), f"start-{journal.run.id}")
    journal.append(ev.TakenIn(seen, now, base, paths, incoming.rebased))
    prepare.bring_into_line(journal, checkout)
    _protect_anew(journal, checkout, paths)


def _with_their_commits(snapshots: Snapshots, known: Snapshot) -> Snapshot:
    """A commit may bring a file that git ignores, as after `git add -f`. A snapshot would leave that out."""
    now = snapshots.take(None)
    if now.head in (known.head, None):
        return now
    missing = (path for path, how in snapshots.changes(now.head or "", now.tree).items() if how == "D")
    ignored = [path for path in missing if is_under(path, snapshots.left_out)]
    return snapshots.take(None, also=ignored) if ignored else now


def _less_protected_files(journal: Journal, checkout: Checkout, known: Snapshot, theirs: Snapshot) -> Snapshot:
    """A worker could write to the checkout too, so a change to one counts only once it is committed."""
    if not checkout.contract.delivers or known.tree == theirs.tree:
        return theirs
    changed = checkout.snapshots.changes(known.tree, theirs.tree).keys()
    protected = changed & set(checkout.users.assets.compare(checkout.baseline).paths)
    if not (edited := sorted(protected and protected & _uncommitted(checkout, theirs))):
        return theirs
    journal.note(f"Your changes to {listing(edited)} count once you commit them, since those files are protected.")
    return structs.replace(theirs, tree=checkout.snapshots.overlay(theirs.tree, dict.fromkeys(edited, known.tree)))


def _protect_anew(journal: Journal, checkout: Checkout, paths: Collection[str]) -> None:
    if changed := sorted(set(checkout.assets.compare(checkout.baseline).paths).intersection(paths)):
        reason = f"you committed changes to {listing(changed)}, which are protected as they now are"
        journal.append(
            ev.ContractAmended(journal.run.contract, reason, checkout.assets.amended(checkout.baseline, changed))
        )


def _uncommitted(checkout: Checkout, moment: Snapshot) -> set[str]:
    return set(checkout.snapshots.changes(moment.head or checkout.repo.history.tree_of(None), moment.tree))


def _for_notes(checkout: Checkout) -> merging.Resolve:
    return partial(_resolve_notes, checkout)


def _resolve_notes(checkout: Checkout, path: str, base: str, ours: str, theirs: str) -> bytes | str | None:
    """A task that is added right after one that has just been marked is no conflict."""
    if not checkout.contract.is_bookkeeping(path):
        return None
    old, users, loops = (checkout.snapshots.content(tree, path) for tree in (base, theirs, ours))
    return line_edits.combine(old or b"", users, loops) if users and loops else theirs
