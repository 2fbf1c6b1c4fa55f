"""The drafts of a new screen, and the note by which the user picks one."""

import html
import re

from loopboard.core.model.text import one_line

FEWEST, MOST = 2, 3
_PICK = re.compile(
    r"(?:(?:use |pick |take )?(?:draft|option|variant|number|no\.?|시안)\s*)?#?(\d{1,9})(?: ?[번안])?"
    r"(?:\s*(?:[.!,:;)—–-](?:\s+|$)|[,:;—–](?!\d))|\s+(?=(?:but|with|please)\b)|$)(?!\s*(?:and |or )?\d+\W*$)(.*)",
    re.I | re.S,
)


def pick(note: str) -> tuple[int | None, str]:
    """The draft's number, and what else the note says. "2 columns" is no pick, but a design in the user's own words."""
    found = _PICK.fullmatch(note.strip())
    return (int(found[1]), found[2]) if found else (None, note.strip())


def why_no_answer(note: str, drafts: int) -> str:
    number, rest = pick(note)
    if number is None:
        return "" if rest else "no draft was picked"
    return "" if 1 <= number <= drafts else f"there is no draft {number}"


def title(page: str) -> str:
    found = re.search(r"<title>([^<]*)", page, re.I)
    return one_line(html.unescape(found[1]), 80) if found else ""
