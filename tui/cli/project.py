"""The project that holds the current folder, and the two ways to name one of its loops."""

from pathlib import Path

import click

from loopboard.core.store.home import Project, find_project


def current_project() -> Project:
    return find_project(Path.cwd())


def complete_loop(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [home.name for home in current_project().homes() if home.name.startswith(typed)]


loop_argument = click.argument("name", metavar="[LOOP]", required=False, shell_complete=complete_loop)
loop_option = click.option(
    "--loop", "name", metavar="LOOP", shell_complete=complete_loop, help="Which loop, if several fit."
)
