"""Taking a loop's locks, and then starting a run or taking up the one that is unfinished."""

import hashlib
import os
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct, structs

from loopboard.core.engine import casting, checks, prepare, recovery, sources, worktrees
from loopboard.core.engine.context import Context
from loopboard.core.formats.settings import Settings
from loopboard.core.missions import MISSIONS
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Contract, Limits, Options
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Ending, RunStatus
from loopboard.core.store import lock
from loopboard.core.store.home import LoopHome, Project, find_project
from loopboard.core.store.ledger import Ledger, Listener
from loopboard.core.store.loop import Loop
from loopboard.core.workspace import commits
from loopboard.core.workspace.git import Git


class Start(Struct, frozen=True):
    """What a runner is asked to do."""

    options: Options = Options()
    fresh: bool = False
    wait: bool = True
    home: str | None = None  # take up this loop's unfinished run as it stands, whatever the options


def open_run(start: Start, locks: ExitStack, listener: Listener | None) -> Context:
    home = LoopHome(Path(start.home)) if start.home else unfinished_home(start.options)
    contract = None
    if home is None:
        contract, home = _draft(start.options)
    ledger, torn = open_ledger(home, locks)
    earlier = Context(home, ledger, listener) if ledger.state.unfinished else None
    if earlier and not start.fresh:
        context = _resume(earlier, None if start.home else start.options, locks)
    elif start.home:
        raise BadInput(f"the last run of {home.name} has ended", "Start a new one with `loopboard run`.")
    else:
        context = _begin(home, ledger, contract, start, locks, listener)
    if torn:
        context.note(f"The ledger's last line was torn. It was set aside in {torn}.")
    return context


def open_ledger(home: LoopHome, locks: ExitStack) -> tuple[Ledger, Path | None]:
    try:
        home.create()
        held = lock.acquire(home.lock)
    except OSError as error:
        remedy = "loopboard keeps its state there. Make it writable."
        raise BadInput(f"cannot write here: {error.strerror}", remedy, file=home.path) from None
    if held is None:
        loop = Loop(home)
        pid = f" (pid {loop.pid}) in {loop.run.contract.target}" if loop.state.runs and loop.pid else ""
        remedy = (
            f"Watch it with `loopboard`, or stop it with `loopboard abort {home.name}`. Another tree needs a --name."
        )
        raise BadInput(f"the loop {home.name} is already running{pid}", remedy)
    locks.callback(os.close, held)
    ledger = Ledger(home.ledger)
    return ledger, ledger.repair()


def unfinished_home(options: Options) -> LoopHome | None:
    """Found without reading the source or the assets, which a worker may have wrecked before the crash."""
    starts = [Path(path).resolve() for path in (options.target, *options.paths[:1], os.curdir) if path]
    homes = [home for project in dict.fromkeys(map(find_project, starts)) for home in project.homes()]
    for home in (home for home in homes if options.name in (None, home.name)):
        run = Loop(home).state.unfinished
        if run and (options.name or not run.contract.options.name) and _difference(run.contract, options) is None:
            return home
    return None


def _draft(options: Options) -> tuple[Contract, LoopHome]:
    draft = prepare.draft(options)
    contract = draft.contract
    if contract.agent is None and not all(unit.marked for unit in contract.plan.units):
        raise casting.none_installed()
    checks.require_valid_shell(contract)
    if contract.commits:
        commits.require_identity(Git(Path(contract.origin)))
    return contract, draft.home


def _begin(
    home: LoopHome, ledger: Ledger, contract: Contract | None, start: Start, locks: ExitStack, listener: Listener | None
) -> Context:
    unfinished = Context(home, ledger, None) if ledger.state.unfinished else None
    root = ledger.state.run.contract.root if unfinished or contract is None else contract.root
    notes = _own_tree(home, root, locks)
    if unfinished:
        notes += recovery.make_safe(unfinished)
    if contract is None or unfinished or notes:  # only now are the assets and the marks as they should be
        contract, _ = _draft(start.options)
        if contract.root != root:
            notes += _own_tree(home, contract.root, locks)
    if unfinished:
        recovery.abandon(unfinished, Ending(RunStatus.ABORTED, "a new run was started with --fresh"))
    declined = ledger.state.run.declined_plan if ledger.state.runs else None
    if declined and declined.terms == contract.plan.terms:
        cause = (
            "its goal or checks changed during the last run, perhaps by a worker's hand, and you have not approved that"
        )
        if not start.fresh:
            remedy = "Look at the file. Put it back, or take it as it is with --fresh."
            raise BadInput(cause, remedy, file=contract.source)
        notes.append(f"This run takes {contract.source} as it now is, although {cause}.")
    if contract.worktree:
        worktrees.enter(contract, home, ledger.state)
        contract, _ = _draft(start.options)  # its plan may have come back with a branch
    context = Context(home, ledger, listener, new=contract)
    standings = MISSIONS[contract.mission].opening(ledger.state, contract)
    baseline, base = context.assets.capture(contract.assets), context.snapshots.take("start")
    run_id = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
    context.append(ev.RunStarted(ev.FORMAT, run_id, contract, base, baseline, os.getpid(), standings))
    for note in notes:
        context.note(note)
    return context


def _resume(context: Context, options: Options | None, locks: ExitStack) -> Context:
    contract = context.contract
    if recovery.has_moved(context):
        cause = (
            f"the unfinished run of {contract.loop} began in {contract.root}, and the project has been moved or copied"
        )
        raise BadInput(cause, "Resume it there, or start anew here with `loopboard run` and --fresh.")
    if options and (difference := _difference(contract, options) or _changed_check(contract, options)):
        remedy = "Run the first command again to resume it, add --fresh to start anew, or pick another --name."
        raise BadInput(f"the loop {contract.loop} has an unfinished run with {difference}", remedy)
    if not os.path.isdir(contract.target):
        raise BadInput("the unfinished run's target is gone", "Start anew with --fresh.", file=contract.target)
    amended = _amended(contract, options) if options else contract
    _own_tree(context.home, contract.root, locks)
    context.append(ev.RunResumed(os.getpid()))
    if amended != contract:
        what = [name for name in ("agent", "crew", "budget") if getattr(amended, name) != getattr(contract, name)]
        context.append(ev.ContractAmended(amended, f"flags changed its {' and '.join(what) or 'options'}"))
        if context.run.wait and "crew" in what:
            context.append(ev.WaitEnded())
    recovery.recover(context)
    return context


def _difference(contract: Contract, options: Options) -> str | None:
    """Why these options are not about this run at all."""
    was = contract.options
    if was.goal != options.goal:
        return "another goal or source"
    if was.paths != options.paths:  # perhaps it is the same source, spelt another way
        try:
            located, earlier = sources.locate(options), sources.locate(was)
        except BadInput:
            return "another source"
        if located != earlier:
            return "another source"
    target = Path(options.target or os.curdir).resolve()
    named = options.target or not (options.paths or contract.chosen.target)
    return "another target" if named and str(target) != contract.origin_target else None


def _changed_check(contract: Contract, now: Options) -> str | None:
    was = contract.chosen
    if now.verify and now.verify != was.verify:
        return "a different check"
    if (now.assets or now.no_assets) and (set(now.assets), now.no_assets) != (set(was.assets), was.no_assets):
        return "different assets"
    for name in ("commit", "worktree", "critic", "optional", "merge"):
        if getattr(now, name) is not None and (getattr(now, name) or None) != (getattr(was, name) or None):
            return f"another choice of --{name}"
    return None


def _amended(contract: Contract, now: Options) -> Contract:
    was = contract.options
    # Only a flag that differs from last time counts, or the same command would take back what `extend` gave.
    changed = {name: value for name, value in now.limits.stated().items() if value != getattr(was.limits, name)}
    about_agents = ("agent", "agent_cmd", "model", "retry_model", "withhold_key", "hold")
    flags = Options(**{name: getattr(now, name) for name in about_agents}, limits=structs.replace(Limits(), **changed))
    earlier = contract.chosen
    if contract.agent and not (earlier.agent or earlier.agent_cmd):  # it was found; one installed since is not it
        earlier = structs.replace(earlier, agent=contract.agent.name)
    budget = contract.budget.under(flags.limits)
    amended = structs.replace(contract, options=flags.over(was), chosen=flags.over(earlier), budget=budget)
    if amended.options == was:
        return contract
    return casting.cast(amended, Settings())


def _own_tree(home: LoopHome, root: str, locks: ExitStack) -> list[str]:
    """One writing loop a tree. Returns what there is to say about interrupted loops that shared it."""
    held = lock.acquire(home.path.parent / f".tree-{hashlib.sha256(root.encode()).hexdigest()[:12]}.lock")
    if held is not None:
        locks.callback(os.close, held)
    others = [Loop(other) for other in Project(Path(root), home.path.parent).homes() if other != home]
    sharing = [loop for loop in others if loop.state.unfinished and _overlap(root, loop.run.contract.root)]
    if (live := [loop.name for loop in sharing if loop.alive]) or held is None:
        raise BadInput(
            f"{f'the loop {live[0]}' if live else 'another loop'} is already running in this working tree",
            "Wait for it, abort it, or give this loop a tree of its own with --worktree.",
            file=root,
        )
    notes = []
    for loop in sharing:
        if any(tick.seen is None or tick.set_aside for tick in loop.run.live.values()):
            with ExitStack() as theirs, suppress(BadInput):
                notes += recovery.make_safe(Context(loop.home, open_ledger(loop.home, theirs)[0], None))
    return notes


def _overlap(one: str, other: str) -> bool:
    """Does one tree hold the other? A linked worktree is a tree of its own, wherever it lies."""
    outer, inner = sorted((Path(one), Path(other)), key=lambda path: len(path.parts))
    return outer == inner or (outer in inner.parents and not (inner / ".git").exists())
