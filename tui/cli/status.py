"""`loopboard status`. It runs in prompts and status bars, so it imports as little as it can."""

import time

import click

from loopboard.core.model.durations import format_duration
from loopboard.core.model.errors import BadInput
from loopboard.core.model.report import summary
from loopboard.core.model.text import count, listing, one_line
from loopboard.core.store.loop import Loop
from loopboard.core.watch.loops import named, read_loops
from loopboard.tui.cli.output import say, say_all, say_json
from loopboard.tui.cli.project import current_project, loop_argument
from loopboard.tui.words import Tone, progress


@click.command()
@loop_argument
@click.option("--json", "as_json", is_flag=True, help="For scripts.")
@click.option("--line", is_flag=True, help="One short line, for a tmux status bar or a prompt.")
def status(name: str | None, as_json: bool, line: bool) -> int:
    """Print the state of this project's loops."""
    if as_json and line:
        raise BadInput("--json and --line contradict each other", "Give one.")
    loops = read_loops(current_project())
    loops = [named(loops, name)] if name is not None else loops
    if as_json:
        say_json({"loops": [loop.status_json() for loop in loops]})
    elif line:
        say(_line(loops))
    elif not loops:
        say("No loops in this project yet. `loopboard init` writes one, and `loopboard demo` shows one at work.")
    else:
        for loop in loops:
            _describe(loop)
    for loop in loops:
        if loop.damage and not line:
            say(f"loopboard: {loop.damage}", Tone.FAILED, err=True)
    return 2 if loops and not line and all(loop.damage for loop in loops) else 0


def _line(loops: list[Loop]) -> str:
    """It holds no text from a plan or worker, and a name has nothing that tmux or a prompt would expand."""
    if not loops:
        return ""
    loop = loops[0]
    name = "".join(character for character in loop.name if character.isalnum() or character in "-_")[:24]
    if loop.damage:
        return f"{name} damaged"
    run = loop.run
    units = len(run.standings)
    parts = [
        name,
        loop.status,
        f"{run.finished_units}/{units}" if units > 1 else f"{run.iterations}/{run.contract.budget.max_ticks}",
    ]
    if run.cost is not None:
        parts.append(progress.cost(run.cost, run.estimates > 0))
    if gates := sum(len(other.gates) for other in loops if not other.damage):
        parts.append(f"◆{gates}")
    if others := sum(other.alive for other in loops[1:]):
        parts.append(f"+{others}")
    return " ".join(parts)


def _describe(loop: Loop) -> None:
    from loopboard.core.watch.proof import changed_since_proof
    from loopboard.tui.words.chain import chain_lines
    from loopboard.tui.words.report import next_steps

    if loop.damage:
        say(f"{loop.name}: damaged", Tone.FAILED)
        return
    run, now = loop.run, time.time()
    ticks = f"{run.iterations} of {count(run.contract.budget.max_ticks, 'tick')}"
    spent = f"{format_duration(loop.worked(now))}, cost {progress.cost(run.cost, run.estimates > 0)}"
    say(f"{loop.name}: {loop.status}  ({ticks}, {spent})", progress.status_tone(loop.status))
    if run.contract.plan.is_chain:
        say_all(chain_lines(run, loop.unit_status, checks=False, most=15))
    else:
        say(f"  {loop.unit_status(run.contract.plan.units[0].id)}: {run.contract.plan.units[0].title}")
    for tick in run.live.values() if loop.alive else ():
        pausing = "; it pauses after this tick" if run.paused else ""
        say(f"  {progress.tick_name(tick)}: {tick.step} for {format_duration(now - tick.step_at)}{pausing}")
    if run.ending:
        say(f"  {summary(run, loop.status, [])}")
    elif run.wait:
        say(f"  {one_line(run.wait.reason)} (trying again in {format_duration(run.wait.until - now)})", Tone.WARNING)
    if stale := changed_since_proof(loop):
        say(f"  Files have changed since that proof: {listing(stale)}.", Tone.WARNING)
    for step in next_steps(loop) if not run.ending else ():
        say(f"  {step.text}", step.tone)
