"""The words of `status --line`. They hold no text from a plan or a worker, and import little."""

from collections.abc import Sequence

from loopboard.core.model.loop_summary import LoopSummary
from loopboard.core.model.text import money


def status_line(summaries: Sequence[LoopSummary]) -> str:
    if not summaries:
        return ""
    first = summaries[0]
    if first.damaged:
        return f"{safe_name(first.name)} damaged"
    name = [safe_name(first.name), "ext"] if first.foreign else [safe_name(first.name)]
    parts = [*name, first.status, how_far(first, "t")]
    if first.usd is not None:
        parts.append(money(first.usd, estimated=first.estimated))
    if waits := sum(each.waits for each in summaries if not each.damaged):
        from loopboard import themes  # only now, since it is slow to import

        parts.append(f"{themes.glyphs(themes.usual_glyphs())['gate']}{waits}")
    if others := sum(each.alive for each in summaries[1:]):
        parts.append(f"+{others}")
    return " ".join(parts)


def how_far(summary: LoopSummary, ticks: str = "") -> str:
    """In units, or for a lone goal in ticks, which `ticks` then leads."""
    return f"{ticks * summary.in_ticks}{summary.done}" + ("" if summary.of is None else f"/{summary.of:.10g}")


def safe_name(name: str) -> str:
    """With nothing in it that tmux, a prompt or a terminal would expand."""
    return "".join(character for character in name if character.isalnum() or character in "-_")[:24]
