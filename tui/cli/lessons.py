"""`loopboard lessons`."""

import click

from loopboard.core.engine.lifecycle import controls
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import count, one_line
from loopboard.core.watch import loops
from loopboard.tui.cli.output import say, say_json
from loopboard.tui.cli.project import current_project, loop_argument


@click.command()
@loop_argument
@click.option("--drop", type=int, metavar="N", help="Take this one out of later prompts.")
@click.option("--json", "as_json", is_flag=True, help="Print them as JSON.")
def lessons(name: str | None, drop: int | None, as_json: bool) -> None:
    """List what a loop tells its later workers.

    Those are its builders' lessons, the notes that you gave with `steer --keep`, and your answers.
    """
    found = loops.read_loops(current_project())
    loop = loops.choose(found, name, lambda loop: loop.state.unfinished)
    memory = loop.memory
    if drop is not None:
        controls.refuse_inside_a_worker(found)
        if not 1 <= drop <= len(memory):
            raise BadInput(f"there is no number {drop}", f"{loop.name} remembers {count(len(memory), 'thing')}.")
        controls.forget(loop, dropped := memory[drop - 1])
        say(f"Dropped: {one_line(dropped.text)}", err=as_json)
        memory = [memo for memo in memory if memo != dropped]
    if as_json:
        listed = [{"number": n, "kind": memo.kind, "text": memo.in_full} for n, memo in enumerate(memory, 1)]
        say_json({"name": loop.name, "lessons": listed})
    elif drop is None:
        for number, memo in enumerate(memory, 1):
            say(f"{number:>3}  {memo.kind:<6}  {one_line(memo.in_full, 2000)}")
        if not memory:
            say(f"{loop.name} has no lessons, kept notes or answers.")
