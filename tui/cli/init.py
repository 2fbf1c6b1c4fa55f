"""`loopboard init`."""

import os
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from loopboard.core import ecosystems
from loopboard.core.engine.contract.draft import make_draft
from loopboard.core.formats import loop_md, loop_writer
from loopboard.core.formats.settings import read_settings
from loopboard.core.model.contract import Budget
from loopboard.core.model.durations import format_duration
from loopboard.core.model.errors import BadInput
from loopboard.core.model.options import Options
from loopboard.core.model.text import money, one_line
from loopboard.core.store.home import find_repository
from loopboard.core.workspace import project_defaults
from loopboard.tui.cli.check import try_checks
from loopboard.tui.cli.options import duration, whole_number
from loopboard.tui.cli.output import has_terminal, say
from loopboard.tui.words import Tone

_TICKS, _TICK_TIMEOUT = 15, Budget(1).tick_timeout
_QUESTIONS = """Four questions make a loop. Enter takes the answer in brackets.
  1. What must be true at the end?
  2. Which one command decides that?
  3. Which test files does that command use? A worker cannot change them.
  4. When should the loop give up?
"""


@click.command()
@click.argument("given_name", metavar="[NAME]", required=False)
@click.option("--name", help="The loop's name, and its folder's. Default: from the goal.")
@click.option("--goal", metavar="TEXT", help="What must be true at the end.")
@click.option("--verify", metavar="CMD", help="The one command that decides. Default: the project's tests.")
@click.option(
    "--assets", multiple=True, type=click.Path(), help="A test file or folder that workers may not change. Repeatable."
)
@click.option("--max-ticks", type=whole_number, metavar="N", help=f"Give up after this many ticks. Default: {_TICKS}.")
@click.option("--max-duration", type=duration, metavar="D", help="Give up after this long, like 2h.")
@click.option("--tick-timeout", type=duration, metavar="D", help="Time limit for one worker. Default: 30m.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing: take the flags and the defaults.")
def init(
    given_name: str | None,
    name: str | None,
    goal: str | None,
    verify: str | None,
    assets: tuple[str, ...],
    max_ticks: int | None,
    max_duration: float | None,
    tick_timeout: float | None,
    yes: bool,
) -> None:
    """Ask four questions and write loops/<name>/LOOP.md.

    Each answer is also a flag, and has a default found in the project. The check is tried once, and no loop is
    written whose check cannot run.
    """
    root = find_repository(Path.cwd()) or Path.cwd()
    asks = not yes and (not (goal and verify) if has_terminal() else not (goal or verify))
    ask = _asker(asks)
    if asks:
        say(_QUESTIONS)
    may_ask_again = asks and has_terminal() and not verify
    configured = read_settings(root).options.verify
    found = " && ".join(configured) or ecosystems.test_command(root, root)
    goal = goal or ask("1. Goal", "All tests pass" if found or verify else "", str)
    verify = verify or ask("2. Command", found, str)
    if not (goal and verify):
        cause = "there is no goal" if verify else "no test command was given, and none was found in this project"
        raise BadInput(cause, "Say what must be true, and what decides: --goal 'Tests pass' --verify 'npm test'.")
    folder = _folder(root, name or given_name, goal)
    if len(goal) > loop_md.LONGEST_TEXT:
        raise BadInput(f"the goal is longer than {loop_md.LONGEST_TEXT} characters", "Shorten it.")
    usual = shlex.join(project_defaults.usual_assets(root, [verify]))
    chosen = [_from_root(root, asset) for asset in assets] or ask("3. Files", usual, _paths) or []
    if not chosen:
        raise BadInput("no test files were found, so a worker could rewrite the tests", "Name them with --assets.")
    max_ticks = max_ticks or ask("4. Tick limit", str(_TICKS), whole_number)
    max_duration = max_duration or ask("   Time limit, like 2h (blank: 12h)", "", duration)
    tick_timeout = tick_timeout or ask("   Time limit per tick", format_duration(_TICK_TIMEOUT), duration)
    while True:
        trial = Options(
            goal=goal, verify=(verify,), assets=tuple(chosen), target=str(root), name=folder.name, worktree=False
        )
        try:
            contract = make_draft(trial).contract
            meaning = try_checks(contract)
            break
        except BadInput as error:
            if not may_ask_again:
                raise
            say(f"{error}\nChange an answer to try again; the others are kept.", Tone.FAILED)
            tried = verify, chosen
            verify, chosen = ask("2. Command", verify, str), ask("3. Files", shlex.join(chosen), _paths) or chosen
            may_ask_again = (verify, chosen) != tried
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "LOOP.md").open("x", encoding="utf-8") as file:
        file.write(loop_writer.compose(folder.name, goal, verify, chosen, max_ticks, max_duration, tick_timeout))
    with suppress(FileExistsError), (folder / ".gitignore").open("x", encoding="utf-8") as file:
        file.write("/state/\n")  # the loop's own log, which a later commit or review would take for work
    path = os.path.relpath(folder / "LOOP.md")
    say(f"Wrote {path}. {meaning}")
    say(
        f"A run also stops at {money(contract.budget.max_cost)}, where the agent reports its cost. To change that, "
        "give `run` --max-cost 5, or add `max-cost-usd: 5` under `budget` in the file."
    )
    say(f"Start it with: loopboard run {shlex.quote(path)}", Tone.ACCENT)


def _asker(asks: bool) -> Callable[[str, str, Callable[[str], Any]], Any]:
    def ask(question: str, default: str, convert: Callable[[str], Any]) -> Any:
        while True:
            typed = ""
            if asks:
                click.echo(f"{question}{f' [{one_line(default)}]' if default else ''}: ", nl=not has_terminal())
                typed = sys.stdin.readline().strip()
            try:
                return convert(typed or default) if typed or default else None
            except (click.BadParameter, ValueError) as error:
                if not has_terminal():
                    raise BadInput(f"{question.strip()}: {error}", "Fix that answer, or give it as a flag.") from None
                say(str(error), Tone.FAILED)

    return ask


def _paths(text: str) -> list[str]:
    return [path for word in shlex.split(text) for path in word.split(",") if path]


def _from_root(root: Path, asset: str) -> str:
    """A path that was typed in a subfolder, as the loop will see it."""
    return os.path.relpath(asset, root) if os.path.lexists(asset) else asset


def _folder(root: Path, name: str | None, goal: str) -> Path:
    if name is not None and not (loop_md.NAME.fullmatch(name) and len(name) <= loop_md.LONGEST_NAME):
        remedy = f"Use up to 64 lower-case letters, digits and single hyphens, like {loop_writer.suggest_name(name)}."
        raise BadInput(f"`{one_line(name)}` cannot be a loop's name", remedy)
    folder = root / "loops" / (name or loop_writer.suggest_name(goal))
    if os.path.lexists(folder / "LOOP.md"):
        raise BadInput(
            "this loop exists, and was left as it is", "Edit it, or pick another --name.", file=folder / "LOOP.md"
        )
    return folder
