"""What a builder in an `until` loop is told: the goal, how the last tick went, and the budget that is left."""

from collections.abc import Iterable

from loopboard.core.missions import doubts, prompts
from loopboard.core.missions.mission import Briefing
from loopboard.core.model import scores
from loopboard.core.model.contract import Check
from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import CheckResult, Outcome
from loopboard.core.model.state import LoopState, Run
from loopboard.core.model.text import count, fenced, figure, listing, money


def build(state: LoopState, briefing: Briefing) -> str:
    run = state.run
    unit = run.contract.plan.units[0]
    return prompts.render(
        run.contract,
        "until-build",
        tick=str(state.last_number + 1),
        loop=run.contract.loop,
        goal=unit.goal.strip(),
        guidance=prompts.section("Guidance", unit.guidance) + prompts.section("Playbook", briefing.playbook()),
        checks=checks(unit.checks),
        history=doubts.section(state, unit.id)
        or _rejected(state, briefing)
        or _best_score(run)
        + prompts.section("The last tick", _last_tick(run))
        + prompts.section("What the checks said last", prompts.check_output(_last_results(run), briefing.output)),
        notes=prompts.section("Notes from the user", prompts.bullets(state.notes)),
        rules=_rules(run),
        budget=budget(run, briefing),
    )


def checks(listed: Iterable[Check]) -> str:
    critic = "An independent critic also reads your change."
    return "\n\n".join(dict.fromkeys(fenced(each.command, "sh") if each.command else critic for each in listed))


def _best_score(run: Run) -> str:
    found = scores.progress(run)
    if found is None or found.best is None:
        return ""
    whose = f"from tick {found.tick}" if found.by_worker else "from before any work"
    better = "Lower" if found.lower_is_better else "Higher"
    text = f"The best score so far is {figure(found.best)}, {whose}. {better} is better."
    return prompts.section("The score", f"{text} If the run stops early, the files go back to those that scored best.")


def _rejected(state: LoopState, briefing: Briefing) -> str:
    standing = state.run.standings[state.run.contract.plan.units[0].id]
    tick = state.ticks.get(standing.superseded or "")
    if not (tick and tick.seen) or standing.since:
        return ""
    diff = prompts.undone_work(briefing.patch(tick.base.tree, tick.seen.after.tree))
    return prompts.section("The last attempt", f"It was undone: {standing.failure}.\n\n{diff}")


def _last_results(run: Run) -> list[CheckResult]:
    judged = (Outcome.PASSED, Outcome.FAILED, Outcome.SUSPICIOUS)
    return next((tick.results for tick in reversed(run.ticks) if tick.outcome in judged), [])


def _last_tick(run: Run) -> str:
    tick = next((tick for tick in reversed(run.ticks) if tick.is_iteration), None)
    if tick is None or tick.result is None:
        before = run.ticks[-1].evidence if run.ticks else None
        return f"The checks are green already, but {before.failure}." if before and before.failure else ""
    lines = []
    if tick.result.action:
        lines.append(f"What it did: {tick.result.action}")
    if tick.result.delta:
        lines.append(f"Its change of approach: {tick.result.delta}")
    if tick.tampered:
        lines.append(f"It changed protected files, which were put back: {listing(tick.tampered)}")
    if tick.undone:
        lines.append(f"Its work was undone, because {tick.undone.reason}.")
    if tick.evidence and tick.evidence.failure:
        lines.append(f"The checks exited 0, but it did not pass: {tick.evidence.failure}.")
    if tick.outcome is Outcome.CUT:
        lines.append("It was interrupted. Its files are still here, and have not been checked.")
    if greens := run.standings[tick.unit].greens:
        needed = run.contract.stop.green_runs
        lines.append(f"It passed, which makes {greens} of the {needed} passes in a row that are needed.")
    return prompts.bullets(lines)


def _rules(run: Run) -> str:
    contract = run.contract
    rules = [*doubts.RULES, "Do not commit, push, merge or open pull requests.", *prompts.bounds(contract)]
    if contract.source:
        rules.append(f"Do not edit {contract.source}.")
    if contract.plan.playbook:
        rules.append(f"Read what applies in this loop's playbook, and do not change it: {contract.plan.playbook}/")
    if contract.plan.skills:
        rules.append(f"Use these skills where they apply: {listing(contract.plan.skills, 50)}")
    return prompts.bullets(rules)


def budget(run: Run, briefing: Briefing) -> str:
    limits = run.contract.budget
    parts = [
        f"{count(limits.max_ticks - run.iterations, 'tick')} with this one",
        f"{format_duration(min(limits.tick_timeout, briefing.time_left))} for this tick",
        f"{format_duration(briefing.time_left)} in all",
    ]
    if run.cost is not None or limits.cost_is_capped:
        parts.append(money(max(0.0, limits.max_cost - (run.cost or 0.0))))
    return ", ".join(parts)
