"""A builder that failed because its agent denied it a tool. Another attempt would be denied the same."""

import re

from loopboard.core.engine.programs import workers
from loopboard.core.engine.run.environment import EnvironmentProblem
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model.facts import Claim, WorkerEnd
from loopboard.core.model.state import Tick
from loopboard.core.model.text import listing, one_line

_BLAMES = r"permission|\bdenied\b|not (?:allowed|permitted|granted)|\bapproval\b"


def problem(journal: Journal, tick: Tick) -> EnvironmentProblem | None:
    """Of a tick that did not pass. A worker that got round a denial and then failed has simply failed."""
    result = tick.result
    if not (tick.builder and tick.seen and result and result.allowable and result.end is WorkerEnd.FINISHED):
        return None
    gave_up = result.claim in (Claim.VALIDATION_BLOCKED, Claim.IMPLEMENTATION_ESCALATE)
    did_nothing = not tick.seen.changed and result.claim not in (Claim.SPEC_GAP_FOUND, Claim.NEEDS)
    said = workers.final_message(journal, tick.builder)
    if not (gave_up or did_nothing or re.search(_BLAMES, said, re.I)):
        return None
    cause = f"The worker was denied {listing(result.allowable)}, and could not finish."
    cause += f' It said: "{one_line(said, 300)}".' if said.strip() else ""
    if wanted := [tool for tool in result.allowable if tool not in journal.run.contract.chosen.allow_tool]:
        flags = " ".join(f"--allow-tool {tool}" for tool in wanted)
        remedy = f"Add `allow-tool: [{', '.join(wanted)}]` to loopboard.yaml, or run again with {flags}. Then approve."
    else:
        remedy = "--allow-tool names it already, so look for a rule or a hook in the agent's settings that denies it."
    return EnvironmentProblem(cause, remedy)
