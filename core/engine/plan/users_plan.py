"""A run in a worktree reads and marks the plan there. This is about edits to the plan in the user's own checkout."""

import shutil
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from loopboard.core.engine.run.journal import Journal
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Contract
from loopboard.core.model.facts import Gate
from loopboard.core.workspace import files
from loopboard.core.workspace.repository import Repository

_TAKEN = "plan-taken"  # in the loop's folder: the user's files as the run took them


def paths(contract: Contract) -> tuple[Path, ...]:
    """Of the plan in the checkout. Empty unless the run reads another copy."""
    if not (contract.worktree and contract.worktree.plan_gene):
        return ()
    return tuple(Path(contract.origin, Path(path).relative_to(contract.root)) for path in contract.sources)


def copy_in(journal: Journal, gate: Gate) -> list[str]:
    """After a yes to the user's edits. Returns the paths that it wrote or removed."""
    contract = journal.run.contract
    if not (gate.paths and gate.plan and contract.worktree):
        return []
    origin, root = Path(contract.origin), Path(contract.root)
    kept = [unit.file for unit in gate.plan.units]
    names = [*gate.paths, *(unit.file for unit in contract.plan.units if unit.file not in (*kept, ""))]
    for name in names:
        files.remove(root, name)
    for destination in (root, journal.home.path / _TAKEN):
        destination.mkdir(exist_ok=True)
        files.copy_in(origin, destination, names)
    amended = structs.replace(contract, worktree=structs.replace(contract.worktree, plan_gene=gate.plan.gene))
    journal.append(ev.ContractAmended(amended, "it takes the plan from your checkout"))
    return names


def was_taken(journal: Journal, path: str, content: bytes | None) -> bool:
    with suppress(OSError):
        return (journal.home.path / _TAKEN / path).read_bytes() == content
    return False


def taken_edits(journal: Journal, repo: Repository) -> list[str]:
    """The plan's files that have uncommitted edits there, all of which the run's branch has too."""
    worktree, folder = journal.run.contract.worktree, journal.home.path / _TAKEN
    if worktree is None or worktree.copies_plan or not folder.is_dir():
        return []
    edited = (path for path in repo.index.uncommitted(untracked=False) if files.is_file(folder, path))
    return [path for path in edited if files.digest(folder / path) == files.digest(repo.root / path)]


def return_edits(journal: Journal, repo: Repository, names: list[str]) -> None:
    for name in names:
        shutil.copyfile(journal.home.path / _TAKEN / name, repo.root / name)
