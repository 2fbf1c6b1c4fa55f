"""What a loop remembers for later prompts: builders' lessons, the user's kept notes, and their answers."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum

from loopboard.core.model.commands import Answer, Forget, Request, Steer
from loopboard.core.model.facts import Gate, GateKind
from loopboard.core.model.record import Record
from loopboard.core.model.text import one_line, plain

MOST_LESSONS = 30  # the oldest go first
_MOST_LINES, _LONGEST = 10, 500  # of each kind, from one worker
_LEAD = r"[ \t*_`#>+•-]{0,12}"
_LESSON, _CAVEAT, _QUESTION = (
    re.compile(rf"^{_LEAD}(?:\d{{1,2}}[.)] )?\**{word}(?: ?\d{{1,2}})?[ \t*_`]{{0,8}}:\**(.*)$", re.M)
    for word in ("LESSON", "CAVEAT", "QUESTION")
)
_HEADING = re.compile(
    r"(?:#{1,6} )?[\W]{0,6}"
    r"(?:known (?:issues?|limitations?|problems?|gaps?)|caveats?|limitations?|open issues?)[\s*_:]*",
    re.I,
)
_ITEM = re.compile(r" {0,3}(?:[-*+•]|\d{1,3}[.)]) +(.*)")
_NOTHING = re.compile(r"(?:none|n/a|nothing|no (?:known )?(?:issues|caveats|lessons))?(?: known)?\W*", re.I)
# A note at any other gate is about that moment, and goes to the next worker only.
_DECIDING = (GateKind.QUESTION, GateKind.CHECKPOINT, GateKind.PLAN, GateKind.MERGE)


class MemoKind(StrEnum):
    LESSON = "lesson"
    NOTE = "note"
    ANSWER = "answer"


class Memo(Record, frozen=True):
    kind: MemoKind
    text: str
    question: str = ""  # that it answers
    occasion: str = ""  # where it answers no question

    @property
    def in_full(self) -> str:
        if self.question:
            return f"{self.question}\n  The user's answer: {self.text}"
        return f"{self.occasion}: {self.text}" if self.occasion else self.text


def lessons_in(message: str) -> tuple[str, ...]:
    return _tidied(_LESSON.findall(message))


def questions_in(message: str) -> tuple[str, ...]:
    return _tidied(_QUESTION.findall(message))


def caveats_in(message: str) -> tuple[str, ...]:
    return _tidied([*_CAVEAT.findall(message), *_listed_under_a_heading(message)])


def with_memo(memory: list[Memo], memo: Memo) -> list[Memo]:
    if memo in memory:
        return memory
    too_old = [each for each in (*memory, memo) if each.kind is MemoKind.LESSON][:-MOST_LESSONS]
    return [each for each in (*memory, memo) if each not in too_old]


def after_request(memory: list[Memo], request: Request) -> list[Memo]:
    if isinstance(request, Forget):
        return [memo for memo in memory if memo.in_full != request.text]
    if isinstance(request, Steer) and request.keep:
        return with_memo(memory, Memo(MemoKind.NOTE, request.text))
    return memory


def after_answer(memory: list[Memo], gate: Gate, answer: Answer) -> list[Memo]:
    if gate.kind not in _DECIDING or not answer.note or (gate.kind is GateKind.MERGE and answer.approved):
        return memory
    if gate.offers_drafts:  # a draft's number means nothing to a later worker
        return memory
    if gate.kind in (GateKind.QUESTION, GateKind.CHECKPOINT):
        said = answer.note if answer.approved else f"No. {answer.note}"
        return with_memo(memory, Memo(MemoKind.ANSWER, said, gate.question))
    what = "the plan" if gate.kind is GateKind.PLAN else "the finished work"
    how = "asked for changes to" if answer.revises else "approved" if answer.approved else "rejected"
    return with_memo(memory, Memo(MemoKind.ANSWER, answer.note, occasion=f"The user {how} {what}"))


def _listed_under_a_heading(message: str) -> Iterator[str]:
    is_inside = False
    for line in message.splitlines():
        if is_inside and (item := _ITEM.fullmatch(line)):
            yield item[1]
        elif line.strip() and not (is_inside and line.startswith(" ")):
            is_inside = len(line) < 80 and bool(_HEADING.fullmatch(line.strip()))


def _tidied(lines: Iterable[str]) -> tuple[str, ...]:
    texts = (one_line(plain(line), _LONGEST).strip("* ") for line in lines)
    return tuple(dict.fromkeys(text for text in texts if not _NOTHING.fullmatch(text)))[:_MOST_LINES]
