"""`.dcness-work/story-run.json`: the tasks of a dcNess story or epic, in schema 1 or 2."""

from pathlib import Path, PurePosixPath

from loopboard.core.formats.foreign import values
from loopboard.core.formats.foreign.foreign_state import ForeignState, Item
from loopboard.core.formats.foreign.values import Json, text
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import RunStatus, UnitStatus

_KIND = "dcness-story-run"


def read(path: Path) -> ForeignState:
    state = values.read_object(path)
    if state.get("kind", _KIND) != _KIND:
        raise BadInput(f"its `kind` is not {_KIND}", file=path)
    tasks = values.objects(state, "tasks", path)
    items = values.distinct(map(_item, tasks), path)
    halted = next((item for item in items if item.status is UnitStatus.BLOCKED), None)
    labels = ("scope", "project_root", "chain_id", "created_at", "updated_at")
    return ForeignState(
        "dcNess",
        _epic(tasks) or "story-run",
        "chain",
        path,
        items,
        values.moved_at(path, state.get("updated_at")),
        run_id=text(state.get("chain_id")) or text(state.get("created_at")),
        started_at=values.moment(state.get("created_at")),
        iterations=sum(item.attempts for item in items),
        ending=RunStatus.STALLED if halted else None,  # one failed task halts the whole run
        reason=f"{halted.id} is blocked: {halted.note or 'no reason is given'}" if halted else "",
        terms=tuple((label.replace("_", " "), text(state[label])) for label in labels if text(state.get(label))),
    )


def _item(task: Json) -> Item:
    status, story = values.unit_status(task.get("status")), text(task.get("story"))
    # The file's stem is also the id that a chain of ours gives the same task.
    name = PurePosixPath(text(task.get("path"), 1000)).stem or text(task.get("slug")) or text(task.get("id"))
    return Item(
        name,
        text(task.get("title")) or text(task.get("slug")),
        status,
        values.whole(task.get("attempts")),
        group=f"Story {story}" if story.isdecimal() else story,
        note=text(task.get("commit"))[:7] if status is UnitStatus.DONE else text(task.get("note")),
    )


def _epic(tasks: list[Json]) -> str:
    folders = {PurePosixPath(text(task.get("path"), 1000)).parent for task in tasks}
    return next((folder.parent.name for folder in folders if folder.name == "impl" and len(folders) == 1), "")
