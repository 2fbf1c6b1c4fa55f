"""What lies around dcNess tasks: the stories of their epic, and the runner's state, which is only ever read."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from loopboard.core.formats.plans import folders, jsontree, listfile
from loopboard.core.formats.plans.document import Document
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import one_line, plain

WORK = ".dcness-work"
_STORY = re.compile(r"^\W*(?:story|스토리)\s*#?0*([0-9]+)", re.I)
_NUMBER = re.compile(r"(?:story|스토리)?[\s#-]*0*([0-9]+)", re.I)
_DESCRIBED = re.compile(r"(?:story|스토리)\s*#?0*([0-9]+)\s*[(:—–]", re.I)
_CRITERIA = re.compile(r"[\s#*_]*(?:acceptance criteria|(?:수용|완료) ?기준|AC\b(?!-))", re.I)
_LABEL = re.compile(r"#|\*\*[^*]*\*\*")
_ISSUE = re.compile(r"[\s>*_+-]*GitHub\s+(?:Issue|이슈)[*_]*\s*[:：][*_`\s]*(.*)", re.I)
_ADDRESS = r"https?://[^\s/]+/[\w.-]+/[\w.-]+/issues/\d{1,9}\b"
_REFERENCE = re.compile(
    rf"\[[^]]*\]\((?P<link>{_ADDRESS})|<?(?P<address>{_ADDRESS})"
    r"|[\[(]?(?P<number>(?:[\w.-]+/[\w.-]+)?#\d{1,9})\b|(?P<bare>\d{1,9})[*_`\s]*$"
)
_CRITERION = re.compile(r"\W*AC-?[0-9]")


@dataclass(frozen=True, slots=True)
class Story:
    title: str
    criteria: tuple[str, ...] = ()
    issue: str = ""


def story_key(written: str) -> str:
    """It is free text, so `1, 2` is neither story 1 nor story 2."""
    return match[1] if (match := _NUMBER.fullmatch(written)) else written


def story_number(written: str) -> str:
    """The same, but `Story 1 (the cart)` is story 1 too. Such a task only shares that story's issue."""
    return match[1] if (match := _DESCRIBED.match(written)) else story_key(written)


def stories(epic: Path, warnings: list[str]) -> dict[str, Story]:
    if not os.path.isfile(path := epic / "stories.md"):
        return {}
    try:
        outline = listfile.outline_of(Document(path))
    except BadInput as error:
        warnings.append(f"{path.name}:{error.line or 1}: {error.cause}. The stories' criteria are not read.")
        return {}
    starts = [item.start for item in outline.items]
    found, hidden = {}, outline.hidden()
    for section in outline.sections(_STORY):
        span = outline.items[bisect_left(starts, section.start) : bisect_left(starts, section.end)]
        items = {item.start: re.sub(r"^\[.\]\s+", "", item.text) for item in span}
        criteria = []
        listed = False
        for number in range(section.start + 1, section.end):
            if number not in items:
                line = outline.lines[number]
                listed = bool(_CRITERIA.match(line)) or (listed and not _LABEL.match(line))
            elif listed or _CRITERION.match(items[number]):
                criteria.append(" ".join(plain(items[number]).split()))
        issue = _issue(outline.lines[at] for at in range(section.start, section.end) if at not in hidden)
        found[_STORY.findall(section.text)[0]] = Story(one_line(section.text), tuple(criteria), issue)
    return found


def _issue(lines: Iterable[str]) -> str:
    """The number or the address on a story's `**GitHub Issue:**` line. One that is not registered has neither."""
    named = next(filter(None, (_ISSUE.match(plain(line)) for line in lines)), None)
    found = named and _REFERENCE.match(named[1])
    return (found["link"] or found["address"] or found["number"] or f"#{found['bare']}") if found else ""


def root_of(folder: Path, target: Path) -> Path:
    """The nearest folder with the runner's state, within the repository."""
    for parent in (folder, *folder.parents):
        if os.path.isdir(parent / WORK) or os.path.exists(parent / ".git"):
            return parent
    return target


def completed(root: Path, warnings: list[str]) -> set[Path]:
    """Finished runs count too, and the current one has the last word."""
    statuses: dict[Path, str] = {}
    for path in folders.matching(root / WORK, ["story-run.completed-*.json", "story-run.json"]):
        try:
            state = jsontree.parse(Document(path))
        except BadInput as error:
            warnings.append(f"{path.name}:{error.line or 1}: {error.cause}. No task counts as done by it.")
            continue
        statuses |= {root / task.text_of("path"): task.text_of("status") for task in state.items_of("tasks")}
    return {path for path, status in statuses.items() if status == "completed"}
