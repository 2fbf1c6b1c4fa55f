"""What a builder in an `improve` loop is told: the score to beat, and what has been tried."""

from itertools import islice

from loopboard.core.missions import prompts, until_prompt
from loopboard.core.missions.mission import Briefing
from loopboard.core.model import measuring
from loopboard.core.model.facts import Outcome
from loopboard.core.model.state import LoopState, Tick
from loopboard.core.model.text import count, fenced, figure, listing, one_line

_MOST_TRIES = 40
_SHOWN = 3000  # bytes of the command's output


def build(state: LoopState, briefing: Briefing) -> str:
    run = state.run
    unit, rule = run.contract.plan.units[0], run.contract.score
    assert rule and rule.command
    left = run.contract.chosen.most_misses - run.standings[unit.id].stagnant
    rules = ["Do not commit, push, merge or open pull requests.", *prompts.bounds(run.contract, has_a_way_out=False)]
    return prompts.render(
        run.contract,
        "improve-build",
        tick=str(state.last_number + 1),
        loop=run.contract.loop,
        goal=unit.goal.strip(),
        direction="Lower" if rule.lower_is_better else "Higher",
        command=fenced(rule.command, "sh"),
        checks=until_prompt.checks(run.checks_of(unit)) or "There are none, so take care yourself.",
        best=_best(state, briefing),
        history=_tries(state) + _red_checks(state, briefing),
        notes=prompts.section("Notes from the user", prompts.bullets(state.notes)),
        rules=prompts.bullets(rules),
        budget=f"{until_prompt.budget(run, briefing)}. The run ends after {count(left, 'more tick')} without a gain",
    )


def _best(state: LoopState, briefing: Briefing) -> str:
    standing = state.run.standings[state.run.contract.plan.units[0].id]
    assert standing.best is not None and standing.first is not None and standing.best_tick
    text = f"The files that you start from have the best score so far, {figure(standing.best)}."
    if standing.first != standing.best:
        text += f" The run began at {figure(standing.first)}."
    if standing.readings and not min(standing.readings) <= standing.best <= max(standing.readings):
        text += " Scores are scaled to the machine's speed at that time, so your own readings will differ."
    if measuring.varies(standing.readings):
        low, high = figure(min(standing.readings)), figure(max(standing.readings))
        text += f" Single runs gave from {low} to {high}, so a gain smaller than that spread will not count."
    measured = state.ticks[standing.best_tick].measured
    if said := briefing.output(measured.log, _SHOWN).strip() if measured and measured.log else "":
        text += f" The command printed:\n\n{fenced(said)}"
    return text


def _tries(state: LoopState) -> str:
    """Of earlier runs too, whose dead ends are still dead."""
    judged = (Outcome.PASSED, Outcome.FAILED, Outcome.UNDONE)
    ticks = (tick for tick in reversed(state.ticks.values()) if tick.number and tick.outcome in judged)
    tries = [_try(tick) for tick in islice(ticks, _MOST_TRIES)]
    return prompts.section("What has been tried", prompts.bullets(reversed(tries)))


def _try(tick: Tick) -> str:
    result = tick.result
    did = one_line(result.action, 400).rstrip(".") if result and result.action else ""
    if not did:
        did = f"changed {listing(tick.seen.paths)}" if tick.seen and tick.seen.paths else "no account"
    if tick.outcome is Outcome.PASSED:
        end = "Kept" + ("" if tick.score is None else f", with a score of {figure(tick.score)}")
    else:
        is_unsaid = tick.measured is not None and tick.measured.is_gain and tick.score is not None
        scored = f" with a score of {figure(tick.score or 0.0)}" if is_unsaid else ""
        end = f"Undone{scored}, because {one_line(tick.failure, 500)}"
    more = f" It changed protected files, which were put back: {listing(tick.tampered)}." if tick.tampered else ""
    more += f" Its advice: {one_line(result.delta, 400)}" if result and result.delta else ""
    return f"Tick {tick.number}: {did}. {end}.{more}"


def _red_checks(state: LoopState, briefing: Briefing) -> str:
    last = next((tick for tick in reversed(state.run.ticks) if tick.checks), None)
    used = {check.label for check in state.run.checks_of(state.run.contract.plan.units[0])}
    results = last.results if last else []
    red = [each for each in results if each.is_red and last and (last.builds or each.label in used)]
    title = "What the checks said of the last try" if last and last.builds else "These checks are red, and must pass"
    return prompts.section(title, prompts.check_output(red, briefing.output))
