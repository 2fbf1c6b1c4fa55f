"""Taking a loop's locks, and then starting a run or taking up the one that is unfinished."""

import os
import time
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct, structs

from loopboard.core.engine.contract import crew
from loopboard.core.engine.contract.draft import make_draft, settings_for
from loopboard.core.engine.git import prepare, publish, rewind
from loopboard.core.engine.lifecycle import recovery
from loopboard.core.engine.lifecycle.locks import open_ledger, own_paths, own_tree
from loopboard.core.engine.lifecycle.machine import MACHINE
from loopboard.core.engine.lifecycle.prune import prune
from loopboard.core.engine.plan import reload, sources, story_issues
from loopboard.core.engine.programs import checks, isolation, notifications
from loopboard.core.engine.steps import delivery
from loopboard.core.engine.steps.context import Context, open_context
from loopboard.core.formats.settings import Settings
from loopboard.core.missions import MISSIONS
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Contract
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Ending, RunStatus
from loopboard.core.model.options import Limits, Options, Resume, declared, spelt
from loopboard.core.store.home import LoopHome, find_project, find_repository, has_moved
from loopboard.core.store.ledger import Ledger, Listener
from loopboard.core.store.loop import Loop
from loopboard.core.workspace.repository import Repository


class Start(Struct, frozen=True):
    """What a runner is asked to do."""

    options: Options = Options()
    fresh: bool = False
    wait: bool = True
    home: str | None = None  # take up this loop's unfinished run as it stands, whatever the options


async def open_run(start: Start, locks: ExitStack, listener: Listener | None) -> Context:
    home = LoopHome(Path(start.home)) if start.home else unfinished_home(start.options)
    contract = None
    if home is None:
        contract, home = _draft(start.options)
    ledger, torn = open_ledger(home, locks)
    if ledger.state.rewinding:
        with ExitStack() as for_now:
            context = open_context(MACHINE, home, ledger)
            own_tree(home, ledger.state.run.contract, for_now)
            rewind.finish(context.journal, context.checkout, context.plan_cache)
        contract = contract and _draft(start.options)[0]
    goes_on = ledger.state.unfinished or (start.home and ledger.state.runs and ledger.state.run.can_resume)
    earlier = open_context(MACHINE, home, ledger, listener) if goes_on else None
    if earlier and not start.fresh:
        context = _resume(earlier, None if start.home else start.options, locks)
    elif start.home:
        raise BadInput(f"the last run of {home.name} has ended", "Start a new one with `loopboard run`.")
    else:
        context = await _begin(home, ledger, contract, start, locks, listener)
    if torn:
        context.journal.note(f"The ledger's last line was torn. It was set aside in {torn}.")
    prune(context.journal, context.checkout)
    return context


def unfinished_home(options: Options) -> LoopHome | None:
    """Found without reading the source or the assets, which a worker may have wrecked before the crash."""
    starts = [Path(os.path.realpath(path)) for path in (options.target, *options.paths[:1], os.curdir) if path]
    homes = [home for project in dict.fromkeys(map(find_project, starts)) for home in project.homes()]
    for home in (home for home in homes if options.name in (None, home.name)):
        run = Loop(home).state.unfinished
        if run and (options.name or not run.contract.options.name) and _difference(run.contract, options) is None:
            return home
    return None


def _draft(options: Options) -> tuple[Contract, LoopHome]:
    draft = make_draft(options)
    contract = draft.contract
    require_usable(contract)
    if contract.chosen.merge == "pr" and contract.chosen.worktree and contract.in_git:
        publish.require_github(contract)
    return contract, draft.home


def require_usable(contract: Contract) -> None:
    if not contract.crew and MISSIONS[contract.mission].needs_agent(contract):
        raise crew.none_installed()
    checks.require_valid_shell(contract)
    isolation.require(contract)
    will_build = contract.options.idea is not None and contract.in_git and not contract.chosen.no_build
    if contract.commits or will_build or (contract.lanes and contract.chosen.write):
        Repository(Path(contract.origin)).require_identity()


async def _begin(
    home: LoopHome, ledger: Ledger, contract: Contract | None, start: Start, locks: ExitStack, listener: Listener | None
) -> Context:
    unfinished = open_context(MACHINE, home, ledger) if ledger.state.unfinished else None
    first = ledger.state.run.contract if unfinished or contract is None else contract
    notes = own_tree(home, first, locks)
    if unfinished:
        notes += recovery.make_safe(unfinished)
    if contract is None or unfinished or notes:  # only now are the assets and the marks as they should be
        contract, _ = _draft(start.options)
        if contract.destination != first.destination or first.looks_only:
            notes += own_tree(home, contract, locks)
    if unfinished:
        await recovery.abandon(unfinished, Ending(RunStatus.ABORTED, "a new run was started with --fresh"))
    declined = ledger.state.run.declined_plan if ledger.state.runs else None
    if declined and declined.terms == contract.plan.terms:
        cause = "its goal or checks changed during the last run, perhaps by a worker, and you have not approved that"
        if not start.fresh:
            remedy = "Look at the file. Put it back, or take it as it is with --fresh."
            raise BadInput(cause, remedy, file=contract.source)
        notes.append(f"This run takes {contract.source} as it now is, although {cause}.")
    if start.fresh and contract.delivers and ledger.state.has_undelivered_work:
        contract = structs.replace(contract, drops_work=True)
    if contract.drops_work and (held := ledger.state.held):
        notes.append(f"This run starts from your checkout, without the earlier work on {held.branch}.")
    context = open_context(MACHINE, home, ledger, listener, new=contract)
    is_a_fresh_copy = contract.delivers and not (ledger.state.has_undelivered_work or ledger.state.held)
    known = prepare.for_a_new_run(context.checkout, ledger.state)
    if contract.worktree:
        contract = story_issues.read(_draft(start.options)[0])  # its plan may have come back with a branch
        context = open_context(MACHINE, home, ledger, listener, new=contract)
    standings = MISSIONS[contract.mission].opening(ledger.state, contract)
    protected = context.checkout.users if contract.delivers else context.checkout
    baseline = protected.assets.capture(() if contract.looks_only else contract.protected)
    base = context.checkout.snapshots.latest("start")
    under_way = () if contract.commits or not contract.delivers else tuple(context.checkout.origin.index.half_done())
    notifications.freeze(home, settings_for(start.options).notify)
    run_id = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
    with ExitStack() as turn:
        own_paths(home, contract, turn)
        context.journal.append(
            ev.RunStarted(
                ev.FORMAT, run_id, contract, base, baseline, os.getpid(), standings, start.fresh, known, under_way
            )
        )
    prepare.claim(context.checkout, ledger.state)
    for note in notes:
        context.journal.note(note)
    if is_a_fresh_copy:
        delivery.count_as_done(context)
    return context


def _resume(context: Context, options: Options | None, locks: ExitStack) -> Context:
    contract = context.contract
    if has_moved(context.journal.home, context.contract.origin):
        cause = f"the last run of {contract.loop} began in {contract.origin}, and the project has been moved or copied"
        raise BadInput(cause, "Resume it there, or start over here with `loopboard run` and --fresh.")
    if options and (difference := _difference(contract, options) or _changed_choice(contract.chosen, options)):
        remedy = "Run the first command again to resume it, add --fresh to start over, or pick another --name."
        raise BadInput(f"the loop {contract.loop} has an unfinished run with {difference}", remedy)
    if not os.path.isdir(contract.target if not contract.is_apart else contract.origin):
        raise BadInput("the unfinished run's target is gone", "Start over with --fresh.", file=contract.target)
    amended = _amended(contract, options) if options else contract
    isolation.require(amended)
    own_tree(context.journal.home, contract, locks)
    with ExitStack() as turn:
        own_paths(context.journal.home, contract, turn)
        context.journal.append(ev.RunResumed(os.getpid()))
    if amended != contract:
        what = [
            word
            for name, word in (("crew", "agent"), ("budget", "budget"))
            if getattr(amended, name) != getattr(contract, name)
        ]
        context.journal.append(ev.ContractAmended(amended, f"flags changed its {' and '.join(what) or 'options'}"))
        if context.run.wait and "agent" in what:
            context.journal.append(ev.WaitEnded())
    recovery.recover(context)
    reload.drop_refused_checks(context.journal)
    return context


def _difference(contract: Contract, options: Options) -> str | None:
    """Why these options are not about this run at all."""
    was = contract.options
    if (was.goal, was.format) != (options.goal, options.format):
        return "another goal or source"
    if (was.issue, not was.issue and was.idea) != (options.issue, not options.issue and options.idea):
        return "another idea or issue"
    if was.paths != options.paths:  # perhaps it is the same source, spelt another way
        try:
            located, earlier = sources.locate(options), sources.locate(was)
        except BadInput:
            return "another source"
        if located != earlier:
            return "another source"
    target = Path(os.path.realpath(options.target or os.curdir))
    named = options.target or not (options.paths or options.format or contract.chosen.target)
    if options.format and not (options.paths or named):  # it is about the tree that the user stands in
        return None if (find_repository(target) or target) == Path(contract.origin) else "another target"
    return "another target" if named and str(target) != contract.origin_target else None


def _changed_choice(was: Options, now: Options) -> str | None:
    """What these flags would change, although only --fresh may."""
    if now.verify and now.verify != was.verify:
        return "a different check"
    for name, option in declared().items():
        given, earlier = getattr(now, name), getattr(was, name)
        if option.resume is not Resume.FIXED or given == getattr(Options(), name):
            continue
        is_same = set(given) == set(earlier or ()) if isinstance(given, tuple) else given == earlier
        if not is_same and (given is not False or earlier is not None):  # a switch that was left open was off
            return f"another choice of --{spelt(name)}"
    return None


def _amended(contract: Contract, now: Options) -> Contract:
    was = contract.options
    # Only a flag that differs from last time counts, or the same command would take back what `extend` gave.
    changed = {name: value for name, value in now.limits.stated().items() if value != getattr(was.limits, name)}
    open_ones = {name: getattr(now, name) for name, option in declared().items() if option.resume is Resume.OPEN}
    flags = Options(**open_ones, limits=structs.replace(Limits(), **changed))
    earlier = contract.chosen
    if contract.agent and not (earlier.agent or earlier.agent_command):  # it was found; one installed since is not it
        earlier = structs.replace(earlier, agent=contract.agent.name)
    budget = contract.budget.under(flags.limits)
    amended = structs.replace(contract, options=flags.over(was), chosen=flags.over(earlier), budget=budget)
    if amended.options == was:
        return contract
    return crew.cast(amended, Settings())
