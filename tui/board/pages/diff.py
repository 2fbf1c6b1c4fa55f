"""What a tick changed, or what a gate asks about."""

import re
from collections.abc import Iterator
from functools import partial

from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Gate
from loopboard.core.model.state import Tick
from loopboard.core.store import logs
from loopboard.core.store.loop import Loop
from loopboard.tui.board.pages.blocks import Block, Lines, LogCache
from loopboard.tui.board.pages.entry import Entry, clipped
from loopboard.tui.board.pages.judgements import document
from loopboard.tui.board.styles import Styler
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone, progress

MOST_BYTES = 2**19
_HUNK = re.compile(r"@@ -([0-9]+)[0-9,]* \+([0-9]+)[0-9,]* @@ ?(.*)")
_SIGNS = {"+": (Tone.PASSED, "added"), "-": (Tone.FAILED, "removed")}
_HIDDEN_HEADERS = ("index ", "--- ", "+++ ")


def subject(view: View) -> tuple[object, ...]:
    tick, gate = _tick(view), _gate(view)
    return view.styler.glyphs, gate or (tick and (tick.id, tick.seen, bool(tick.undone), len(tick.restored)))


def diff(view: View, log_cache: LogCache) -> Iterator[Block]:
    if gate := _gate(view):
        said = Entry(f"What the {gate.kind} gate asks about:", Tone.GATE)
        yield Lines("gate", lambda: [said, *evidence(view.styler, view.loop, gate)])
    else:
        yield Lines("tick", partial(_changes, view, _tick(view)))


def evidence(styler: Styler, loop: Loop, gate: Gate) -> list[Entry]:
    if not gate.evidence:
        return []
    path = loop.home.path / gate.evidence
    if path.suffix == ".md":
        return document(path)
    entries = diff_entries(styler, logs.head(path, MOST_BYTES)) or [
        Entry("Its diff is empty, or was deleted.", Tone.MUTED)
    ]
    rest = Entry(f"This is only its start. The rest: loopboard diff {loop.name} --gate {gate.id}", Tone.WARNING)
    return [*entries, rest] if logs.size(path) > MOST_BYTES else entries


def diff_entries(styler: Styler, text: str) -> list[Entry]:
    entries: list[Entry] = []
    for number, section in enumerate(re.split(r"(?m)^diff --git ", text)):
        lines = section.removesuffix("\n").split("\n") if section else []
        name = lines.pop(0).rpartition(" b/")[2].strip('"') if number and lines else ""
        body = list(_lines(lines, name))
        if name:
            added, removed = (
                sum(entry.background == background for entry in body) for background in ("added", "removed")
            )
            aside = f"+{added} {styler.glyphs['minus']}{removed}"
            if entries:
                entries.append(Entry(""))
            entries.append(Entry(name, Tone.ACCENT, f"{styler.glyphs['crumb']} ", heading=True, aside=aside))
        entries += body
    return entries


def _lines(lines: list[str], name: str) -> Iterator[Entry]:
    old = new = -1
    for line in lines:
        sign, code = line[:1], clipped(line[1:].rstrip("\r"))
        if hunk := _HUNK.match(line):
            if old >= 0 or hunk[3]:
                yield Entry(f"… {hunk[3][:200]}", Tone.MUTED, "  ", " " * 5)
            old, new = int(hunk[1]), int(hunk[2])
        elif old < 0 or sign == "\\":
            if not line.startswith(_HIDDEN_HEADERS):
                yield Entry(clipped(line), Tone.MUTED if name else Tone.TEXT)
        else:
            tone, background = _SIGNS.get(sign, (Tone.TEXT, ""))
            yield Entry(
                code, Tone.TEXT, f"{sign:<2}", f"{old if sign == '-' else new:>4} ", tone, background, name or "?"
            )
            old, new = old + (sign != "+"), new + (sign != "-")


def _gate(view: View) -> Gate | None:
    gate = view.gate[1] if view.gate and view.gate[0] is view.loop else None
    return gate if gate and gate.evidence and not view.selection.spot else None


def _tick(view: View) -> Tick | None:
    """While following, the latest tick that has changes to show."""
    if view.selection.spot:
        return view.tick
    return next((tick for tick in reversed(view.outline.worked) if tick.builds and tick.seen), view.tick)


def _changes(view: View, tick: Tick | None) -> Iterator[Entry]:
    from loopboard.core.workspace.snapshot_reader import SnapshotReader

    if tick and not tick.changes_the_tree:
        yield Entry("This tick changes no files.", Tone.MUTED)
        return
    if tick is None or tick.seen is None:
        yield Entry("The changes show here when a worker has ended.", Tone.MUTED)
        return
    history, after = SnapshotReader(view.run.contract, view.loop.home.path), tick.seen.after.tree
    try:
        text, is_whole = history.short_patch(tick.before.tree, after, MOST_BYTES)
        attempts = [history.short_patch(after, put.kept.tree, 2**15, put.paths[:100])[0] for put in tick.restored]
    except (BadInput, OSError) as error:
        yield Entry(f"The changes cannot be read: {getattr(error, 'cause', error)}", Tone.FAILED)
        return
    if not view.selection.spot:
        yield Entry(f"What {progress.tick_name(tick)} changed:", Tone.MUTED)
    if tick.undone:
        yield Entry("All of this was undone.", Tone.WARNING)
    yield from diff_entries(view.styler, text) if text or not is_whole else [Entry("No change lasted.", Tone.MUTED)]
    if not is_whole:
        yield Entry(f"This is only its start. The rest: loopboard diff {view.loop.name} --tick {tick.id}", Tone.WARNING)
    for attempt in attempts:
        yield from (Entry(""), Entry("The worker's changes to protected files, which were undone:", Tone.WARNING))
        yield from diff_entries(view.styler, attempt)
