import asyncio
import time

import pytest

from loopboard.tui.board.app import Board
from support.scenes import NOW, Stage


@pytest.fixture
def stage(tmp_path, monkeypatch):
    """A project whose loops are made of events, with nothing of the user's or the machine's in sight."""
    for name in ("NO_COLOR", "LOOPBOARD_HOME", "SUPERLOOP_RUN_DIR", "XDG_DATA_HOME", "LC_ALL", "LC_CTYPE"):
        monkeypatch.delenv(name, raising=False)
    values = {
        "HOME": tmp_path,
        "XDG_CONFIG_HOME": tmp_path / "config",
        "TZ": "UTC",
        "LANG": "C.UTF-8",
        "TERM": "xterm",
        "PATH": "/nowhere",
    }
    for name, value in values.items():
        monkeypatch.setenv(name, str(value))
    time.tzset()
    made = Stage(tmp_path / "todo-app")
    yield made
    made.close()
    monkeypatch.undo()
    time.tzset()


class Seat:
    """In front of a board."""

    def __init__(self, pilot):
        self.pilot, self.app, self.board = pilot, pilot.app, pilot.app.board

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "".join(f"{line.rstrip()}\n" for line in self.lines)

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def resize(self, size):
        await self.pilot.resize_terminal(*size)
        await self.pilot.pause()

    async def shows(self, *texts, without=()):
        deadline = time.monotonic() + 30
        while not (all(text in self.text for text in texts) and not any(text in self.text for text in without)):
            assert time.monotonic() < deadline, f"{texts} without {without} on:\n{self.text}"
            await self.pilot.pause(0.02)

    async def click(self, text):
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text), y))


@pytest.fixture
def sit(stage):
    """Runs `async def script(seat)` before the real board, with the clock standing still."""

    def run(script, size=(140, 40), chosen=None):
        async def main():
            async with Board(stage.project, chosen, clock=lambda: NOW).run_test(size=size) as pilot:
                await pilot.pause()
                await script(Seat(pilot))

        asyncio.run(main())

    return run
