"""Each state of the board in each layout. After a change that is meant: UPDATE_SNAPSHOTS=1, then read the diff."""

import os
from pathlib import Path

import pytest
from rich.cells import cell_len

from support.scenes import SCENES

SNAPSHOTS = Path(__file__).parent / "snapshots"
SIZES = ((140, 40), (80, 24), (36, 30))
ODD_SIZES = ((30, 12), (59, 20), (60, 16), (119, 50), (120, 12), (240, 70), (20, 6), (8, 3), (1, 1))


@pytest.mark.parametrize("scene", SCENES)
def test_snapshot(stage, sit, scene):
    SCENES[scene](stage)
    frames = []

    async def script(seat):
        for size in SIZES:
            await seat.resize(size)
            frames.append(f"{size[0]}x{size[1]}\n{seat.text}")

    sit(script)
    file = SNAPSHOTS / f"{scene}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        file.write_text("\n".join(frames))
    assert "\n".join(frames) == file.read_text()


@pytest.mark.parametrize("scene", ["several", "crowded", "empty"])
def test_at_any_size_every_row_fills_its_pane_and_help_is_offered(stage, sit, scene):
    SCENES[scene](stage)

    async def script(seat):
        for size in ODD_SIZES:
            await seat.resize(size)
            if size[0] >= 30:
                assert "? help" in seat.lines[-1]
                panes = seat.board.panes.values()
                assert sum(pane.place.area for pane in panes) == size[0] * size[1]
                for pane in panes:
                    widths = [sum(cell_len(span.text) for span in row) for row in pane.rows]
                    assert widths == [pane.place.width] * pane.place.height, (size, pane.id)

    sit(script)
