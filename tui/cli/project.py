"""The project that holds the current folder, and the two ways to name one of its loops."""

import os
from pathlib import Path

import click

from loopboard.core.store.home import Project, find_project


def current_project() -> Project:
    return find_project(Path.cwd())


def complete_loop(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [home.name for home in current_project().homes() if home.name.startswith(typed)]


def _enter_its_project(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    """`FOLDER/LOOP` names a loop of another project."""
    folder, slash, loop = (name or "").rpartition("/")
    if not (slash and loop and os.path.isdir(folder or slash)):
        return name
    os.chdir(folder or slash)
    return loop


loop_argument = click.argument(
    "name", metavar="[LOOP]", required=False, shell_complete=complete_loop, callback=_enter_its_project
)
loop_option = click.option(
    "--loop",
    "name",
    metavar="LOOP",
    shell_complete=complete_loop,
    callback=_enter_its_project,
    help="Which loop, if several fit.",
)
