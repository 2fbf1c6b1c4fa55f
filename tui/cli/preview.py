"""What a run would do: `run --dry-run`, and the first half of `check`."""

from pathlib import Path

from loopboard.core.engine.contract.draft import Draft
from loopboard.core.missions import MISSIONS
from loopboard.core.model.contract import Check
from loopboard.core.model.facts import FINISHED, Snapshot, Standing
from loopboard.core.model.report import unit_json
from loopboard.core.model.state import Run
from loopboard.core.model.text import count
from loopboard.core.workspace import project_defaults
from loopboard.tui.cli.headless import say_contract
from loopboard.tui.cli.output import say, say_all, say_json
from loopboard.tui.words import Tone
from loopboard.tui.words.chain import chain_lines


def preview(draft: Draft, as_json: bool, last_words: str = "") -> None:
    contract = draft.contract
    standings = {unit.id: Standing(unit.id) for unit in contract.plan.units}
    standings.update(
        (standing.unit, standing) for standing in MISSIONS[contract.mission].opening(draft.state, contract)
    )
    run = Run("", contract, Snapshot("", ""), "", 0.0, 0, standings)
    say_contract(contract, err=as_json)
    if contract.mission == "chain" and not contract.chosen.verify:
        _look_for_tests(run, err=as_json)
    if contract.plan.is_chain:
        say_all(chain_lines(run, lambda unit: standings[unit].status, checks=True), err=as_json)
        say(err=as_json)
    if last_words:  # before the JSON, which is last also where both streams go to one file
        say(last_words, err=as_json)
    if as_json:
        say_json(
            {
                "mission": contract.mission,
                "format": contract.format,
                "units": [
                    unit_json(run, unit, standings[unit.id].status)
                    for unit in contract.plan.units
                    if not unit.provisional
                ],
                "warnings": contract.warnings,
                "name": contract.loop,
                "target": contract.target,
                "assets": contract.assets,
                "agent": contract.agent and contract.agent.name,
            }
        )


def _look_for_tests(run: Run, *, err: bool) -> None:
    units = [unit for unit in run.contract.plan.units if run.standings[unit.id].status not in FINISHED]
    if command := project_defaults.test_command(Path(run.contract.origin_target)):
        run.found = Check(command, project_wide=True)
        say(f"`{command}` is the project's test command. It judges every unit once it has been seen green.\n", err=err)
    elif unchecked := sum(not unit.checks for unit in units):
        say(
            f"No check judges {count(unchecked, 'open unit')}, so until the project has tests any change passes "
            "as `done`. --verify CMD gives every unit a check.\n",
            Tone.WARNING,
            err=err,
        )
