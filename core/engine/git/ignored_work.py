"""Delivering what a worker did to files that no snapshot holds: ignored files, secrets, and those of submodules.

A new file is delivered. A change to one that the user has is not, unless the checks need it, or it is source in a
nested repository. Their own version is then kept. A file that they have changed meanwhile is never replaced.
"""

import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from loopboard.core import ecosystems
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.environment import NotDone
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model.facts import Omission
from loopboard.core.model.paths import is_under
from loopboard.core.model.text import listing
from loopboard.core.proof import scripts
from loopboard.core.workspace import files, omissions

_NESTED = (Omission.REPOSITORY, Omission.SUBMODULE)


def in_doubt(journal: Journal, checkout: Checkout) -> list[dict[str, bytes | None]]:
    """The changes that are delivered only if the checks need them. Each has its files as the user has them."""
    root, origin, state = checkout.tree.root, checkout.origin.root, journal.state
    tops = [top for top, why in state.ignored_work.items() if why not in _NESTED]
    tops += [top for top in checkout.users.snapshots.left_out if not os.path.lexists(root / top)]
    found = [[path for path, how in _differences(checkout, [top]).items() if how != "A"] for top in dict.fromkeys(tops)]
    found += [[path] for path in _changed_by_both(checkout, state.ignored_work) if not any(path in it for it in found)]
    # A log or a report is of no use to anyone, unless it is what the checks look for.
    output = [top for top in checkout.snapshots.left_out if omissions.looks_like_tool_output(top)]
    named = _words_of_the_checks(checkout) if output else set()
    found += [list(checkout.tree.mirror.differences([top])) for top in output if os.path.basename(top) in named]
    # Packages that a manifest asks for are better installed than copied.
    changed = checkout.snapshots.changes(journal.run.base.tree, checkout.snapshots.take(None).tree)
    if not any(map(ecosystems.is_manifest, changed)):
        packages = (top for top in checkout.snapshots.left_out if omissions.dependency_folder(root, top))
        found += [list(_differences(checkout, [top])) for top in packages]
    groups = (
        {path: files.content(origin, path) for path in paths if _is_a_file(root, origin, path)} for paths in found
    )
    return list(filter(None, groups))


def guard(journal: Journal, checkout: Checkout, needed: Collection[str]) -> None:
    """Before the user's files are taken in, and replace the tree's. Raises NotDone if the checks need the tree's."""
    root, work = checkout.tree.root, journal.state.ignored_work
    if clashing := [path for path in _changed_by_both(checkout, work) if path in needed] if needed else []:
        checkout.needed = "", []  # they may put it right by hand
        raise NotDone(
            f"the checks need its changes to {listing(clashing)}, which you have changed too and git does not hold. "
            f"Copy them by hand from {root}."
        )
    nested = _changed_by_both(checkout, [top for top, why in work.items() if why in _NESTED])
    if lost := [path for path in nested if files.is_file(root, path)]:
        folder = _keep(journal, root, lost, "undelivered")
        journal.note(f"You changed {listing(lost)} too, so yours stays. The work's version is in {folder}.", warns=True)


def deliver(journal: Journal, checkout: Checkout, needed: Collection[str]) -> tuple[str, ...]:
    """Returns those of `state.ignored_work` that are settled."""
    work, mirror = journal.state.ignored_work, checkout.tree.mirror
    nested = [top for top, why in work.items() if why in _NESTED]
    tops = [top for top, why in work.items() if why is not Omission.DEPENDENCIES or not _is_installable(checkout, top)]
    found = _differences(checkout, tops)
    wanted = {path for path, how in found.items() if how == "A" or is_under(path, nested)}
    wanted.update(mirror.differences(needed) if needed else ())  # not those that have been delivered already
    free = {path for path in wanted if mirror.is_unchanged_in_source(path)}
    if replaced := sorted(path for path in free if files.is_file(checkout.origin.root, path)):
        folder = _keep(journal, checkout.origin.root, replaced, "replaced")
        journal.note(f"The work changed {listing(replaced)}, which git does not hold. What you had is in {folder}.")
    if free:
        mirror.give_back(free)
    waiting = found.keys() - wanted
    return tuple(top for top in work if checkout.contract.commits or not any(is_under(p, [top]) for p in waiting))


def deliver_marks(checkout: Checkout, *, only_look: bool = False) -> bool:
    """Of a plan that git ignores. Returns false if the user has changed it too."""
    contract, mirror, left_out = checkout.contract, checkout.tree.mirror, checkout.snapshots.left_out
    own = [path for path in contract.stop.not_progress if not is_under(path, contract.own_paths)]
    tops = [top for top in left_out if is_under(top, own)] + [path for path in own if is_under(path, left_out)]
    found = [path for path in _differences(checkout, tops) if not is_under(path, contract.own_paths)]
    free = [path for path in found if mirror.is_unchanged_in_source(path)]
    if free and not only_look:
        mirror.give_back(free, own)
    return free == found


def _differences(checkout: Checkout, tops: Collection[str]) -> dict[str, str]:
    """A repository that was there keeps its history, and nobody needs a cache."""
    found = checkout.tree.mirror.differences(tops) if tops else {}
    return {
        path: how
        for path, how in found.items()
        if (how == "A" or os.path.basename(path) != ".git") and not omissions.is_tool_output(checkout.tree.root, path)
    }


def _changed_by_both(checkout: Checkout, tops: Collection[str]) -> list[str]:
    root, origin = checkout.tree.root, checkout.origin.root
    theirs = (path for path in _differences(checkout, tops) if files.is_file(origin, path))
    changed = (path for path in theirs if not checkout.tree.mirror.is_unchanged_in_source(path))
    return sorted(path for path in changed if files.digest(root / path) != files.digest(origin / path))


def _words_of_the_checks(checkout: Checkout) -> set[str]:
    contract = checkout.contract
    labels = {check.label for unit in contract.plan.units for check in unit.checks}
    return set(re.findall(r"[\w.-]+", scripts.behind(Path(contract.target), labels))) - files.BYPRODUCTS


def _is_a_file(root: Path, origin: Path, path: str) -> bool:
    return files.is_file(origin, path) or (os.path.lexists(root / path) and not (root / path).is_dir())


def _is_installable(checkout: Checkout, folder: str) -> bool:
    return omissions.can_be_installed(checkout.tree.root, folder)


def _keep(journal: Journal, root: Path, paths: Collection[str], name: str) -> Path:
    folder = journal.home.path / name / str(len(journal.state.ticks))
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        shutil.copy2(root / path, files.clear_way(folder, path))
    return folder
