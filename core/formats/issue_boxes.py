"""The criteria in a story's issue: boxes that are tagged `[command]` or `[agent-read]`. No other box is touched."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from loopboard.core.formats.plans import markdown
from loopboard.core.model.contract import IssueBox
from loopboard.core.model.text import one_line

_DRESS = r"[*_`]{0,3}"
_ID = r"[A-Z]+(?:[-_][A-Z]+\d*)*[-_]?\d+(?:[.-]\d+)*[a-z]?"
_TAGGED = re.compile(
    rf"\[ \]\s+(?:{_DRESS}[\[(]?({_ID})[\])*_`:.—–\s-]{{0,12}})?"
    rf"{_DRESS}\\?\[(command|agent-read)\\?\](?!\(){_DRESS}(?:[:：](?:\*+(?=\s))?)?\s*(\S.*)",
    re.I | re.S,
)
_OPEN = re.compile(r"^([ \t]*(?:[-*+]|\d+[.)])[ \t]+)\[ \]")
_LINE_END = re.compile(r"(\r\n|\r|\n)")


def read(body: str) -> tuple[IssueBox, ...]:
    """Those that are not ticked yet."""
    return tuple(dict.fromkeys(box for _, box in _open_boxes(_LINE_END.split(body)[::2])))


def ticked(body: str, boxes: Collection[IssueBox]) -> str:
    """No other character changes. A box whose text has been edited since it was read is another box."""
    parts = _LINE_END.split(body)
    for line, box in _open_boxes(parts[::2]):
        if box in boxes:
            parts[2 * line] = _OPEN.sub(r"\1[x]", parts[2 * line])
    return "".join(parts)


def _open_boxes(lines: list[str]) -> Iterator[tuple[int, IssueBox]]:
    for item in markdown.outline(lines, Path("the issue")).items:
        if _OPEN.match(lines[item.start]) and (found := _TAGGED.fullmatch(item.text)):
            yield item.start, IssueBox(found[1] or "", found[2].lower(), one_line(found[3], 2000))
