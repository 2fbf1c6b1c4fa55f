"""Opening the board, and saying where things stand once it closes."""

from loopboard.core.model.report import exit_code
from loopboard.core.store.home import Project
from loopboard.core.watch.loops import read_loops
from loopboard.tui.board.app import Board
from loopboard.tui.cli.output import say, say_all
from loopboard.tui.words.report import run_report


def watch(project: Project, started: str | None = None, *, label: str = "", farewell: bool = True) -> int:
    """`started` names the loop that this command has just started; its end gives the exit code."""
    board = Board(project, started, label)
    board.run()
    code = board.return_code or 0
    for loop in (loop for loop in read_loops(project) if not loop.damage):
        if loop.pid and farewell:
            say(f"The loop {loop.name} goes on. `loopboard` opens the board again, and `loopboard abort` stops it.")
        elif loop.name == started and not loop.pid:
            say_all(run_report(loop, []))
            code = exit_code(loop.status)
    return code
