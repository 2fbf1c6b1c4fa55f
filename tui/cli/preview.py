"""What a run would do: `run --dry-run`, and the first half of `check`."""

from pathlib import Path

from loopboard.core.engine.prepare import Draft
from loopboard.core.missions import MISSIONS
from loopboard.core.model.contract import Check
from loopboard.core.model.facts import Snapshot, Standing
from loopboard.core.model.report import unit_json
from loopboard.core.model.state import Run
from loopboard.core.workspace import survey
from loopboard.tui.cli.headless import say_contract
from loopboard.tui.cli.output import say, say_all, say_json
from loopboard.tui.words.chain import chain_lines


def preview(draft: Draft, as_json: bool) -> None:
    contract = draft.contract
    standings = {unit.id: Standing(unit.id) for unit in contract.plan.units}
    standings.update(
        (standing.unit, standing) for standing in MISSIONS[contract.mission].opening(draft.state, contract)
    )
    run = Run("", contract, Snapshot("", ""), "", 0.0, 0, standings)
    say_contract(contract, err=as_json)
    if run.contract.plan.is_chain:
        if (
            contract.mission == "chain"
            and not contract.chosen.verify
            and (command := survey.test_command(Path(contract.origin_target)))
        ):
            run.found = Check(command, project_wide=True)
            say(
                f"`{command}` is the project's test command. It judges every unit once it has been seen green.\n",
                err=as_json,
            )
        say_all(chain_lines(run, lambda unit: standings[unit].status, checks=True), err=as_json)
        say(err=as_json)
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
