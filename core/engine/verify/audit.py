"""Suspicious green: do the checks still pass without the worker's changes to the judge?

The trial runs in the tree itself, because only there are the project's dependencies installed. The ledger
says when the changes are out, so that a runner that dies meanwhile leaves its successor a way to return them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from loopboard.core.engine.programs.supervise import ProgramSetup
from loopboard.core.engine.run.context import Context
from loopboard.core.engine.verify.checks import run_check
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Check
from loopboard.core.model.facts import Gate
from loopboard.core.model.state import Tick
from loopboard.core.workspace import files
from loopboard.core.workspace.check_files import CheckFiles
from loopboard.core.workspace.git import GitFailed
from loopboard.core.workspace.scripts import check_scripts


@dataclass(slots=True)
class _Originals:
    whole: dict[str, list[str]] = field(default_factory=dict)  # paths, by the tree that has their original
    fixed: dict[str, bytes] = field(default_factory=dict)  # shared files, with only the judge's part put back

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(sorted([*self.fixed, *(path for paths in self.whole.values() for path in paths)]))


def check_files_of(context: Context) -> CheckFiles:
    found = [context.run.found.label] if context.run.found else []
    target = Path(context.contract.target)
    scripts = files.inside(Path(context.contract.root), *(target / path for path in check_scripts(target, found)))
    return CheckFiles([*context.contract.plan.commands, *found], [*context.contract.scripts, *scripts])


async def audit(context: Context, site: ProgramSetup, tick: Tick, checks: Sequence[Check]) -> None:
    assert tick.checked
    originals = _originals(context, tick.checked.tree, context.state.suspects_in(tick.lane))
    if not (paths := originals.paths):
        return
    context.append(ev.CheckFilesSetAside(tick.id, paths))
    _put_back(context, originals)
    without = context.snapshots.take(f"{tick.id}-judge")
    evidence = f"ticks/{tick.id}/judge.diff"
    diff = context.snapshots.evidence(without.tree, tick.checked.tree, paths[:1000])
    (context.home.path / evidence).write_text("".join(diff), encoding="utf-8")
    red = None
    for index, check in enumerate(checks):
        log = f"ticks/{tick.id}/audit-{index + 1}"
        result = await run_check(site, check, log, lambda: context.contract.budget.check_timeout)
        if result.is_red:
            red = result
            break
    finished = site.interruption() is None
    context.snapshots.put_back(tick.checked.tree, paths)
    context.append(ev.CheckFilesAudited(tick.id, red, paths, evidence, finished))


def return_set_aside(context: Context, tick: Tick) -> None:
    """Finish an audit that a crash cut short."""
    if tick.set_aside and tick.checked:
        now = context.snapshots.take(f"{tick.id}-judge")
        context.note(f"A crash cut short the trial of the judge. The files as it left them are in {now.ref}.", tick.id)
        context.snapshots.put_back(tick.checked.tree, tick.set_aside)
        context.append(ev.CheckFilesAudited(tick.id, None, finished=False))


def restore_check_files(context: Context, gate: Gate) -> list[str]:
    """Undo the changes that a suspicious green was about, and return their paths."""
    kept = context.snapshots.take("rejected")
    originals = _originals(context, kept.tree, dict(gate.originals))
    if paths := originals.paths:
        restore_command = context.snapshots.restore_command(kept, paths)
        context.append(ev.WorkUndone(paths, kept, restore_command, "you did not accept the changes to the judge"))
        _put_back(context, originals)
    return [path for path, _ in gate.originals]


def _originals(context: Context, tree: str, suspects: dict[str, str]) -> _Originals:
    snapshots, judge = context.snapshots, check_files_of(context)
    originals = _Originals()
    for source in dict.fromkeys(suspects.values()):
        try:
            changed = snapshots.changes(source, tree)
        except GitFailed:
            context.note("The snapshot with the judge's original files is gone, so changes to them were not tried.")
            continue
        for path in (path for path in changed if suspects.get(path) == source):
            if judge.is_shared(path):
                original, current = snapshots.content(source, path), snapshots.content(tree, path)
                fixed = judge.without_changes(path, original, current)
                if fixed == current:
                    continue
                if fixed is not None and fixed != original:
                    originals.fixed[path] = fixed
                    continue
            originals.whole.setdefault(source, []).append(path)
    return originals


def _put_back(context: Context, originals: _Originals) -> None:
    for tree, paths in originals.whole.items():
        context.snapshots.put_back(tree, paths)
    for path, content in originals.fixed.items():
        files.clear_way(context.snapshots.root, path).write_bytes(content)
