"""`loopboard skill`."""

from importlib.resources import files

import click

from loopboard.core.model.errors import BadInput
from loopboard.tui.cli.output import say
from loopboard.tui.cli.project import current_project


@click.command()
@click.option("--install", is_flag=True, help="Write it to .claude/skills/loopboard/ in this project.")
def skill(install: bool) -> None:
    """Print a SKILL.md that teaches an agent to use loopboard."""
    text = files(__package__).joinpath("skill.md").read_text(encoding="utf-8")
    if not install:
        click.echo(text, nl=False)
        return
    path = current_project().root / ".claude/skills/loopboard/SKILL.md"
    if path.exists() and path.read_bytes() != text.encode():
        raise BadInput("this file exists, and is different", "Remove it, and install again.", file=path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    say(f"Wrote {path}.")
