"""`loopboard wait`."""

import math
import time

import click

from loopboard.core.model.facts import RunStatus
from loopboard.core.model.report import exit_code
from loopboard.core.watch import loops
from loopboard.tui.cli.options import duration
from loopboard.tui.cli.output import say, say_all, say_json
from loopboard.tui.cli.project import current_project, loop_argument
from loopboard.tui.words.report import run_report

_TIMED_OUT, _POLL = 124, 0.1


@click.command()
@loop_argument
@click.option("--timeout", type=duration, metavar="D", help="Give up after this long, and exit 124. The run goes on.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def wait(name: str | None, timeout: float | None, as_json: bool) -> int:
    """Wait until the run ends or needs your answer.

    The exit code is the one that `run` would give. A run whose runner has died exits 1 at once.
    """
    found, deadline = loops.read_loops(current_project()), time.monotonic() + (timeout or math.inf)
    loop = loops.choose(found, name, lambda loop: loop.alive, lambda loop: loop.state.unfinished)
    while (is_busy := loop.alive and loop.status is not RunStatus.AWAITING_APPROVAL) and time.monotonic() < deadline:
        time.sleep(_POLL)
        loop.refresh()
        if loop.damage:
            raise loop.damage
    if is_busy:
        say(f"{loop.name} is still {loop.status}.", err=as_json)
    else:
        say_all(run_report(loop, []), err=as_json)
    if as_json:
        say_json(loop.report_json())
    return _TIMED_OUT if is_busy else exit_code(loop.status)
