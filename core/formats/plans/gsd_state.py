"""`build-loop-state.json`: the status of each phase, kept in step with the summaries."""

import json
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from pathlib import Path

from loopboard.core.formats.plans import gsd_layout, jsontree
from loopboard.core.formats.plans.document import Document, Edit, replace
from loopboard.core.formats.plans.jsontree import Node
from loopboard.core.model.errors import BadInput

NAME = "build-loop-state.json"
_COMPLETE = ("complete", "completed")


def statuses(planning: Path, warnings: list[str]) -> dict[str, str]:
    """By the name of each phase's folder."""
    if not (planning / NAME).exists():
        return {}
    try:
        return {name: phase.text_of("status") for name, phase in _load(planning)[2].items()}
    except BadInput as error:
        warnings.append(f"{NAME}:{error.line or 1}: {error.cause}. It is not read or updated.")
        return {}


def record(planning: Path, phase: Path) -> list[Path]:
    """After a plan of this phase is done."""
    path = planning / NAME
    now = _now()
    if not path.exists():
        phases = [_entry(each, now if each == phase else None) for each in gsd_layout.phases_in(phase.parent)]
        state = {"project": planning.parent.name, "startedAt": now, "updatedAt": now, "phases": phases}
        replace(path, (json.dumps(state, indent=2, ensure_ascii=False) + "\n").encode(errors="replace"))
        return [path]
    try:
        document, root, known = _load(planning)
    except BadInput:
        return []  # reading warns of it, and the summary is the record
    wanted = _entry(phase, now)
    if not (entry := known.get(phase.name)):
        edits = [jsontree.appended(document, root.members["phases"], json.dumps(wanted))]
    elif entry.text_of("status") == wanted["status"]:
        return [path]
    else:
        started = {} if entry.text_of("startedAt") else {"startedAt": now}
        edits = list(_set(entry, status=wanted["status"], completedAt=wanted["completedAt"], **started))
        if "status" not in entry.members:
            edits.append(jsontree.appended(document, entry, f'"status": "{wanted["status"]}"'))
    document.save([*edits, *_set(root, updatedAt=now)])
    return [path]


def retract(planning: Path, phases: Collection[Path]) -> list[Path]:
    """Takes back the `complete` of any of these phases that has a plan with no summary."""
    try:
        document, _, known = _load(planning)
    except BadInput:
        return []
    edits: list[Edit] = []
    for phase in phases:
        entry = known.get(phase.name)
        if entry and entry.text_of("status") in _COMPLETE and (status := _status(phase)) != "complete":
            edits += _set(entry, status="in_progress" if entry.text_of("startedAt") else status, completedAt=None)
    return document.save(edits)


def _load(planning: Path) -> tuple[Document, Node, dict[str, Node]]:
    document = Document(planning / NAME)
    root = jsontree.parse(document)
    if not (phases := root.first("phases")) or not isinstance(phases.value, list):
        raise BadInput("it has no list of phases", file=document.path, line=1)
    return document, root, {phase.text_of("id"): phase for phase in phases.items}


def _status(phase: Path) -> str:
    done = [bool(plan.summaries) for plan in gsd_layout.plans_in(phase)]
    return "pending" if not any(done) else "complete" if all(done) else "in_progress"


def _entry(phase: Path, now: str | None) -> dict[str, str | None]:
    status = _status(phase)
    name = gsd_layout.phase_title(phase).partition(": ")[2] or phase.name
    completed = now if status == "complete" else None
    return {"id": phase.name, "name": name, "status": status, "startedAt": now, "completedAt": completed}


def _set(holder: Node, **values: str | None) -> Iterator[Edit]:
    return (holder.members[key].set(value) for key, value in values.items() if key in holder.members)


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
