"""State in plain words. The commands and the board say the same things, so they say them from here."""

from enum import StrEnum
from typing import NamedTuple


class Tone(StrEnum):
    """What a line means. A theme gives each meaning its colour."""

    TEXT = "text"
    MUTED = "muted"
    ACCENT = "accent"
    PASSED = "passed"
    FAILED = "failed"
    WARNING = "warning"
    GATE = "gate"


class Line(NamedTuple):
    text: str
    tone: Tone = Tone.TEXT
