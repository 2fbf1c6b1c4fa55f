"""`loopboard run`, `accept` and `review`."""

from typing import Any

import click

from loopboard.core.formats import CHANGE, SPEC
from loopboard.core.model.options import USUAL_PATIENCE
from loopboard.tui.cli.options import (
    GroupedHelp,
    hidden_option,
    loop_options,
    merge_option,
    panel_options,
    run_options,
    subject_option,
    whole_number,
)
from loopboard.tui.cli.starting import start


@click.command(cls=GroupedHelp)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path())
@click.option("--goal", metavar="TEXT", help="What must be true at the end. Needs --verify or a score, and no file.")
@click.option("--minimize", metavar="CMD", help="Keep only the ticks that lower the last number that this prints.")
@click.option("--maximize", metavar="CMD", help="Keep only the ticks that raise the last number that this prints.")
@click.option(
    "--patience",
    type=whole_number,
    metavar="N",
    help=f"With those, end after N ticks in a row that were not kept. Default: {USUAL_PATIENCE}.",
)
@run_options
def run(**given: Any) -> int:
    """Run a LOOP.md, a plan or a goal, until its checks pass.

    \b
      loopboard run loops/fix-tests/LOOP.md
      loopboard run .planning --worktree
      loopboard run prd.json --verify "npm test" --max-cost 20
      loopboard run --goal "The tests pass" --verify "npm test"
      loopboard run --goal "Parse faster" --minimize "python bench.py"

    A plan is Markdown with task headings or boxes, a prd.json, a Cursor plan, GSD phases, dcNess task files, or the
    files of Task Master, Beads, Backlog.md, BMAD or GSD 2. In a terminal it detaches and opens the board; closing the
    board does not stop the loop. The same command resumes a run that crashed or left at a gate. Flags override the
    file and loopboard.yaml.
    """
    return start(**given)


@click.command(cls=GroupedHelp)
@click.argument("spec", type=click.Path())
@click.option("--write/--report-only", default=None, help="Fix what fails, behind a merge gate. Default: only report.")
@click.option("--judge-all", is_flag=True, default=None, help="Ask a judge even about criteria that have a command.")
@subject_option
@hidden_option
@loop_options
def accept(spec: str, **given: Any) -> int:
    """Check finished work against its spec, one criterion at a time.

    \b
      loopboard accept docs/spec.md
      loopboard accept docs/spec.md --write
      loopboard accept docs/spec.md --on-change

    Criteria come from the spec's table, or its list under "Acceptance criteria". One that ends in check: and a
    backticked command is judged by that, and any other by a judge. If the spec lists none, a worker proposes them for
    you to approve. Each failure becomes a fix directive, and without --write nothing is changed.
    """
    return start(paths=(spec,), format=SPEC, **given)


@click.command(cls=GroupedHelp)
@click.option(
    "--plan", type=click.Path(), metavar="FILE", help="What it is meant to do. Default: newest in docs/plans."
)
@click.option("--base", metavar="REF", help="Where the change starts. Default: where it left the default branch.")
@click.option("--read-only", is_flag=True, default=None, help="Review once, and change nothing.")
@click.option("--targeted", metavar="CMD", help="The check for a fix of one or two files; {files} names them.")
@click.option("--commit/--no-commit", default=None, help="Commit each green fix, as is the default.")
@panel_options
@merge_option
@subject_option
@loop_options
def review(**given: Any) -> int:
    """Review, fix, verify and commit until two reviews are clean.

    \b
      loopboard review
      loopboard review --base v1.2 --plan docs/plans/search.md --verify "npm test"
      loopboard review --read-only

    The change is this branch against --base, with your uncommitted work. Five reviewers read it in parallel, triage
    settles their findings, and a worker fixes those that matter. Suggestions become Notes, and are never fixed.
    """
    return start(format=CHANGE, **given)
