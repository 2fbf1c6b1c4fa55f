"""A reviewer's comments on lines, and the one request that they become. They are stored: add fields with defaults."""

from collections.abc import Sequence

from loopboard.core.model.record import Record
from loopboard.core.model.text import count, fenced, one_line, plain

_MOST_QUOTED, _LONGEST_LINE = 12, 200


class Comment(Record, frozen=True):
    path: str
    first: int  # in the new file; 0 for the file as a whole
    last: int
    text: str
    quote: tuple[str, ...] = ()  # its lines, each with the diff's sign
    tree: str = ""  # in which the lines are counted
    is_sent: bool = False

    @property
    def is_on_removed_lines(self) -> bool:
        return bool(self.quote) and all(line.startswith("-") for line in self.quote)

    @property
    def place(self) -> str:
        if not self.first:
            return self.path
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")


def request(comments: Sequence[Comment], text: str = "") -> str:
    """Its first line can stand as a title."""
    if not comments:
        return text
    opening = text.strip() or f"Address {count(len(comments), 'review comment')}"
    ordered = sorted(comments, key=lambda comment: (comment.path, comment.first))
    return "\n\n".join([opening, *map(_with_its_lines, ordered)])


def _with_its_lines(comment: Comment) -> str:
    place = one_line(comment.place, 1000)
    heading = f"On the lines removed before {place}:" if comment.is_on_removed_lines else f"On {place}:"
    if not comment.quote:
        return f"{heading}\n{comment.text}"
    quoted = [plain(line[:_LONGEST_LINE]) + ("…" if len(line) > _LONGEST_LINE else "") for line in comment.quote]
    if len(quoted) > _MOST_QUOTED:
        quoted[_MOST_QUOTED - 3 : -2] = ["…"]
    return "\n".join([heading, fenced("\n".join(quoted), "diff"), comment.text])
