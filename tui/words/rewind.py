"""What a rewind will do, in plain words."""

from collections.abc import Iterator

from loopboard.core.engine.git.rewind import Preview
from loopboard.core.model.text import count, listing
from loopboard.tui.words import Line, Tone

LABEL_WIDTH = 9
CAVEAT = Line("Your uncommitted edits go too. Costs are not refunded. `rewind --undo` restores everything.", Tone.MUTED)


def preview_rows(preview: Preview) -> Iterator[tuple[str, Line]]:
    """Each with its label."""
    files = f"{count(len(preview.paths), 'file')}: {listing(preview.paths, 12)}" if preview.paths else "none"
    yield "files", Line(files)
    if preview.commits:
        fate = (
            f"{'among yours' if preview.yours else 'pushed'}, so a new commit reverts them"
            if preview.reverts
            else "taken off the branch, and kept under a ref"
        )
        yield "commits", Line(f"{preview.commits}, {fate}", Tone.WARNING if preview.reverts else Tone.TEXT)
    if preview.yours:
        yield "kept", Line(f"your commits, and the files that they change: {listing(preview.yours, 12)}", Tone.WARNING)
    for at, (unit, now, then) in enumerate(preview.units[:20]):
        yield "" if at else "units", Line(f"{unit}: from {now} to {then}")
    if preview.units[20:]:
        yield "", Line(f"and {len(preview.units) - 20} more")


def preview_lines(preview: Preview) -> Iterator[Line]:
    yield from (Line(f"  {label:<{LABEL_WIDTH}}{text}", tone) for label, (text, tone) in preview_rows(preview))
    yield CAVEAT
