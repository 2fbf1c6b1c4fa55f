"""Getting a tree of the loop's own ready: its files, what git does not check out, and its setup.

The ledger knows what the tree should hold. So one that is gone, or that another loop has used, is simply made again.
"""

import hashlib
import os
import shlex
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path

from loopboard.core import ecosystems
from loopboard.core.engine.git import worktrees
from loopboard.core.engine.programs.setup import Supervisor
from loopboard.core.engine.programs.supervise import run_program, shell
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.environment import EnvironmentProblem, quoted
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Contract
from loopboard.core.model.facts import Ending, RunStatus, Snapshot
from loopboard.core.model.paths import is_under
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.model.text import one_line
from loopboard.core.store import logs
from loopboard.core.workspace import files, git_commands, omissions
from loopboard.core.workspace.repository import Repository

_OWNER, _SET_UP = "owner", "set-up"  # a tree's records: whose state it holds, and which commands it has had


def for_a_new_run(checkout: Checkout, state: LoopState) -> Snapshot | None:
    """Returns what the tree knows of the user's checkout, or of its branch."""
    contract, tree = checkout.contract, checkout.tree
    if not contract.is_apart:
        return None
    tree.set_aside_if_orphaned()
    last = state.run.contract if state.runs else None
    has_work = state.has_undelivered_work if contract.delivers else state.branches
    if last and last.root == contract.root and has_work and not contract.starts_over:
        _restore(checkout, state)
        known = state.checkout
    elif (
        contract.worktree
        and tree.exists
        and (state.branches or worktrees.why_to_keep(contract, checkout.repository_at))
    ):
        known = state.checkout if state.branches else None
    else:
        tree.remember(_OWNER, "")
        known = _start_of(checkout, state)
        # Somebody may have edited it by hand.
        put_at(checkout, known, renews=True, keep_as="found" if contract.delivers else None)
        _copy_given(checkout, lambda name: tree.mirror.holds(name) and not _is_given(contract, name))
        return checkout.snapshots.keep_latest(known, "checkout") if contract.delivers or state.branches else None
    if contract.worktree:
        _copy_given(checkout, lambda name: os.path.lexists(tree.root / name))
    return known


def claim(checkout: Checkout, state: LoopState) -> None:
    """The tree now is as the ledger says."""
    if checkout.contract.is_apart:
        checkout.tree.remember(_OWNER, _owner(checkout, state))


def bring_into_line(journal: Journal, checkout: Checkout) -> None:
    """It costs next to nothing if the tree is as it should be."""
    if checkout.contract.is_apart and checkout.lane is None:
        if not checkout.tree.exists:
            journal.note(f"The loop's tree was gone, so it was made again: {checkout.tree.root}")
        _restore(checkout, journal.state)


def put_at(checkout: Checkout, at: Snapshot, *, renews: bool, keep_as: str | None = None) -> None:
    """Make the tree hold that. `renews` also drops what earlier work did to its ignored files."""
    tree, source = checkout.tree, checkout.source
    if not tree.exists or (tree.is_linked and renews):
        tree.create(at)
        checkout.reopen()
    elif renews or _head(checkout.snapshots.take(None)) != _head(at):
        tree.move_head(at.head, at.branch)
        tree.follow(checkout.contract.own_paths)
    checkout.snapshots.reset(at.tree, keep_as)
    if renews or not checkout.is_prepared:
        source.snapshots.latest()
        if renews:
            _renew_ignored_files(checkout)
        take_ignored_files(checkout)
        if source.snapshots.conversions.ignores_modes:
            files.copy_executable_bits(source.snapshots.root, tree.root, checkout.snapshots.names(at.tree))
        files.copy_empty_folders(source.snapshots.root, tree.root, source.repo.index.untracked_folders())
    Path(checkout.contract.target).mkdir(parents=True, exist_ok=True)


def take_ignored_files(checkout: Checkout) -> None:
    """As of the last look at their source."""
    contract, snapshots, theirs = checkout.contract, checkout.snapshots, checkout.source.snapshots
    ours = cache(snapshots.latest)
    tracked = cache(lambda: set(snapshots.names(ours().tree)).difference(checkout.repo.submodules()))

    def is_spared(path: str) -> bool:
        return path in tracked() or (checkout.lane is None and _is_given(contract, path))

    if checkout.tree.mirror.take_in(_ignored(checkout), is_spared, (*contract.stop.not_progress, *contract.protected)):
        checkout.tree.touch(snapshots.changes(theirs.latest().tree, ours().tree))
        snapshots.last = None


def after_a_worker(journal: Journal, checkout: Checkout, tick: Tick) -> None:
    """Put right what the checks and the commit need, and a worker's shortcut may have taken away."""
    contract, tree = checkout.contract, checkout.tree
    if not contract.is_apart:
        return
    if not tree.exists:
        journal.note(f"Tick {tick.id} deleted the git repository of the loop's tree, which was made again.", tick.id)
        tree.repair(tick.before)
    tree.renew_settings()
    if environment := tree.repair_python():
        journal.note(
            f"A worker's install had pointed {environment} at the loop's tree. It leads to your checkout again."
        )
    # Deleting a stale file may be just what a goal needs.
    tops, theirs = _ignored(checkout), checkout.source.repo.root
    if not contract.commits:
        tops = [top for top in tops if omissions.has_secret_name(top) or omissions.dependency_folder(theirs, top)]
    if tree.mirror.forget_missing(tops):
        take_ignored_files(checkout)


async def before_tick(journal: Journal, checkout: Checkout, supervisor: Supervisor) -> Ending | None:
    """A failure uses no attempt. That of the user's own `setup:` ends the run."""
    contract = checkout.contract
    if contract.is_apart and not checkout.is_prepared:
        checkout.tree.follow(contract.own_paths)
        checkout.tree.borrow_python(Path(contract.origin_target))
        if contract.worktree and checkout.lane is None:
            checkout.source.snapshots.take(None)
            take_ignored_files(checkout)
    if contract.in_git and not (contract.looks_only or checkout.is_prepared):
        await _init_submodules(checkout, supervisor, checkout.repo, Path(contract.origin))
    if contract.is_apart and (ending := await set_up(journal, checkout, supervisor)):
        return ending
    checkout.is_prepared = True
    return None


async def set_up(journal: Journal, checkout: Checkout, supervisor: Supervisor) -> Ending | None:
    """Once in a new tree, and again where a lockfile has changed without an install."""
    contract = checkout.contract
    commands, lockfiles = _setup_commands(checkout), contract.lanes.lockfiles if contract.lanes else ()
    if not commands or has_had(checkout, stamp := setup_stamp(checkout, commands, lockfiles)):
        return None
    for number, command in enumerate(commands, 1):
        log = f"setup/{number}" if checkout.lane is None else f"setup/lane-{checkout.lane}-{number}"
        journal.append(ev.SetupStarted(command, log))
        setup = supervisor.setup(checkout, None)
        code, _, remark = await run_program(setup, shell(command), log, command, lambda: contract.budget.tick_timeout)
        journal.append(ev.SetupEnded(code == 0))
        if code != 0 and contract.chosen.setup is None and not journal.run.aborted_by:
            cause = (
                f"`{command}` failed in the loop's tree ({remark}): {quoted(logs.tail(journal.home.log(log), 2000))}"
            )
            remedy = f"Fix that in {contract.target} and approve, or reject and set `setup:` in loopboard.yaml."
            raise EnvironmentProblem(cause, remedy)
        if code != 0:
            words = one_line(logs.tail(journal.home.log(log), 400), 400)
            reason = f"the setup, `{one_line(command)}`, failed ({remark}){words and ': '}{words}"
            return Ending(RunStatus.STALLED, f"{reason}. Fix `setup:` in loopboard.yaml, and run again")
    keep_setup(checkout, stamp)
    return None


def setup_stamp(checkout: Checkout, commands: Sequence[str], lockfiles: Sequence[str]) -> str:
    digests = [files.digest(checkout.tree.root / name) for name in lockfiles]
    return hashlib.sha256(repr((commands, digests)).encode()).hexdigest()


def has_had(checkout: Checkout, stamp: str) -> bool:
    return checkout.tree.recall(_SET_UP) == stamp


def keep_setup(checkout: Checkout, stamp: str) -> None:
    """What the setup has made stays in the tree from run to run."""
    checkout.snapshots.take(None)
    checkout.tree.mirror.settle(checkout.snapshots.left_out)
    checkout.tree.remember(_SET_UP, stamp)


def has_users_lockfiles(checkout: Checkout, lockfiles: Sequence[str]) -> bool:
    """Then a copy of the user's packages fits the tree."""
    origin, root = Path(checkout.contract.origin), Path(checkout.contract.root)
    return all(files.digest(root / name) in ("", files.digest(origin / name)) for name in lockfiles)


def _renew_ignored_files(checkout: Checkout) -> None:
    tree, snapshots = checkout.tree, checkout.snapshots
    if dropped := tree.mirror.renew({*_ignored(checkout), *snapshots.left_out}):
        snapshots.last = None
        if tree.mirror.came_from_setup(dropped):
            tree.remember(_SET_UP, "")


def _setup_commands(checkout: Checkout) -> tuple[str, ...]:
    """With no `setup:`, packages are installed only where a copy of the user's will not do."""
    contract, source = checkout.contract, checkout.source.repo.root
    if contract.chosen.setup is not None:
        return contract.chosen.setup
    if not (contract.worktree or contract.lanes):
        return ()
    usual = contract.worktree.setup if contract.worktree else contract.lanes.setup if contract.lanes else ()
    locks = ecosystems.lockfiles(Path(contract.origin_target), Path(contract.origin)) if usual else ()
    has_packages = contract.delivers or any(omissions.dependency_folder(source, top) for top in _ignored(checkout))
    return () if has_packages and has_users_lockfiles(checkout, locks) else usual


def _restore(checkout: Checkout, state: LoopState) -> None:
    tree, owner = checkout.tree, _owner(checkout, state)
    if tree.is_linked or (tree.exists and tree.recall(_OWNER) == owner):
        return
    assert state.latest
    is_ours = tree.exists and tree.recall(_OWNER).rpartition(" ")[0] == checkout.contract.loop
    put_at(checkout, state.latest, renews=not is_ours)
    if not is_ours:
        _copy_given(checkout, lambda name: os.path.lexists(tree.root / name))
    tree.remember(_OWNER, owner)


def _owner(checkout: Checkout, state: LoopState) -> str:
    return f"{checkout.contract.loop} {state.taken_in}"


def _head(snapshot: Snapshot) -> tuple[str | None, str | None]:
    return snapshot.head, snapshot.branch


def _start_of(checkout: Checkout, state: LoopState) -> Snapshot:
    """A worktree is on no branch until its first unit starts."""
    worktree, repo = checkout.contract.worktree, checkout.origin
    if worktree is None:
        return checkout.users.snapshots.take(None)
    top = state.branches[-1].name if state.branches and not worktree.starts_over else None
    tip = repo.branches.tip(top or worktree.base)
    return Snapshot(repo.history.tree_of(tip), "", tip, top and f"refs/heads/{top}")


def _ignored(checkout: Checkout) -> list[str]:
    """What the source holds beside its snapshots. A worktree checks its submodules out at its own commit."""
    contract, source = checkout.contract, checkout.source
    submodules = () if contract.worktree and checkout.lane is None else source.repo.submodules()
    return [*source.snapshots.left_out, *submodules, *contract.own_paths]


def _is_given(contract: Contract, path: str) -> bool:
    return contract.worktree is not None and is_under(path, worktrees.given(contract))


def _copy_given(checkout: Checkout, is_there: Callable[[str], bool]) -> None:
    """What a worktree's commit lacks: `copy:`, lockfiles, the protected files as they now are, and the plan."""
    contract = checkout.contract
    if contract.worktree is None:
        return
    origin, root = Path(contract.origin), Path(contract.root)
    locks = [name for name in ecosystems.lockfiles(Path(contract.origin_target), origin) if not (root / name).exists()]
    names = files.matching(origin, (*contract.worktree.copy, *worktrees.given(contract), *locks))
    files.copy_in(origin, root, [name for name in names if not is_there(name)])
    checkout.snapshots.last = None


async def _init_submodules(checkout: Checkout, supervisor: Supervisor, repo: Repository, theirs: Path) -> None:
    setup = replace(supervisor.setup(checkout, None), target=repo.root, enclose=nullcontext, finishes=True)
    log, timeout = "setup/submodule", checkout.contract.budget.tick_timeout
    for path, name in repo.empty_submodules().items():
        for local in dict.fromkeys((theirs / path if (theirs / path / ".git").exists() else None, None)):
            command = git_commands.init_submodule(name, path, local)
            code, _, _ = await run_program(setup, command, log, "git submodule", lambda: timeout)
            if code == 0 or setup.interruption():
                break
        else:
            words, key = quoted(logs.tail(setup.home.log(log), 2000)), shlex.quote(f"submodule.{name}.update")
            cause = f"The submodule {path} is empty, and cannot be checked out: {words}"
            raise EnvironmentProblem(cause, f"Fix that, or turn it off with `git config {key} none`. Then approve.")
        await _init_submodules(checkout, supervisor, checkout.repository_at(repo.root / path), theirs / path)
