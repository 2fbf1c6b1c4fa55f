"""A pane's frame, with its titles, its cursor and its scroll bar. In a side panel it is a single rule."""

from dataclasses import dataclass, field

from loopboard.tui.board.rows import Row, cells
from loopboard.tui.board.styles import Styler
from loopboard.tui.words import Tone


@dataclass(slots=True)
class PaneContent:
    title: Row
    rows: list[Row]
    corner: Row = field(default_factory=list)
    foot: Row = field(default_factory=list)
    foot_corner: Row = field(default_factory=list)
    chosen: range = range(0)  # rows
    marked: range = range(0)  # rows with the cursor beside them, on their own background
    scroll: tuple[float, float] | None = None  # the shares of the whole at which what is in sight starts and ends


class Window:
    """Which part of a long list is in sight."""

    def __init__(self) -> None:
        self.top = 0
        self.height = 1
        self._anchor: object = None

    def over(self, count: int, height: int, anchor: object, index: int | None) -> range:
        """It goes to `index` only when the anchor changes, or it would fight the mouse wheel."""
        if index is not None and (anchor, index, height) != self._anchor:
            self._anchor = anchor, index, height
            behind, ahead = min(2, (height - 1) // 3), height // 3  # what comes next matters too
            self.top = min(max(self.top, index + ahead - height + 1), index - behind)
        self.top, self.height = max(0, min(self.top, count - height)), max(1, height)
        return range(self.top, min(count, self.top + height))


def share(shown: range, count: int) -> tuple[float, float] | None:
    return (shown.start / count, shown.stop / count) if len(shown) < count else None


def room(width: int, height: int, boxed: bool) -> tuple[int, int]:
    return (max(1, width - 4), max(0, height - 2)) if boxed else (max(1, width - 2), max(0, height - 1))


def frame(
    styler: Styler, content: PaneContent, width: int, height: int, *, boxed: bool = True, tone: str = "border"
) -> list[Row]:
    inner, lines = room(width, height, boxed)
    box = styler.glyphs["box"]
    side = styler.text(box[5], tone) if boxed else []
    thumb = range(0)
    if content.scroll and lines > 1:
        start, end = content.scroll
        length = min(lines - 1, max(1, round((end - start) * lines)))
        first = lines - length if end >= 1 else min(lines - length, round(start * lines))
        thumb = range(first, first + length)
    framed = [_rule(styler, box[:2] if boxed else box[4] * 2, content.title, content.corner, width, tone)]
    for y in range(lines):
        bar = styler.glyph("thumb", Tone.MUTED if tone == "border" else Tone.TEXT) if y in thumb else []
        gutter = styler.glyph("cursor", Tone.ACCENT) if y in content.chosen or y in content.marked else styler.gap()
        row = gutter + styler.fit(content.rows[y] if y < len(content.rows) else [], inner)
        row += styler.gap() if boxed else bar or styler.gap()
        framed.append(
            side + (styler.on(row, "selection") if y in content.chosen else row) + ((bar or side) if boxed else [])
        )
    if boxed:
        framed.append(_rule(styler, box[2:4], content.foot, content.foot_corner, width, tone))
    return framed[:height]


def _rule(styler: Styler, ends: str, left: Row, right: Row, width: int, tone: str) -> Row:
    line = styler.glyphs["box"][4]
    right = (
        styler.gap() + right + styler.gap()
        if right and min(cells(left), width // 2) + cells(right) + 7 <= width
        else []
    )
    left = styler.gap() + styler.cut(left, width - 4 - cells(right) - bool(right)) + styler.gap() if left else []
    fill = styler.text(line * (width - 2 - cells(left) - cells(right)), tone)
    return styler.text(ends[0], tone) + left + fill + right + styler.text(ends[1], tone)
