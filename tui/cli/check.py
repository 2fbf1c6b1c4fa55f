"""`loopboard check`."""

import textwrap
from typing import Any

import click

from loopboard.core.engine.contract.draft import make_draft
from loopboard.core.engine.lifecycle.try_checks import try_once
from loopboard.core.formats import SPEC
from loopboard.core.model.contract import Contract
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import CANNOT_START
from loopboard.core.model.text import count, plain
from loopboard.tui.cli.options import enclosing_options, source_options, take_options
from loopboard.tui.cli.output import say
from loopboard.tui.cli.preview import preview
from loopboard.tui.words import Tone, progress


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@click.option("--spec", is_flag=True, help="Read it as `accept` does, and not as a plan.")
@source_options
@enclosing_options
def check(spec: bool, **given: Any) -> None:
    """Validate a LOOP.md, a plan or a spec, and try its checks once.

    It starts no worker and no critic. A red check is what a loop starts from, so the exit code is 0 whenever
    the file is sound and its commands can run, and 2 otherwise. A plan's or a spec's may need what is not built yet.
    """
    if spec and len(given["paths"]) > 1:
        raise BadInput("a spec is one file", "Name one.")
    named = given["paths"][0] if len(given["paths"]) == 1 else "The plan"
    draft = make_draft(take_options({**given, "worktree": False, "format": SPEC if spec else None}))
    preview(draft, as_json=False)
    say(f"{named} is valid. {try_checks(draft.contract)}")


def try_checks(contract: Contract) -> str:
    """Show how each command does, and return what that means for a run."""
    tried = try_once(contract)
    for result, words in tried:
        say(*progress.check_line(result))
        if not result.passed and words.strip():
            say(textwrap.indent("\n".join(plain(words).strip().split("\n")[-8:]), "    "), Tone.MUTED)
    if unable := sum(result.exit_code in CANNOT_START for result, _ in tried):
        return f"{count(unable, 'check')} cannot start. Unless the work brings what is missing, install it first."
    if not all(result.passed for result, _ in tried):
        return "Its checks run, and are red, so a run has work to do."
    if contract.plan.is_chain:
        return "Its open units' own checks are green." if tried else "Its open units have no checks of their own."
    if any(check.critic for unit in contract.plan.units for check in unit.checks):
        return "Its critics were not asked."
    return "Its checks are already green, so a run would start no worker: they cannot tell when the goal is met."
