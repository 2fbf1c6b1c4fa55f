"""A line such as `**Status:** Draft` or `status: "To Do"`, whose value can be replaced and the rest left alone."""

import re
from dataclasses import dataclass

from loopboard.core.formats.plans.document import Document, Edit

_MARKDOWN = re.compile(r"\s*(?:[-*+>]\s+)?[*_]{0,2}status[*_]{0,2} ?[:：](?:[*_]{1,2}(?=\s|$))?[ \t\xa0]*", re.I)
_YAML = re.compile(r"""[^:]*:[ \t\xa0]*(?:"([^"]*)"|'([^']*)'|((?:(?![ \t]#)[^#]|(?<=\S)#)*))""")
_LONGEST = 2000


@dataclass(frozen=True, slots=True)
class Status:
    line: int  # counted from 0
    start: int
    value: str
    tight: bool = False  # it is empty, and no space follows the colon

    def set(self, value: str) -> Edit:
        return Edit(self.start, self.start + len(self.value), " " * (self.tight and bool(value)) + value)

    def says(self, *words: str) -> bool:
        """Whether its first word is one of these, whatever signs stand before it."""
        first = re.match(r"[\W_]*([^\W_]+(?:-[^\W_]+)*)(?![^\W_]|\s*[|/])", self.value)
        return first is not None and first[1].lower() in words


def in_markdown(document: Document, line: int) -> Status | None:
    text = document.lines[line]
    if len(text) > _LONGEST or not (label := _MARKDOWN.match(text)):
        return None
    value = text[label.end() :].partition("<!--")[0].rstrip()
    if label[0].count("**") == 1:  # the whole line is in bold
        value = value.rpartition("**")[0] or value
    return Status(line, document.starts[line] + label.end(), value, not value and not label[0][-1].isspace())


def in_yaml(document: Document, line: int) -> Status | None:
    """The value of the key on that line, without its quotes or its comment."""
    if not (match := _YAML.match(document.lines[line][:_LONGEST])):
        return None
    group = match.lastindex or 3
    value = match[group].rstrip() if group == 3 else match[group]
    return Status(line, document.starts[line] + match.start(group), value, not value and match[0].endswith(":"))
