"""`chain`: work through a plan, one unit a tick, each in a fresh context."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from loopboard.core.missions import attempts, found_checks, gates, prompts
from loopboard.core.missions.chain import (
    answers,
    baseline,
    design,
    final_checks,
    final_review,
    lanes,
    merge_queue,
    needs,
    order,
    prompt,
    verdict,
)
from loopboard.core.missions.mission import Briefing, Changes, Mission
from loopboard.core.model import rails
from loopboard.core.model.checkpoints import is_for_the_user, is_manual
from loopboard.core.model.commands import Answer, Order
from loopboard.core.model.contract import Check, Contract, Unit
from loopboard.core.model.facts import (
    FINISHED,
    Assignment,
    Decision,
    Ending,
    Gate,
    Job,
    Outcome,
    Role,
    RunStatus,
    Standing,
    UnitStatus,
    WorkerEnd,
)
from loopboard.core.model.state import LoopState, Run, Tick
from loopboard.core.model.text import count, listing
from loopboard.core.model.tick_kind import TickKind

BLOCKED_IN_A_ROW = 3


class Chain(Mission):
    takes_challenges = True

    def opening(self, state: LoopState, contract: Contract) -> tuple[Standing, ...]:
        return order.opening(state, contract)

    def ending(self, state: LoopState) -> Ending | None:
        run = state.run
        standings = run.standings.values()
        if all(standing.status in FINISHED for standing in standings):
            return (
                None
                if final_checks.is_due(run) or final_review.is_due(state)
                else Ending(RunStatus.COMPLETED, _how_it_ended(run))
            )
        if broken := rails.broken_agent(run):
            return broken
        blocked = listing(
            [run.contract.plan.unit(each.unit).name for each in standings if each.status is UnitStatus.BLOCKED]
        )
        if run.blocked_in_a_row >= BLOCKED_IN_A_ROW:
            return Ending(RunStatus.STALLED, f"{run.blocked_in_a_row} units in a row were blocked ({blocked})")
        if order.next_unit(run) is None and not any(standing.gate for standing in standings):
            return Ending(RunStatus.STALLED, f"nothing is left that can go on without {blocked}, which is blocked")
        return None

    def pick(self, state: LoopState, briefing: Briefing) -> Assignment | Decision | None:
        run = state.run
        if gate := gates.left_over(state):
            return Decision(gate=gate)
        if landing := merge_queue.next_step(state, briefing.now):
            return landing
        unit, lane = lanes.next_unit(state) or (None, None)
        if unit is None and run.live:
            return None
        if unit is None:
            if final_checks.is_due(run):
                return final_checks.assignment(state, briefing)
            return final_review.assignment(state, briefing) if final_review.is_due(state) else None
        standing = run.standings[unit.id]
        if standing.replays:
            return Decision((replace(standing, lands=standing.replays, replays=None),))
        if is_for_the_user(unit, standing):
            text = f"This step is for you, and no worker gets it: {' '.join(unit.asks_after).rstrip('.')}. Is it done?"
            gate = gates.checkpoint(state, unit, text, "It is marked as done, and the chain goes on.")
            waiting = replace(standing, status=UnitStatus.AWAITING_APPROVAL, gate=gate, earned=UnitStatus.DONE)
            return Decision((waiting,), gate)
        if unit.screen and not standing.cleared:
            return design.step(state, unit, lane, briefing)
        if unit.asks_before and not standing.cleared:
            text = f"Before {unit.name}: {' '.join(unit.asks_before)}"
            gate = gates.checkpoint(state, unit, text, "The unit starts, with your note as the answer.")
            return Decision((replace(standing, status=UnitStatus.AWAITING_APPROVAL, gate=gate),), gate)
        checks = run.checks_for_building(unit)
        if not standing.tried and (trial := baseline.missing(state, standing, checks, briefing)):
            if baseline.is_on_its_way(state, standing, trial):
                return None
            return Assignment(
                unit.id,
                trial,
                None,
                TickKind.CHECKS_BEFORE_WORK,
                standing=standing,
                audits=False,
                prepares=True,
                lane=lane,
            )
        job = Job(Role.BUILD, prompt.build(state, unit, briefing))
        base = attempts.base(state, standing)
        standing = replace(attempts.begun(state, standing), tried=True)
        audits = _is_proven_in(run, lane)
        return Assignment(unit.id, checks, job, base=base, standing=standing, audits=audits, lane=lane)

    def checks(self, state: LoopState, tick: Tick, work: Changes) -> tuple[Check, ...] | None:
        if tick.covered_by and tick.brings:  # the tree is not the one that its batch checked
            return merge_queue.checks(state, [tick.brings])
        return merge_queue.checks(state, tick.batch) if tick.kind is TickKind.BATCH else None

    def starting_points(self, state: LoopState, tick: Tick) -> Iterable[Tick]:
        return baseline.starting_points(state, tick)

    def needs_proof(self, state: LoopState, tick: Tick) -> bool:
        """A landing's own checks are compared with the tip too."""
        is_work = tick.builds and tick.kind is TickKind.WORK and _is_proven_in(state.run, tick.lane)
        has_ended_well = tick.worker_end is WorkerEnd.FINISHED and not tick.asks
        lands_alone = tick.brings and tick.seen and not (tick.seen.conflicts or tick.seen.covered)
        return (is_work and has_ended_well) or bool(lands_alone or tick.batch)

    def allows_failing(self, state: LoopState, check: Check) -> bool | None:
        return found_checks.allows_failing(state.run, check)

    def goal_for_a_critic(self, unit: Unit) -> str:
        return f"{unit.title}\n\n{unit.goal}\n\n{prompts.bullets(unit.criteria + unit.group_criteria)}".strip()

    def read_only_jobs(self, state: LoopState, tick: Tick, briefing: Briefing) -> Sequence[Job]:
        if tick.kind is TickKind.DESIGN:
            return design.jobs(state, tick)
        return final_review.read_only_jobs(state, tick, briefing) if tick.kind in final_review.KINDS else ()

    def decide(self, state: LoopState, tick: Tick) -> tuple[Outcome, Decision]:
        if tick.kind in final_review.KINDS:
            return final_review.decide(state, tick)
        if tick.kind is TickKind.DESIGN:
            return design.decide(state, tick)
        if tick.batch:
            return merge_queue.after_batch(tick)
        if tick.brings:
            return merge_queue.after_landing(state, tick)
        if tick.needs_another:
            return Outcome.FAILED, needs.decide(state, tick)
        if tick.number:
            return verdict.after_worker(state, tick)
        return (
            final_checks.decide(state, tick) if tick.kind is TickKind.FINAL_CHECKS else verdict.after_trial(state, tick)
        )

    def undone(self, state: LoopState, tick: Tick) -> Decision:
        if tick.kind in final_review.KINDS:
            return final_review.unfixed(state, tick, attempts.why_undone(tick))
        was = state.run.standings[tick.unit]
        why = f"{attempts.why_undone(tick)}, and its work was undone"
        return verdict.failed(state, replace(was, attempts=was.attempts + tick.attempts, shelf=()), why)

    def answered(self, state: LoopState, gate: Gate, answer: Answer) -> Decision:
        return answers.answered(state, gate, answer)

    def ordered(self, state: LoopState, order: Order) -> Decision:
        return answers.ordered(state, order)

    def taken_over(self, state: LoopState, unit: str) -> Decision | None:
        return answers.taken_over(state, unit)


def _is_proven_in(run: Run, lane: int | None) -> bool:
    """Hidden tests are counted from one unit on the tip to the next, so with them all proof is gathered there."""
    return lane is None or not run.contract.chosen.hidden


def _how_it_ended(run: Run) -> str:
    worked = {tick.unit for tick in run.ticks if tick.number or tick.brings}
    worked |= {unit.id for unit in run.contract.plan.units if (is_manual(unit) or unit.is_built) and not unit.marked}
    words = [
        "done before" if standing.status is UnitStatus.DONE and unit not in worked else standing.status
        for unit, standing in run.standings.items()
    ]
    tally = ", ".join(
        f"{words.count(word)} {word}" for word in ("proven", "done", "skipped", "done before") if word in words
    )
    start = f"The plan is finished after {count(run.iterations, 'tick')}" if worked else "Nothing to build"
    if run.closing and run.closing.risks:
        return f"{start}: {tally}. You accepted that its {listing(list(run.closing.risks))} did not pass"
    remains = run.closing.remains if run.closing else ()
    return f"{start}: {tally}" + (f". The final review leaves {count(len(remains), 'point')} open" if remains else "")
