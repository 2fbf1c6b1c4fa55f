"""File events, from watchfiles."""

import asyncio
from collections.abc import AsyncIterator, Collection
from pathlib import Path


async def folder_changes(folders: Collection[Path], stop: asyncio.Event, *, step: int = 30) -> AsyncIterator[set[Path]]:
    """Yields no paths once the folders are being watched, so that nothing falls in a gap, and then those that change.

    Only files directly in the folders count. Whole trees are never watched: they can be huge. A change arrives
    within two `step`s, in milliseconds, and each step wakes a thread.
    """
    from watchfiles import awatch

    changes = awatch(
        *folders,
        watch_filter=None,  # the default drops everything under .git, which is where ledgers are
        recursive=False,
        debounce=step,
        step=step,
        stop_event=stop,
        ignore_permission_denied=True,
    )
    first = asyncio.ensure_future(anext(changes, None))
    try:
        await asyncio.sleep(0)  # the watch begins in that task's first step
        yield set()
        batch = await first
        while batch is not None:
            yield {Path(path) for _, path in batch}
            batch = await anext(changes, None)
    finally:
        stop.set()
        first.cancel()
