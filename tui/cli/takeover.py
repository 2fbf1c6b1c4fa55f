"""`loopboard takeover`."""

import click

from loopboard.core.engine.lifecycle import takeover as sessions
from loopboard.core.store.loop import Loop
from loopboard.core.watch import loops
from loopboard.tui.cli.controls import loops_to_control
from loopboard.tui.cli.output import say
from loopboard.tui.cli.project import loop_argument
from loopboard.tui.words import Tone
from loopboard.tui.words.progress import after_takeover


@click.command()
@loop_argument
@click.option("--unit", metavar="ID", help="Which unit, if several lanes are at work.")
@click.option("--print", "only_print", is_flag=True, help="Print the shell command, and change nothing.")
def takeover(name: str | None, unit: str | None, only_print: bool) -> None:
    """Stop the worker, and continue its conversation yourself.

    Its files stay. When you leave the session, the checks run and the loop goes on. No attempt is used. With no
    running worker, it opens the latest builder's conversation. An agent that cannot resume gets your shell.
    """
    loop = loops.choose(loops_to_control(), name, lambda loop: loop.alive, lambda loop: loop.state.unfinished)
    if only_print:
        click.echo(sessions.find(loop, unit).command)
        return
    is_checked = sessions.take_over(loop, unit, lambda text: say(text, Tone.ACCENT))
    say(after_takeover(loop.name, is_checked=is_checked, is_running=Loop(loop.home).alive))
