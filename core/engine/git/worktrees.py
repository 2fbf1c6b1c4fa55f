"""Working in a worktree: planning it, entering it, setting it up, and the stack of branches in it."""

import hashlib
import os
from pathlib import Path

from msgspec import structs

from loopboard.core.engine.plan import sources
from loopboard.core.engine.programs.supervise import run_program, shell, site_for
from loopboard.core.engine.run.context import Context
from loopboard.core.formats import goal
from loopboard.core.formats.source import Source
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Contract, Unit, Worktree
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Branch, Ending, RunStatus
from loopboard.core.model.paths import is_under
from loopboard.core.model.state import LoopState
from loopboard.core.model.text import listing, one_line
from loopboard.core.store import logs
from loopboard.core.store.home import LoopHome
from loopboard.core.workspace import commits, files, worktree
from loopboard.core.workspace.git import Git

_SET_UP = "set-up"  # in the loop's folder: which commands the worktree has had


def plan(
    contract: Contract, source: Source, home: LoopHome, state: LoopState, copy_at: tuple[Path, int] | None
) -> Contract | None:
    """The same contract, moved to a worktree, if one is wanted. It creates nothing."""
    chosen, origin = contract.chosen, Path(contract.root)
    git = Git(origin)
    base = worktree.current_branch(git) if chosen.worktree and contract.in_git else None
    if not (base and worktree.commit_of(git, "HEAD")):
        if chosen.worktree and (contract.options.worktree or (contract.in_git and worktree.commit_of(git, "HEAD"))):
            cause = "a worktree needs a git repository that is on a branch with a commit"
            raise BadInput(cause, "Commit or check out a branch first, or pass --in-place.", file=origin)
        return None
    if contract.options.commit is False:
        raise BadInput("work in a worktree is always committed", "Leave out --no-commit, or add --in-place.")
    earlier = next((run.contract for run in reversed(state.runs) if run.contract.worktree), None)
    earlier = earlier if earlier and earlier.origin == str(origin) else None
    path = Path(earlier.root) if earlier else worktree.place(origin, home.name)
    has_branch = bool(state.branches and worktree.commit_of(git, f"refs/heads/{state.branches[-1].name}"))
    goes_on = has_branch or bool(earlier and worktree.exists(path) and why_to_keep(earlier))
    if earlier and earlier.worktree and goes_on:
        base = earlier.worktree.base
    setup, copy = furnishings(contract, copy_at)
    dirty = [name for name in commits.uncommitted(git, untracked=False) if not contract.is_bookkeeping(name)]
    warnings = (
        [f"The worktree starts from {base} as committed, without your changes to {listing(dirty)}."] if dirty else []
    )
    moves_plan = source.many_units and all(Path(name).is_relative_to(origin) for name in contract.sources)
    copies_plan = moves_plan and not _is_committed(git, contract)
    if earlier and earlier.worktree and goes_on:
        copies_plan = earlier.worktree.copies_plan
        warnings.append(
            f"It goes on from the unmerged work in {path}" + ", and reads the plan there" * moves_plan + "."
        )
    moved = structs.replace(
        contract,
        mode="worktree",
        root=str(path),
        target=str(path / Path(contract.target).relative_to(origin)),
        commits=True,
        worktree=Worktree(
            str(origin),
            base,
            setup,
            copy,
            stacked=source.stacked,
            pull_requests=chosen.merge == "pr",
            copies_plan=copies_plan,
            starts_over=bool(state.branches) and not goes_on,
        ),
        warnings=(*contract.warnings, *warnings),
    )
    if moves_plan:
        moved = _with_plan_there(moved, read=goes_on and worktree.exists(path))
    return moved if source.keeps_marks or not source.many_units else _with_merged_units(moved, git, base)


def left_behind(contract: Contract, state: LoopState) -> list[str]:
    """The warning for a run in place, when an earlier run's work still waits on its branch."""
    git, top = Git(Path(contract.root)), state.branches[-1].name if state.branches else None
    if not (top and contract.in_git and worktree.commit_of(git, f"refs/heads/{top}")):
        return []
    return [f"This run works in place, without the earlier work on {top}. With --worktree it would go on from that."]


def furnishings(contract: Contract, copy_at: tuple[Path, int] | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What a new worktree runs, and what it is given."""
    chosen, origin = contract.chosen, Path(contract.origin)
    setup = worktree.usual_setup(Path(contract.origin_target)) if chosen.setup is None else chosen.setup
    return setup, tuple(_to_copy(origin, pattern, *copy_at or (None, None)) for pattern in chosen.copy)


def forget_setup(folder: Path) -> None:
    (folder / _SET_UP).unlink(missing_ok=True)


def enter(contract: Contract, home: LoopHome, state: LoopState) -> None:
    """Create the worktree, or bring one whose work has all landed up to its base."""
    assert contract.worktree
    origin, path, base = Path(contract.origin), Path(contract.root), contract.worktree.base
    given = _given(contract)
    if not worktree.exists(path):
        forget_setup(home.path)
        worktree.add(origin, path, state.branches[-1].name if state.branches else None, base)
    elif not state.branches and not worktree.unmerged(path, base, given):
        Git(path).run("checkout", "--quiet", "--force", "--detach", f"refs/heads/{base}")
    else:
        given = [name for name in given if not os.path.lexists(path / name)]
    worktree.copy_in(origin, path, given)
    Path(contract.target).mkdir(parents=True, exist_ok=True)


def why_to_keep(contract: Contract) -> str | None:
    assert contract.worktree
    return worktree.unmerged(Path(contract.root), contract.worktree.base, _given(contract))


async def set_up(context: Context) -> Ending | None:
    """Run `setup:` once in a new worktree. A failure ends the run, and uses no attempt."""
    setup = context.contract.worktree.setup if context.contract.worktree else ()
    names = context.contract.lanes.lockfiles if context.contract.lanes and context.lane and setup else ()
    locked = [logs.head(Path(context.contract.root, name), 2**25) for name in names]
    record, stamp = context.folder / _SET_UP, hashlib.sha256(repr((*setup, *locked)).encode()).hexdigest()
    if not setup or logs.head(record, 64) == stamp:
        return None
    timeout = context.contract.budget.tick_timeout
    for number, command in enumerate(setup, 1):
        log = f"setup/{number}" if context.lane is None else f"setup/lane-{context.lane}-{number}"
        context.append(ev.SetupStarted(command, log))
        argv = shell(command)
        code, _, remark = await run_program(site_for(context, None), argv, log, command, lambda: timeout)
        context.append(ev.SetupEnded(code == 0))
        if code != 0:
            words = one_line(logs.tail(context.home.log(log), 400), 400)
            reason = f"the worktree's setup, `{one_line(command)}`, failed ({remark}){words and ': '}{words}"
            return Ending(RunStatus.STALLED, f"{reason}. Mend `setup:` in loopboard.yaml, and run again")
    record.write_text(stamp)
    return None


def ensure_branch(context: Context, unit: Unit) -> None:
    """A story's branch starts from the story before. Going back to an earlier story stays on the top one."""
    settings, branches = context.contract.worktree, context.state.branches
    group = unit.group if settings and settings.stacked else ""
    if settings is None or any(branch.group == group for branch in branches):
        return
    suffix = f"-{goal.name(group)}" if group else ""
    name, base = worktree.start_branch(context.snapshots.git, f"loopboard/{context.contract.loop}{suffix}")
    context.append(ev.BranchStarted(Branch(name, group, base)))


def _given(contract: Contract) -> list[str]:
    """What a fresh checkout lacks: `copy:`, the assets as they now are, and a plan that is not committed."""
    assert contract.worktree
    plan = contract.stop.not_progress if contract.worktree.copies_plan else ()
    names = [*contract.assets, *plan]
    return [*contract.worktree.copy, *(name for name in names if not is_under(name, contract.own_paths))]


def _is_committed(git: Git, contract: Contract) -> bool:
    """Only then can the marks go on the branch."""
    names = files.inside(git.root, *map(Path, contract.sources))
    changed = any(is_under(name, names) for name in commits.uncommitted(git, untracked=True))
    return commits.is_tracked(git, names) and not changed


def _with_plan_there(contract: Contract, *, read: bool) -> Contract:
    paths = tuple(Path(contract.root, Path(path).relative_to(contract.origin)) for path in contract.sources)
    moved = structs.replace(contract, sources=tuple(map(str, paths)))
    if not (read and contract.keeps_marks and contract.format):
        return moved
    source = sources.read_source(
        contract.options, sources.Located(contract.format, paths), Path(contract.origin_target)
    )
    return structs.replace(moved, plan=sources.with_options(source, contract.chosen).plan)


def _with_merged_units(contract: Contract, git: Git, base: str) -> Contract:
    merged = commits.plan_files(git, f"refs/heads/{base}")
    units = tuple(structs.replace(unit, marked=True) if unit.file in merged else unit for unit in contract.plan.units)
    return structs.replace(contract, plan=structs.replace(contract.plan, units=units))


def _to_copy(origin: Path, pattern: str, file: Path | None, line: int | None) -> str:
    name = os.path.normpath(pattern)
    if os.path.isabs(name) or name.split("/")[0] in ("..", ".", ".git"):
        cause = f"`copy` names {one_line(pattern)}, which is not inside the project"
        raise BadInput(cause, "Name paths from its root.", file=file, line=line)
    if (origin / name / "pyvenv.cfg").exists():
        cause = (
            f"`copy` names the virtualenv {name}, whose editable install would test your checkout and not the worktree"
        )
        raise BadInput(cause, "Have `setup:` make a new one instead.", file=file, line=line)
    return name
