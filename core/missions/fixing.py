"""What a `fix` worker is told."""

from loopboard.core.missions import prompts
from loopboard.core.missions.mission import Briefing
from loopboard.core.model.contract import Check
from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import Job, Role, Standing
from loopboard.core.model.state import LoopState
from loopboard.core.model.text import fenced


def job(state: LoopState, name: str, work: str, checks: tuple[Check, ...], was: Standing, briefing: Briefing) -> Job:
    """`name` is the prompt's, and `work` is what there is to fix."""
    contract, last = state.run.contract, state.ticks.get(was.last or "")
    commands = [fenced(check.command, "sh") for check in checks if check.command]
    history = ""
    if was.failure and last and last.builds:
        red = [result for result in last.results if not result.passed]
        where = "still in the tree" if was.since else "not in the tree"
        history = f"It failed: {was.failure}. Its work is {where}.\n\n{prompts.check_output(red, briefing.output)}"
    elif was.failure and not was.last:
        history = f"It failed: {was.failure}."
    time = f"You have {format_duration(min(contract.budget.tick_timeout, briefing.time_left))}."
    prompt = prompts.render(
        contract,
        name,
        work=work.strip(),
        checks=prompts.section("Checks that must pass", "\n\n".join(commands)),
        history=prompts.section("The last attempt", history),
        notes=prompts.section("From the user", prompts.bullets((*was.answers, *state.notes))),
        rules=prompts.bullets((*prompts.bounds(contract), time)),
    )
    return Job(Role.FIX, prompt)
