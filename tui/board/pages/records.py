"""The ledger in plain words, and the contract."""

from collections.abc import Iterator
from functools import partial

from loopboard.core.store.loop import Loop
from loopboard.core.watch import slices
from loopboard.tui.board.pages.blocks import Block, Lines, LogCache
from loopboard.tui.board.pages.brief import labelled
from loopboard.tui.board.pages.checks import output
from loopboard.tui.board.pages.entry import Entry
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone, progress
from loopboard.tui.words.contract import contract_rows


def ledger(view: View, log_cache: LogCache) -> Iterator[Block]:
    if view.foreign:
        yield log_cache.log(view.foreign.seen.file, partial(output, indent=""))
    else:
        yield log_cache.log(view.loop.home.ledger, partial(_narrated, view.loop), verbatim=False)


def contract(view: View, log_cache: LogCache) -> Iterator[Block]:
    yield Lines("contract", partial(_terms, view))


def _narrated(loop: Loop, lines: bytes) -> list[Entry]:
    return [
        Entry(*line, stamp=f"{progress.clock(event.at)}  ")
        for event in slices.events(lines)
        for line in progress.narrate(event, loop.state)
    ]


def _terms(view: View) -> Iterator[Entry]:
    if view.foreign:
        seen = view.foreign.seen
        rows = [
            ("loop", f"{view.loop.name}, run by {seen.tool}; read-only here"),
            ("file", str(seen.file)),
            *seen.terms,
        ]
    else:
        rows = contract_rows(view.run.contract)
    width = max(9, min(18, max(len(label) for label, _ in rows) + 2))
    for label, text in rows:
        yield from labelled(label, text, width=width)
    for memo in view.loop.state.memory:
        yield from labelled(memo.kind, memo.in_full, width=width)
    for warning in view.run.contract.warnings:
        yield from labelled("warning", warning, Tone.WARNING, width)
