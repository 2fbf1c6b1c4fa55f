"""A batch: the work of several lanes, put on the run's own tree for as long as its checks run."""

from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model.facts import Snapshot
from loopboard.core.model.state import Tick
from loopboard.core.model.text import listing
from loopboard.core.workspace import merging


def put_on(journal: Journal, checkout: Checkout, tick: Tick) -> dict[str, Snapshot]:
    """Returns the tree after each tick's work. Work that conflicts is left out."""
    stages, tip = dict[str, Snapshot](), tick.before
    for built in map(journal.state.ticks.__getitem__, tick.batch):
        assert built.seen
        trees = (tip.tree, built.base.tree, built.seen.after.tree)
        if not merging.bring(checkout.snapshots, *trees, _paths(journal, checkout, [built.id]), {}):
            tip = stages[built.id] = checkout.snapshots.take(f"{tick.id}-with-{built.id}")
    return stages


def take_off(journal: Journal, checkout: Checkout, tick: Tick) -> None:
    """Green or red. Each unit of a green batch then lands with a commit of its own."""
    snapshots, paths = (
        checkout.snapshots,
        _paths(journal, checkout, list(tick.seen.stages if tick.seen else tick.batch)),
    )
    now = snapshots.take(f"{tick.id}-undone")
    brought = snapshots.changes(tick.before.tree, now.tree).keys() & paths
    if edited := sorted(snapshots.changes(tick.seen.after.tree, now.tree).keys() & brought if tick.seen else brought):
        way_back = snapshots.restore_command(now, edited)
        text = f"{listing(edited)} changed while finished units were being checked, and went back to how it was before."
        journal.note(f"{text} To get that version back: {way_back}" if way_back else text)
    snapshots.put_back(tick.before.tree, brought)


def covers(journal: Journal, checkout: Checkout, landing: Tick, now: Snapshot) -> bool:
    """Is the landing's tree that stage of its batch? Marks may differ, and so may other files that the checks wrote."""
    batch, changes = journal.state.ticks.get(landing.covered_by or ""), checkout.snapshots.changes
    if not (batch and batch.seen and batch.checked and landing.brings):
        return False
    written = changes(batch.seen.after.tree, batch.checked.tree).keys()
    if written & _paths(journal, checkout, list(batch.seen.stages)):
        return False
    differing = set(changes(batch.seen.stages[landing.brings].tree, now.tree))
    if differing & written:
        differing -= written - changes(batch.checked.tree, now.tree).keys()
    return all(map(checkout.contract.is_bookkeeping, differing))


def _paths(journal: Journal, checkout: Checkout, names: list[str]) -> set[str]:
    """No check reads the plan's own files, so they come only with a landing."""
    seen = (journal.state.ticks[name].seen for name in names)
    return {path for each in seen if each for path in each.work if not checkout.contract.is_bookkeeping(path)}
