"""What the board says for a few seconds, above the keys: what a key did, or why it did nothing."""

import time

from loopboard.core.watch.project import Watch
from loopboard.tui.board.panes.banner import strip
from loopboard.tui.board.preferences import Preferences
from loopboard.tui.board.rows import Row
from loopboard.tui.board.styles import Styler
from loopboard.tui.words import Line, Tone

_SECONDS = {Tone.FAILED: 12.0, Tone.WARNING: 8.0}
_GLYPHS = {Tone.FAILED: "failed", Tone.WARNING: "interrupted", Tone.PASSED: "passed"}
_MOST_AT_ONCE = 3


class Notices:
    def __init__(self) -> None:
        self._showing: list[tuple[Line, float]] = []
        self._told: set[str] = set()

    @property
    def are_showing(self) -> bool:
        return bool(self._showing)

    def add(self, text: str, tone: Tone) -> None:
        self._showing = [(Line(" ".join(text.split()), tone), time.monotonic() + _SECONDS.get(tone, 3.0))]

    def remove(self, text: str) -> None:
        self._showing = [(line, until) for line, until in self._showing if line.text != " ".join(text.split())]

    def clear(self) -> None:
        self._showing = []

    def gather(self, watch: Watch, preferences: Preferences, *, polling: bool) -> None:
        """Each problem is told once for as long as it stands."""
        problems = [
            f"{loop.name}: its ledger is damaged. See `loopboard status`." for loop in watch.loops if loop.damage
        ]
        problems += [f"Not shown: {problem.file}: {problem.cause}" for problem in watch.problems]
        problems += preferences.problems
        if polling:
            problems.append("File events do not arrive here, so the board polls instead.")
        fresh = [problem for problem in problems if problem not in self._told]
        self._told = set(problems)
        until = time.monotonic() + _SECONDS[Tone.WARNING]
        self._showing += [(Line(problem, Tone.WARNING), until) for problem in fresh[-_MOST_AT_ONCE:]]

    def rows(self, styler: Styler, width: int) -> list[Row]:
        self._showing = [(line, until) for line, until in self._showing if until > time.monotonic()]
        lines = [line for line, _ in self._showing]
        return [
            row
            for line in lines
            for row in strip(styler, styler.glyphs[_GLYPHS.get(line.tone, "crumb")], line, width, 5)
        ]
