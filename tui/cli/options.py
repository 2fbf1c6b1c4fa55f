"""Options that several commands share."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from loopboard.core.model import secrets
from loopboard.core.model.durations import EXAMPLES, parse_duration
from loopboard.core.model.errors import BadInput
from loopboard.core.model.options import MOST_LANES, USUAL_MUTANTS, Kind, Limits, Options, declared
from loopboard.core.model.text import one_line
from loopboard.core.store.home import find_project

F = TypeVar("F", bound=Callable[..., Any])
_GROUPS = {
    "Common options": "goal file issue out no-build yes write plan base read-only "
    "verify agent worktree max-cost max-ticks dry-run",
    "Checks and proof": "minimize maximize patience assets no-assets junit allow-failing hidden mutants challenge "
    "critic judge-all targeted review quick personas",
    "Agents": "model retry-model agent-cmd agent-acp allow-tool withhold-key hold no-hold",
    "Limits": "max-duration max-tick-cost max-files max-attempts tick-timeout idle-timeout check-timeout check-in",
    "Commits and pull requests": "commit commit-subject merge open-pr follow-pr poll",
    "Where and when it works": "target in-checkout lanes owns sandbox wrap every on-change",
    "Scripts": "headless detach wait json",
}


def whole_number(text: str) -> int:
    with suppress(ValueError):
        if 0 < (number := int(text)) <= 10**9:
            return number
    raise click.BadParameter(f"'{one_line(str(text))}' is not a whole number from 1 to a billion.")


def duration(text: str) -> float:
    if isinstance(text, float):
        return text
    if seconds := parse_duration(text):
        return seconds
    raise click.BadParameter(f"'{one_line(text)}' is not a duration. Write it with its unit, {EXAMPLES}.")


def dollars(text: str) -> float:
    with suppress(ValueError):
        if 0 < (amount := float(text.removeprefix("$"))) < math.inf:
            return amount
    raise click.BadParameter(f"'{one_line(text)}' is not an amount above 0. Write it like 5 or 0.50.")


class GroupedHelp(click.Command):
    """Its help lists the common options first, and the others by topic."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {each.opts[0]: record for each in self.get_params(ctx) if (record := each.get_help_record(ctx))}
        sections = {
            title: [records.pop(f"--{name}") for name in names.split() if f"--{name}" in records]
            for title, names in _GROUPS.items()
        }
        for title, listed in (*sections.items(), ("Other options", list(records.values()))):
            if listed:
                with formatter.section(title):
                    formatter.write_dl(listed)


def _together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def budget_options(function: F) -> F:
    return _together(
        click.option("--max-ticks", type=whole_number, metavar="N", help="Limit on the number of ticks in the run."),
        click.option(
            "--max-duration", type=duration, metavar="D", help="Limit on working time, like 90s, 5m or 1h30m."
        ),
        click.option("--max-cost", type=dollars, metavar="USD", help="Cost limit for the run, in US dollars."),
        click.option(
            "--tick-timeout", type=duration, metavar="D", help="Time limit for one worker. Its work is then undone."
        ),
        click.option("--max-tick-cost", type=dollars, metavar="USD", help="Cost limit for one tick, in US dollars."),
        click.option("--max-files", type=whole_number, metavar="N", help="Limit on the files that a unit may change."),
        click.option(
            "--idle-timeout",
            type=duration,
            metavar="D",
            help="Stop a worker that prints nothing and uses no CPU for this long.",
        ),
        click.option("--check-timeout", type=duration, metavar="D", help="Time limit for one check."),
        click.option("--max-attempts", type=whole_number, metavar="N", help="Limit on attempts at one unit of a plan."),
        click.option("--check-in", type=whole_number, metavar="N", help="Ask whether to continue, every N ticks."),
    )(function)


def agent_options(function: F) -> F:
    return _together(
        click.option(
            "--agent",
            metavar="NAME[,NAME]",
            help="claude, codex, gemini, opencode, copilot or qwen, then its fallbacks. NAME:MODEL sets a model. "
            "Default: the first of the first four that is installed.",
        ),
        click.option("--model", metavar="M", help="The first agent's model, as it names it."),
        click.option("--retry-model", metavar="M[,M]", help="A stronger model, from a unit's second attempt on."),
        click.option("--agent-cmd", metavar="CMD", help="Any shell command as the agent. It gets the prompt on stdin."),
        click.option("--agent-acp", metavar="CMD", help="Any agent that speaks the Agent Client Protocol on stdio."),
        click.option(
            "--allow-tool",
            multiple=True,
            metavar="NAME",
            help="A tool that builders may use, like WebFetch. Repeatable.",
        ),
        click.option(
            "--withhold-key",
            is_flag=True,
            default=None,
            help="Hide API keys from the agent, so that its login is billed.",
        ),
        click.option(
            "--hold",
            multiple=True,
            metavar="CMD",
            help="A command that workers may run only with your approval. Repeatable.",
        ),
        click.option(
            "--no-hold",
            multiple=True,
            metavar="CMD",
            help="Let workers run a command that is held by default, like 'terraform apply'. Repeatable.",
        ),
    )(function)


def source_options(function: F) -> F:
    return _together(
        click.option("--verify", multiple=True, metavar="CMD", help="A check: exit 0 passes. Repeatable."),
        click.option(
            "--assets",
            multiple=True,
            type=click.Path(),
            help="A test file or folder that workers may not change. Repeatable.",
        ),
        click.option("--no-assets", is_flag=True, help="Do not protect any test files."),
        click.option("--junit", multiple=True, metavar="GLOB", help="Where the checks write JUnit XML. Repeatable."),
        click.option("--target", type=click.Path(file_okay=False), metavar="DIR", help="The folder to work in."),
    )(function)


hidden_option = click.option(
    "--hidden", metavar="DIR", help="Tests that workers never see, laid out like the project and kept outside it."
)


mutants_option = click.option(
    "--mutants",
    type=click.IntRange(0, declared()["mutants"].most),
    metavar="N",
    help=f"Try the new tests on at most N deliberate faults. Default: {USUAL_MUTANTS}.",
)


def pace_options(function: F) -> F:
    return _together(
        click.option("--every", type=duration, metavar="D", help="Wait this long between ticks."),
        click.option("--on-change", is_flag=True, default=None, help="When stuck, sleep until a file changes."),
        click.option(
            "--owns",
            multiple=True,
            metavar="PATH",
            help="Let the loop change only this path, which no other loop may own. Repeatable.",
        ),
    )(function)


def enclosing_options(function: F) -> F:
    return _together(
        click.option("--sandbox/--no-sandbox", default=None, help="Let workers and checks write only to their tree."),
        click.option("--wrap", metavar="CMD", help="A launcher for workers and checks, such as 'docker exec -i dev'."),
    )(function)


def loop_options(function: F) -> F:
    """Those of `run`, `accept` and `review` alike."""
    return _together(
        source_options,
        click.option("--name", help="The loop's name. Default: from its source."),
        agent_options,
        budget_options,
        pace_options,
        click.option(
            "--worktree/--in-place",
            default=None,
            help="Work on a separate branch and ask before merging, or deliver each unit to your current branch.",
        ),
        click.option(
            "--in-checkout",
            is_flag=True,
            default=None,
            help="Run workers and checks in your checkout itself, and not in the loop's own tree.",
        ),
        click.option(
            "--lanes",
            type=click.IntRange(1, MOST_LANES),
            metavar="N",
            help="Run up to N independent units of a plan in parallel.",
        ),
        enclosing_options,
        click.option(
            "--headless", is_flag=True, help="Run in the foreground with plain lines. Default with no terminal."
        ),
        click.option("--detach", is_flag=True, help="Start the loop in the background and return."),
        click.option("--wait/--no-wait", default=None, help="When only gates are left: wait for an answer, or exit 3."),
        click.option("--json", "as_json", is_flag=True, help="Progress to stderr; stdout's last line is the report."),
        click.option("--dry-run", is_flag=True, help="Show what a run would use. Run and write nothing."),
        click.option(
            "--fresh",
            is_flag=True,
            help="Start a new run even if the last one is unfinished, and reuse no judge's verdict.",
        ),
    )(function)


def panel_options(function: F) -> F:
    return _together(
        click.option("--quick", is_flag=True, default=None, help="Review with three personas, in turn."),
        click.option("--personas", metavar="NAME[,NAME]", help="Review with these personas."),
    )(function)


subject_option = click.option(
    "--commit-subject", metavar="TEMPLATE", help="With {id}, {title} and {summary}. Default: like your recent commits."
)
merge_option = click.option(
    "--merge", type=click.Choice(["local", "pr"]), help="What approving the merge gate does. Default: local."
)


def run_options(function: F) -> F:
    """Those of `run` and `plan` alike."""
    return _together(
        click.option("--commit/--no-commit", default=None, help="Commit work that passes. Default: only for a plan."),
        click.option("--critic/--no-critic", default=None, help="Have a critic judge a goal, or each unit of a plan."),
        click.option(
            "--allow-failing/--no-allow-failing",
            default=None,
            help="In a plan's project-wide checks, tests that were red before the run may stay red. "
            "Default: not for --verify.",
        ),
        hidden_option,
        mutants_option,
        click.option(
            "--challenge/--no-challenge", default=None, help="Have a second worker try to break work that passes."
        ),
        click.option("--optional", is_flag=True, default=None, help="Also build a plan's optional items."),
        click.option(
            "--review/--no-review",
            default=None,
            help="Review the whole change at the end of a plan. Default: only for dcNess.",
        ),
        panel_options,
        merge_option,
        click.option(
            "--open-pr",
            is_flag=True,
            default=None,
            help="Push the branch and open a draft pull request without asking.",
        ),
        click.option(
            "--follow-pr", is_flag=True, default=None, help="Revise for each red CI check and request for changes."
        ),
        click.option("--poll", type=duration, metavar="D", help="How often --follow-pr looks. Default: 60s."),
        subject_option,
        loop_options,
    )(function)


def take_options(given: dict[str, Any]) -> Options:
    """From the values of those options. Paths become absolute, since a resume may come from another folder."""
    texts = [text for value in given.values() for text in (value if isinstance(value, tuple) else [value])]
    if any(isinstance(text, str) and text.encode(errors="replace").decode() != text for text in texts):
        raise BadInput("an argument is not valid UTF-8", "Check your terminal's encoding.")
    limits = Limits(**{name: given.pop(name) for name in Limits.__struct_fields__ if name in given})
    if given.get("hidden") == "":
        raise BadInput("--hidden is empty", "Name a folder. Is a shell variable unset?")
    given["paths"] = tuple(map(os.path.abspath, given.get("paths", ())))
    for name, option in declared().items():
        if option.kind is Kind.PATH and given.get(name) is not None:
            given[name] = os.path.abspath(given[name])
    _keep_secrets_out(given)
    return Options(**given, limits=limits)


def _keep_secrets_out(given: dict[str, Any]) -> None:
    """Commands are stored in the ledger, so they name a secret's variable instead of holding its value."""
    for key in filter(given.get, ("goal", "idea")):  # the names of the loop and its branch come from these
        from loopboard.core.engine.run.known_secrets import secrets_of

        given[key] = secrets_of(find_project(Path(given.get("target") or Path.cwd())).root).mask(given[key])
    known = secrets.among(os.environ)
    given["verify"] = tuple(secrets.by_name(command, known) for command in given.get("verify", ()))
    for key in filter(given.get, ("minimize", "maximize")):
        given[key] = secrets.by_name(given[key], known)
    for key in filter(given.get, ("agent_cmd", "agent_acp")):
        given[key], lifted = secrets.lift(secrets.by_name(given[key], known))
        os.environ.update(lifted)
