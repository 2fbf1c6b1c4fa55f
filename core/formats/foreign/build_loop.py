"""`.planning/build-loop-state.json`: the phases of a GSD project, as the build-loop skill tracks them."""

from pathlib import Path

from loopboard.core.formats.foreign import values
from loopboard.core.formats.foreign.foreign_state import ForeignState, Item, Move
from loopboard.core.formats.foreign.values import moment, text
from loopboard.core.model.facts import UnitStatus


def read(path: Path) -> ForeignState:
    state = values.read_object(path)
    phases = values.objects(state, "phases", path)
    items = values.distinct(
        (Item(text(each.get("id")), text(each.get("name")), values.unit_status(each.get("status"))) for each in phases),
        path,
    )
    ended = [(item, phase) for item, phase in zip(items, phases, strict=True) if item.status is UnitStatus.DONE]
    moves = [
        Move(number, item.id, "marked complete", True, moment(phase.get("completedAt")))
        for number, (item, phase) in enumerate(ended, 1)
    ]
    terms = {"project": state.get("project"), "started": state.get("startedAt"), "updated": state.get("updatedAt")}
    return ForeignState(
        "build-loop",
        "build-loop" if path.parent.name == ".planning" else path.parent.name,
        "chain",
        path,
        items,
        values.moved_at(path, state.get("updatedAt")),
        run_id=text(state.get("startedAt")),
        started_at=moment(state.get("startedAt")),
        iterations=len(moves),
        terms=tuple((label, text(value)) for label, value in terms.items() if text(value)),
        moves=tuple(moves[-values.MOST_MOVES :]),
    )
