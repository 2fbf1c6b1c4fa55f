"""`--challenge`: once a unit's work is green, a fresh worker tries to write a test that it fails.

A builder then gets one try at those tests, as it does at doubts (`model/second_try.py`). What it leaves red is a doubt.
"""

from textwrap import indent

from msgspec.structs import replace

from loopboard.core.missions import attempts, prompts
from loopboard.core.missions.mission import Briefing
from loopboard.core.model import second_try
from loopboard.core.model.challenge import Challenge
from loopboard.core.model.contract import Unit
from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import Job, Role, Standing, UnitStatus
from loopboard.core.model.proof import Proof
from loopboard.core.model.state import LoopState, Run, Tick
from loopboard.core.model.text import count, fenced
from loopboard.core.model.tick_kind import TickKind

MOST_FILES = 5
SEAT = "challenge"
_PROSE = (".md", ".mdx", ".rst", ".adoc")


def is_due(state: LoopState, tick: Tick) -> bool:
    """Work that is about to be accepted, and in which there is something that a test could try."""
    run, known = state.run, state.run.standings[tick.unit].challenge
    if not (run.contract.chosen.challenge and tick.builds and tick.kind is TickKind.WORK) or (
        known and known.is_judged
    ):
        return False
    if tick.by_user or tick.asks or tick.needs_another or not (tick.seen and tick.seen.unit_files and tick.checked):
        return False
    if attempts.why_it_failed(run, tick) or attempts.is_suspicious(tick):
        return False
    work = (path for path in state.work.get(tick.unit, ()) if not run.contract.is_bookkeeping(path))
    has_tests = any(check.judges_behaviour for check in tick.green_commands)
    return has_tests and not all(path.endswith(_PROSE) for path in work)


def task_of(unit: Unit) -> str:
    title = "" if unit.title.rstrip("…") in unit.goal else unit.title
    criteria = [each for each in (*unit.criteria, *unit.group_criteria) if each not in unit.goal]
    parts = (title, unit.goal.strip(), unit.guidance.strip(), prompts.bullets(criteria))
    return "\n\n".join(filter(None, parts))


def job(state: LoopState, tick: Tick, briefing: Briefing) -> Job:
    assert tick.seen
    contract, old = state.run.contract, tick.base.tree
    prompt = prompts.render(
        contract,
        "challenge",
        task=task_of(contract.plan.unit(tick.unit)),
        checks="\n\n".join(fenced(check.label, "sh") for check in tick.green_commands),
        change=briefing.change(old, tick.seen.after.tree),
        since=old[:12],
        most=str(MOST_FILES),
        time=format_duration(min(contract.budget.tick_timeout, briefing.time_left)),
    )
    return Job(Role.CHALLENGE, prompt, SEAT, since=old)


def sent_back(run: Run, standing: Standing, tick: Tick) -> Standing | None:
    """Where the unit stands if this green tick's work goes back, with its doubts, a challenger's tests, or both."""
    doubted, challenge = second_try.for_doubts(run, standing, tick), standing.challenge
    if not (challenge and challenge.files and tick.builds) or challenge.sent_back or tick.by_user:
        return doubted
    if attempts.is_suspicious(tick) or not second_try.is_affordable(run, standing, tick):
        return doubted
    tests = count(sum(len(each.failures) for each in challenge.files), "test")
    return replace(
        doubted or standing,
        status=UnitStatus.PENDING,
        kept=tick.id,
        failure=f"its checks pass, but it fails {tests} of a challenger's, and goes back to a builder",
        shown=None,
        challenge=replace(challenge, sent_back=tick.id),
    )


def to_answer(state: LoopState, unit: str) -> Challenge | None:
    """The challenge that the unit's next builder is to answer, or that its present one does."""
    kept, challenge = second_try.kept_tick(state, unit), state.run.standings[unit].challenge
    return challenge if kept and challenge and challenge.sent_back == kept.id else None


def with_doubts(shown: Proof, standing: Standing) -> Proof:
    doubts = standing.challenge.doubts if standing.challenge else ()
    return replace(shown, evidence=replace(shown.evidence, doubts=(*shown.evidence.doubts, *doubts)))


def section(state: LoopState, unit: str) -> str:
    """For that builder's prompt."""
    if not (challenge := to_answer(state, unit)):
        return ""
    parts = [
        "The work of the last attempt is in the tree, and passed its checks. Another worker then wrote tests that it "
        "fails. They are in the tree now too:"
    ]
    for each in challenge.files:
        why = f'It says that it tests "{each.quotation}".' if each.quotation else "It passed before the work."
        failures = "\n\n".join(f"{it.test}\n{indent(it.message, '    ')}".rstrip() for it in each.failures)
        parts += [f"{each.path}: {why}", fenced(failures)]
    parts.append(
        "Make them pass by fixing the cause in the work, for every input of that kind. They then join the suite. You "
        "may format those files, and any other change to them is undone. `git diff HEAD` shows the work so far."
    )
    parts.append(
        "A test may be wrong. If it asks for more than the task does, or for old behaviour that the task changes, do "
        "not bend the code to it. Fix the rest, and end with one more kind of result: `RESULT: DISPUTED`, the path of "
        "each such file, and your reason. The user sees both sides."
    )
    parts.append(
        "This is the only try. A file that you dispute or leave red is taken out, and your other fixes stay. If any "
        "other test or check then fails, your whole try is undone. Both attempts become one commit, so a subject that "
        "you propose must describe the whole work."
    )
    return prompts.section("A challenger's tests", "\n\n".join(parts))
