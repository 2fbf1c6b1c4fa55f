"""What a rewind will do, in plain words."""

from collections.abc import Iterator

from loopboard.core.engine.git.rewind import Preview
from loopboard.core.model.text import count, listing
from loopboard.tui.words import Line, Tone


def preview_lines(preview: Preview) -> Iterator[Line]:
    files = f"{count(len(preview.paths), 'file')}: {listing(preview.paths, 12)}" if preview.paths else "none"
    yield Line(f"  files    {files}")
    if preview.commits:
        fate = (
            "pushed, so a new commit reverts them" if preview.reverts else "taken off the branch, and kept under a ref"
        )
        yield Line(f"  commits  {preview.commits}, {fate}", Tone.WARNING if preview.reverts else Tone.TEXT)
    for at, (unit, now, then) in enumerate(preview.units[:20]):
        yield Line(f"  {'' if at else 'units':<9}{unit}: from {now} to {then}")
    if preview.units[20:]:
        yield Line(f"           and {len(preview.units) - 20} more")
    yield Line("Your own edits since then go too. Money stays spent, and `rewind --undo` brings all back.", Tone.MUTED)
