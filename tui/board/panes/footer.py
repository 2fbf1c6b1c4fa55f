"""The keys that apply now."""

from loopboard.tui.board.conditions import applies
from loopboard.tui.board.keys import KEYS, Key, Keymap
from loopboard.tui.board.rows import Row, cells, clickable
from loopboard.tui.board.styles import Look
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone

_ANSWERED = ("question", "checkpoint")  # gates whose note is the answer


def footer(look: Look, keys: Keymap, view: View | None, width: int) -> Row:
    """Help stays at any width, and close gives way only in a side panel."""
    offered: dict[str, Key] = {}
    for key in KEYS:
        if key.label and keys.keys[key.id] and applies(key, view):
            offered.setdefault(keys.keys[key.id][0], key)  # of two on one key, the first is the one that acts
    items = {key.id: _item(look, keys, view, key) for key in offered.values()}
    last = [items.pop(name, []) for name in ("close", "help")][width < 50 :]
    right = look.spaced(*last, gap=2)
    left = look.text(f"{look.glyphs['external']} read-only", Tone.WARNING) if view and view.foreign else []
    for item in items.values():
        if cells(left) + cells(item) + cells(right) + 4 + 2 * bool(left) > width:
            break
        left = look.spaced(left, item, gap=2)
    return look.gap() + look.spread(left, right, width - 2) + look.gap()


def _item(look: Look, keys: Keymap, view: View | None, key: Key) -> Row:
    shown, label = keys.first(key.id, look.glyphs["arrows"]), key.label
    if key.id == "earlier":
        shown += keys.first("later", look.glyphs["arrows"])
    if key.id == "approve" and view and view.gate and view.gate[1].kind in _ANSWERED:
        label = "answer"
    if key.id == "findings" and view:
        label = view.pages[-1].lower()
    tone = Tone.GATE if key.id in ("approve", "reject") else Tone.ACCENT
    return clickable(look.text(shown, tone, bold=True) + look.muted(f" {label}"), "key", key.id)
