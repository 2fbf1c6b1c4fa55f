"""`loopboard history`."""

import time

import click

from loopboard.core.model.history import totals
from loopboard.core.watch import loops
from loopboard.core.watch.history import records
from loopboard.core.watch.project import Watch
from loopboard.tui.cli.options import duration
from loopboard.tui.cli.output import say, say_json
from loopboard.tui.cli.project import current_project, loop_argument
from loopboard.tui.words import Tone
from loopboard.tui.words import history as words
from loopboard.tui.words.errors import error_message


@click.command()
@loop_argument
@click.option("--since", type=duration, metavar="D", help="Only runs that started within this time, like 7d.")
@click.option("--all", "everywhere", is_flag=True, help="Every project in which a loop has run.")
@click.option("--json", "as_json", is_flag=True, help="For scripts.")
def history(name: str | None, since: float | None, everywhere: bool, as_json: bool) -> int:
    """List past and present runs, with their time and cost.

    The newest comes first. `loopboard report --run ID` prints the report of any of them.
    """
    watch, now = Watch(current_project(), everywhere=everywhere), time.time()
    chosen = {loop: watch.projects[loop] for loop in loops.called(watch.loops, name)}
    runs = [record for record in records(chosen, now) if since is None or record.started >= now - since]
    if as_json:
        say_json({"runs": [record.as_json() for record in runs], "totals": totals(runs)})
    elif runs:
        heading, *rows = words.table(runs, with_project=everywhere)
        say(heading, Tone.MUTED)
        say("\n".join(rows))
        say(f"In all: {words.total(runs)}.", Tone.ACCENT)
    else:
        say("No run started in that time." if since else "No runs yet. `loopboard plan` or `loopboard run` starts one.")
    for damage in filter(None, (loop.damage for loop in chosen)):
        say(error_message(damage), Tone.FAILED, err=True)
    return 2 if chosen and all(loop.damage for loop in chosen) else 0
