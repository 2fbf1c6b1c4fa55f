"""Giving a tree what its checks and hooks need and git does not check out: submodules, dependencies and hooks."""

import hashlib
import os
import shlex
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from loopboard.core.engine.programs.setup import Supervisor
from loopboard.core.engine.programs.supervise import run_program, shell
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.environment import EnvironmentProblem, quoted
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Contract
from loopboard.core.model.facts import Ending, RunStatus
from loopboard.core.model.text import one_line
from loopboard.core.store import logs
from loopboard.core.workspace import files, git_commands, project_setup, virtualenv
from loopboard.core.workspace.repository import Repository

_SET_UP = "set-up"  # in the loop's folder: which commands the worktree has had


def forget_setup(folder: Path) -> None:
    (folder / _SET_UP).unlink(missing_ok=True)


async def before_tick(journal: Journal, checkout: Checkout, supervisor: Supervisor) -> Ending | None:
    """Before each tick. A failure uses no attempt. That of the user's own `setup:` ends the run."""
    contract, is_new = checkout.contract, not checkout.is_furnished
    if is_new and contract.in_git and not contract.looks_only:
        await _init_submodules(checkout, supervisor, checkout.repo, Path(contract.origin))
    if is_new and contract.worktree and contract.chosen.setup is None:
        _lend_dependencies(contract)
    if ending := await _set_up(journal, checkout, supervisor):
        return ending
    if is_new and contract.worktree:
        _copy_hooks(checkout)
    checkout.is_furnished = True
    return None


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


def _lend_dependencies(contract: Contract) -> None:
    """A lockfile that is not committed, and the user's virtualenv where no lockfile says how to make one."""
    origin, root, target = Path(contract.origin), Path(contract.root), Path(contract.origin_target)
    missing = [name for name in project_setup.lockfiles(target, origin) if not os.path.lexists(root / name)]
    files.copy_in(origin, root, missing)
    theirs, ours = virtualenv.find(target, origin), Path(contract.target, ".venv")
    if theirs and not (os.path.lexists(ours) or project_setup.makes_virtualenv(target, origin)):
        virtualenv.borrow(theirs, ours, origin, root)
        if not os.path.lexists(same_place := root / theirs.relative_to(origin)):  # a check may name it
            same_place.parent.mkdir(parents=True, exist_ok=True)
            virtualenv.borrow(theirs, same_place, origin, root)


def _copy_hooks(checkout: Checkout) -> None:
    """Where `core.hooksPath` is a generated folder, as husky's is, git would skip the hooks without a word."""
    origin, root = checkout.origin.root, checkout.repo.root
    for folder in files.inside(origin, checkout.origin.hooks_folder()):
        found = [name for name, _ in files.walk(origin, folder)] if not folder.startswith(".git/") else []
        files.copy_in(origin, root, [name for name in found if not os.path.lexists(root / name)])


async def _set_up(journal: Journal, checkout: Checkout, supervisor: Supervisor) -> Ending | None:
    """Once in a new worktree, and again in a lane whose lockfiles have changed."""
    setup = checkout.contract.worktree.setup if checkout.contract.worktree else ()
    names = checkout.contract.lanes.lockfiles if checkout.contract.lanes and checkout.lane and setup else ()
    locked = [logs.head(Path(checkout.contract.root, name), 2**25) for name in names]
    record, stamp = checkout.folder / _SET_UP, hashlib.sha256(repr((*setup, *locked)).encode()).hexdigest()
    if not setup or logs.head(record, 64) == stamp:
        return None
    timeout = checkout.contract.budget.tick_timeout
    for number, command in enumerate(setup, 1):
        log = f"setup/{number}" if checkout.lane is None else f"setup/lane-{checkout.lane}-{number}"
        journal.append(ev.SetupStarted(command, log))
        argv = shell(command)
        code, _, remark = await run_program(supervisor.setup(checkout, None), argv, log, command, lambda: timeout)
        journal.append(ev.SetupEnded(code == 0))
        if code != 0 and checkout.contract.chosen.setup is None and not journal.run.aborted_by:
            cause = (
                f"`{command}` failed in the new worktree ({remark}): {quoted(logs.tail(journal.home.log(log), 2000))}"
            )
            remedy = (
                f"Fix that in {checkout.contract.target} and approve, or reject and set `setup:` in loopboard.yaml."
            )
            raise EnvironmentProblem(cause, remedy)
        if code != 0:
            words = one_line(logs.tail(journal.home.log(log), 400), 400)
            reason = f"the worktree's setup, `{one_line(command)}`, failed ({remark}){words and ': '}{words}"
            return Ending(RunStatus.STALLED, f"{reason}. Fix `setup:` in loopboard.yaml, and run again")
    record.write_text(stamp)
    return None
