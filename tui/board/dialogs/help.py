"""The keys and the glyphs."""

from collections.abc import Callable, Sequence

from loopboard.tui.board.conditions import applies
from loopboard.tui.board.dialogs.question import Question
from loopboard.tui.board.keys import Key, Keymap, by_section
from loopboard.tui.board.layout import NARROW
from loopboard.tui.board.pages.entry import Entry
from loopboard.tui.board.styles import Styler
from loopboard.tui.board.view import View
from loopboard.tui.words import Line, Tone

GLYPHS = (
    ("proven", Tone.PASSED, "proven by a check; a tick that passed"),
    ("done", Tone.WARNING, "done, but no check shows it"),
    ("stale", Tone.WARNING, "files have changed since its proof"),
    ("current", Tone.ACCENT, "the current unit"),
    ("pending", Tone.MUTED, "pending"),
    ("gate", Tone.GATE, "waits for you"),
    ("blocked", Tone.FAILED, "blocked; a run or tick that was stopped"),
    ("skipped", Tone.MUTED, "skipped"),
    ("live", Tone.ACCENT, "a live tick or step"),
    ("failed", Tone.FAILED, "red, or no pass"),
    ("asked", Tone.GATE, "its worker asked a question"),
    ("undone", Tone.WARNING, "undone, or sent back to a builder"),
    ("turned-away", Tone.WARNING, "refused because of a usage limit or an outage"),
    ("cut", Tone.WARNING, "interrupted by a crash"),
    ("best", Tone.ACCENT, "the tick with the best score"),
    ("tampered", Tone.WARNING, "protected files were restored"),
    ("external", Tone.MUTED, "another tool's loop, read-only"),
)


def help_dialog(styler: Styler, keys: Keymap, view: View | None, width: int) -> Question:
    return keys_dialog(styler, keys, lambda key: applies(key, view), GLYPHS, width)


def keys_dialog(
    styler: Styler, keys: Keymap, works: Callable[[Key], bool], glyphs: Sequence[tuple[str, Tone, str]], width: int
) -> Question:
    """A side panel lists each command's first key, in a column no wider than its section needs."""
    entries: list[Entry] = []
    narrow = width < NARROW
    for section, listed in by_section(keys.table).items():
        entries.append(Entry(section, heading=True, aside="" if entries else "dim: not now"))
        key_labels = [
            " ".join(keys.key_labels(key.id, styler.glyphs["arrows"])[: 1 if narrow else None]) for key in listed
        ]
        column = min(5, max(map(len, key_labels))) if narrow else 11
        for key, key_label in zip(listed, key_labels, strict=True):
            tones = (Tone.TEXT, Tone.ACCENT) if works(key) else (Tone.MUTED, Tone.MUTED)
            entries.append(Entry(key.help, tones[0], f"{key_label:<{column}} ", lead_tone=tones[1]))
        entries.append(Entry(""))
    entries.append(Entry("Glyphs", heading=True))
    entries += [Entry(meaning, lead=f"{styler.glyphs[name]}  ", lead_tone=tone) for name, tone, meaning in glyphs]
    return Question(styler, Line("Keys", Tone.ACCENT), entries, verb="")
