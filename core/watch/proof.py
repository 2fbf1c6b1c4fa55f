"""Proof belongs to a tree: has that tree changed since?"""

from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Outcome, Snapshot
from loopboard.core.store.loop import Loop
from loopboard.core.workspace import files
from loopboard.core.workspace.history import History

_MOST_FOLDERS = 500  # inotify watches are shared with the person's editor


def proven_tree(loop: Loop) -> Snapshot | None:
    """The tree that the run's checks last passed on. None while there is work in it that is still open."""
    run = loop.run
    standings = run.standings.values()
    if run.live or any(standing.since for standing in standings) or not any(standing.proof for standing in standings):
        return None
    return next(
        (tick.checked for tick in reversed(run.ticks) if tick.outcome in (Outcome.PASSED, Outcome.SUSPICIOUS)), None
    )


def changed_since_proof(loop: Loop) -> list[str]:
    snapshot, contract = proven_tree(loop), loop.run.contract
    try:
        changed = History(contract, loop.home.path).changed_since(snapshot) if snapshot else []
    except (BadInput, OSError):  # the tree or the snapshot is gone, so nothing can be said
        return []
    return [path for path in changed if not contract.is_bookkeeping(path)]


async def follow_proof(loop: Loop) -> AsyncIterator[list[str]]:
    """The files that have changed since the proof: now, and again after each change to the tree."""
    import asyncio

    from loopboard.core.watch.changes import folder_changes

    with suppress(BadInput, OSError, RuntimeError):
        async for _ in folder_changes(await asyncio.to_thread(_folders, loop), asyncio.Event(), step=250):
            yield await asyncio.to_thread(changed_since_proof, loop)
            await asyncio.sleep(0.5)  # a build writes in bursts
    yield await asyncio.to_thread(changed_since_proof, loop)  # with no watches left, one answer must do


def _folders(loop: Loop) -> list[Path]:
    snapshot, history = proven_tree(loop), History(loop.run.contract, loop.home.path)
    names = {
        "",
        *(parent for path in (history.names(snapshot.tree) if snapshot else []) for parent in files.parents(path)),
    }
    shallowest = sorted(names, key=lambda name: (name.count("/"), name))[:_MOST_FOLDERS]
    return [folder for name in shallowest if (folder := history.root / name).is_dir()]
