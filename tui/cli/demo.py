"""`loopboard demo`."""

import os
import shlex

import click

from loopboard.core.engine.lifecycle import launch
from loopboard.core.engine.lifecycle.open_run import Start
from loopboard.core.model import events as ev
from loopboard.core.model.commands import Answer
from loopboard.core.model.facts import GateKind
from loopboard.core.model.state import LoopState
from loopboard.core.store import inbox
from loopboard.core.store.home import find_project
from loopboard.core.store.loop import Loop
from loopboard.tui.cli import headless as foreground
from loopboard.tui.cli.output import has_terminal, say
from loopboard.tui.demo import scratch
from loopboard.tui.words import Tone


@click.command()
@click.argument("mission", type=click.Choice(list(scratch.LOOPS)), default="chain")
@click.option("--headless", is_flag=True, help="Plain lines instead of the board. Default with no terminal.")
@click.option("--json", "as_json", is_flag=True, help="Progress to stderr; the last line of stdout is the report.")
@click.option("--wait/--no-wait", default=None, help="At the gate: wait for your answer, or exit 3.")
def demo(mission: str, headless: bool, as_json: bool, wait: bool | None) -> int:
    """Watch a real loop on a scratch project. Needs no key.

    The files, tests, git and loopboard are real; only the worker is scripted. It shows a red tick, a weakened
    test being caught, a merge gate, and a proven end. On the board the gate is yours to answer. Without the board
    the script approves it, unless you pass --wait or --no-wait.

    `demo accept` checks the project against a spec, and `demo review` reviews a change to it. `demo plan` goes from a
    sentence through a plan and a revision to a merge.
    """
    on_board = has_terminal() and not (headless or as_json)
    folder = scratch.create(mission)
    os.chdir(folder)
    os.environ.update(scratch.environment(folder))
    start = Start(scratch.options(folder, mission, pace=1.0 if on_board else 0.1), wait=wait is not False)
    project = find_project(folder)
    if on_board:
        from loopboard.core.engine.lifecycle import controls
        from loopboard.tui.cli.watching import watch

        home = launch.detached(start)
        code = watch(project, home.name, label="scripted demo", farewell=False)
        if (loop := Loop(home)).pid:  # nobody would think of stopping a demo later
            controls.abort(loop)
            say("The demo was stopped.")
    else:

        def approve(event: ev.Event, state: LoopState) -> None:
            for gate in state.run.open_gates if isinstance(event, ev.Rested) else ():
                revises = mission == "plan" and gate.kind is GateKind.MERGE and not state.run.contract.plan.revisions
                inbox.send(
                    project.home(scratch.LOOPS[mission]),
                    state.run.id,
                    "the demo's script",
                    Answer(gate.id, not revises, scratch.REVISION * revises, gate.tree, revises),
                )

        say("Demo: the worker is scripted, and so is its cost. All the rest is real.\n", Tone.ACCENT, err=as_json)
        code = foreground.run(start, as_json, approve if wait is None else None)
    say(f"\nThe scratch project is yours to look at: cd {shlex.quote(str(folder))}", err=as_json)
    say("`loopboard report` there describes the whole run.", err=as_json)
    say("In your own project, start with `loopboard prove` or `loopboard plan`.", err=as_json)
    return code
