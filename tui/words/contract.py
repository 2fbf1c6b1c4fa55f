"""A contract as labelled rows."""

from loopboard.core.model import crew
from loopboard.core.model.contract import Budget, Check, Contract, Lineup, Worktree
from loopboard.core.model.durations import format_duration
from loopboard.core.model.text import count, listing, money, one_line
from loopboard.tui.words import own_checks


def contract_rows(contract: Contract) -> list[tuple[str, str]]:
    is_plan = contract.plan.is_chain
    rows = [("loop", f"{contract.loop} ({contract.mission})"), *_INTENT.get(contract.mission, _plan)(contract)]
    rows += own_checks.rows(contract)
    rows.append(
        (
            "protects",
            listing(contract.assets, 12) or ("none; tests that exist are guarded by a gate" if is_plan else "none"),
        )
    )
    when = "" if contract.chosen.setup else ", unless a copy of your installed packages will do"
    if worktree := contract.worktree:
        rows.append(("target", f"{contract.target}, a worktree; {_end_in_a_worktree(contract, worktree)}"))
        rows += [("setup", command + when) for command in worktree.setup]
        if worktree.copy:
            rows.append(("copy", listing(worktree.copy, 12)))
    elif contract.mission == "plan":
        chosen = contract.chosen
        when = "not built" if chosen.no_build else "built unasked" if chosen.yes else "built once you approve it"
        pushes = ", and a draft pull request is opened" if chosen.open_pr else ""
        rows.append(("target", f"{contract.target}; the planner only reads, and its plan is {when}{pushes}"))
    elif contract.looks_only:
        fixes = contract.lanes and contract.chosen.write
        how = (
            "each fix is made in a worktree, and waits at a merge gate"
            if fixes
            else "it only reports, and changes nothing"
        )
        rows.append(("target", f"{contract.target}; {how}"))
        rows += [("setup", command) for command in (contract.lanes.setup if contract.lanes and fixes else ())]
    else:
        commits = "commits on a pass" if contract.commits else "no commits"
        rows.append(("target", f"{contract.origin_target}, in place, {commits}"))
        rows.append(
            ("works in", f"{contract.root}, the loop's own tree" if contract.delivers else "that folder itself")
        )
        rows += [("setup", command) for command in (contract.chosen.setup or () if contract.delivers else ())]
    given = {
        "owns": listing(contract.owns, 12),
        "prompts": listing(list(contract.prompts), 12),
        "pace": _pace(contract),
        "then": "a challenger tries to break work that passes" if _is_challenged(contract) else "",
    }
    rows += [(label, text) for label, text in (_places(contract) | given).items() if text]
    rows += [("service", s.run + (f", ready when: {s.ready}" if s.ready else "")) for s in contract.chosen.services]
    rows += _crew(contract)
    rows += [
        ("budget", budget_in_words(contract.budget)),
        ("timeouts", _timeouts(contract.budget)),
        ("stops", _stops(contract)),
    ]
    return rows


def _is_challenged(contract: Contract) -> bool:
    return bool(contract.chosen.challenge) and contract.mission not in ("accept", "review")


def _goal(contract: Contract) -> list[tuple[str, str]]:
    unit = contract.plan.units[0]
    rows = [("goal", one_line(unit.goal, 1024))]
    if command := contract.chosen.score_command:
        rows.append(("score", f"{command}  ({'lower' if contract.chosen.minimize else 'higher'} is better)"))
    return rows + [("check", _check(check)) for check in unit.checks]


def _plan(contract: Contract) -> list[tuple[str, str]]:
    units = contract.plan.units
    size = f"{count(len(units), 'unit')}, {sum(unit.marked for unit in units)} marked done"
    rows = [("plan", f"{contract.source} ({contract.format}): {size}")]
    rows += [("check", f"{_check(c)}, for every unit") for c in units[0].checks if c.project_wide or c.critic]
    return rows + (
        [("review", f"at the end: {', '.join(contract.panel.personas)}, and a judge")] if contract.panel else []
    )


def _spec(contract: Contract) -> list[tuple[str, str]]:
    units = contract.plan.units
    judged = sum(bool(contract.chosen.judge_all) or all(check.project_wide for check in unit.checks) for unit in units)
    derived = ", derived" if contract.plan.derived else ""
    size = f"{count(len(units), 'criterion', 'criteria')}{derived}, {judged} for a judge"
    rows = [("spec", f"{contract.source}: {'its criteria are yet to be derived' if units[0].provisional else size}")]
    return rows + [
        ("check", f"{check.label}, for each fix and at the end") for check in units[0].checks if check.project_wide
    ]


def _change(contract: Contract) -> list[tuple[str, str]]:
    panel = contract.panel
    assert panel
    rows = [
        ("change", f"against {panel.against}" + ("" if contract.worktree else ", with what is not committed")),
        ("by", ", ".join(filter(None, (contract.source, *panel.guides))) or "no plan or guide was found"),
        ("review", ", ".join(panel.personas) + (", in turn" if contract.chosen.quick else ", side by side")),
        *(("check", check.label) for check in contract.plan.units[0].checks),
    ]
    targeted = None if contract.looks_only else contract.chosen.targeted
    return rows + ([("check", f"{targeted}, for a fix of one or two files")] if targeted else [])


def _idea(contract: Contract) -> list[tuple[str, str]]:
    return [("idea", one_line(contract.plan.units[0].goal, 1024)), ("plan", f"it will be written to {contract.source}")]


def _end_in_a_worktree(contract: Contract, worktree: Worktree) -> str:
    follows = ", and follows that" if contract.follows_pull_request else ""
    if contract.chosen.open_pr:
        return f"it pushes its branch and opens a draft pull request towards {worktree.base}, without asking{follows}"
    lands = "pull requests towards" if worktree.pull_requests else "a merge into"
    return f"it ends at a gate for {lands} {worktree.base}{follows}"


_INTENT = {"plan": _idea, "until": _goal, "improve": _goal, "accept": _spec, "review": _change}


def _places(contract: Contract) -> dict[str, str]:
    chosen, lanes = contract.chosen, None if contract.looks_only else contract.lanes
    setup = f"; each runs {', '.join(lanes.setup)}" if lanes and lanes.setup else ""
    writable = listing(["their tree", "a scratch folder", "the agent's own files", *chosen.writable], 12)
    return {
        "lanes": f"{lanes.count}, under {lanes.folder}{setup}" if lanes else "",
        "sandbox": f"workers and checks write only to {writable}" if chosen.sandbox else "",
        "wrap": chosen.wrap or "",
        "notify": contract.notifies,
    }


def _pace(contract: Contract) -> str:
    every, on_change = contract.chosen.every, contract.chosen.on_change
    parts = [f"one tick every {format_duration(every)}"] if every else []
    if on_change:
        parts.append("when stuck, it waits for a file to change")
    return "; ".join(parts)


def _crew(contract: Contract) -> list[tuple[str, str]]:
    lineups = contract.crew or ({"": Lineup((contract.agent,))} if contract.agent else {})
    rows = [("agent", f"{work}{': ' if work else ''}{_lineup(lineup)}") for work, lineup in lineups.items()]
    agents = list(reversed(crew.everyone(contract).values()))
    for agent in agents:
        who = f"{agent.name}: " if len(agents) > 1 else ""
        rows += [(label, who + text) for label, text in (("may", agent.permissions), ("bills", agent.billing)) if text]
    if contract.chosen.allow_tool:
        rows.append(("allows", f"{listing(contract.chosen.allow_tool, 20)}, to builders"))
    held = listing(["git push", "gh pr merge", *contract.chosen.hold, "publishing", "deploying"], 20)
    rows = [*(rows or [("agent", "none is installed")]), ("holds", f"{held} and the like, until you approve")]
    if freed := contract.chosen.no_hold:
        rows.append(("frees", f"{listing(freed, 20)}; never git push or gh pr merge"))
    return rows


def _lineup(lineup: Lineup) -> str:
    names = [
        (agent.name if agent.declared else agent.command or agent.name)
        + (f", model {agent.model}" if agent.model else "")
        for agent in lineup.agents
    ]
    if lineup.retry_models and names:
        names[0] += f" (later attempts: {', '.join(lineup.retry_models)})"
    return "; at a limit, ".join(names) or "none is installed"


def _check(check: Check) -> str:
    text = check.label
    if check.critic and check.critic.n > 1:
        text += f" ({check.critic.n} critics, {check.critic.consensus} must pass it)"
    if score := check.score:
        text += (
            f"  (score: {score.pattern or score.command}, {'lower' if score.lower_is_better else 'higher'} is better)"
        )
    return text


def budget_in_words(budget: Budget) -> str:
    parts = [count(budget.max_ticks, "tick")]
    if budget.max_elapsed:
        parts.append(f"{format_duration(budget.max_elapsed)} from the start")
    if budget.max_elapsed is None or budget.max_duration < budget.max_elapsed:
        parts.append(f"{format_duration(budget.max_duration)} of work")
    parts.append(money(budget.max_cost) + ("" if budget.cost_is_capped else " where cost is reported"))
    if budget.max_tick_cost:
        parts.append(f"{money(budget.max_tick_cost)} a tick")
    if budget.max_files:
        parts.append(f"{count(budget.max_files, 'file')} changed")
    return ", ".join(parts)


def _timeouts(budget: Budget) -> str:
    worker, idle, check = map(format_duration, (budget.tick_timeout, budget.idle_timeout, budget.check_timeout))
    return f"{worker} a worker, {idle} if it is idle, {check} a check"


def _stops(contract: Contract) -> str:
    stop, check_in = contract.stop, contract.budget.check_in
    parts = ["when the checks pass" + (f" {stop.green_runs} ticks in a row" if stop.green_runs > 1 else "")]
    if contract.mission == "plan":
        return (
            "when the plan is " + ("written" if contract.chosen.no_build else "built") + ", or after three invalid ones"
        )
    if contract.mission == "accept":
        parts = [
            "when every criterion " + ("is proven; each gets two fixes" if contract.chosen.write else "has been judged")
        ]
    elif contract.mission == "review":
        parts = ["after one review" if contract.looks_only else "after two clean reviews in a row, or eight cycles"]
    elif contract.keeps_only_gains:
        parts = [f"after {count(contract.chosen.most_misses, 'tick')} in a row without a gain"]
    elif contract.plan.is_chain:
        parts = [f"when every unit has passed; one is blocked after {count(contract.budget.max_attempts, 'attempt')}"]
    if stop.stagnation:
        parts.append(f"after {count(stop.stagnation, 'tick')} without progress")
    if check_in:
        parts.append(f"to ask you every {count(check_in, 'tick')}")
    return ", or ".join(parts)


def about_your_edits(contract: Contract) -> str:
    if contract.is_apart or contract.looks_only:
        return ""
    return "The loop works in this folder itself. Whatever changes here while a worker runs counts as the worker's."
