"""The exchange between the loop's tree and the user's checkout, with the checks that it may need."""

from collections import ChainMap

from loopboard.core.engine.git import commit_program, deliver, exchange, ignored_work, outgoing, prepare
from loopboard.core.engine.git.outgoing import Terms
from loopboard.core.engine.plan import users_plan
from loopboard.core.engine.run.environment import NotDone
from loopboard.core.engine.steps.context import Context
from loopboard.core.engine.verify import merged_result
from loopboard.core.model.facts import GateKind, Outcome, Snapshot
from loopboard.core.proof.trial import Files

_TRIES = 5  # while the user keeps saving or committing
_MOST_TRIED = 10  # changes that are each tried alone; more are all needed or none


async def if_due(context: Context) -> None:
    """Not while nothing happens, since it looks at every file. Nor once the user has been asked about the work."""
    journal, run, checkout = context.journal, context.run, context.checkouts.main
    is_asking = any(gate.kind is GateKind.MERGE for gate in run.gates.values()) and context.state.held
    if is_asking or run.merge_outcome or not exchange.applies(journal, checkout):
        return
    if _moment(context) != checkout.exchanged_at:
        await now(context, Terms(is_as_left=context.state.tick_turn == context.state.turns))
        count_as_done(context)


def count_as_done(context: Context) -> None:
    context.checkouts.main.exchanged_at = _moment(context)


def _moment(context: Context) -> object:
    return context.state.turns, users_plan.signature(context.contract)


async def now(context: Context, terms: Terms | None = None) -> str:
    """Returns why the finished work could not be delivered, if it could not."""
    journal, checkout, terms = context.journal, context.checkouts.main, terms or Terms()
    if not exchange.applies(journal, checkout):
        return ""
    prepare.bring_into_line(journal, checkout)
    terms.needed, why = await _needed(context), NotDone("your branch keeps moving.")
    for _ in range(_TRIES):
        try:
            exchange.carry_out(journal, checkout, context.plan_cache, terms)
            return ""
        except exchange.Unchecked as merged:
            red = await merged_result.why_red(journal, checkout, context.supervisor, context.services, merged.tree, {})
            if red:
                terms.red[merged.tree], why = red, NotDone(f"your branch has moved, and on the merged result {red}")
            else:
                terms.green.add(merged.head)
        except deliver.Locked as locked:
            why = locked
            await commit_program.wait_for_lock(locked.repo, context.supervisor.setup(checkout, None, bounded=False))
        except deliver.Overtaken as overtaken:
            why = overtaken
        except NotDone as failure:
            why = failure
            break
        terms.is_as_left = False
    exchange.hold(journal, checkout, why, terms)
    return str(why)


async def _needed(context: Context) -> list[str]:
    """A run that makes no commits delivers whatever its checks need, even if that changes what the user had."""
    checkout, known = context.checkouts.main, context.state.checkout
    tick = next((tick for tick in reversed(context.run.ticks) if tick.lane is None), None)
    if context.contract.commits or not (known and tick and tick.outcome is Outcome.PASSED and context.run.iterations):
        return []
    if checkout.needed[0] != tick.id:
        checkout.needed = tick.id, await _find_needed(context, known)
    return checkout.needed[1]


async def _find_needed(context: Context, known: Snapshot) -> list[str]:
    journal, checkout = context.journal, context.checkouts.main
    ours = checkout.snapshots.take(None)
    taken = outgoing.of(journal, checkout, known, ours, Terms()).taken
    groups: list[Files] = [{path: known.tree} for path in taken]
    groups += ignored_work.in_doubt(journal, checkout)

    async def is_red_with(theirs: Files) -> bool:
        return bool(
            await merged_result.why_red(journal, checkout, context.supervisor, context.services, ours.tree, theirs)
        )

    everything = dict(ChainMap(*map(dict, groups)))
    if not (groups and await is_red_with(everything)):
        return []
    alone = [group for group in groups if await is_red_with(group)] if 1 < len(groups) <= _MOST_TRIED else []
    return [path for group in alone for path in group] or list(everything)
