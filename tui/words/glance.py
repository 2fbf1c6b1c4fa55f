"""Where things stand, in a few words: for a status bar, a prompt or a window's title."""

from collections.abc import Sequence

from loopboard.core.model.contract import Unit
from loopboard.core.model.durations import format_duration
from loopboard.core.model.facts import RunStatus
from loopboard.core.model.findings import Finding
from loopboard.core.model.state import Run, Tick, Worker
from loopboard.core.store.loop import Loop
from loopboard.core.watch.foreign import ForeignLoop
from loopboard.core.watch.order import needs_person
from loopboard.tui.words import Tone, progress
from loopboard.tui.words.judgements import SEVERITY_TONES


def safe_name(name: str) -> str:
    """With nothing in it that tmux, a prompt or a terminal would expand."""
    return "".join(character for character in name if character.isalnum() or character in "-_")[:24]


def shown_units(run: Run) -> tuple[Unit, ...]:
    """A review with nothing to read has a cycle that never happened."""
    units = run.contract.plan.units
    return () if run.contract.mission == "review" and units[0].marked else units


def how_far(loop: Loop, ticks: str = "") -> str:
    """In units, or for a lone goal in ticks, which `ticks` then leads."""
    run = loop.run
    if isinstance(loop, ForeignLoop) and loop.seen.mission == "until":
        limit = next((counter.limit for counter in loop.seen.counters if counter.name == "ticks"), None)
        return f"{ticks}{run.iterations}" + (f"/{limit:g}" if limit else "")
    if not shown_units(run):
        return "0/0"
    if len(run.standings) != 1 or run.contract.plan.is_chain:
        return f"{run.finished_units}/{len(run.standings)}"
    return f"{ticks}{run.iterations}/{run.contract.budget.max_ticks}"


def roughly(seconds: float) -> str:
    """A span that is read at a glance, and that changes at most once a minute after the first."""
    whole = max(0, int(seconds))
    if whole >= 2 * 86400:
        return f"{whole // 86400}d"
    return format_duration(whole if whole < 60 else whole // 60 * 60)


def status_line(loops: Sequence[Loop]) -> str:
    """It holds no text from a plan or worker."""
    if not loops:
        return ""
    loop = loops[0]
    if loop.damage:
        return f"{safe_name(loop.name)} damaged"
    parts = [safe_name(loop.name), *["ext"] * isinstance(loop, ForeignLoop), loop.status, how_far(loop, "t")]
    if loop.status is RunStatus.COMPLETED and _is_stale(loop):  # only that word claims a proof
        parts.append("stale")
    if loop.run.cost is not None:
        parts.append(progress.cost(loop.run.cost, loop.run.estimates > 0))
    if waits := sum(waiting_for_you(other) for other in loops if not other.damage):
        parts.append(f"◆{waits}")
    if others := sum(other.alive for other in loops[1:]):
        parts.append(f"+{others}")
    return " ".join(parts)


def waiting_for_you(loop: Loop) -> int:
    """Its open gates. Another tool's loop has none that can be answered here, and counts as one while it waits."""
    return int(needs_person(loop)) if isinstance(loop, ForeignLoop) else len(loop.gates)


def _is_stale(loop: Loop) -> bool:
    from loopboard.core.watch.proof import changed_since_proof

    return bool(changed_since_proof(loop))


def worker_name(worker: Worker) -> str:
    return worker.persona or worker.role


def lane_name(tick: Tick) -> str:
    return "" if tick.lane is None else f"lane {tick.lane}"


def worst_tone(findings: Sequence[Finding]) -> Tone:
    return SEVERITY_TONES[min((finding.severity for finding in findings), key=lambda severity: severity.rank)]
