"""`loopboard rewind`."""

import click

from loopboard.core.engine.lifecycle import controls
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import RunStatus
from loopboard.core.model.text import when
from loopboard.core.store.loop import Loop
from loopboard.core.watch import loops
from loopboard.tui.cli.controls import loops_to_control
from loopboard.tui.cli.output import has_terminal, say, say_all
from loopboard.tui.cli.project import loop_option
from loopboard.tui.words.rewind import preview_lines


@click.command()
@click.argument("tick", type=click.IntRange(0), required=False)
@loop_option
@click.option("--undo", is_flag=True, help="Go back to just before the last rewind.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def rewind(tick: int | None, name: str | None, undo: bool, yes: bool) -> int:
    """Put files and unit statuses back as they were after a tick.

    The branch and the plan's marks go back too. Later commits stay under a ref, and pushed ones are reverted instead.
    Tick 0 is the start of the last run. It shows what will change, and asks.
    """
    if (tick is None) != undo:
        raise BadInput("name a tick, or pass --undo", "`loopboard report --tick N` tells what a tick did.")
    found = loops_to_control()
    loop = loops.choose(found, name, lambda loop: loop.state.rewinds if undo else str(tick) in loop.state.ticks)
    controls.refuse_while_working(loop)
    wanted = None if undo else str(tick)
    preview = controls.preview_rewind(loop, wanted)
    say(f"{loop.name} goes back to {when(wanted)}:")
    say_all(preview_lines(preview))
    if not (yes or has_terminal()):
        raise BadInput("nothing was changed, since there is no terminal to ask on", "Add --yes.")
    if not (yes or click.confirm("Rewind?")):
        return 1
    controls.rewind(loop, wanted)
    now = Loop(loop.home)
    kept = f" The later commits are under {ref}." if (ref := now.state.rewinds[-1].commits) and preview.commits else ""
    then = "`loopboard resume`" if now.state.unfinished else "The command that started it"
    say(f"Rewound.{kept}" + ("" if now.status is RunStatus.COMPLETED else f" {then} goes on from here."))
    return 0
