"""What `run`, `accept` and `review` do alike: preview a loop, or start it in the foreground or detached."""

import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from loopboard.core.engine.contract.draft import make_draft, only_look, settings_for
from loopboard.core.engine.lifecycle import launch
from loopboard.core.engine.lifecycle.open_run import Start, unfinished_home
from loopboard.core.formats import CHANGE
from loopboard.core.model.errors import BadInput
from loopboard.core.model.options import Options
from loopboard.core.model.text import listing
from loopboard.core.store.home import Project, find_project
from loopboard.core.store.loop import Loop
from loopboard.core.workspace import git_commands
from loopboard.tui.cli import headless as foreground
from loopboard.tui.cli.options import take_options
from loopboard.tui.cli.output import has_terminal, say, say_json
from loopboard.tui.cli.preview import preview


def start(
    *, headless: bool, detach: bool, wait: bool | None, as_json: bool, dry_run: bool, fresh: bool, **given: Any
) -> int:
    options = take_options(given)
    if headless and detach:
        raise BadInput("--headless and --detach contradict each other", "Give one.")
    modes: dict[str, bool] = {}
    with suppress(BadInput):  # a new run reports that; a resumed one must not depend on files that a worker can wreck
        modes = settings_for(options).modes
    if not (headless or detach):
        headless, detach = modes.get("headless", False), modes.get("detach", False)
    wait, as_json = modes.get("wait") if wait is None else wait, as_json or modes.get("json", False)
    if dry_run:
        only_look(options)
        preview(make_draft(options), as_json, "Dry run: nothing was run or written.")
        return 0
    if has_terminal() and not unfinished_home(options):
        options = _ask_about_uncommitted_work(options)
    if not detach and (headless or as_json or not has_terminal()):
        return foreground.run(Start(options, fresh, has_terminal() if wait is None else wait), as_json)
    loop = Loop(launch.detached(Start(options, fresh, wait is not False)))
    if not detach:
        from loopboard.tui.cli.watching import watch

        return watch(Project(find_project(Path(loop.run.contract.origin)).root, loop.home.path.parent), loop.name)
    foreground.say_contract(loop.run.contract, err=as_json)
    say(f"{loop.name} is {loop.status}. `loopboard` opens the board, and `loopboard abort` stops it.", err=as_json)
    if as_json:
        say_json(loop.report_json())
    return 0


def _ask_about_uncommitted_work(options: Options) -> Options:
    draft = make_draft(options)
    if not draft.uncommitted:
        return options
    may_leave = options.format != CHANGE  # a review would then not read them
    say(f"Tracked files have uncommitted changes: {listing(draft.uncommitted)}.", err=True)
    say("  c  commit them first", err=True)
    if may_leave:
        say("  w  work in a worktree, without them", err=True)
    say("  n  work here, and make no commits", err=True)
    choice = click.prompt("Which", type=click.Choice("cwn" if may_leave else "cn"), default="n", err=True)
    if choice != "c":
        return structs.replace(options, worktree=True) if choice == "w" else structs.replace(options, commit=False)
    if subprocess.call(git_commands.commit_all("Save work before a loop"), cwd=draft.contract.origin):
        raise BadInput("git did not make that commit", "Commit by hand, or pass --no-commit.")
    return options
