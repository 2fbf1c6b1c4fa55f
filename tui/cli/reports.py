"""`log`, `diff` and `report`: looking back at a run."""

import sys
import time
from collections.abc import Iterable
from pathlib import Path

import click

from loopboard.core.model import handoff
from loopboard.core.model.activity import Activity, Verb
from loopboard.core.model.errors import BadInput, GitFailed
from loopboard.core.model.state import Run, Tick
from loopboard.core.model.text import listing, one_line
from loopboard.core.store import logs
from loopboard.core.store.loop import Loop, PastRun
from loopboard.core.watch import loops, work
from loopboard.core.watch.activity import ActivityFeed
from loopboard.core.watch.proof import changed_since_proof
from loopboard.core.watch.services import service_logs
from loopboard.core.workspace.snapshot_reader import SnapshotReader
from loopboard.tui.cli.output import say, say_all, say_json
from loopboard.tui.cli.project import current_project, loop_argument
from loopboard.tui.words import Tone, plan_gate, progress
from loopboard.tui.words.diffs import diff_tone
from loopboard.tui.words.report import run_report, tick_report

_tick_option = click.option(
    "--tick", "number", type=click.IntRange(0), metavar="N", help="Which tick. 0 is the checks before the last run."
)
_CHECK_OUTPUT, _SERVICE_OUTPUT = 20_000, 4000
_PATHS_AT_ONCE = 500  # on git's command line


@click.command()
@loop_argument
@_tick_option
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the worker ends.")
@click.option("--prompt", is_flag=True, help="Print the prompt that the worker got instead.")
def log(name: str | None, number: int | None, follow: bool, prompt: bool) -> None:
    """Print a worker's activity, and what the checks said.

    Without --tick it is the latest tick, and the end of each service's log follows.
    """
    loop = _loop(name)
    tick = _tick(loop, number)
    if tick.logs_pruned:
        raise BadInput(
            f"the logs of tick {tick.id} were pruned", "`loopboard report --tick N` still tells what it did."
        )
    for worker in (*tick.reused, *tick.workers.values()):
        say(f"-- {progress.tick_name(tick)}, {worker.persona or worker.role} ({worker.agent})", Tone.ACCENT)
        if prompt:
            say(logs.excerpt(loop.home.log(worker.log, "prompt"), logs.LONGEST_LINE))
            continue
        if not loop.home.log(worker.log).exists():
            say("(its log has been deleted)", Tone.MUTED)
        feed = ActivityFeed(loop.home, worker)
        while follow and loop.alive and worker.result is None:
            _say_activity(feed.read(final=False))
            time.sleep(0.2)
            loop.refresh()
        _say_activity(feed.read(final=True))
        if worker.result:
            say(*progress.worker_line(worker, worker.result))
    for result in () if prompt else tick.results:
        line = progress.check_line(result)
        say(f"-- {line.text}", line.tone)
        say(logs.excerpt(loop.home.log(result.log), _CHECK_OUTPUT).rstrip())
    for lane, service, path in () if prompt or number is not None else service_logs(loop):
        where = f" in lane {lane}" if lane else ""
        say(f"-- service `{one_line(service.run)}`{where} ({path})", Tone.ACCENT)
        say(logs.tail(path, _SERVICE_OUTPUT).rstrip())


@click.command()
@loop_argument
@_tick_option
@click.option("--run", "whole_run", is_flag=True, help="Everything that the last run changed.")
@click.option("--unit", metavar="ID", help="One unit's changes, over all its attempts.")
@click.option("--gate", metavar="ID", help="The change that an open gate asks about.")
@click.option("--patch", is_flag=True, help="Exact bytes for `git apply`, into a file or pipe.")
def diff(
    name: str | None, number: int | None, whole_run: bool, unit: str | None, gate: str | None, patch: bool
) -> None:
    """Print the changes of a tick, a unit, a run or a gate.

    Without --tick it is the latest tick that has ended its work. An undone tick shows what was undone.
    """
    if (number is not None) + whole_run + (unit is not None) + (gate is not None) > 1:
        raise BadInput("--tick, --run, --unit and --gate each name a different change", "Give one.")
    if unit is not None:
        _diff_of_unit(name, unit, patch=patch)
        return
    if gate is not None:
        loop, asked = loops.choose_gate(loops.read_loops(current_project()), name, gate)
        if asked.evidence:
            _say_diff(logs.head(loop.home.path / asked.evidence, logs.LONGEST_LINE).splitlines())
        else:
            say(f"Gate {asked.id} ({asked.kind}) shows no change. It asks: {asked.question}", err=True)
        return
    loop = _loop(name)
    run, trees = loop.run, (loop.run.base.tree, work.last_tree(loop.run))
    if not whole_run:
        tick = _tick(loop, number, seen=True)
        if tick.seen is None:
            say(f"Tick {tick.id} has no snapshot of its changes yet.", err=True)
            return
        if tick.snapshots_pruned:
            raise BadInput(f"the snapshots of tick {tick.id} were pruned", "What it committed is still in `git log`.")
        run, trees = _run_of(loop, tick), (tick.before.tree, tick.seen.after.tree)
        if tick.tampered:
            say(f"Not shown, because they were put back: {listing(tick.tampered)}", Tone.WARNING, err=True)
    if trees[0] == trees[1]:
        say("No files changed.", err=True)
    _say_patch(SnapshotReader(run.contract, loop.home.path).patch(*trees, binary=patch), exact=patch)


def _diff_of_unit(name: str | None, unit: str, *, patch: bool) -> None:
    loop = loops.choose(loops.having_unit(loops.candidates(loops.read_loops(current_project()), name), unit), None)
    reader = SnapshotReader(loop.run.contract, loop.home.path)
    try:
        spans = [
            (old, new, [path for path in reader.changes(old, new) if own is None or path in own])
            for old, new, own in work.of_unit(loop.state, unit, reader)
        ]
    except GitFailed:
        raise BadInput(f"the snapshots of {unit} were pruned", "What it committed is still in `git log`.") from None
    for old, new, paths in spans:
        for at in range(0, len(paths), _PATHS_AT_ONCE):
            _say_patch(reader.patch(old, new, paths[at : at + _PATHS_AT_ONCE], binary=patch), exact=patch)
    if not any(paths for _, _, paths in spans):
        say(f"Unit {unit} has changed no files. It is {loop.unit_status(unit)}.", err=True)


def _say_patch(pieces: Iterable[bytes], *, exact: bool) -> None:
    if exact and not sys.stdout.isatty():
        sys.stdout.buffer.writelines(pieces)
    else:
        _say_diff(piece.decode(errors="replace").rstrip("\r\n") for piece in pieces)


@click.command()
@loop_argument
@_tick_option
@click.option("--json", "as_json", is_flag=True, help="The run's report, as `run --json` prints it.")
@click.option("--markdown", is_flag=True, help="The work and its proof, as a pull request describes them.")
@click.option("--run", "run_id", metavar="ID", help="An earlier run. `loopboard history` lists them.")
def report(name: str | None, number: int | None, as_json: bool, markdown: bool, run_id: str | None) -> None:
    """Describe the last run, an earlier one, or one tick."""
    loop = _loop(name) if run_id is None else _as_of(name, run_id)
    if as_json and number is not None:
        raise BadInput("--json reports a whole run", "Leave out --tick.")
    if markdown and (as_json or number is not None):
        raise BadInput("--markdown reports a whole run, as text", "Leave out --tick and --json.")
    if markdown:
        from loopboard.core.engine.run.known_secrets import secrets_of

        click.echo(secrets_of(Path(loop.run.contract.origin)).mask(handoff.markdown(loop.state)), nl=False)
    elif as_json:
        plan_gate.follow_edits([loop])
        say_json(loop.report_json())
    elif number is None:
        say_all(run_report(loop, [] if isinstance(loop, PastRun) else changed_since_proof(loop)))
    else:
        say_all(tick_report(loop, _tick(loop, number)))


def _loop(name: str | None) -> Loop:
    return loops.choose(loops.read_loops(current_project()), name)


def _as_of(name: str | None, run_id: str) -> Loop:
    for loop in loops.candidates(loops.read_loops(current_project()), name):
        if any(run.id == run_id for run in loop.state.runs):
            return loop if loop.run.id == run_id else PastRun(loop.home, run_id)
    cause = f"{name or 'this project'} has no run `{one_line(run_id)}`"
    raise BadInput(cause, "`loopboard history` lists the runs with their ids.")


def _tick(loop: Loop, number: int | None, *, seen: bool = False) -> Tick:
    ticks = loop.run.ticks
    if number is None and ticks:
        return next(
            (tick for tick in reversed(ticks) if (tick.builds and tick.seen if seen else tick.number)), ticks[-1]
        )
    if number == 0 and ticks:
        return ticks[0]
    if str(number) in loop.state.ticks:
        return loop.state.ticks[str(number)]
    last = loop.state.last_number
    remedy = f"Its ticks are 1 to {last}." if last else "No worker has run yet."
    raise BadInput(f"{loop.name} has no tick" + (f" {number}" if number else " yet"), remedy)


def _run_of(loop: Loop, tick: Tick) -> Run:
    return next(run for run in reversed(loop.state.runs) if any(other is tick for other in run.ticks))


def _say_activity(activities: Iterable[Activity]) -> None:
    batch: list[str] = []
    for activity in activities:
        stamp = f"{progress.clock(activity.at)}  " if activity.at else ""
        batch.append(stamp + (activity.text if activity.verb is Verb.SAID else f"{activity.verb:<6} {activity.text}"))
        if len(batch) >= 1000 or len(activity.text) > 10_000:
            say("\n".join(batch))
            batch.clear()
    if batch:
        say("\n".join(batch))


def _say_diff(lines: Iterable[str]) -> None:
    for line in lines:
        say(line, diff_tone(line))
