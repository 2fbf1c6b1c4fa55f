"""A run, or one tick of it, in plain words."""

import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse

from loopboard.core.model import events as ev
from loopboard.core.model import handoff, mergeable, proof_report, scores, spending, time_use
from loopboard.core.model.durations import format_duration
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import GateKind, RunStatus, Spend, UnitStatus
from loopboard.core.model.report import summary
from loopboard.core.model.state import Run, Tick, TimeUse
from loopboard.core.model.text import count, listing
from loopboard.core.store.loop import Loop, PastRun
from loopboard.core.watch import work
from loopboard.core.workspace.snapshot_reader import SnapshotReader
from loopboard.tui.words import Line, Tone, judgements, outcomes, plan_gate, progress
from loopboard.tui.words.chain import chain_lines, more_units
from loopboard.tui.words.labels import shown_units

_MOST_REMARKS = 12
_MOST_PROOFS = 30
_TIME_USES = {
    TimeUse.WORKERS: "workers",
    TimeUse.CHECKS: "checks",
    TimeUse.USER: "waiting for you",
    TimeUse.WAITING: "other waiting",
    TimeUse.OWN: "loopboard itself",
}
_BUDGET_FLAGS = {
    RunStatus.MAX_ITERATIONS: "--max-ticks",
    RunStatus.MAX_DURATION: "--max-duration",
}


def _changed(loop: Loop) -> str:
    """The files that the merge gate counts, if one is open. The plan's marks count as none."""
    run, reader = loop.run, SnapshotReader(loop.run.contract, loop.home.path)
    gate = next((gate for gate in loop.gates if gate.ends_the_run), None)
    if gate and gate.base and gate.shown:
        paths = list(reader.changes(gate.base, gate.shown))
    else:
        paths = sorted(work.of_run(run, reader).paths or ())
    files, marks = (list(choose(run.contract.is_bookkeeping, paths)) for choose in (filterfalse, filter))
    said = f"{count(len(files), 'file')}: {listing(files, 8)}" if files else "no work" if marks else "nothing"
    return f"{said}; plan marks in {listing(marks, 3)}" if marks else said


def run_report(loop: Loop, stale: list[str]) -> Iterator[Line]:
    run, status = loop.run, loop.status
    plan_gate.follow_edits([loop])
    yield Line(f"{loop.name}: {status}", progress.status_tone(status))
    yield Line(summary(run, status, loop.gates))
    if stale:
        yield Line(f"Files have changed since that proof: {listing(stale)}.", Tone.WARNING)
    yield Line("")
    yield _row(
        "ticks", f"{run.iterations} of {run.contract.budget.max_ticks}, in {format_duration(loop.worked(time.time()))}"
    )
    yield _time(run)
    yield from _spending(run)
    with suppress(BadInput):
        yield _row("changed", _changed(loop))
    if commits := [tick.commit[:7] for tick in run.ticks if tick.commit and not run.rewound]:
        yield _row("commits", listing(commits, 8))
    if run.contract.worktree:
        yield _row("worktree", run.contract.root)
    yield from (_row("branch", name) for name in loop.state.waiting_branches)
    yield from _score_and_checks(loop)
    yield from (_row("pull", url) for url in run.pull_requests.values())
    if run.contract.options.idea is not None and (plan := loop.state.written_plan):
        yield _row("plan", plan.file or "")
    yield _row("logs", str(loop.home.path))
    if run.contract.plan.is_chain and shown_units(run):
        yield from (Line(""), *chain_lines(run, loop.unit_status, checks=False, most=30))
    yield from _proofs(run)
    if caveats := handoff.caveats(loop.state, run.contract.plan.units):
        yield from (
            Line(""),
            Line("Caveats that workers stated:"),
            *(Line(f"  {c}", Tone.WARNING) for c in caveats[-30:]),
        )
    yield from judgements.sections(run, loop.home.path)
    yield from _remarks(run.remarks)
    if not isinstance(loop, PastRun) and (steps := list(next_steps(loop))):
        yield from (Line(""), *steps)


def _score_and_checks(loop: Loop) -> Iterator[Line]:
    """Of the files that the run leaves, which with a score need not be the last that it tried."""
    run, score = loop.run, scores.progress(loop.run)
    last = next((tick for tick in reversed(run.ticks) if tick.checks), None)
    if score and score.tick and score.best is not None:
        yield _row("score", score.change + (f", best in tick {score.tick}" if score.by_worker else ""))
        if run.contract.keeps_only_gains or (run.ending and run.ending.is_final):
            last = loop.state.ticks[score.tick]
    if last and not (run.contract.looks_only or run.rewound):
        yield from (_row("check", *progress.check_line(result)) for result in last.results)


def tick_report(loop: Loop, tick: Tick) -> Iterator[Line]:
    outcome = outcomes.of(tick).line if tick.outcome else Line(f"at {tick.step}", Tone.ACCENT)
    yield Line(f"{loop.name}, {progress.tick_name(tick)}: {outcome.text}", outcome.tone)
    for worker in tick.workers.values():
        if worker.result:
            yield progress.worker_line(worker, worker.result)
        if worker.spend.tokens:
            yield Line(f"  {worker.spend.model or worker.agent}: {progress.tokens(worker.spend.tokens)}", Tone.MUTED)
    yield from (progress.reused_line(judge.result) for judge in tick.reused if judge.result)
    if tick.result and tick.result.delta:
        yield Line(f"change of approach: {tick.result.delta}")
    if tick.seen and tick.builds:
        changed = list(
            SnapshotReader(loop.run.contract, loop.home.path).changes(tick.before.tree, tick.seen.after.tree)
        )
        yield Line(f"changed: {listing(changed, 12) or 'nothing'}")
    yield from map(progress.check_line, tick.results)
    if tick.measured:
        yield Line(scores.in_words(tick.measured))
    yield from _remarks([remark for run in loop.state.runs for remark in run.remarks if remark.tick == tick.id])
    yield Line(f"logs: {loop.home.path / 'ticks' / tick.id}", Tone.MUTED)


def next_steps(loop: Loop, called_here: str = "") -> Iterator[Line]:
    """`called_here` names a loop of another project."""
    name = shlex.quote(called_here or loop.name)
    for gate in loop.gates:
        which = f" --gate {gate.id}" if len(loop.gates) > 1 else ""
        yield Line(f"Gate {gate.id} ({gate.kind}) waits for you: {gate.headline}", Tone.GATE)
        for line in gate.question.removeprefix(gate.headline).split("\n")[1:]:
            yield Line(line, Tone.WARNING if "not proven" in line else Tone.TEXT)
        if gate.evidence:
            yield Line(f"  loopboard diff {name} --gate {gate.id}: shows the change")
        note = " --note ANSWER" if gate.kind is GateKind.QUESTION else ""
        yield Line(f"  loopboard approve {name}{which}{note}: {gate.if_approved}")
        if gate.takes_revisions(loop.run.contract.mission):
            yield Line(
                f"  loopboard revise --loop {name}{which} TEXT: The change is made, and then you are asked again."
            )
        yield Line(f"  loopboard reject {name}{which}: {gate.if_rejected}")
    is_asked = any(gate.kind is GateKind.MERGE or gate.ends_the_run for gate in loop.gates)
    if (held := loop.state.held) and not is_asked:
        yield Line(f"Finished work waits on {held.branch}, because {held.reason}", Tone.WARNING)
    is_idle = loop.status is not RunStatus.RUNNING
    if (held or mergeable.has_commits(loop.state)) and is_idle and not (is_asked or loop.run.pushed):
        yield Line(f"`loopboard merge {name}` merges what is finished.")
    if loop.run.ending and loop.run.can_resume:
        yield Line(f"`loopboard resume {name}` goes on with this run and its budget.")
    if loop.run.ending and loop.run.declined_plan:
        text = "changed during the run, without your approval. If it stays so, a new run needs --fresh."
        yield Line(f"{loop.run.contract.source} {text}", Tone.WARNING)
    if not (loop.alive or loop.run.ending):
        then = "Then run" if loop.gates else "The loop is not running. Run"
        yield Line(f"{then} the same command again, or `loopboard resume {name}`, to go on.")
    elif (
        loop.run.contract.lanes
        and not loop.run.contract.chosen.write
        and any(s.directive for s in loop.run.standings.values())
    ):
        yield Line(f"`loopboard promote {name}`, or --write, has a worker fix each failure, behind a merge gate.")
    elif flag := _BUDGET_FLAGS.get(loop.status):
        yield Line(f"A new run goes on from the files as they are. {flag} raises its limit.")


def _proofs(run: Run) -> Iterator[Line]:
    """A review says what it found instead. In a long plan, the units that are not proven come first."""
    units = [unit.id for unit in shown_units(run) if not run.standings[unit.id].review]
    said = [(unit, text) for unit in units if run.standings[unit].proof and (text := proof_report.line(run, unit))]
    if len(said) > _MOST_PROOFS:
        said.sort(key=lambda each: run.standings[each[0]].status is UnitStatus.PROVEN)
    if said and run.contract.plan.is_chain:
        yield from (Line(""), Line("Proof", Tone.ACCENT))
    for unit, text in said[:_MOST_PROOFS]:
        tone = Tone.TEXT if run.standings[unit].status is UnitStatus.PROVEN else Tone.WARNING
        yield (
            Line(f"  {run.contract.plan.unit(unit).name}: {text}", tone)
            if run.contract.plan.is_chain
            else _row("proof", text, tone)
        )
        shown = run.standings[unit].shown
        for gap in proof_report.gaps(shown.evidence) if shown else ():
            yield Line(f"    {gap}", Tone.MUTED) if run.contract.plan.is_chain else _row("", gap, Tone.MUTED)
    if len(said) > _MOST_PROOFS:
        yield more_units(len(said) - _MOST_PROOFS, _MOST_PROOFS)


def _spending(run: Run) -> Iterator[Line]:
    agents, roles = spending.by_agent_and_role(run)
    shares = ", ".join(f"{agent} {progress.cost(spending.total(its).usd)}" for agent, its in agents.items())
    text = progress.cost(run.cost, run.estimates > 0) + (", partly estimated" if run.estimates else "")
    yield _row("cost", f"{text} ({shares})" if len(agents) > 1 else text)
    if roles:
        yield _row("workers", ", ".join(_of_a_role(role, its) for role, its in roles.items()))
    if (counted := spending.of_ticks(run.ticks).tokens) and counted.total:
        yield _row("tokens", progress.tokens(counted))


def _of_a_role(role: str, spends: list[Spend]) -> str:
    whole = spending.total(spends)
    return f"{len(spends)} {role}" + ("" if whole.usd is None else f" ({progress.cost(whole.usd, whole.estimated)})")


def _time(run: Run) -> Line:
    spent = time_use.seconds(run, time.time())
    shown = (use for use in TimeUse if spent[use] or use is not TimeUse.WAITING)
    return _row("time", ", ".join(f"{_TIME_USES[use]} {format_duration(spent[use])}" for use in shown))


def _remarks(remarks: list[ev.Noted | ev.WorkUndone | ev.AssetsRestored]) -> Iterator[Line]:
    # A file that a check writes among the assets is taken away before every tick; once is enough to say so.
    remarks = list({progress.remark_line(remark).text + (remark.tick or ""): remark for remark in remarks}.values())
    if remarks:
        yield Line("")
    if len(remarks) > _MOST_REMARKS:
        yield Line(
            f"({len(remarks) - _MOST_REMARKS} earlier notes are in the ledger, and in `report --tick N`.)", Tone.MUTED
        )
    for remark in remarks[-_MOST_REMARKS:]:
        line = progress.remark_line(remark)
        if isinstance(remark, ev.Noted):
            yield line
            continue
        yield Line(
            f"Tick {remark.tick}: {line.text}" if remark.tick else line.text[0].upper() + line.text[1:], line.tone
        )
        if remark.restore_command:
            yield Line(f"  to get it back: {remark.restore_command}", Tone.MUTED)


def _row(label: str, text: str, tone: Tone = Tone.TEXT) -> Line:
    return Line(f"  {label:<8} {text}", tone)
