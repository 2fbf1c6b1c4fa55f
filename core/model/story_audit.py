"""The audit of each story's issue: which of its criteria have evidence, and whether its pull request may close it."""

import re
from collections.abc import Iterator

from loopboard.core.model.contract import IssueBox, StoryIssue, Unit
from loopboard.core.model.facts import BUILT
from loopboard.core.model.state import Run
from loopboard.core.model.text import count, listing, one_line

_JOURNEY = "(JOURNEY)"
_RUNS = ("(TEST)", _JOURNEY)
# A lone word in backticks is a name, unless it is all that is said, or is said to pass.
_COMMAND = re.compile(r"`((?:\./|[\w.-]+ )[^`]+)`|^`([\w./-]+)`(?=\W*$| (?:passes|succeeds|exits|통과))")


def units_of(run: Run, issue: StoryIssue) -> list[Unit]:
    return [unit for unit in run.contract.plan.units if unit.group in issue.groups]


def is_built(run: Run, issue: StoryIssue) -> bool:
    units = units_of(run, issue)
    return bool(units) and all(run.standings[unit.id].status in BUILT for unit in units)


def why_it_stays_open(run: Run, issue: StoryIssue) -> str:
    """Empty if the story's pull request closes it."""
    if not is_built(run, issue):
        return "a task of its story was not built"
    passed = _passed(run)
    for unit in units_of(run, issue):
        journeys = [check.label for check in unit.checks if check.at_close]
        if run.closing and set(journeys) & set(run.closing.waived_journeys):
            return "its journey fails"
        if any(label in run.standings[unit.id].deferred for label in journeys):
            return "its journey was deferred"
        rows = [row for row in unit.criteria if _JOURNEY in row and not _commands_in(unit, row) & passed]
        if len(rows) > len([label for label in journeys if not any(label in row for row in unit.criteria)]):
            return "its journey has not been run"
    return ""


def evidence(run: Run, issue: StoryIssue) -> dict[IssueBox, str]:
    """What shows each of its criteria on the final files. That is empty for one that nothing shows."""
    if not is_built(run, issue):
        return dict.fromkeys(issue.boxes, "")
    units, passed, closing = units_of(run, issue), _passed(run), run.closing
    judged = f"the judge passed the whole, citing {listing(closing.cites, 3)}" if closing and closing.cites else ""
    return {box: _by_command(box, units, passed, judged) if box.kind == "command" else judged for box in issue.boxes}


def lines(run: Run, issue: StoryIssue) -> Iterator[str]:
    """For the merge gate."""
    shown, why = evidence(run, issue), why_it_stays_open(run, issue)
    end = f"It stays open, because {why}" if why else "Its pull request closes it"
    ticks = f"{sum(map(bool, shown.values()))} of {count(len(shown), 'open criterion', 'open criteria')} will be ticked"
    yield f"{issue.reference}: {ticks}. {end}." if shown else f"{issue.reference}: {end}."
    yield from (f"{issue.reference} has no evidence for: {one_line(box.title)}" for box in shown if not shown[box])


def _by_command(box: IssueBox, units: list[Unit], passed: set[str], judged: str) -> str:
    """A command in an issue is never run, so it counts only if a task has it too."""
    rows = [(unit, row) for unit in units for row in unit.criteria if _cites(row, box.id)]
    quoted = {with_words or alone for with_words, alone in _COMMAND.findall(box.text)}
    if rows:
        each = [_commands_in(unit, row) for unit, row in rows if any(tag in row for tag in _RUNS)]
        needed, by_whom = set[str]().union(*each) if all(each) else set(), ""
    elif quoted:
        needed, by_whom = quoted, ""
    else:  # nothing links it to one command, so all must pass, and the judge must find that they cover it
        own = {check.label for unit in units for check in unit.checks if check.command}
        needed, by_whom = own if judged else set(), f", and {judged}"
    if not (needed and needed <= passed):
        return ""
    return f"{listing([f'`{label}`' for label in sorted(needed)], 3)} passed{by_whom}"


def _cites(row: str, name: str) -> bool:
    return bool(name and re.search(rf"(?<![A-Za-z0-9-]){re.escape(name)}(?![A-Za-z0-9]|[.-]\d)", row))


def _commands_in(unit: Unit, row: str) -> set[str]:
    return {check.label for check in unit.checks if check.command and check.label in row}


def _passed(run: Run) -> set[str]:
    tick = run.last_full_check if run.closed else None
    return {result.label for result in tick.results if result.passed and not result.excused} if tick else set()
