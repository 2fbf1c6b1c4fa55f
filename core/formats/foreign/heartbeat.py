"""superloop's heartbeats: one small file for each loop, outside its project, replaced whole at every step."""

from dataclasses import dataclass, replace
from pathlib import Path

from loopboard.core.formats.foreign import values
from loopboard.core.formats.foreign.foreign_state import LONGEST_STILLNESS, ForeignState, Item
from loopboard.core.formats.foreign.superloop import MISSIONS
from loopboard.core.formats.foreign.values import text
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import FINISHED, RunStatus, Step, UnitStatus


@dataclass(frozen=True, slots=True)
class Heartbeat:
    trees: tuple[Path, ...]  # where it works
    mode: str  # the folder of its ledger, if it says
    over: bool
    written_at: float
    own: ForeignState

    def is_of(self, ledger: ForeignState) -> bool:
        if self.mode:
            return self.mode == ledger.name
        known = {word for item in ledger.items for word in (item.id, item.title)}
        return not self.own.items or any(item.id in known or item.title in known for item in self.own.items)

    def foreign_state(self, ledger: ForeignState | None = None) -> ForeignState:
        """The ledger has the last word on units. The heartbeat adds the step, and says whether it lives."""
        seen = own = self.own
        if ledger and ledger.moved_at > self.written_at + LONGEST_STILLNESS:  # it has gone on without a heartbeat
            return ledger
        if ledger:
            seen = replace(
                ledger,
                items=ledger.items or own.items,
                moved_at=max(own.moved_at, ledger.moved_at),
                run_id=own.run_id,
                started_at=own.started_at,
                beat_at=own.beat_at,
                step=own.step,
                terms=ledger.terms + own.terms,
            )
        if not self.over or seen.ending:
            return seen
        left = {item.status for item in seen.items} - FINISHED
        if UnitStatus.AWAITING_APPROVAL in left:
            return replace(seen, ending=RunStatus.AWAITING_APPROVAL)
        reason = "it says that it is done, but has units left" if left else ""
        return replace(seen, ending=RunStatus.STALLED if left else RunStatus.COMPLETED, reason=reason)


def read(path: Path) -> Heartbeat:
    beat = values.read_object(path)
    named = [beat.get(key) for key in ("repo_path", "worktree")]
    trees = tuple(Path(tree) for tree in named if isinstance(tree, str) and tree[:1] == "/" and tree.isprintable())
    if not trees:
        raise BadInput("it names no repository", file=path)
    tasks = (
        Item(text(task.get("id")), text(task.get("title")), values.unit_status(task.get("status")))
        for task in values.objects(beat, "tasks", path)
    )
    phase, mode, name = text(beat.get("phase")).lower(), text(beat.get("mode")), text(beat.get("agent_id")) or path.stem
    at = values.moved_at(path, beat.get("updated_at"))
    labels = ("branch", "worktree", "current_task", "note")
    own = ForeignState(
        "superloop",
        name,
        MISSIONS.get(mode, "chain"),
        path,
        values.distinct(tasks, path),
        at,
        run_id=name,
        started_at=values.moment(beat.get("started_at")),
        beat_at=at,
        step=next((step for step in Step if step == phase), None),
        terms=tuple((label.replace("_", " "), text(beat[label])) for label in labels if text(beat.get(label))),
    )
    return Heartbeat(trees, mode, phase == "done", values.moved_at(path), own)
