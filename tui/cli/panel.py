"""`loopboard panel`."""

import os
import subprocess
import sys

import click

from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import one_line

_MARK = "@loopboard-panel"  # an option of the pane itself, so it goes when the pane does
# A new pane gets the environment of the tmux server, which may be older than the user's.
_PASSED_ON = (
    "LOOPBOARD_HOME",
    "SUPERLOOP_RUN_DIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "NO_COLOR",
    "COLORTERM",
    "LOOPBOARD_RUN",  # a board that a worker opens must still refuse the controls
    "LOOPBOARD_ROLE",
)


@click.command()
@click.option("--width", type=click.IntRange(30, 500), default=40, metavar="N", help="In columns. Default: 40.")
@click.option("--left", is_flag=True, help="On the left of the window, and not the right.")
@click.option("--all", "everywhere", is_flag=True, help="Every project in which a loop has run.")
def panel(width: int, left: bool, everywhere: bool) -> None:
    """Open the board as a tmux side panel, or close it.

    Each window has one at most, and the focus stays where it is.
    """
    if not os.environ.get("TMUX"):
        raise BadInput("this is not inside tmux", "Start tmux and run it there, or open the board with `loopboard`.")
    here = ["-t", pane] if (pane := os.environ.get("TMUX_PANE")) else []
    # By id, never by index: indexes start at 0 or 1 as the user likes, and move when a pane closes.
    panes = [line.split() for line in _tmux("list-panes", *here, "-F", f"#{{pane_id}} #{{{_MARK}}}").splitlines()]
    if marked := [fields[0] for fields in panes if fields[1:]]:
        for pane in marked:
            _tmux("kill-pane", "-t", pane)
        return
    env = [word for name in _PASSED_ON if name in os.environ for word in ("-e", f"{name}={os.environ[name]}")]
    board = [sys.executable, "-P", "-m", "loopboard.tui"]
    if everywhere:
        board.append("--all")
    # No shell, and no `-c`, which tmux would expand as a format: the pane starts in this process's folder.
    split = ["split-window", *here, "-d", "-f", "-hb" if left else "-h", "-l", str(width), "-P", "-F", "#{pane_id}"]
    pane = _tmux(*split, *env, *board).strip()
    _tmux("set-option", "-p", "-t", pane, _MARK, "1", ";", "set-option", "-p", "-t", pane, "remain-on-exit", "off")


def _tmux(*words: str) -> str:
    try:
        done = subprocess.run(["tmux", *words], capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise BadInput("tmux is not on the PATH", "Install it, or open the board with `loopboard`.") from None
    if done.returncode:
        raise BadInput(
            f"tmux says: {one_line(done.stderr)}", "The panel needs tmux 3.0, and room for it in the window."
        )
    return done.stdout
