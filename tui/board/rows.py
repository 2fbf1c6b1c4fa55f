"""A row of styled text, measured in terminal cells so that wide text lines up.

The board draws thousands of these a second. Rich's `Text` does the same job at many times the cost.
"""

from collections.abc import Iterable
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.style import Style

Act = tuple[str, object]  # what a click does: a kind, and what it is about


class Span(NamedTuple):
    text: str
    style: Style
    act: Act | None = None


Row = list[Span]


def cells(row: Row) -> int:
    width = 0
    for text, _, _ in row:  # twice as fast as `sum`, for the few spans of a row
        width += len(text) if text.isascii() else cell_len(text)
    return width


def words(row: Row) -> str:
    return "".join(span.text for span in row)


def join(between: Row, rows: Iterable[Row]) -> Row:
    joined: Row = []
    for row in filter(None, rows):
        joined += between + row if joined else row
    return joined


def clickable(row: Row, kind: str, subject: object) -> Row:
    return [Span(span.text, span.style, span.act or (kind, subject)) for span in row]


def styled(row: Row, style: Style) -> Row:
    return [Span(span.text, span.style + style, span.act) for span in row]


def part(row: Row, start: int, end: int) -> Row:
    """By characters, not cells."""
    found, at = [], 0
    for span in row:
        if text := span.text[max(0, start - at) : max(0, end - at)]:
            found.append(Span(text, span.style, span.act))
        at += len(span.text)
    return found


def fitting(text: str, width: int) -> int:
    """How many of its characters fit."""
    if text.isascii() or width <= 0:
        return max(0, min(len(text), width))
    first = next(iter(chop_cells(text[: 4 * width], width)), "")
    return len(first) if cell_len(first) <= width else 0


def wrap(row: Row, width: int, *, at_spaces: bool = True) -> list[Row]:
    text, rows, start = words(row), [], 0
    while (end := start + max(1, fitting(text[start:], width))) < len(text):
        space = text.rfind(" ", start + (end - start) // 3 + 1, end + 1) if at_spaces else -1
        rows.append(part(row, start, end if space < 0 else space))
        start = end if space < 0 else space + 1
    return [*rows, part(row, start, len(text))]


def marked(row: Row, needle: str, style: Style) -> Row:
    """With each occurrence of a lower-case `needle` in that style."""
    text, found, at = words(row), [], 0
    lower = text.lower()
    while needle and len(lower) == len(text) and (hit := lower.find(needle, at)) >= 0:
        found += [*part(row, at, hit), Span(text[hit : hit + len(needle)], style)]
        at = hit + len(needle)
    return found + part(row, at, len(text)) if found else row
