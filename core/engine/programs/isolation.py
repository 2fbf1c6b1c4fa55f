"""Putting a program inside the sandbox, and behind the launcher, that a contract asks for."""

import os
import shlex
import shutil
import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from loopboard.core.agents import homes
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.scratch import Scratch
from loopboard.core.formats import settings
from loopboard.core.model.contract import Contract
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import one_line
from loopboard.core.process import sandbox, wrap
from loopboard.core.process.sandbox import SandboxPaths
from loopboard.core.process.supervised import Program
from loopboard.core.store.home import find_project
from loopboard.core.workspace import assets

_MOST_MOUNTS = 1000  # for a glob's files; any more are still put back before each check
_CACHES = ("XDG_CACHE_HOME", "npm_config_cache", "UV_CACHE_DIR")
# Whoever could write these would decide what git runs next, outside the sandbox.
_OF_GIT = (
    "hooks",
    "config",
    "config.worktree",
    "info",
    "commondir",
    "gitdir",
    "modules",
    "worktrees",
    "refs/loopboard",
)


def require(contract: Contract) -> None:
    if contract.chosen.sandbox:
        sandbox.require()
    if contract.chosen.wrap is None:
        return
    try:
        program = next((word for word in shlex.split(contract.chosen.wrap) if "=" not in word), "")
    except ValueError as error:
        raise BadInput(f"--wrap is not a shell command: {error}", "Close its quotes.") from None
    if not program or not (set(program) & set("$~/") or shutil.which(program)):
        cause = f"the launcher `{one_line(program)}` is not installed" if program else "--wrap is empty"
        raise BadInput(cause, "Give --wrap a command that runs its arguments, such as `docker exec -i NAME`.")


def for_agent(name: str, env: dict[str, str]) -> SandboxPaths:
    folders, closed = homes.own_files(name, env)
    for folder in folders:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
    return SandboxPaths(tuple(folders), tuple(closed))


@contextmanager
def enclosed(
    checkout: Checkout, scratch: Scratch, note: Callable[[str], None], program: Program, *, wrapped: bool
) -> Iterator[Program]:
    """`wrapped` is false for loopboard's own commit, which stays on this machine."""
    chosen = checkout.contract.chosen
    if not (chosen.sandbox or (chosen.wrap and wrapped)):
        yield program
        return
    with tempfile.TemporaryDirectory(dir=scratch.path, ignore_cleanup_errors=True) as folder:
        own = Path(folder, "tmp")
        if chosen.sandbox:
            program = _in_the_sandbox(checkout, scratch.path, program, own)
        if chosen.wrap and wrapped:
            given = None if program.client else program.stdin.read_bytes() if program.stdin else b""
            far = wrap.FarSide(Path(folder))
            argv = wrap.command(chosen.wrap, program.argv, program.cwd, program.env, given, program.stop_signal, far)
            stdin = program.stdin if program.client else None
            program = replace(program, argv=argv, stdin=stdin, stop_signal=signal.SIGINT, far_side=far)
        try:
            yield program
        finally:
            _remove_redirection(checkout, note)


def _in_the_sandbox(checkout: Checkout, scratch: Path, program: Program, own: Path) -> Program:
    contract, caches = checkout.contract, scratch / "caches"
    for folder in (own, caches):
        folder.mkdir(exist_ok=True)
    hidden = (find_project(Path(contract.origin)).state, *map(Path, filter(None, [contract.chosen.hidden])))
    sandbox_paths = SandboxPaths((own, caches, *map(Path, contract.chosen.writable)), (), hidden)
    if program.cwd.is_relative_to(contract.root) and not program.cwd.is_relative_to(scratch):
        sandbox_paths += _around_the_tree(checkout)
    env = dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(own)) | {name: str(caches / name) for name in _CACHES}
    return replace(
        program,
        argv=sandbox.command(sandbox_paths + program.sandbox_paths, program.argv, program.cwd),
        env={**program.env, **env},
    )


def _around_the_tree(checkout: Checkout) -> SandboxPaths:
    contract, snapshots = checkout.contract, checkout.snapshots
    root = Path(contract.root)
    protected = [] if contract.looks_only else [path for each in contract.assets for path in assets.present(root, each)]
    closed = [root / path for path in (*protected[:_MOST_MOUNTS], settings.NAME) if not (root / path).is_symlink()]
    if not snapshots.git_folders:
        return SandboxPaths((root,), tuple(closed))
    common, own = snapshots.git_folders[0], snapshots.git_folders[-1]
    hooks = snapshots.repo.hooks_folder()
    for folder in (common / "hooks", common / "info"):
        folder.mkdir(parents=True, exist_ok=True)
    if hooks.is_relative_to(root):
        hooks.mkdir(parents=True, exist_ok=True)
    closed += [hooks.parent if hooks.name == "_" else hooks]  # husky's own scripts are one folder up
    closed += [folder / name for folder in {common, own} for name in _OF_GIT]
    if (root / ".git").is_file():
        closed.append(root / ".git")
    if own.is_relative_to(root) and contract.is_apart:  # whoever could write this would choose where objects come from
        closed.append(own / "objects/info")
    return SandboxPaths(
        (root, own, *(common / name for name in ("objects", "refs", "logs", "reftable"))), tuple(closed)
    )


def _remove_redirection(checkout: Checkout, note: Callable[[str], None]) -> None:
    """A file that does not exist cannot be made read-only, and this one would point git at another configuration."""
    folders = checkout.snapshots.git_folders if checkout.contract.chosen.sandbox else ()
    if len(folders) == 1 and os.path.lexists(planted := folders[0] / "commondir"):
        planted.unlink()
        note(f"A program in the sandbox wrote {planted}, which was removed.")
