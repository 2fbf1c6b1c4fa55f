"""What ralphex plans and checklists share: one Markdown file, whose units are marked by their boxes."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from loopboard.core.formats.plans import boxes, frontmatter, limits, markdown, naming, scope
from loopboard.core.formats.plans.boxes import Box
from loopboard.core.formats.plans.document import Document
from loopboard.core.formats.plans.markdown import Heading, Outline
from loopboard.core.formats.plans.plan import Reading
from loopboard.core.formats.plans.vetting import Candidate, Vetting
from loopboard.core.model.contract import Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import listing, one_line, plain

SUFFIXES = (".md", ".markdown", ".mdx", ".txt", "")
_PHASE = re.compile(
    r"^\W*(?:\d[\d.]*\s+)?(?:phase|stage|fase|阶段|フェーズ)\s*(?:\d|[A-Z]\b|[IVX]+\b)|^\d+\s*단계", re.I
)
_VALIDATION = re.compile(r"^\W*validation commands?\b", re.I)
_OVERVIEW = re.compile(r"^\W*(?:overview|goal|summary|objective)\W*$", re.I)
_PROGRESS = re.compile(r"[\W_]+|\b(?:done|completed?|partial|in progress)\b", re.I)


@dataclass(frozen=True, slots=True)
class Task:
    label: str  # the plan's own id, if it has one
    title: str
    goal: str
    start: int
    end: int
    boxes: Sequence[Box]
    required: Sequence[Box]  # those that a mark ticks
    marked: bool
    optional: bool = False
    parallel: bool = False


@dataclass(frozen=True, slots=True)
class _Place:
    group: str
    stage: int
    heading: str


def outline_of(document: Document) -> Outline:
    return markdown.outline(document.lines, document.path, frontmatter.span(document.lines).stop)


class ListFile(ABC):
    @abstractmethod
    def tasks(self, document: Document) -> tuple[Outline, list[Task]]: ...

    def read(self, paths: Sequence[Path], target: Path) -> Reading:
        path = paths[0]
        outline, tasks, places, ids = _survey(self, Document(path))
        if not tasks:
            remedy = "Write each task as `- [ ] what to do`, or as a `### Task 1: title` section, outside code fences."
            remedy += " For a spec, use `loopboard accept`."
            raise BadInput("it holds no tasks", remedy, file=path, line=(outline.unclosed or 0) + 1)
        limits.at_most(limits.MOST_UNITS, len(tasks), "units", path)
        warnings = list(_doubts(path, outline, tasks))
        checks = Vetting(path, target, warnings).checks(_validation(outline))
        context = _context(outline, tasks[0].start)
        starts = {task.label: task.start for task in tasks if task.label}
        groups = naming.adjacent_groups([place.group for place in places])
        units = tuple(
            Unit(
                name,
                one_line(task.title),
                task.goal,
                checks,
                guidance=_guidance(outline, task, place, context),
                group=group,
                stage=place.stage,
                marked=task.marked,
                marks=boxes.marks(task.boxes),
                optional=task.optional,
                independent=task.parallel,
                files=scope.mentioned(task.goal) if task.parallel else (),
                after=_named_before(task, starts) if task.parallel else (),
                file=path.name,
            )
            for name, task, place, group in zip(ids, tasks, places, groups, strict=True)
        )
        return Reading(units, path.parent, (path,), tuple(warnings))

    def mark(self, paths: Sequence[Path], unit: Unit, summary: str) -> list[Path]:
        document = Document(paths[0])
        if not (task := self._by_id(document).get(unit.id)):
            raise BadInput(f"{unit.id} is no longer in it", "Put the task back, or tick it yourself.", file=paths[0])
        document.save(box.set("x") for box in task.required if not box.ticked)
        return [document.path] if task.boxes else []

    def unmark(self, paths: Sequence[Path], units: Sequence[Unit]) -> list[Path]:
        document = Document(paths[0])
        tasks = self._by_id(document)
        present = {unit.id: unit for unit in units if unit.id in tasks}.values()
        return document.save(edit for unit in present for edit in boxes.restored(tasks[unit.id].boxes, unit))

    def _by_id(self, document: Document) -> dict[str, Task]:
        _, tasks, _, ids = _survey(self, document)
        return dict(zip(ids, tasks, strict=True))


@lru_cache(maxsize=1)  # a mark is made in the text that was read last
def _survey(kind: ListFile, document: Document) -> tuple[Outline, list[Task], list[_Place], list[str]]:
    outline, tasks = kind.tasks(document)
    places = _places(outline, tasks)
    return outline, tasks, places, _ids(tasks, places)


def _named_before(task: Task, starts: dict[str, int]) -> tuple[str, ...]:
    """As in spec-kit's "(depends on T012, T013)"."""
    said = re.search(r"(?i)\b(?:depends? on|after|requires)\b([^)\n]*)", task.goal[:2000])
    return tuple(
        name
        for name in re.findall(r"\w[\w.-]*\w", said[1] if said else "")
        if starts.get(name, task.start) < task.start
    )


def _ids(tasks: Sequence[Task], places: Sequence[_Place]) -> list[str]:
    ids = [naming.own_id(task.label) if task.label else naming.from_text(task.title) for task in tasks]
    traits = [task.title + _PROGRESS.sub("", place.heading) for task, place in zip(tasks, places, strict=True)]
    return naming.unique(ids, traits)


def _places(outline: Outline, tasks: Sequence[Task]) -> list[_Place]:
    places: list[_Place] = []
    ahead = outline.headings[::-1]
    above: list[tuple[Heading, str]] = []
    phase: Heading | None = None
    stage = 0
    for task in tasks:
        while ahead and ahead[-1].start < task.start:
            above.append((ahead[-1], one_line(ahead.pop().text)))
            above = [pair for pair in above if pair[0].end > task.start]
        phases = [pair for pair in above if _PHASE.search(pair[1])]
        # The title of a file may name a phase too, but it divides nothing.
        phases = [pair for pair in phases if pair[0].level > 1] or phases
        now = phases[0][0] if phases else None
        stage += bool(places) and now is not phase
        phase = now
        groups = [
            title
            for heading, title in phases or above
            if heading.level > 1 or heading is not outline.headings[0] or phases
        ]
        places.append(_Place(groups[0] if groups else "", stage, above[-1][1] if above else ""))
    return places


def _guidance(outline: Outline, task: Task, place: _Place, context: str) -> str:
    section = f"Section: {place.heading}" if place.heading else ""
    return "\n\n".join(filter(None, (boxes.detail(outline, task.start, task.end, task.boxes), section, context)))


def _context(outline: Outline, first_task: int) -> str:
    title = next((f"Plan: {one_line(heading.text)}" for heading in outline.headings[:1] if heading.level == 1), "")
    overview = next((section for section in outline.sections(_OVERVIEW) if section.end <= first_task), None)
    text = plain(outline.text(overview.start + 1, overview.end)) if overview else ""
    opening = text.partition("\n\n")[0]  # what follows tends to retell the other units
    return f"{title}\n{one_line(opening, limits.LONGEST_CONTEXT)}".strip()


def _validation(outline: Outline) -> Iterator[Candidate]:
    # The section ends at any heading, since the tasks often follow it at a deeper level.
    ends = [heading.start for heading in outline.headings[1:]] + [len(outline.lines)]
    spans = zip(outline.headings, ends, strict=False)
    inside = {line for heading, end in spans if _VALIDATION.search(heading.text) for line in range(heading.start, end)}
    for item in outline.items:
        if item.start in inside:
            label, colon, rest = item.text.partition(":")
            text = rest.lstrip("* ") if colon and "`" not in label and "`" in rest else item.text
            code = markdown.leading_code(text)
            yield Candidate(code[0] if code else text, item.start + 1, declared=bool(code))
    for fence in outline.fences:
        if fence.start in inside:
            yield Candidate(outline.text(fence.start + 1, fence.stop - 1), fence.start + 2)


def _doubts(path: Path, outline: Outline, tasks: Sequence[Task]) -> Iterator[str]:
    if outline.unclosed is not None:
        yield f"{path.name}:{outline.unclosed + 1}: this fence or comment never closes, so nothing below it is read."
    if bare := [task for task in tasks if not task.boxes]:
        names = listing([task.label for task in bare])
        yield f"{path.name}:{bare[0].start + 1}: a task with no box cannot be marked done in the file: {names}."
