"""File events, from watchfiles."""

import asyncio
from collections.abc import AsyncIterator, Collection
from pathlib import Path

from watchfiles import awatch


async def folder_changes(folders: Collection[Path], stop: asyncio.Event, *, poll: bool = False) -> AsyncIterator[None]:
    """Yields once the folders are being watched, so that nothing falls in a gap, and then on every change.

    Only files directly in the folders count. Whole trees are never watched: they can be huge.
    """
    changes = awatch(
        *folders,
        watch_filter=None,  # the default drops everything under .git, which is where ledgers are
        recursive=False,
        debounce=100,
        step=40,
        stop_event=stop,
        force_polling=poll or None,
        ignore_permission_denied=True,
    )
    first = asyncio.ensure_future(anext(changes, None))
    try:
        await asyncio.sleep(0)  # the watch begins in that task's first step
        yield
        if await first is not None:
            yield
            async for _ in changes:
                yield
    finally:
        stop.set()
        first.cancel()
