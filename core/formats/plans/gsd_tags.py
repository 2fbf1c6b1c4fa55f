"""The tagged sections of a GSD plan. They look like XML but are not: text is unescaped, and tags get quoted."""

import re
import textwrap
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from loopboard.core.formats.plans.markdown import Outline

_NAMES = (
    "objective|execution_context|tasks|task|name|files|action|verify|automated|done|verification|success_criteria"
    "|what-built|how-to-verify|decision|options|instructions"
)
_TAG = re.compile(rf"<(/?)({_NAMES})(\s[^<>\n]{{0,300}})?>")
_TAG_END = re.compile(r"</?[\w-]+(?:\s[^<>]*)?>$")
_ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#[0-9]{2,3}|#x[0-7][0-9a-fA-F]);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_HOLDERS = ("task", "tasks")


@dataclass(slots=True)
class Element:
    name: str
    attributes: str
    line: int  # counted from 1
    opening: int
    start: int
    end: int = -1
    closing: int = -1


class Tags:
    def __init__(self, outline: Outline) -> None:
        self.source = "\n".join(outline.lines)
        self.elements = _elements(outline)
        self._openings = [element.opening for element in self.elements]

    def all(self, name: str, within: Element | None = None) -> list[Element]:
        span = self.elements
        if within:
            span = span[bisect_left(self._openings, within.start) : bisect_left(self._openings, within.end)]
        return [element for element in span if element.name == name and element.end >= 0]

    def inner(self, element: Element) -> str:
        first, _, rest = self.source[element.start : element.end].partition("\n")
        return f"{first}\n{textwrap.dedent(rest)}".strip()

    def text(self, name: str, within: Element | None = None) -> str:
        return next((self.inner(element) for element in self.all(name, within)), "")


def decoded(text: str) -> str:
    if text.startswith("<![CDATA[") and text.endswith("]]>"):
        return text[9:-3]
    return _ENTITY.sub(lambda match: _ENTITIES.get(match[1]) or _character(match[1]), text)


def _character(number: str) -> str:
    return chr(int(number[2:], 16) if number[1] == "x" else int(number[1:]))


def _elements(outline: Outline) -> list[Element]:
    found: list[Element] = []
    opened: dict[str, Element] = {}
    for number, offset, tag in _tags(outline):
        line, name = tag.string, tag[2]
        before, after = (
            line[max(0, tag.start() - 400) : tag.start()].rstrip(),
            line[tag.end() : tag.end() + 4000].lstrip(),
        )
        if "automated" in opened and name != "automated" and before:
            continue  # a command may search for a tag
        if before.endswith("`") and after.startswith("`"):
            continue
        if not tag[1]:
            pair = name not in _HOLDERS and f"</{name}>" in after and before.count("`") % 2 == 0
            if not (tag[3] or "").endswith("/") and (not before or _TAG_END.search(before) or pair):
                if name == "task" and name in opened:
                    _close(opened, name, offset + tag.start(), offset + tag.start())
                found.append(Element(name, tag[3] or "", number + 1, offset + tag.start(), offset + tag.end()))
                opened[name] = found[-1]
        elif name in opened and (not before or not after or after[0] == "<" or opened[name].line == number + 1):
            _close(opened, name, offset + tag.start(), offset + tag.end())
    end = sum(map(len, outline.lines)) + len(outline.lines)
    for name in _HOLDERS:
        if name in opened:
            _close(opened, name, end, end)
    return found


def _close(opened: dict[str, Element], name: str, end: int, closing: int) -> None:
    """What is still open inside it was only a mention, except for a task, which ends with its holder."""
    element = opened.pop(name)
    element.end, element.closing = end, closing
    for inner in [inner for inner in opened.values() if inner.start > element.start]:
        del opened[inner.name]
        if inner.name == "task":
            inner.end = inner.closing = end


def _tags(outline: Outline) -> Iterator[tuple[int, int, re.Match[str]]]:
    examples = {line for block in (*outline.fences, *outline.comments) if _is_example(outline, block) for line in block}
    offset = 0
    for number, line in enumerate(outline.lines):
        if "<" in line and number not in examples:
            yield from ((number, offset, tag) for tag in _TAG.finditer(line))
        offset += len(line) + 1


def _is_example(outline: Outline, block: range) -> bool:
    """Fences in these files often pair up wrongly. One that closes a tag from outside it is not believed."""
    depth: Counter[str] = Counter()
    for line in outline.lines[block.start : block.stop]:
        for tag in _TAG.finditer(line):
            depth[tag[2]] += -1 if tag[1] else 1
            if depth[tag[2]] < 0:
                return False
    return block.start != outline.unclosed
