"""The keys that apply now."""

from loopboard.tui.board.conditions import applies
from loopboard.tui.board.keys import KEYS, Key, Keymap
from loopboard.tui.board.rows import Row, cells, clickable
from loopboard.tui.board.styles import Styler
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone

_ANSWERED = ("question", "checkpoint")  # gates whose note is the answer


def footer(styler: Styler, keys: Keymap, view: View | None, width: int) -> Row:
    """Help stays at any width, and close gives way only in a side panel."""
    offered: dict[str, Key] = {}
    for key in KEYS:
        if key.label and keys.keys[key.id] and applies(key, view):
            offered.setdefault(keys.keys[key.id][0], key)  # of two on one key, the first is the one that acts
    items = {key.id: _item(styler, keys, view, key) for key in offered.values()}
    last = [items.pop(name, []) for name in ("close", "help")][width < 50 :]
    right = styler.spaced(*last, gap=2)
    left = styler.text(f"{styler.glyphs['external']} read-only", Tone.WARNING) if view and view.foreign else []
    for item in items.values():
        if cells(left) + cells(item) + cells(right) + 4 + 2 * bool(left) > width:
            break
        left = styler.spaced(left, item, gap=2)
    return styler.gap() + styler.spread(left, right, width - 2) + styler.gap()


def _item(styler: Styler, keys: Keymap, view: View | None, key: Key) -> Row:
    shown, label = keys.first(key.id, styler.glyphs["arrows"]), key.label
    if key.id == "earlier":
        shown += keys.first("later", styler.glyphs["arrows"])
    if key.id == "approve" and view and view.gate and view.gate[1].kind in _ANSWERED:
        label = "answer"
    if key.id == "findings" and view:
        label = view.pages[-1].lower()
    tone = Tone.GATE if key.id in ("approve", "reject") else Tone.ACCENT
    return clickable(styler.text(shown, tone, bold=True) + styler.muted(f" {label}"), "key", key.id)
