"""Suspicious green: do the checks still pass without the worker's changes to the tests or their settings?

The trial runs in the tree itself, because only there are the project's dependencies installed. The ledger
says when the changes are out, so that a runner that dies meanwhile leaves its successor a way to return them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from loopboard.core.engine.programs.setup import ProgramSetup
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.engine.verify.checks import run_check
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Check
from loopboard.core.model.errors import GitFailed
from loopboard.core.model.facts import Gate
from loopboard.core.model.state import Tick
from loopboard.core.workspace import files
from loopboard.core.workspace.check_files import CheckFiles
from loopboard.core.workspace.scripts import check_scripts


@dataclass(slots=True)
class _Originals:
    whole: dict[str, list[str]] = field(default_factory=dict)  # paths, by the tree that has their original
    fixed: dict[str, bytes] = field(default_factory=dict)  # shared files, with only the test settings put back

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(sorted([*self.fixed, *(path for paths in self.whole.values() for path in paths)]))


def check_files_of(journal: Journal, checkout: Checkout) -> CheckFiles:
    found = [journal.run.found.label] if journal.run.found else []
    target = Path(checkout.contract.target)
    scripts = files.inside(Path(checkout.contract.root), *(target / path for path in check_scripts(target, found)))
    return CheckFiles([*checkout.contract.plan.commands, *found], [*checkout.contract.scripts, *scripts])


async def run(journal: Journal, checkout: Checkout, setup: ProgramSetup, tick: Tick, checks: Sequence[Check]) -> None:
    assert tick.checked
    originals = _originals(journal, checkout, tick.checked.tree, journal.state.suspects_in(tick.lane))
    if not (paths := originals.paths):
        return
    journal.append(ev.CheckFilesSetAside(tick.id, paths))
    _put_back(checkout, originals)
    without = checkout.snapshots.take(f"{tick.id}-judge")
    evidence = f"ticks/{tick.id}/judge.diff"
    diff = checkout.snapshots.evidence(without.tree, tick.checked.tree, paths[:1000])
    (journal.home.path / evidence).write_text("".join(diff), encoding="utf-8")
    red = None
    for index, check in enumerate(checks):
        log = f"ticks/{tick.id}/audit-{index + 1}"
        result = await run_check(setup, check, log, lambda: checkout.contract.budget.check_timeout)
        if result.is_red:
            red = result
            break
    finished = setup.interruption() is None
    checkout.snapshots.put_back(tick.checked.tree, paths)
    journal.append(ev.CheckFilesAudited(tick.id, red, paths, evidence, finished))


def return_set_aside(journal: Journal, checkout: Checkout, tick: Tick) -> None:
    """Finish an audit that a crash cut short."""
    if tick.set_aside and tick.checked:
        now = checkout.snapshots.take(f"{tick.id}-judge")
        journal.note(f"A crash cut short the trial of the judge. The files as it left them are in {now.ref}.", tick.id)
        checkout.snapshots.put_back(tick.checked.tree, tick.set_aside)
        journal.append(ev.CheckFilesAudited(tick.id, None, finished=False))


def restore_check_files(journal: Journal, checkout: Checkout, gate: Gate) -> list[str]:
    """Undo the changes that a suspicious green was about, and return their paths."""
    kept = checkout.snapshots.take("rejected")
    originals = _originals(journal, checkout, kept.tree, dict(gate.originals))
    if paths := originals.paths:
        restore_command = checkout.snapshots.restore_command(kept, paths)
        journal.append(ev.WorkUndone(paths, kept, restore_command, "you did not accept the changes to the judge"))
        _put_back(checkout, originals)
    return [path for path, _ in gate.originals]


def _originals(journal: Journal, checkout: Checkout, tree: str, suspects: dict[str, str]) -> _Originals:
    snapshots, judge = checkout.snapshots, check_files_of(journal, checkout)
    originals = _Originals()
    for source in dict.fromkeys(suspects.values()):
        try:
            changed = snapshots.changes(source, tree)
        except GitFailed:
            journal.note("The snapshot with the judge's original files is gone, so changes to them were not tried.")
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


def _put_back(checkout: Checkout, originals: _Originals) -> None:
    for tree, paths in originals.whole.items():
        checkout.snapshots.put_back(tree, paths)
    for path, content in originals.fixed.items():
        files.clear_way(checkout.snapshots.root, path).write_bytes(content)
