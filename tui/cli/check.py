"""`loopboard check`."""

import textwrap
from typing import Any

import click

from loopboard.core.engine import checks, prepare
from loopboard.core.model.contract import Contract
from loopboard.core.model.text import plain
from loopboard.tui.cli.options import source_options, take_options
from loopboard.tui.cli.output import say
from loopboard.tui.cli.preview import preview
from loopboard.tui.words import Tone, progress


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@source_options
def check(**given: Any) -> None:
    """Validate a LOOP.md or a plan, and try its checks once.

    It starts no worker and no critic. A red check is what a loop starts from, so the exit code is 0 whenever
    the file is sound and its commands can run, and 2 otherwise.
    """
    named = given["paths"][0] if len(given["paths"]) == 1 else "The plan"
    draft = prepare.draft(take_options({**given, "worktree": False}))
    preview(draft, as_json=False)
    say(f"{named} is valid. {try_checks(draft.contract)}")


def try_checks(contract: Contract) -> str:
    """Show how each command does, and return what that means for a run."""
    tried = checks.try_once(contract)
    for result, words in tried:
        say(*progress.check_line(result))
        if not result.passed and words.strip():
            say(textwrap.indent("\n".join(plain(words).strip().split("\n")[-8:]), "    "), Tone.MUTED)
    if not all(result.passed for result, _ in tried):
        return "Its checks run, and are red, so a run has work to do."
    if contract.plan.is_chain:
        return "Its open units' own checks are green." if tried else "Its open units have no checks of their own."
    if any(check.critic for unit in contract.plan.units for check in unit.checks):
        return "Its critics were not asked."
    return "Its checks are already green, so a run would start no worker: they cannot tell when the goal is met."
