"""`loopboard plan`: from a sentence, a file or GitHub issues."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import click

from loopboard.core.engine.contract.draft import settings_for
from loopboard.core.engine.lifecycle import new_project
from loopboard.core.engine.lifecycle.open_run import unfinished_home
from loopboard.core.engine.plan import issues
from loopboard.core.formats import IDEA, textfile
from loopboard.core.model.contract import Budget
from loopboard.core.model.errors import BadInput
from loopboard.core.model.options import Options
from loopboard.core.model.text import money, one_line, plain
from loopboard.core.store.home import Project, find_project
from loopboard.core.store.loop import Loop
from loopboard.core.workspace.gh import GitHubFailed
from loopboard.core.workspace.github import GitHub, Written
from loopboard.tui.cli.options import GroupedHelp, run_options
from loopboard.tui.cli.output import has_terminal, say, say_json
from loopboard.tui.cli.starting import start
from loopboard.tui.words import Tone

Given = dict[str, Any]


@click.command(cls=GroupedHelp)
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--file", type=click.Path(), metavar="PATH", help="Read the idea from this file.")
@click.option("--issue", metavar="N", help="Plan a GitHub issue, given by its number or URL.")
@click.option("--label", metavar="L", help="One loop for each open issue with this label, oldest first.")
@click.option("--out", type=click.Path(), metavar="PATH", help="Where to write it. Default: under docs/plans.")
@click.option("--no-build", is_flag=True, default=None, help="Stop once the plan is written.")
@click.option("--yes", is_flag=True, default=None, help="Build without asking, after `git init` in an empty folder.")
@run_options
def plan(words: tuple[str, ...], file: str | None, issue: str | None, label: str | None, **given: Any) -> int:
    """Plan an idea or a GitHub issue, and then build it.

    \b
      loopboard plan "Add CSV export"
      loopboard plan --issue 42 --open-pr
      loopboard plan --label ready --yes --open-pr --max-cost 20

    A worker reads the project and writes small tasks, each with a check. You approve, edit or revise that plan. The
    same loop then builds it in a worktree, up to a merge gate. The same command resumes it.
    """
    if bool(words) + sum(each is not None for each in (file, issue, label)) > 1:
        raise BadInput("TEXT, --file, --issue and --label each name what to plan", "Give one.")
    if given["no_build"] and (given["open_pr"] or given["follow_pr"]):
        raise BadInput("--no-build leaves nothing for a pull request", "Leave out one of them.")
    if label is not None:
        return _from_label(label, given)
    if issue is not None:
        return _from_issue(issue, given)
    text = " ".join(words) if file is None else textfile.decode(textfile.read_bytes(Path(file)), Path(file))
    if text.strip():
        _offer_git(given, file)
    return _start(given, idea=text)


def _offer_git(given: Given, file: str | None) -> None:
    """In an empty folder. Without a yes the run goes on, and warns that it makes no commits."""
    folder = Path(os.path.realpath(given["target"] or os.curdir))
    spared = [Path(os.path.realpath(file))] if file else []
    if given["commit"] is False or not new_project.is_empty(folder, spared):
        return
    if given["dry_run"]:
        say(f"{folder} is empty, so a real run would first offer to run `git init`.", err=True)
        return
    question = f"{folder} is empty. Run `git init` there, so that each task gets a commit?"
    if given["yes"] or (has_terminal() and click.confirm(plain(question), default=True, err=True)):
        new_project.start(folder)
        say(f"Ran `git init` in {folder}, and made an empty first commit.", err=True)


def _from_issue(typed: str, given: Given) -> int:
    number, project = issues.number_of(typed), _project(given)
    home = cache(lambda: issues.home_of(project.root))
    name = issues.loop_name(number, issues.where(home(), typed), home()) if "/" in typed else f"issue-{number}"
    given = given | {"issue": number, "name": given["name"] or name}
    if earlier := _to_resume(given):
        return _start(given, idea=earlier.idea or "", issue_repository=earlier.issue_repository)
    hub = issues.where(home(), typed)
    closes = f"{hub.name * (hub is not home())}#{number}"
    for pull in (pull for pull in home().open_pull_requests() if issues.is_for(pull, name, closes)):
        say(f"Issue #{number} has an open pull request, so nothing was started: {pull.html_url}", err=given["as_json"])
        if given["as_json"]:
            loop = Loop(project.home(given["name"]))
            report = loop.report_json() if loop.state.runs else {"name": loop.name, "status": "completed", "gates": []}
            say_json(report | {"pull-requests": [pull.html_url]})
        return 0
    return _start_on(hub, hub.issue(number), home(), given)


def _from_label(label: str, given: Given) -> int:
    """The loops run one after the other, and none waits at a gate unless --wait says so."""
    if not label.strip():
        raise BadInput("--label is empty", "Name a label. Is a shell variable unset?")
    if given["name"] or given["out"] or given["detach"]:
        raise BadInput("--label runs several loops, in the foreground", "Leave out --name, --out and --detach.")
    project, err = _project(given), given["as_json"]
    hub, settings = issues.home_of(project.root), settings_for(Options(format=IDEA, idea=label, target=given["target"]))
    budget, codes = _SharedBudget(given["max_cost"] or settings.options.limits.max_cost), list[int]()
    for issue in hub.issues(label):
        its = given | {
            "issue": issue.number,
            "name": f"issue-{issue.number}",
            "headless": True,
            "wait": bool(given["wait"]),
        }
        earlier, loop = _to_resume(its), Loop(project.home(f"issue-{issue.number}"))
        if not earlier and _has_had_one(hub, loop, issue.number):
            continue
        if budget.left <= 0:
            say(
                f"The {money(budget.total)} are spent, so issue #{issue.number} was not started.", Tone.WARNING, err=err
            )
            return 1
        before = _spent(loop)
        its["max_cost"] = budget.cap and round(budget.left + ((loop.run.cost or 0.0) if earlier else 0.0), 6)
        try:
            if earlier:
                codes.append(_start(its, idea=earlier.idea or "", issue_repository=earlier.issue_repository))
            elif hub.can_write(issue):
                codes.append(_start_on(hub, issue, hub, its, unattended=True))
            else:
                why = f"{one_line(issue.author)} is not known to have write access"
                say(f"Issue #{issue.number} is left out: {why}.", Tone.WARNING, err=err)
        except BadInput as error:
            if not (codes or earlier or isinstance(error, GitHubFailed) or loop.alive):
                raise
            say(f"Issue #{issue.number} was not started: {error}", Tone.FAILED, err=True)
            codes.append(1)
        budget.spent += _spent(Loop(loop.home)) - before
        if 130 in codes:
            return 130
    if not codes:
        say(f"No open issue with the label {one_line(label)} is left to start.", err=err)
    return 1 if 1 in codes else 3 if 3 in codes else 0


@dataclass(slots=True)
class _SharedBudget:
    cap: float | None  # as the user gave it
    spent: float = 0.0

    @property
    def total(self) -> float:
        return self.cap or Budget(0).max_cost

    @property
    def left(self) -> float:
        return round(self.total - self.spent, 6)


def _has_had_one(hub: GitHub, loop: Loop, number: int) -> bool:
    is_known = bool(loop.state.published or hub.pull_requests(f"loopboard/issue-{number}"))
    return is_known or any(issues.is_for(pull, loop.name, f"#{number}") for pull in hub.open_pull_requests())


def _to_resume(given: Given) -> Options | None:
    """Its issue is not read again, so a resume takes in no later edit."""
    asked = Options(format=IDEA, issue=given["issue"], name=given["name"], target=given["target"])
    return Loop(home).run.contract.options if not given["fresh"] and (home := unfinished_home(asked)) else None


def _start_on(hub: GitHub, issue: Written, project: GitHub, given: Given, *, unattended: bool = False) -> int:
    settings = settings_for(Options(format=IDEA, idea="issue", target=given["target"]))
    is_unattended = unattended or any((given["yes"], given["follow_pr"], settings.options.follow_pr))
    return _start(given, idea=issues.text_of(hub, issue, project, unattended=is_unattended), issue_repository=hub.name)


def _start(given: Given, idea: str, **more: Any) -> int:
    return start(**given, **more, format=IDEA, idea=idea.strip())


def _project(given: Given) -> Project:
    return find_project(Path(os.path.realpath(given["target"] or os.curdir)))


def _spent(loop: Loop) -> float:
    return sum(run.cost or 0.0 for run in loop.state.runs)
