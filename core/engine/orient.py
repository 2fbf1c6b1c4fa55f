"""Orient: take the person's commands, act on their answers, and see whether the source has changed."""

import difflib
from pathlib import Path

from msgspec import structs

from loopboard.core.engine import guard, prepare, suspicion
from loopboard.core.engine.attend import attend
from loopboard.core.engine.context import Context
from loopboard.core.formats import FORMATS
from loopboard.core.formats.source import Source
from loopboard.core.model import events as ev
from loopboard.core.model.contract import Plan
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Decision, Ending, Gate, GateKind, RunStatus
from loopboard.core.model.text import count


def orient(context: Context) -> None:
    attend(context)
    for answer in list(context.run.answers.values()):
        gate = context.run.gates[answer.gate]
        decision = context.mission.answered(context.state, gate, answer)
        if gate.kind is GateKind.CHECK_IN and not answer.approved:
            decision = Decision(
                ending=Ending(RunStatus.STALLED, f"you stopped it at a check-in. {answer.note}".strip())
            )
        if decision.restores_judge:
            suspicion.restore_judge(context, "you rejected the changes to the judge")
        if gate.plan and answer.approved:
            _take_plan(context, gate.plan)
        context.append(ev.GateClosed(gate.id, decision))
    reread_source(context)


def reread_source(context: Context) -> None:
    run, contract = context.run, context.contract
    if not (contract.source and contract.format):
        return
    path = Path(contract.source)
    try:
        source = prepare.read_source(contract.options, (FORMATS[contract.format], path))
    except BadInput as error:
        context.note(f"{path.name} can no longer be read ({error.cause}). The run goes on with the frozen text.")
        return
    terms = source.plan.terms
    if source.limits != contract.source_limits:
        context.note(f"The limits in {path.name} changed. This run keeps its own; `loopboard extend` raises them.")
    waiting = next((gate for gate in run.gates.values() if gate.plan), None)
    if waiting and waiting.plan and waiting.plan.terms == terms:
        return
    if waiting:
        context.append(ev.GateClosed(waiting.id, Decision()))
    if terms != contract.plan.terms and not (run.declined_plan and terms == run.declined_plan.terms):
        context.append(ev.GateOpened(_plan_gate(context, path, source.plan)))


def _plan_gate(context: Context, path: Path, plan: Plan) -> Gate:
    frozen, gate_id = context.contract.plan, context.state.next_gate_id
    diff = difflib.unified_diff(_in_words(frozen), _in_words(plan), "frozen", path.name, lineterm="")
    evidence = context.home.path / "gates" / f"{gate_id}.diff"
    evidence.parent.mkdir(exist_ok=True)
    evidence.write_text("\n".join(diff) + "\n", encoding="utf-8")
    same_goal = [unit.goal.split() for unit in plan.units] == [unit.goal.split() for unit in frozen.units]
    return Gate(
        id=gate_id,
        kind=GateKind.PLAN_CHANGED,
        unit=frozen.units[0].id,
        question=f"The {'checks' if same_goal else 'goal'} in {path.name} changed during the run. Take the new text?",
        if_approved="The run takes the new text, and its checks decide from then on.",
        if_rejected="The run keeps the frozen text. The file stays as it is.",
        evidence=str(evidence.relative_to(context.home.path)),
        plan=plan,
    )


def _in_words(plan: Plan) -> list[str]:
    lines = []
    for unit in plan.units:
        lines += f"goal: {unit.goal}".splitlines()
        for check in unit.checks:
            lines += f"check: {check.label}".splitlines()
            if check.critic:
                lines.append(f"  {count(check.critic.n, 'critic')}, consensus: {check.critic.consensus}")
                lines += [f"  {line}" for line in check.critic.instructions.splitlines()]
            if score := check.score:
                lines.append(
                    f"  score: {score.pattern or score.command}, {'lower' if score.lower_is_better else 'higher'}"
                )
    return lines + [f"asset: {asset}" for asset in sorted(plan.assets)]


def _take_plan(context: Context, plan: Plan) -> None:
    target, root = Path(context.contract.target), Path(context.contract.root)
    contract = structs.replace(context.contract, plan=plan, scripts=prepare.find_scripts(plan, target, root))
    baseline = None
    if plan.assets and sorted(plan.assets) != sorted(context.contract.plan.assets):
        guard.restore_assets(context, None)
        source = Source(contract.mission, plan, contract.budget.max_ticks)
        try:
            chosen, _ = prepare.choose_assets(contract.options, source, target, root)
            contract, baseline = structs.replace(contract, assets=chosen), context.assets.capture(chosen)
        except BadInput as error:
            context.note(f"The assets stay as they were, because {error.cause}.")
    context.append(ev.ContractAmended(contract, "it takes the new text of its source", baseline))
