"""Opening the board, and saying where things stand once it closes."""

import gc
import os
import sys
from itertools import islice

from loopboard.core.model.report import exit_code
from loopboard.core.store.home import Project
from loopboard.tui.cli.output import say, say_all


def watch(
    project: Project, started: str | None = None, *, label: str = "", farewell: bool = True, everywhere: bool = False
) -> int:
    """`started` names the loop that this command has just started; its end gives the exit code.

    Without `farewell`, only that loop's outcome is said.
    """
    # Importing Textual and reading ledgers make many objects that all stay alive, so collecting among them is wasted.
    gc.disable()
    from loopboard.tui.board.app import Board

    board = Board(project, started, label, everywhere=everywhere)
    gc.freeze()
    gc.enable()
    if command := board.run():
        os.execv(sys.executable, [sys.executable, "-P", "-m", "loopboard.tui", *command])
    code, loops = board.return_code or 0, board.board.loops
    loops.refresh()
    for loop in (loop for loop in loops.loops if not loop.damage):
        if loop.pid and farewell:
            say(f"The loop {loop.name} goes on. `loopboard` opens the board again, and `loopboard abort` stops it.")
        elif loop.name == started and not loop.pid:
            from loopboard.tui.words.report import run_report

            say_all(islice(run_report(loop, []), None if farewell else 2))
            code = exit_code(loop.status)
    return code
