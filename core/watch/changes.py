"""File events, from watchfiles."""

import asyncio
from collections.abc import AsyncIterator, Collection
from pathlib import Path

from watchfiles import awatch


async def folder_changes(folders: Collection[Path], stop: asyncio.Event, *, poll: bool = False) -> AsyncIterator[None]:
    """Yields when a file directly in one of the folders changes. Whole trees are never watched: they can be huge."""
    async for _ in awatch(
        *folders,
        watch_filter=None,  # the default drops everything under .git, which is where ledgers are
        recursive=False,
        debounce=100,
        step=40,
        stop_event=stop,
        force_polling=poll or None,
        ignore_permission_denied=True,
    ):
        yield
