"""What a builder in a chain is told. It is slim, and prescribes no solution."""

import re

from loopboard.core.missions import doubts, prompts
from loopboard.core.missions.chain import needs
from loopboard.core.missions.mission import Briefing
from loopboard.core.model.contract import Unit
from loopboard.core.model.durations import format_duration
from loopboard.core.model.state import LoopState, Run
from loopboard.core.model.text import fenced, listing, one_line

_EARLIER = 12


def build(state: LoopState, unit: Unit, briefing: Briefing) -> str:
    run = state.run
    standing, budget = run.standings[unit.id], run.contract.budget
    checks = [
        fenced(check.command, "sh") if check.command else "An independent critic also judges the criteria."
        for check in run.checks_for_building(unit)
    ]
    return prompts.render(
        run.contract,
        "chain-build",
        tick=str(state.last_number + 1),
        loop=run.contract.loop,
        unit=f"{unit.id}: {unit.title}",
        goal="\n\n".join(filter(None, (_without_title(unit), unit.guidance.strip()))),
        criteria=prompts.section("Acceptance criteria", prompts.bullets(unit.criteria))
        + prompts.section("Its story ends here, so these must hold too", prompts.bullets(unit.group_criteria)),
        checks="\n\n".join(checks) or "It has none of its own.",
        history=prompts.section("Finished before this unit", _earlier(run))
        + prompts.section("Earlier units that are not built", needs.not_built(run, unit))
        + (doubts.section(state, unit.id) or prompts.section("The last attempt", _last_attempt(state, unit, briefing))),
        notes=prompts.section("From the user", prompts.bullets((*standing.answers, *state.notes))),
        rules=_rules(run, unit, briefing),
        budget=f"This is attempt {standing.attempts + 1} of {max(budget.max_attempts, standing.attempts + 1)}, "
        f"and you have {format_duration(min(budget.tick_timeout, briefing.time_left))}.",
    )


def _without_title(unit: Unit) -> str:
    """The heading above it has that already."""
    first, _, rest = unit.goal.strip().partition("\n")
    repeats = re.fullmatch(rf"(?:\w+ \S+: )?{re.escape(unit.title)}\.?", first.strip())
    return rest.strip() if repeats else unit.goal.strip()


def _earlier(run: Run) -> str:
    built = [unit for unit in run.contract.plan.units if run.standings[unit.id].is_in_the_tree]
    lines = [f"({len(built) - _EARLIER} more before these)"] if len(built) > _EARLIER else []
    for unit in built[-_EARLIER:]:
        summary = one_line(run.standings[unit.id].summary)
        lines.append(f"{unit.id}: {one_line(unit.title, 100)}" + (f" ({summary})" if summary else ""))
    return prompts.bullets(lines)


def _last_attempt(state: LoopState, unit: Unit, briefing: Briefing) -> str:
    standing = state.run.standings[unit.id]
    tick = state.ticks.get(standing.last or "")
    lines = [f"It failed: {standing.failure}."] if standing.failure else []
    if tick and tick.result:
        said = {"What it did": tick.result.action, "Its change of approach": tick.result.delta}
        lines += [f"{label}: {text}" for label, text in said.items() if text]
    if standing.since or standing.shelf:
        lines.append("Its half-done work is in the tree.")
    red = [result for result in tick.results if not result.passed] if tick and standing.failure else []
    earlier, diff = state.ticks.get(standing.superseded or ""), ""
    if earlier and earlier.seen and not standing.since:
        diff = prompts.undone_work(briefing.patch(earlier.base.tree, earlier.seen.after.tree))
    return f"{prompts.bullets(lines)}\n\n{prompts.check_output(red, briefing.output)}\n\n{diff}"


def _rules(run: Run, unit: Unit, briefing: Briefing) -> str:
    """Those of this unit alone come last."""
    rules = [*doubts.RULES, *prompts.bounds(run.contract)]
    if plan := listing(run.contract.sources, 3):
        rules.append(f"The plan is {plan}. Do not edit it or mark anything done: the loop does that.")
    if unit.screen and briefing.has_file(unit.screen):
        rules.append(f"Build the screen as its mock-up shows it, and leave that file as it is: {unit.screen}")
    if unit.scope:
        rules.append(f"The plan expects changes in: {listing(unit.scope, 40)}")
    if unit.forbidden:
        rules.append(f"A change to any of these fails the attempt: {listing(unit.forbidden, 40)}")
    return prompts.bullets(rules)
