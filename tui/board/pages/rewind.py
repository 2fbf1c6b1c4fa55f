"""What a rewind would do."""

from loopboard.core.store.home import LoopHome
from loopboard.core.store.loop import Loop
from loopboard.tui.board.pages.diff import MOST_BYTES, diff_entries
from loopboard.tui.board.pages.entry import Entry
from loopboard.tui.board.styles import Styler
from loopboard.tui.words import Tone


def rewind_entries(styler: Styler, home: LoopHome, tick: str | None) -> list[Entry]:
    """It reads the ledger anew, so that it can run in a thread while the board's own copy moves on."""
    from loopboard.core.engine.lifecycle import controls
    from loopboard.core.workspace.snapshot_reader import SnapshotReader
    from loopboard.tui.words.rewind import CAVEAT, LABEL_WIDTH, preview_rows

    loop = Loop(home)
    preview = controls.preview_rewind(loop, tick)
    entries = [
        Entry(text, tone, f"{label:<{LABEL_WIDTH}}", lead_tone=Tone.MUTED)
        for label, (text, tone) in preview_rows(preview)
    ] + [Entry(*CAVEAT)]
    if preview.now is None:
        return entries
    patch, is_whole = SnapshotReader(loop.run.contract, home.path).short_patch(
        preview.now, preview.to.snapshot.tree, MOST_BYTES
    )
    said = "From the tree as the loop last saw it" + (":" if is_whole else "; this is only the start:")
    return [*entries, Entry(""), Entry(said, Tone.MUTED), *diff_entries(styler, patch)] if patch else entries
