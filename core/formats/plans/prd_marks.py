"""How a story in a prd.json says that it is done. A writer keeps to the keys and the words that it finds."""

from collections.abc import Iterator, Sequence

from loopboard.core.formats.plans import jsontree
from loopboard.core.formats.plans.document import Document, Edit
from loopboard.core.formats.plans.jsontree import Node

CRITERIA = ("acceptanceCriteria", "acceptance_criteria", "acceptance", "criteria", "steps")
FLAGS = ("passes", "complete", "completed", "done", "passed", "tested")
_DONE = ("completed", "complete", "done", "passed", "passing", "finished", "closed")
_OPEN = ("pending", "todo", "open", "in_progress", "in-progress", "in progress", "not_started", "not-started")
_HELD = ("not started", "blocked", "failed", "failing", "ready", "backlog", "planned", "skipped", "deferred", "review")
_WORDS = (*_OPEN, *_HELD, *_DONE)
_BITS = 5  # a unit's marks are booleans, so its status is kept as the bits of its place among the words
_NO_STATUS = 2**_BITS - 1


def is_done(story: Node) -> bool:
    if flag := _flag(story):
        return _is_true(flag)
    if status := _status(story):
        return status.text.lower() in _DONE
    flags = _criteria_flags(story)
    return bool(flags) and all(map(_is_true, flags))


def marks(story: Node) -> tuple[bool, ...]:
    """Whether its flag is set, whether it has one, its status, and then the flag of each criterion."""
    flag, status = _flag(story), _status(story)
    word = status.text.lower() if status else None
    place = _NO_STATUS if word is None else _WORDS.index(word) if word in _WORDS else 0
    bits = (bool(place >> bit & 1) for bit in range(_BITS))
    return bool(flag and _is_true(flag)), flag is not None, *bits, *map(_is_true, _criteria_flags(story))


def statuses(story: Node) -> tuple[str, ...]:
    """Whether it is `implemented`, if it says. That does not make it done, but a mark sets it too."""
    return (str(_is_true(flag)).lower(),) if (flag := _implemented(story)) else ()


def marked(document: Document, story: Node, stories: Sequence[Node]) -> Iterator[Edit]:
    flag, status = _flag(story), _status(story)
    if flag and not _is_true(flag):
        yield _set(flag, True)
    if (implemented := _implemented(story)) and not _is_true(implemented):
        yield _set(implemented, True)
    if status and status.text.lower() not in _DONE:
        used = (word for other in stories if (word := other.text_of("status").lower()) in _DONE)
        yield _reworded(status, next(used, "done" if status.text.lower() in ("todo", "open") else "completed"))
    if flag or status:
        return
    if flags := _criteria_flags(story):
        yield from (_set(each, True) for each in flags if not _is_true(each))
    else:
        key = next((key for other in stories for key in FLAGS if _is_flag(other.first(key))), "passes")
        yield jsontree.appended(document, story, f'"{key}": true')


def restored(story: Node, before: Sequence[bool], words: Sequence[str]) -> Iterator[Edit]:
    if (implemented := _implemented(story)) and _is_true(implemented) and "false" in words:
        yield _set(implemented, False)
    now = marks(story)
    flag, status = _flag(story), _status(story)
    if not before:  # it was never seen open, so it keeps its keys and takes the plainest words
        before = (False, now[1], *[status is None] * _BITS, *[False] * len(now))
    place = sum(bit << index for index, bit in enumerate(before[2 : 2 + _BITS]))
    if flag and not before[1] and _is_true(flag):
        yield jsontree.removed(story, flag)
    elif flag and now[0] != before[0]:
        yield _set(flag, before[0])
    if status and place == _NO_STATUS:
        if not flag and is_done(story):
            yield jsontree.removed(story, status)
    elif status and now[2 : 2 + _BITS] != tuple(before[2 : 2 + _BITS]):
        yield _reworded(status, _WORDS[place])
    for each, was in zip(_criteria_flags(story), before[2 + _BITS :], strict=False):
        if _is_true(each) != was:
            yield _set(each, was)


def _is_flag(node: Node | None) -> bool:
    return node is not None and not isinstance(node.value, dict | list)


def _flag(story: Node) -> Node | None:
    return next((node for key in FLAGS if _is_flag(node := story.first(key))), None)


def _implemented(story: Node) -> Node | None:
    return node if _is_flag(node := story.first("implemented")) else None


def _status(story: Node) -> Node | None:
    status = story.first("status")
    return status if status and isinstance(status.value, str) else None


def _criteria_flags(story: Node) -> list[Node]:
    return [flag for criterion in story.items_of(*CRITERIA) if (flag := _flag(criterion))]


def _is_true(flag: Node) -> bool:
    return flag.value is True or flag.text.lower() in ("true", "yes", "1")


def _set(flag: Node, value: bool) -> Edit:
    if flag.text in ("0", "1") and flag.end - flag.start == 1:
        return flag.set(int(value))
    words = next((words for words in (("false", "true"), ("no", "yes")) if flag.text.lower() in words), None)
    return _reworded(flag, words[value]) if words else flag.set(value)


def _reworded(node: Node, word: str) -> Edit:
    return node.set(word.upper() if node.text.isupper() else word.title() if node.text.istitle() else word)
