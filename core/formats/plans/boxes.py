"""Checkboxes in Markdown lists: finding them, quoting them, ticking them and putting them back."""

import re
import textwrap
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from loopboard.core.formats.plans import manual
from loopboard.core.formats.plans.document import Document, Edit
from loopboard.core.formats.plans.markdown import Item, Outline
from loopboard.core.model.contract import Unit
from loopboard.core.model.text import plain

_BRACKETS = re.compile(r"\[([ \t\xa0xX~/-]?)\]")
_BOX = re.compile(_BRACKETS.pattern + r"(\\?\*(?=\s))?(?![(\[])[:\s]*")
# The rest of a wrapped sentence, as opposed to a note that someone added below it.
_WRAPPED = re.compile(r"(?![\w ]{1,20}:)[a-z`(]")
_WRAPPED_AT = 70  # a shorter line ended because its writer ended it
_QUOTED = re.compile(r"^ *- \[ \] (.*)", re.M)


@dataclass(frozen=True, slots=True)
class Box:
    item: Item
    offset: int  # of what stands between its brackets
    state: str
    optional: bool
    text: str
    length: int  # the lines that its text takes
    depth: int  # the boxes that it lies within
    manual: bool  # it is for a person

    @property
    def ticked(self) -> bool:
        return self.state in ("x", "X")

    @property
    def started(self) -> bool:
        return self.state in ("-", "~", "/")

    def set(self, state: str) -> Edit:
        return Edit(self.offset, self.offset + len(self.state), state)


def find(document: Document, outline: Outline) -> list[Box]:
    found = []
    depths: dict[int, int] = {}
    manual_lines = manual.sections(outline)
    manual_until = 0  # the end of the last box for a person, since those within it are for them too
    for item in outline.items:
        depth = depths[id(item.parent)] if item.parent else 0
        first, *rest = item.text.split("\n")
        match = _BOX.match(first)
        depths[id(item)] = depth
        if not match or not (words := [first[match.end() :]])[0].strip():
            continue
        if not (brackets := _BRACKETS.search(document.lines[item.start])):
            continue
        depths[id(item)] += 1
        for above, line in enumerate(rest, item.start):
            # A tick makes `[]` one longer, and must not change a title.
            length = len(document.lines[above].rstrip()) + (above == item.start and not brackets[1])
            if length < _WRAPPED_AT or words[-1].rstrip().endswith(".") or not _WRAPPED.match(line.strip()):
                break
            words.append(line)
        offset = document.starts[item.start] + brackets.start(1)
        text = " ".join(plain(" ".join(words)).split())
        if item.start in manual_lines or manual.is_step(text):
            manual_until = max(manual_until, item.end)
        found.append(Box(item, offset, brackets[1], bool(match[2]), text, len(words), depth, item.start < manual_until))
    return found


def quoted(boxes: Iterable[Box]) -> str:
    """The same whether they are ticked or not."""
    return "\n".join(f"{'  ' * box.depth}- [ ] {_label(box)}" for box in boxes)


def persons_last(boxes: Iterable[Box]) -> list[Box]:
    """So that a unit's marks begin with those of the boxes in its goal."""
    return sorted(boxes, key=lambda box: box.manual)


def for_a_person(boxes: Iterable[Box]) -> tuple[str, ...]:
    """What the user must confirm before a mark ticks these."""
    texts = [box.text for box in boxes if box.manual]
    return ("; ".join(texts),) if texts else ()


def only_a_person_is_left(boxes: Sequence[Box]) -> bool:
    """There was work, and all of it is ticked."""
    work = [box for box in boxes if not box.manual]
    return bool(work) and all(box.ticked for box in work) and not all(box.ticked for box in boxes)


def detail(outline: Outline, spans: Sequence[range], boxes: Sequence[Box]) -> str:
    """What stands around the boxes. A nested box is repeated where detail hangs from it."""
    start = spans[0].start
    lines = {number: outline.lines[number] for span in spans for number in span if number < len(outline.lines)}
    for box in boxes:
        own = range(box.item.start, box.item.start + box.length)
        for number in own:
            lines.pop(number, None)
        if own.start > start and any(line.strip() for line in outline.lines[own.stop : box.item.end]):
            lines[own.start] = f"{outline.lines[own.start].partition('[')[0]}{box.text}"
    return plain(textwrap.dedent("\n".join(lines[number] for number in sorted(lines)))).strip()


def marks(boxes: Iterable[Box]) -> tuple[bool, ...]:
    """Two for each box: whether it is ticked, and whether it is started."""
    return tuple(flag for box in boxes for flag in (box.ticked, box.started))


def restored(boxes: Sequence[Box], unit: Unit) -> Iterator[Edit]:
    """Boxes are matched by their text, since some may have been added or moved. A new one is left open."""
    before: defaultdict[str, deque[tuple[bool, bool]]] = defaultdict(deque)
    labels = _QUOTED.findall(unit.goal)
    for label, ticked, started in zip(labels, unit.marks[::2], unit.marks[1::2], strict=False):
        before[label].append((ticked, started))
    for index, box in enumerate(boxes):
        if same := before[_label(box)]:
            ticked, started = same.popleft()
        elif 2 * len(boxes) == len(unit.marks):  # reworded in its place
            ticked, started = unit.marks[2 * index : 2 * index + 2]
        else:
            ticked = started = False
        if (box.ticked, box.started) != (ticked, started):
            yield box.set("x" if ticked else "-" if started else " ")


def _label(box: Box) -> str:
    return f"(optional) {box.text}" if box.optional else box.text
