"""The GitHub issue of each story: read as a run starts, and written to once, after its pull request is open."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from loopboard.core.engine.plan import issues
from loopboard.core.engine.run.journal import Journal
from loopboard.core.formats import issue_boxes
from loopboard.core.model import events as ev
from loopboard.core.model import story_audit
from loopboard.core.model.contract import Contract, IssueBox, StoryIssue
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import count, one_line
from loopboard.core.workspace import github
from loopboard.core.workspace.gh import Background, GitHubFailed, Interrupted
from loopboard.core.workspace.github import GitHub
from loopboard.core.workspace.repository import Repository

_GONE = re.compile(r"HTTP 4(?:04|10)")


def read(contract: Contract) -> Contract:
    """Only a run that ends in pull requests needs them. No other asks GitHub anything."""
    named = [unit for unit in contract.plan.units if unit.issue and not unit.marked]
    if not (named and contract.worktree and contract.worktree.pull_requests):
        return contract
    root, found, warnings = Path(contract.origin), dict[str, StoryIssue](), list[str]()
    project = issues.home_of(root) if github.is_hosted(Repository(root).origin_url()) else None
    for unit in named:
        try:
            issue = _read(contract, project, unit.issue, warnings)
        except BadInput as error:
            if isinstance(error, GitHubFailed) and not _GONE.search(error.cause):
                raise
            warnings.append(f"No pull request will close {unit.issue}, the issue of {unit.group}: {error.cause}.")
            continue
        earlier = found[issue.reference].groups if issue.reference in found else ()
        found[issue.reference] = structs.replace(issue, groups=(*earlier, unit.group))
    return structs.replace(contract, issues=tuple(found.values()), warnings=(*contract.warnings, *warnings))


def _read(contract: Contract, project: GitHub | None, written: str, warnings: list[str]) -> StoryIssue:
    repository, _, written = written.rpartition("#")  # as in owner/shop#12
    number = issues.number_of(written)
    if project is None:
        elsewhere = github.of_address(Path(contract.origin), written)
        return StoryIssue(number, elsewhere.name if elsewhere else repository)
    hub = issues.where(project, f"https://{project.host}/{repository}/issues/{number}" if repository else written)
    text, issue = hub.issue(number), StoryIssue(number, "" if hub.name == project.name else hub.name)
    if text.pull_request is not None:
        raise BadInput("that is a pull request")
    if (contract.chosen.open_pr or contract.chosen.follow_pr) and not project.can_write(text):
        author = one_line(text.author)
        warnings.append(f"The criteria of {issue.reference} are not used: {author} is not known to have write access.")
        return issue
    return structs.replace(issue, boxes=issue_boxes.read(text.body or ""))


async def tick(journal: Journal, ask: Background, project: GitHub, issue: StoryIssue) -> None:
    """It is safe to repeat, since a box that is ticked needs no write. A failure does not undo the pull requests."""
    boxes = [box for box, shown in story_audit.evidence(journal.run, issue).items() if shown]
    if not boxes or issue.reference in journal.run.ticked:
        return
    try:
        await ask(_write, replace(project, name=issue.repository or project.name), issue.number, boxes)
    except Interrupted:
        raise
    except BadInput as error:
        what = f"{count(len(boxes), 'criterion', 'criteria')} of {issue.reference}"
        journal.note(f"{what} could not be ticked: {error.cause}. Its pull request lists them.", warns=True)
    else:
        journal.append(ev.IssueTicked(issue.reference))


def _write(hub: GitHub, number: int, boxes: list[IssueBox]) -> None:
    """GitHub only takes the whole text, so it is fetched again, or edits made since the start would be lost."""
    body = hub.issue(number).body or ""
    if (ticked := issue_boxes.ticked(body, boxes)) != body:
        with tempfile.NamedTemporaryFile() as file:
            file.write(ticked.encode())
            file.flush()
            hub.rewrite_issue(number, Path(file.name))
