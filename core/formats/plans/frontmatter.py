"""The frontmatter of a plan. An agent wrote it, so one bad value must not lose the others."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from loopboard.core.formats import fields
from loopboard.core.formats.fields import Field
from loopboard.core.formats.plans.document import Document
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import plain

_BLANK = re.compile(r"(?:<!--.*-->)?")  # Cursor writes the id of a plan above it, in a comment
_KEY = re.compile(r"([A-Za-z_][\w-]*)\s*:(.*)")


@dataclass(frozen=True, slots=True)
class Frontmatter:
    keys: dict[str, Field]

    def text(self, key: str) -> str:
        return next(iter(self.texts(key)), "")

    def texts(self, key: str, inner: str = "") -> list[str]:
        field = self.keys.get(key)
        if field and inner:
            try:
                field = field.keys().get(inner)
            except BadInput:
                return []
        scalars = [item.node.value for item in field.each() if isinstance(item.node.value, str)] if field else []
        return [plain(value).strip() for value in scalars if value.strip()]

    def each(self, key: str) -> list[Field]:
        return self.keys[key].each() if key in self.keys else []

    def line(self, key: str) -> int:
        return self.keys[key].line if key in self.keys else 1


def span(lines: Sequence[str]) -> range:
    """Its lines, with both rules. Empty if there is none."""
    start = next((index for index, line in enumerate(lines) if not _BLANK.fullmatch(line.strip())), 0)
    if lines[start].strip() != "---":
        return range(0)
    end = next((index for index in range(start + 1, len(lines)) if lines[index].rstrip() in ("---", "...")), start)
    # A checklist may simply begin with a horizontal rule.
    first = next((line for line in lines[start + 1 : end] if line.strip() and not line.startswith("#")), "")
    return range(start, end + 1) if _KEY.match(first) else range(0)


def read_strictly(lines: Sequence[str], path: Path) -> Frontmatter:
    whole = span(lines)
    return Frontmatter(_parse(lines, whole.start + 1, whole.stop - 1, path) if whole else {})


def read(lines: Sequence[str], path: Path, warnings: list[str]) -> Frontmatter:
    whole = span(lines)
    start, end = whole.start + 1, whole.stop - 1
    try:
        return read_strictly(lines, path)
    except BadInput as error:
        if sum(map(len, lines[start:end])) > fields.MOST_CHARACTERS:
            raise
        warnings.append(f"{path.name}:{error.line}: {error.cause}. The frontmatter is read key by key.")
    starts = [index for index in range(start, end) if _KEY.match(lines[index])]
    keys: dict[str, Field] = {}
    for first, after in zip(starts, [*starts[1:], end], strict=True):
        keys |= _literally(lines, first, after, path)
        with suppress(BadInput):
            keys |= _parse(lines, first, after, path)
    return Frontmatter(keys)


def position(document: Document, field: Field, node: yaml.Node) -> int:
    """Where a node of this field starts in the document's text."""
    line = field.offset + node.start_mark.line
    widened = len(_as_yaml(document.lines[line])) - len(document.lines[line])
    return document.starts[line] + int(node.start_mark.column) - widened


def _parse(lines: Sequence[str], start: int, end: int, path: Path) -> dict[str, Field]:
    return fields.parse("frontmatter", "\n".join(map(_as_yaml, lines[start:end])), path, start).keys()


def _as_yaml(line: str) -> str:
    """YAML allows no tab in indentation, and PyYAML counts more characters as line ends than an editor does."""
    text = line.lstrip("\t ")
    return line[: len(line) - len(text)].expandtabs(2) + re.sub("[\x85\u2028\u2029]", " ", text)


def _literally(lines: Sequence[str], start: int, end: int, path: Path) -> dict[str, Field]:
    """A key's value or list as it stands, for when YAML makes nothing of it."""
    name, _, value = (part.strip() for part in lines[start].partition(":"))
    if value.startswith("["):
        values = value.strip("[]").split(",")
    else:
        values = [value] if value else [line.strip()[2:] for line in lines[start:end] if line.strip()[:2] == "- "]
    node = yaml.SequenceNode("", [yaml.ScalarNode("", item.strip(" \"'"), _mark(start)) for item in values])
    return {name: Field(name, node, path, start + 1, 0)}


def _mark(line: int) -> yaml.Mark:
    return yaml.Mark("", 0, line, 0, None, 0)
