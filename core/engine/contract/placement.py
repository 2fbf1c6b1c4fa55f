"""Where a contract's work is done: in the loop's own tree, a worktree, lanes or the checkout. It creates none."""

import os
from pathlib import Path

from msgspec import structs

from loopboard.core import ecosystems
from loopboard.core.engine.git import worktrees
from loopboard.core.engine.plan import sources
from loopboard.core.formats.source import Source
from loopboard.core.model.contract import Contract, Lanes, Worktree
from loopboard.core.model.errors import BadInput
from loopboard.core.model.paths import is_under
from loopboard.core.model.state import LoopState
from loopboard.core.model.text import listing, one_line
from loopboard.core.store.home import LoopHome
from loopboard.core.workspace import files
from loopboard.core.workspace.repository import Repository
from loopboard.core.workspace.tree import place


def in_worktree(
    contract: Contract, source: Source, home: LoopHome, state: LoopState, copy_at: tuple[Path, int] | None
) -> Contract | None:
    """The same contract, moved to a worktree, if one is wanted. It creates nothing."""
    chosen, origin = contract.chosen, Path(contract.root)
    repo = Repository(origin)
    if (base := require_possible(contract)) is None:
        return None
    earlier = next((run.contract for run in reversed(state.runs) if run.contract.worktree), None)
    earlier = earlier if earlier and earlier.origin == str(origin) else None
    path = Path(earlier.root) if earlier else place(origin, home.name)
    has_branch = bool(state.branches and repo.branches.tip(state.branches[-1].name))
    if earlier and state.run.to_build:  # a new plan starts from the base, and leaves the work on an older one alone
        earlier, has_branch, path = None, False, place(origin, f"{home.name}-{len(state.runs)}")
    goes_on = has_branch or bool(earlier and (path / ".git").exists() and worktrees.why_to_keep(earlier))
    if earlier and earlier.worktree and goes_on:
        base = earlier.worktree.base
    setup, copy = _setup_and_copy(contract, copy_at)
    dirty = [name for name in repo.index.uncommitted(untracked=False) if not contract.is_bookkeeping(name)]
    warnings = (
        [f"The worktree starts from {base} as committed, without your changes to {listing(dirty)}."] if dirty else []
    )
    moves_plan = source.many_units and all(Path(name).is_relative_to(origin) for name in contract.sources)
    copies_plan = moves_plan and not _is_committed(repo, contract)
    plan_gene = source.plan.gene if moves_plan else None
    if earlier and earlier.worktree and goes_on:
        copies_plan, plan_gene = earlier.worktree.copies_plan, earlier.worktree.plan_gene
        also = ", and reads the plan there" if moves_plan else ""
        warnings.append(f"It goes on from the unmerged work in {path}{also}.")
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
            plan_gene=plan_gene,
            starts_over=bool(state.branches) and not goes_on,
        ),
        warnings=(*contract.warnings, *warnings),
    )
    if moves_plan:
        moved = _with_plan_there(moved, read=goes_on and (path / ".git").exists())
    if earlier and goes_on and not state.branches and (published := list(state.published.values())):
        moved = structs.replace(moved, warnings=(*moved.warnings, f"That work is in {listing(published)}."))
    if has_branch and earlier and (revisions := earlier.plan.revisions):  # their work is on that branch too
        moved = structs.replace(moved, plan=structs.replace(moved.plan, units=moved.plan.units + revisions)).as_chain()
    return moved if source.keeps_marks or not source.many_units else _with_merged_units(moved, repo, base)


def in_own_tree(contract: Contract, source: Source, state: LoopState) -> Contract:
    """The same contract, moved to the tree that belongs to its checkout, unless it is to work in that itself."""
    chosen, origin = contract.chosen, Path(contract.root)
    has_work = state.has_undelivered_work and state.run.contract.origin == contract.root
    # A launcher may see nothing but the checkout.
    if not contract.in_git or chosen.in_checkout or (chosen.wrap and not contract.lanes):
        return structs.replace(contract, drops_work=has_work)
    path, branches = place(origin, "own.tree"), Repository(origin).branches
    if path.is_relative_to(origin):
        remedy = "Set LOOPBOARD_HOME to a folder outside it, or pass --in-checkout."
        raise BadInput(f"the loop's own tree would be inside the project, in {path.parent}", remedy, file=origin)
    is_given_up = state.held is not None and branches.tip(state.held.branch) is None
    is_elsewhere = state.checkout is not None and state.checkout.branch_name != branches.current()
    moves_plan = source.many_units and all(Path(name).is_relative_to(origin) for name in contract.sources)
    return structs.replace(
        contract,
        checkout=str(origin),
        root=str(path),
        target=str(path / Path(contract.target).relative_to(origin)),
        sources=tuple(str(path / Path(name).relative_to(origin)) if moves_plan else name for name in contract.sources),
        drops_work=has_work
        and (is_given_up or is_elsewhere or (state.run.contract.commits and not contract.commits and not state.held)),
    )


def require_possible(contract: Contract) -> str | None:
    """The branch that a worktree would start from. None if there is to be no worktree."""
    options, repo = contract.options, Repository(Path(contract.root))
    if not contract.chosen.worktree:
        return None
    has_commit = contract.in_git and repo.history.head()
    if not (base := repo.branches.current() if has_commit else None):
        if options.worktree or options.open_pr or options.follow_pr or has_commit:
            cause = "a worktree needs a git repository that is on a branch with a commit"
            raise BadInput(cause, "Commit or check out a branch first, or pass --in-place.", file=repo.root)
    elif options.commit is False:
        raise BadInput("work in a worktree is always committed", "Leave out --no-commit, or add --in-place.")
    return base


def left_behind(contract: Contract, state: LoopState) -> list[str]:
    """The warning for a run in place, when an earlier run's work still waits on its branch."""
    repo, top = Repository(Path(contract.root)), state.branches[-1].name if state.branches else None
    if not (top and contract.in_git and repo.branches.tip(top)):
        return []
    return [f"This run works in place, without the earlier work on {top}. With --worktree it would go on from that."]


def _setup_and_copy(contract: Contract, copy_at: tuple[Path, int] | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What a new worktree runs, and what it is given."""
    chosen, origin = contract.chosen, Path(contract.origin)
    setup = ecosystems.usual_setup(Path(contract.origin_target), origin) if chosen.setup is None else chosen.setup
    return setup, tuple(_to_copy(origin, pattern, *copy_at or (None, None)) for pattern in chosen.copy)


def with_lanes(contract: Contract, home: LoopHome, copy_at: tuple[Path, int] | None) -> Contract:
    """The contract with its lanes. A loop that only looks gets one if it can, since it may be promoted at any time."""
    origin, chosen = Path(contract.origin), contract.chosen
    if not (contract.in_git and Repository(origin).history.head()):
        if chosen.write or not contract.looks_only:
            flag = "--write" if contract.looks_only else "--lanes"
            cause = f"{flag} works in worktrees, which need a git repository with a commit"
            raise BadInput(cause, f"Commit first, or leave out {flag}.", file=origin)
        return contract
    if contract.looks_only and chosen.write and contract.options.worktree is False:
        raise BadInput("a fix always waits in a worktree for your yes", "Leave out --in-place.")
    folder = place(origin, f"{home.name}-lanes").parent
    lockfiles = ecosystems.lockfiles(Path(contract.origin_target), origin)
    lanes = Lanes(str(folder), chosen.lanes or 1, *_setup_and_copy(contract, copy_at), lockfiles)
    if not contract.looks_only:
        alone = "No unit says what it depends on (a wave, [P], a dependency list), so they run one at a time."
        warnings = () if any(unit.independent for unit in contract.plan.units) else (alone,)
        return structs.replace(contract, lanes=lanes, warnings=contract.warnings + warnings)
    source = () if chosen.no_assets else files.inside(origin, *map(Path, contract.sources))  # a fix must not rewrite it
    return structs.replace(contract, lanes=lanes, assets=tuple(dict.fromkeys(contract.assets + source)))


def _is_committed(repo: Repository, contract: Contract) -> bool:
    """Only then can the marks go on the branch."""
    names = files.inside(repo.root, *map(Path, contract.sources))
    changed = any(is_under(name, names) for name in repo.index.uncommitted(untracked=True))
    return repo.index.is_tracked(names) and not changed


def _with_plan_there(contract: Contract, *, read: bool) -> Contract:
    paths = tuple(Path(contract.root, Path(path).relative_to(contract.origin)) for path in contract.sources)
    moved = structs.replace(contract, sources=tuple(map(str, paths)))
    if not (read and contract.keeps_marks and contract.format):
        return moved
    source = sources.read_source(
        contract.options, sources.Located(contract.format, paths), Path(contract.origin_target), contract.plan
    )
    return structs.replace(moved, plan=sources.with_options(source, contract.chosen).plan)


def _with_merged_units(contract: Contract, repo: Repository, base: str) -> Contract:
    merged = repo.history.plan_files(base)
    units = tuple(structs.replace(unit, marked=True) if unit.file in merged else unit for unit in contract.plan.units)
    return structs.replace(contract, plan=structs.replace(contract.plan, units=units))


def _to_copy(origin: Path, pattern: str, file: Path | None, line: int | None) -> str:
    name = os.path.normpath(pattern)
    if os.path.isabs(name) or name.split("/")[0] in ("..", ".", ".git"):
        cause = f"`copy` names {one_line(pattern)}, which is not inside the project"
        raise BadInput(cause, "Name paths from its root.", file=file, line=line)
    return name
