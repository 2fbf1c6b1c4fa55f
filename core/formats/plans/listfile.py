"""What checklists and plans with task headings share: one Markdown file, whose units are marked in place."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from loopboard.core.formats.plans import (
    boxes,
    depends,
    execplan,
    frontmatter,
    labels,
    limits,
    manual,
    markdown,
    naming,
    ordering,
    scope,
    shipped,
    unread,
)
from loopboard.core.formats.plans.boxes import Box
from loopboard.core.formats.plans.document import Document, Edit
from loopboard.core.formats.plans.heading_marks import HeadingMark
from loopboard.core.formats.plans.markdown import Heading, Outline
from loopboard.core.formats.plans.plan import Reading
from loopboard.core.formats.plans.vetting import Candidate, Vetting
from loopboard.core.model.checkpoints import is_manual
from loopboard.core.model.contract import Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import one_line, plain

SUFFIXES = (".md", ".markdown", ".mdx", ".txt", "")
_PHASE = re.compile(
    r"^\W*(?:\d[\d.]*\s+)?(?:phase|stage|fase|阶段|フェーズ)\s*(?:\d|[A-Z]\b|[IVX]+\b)|^\d+\s*단계", re.I
)
_VALIDATION = re.compile(r"^\W*validation commands?\b", re.I)
_OVERVIEW = re.compile(r"^\W*(?:overview|goal|summary|objective)\W*$", re.I)
_WRAPPER = re.compile(r"(`{3,}|~{3,}) ?(?:md|markdown)", re.I)
_SHARED_LINES, _SHARED_CHARACTERS = 80, 4000  # of the text of a group, which each of its units carries
_PROGRESS = re.compile(r"[\W_]+|\b(?:done|completed?|partial|in progress)\b", re.I)


@dataclass(frozen=True, slots=True)
class Task:
    label: str  # the plan's own id, if it has one
    title: str
    goal: str
    spans: tuple[range, ...]  # its own lines, without those of the units in it
    boxes: Sequence[Box]
    required: Sequence[Box]  # those that a mark ticks
    marked: bool
    optional: bool = False
    parallel: bool = False
    heading: HeadingMark | None = None  # where the mark goes, if it has no boxes
    remarks: str = ""  # its notes, where the rest of its text is its goal
    above: tuple[range, ...] = ()  # the opening lines of the task headings that are only its groups
    is_manual: bool = False  # all of it is for a person
    is_built: bool = False  # its work is ticked, and boxes for a person are not

    @property
    def start(self) -> int:
        return self.spans[0].start


@dataclass(frozen=True, slots=True)
class _Place:
    group: str
    stage: int
    heading: str


def outline_of(document: Document) -> Outline:
    return markdown.outline(_unwrapped(document.lines), document.path, frontmatter.span(document.lines).stop)


def _unwrapped(lines: list[str]) -> list[str]:
    """A model's answer is often saved with the fence that it came in, as the rules for an ExecPlan ask of it."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    opening = _WRAPPER.fullmatch(lines[filled[0]].strip()) if filled else None
    if not opening or lines[filled[-1]].strip() != opening[1]:
        return lines
    return ["" if at in (filled[0], filled[-1]) else line for at, line in enumerate(lines)]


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
        spans = sorted((span for task in tasks for span in task.spans if span), key=lambda span: span.start)
        warnings += unread.warnings(path, outline, spans, [task.label for task in tasks])
        checks = Vetting(path, target, warnings).checks(_validation(outline))
        context = _context(outline, tasks[0].start)
        starts = {task.label: task.start for task in tasks if task.label}
        groups = naming.adjacent_groups([place.group for place in places])
        units = tuple(
            Unit(
                name,
                one_line(task.title),
                "" if task.is_manual else task.goal,
                checks,
                guidance=_guidance(outline, task, place, context),
                group=group,
                stage=place.stage,
                marked=task.marked,
                marks=(task.marked,) if task.heading else boxes.marks(task.boxes),
                statuses=(task.heading.status.value,) if task.heading and task.heading.status else (),
                optional=task.optional,
                asks_after=_asks(task),
                is_built=task.is_built,
                independent=task.parallel,
                files=scope.mentioned(task.goal) if task.parallel else (),
                after=_named_before(task, starts) if task.parallel else (),
                file=path.name,
            )
            for name, task, place, group in zip(ids, tasks, places, groups, strict=True)
        )
        units = shipped.finished(units, [task.start for task in tasks], outline, path, warnings)
        units = _with_labels(units, outline, tasks, Vetting(path, target, warnings))
        units = _with_criteria(units, execplan.criteria(outline))
        return Reading(units, path.parent, (path,), tuple(dict.fromkeys(warnings)), context=_outside(outline, tasks))

    def mark(self, paths: Sequence[Path], unit: Unit, summary: str) -> list[Path]:
        document = Document(paths[0])
        if not (task := self._by_id(document).get(unit.id)):
            raise BadInput(f"{unit.id} is no longer in it", "Put the task back, or tick it yourself.", file=paths[0])
        ticks = (box.set("x") for box in task.required if not box.ticked)
        document.save(task.heading.marked(document) if task.heading else ticks)
        return [document.path] if task.boxes or task.heading else []

    def unmark(self, paths: Sequence[Path], units: Sequence[Unit]) -> list[Path]:
        document = Document(paths[0])
        tasks = self._by_id(document)
        present = {unit.id: unit for unit in units if unit.id in tasks}.values()
        return document.save(edit for unit in present for edit in _restored(document, tasks[unit.id], unit))

    def _by_id(self, document: Document) -> dict[str, Task]:
        _, tasks, _, ids = _survey(self, document)
        return dict(zip(ids, tasks, strict=True))


def _survey(kind: ListFile, document: Document) -> tuple[Outline, list[Task], list[_Place], list[str]]:
    outline, tasks = kind.tasks(document)
    places = _places(outline, tasks)
    return outline, tasks, places, _ids(tasks, places)


def _asks(task: Task) -> tuple[str, ...]:
    if not task.is_manual:
        return boxes.for_a_person(task.required)
    return boxes.for_a_person(task.boxes) or (one_line(task.goal.replace("\n\n", ". ", 1), limits.LONGEST_CONTEXT),)


def _outside(outline: Outline, tasks: Sequence[Task]) -> str:
    """What it says around its tasks, such as Context and Constraints. A heading with nothing under it is left out."""
    owned = {line for task in tasks for span in (*task.spans, *task.above) for line in span}
    titles, kept, waiting = {heading.start for heading in outline.headings}, [], ""
    for number, line in enumerate(outline.lines):
        if number in titles:
            waiting = "" if number in owned else f"\n{line}\n\n"
        elif number not in owned and line.strip():
            kept.append(f"{waiting}{line}\n")
            waiting = ""
    return limits.shortened(plain("".join(kept)).strip())


def _restored(document: Document, task: Task, unit: Unit) -> Iterator[Edit]:
    if not task.heading:
        return boxes.restored(task.boxes, unit)
    if unit.marked:
        return task.heading.marked(document)
    return task.heading.opened(document, unit.statuses[0] if unit.marks and unit.statuses else None)


def _with_labels(units: Sequence[Unit], outline: Outline, tasks: Sequence[Task], vetting: Vetting) -> tuple[Unit, ...]:
    """With what their `Verify:`, `Depends:` and `Files:` lines say, and in the order that follows from it."""
    reader = labels.Reader(outline)
    groups = {span: reader.read(span) for span in {span for task in tasks for span in task.above}}
    last_in = {span: task for task in tasks for span in task.above}
    names = depends.Names(outline, [t.start for t in tasks], [t.label for t in tasks], [unit.id for unit in units])
    owned = {line for task in tasks for span in task.spans for line in span} | {
        line for span in groups for line in span
    }
    if stray := reader.read(line for line in range(len(outline.lines)) if line not in owned).commands:
        remedy = "Put each under its task, or under a heading `Validation Commands` if it is for all of them."
        lines = [command.line - 1 for command in stray]
        vetting.warnings.append(unread.at_lines(vetting.file, lines, "checks that belong to no task", remedy))
    entries, total = [], 0
    for place, (unit, task) in enumerate(zip(units, tasks, strict=True)):
        own = reader.read(line for span in task.spans for line in span if line != task.start)  # that one is its title
        every = [*(groups[span] for span in task.above), own]
        files = own.files or next((each.files for each in reversed(every) if each.files), ())
        # A group's check can pass only once all of the group is built.
        commands = own.commands + [
            each for span in task.above if last_in[span] is task for each in groups[span].commands
        ]
        checks = {check.command: check for check in (*unit.checks, *replace(vetting, scope=files).checks(commands))}
        limits.at_most(limits.MOST_CHECKS, len(checks), "checks for one unit", vetting.file, task.start + 1)
        needs = names.needs(place, [value for each in every for value in each.depends])
        limits.at_most(limits.MOST_NEEDS, total := total + len(needs), "dependencies", vetting.file)
        independent = unit.independent or bool(own.depends_line)
        unit = structs.replace(unit, checks=tuple(checks.values()), needs=needs, scope=files, independent=independent)
        entries.append(ordering.Entry(unit, vetting.file, own.depends_line or task.start + 1, unit.stage))
    entries = manual.placed(entries)
    return ordering.arrange(entries, vetting.warnings) if total else tuple(entry.unit for entry in entries)


def _with_criteria(units: Sequence[Unit], criteria: tuple[str, ...]) -> tuple[Unit, ...]:
    """Those of the whole plan go to the last unit that a worker will build."""
    last = next((unit for unit in reversed(units) if not (unit.marked or is_manual(unit) or unit.optional)), None)
    return tuple(structs.replace(unit, group_criteria=criteria) if unit is last else unit for unit in units)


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
            if (heading.level > 1 or heading is not outline.headings[0] or phases) and not _VALIDATION.search(title)
        ]
        places.append(_Place(groups[0] if groups else "", stage, above[-1][1] if above else ""))
    return places


def _guidance(outline: Outline, task: Task, place: _Place, context: str) -> str:
    section = f"Section: {place.heading}" if place.heading and not _VALIDATION.search(place.heading) else ""
    detail = task.remarks if task.heading else boxes.detail(outline, task.spans, task.boxes)
    shared = [plain(outline.text(span.start + 1, min(span.stop, span.start + _SHARED_LINES))) for span in task.above]
    return "\n\n".join(filter(None, (detail, section, *(text[:_SHARED_CHARACTERS] for text in shared), context)))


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
