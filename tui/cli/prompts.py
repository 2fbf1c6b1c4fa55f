"""`loopboard prompts`."""

import os
from pathlib import Path

import click

from loopboard.core.engine.contract import prompt_overrides
from loopboard.core.formats.settings import read_settings
from loopboard.core.missions.prompts import built_in
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import one_line, suggestion
from loopboard.tui.cli.output import say
from loopboard.tui.cli.project import current_project


@click.command()
@click.argument("name", required=False)
@click.option("--copy", is_flag=True, help="Copy it into the project, for you to change.")
def prompts(name: str | None, copy: bool) -> None:
    """List the prompts, print one, or copy one to edit."""
    root = current_project().root
    folder = Path(read_settings(root).options.prompts or root / prompt_overrides.FOLDER)
    own = prompt_overrides.read(root, str(folder))[0] if folder.is_dir() else {}
    known = built_in() | own
    if name is None and not copy:
        for each in known:
            say(f"{each}  (yours, in {os.path.relpath(folder)})" if each in own else each)
    elif name not in known:
        remedy = suggestion(name or "", known, "`loopboard prompts` lists them.")
        raise BadInput(f"there is no prompt `{one_line(name)}`" if name else "--copy needs a prompt's name", remedy)
    elif not copy:
        say(known[name].rstrip("\n"))
    elif name in own:
        raise BadInput(
            "the project already has its own copy of this prompt",
            "Remove the file to start again.",
            file=folder / f"{name}.md",
        )
    else:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.md").write_text(known[name], encoding="utf-8")
        say(f"Wrote {os.path.relpath(folder / f'{name}.md')}. Runs that start from now on use it.")
