"""What a loop takes from a worker's last words, and how much of it it keeps."""

import pytest

from loopboard.core.model import handoff, memory
from loopboard.core.model.memory import Memo, MemoKind


@pytest.mark.parametrize(
    ("message", "caveats"),
    [
        ("CAVEAT: Slow\n- **CAVEAT:** Slow\nCAVEAT: none", ["Slow"]),
        ("## Known issues\n\n- Slow\n  on large files\n2. Untested\n\n## Done\n- Tags", ["Slow", "Untested"]),
        ("**Limitations:**\n* Slow\nACTION: done\n- Tags", ["Slow"]),
        ("Known issues\n- None.", []),
        ("I fixed the known issues\n- Tags", []),
    ],
)
def test_caveats_are_read_as_models_write_them(message, caveats):
    assert list(memory.caveats_in(message)) == caveats


def test_one_worker_gives_few_lessons_and_the_loop_keeps_the_newest_beside_the_users_notes():
    assert len(memory.lessons_in("".join(f"LESSON: {number} {'x' * 900}\n" for number in range(50)))) == 10
    kept = [Memo(MemoKind.NOTE, "mine")]
    for number in (*range(40), 39):
        kept = memory.with_memo(kept, Memo(MemoKind.LESSON, str(number)))
    assert [memo.text for memo in kept] == ["mine", *map(str, range(10, 40))]


@pytest.mark.parametrize(
    ("text", "harmless"),
    [
        ("Fixes #7", "Fixes issue #7"),
        ("closed: a/b#7", "closed: issue a/b#7"),
        ("Resolve https://example.com/7", "Resolve issue https://example.com/7"),
        ("Fix the prefix #7", "Fix the prefix #7"),
    ],
)
def test_no_text_closes_an_issue(text, harmless):
    assert handoff.closing_nothing(text) == harmless
