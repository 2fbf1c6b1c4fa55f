"""From the words of a `Depends:` line to the units that they name."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from loopboard.core.formats.plans import headings
from loopboard.core.formats.plans.markdown import Outline

_NONE = re.compile(r"\W*(?:(?:none|nothing|n/a|no dependenc\w+)\b|$)", re.I)
_PARTS = re.compile(r"[,;&+]|\band\b", re.I)
# As in "Task 2. Blocks: 4, 5".
_OTHER_MATTER = re.compile(r" [—–-] |\. |[|·]|\b(?:blocks|unblocks|parallel|but|not)\b", re.I)
_NAME = re.compile(rf"(?:({'|'.join(headings.KINDS)})s?\s+)?#?(\w(?:[\w.–-]*\w)?)", re.I)
_RANGE = re.compile(r"(\D*)(\d{1,5})[–-]\1(\d{1,5})")


class Names:
    """`starts` are the lines of the units, in order, and `labels` are their ids as the plan writes them."""

    def __init__(self, outline: Outline, starts: Sequence[int], labels: Sequence[str], ids: Sequence[str]) -> None:
        self._ids = ids
        self._spans: defaultdict[tuple[str, str], list[range]] = defaultdict(list)  # the units behind each name
        numbered = list(headings.numbered(outline))
        lines = set(starts)
        self._own_words = {each.word.lower() for each in numbered if each.heading.start in lines}
        for place, (label, name) in enumerate(zip(labels, ids, strict=True)):
            for key in {label.lower(), name.lower()}:
                self._spans["", key].append(range(place, place + 1))
        for each in numbered:  # a group stands for the units in it
            word = each.word.lower()
            if each.heading.start not in lines:
                span = range(bisect_left(starts, each.heading.start), bisect_left(starts, each.heading.end))
                self._spans["" if word in self._own_words else word, each.id.lower()] += [span] if span else []
        for spans in self._spans.values():
            spans.sort(key=lambda span: span.start)

    def needs(self, place: int, values: Sequence[str]) -> tuple[str, ...]:
        """A name that fits no unit stays as it was written, for the warning."""
        found: list[str] = []
        for value in (value for value in values if not _NONE.match(value)):
            word = ""  # "Phases 1 and 2" gives it once
            said = _OTHER_MATTER.split(re.sub(r"\([^()]*\)|[`*\[\]]", "", value))[0]
            for part in filter(None, map(str.strip, _PARTS.split(said))):
                match = _NAME.match(part)
                word = ((match and match[1]) or word).lower()
                found += (match and list(self._named(place, word, match[2].lower()))) or [part]
        return tuple(dict.fromkeys(found))

    def _named(self, place: int, word: str, name: str) -> Iterator[str]:
        # "Phase 1" is not task 1, but people do call any unit a task or a step.
        is_own = word in self._own_words or headings.KINDS.get(word) is not headings.Kind.PHASE
        spans = self._spans.get((word, name)) or (self._spans.get(("", name)) if is_own else None)
        if spans:
            # Numbers may start again in each phase. The nearest one above is then meant.
            span = spans[max(0, bisect_left(spans, place, key=lambda span: span.start) - 1)]
            yield from self._ids[span.start : place if len(span) > 1 and place in span else span.stop]
        elif ends := _RANGE.fullmatch(name):
            for number in range(int(ends[2]), int(ends[3]) + 1):
                if not (found := list(self._named(place, word, f"{ends[1]}{number:0{len(ends[2])}}"))):
                    yield f"{ends[1]}{number}"  # the warning then shows where the range broke off
                    return
                yield from found
