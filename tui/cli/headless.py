"""A run in the foreground, with plain progress lines."""

from loopboard.core.engine.lifecycle import launch
from loopboard.core.engine.lifecycle.open_run import Start
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Contract
from loopboard.core.model.report import exit_code
from loopboard.core.model.state import LoopState
from loopboard.core.store.ledger import Listener
from loopboard.core.store.loop import Loop
from loopboard.tui.cli.output import mute, say, say_all, say_json, say_rows
from loopboard.tui.words import Tone, progress
from loopboard.tui.words.contract import about_your_edits, contract_rows
from loopboard.tui.words.errors import error_message
from loopboard.tui.words.report import run_report


def run(start: Start, as_json: bool, also: Listener | None = None) -> int:
    def listen(event: ev.Event, state: LoopState) -> None:
        try:
            if isinstance(event, ev.RunStarted | ev.RunResumed):
                say_contract(state.run.contract, err=as_json)
            for line in progress.narrate(event, state):
                say(f"{progress.clock(event.at)}  {line.text}", line.tone, err=as_json)
            if isinstance(event, ev.Rested) and state.run.open_gates and not also:
                say("Waiting for you: `loopboard approve` or `loopboard reject`, in another terminal.", err=as_json)
        except OSError:  # nobody reads any more, as after `| head`; the run matters more than its commentary
            mute(err=as_json)
        if also:
            also(event, state)

    try:
        home = launch.foreground(start, listen)
    except launch.RunnerFailed as failure:
        say(error_message(failure), Tone.FAILED, err=True)
        home = failure.home
    loop = Loop(home)
    if not loop.state.runs:
        return 1
    say(err=as_json)
    say_all(run_report(loop, []), err=as_json)
    if as_json:
        say_json(loop.report_json())
    return exit_code(loop.status)


def say_contract(contract: Contract, *, err: bool) -> None:
    say_rows(contract_rows(contract), err=err)
    for warning in contract.warnings:
        say(f"warning: {warning}", Tone.WARNING, err=err)
    if caution := about_your_edits(contract):
        say(f"note: {caution}", Tone.WARNING, err=err)
    say(err=err)
