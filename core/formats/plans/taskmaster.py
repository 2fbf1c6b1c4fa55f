"""Task Master's `.taskmaster/tasks/tasks.json`. A unit is a task of the current tag, and its subtasks are its steps."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopboard.core.formats.plans import folders, jsontree, limits, naming, tracker
from loopboard.core.formats.plans.document import Document, Edit
from loopboard.core.formats.plans.jsontree import Node
from loopboard.core.formats.plans.plan import Reading
from loopboard.core.formats.plans.tracker import Item, Use
from loopboard.core.model.contract import Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import listing, one_line

_HOME, _PLACE, _MASTER = ".taskmaster", ".taskmaster/tasks/tasks.json", "master"
_DONE = ("done", "completed", "cancelled", "review")
_SET_ASIDE = ("deferred", "blocked")
_RANKS = {"critical": 0, "high": 1, "medium": 2, "low": 3}


@dataclass(frozen=True, slots=True)
class TaskMaster:
    tag: str = ""  # a run keeps its tag: another one has the same ids, and must not get its marks

    def for_part(self, part: str) -> "TaskMaster":
        return TaskMaster(part)

    def recognise(self, paths: Sequence[Path]) -> tuple[Path, ...] | None:
        path = folders.one_file(paths, ()) or folders.below(paths, [_PLACE])
        if not path or path.suffix.lower() != ".json" or not (_is_at_home(path) or path.name == "tasks.json"):
            return None
        try:
            tags = _tags(Document(path))
        except BadInput:
            return None  # the prd reader claims it, and gives the same error
        return (path,) if _MASTER in tags or (tags and _is_at_home(path)) else None

    def find(self, project: Path) -> list[Path]:
        return folders.matching(project, [_PLACE])

    def read(self, paths: Sequence[Path], target: Path) -> Reading:
        document = Document(path := paths[0])
        warnings: list[str] = []
        tags = _tags(document)
        tag = self._tag(path, tags, warnings)
        tasks = _tasks(document, tags.get(tag))
        others = [name for name in tags if name != tag and not all(map(_is_done, tags[name].items_of("tasks")))]
        switch = "Switch with `task-master tags use NAME`."
        if not tasks:
            remedy = f"These tags have open tasks: {listing(others)}. {switch}" if others else "Add a task."
            raise BadInput(f"its tag `{one_line(tag)}` holds no tasks", remedy, file=path)
        if others:
            place = f"{path.name}:{document.line_at(tags[others[0]].lead)}"
            warnings.append(f"{place}: only the tag `{one_line(tag)}` is read, and not {listing(others)}. {switch}")
        folder = path.parents[2] if _is_at_home(path) else path.parent
        names = {node.text_of("id"): name for name, node in reversed(tasks.items())}
        ranked = sorted(tasks.items(), key=lambda pair: _rank(pair[1]))
        items = [_item(document, name, node, names, os.path.relpath(path, folder)) for name, node in ranked]
        own = path.parents[1] if _is_at_home(path) else path
        return Reading(tracker.units(items, path, warnings), folder, (own,), tuple(warnings), tag)

    def mark(self, paths: Sequence[Path], unit: Unit, summary: str) -> list[Path]:
        document = Document(paths[0])
        if not (task := self._current_tasks(document).get(unit.id)):
            raise BadInput(f"{unit.id} is no longer in it", "Put the task back.", file=document.path)
        still_open = [] if _is_done(task) else [task]
        still_open += [step for step in _steps(task) if _status(step) not in (*_DONE, *_SET_ASIDE)]
        document.save(jsontree.assigned(document, node, "status", "done") for node in still_open)
        return [document.path]

    def unmark(self, paths: Sequence[Path], units: Sequence[Unit]) -> list[Path]:
        document = Document(paths[0])
        tasks = self._current_tasks(document)
        present = {unit.id: unit for unit in units if unit.id in tasks}.values()
        return document.save(edit for unit in present for edit in _restored(document, tasks[unit.id], unit))

    def _current_tasks(self, document: Document) -> dict[str, Node]:
        tags = _tags(document)
        return _tasks(document, tags.get(self._tag(document.path, tags, [])))

    def _tag(self, path: Path, tags: dict[str, Node], warnings: list[str]) -> str:
        state = path.parent.parent / "state.json"
        if self.tag or not (_is_at_home(path) and os.path.isfile(state)):
            return self.tag or _MASTER
        file = Document(state)
        current = jsontree.parse(file).first("currentTag")
        if current and current.text and current.text not in tags:
            place = f"{state.name}:{file.line_at(current.lead)}"
            warnings.append(f"{place}: there is no tag `{one_line(current.text, 60)}`, so `{_MASTER}` is read.")
            return _MASTER
        return (current and current.text) or _MASTER


def _is_at_home(path: Path) -> bool:
    return path.parent.parent.name == _HOME


def _tags(document: Document) -> dict[str, Node]:
    members = jsontree.parse(document).members.items()
    return {name: node for name, node in members if (tasks := node.first("tasks")) and isinstance(tasks.value, list)}


def _tasks(document: Document, tag: Node | None) -> dict[str, Node]:
    nodes = tag.items_of("tasks") if tag else []
    limits.at_most(limits.MOST_UNITS, len(nodes), "units", document.path)
    titles = [node.text_of("title", "description") for node in nodes]
    for node in (node for node, title in zip(nodes, titles, strict=True) if not title):
        remedy = 'Write it as {"id": 1, "title": "…", "status": "pending"}.'
        raise BadInput("this task has no title", remedy, file=document.path, line=document.line_at(node.start))
    ids = [naming.own_id(node.text_of("id") or node.text_of("title", "description")) for node in nodes]
    return dict(zip(naming.unique(ids, titles), nodes, strict=True))


def _status(node: Node) -> str:
    return node.text_of("status").lower()


def _is_done(node: Node) -> bool:
    return _status(node) in _DONE


def _steps(task: Node) -> list[Node]:
    return [node for node in task.items_of("subtasks") if node.members]


def _rank(task: Node) -> tuple[int, int]:
    return _RANKS.get(task.text_of("priority").lower(), _RANKS["medium"]), len(task.items_of("dependencies"))


def _item(document: Document, name: str, task: Node, names: dict[str, str], file: str) -> Item:
    title, steps = task.text_of("title", "description"), _steps(task)
    listed = "\n".join(f"- {step.text or step.text_of('title', 'description')}" for step in task.items_of("subtasks"))
    # A dependency on a subtask, such as "3.2", is one on its task.
    written = [need.text for need in task.items_of("dependencies") if need.text]
    needs = [names.get(need) or names.get(need.partition(".")[0], need) for need in written]
    unit = Unit(
        name,
        one_line(title),
        "\n\n".join(filter(None, (title, task.text_of("description"), tracker.sections(("Steps", listed))))),
        (),
        # Task Master's own commands add notes to the details as the work goes on.
        guidance=tracker.sections(
            ("Details", task.text_of("details")),
            ("How to test it", task.text_of("testStrategy")),
            *((f"Step: {step.text_of('title')} ({_status(step) or 'pending'})", _about(step)) for step in steps),
        ),
        needs=tuple(need for need, text in zip(needs, written, strict=True) if need != name or "." not in text),
        independent="dependencies" in task.members,
        marked=_is_done(task),
        marks=tuple(map(_is_done, (task, *steps))),
        statuses=tuple(node.text_of("status") for node in (task, *steps)),
        file=file,
    )
    use = Use.SET_ASIDE if _status(task) in _SET_ASIDE else Use.WORK
    return Item(unit, document.path, document.line_at(task.start), use)


def _about(step: Node) -> str:
    return "\n".join(filter(None, map(step.text_of, ("description", "details", "testStrategy")))) or "No details."


def _restored(document: Document, task: Node, unit: Unit) -> Iterator[Edit]:
    before = unit.statuses if unit.marks else ("pending",)
    for node, was in zip((task, *_steps(task)), before, strict=False):
        if _is_done(node) != (was.lower() in _DONE):
            yield jsontree.assigned(document, node, "status", was or None)
