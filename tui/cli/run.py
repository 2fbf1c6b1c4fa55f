"""`loopboard run`."""

import os
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from loopboard.core.engine import launch, opening, prepare
from loopboard.core.model.contract import Options
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import UnitStatus
from loopboard.core.model.report import unit_json
from loopboard.core.model.text import listing
from loopboard.core.store.loop import Loop
from loopboard.core.workspace import commits
from loopboard.core.workspace.git import Git
from loopboard.tui.cli import headless as foreground
from loopboard.tui.cli.options import budget_options, source_options, take_options
from loopboard.tui.cli.output import has_terminal, say, say_json


@click.command()
@click.argument("paths", metavar="[PATH]", nargs=-1, type=click.Path())
@click.option("--goal", metavar="TEXT", help="What must be true at the end. Needs --verify, and no file.")
@source_options
@click.option("--name", help="The loop's name. Default: from its file or goal.")
@click.option("--agent", metavar="NAME", help="The agent: claude. Default: the one that is installed.")
@click.option("--model", metavar="M", help="The model, as the agent names it.")
@click.option("--agent-cmd", metavar="CMD", help="Any shell command as the agent. It gets the prompt on stdin.")
@budget_options
@click.option("--in-place", is_flag=True, expose_value=False, help="Work in the target itself, as it does by default.")
@click.option("--commit", is_flag=True, help="Commit the work once it passes.")
@click.option("--headless", is_flag=True, help="Run in the foreground with plain lines. Default with no terminal.")
@click.option("--detach", is_flag=True, help="Start the runner and return.")
@click.option("--wait/--no-wait", default=None, help="When only gates are left: wait for an answer, or exit 3.")
@click.option("--json", "as_json", is_flag=True, help="Progress to stderr; the last line of stdout is the report.")
@click.option("--dry-run", is_flag=True, help="Show what a run would use. Run and write nothing.")
@click.option("--fresh", is_flag=True, help="Start a new run although the last one is unfinished.")
def run(
    headless: bool, detach: bool, wait: bool | None, as_json: bool, dry_run: bool, fresh: bool, **given: Any
) -> int:
    """Run a LOOP.md, or a goal, until its checks pass.

    \b
      loopboard run loops/fix-tests/LOOP.md
      loopboard run --goal "The tests pass" --verify "npm test" --max-cost 5

    In a terminal it detaches and opens the board; closing the board does not stop the loop. The same command
    resumes a run that crashed or left at a gate. A budget flag beats the file.
    """
    options = take_options(given)
    if headless and detach:
        raise BadInput("--headless and --detach contradict each other", "Give one.")
    if dry_run:
        return _dry_run(options, as_json)
    if options.commit and has_terminal() and (fresh or not opening.unfinished_home(options)):
        options = _ask_about_uncommitted_work(options)
    if not detach and (headless or as_json or not has_terminal()):
        return foreground.run(opening.Start(options, fresh, has_terminal() if wait is None else wait), as_json)
    loop = Loop(launch.detached(opening.Start(options, fresh, wait is not False)))
    if not detach:
        from loopboard.tui.cli.watching import watch

        return watch(prepare.project_of(Path(loop.run.contract.target)), loop.name)
    foreground.say_contract(loop.run.contract, err=as_json)
    say(f"{loop.name} is {loop.status}. `loopboard` opens the board, and `loopboard abort` stops it.", err=as_json)
    if as_json:
        say_json(loop.report_json())
    return 0


def _dry_run(options: Options, as_json: bool) -> int:
    contract, _ = prepare.draft(options)
    foreground.say_contract(contract, err=as_json)
    say("Dry run: nothing was run or written.", err=as_json)
    if as_json:
        units = [unit_json(unit, UnitStatus.PENDING, 0) for unit in contract.plan.units]
        say_json(
            {
                "mission": contract.mission,
                "format": contract.format,
                "units": units,
                "warnings": contract.warnings,
                "name": contract.loop,
                "target": contract.target,
                "assets": contract.assets,
                "agent": contract.agent and contract.agent.name,
            }
        )
    return 0


def _ask_about_uncommitted_work(options: Options) -> Options:
    contract, _ = prepare.draft(options)
    if contract.commits or not contract.in_git:
        return options
    git = Git(Path(contract.root))
    say(f"Tracked files have uncommitted changes: {listing(commits.uncommitted(git, untracked=False))}.")
    if not click.confirm("Commit them first? If not, the loop makes no commits", default=False):
        return structs.replace(options, commit=False)
    if os.spawnvp(
        os.P_WAIT, "git", ["git", "-C", contract.root, "commit", "--all", "--message=Save work before a loop"]
    ):
        raise BadInput("git did not make that commit", "Commit by hand, or leave out --commit.")
    return options
