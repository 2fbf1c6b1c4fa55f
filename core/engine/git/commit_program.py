"""Running `git commit` with the user's hooks and signing, and telling whose fault a failure is.

Only a pre-commit hook that refuses the files is a worker's to fix. Hooks run the project's code, so they stay inside a
sandbox, but never go behind a launcher.
"""

import asyncio
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from loopboard.core.engine.programs.setup import ProgramSetup
from loopboard.core.engine.programs.supervise import POLL, run_program
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.environment import EnvironmentProblem, quoted
from loopboard.core.model.facts import CANNOT_START, CheckResult
from loopboard.core.model.ownership import LOOP_ACTION
from loopboard.core.process.sandbox import SandboxPaths
from loopboard.core.store import logs
from loopboard.core.workspace import git_commands
from loopboard.core.workspace.repository import Repository

LOCK_PATIENCE = 10.0  # seconds
_RACES = 3  # with another git command, which may take the lock or move HEAD just as ours starts
_MESSAGE_HOOKS = ("commit-msg", "prepare-commit-msg")
# How shells and the usual hook managers say that they could not judge the files at all.
_CANNOT_RUN = re.compile(
    r"command not found|^\S*sh: \d+: .*: not found|` not found|Task failed to spawn"
    r"|^Check the log at .*pre-commit\.log|Your pre-commit configuration is unstaged|^No \S+ file was found"
    r"|No valid configuration found|lint-staged failed due to a git error",
    re.M,
)


@dataclass(frozen=True, slots=True)
class Request:
    paths: dict[str, bool]  # each with whether it was only edited
    messages: Sequence[str]  # the next is tried if a hook refuses one
    log: str
    amends: bool = False
    exact: tuple[str, str] | None = None  # the tree to commit instead of the files, and the HEAD that it was made for


async def run(checkout: Checkout, setup: ProgramSetup, request: Request) -> CheckResult | None:
    """Returns a refusal of the files. Any other failure is raised as a problem of the environment."""
    repo, messages, races = checkout.repo, list(request.messages), _RACES
    while True:
        await wait_for_lock(repo, setup)
        code, seconds, remark, hook = await _try(checkout, setup, request, messages[0])
        if code == 0:
            return None
        repo.index.unstage(request.paths)
        output = logs.tail(setup.home.log(request.log), 4000)
        refusal = CheckResult(
            "git commit", False, request.log, code, seconds, remark=f"the commit was refused: {remark}"
        )
        if setup.interruption():
            return refusal
        if hook and (hook[1] in CANNOT_START or _CANNOT_RUN.search(output)):
            raise EnvironmentProblem(
                f"Your {hook[0]} hook cannot run: {quoted(output)}", "Install or fix what it needs, then approve."
            )
        if hook and hook[0] == "pre-commit":
            return refusal
        if hook and hook[0] in _MESSAGE_HOOKS and len(messages) > 1:
            del messages[0]
        elif hook and hook[0] in _MESSAGE_HOOKS:
            subject = request.messages[0].partition("\n")[0]
            remedy = (
                "Set `commit-subject` in loopboard.yaml, as in 'ABC-1 {title}', or pass --commit-subject. Then approve."
            )
            raise EnvironmentProblem(f'Your {hook[0]} hook refuses the subject "{subject}": {quoted(output)}', remedy)
        elif races and code is not None and re.search(r"\.lock\b|cannot lock ref", output):
            races -= 1
        else:
            hint = "If a signing key is locked, unlock it. " if repo.history.signs() else ""
            remedy = f"{hint}Fix that, then approve."
            raise EnvironmentProblem(f"`git commit` failed ({remark}): {quoted(output)}", remedy)


async def wait_for_lock(repo: Repository, setup: ProgramSetup) -> None:
    """An editor holds git's index for a moment at a time."""
    deadline = setup.clock.monotonic() + LOCK_PATIENCE
    while (lock := repo.index.held_lock()) and not setup.interruption():
        if setup.clock.monotonic() > deadline:
            raise lock_problem(str(lock))
        await asyncio.sleep(POLL)


def lock_problem(lock: str) -> EnvironmentProblem:
    return EnvironmentProblem(
        f"Git's index is locked by {lock}.",
        "Let the other git command end, or remove that file if none runs.",
    )


async def _try(
    checkout: Checkout, setup: ProgramSetup, request: Request, message: str
) -> tuple[int | None, float, str, tuple[str, int] | None]:
    listed, text, trace = (setup.home.log(request.log, suffix) for suffix in ("paths", "message", "trace"))
    listed.parent.mkdir(parents=True, exist_ok=True)
    listed.write_bytes(b"".join(os.fsencode(path) + b"\0" for path in request.paths))
    text.write_text(setup.secrets.mask(message), encoding="utf-8")
    trace.write_bytes(b"")
    if request.exact:
        argv = git_commands.commit_tree(*request.exact, text, amends=request.amends)
    else:
        argv = git_commands.commit(listed, text, only_edits=all(request.paths.values()), amends=request.amends)
    setup = replace(
        setup,
        target=checkout.repo.root,
        env=setup.env | {"GIT_REFLOG_ACTION": LOOP_ACTION, "GIT_TRACE2_EVENT": str(trace)},
        finishes=True,
        sandbox_paths=SandboxPaths((trace,), (listed, text)),
    )
    timeout = checkout.contract.budget.check_timeout
    code, seconds, remark = await run_program(setup, argv, request.log, "git commit", lambda: timeout)
    hook = git_commands.refusing_hook(logs.excerpt(trace, 2**22)) if code else None
    trace.unlink(missing_ok=True)  # it has every command line that the hooks gave to git
    return code, seconds, remark, hook
