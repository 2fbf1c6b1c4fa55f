"""Committing a unit's work, with the user's hooks. A hook that refuses is a failed check."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from loopboard.core.engine.git import commit_program, outgoing, ownership, subject
from loopboard.core.engine.git.commit_program import Request
from loopboard.core.engine.programs.setup import ProgramSetup, Supervisor
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model.contract import Unit
from loopboard.core.model.facts import CheckResult, Decision, DocsCommit, Snapshot
from loopboard.core.model.paths import is_under
from loopboard.core.model.state import Tick
from loopboard.core.model.text import listing
from loopboard.core.workspace import conflicts, files
from loopboard.core.workspace.history import commit_message
from loopboard.core.workspace.repository import Repository


class Committed(NamedTuple):
    now: Snapshot  # the tree that the hooks left
    commit: str | None = None
    refusal: CheckResult | None = None


async def commit_tick(
    journal: Journal, checkout: Checkout, setup: ProgramSetup, tick: Tick, decision: Decision, marks: list[str]
) -> Committed:
    """A tick makes one commit: called again, after a hook has changed files or after a crash, it amends that."""
    assert decision.commit
    snapshots, repo, contract = checkout.snapshots, checkout.repo, checkout.contract
    unit, branch = contract.plan.unit(tick.unit), None if contract.worktree else journal.run.base.branch_name
    if contract.is_apart:
        checkout.tree.renew_settings()
    if contract.worktree and journal.state.branches and checkout.lane is None:
        branch = journal.state.branches[-1].name
    if branch and tick.seen and tick.seen.after.branch_name != branch:
        _return_to(repo, branch)
        journal.note(f"The worker had left {branch}, so the commit goes back there.", tick.id)
    ticks = ownership.open_ticks(journal.state, tick.unit, journal.run.standings[tick.unit].since)
    touched, earlier = [*journal.state.work.get(tick.unit, ()), *marks], _own_commit(checkout, tick)
    if earlier:  # a hook's `git add` went to the commit's own index, so the real one is behind
        repo.index.unstage(touched)
    paths, log = _to_commit(checkout, touched), f"ticks/{tick.id}/commit"
    if docs := decision.docs_commit:
        paths = {path: edited for path, edited in paths.items() if path not in docs.paths}
    if unresolved := conflicts.with_markers(snapshots, tick.base.tree, touched):
        remark = f"the commit was refused: there are conflict markers in {listing(unresolved)}"
        return Committed(
            snapshots.take(f"{tick.id}-checked"), refusal=CheckResult("git commit", False, log, remark=remark)
        )
    # With no marks of its own, a plan is known to be merged by the commits that name its files.
    trailers = tick.unit, tick.brings or tick.id, "" if contract.keeps_marks else unit.file
    subjects = subject.of_work(checkout, unit, journal.state.ticks[tick.brings or tick.id], decision.commit)
    amends = earlier is not None and earlier == repo.history.head()
    request = Request(paths, [commit_message(each, *trailers) for each in subjects], log, amends)
    request = _without_users_edits(journal, checkout, ticks or [tick], request)
    refusal = await _commit(checkout, setup, request)
    now = snapshots.take(f"{tick.id}-checked")
    if refusal:
        return Committed(now, refusal=refusal)
    # The user may have committed on top already.
    made = (
        (repo.history.commit_of_tick(tick.brings or tick.id, tick.before.head) or now.head)
        if request.paths
        else earlier
    )
    if made is None and tick.builds and any(now.head in each.seen.commits for each in ticks if each.seen):
        made = now.head  # the worker committed all of it
    return Committed(now, made)


async def commit_docs(
    journal: Journal, checkout: Checkout, setup: ProgramSetup, tick: Tick, docs: DocsCommit
) -> CheckResult | None:
    """After the tick's own commit. Returns a hook's refusal; one that only formats the files gets a second try."""
    unit = checkout.contract.plan.unit(tick.unit)
    messages = [commit_message(each, unit.id, "", "") for each in subject.of_work(checkout, unit, tick, docs.subject)]
    ticks = ownership.open_ticks(journal.state, unit.id, journal.run.standings[unit.id].since) or [tick]
    refusal = None
    for _ in range(2):
        request = Request(_to_commit(checkout, docs.paths), messages, f"ticks/{tick.id}/commit")
        if not (refusal := await _commit(checkout, setup, _without_users_edits(journal, checkout, ticks, request))):
            break
    checkout.snapshots.take(f"{tick.id}-checked")
    return refusal


def withdraw(checkout: Checkout, tick: Tick) -> bool:
    """Take off the commit of a tick that was stopped, or failed once a hook had changed its files. The files stay."""
    repo, made = checkout.repo, None if tick.commit else _own_commit(checkout, tick)
    if made is None or made != repo.history.head() or not repo.history.count(made, None, unpushed=True):
        return False
    parent = repo.history.parent_of(made)
    repo.branches.move_head(parent, made, "undo")
    repo.index.unstage(checkout.snapshots.changes(repo.history.tree_of(parent), made))
    return True


def _return_to(repo: Repository, branch: str) -> None:
    """Go back to a branch that a worker left. The files stay as they are, and so do its commits if they follow on."""
    tip, head = repo.branches.tip(branch), repo.history.head()
    if tip and head and not repo.history.count(tip, head):
        repo.branches.move(branch, head, tip, "return")
    repo.branches.point_head(branch)
    if repo.history.head() != head:
        repo.index.unstage_all()


def _own_commit(checkout: Checkout, tick: Tick) -> str | None:
    snapshots = checkout.snapshots
    if (
        not checkout.contract.commits
        or (snapshots.last or snapshots.take(f"{tick.id}-checked")).head == tick.before.head
    ):
        return None
    return checkout.repo.history.commit_of_tick(tick.brings or tick.id, tick.before.head)


async def between_ticks(
    journal: Journal, checkout: Checkout, supervisor: Supervisor, paths: Collection[str], unit_id: str, text: str
) -> None:
    """For what the runner itself has changed. No check depends on it, so a refusal of the files is only reported."""
    if not (paths and checkout.contract.commits):
        return
    unit = checkout.contract.plan.by_id.get(unit_id) or Unit(unit_id, unit_id, "", ())
    subjects = subject.of_upkeep(checkout, unit, text)
    wanted, known = _to_commit(checkout, paths), journal.state.checkout
    if known and checkout.contract.delivers:  # it would take the user's uncommitted lines along
        wanted = {path: wanted[path] for path in wanted.keys() - outgoing.users_files(journal, checkout, known, wanted)}
    request = Request(wanted, [commit_message(each, unit_id, "", "") for each in subjects], "commit")
    if refusal := await _commit(checkout, supervisor.setup(checkout, None, bounded=False, wrapped=False), request):
        journal.note(f"`{subjects[0]}` was not committed: {refusal.remark}. See {journal.home.log(refusal.log)}.")


def _to_commit(checkout: Checkout, touched: Iterable[str]) -> dict[str, bool]:
    """As `Index.committable`, less what no commit may hold, and a plan that the user keeps out of git."""
    repo, contract = checkout.repo, checkout.contract
    paths = repo.index.committable(touched)
    for path in checkout.snapshots.unfit([path for path, edited in paths.items() if not edited], "HEAD"):
        del paths[path]
    work = {path: edited for path, edited in paths.items() if not contract.is_bookkeeping(path)}
    if work == paths or (contract.worktree and contract.worktree.copies_plan):
        return work
    plan = files.inside(repo.root, *map(Path, contract.sources))
    plan += files.inside(Path(contract.origin), Path(contract.source)) if contract.source else ()  # if it has moved
    is_tracked = any(edited and is_under(path, plan) for path, edited in paths.items()) or repo.index.is_tracked(plan)
    return paths if is_tracked else work


def _without_users_edits(journal: Journal, checkout: Checkout, ticks: list[Tick], request: Request) -> Request:
    """Where the user has edits of their own in a file that the unit changed too: a tree with the unit's part alone."""
    snapshots, history, last = checkout.snapshots, checkout.repo.history, ticks[-1].checked
    if not (last and request.paths):
        return request
    start = (history.parent_of(last.head) if request.amends and last.head else last.head) or history.tree_of(None)
    touched = {*request.paths, *journal.state.work.get(ticks[-1].unit, ())}  # with an untracked file that has gone
    theirs, shared = ownership.uncommitted(checkout, ticks, structs.replace(last, head=start), touched)
    moved = ownership.moved_with_users_work(checkout, start, theirs, last.tree) if shared else {}
    if not (shared := shared.union(moved).intersection(request.paths)):
        return request
    now = snapshots.take(f"{ticks[-1].id}-checked")
    sources: dict[str, str | bytes] = dict.fromkeys(request.paths, now.tree)
    parts = {
        path: ownership.separated(checkout, start, theirs, now.tree, path, moved.get(path)) for path in sorted(shared)
    }
    sources |= {path: part.work or (now.tree if part.is_whole else start) for path, part in parts.items()}
    if mixed := [path for path, part in parts.items() if not part.is_whole]:
        text = f"Some of the work on {listing(mixed)} is among your own uncommitted lines, so it is not committed."
        journal.note(text, warns=True)
    head = now.head or last.head
    tree = snapshots.overlay(history.tree_of(head), sources, (theirs, now.tree))
    return replace(request, paths={}) if tree == history.tree_of(head) else replace(request, exact=(tree, head or ""))


def _where_a_folder_was_swapped(checkout: Checkout, paths: Collection[str]) -> tuple[str, str] | None:
    """Git cannot commit by name a file or link that has replaced a folder, or the reverse, so it is given the tree."""
    if not any(parent in paths for path in paths for parent in files.parents(path)):
        return None
    now = checkout.snapshots.take("swapped")
    if now.head is None:
        return None
    return checkout.snapshots.overlay(checkout.repo.history.tree_of(now.head), dict.fromkeys(paths, now.tree)), now.head


async def _commit(checkout: Checkout, setup: ProgramSetup, request: Request) -> CheckResult | None:
    """No check reads the plan's own files, so if a hook rewrites only those, they are committed again at once."""
    repo, refusal = checkout.repo, None
    request = replace(request, exact=request.exact or _where_a_folder_was_swapped(checkout, request.paths))
    for _ in range(2):
        if not request.paths:
            break
        given = {path: files.digest(repo.root / path) for path in request.paths}
        refusal = await commit_program.run(checkout, setup, request)
        rewritten = [path for path in given if files.digest(repo.root / path) != given[path]]
        if rewritten or request.exact:
            repo.index.unstage(given)
        if not rewritten or not all(map(checkout.contract.is_bookkeeping, rewritten)):
            break
        if refusal is None:
            request = replace(request, paths=_to_commit(checkout, rewritten), amends=True, exact=None)
        elif request.exact:
            break
    return refusal
