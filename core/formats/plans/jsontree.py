"""JSON with the place of every value, so that one can be replaced and the rest left alone."""

import json
import re
from dataclasses import dataclass

from loopboard.core.formats.plans import limits
from loopboard.core.formats.plans.document import Document, Edit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import plain

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]]|[^\s{}\[\],:"]+', re.S)
_FENCES = ("```", "~~~")
_FENCE = re.compile(r"^[ \t]*(```|~~~)", re.M)
_LITERALS = {"true": True, "false": False, "null": None}


@dataclass(slots=True)
class Node:
    value: "dict[str, Node] | list[Node] | str | bool | None"  # a number is kept as it was written
    start: int
    end: int
    lead: int  # where its key starts, if it has one

    @property
    def members(self) -> dict[str, "Node"]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def items(self) -> list["Node"]:
        """A single value is a list of one."""
        return self.value if isinstance(self.value, list) else [] if self.value is None else [self]

    @property
    def text(self) -> str:
        return plain(self.value).strip() if isinstance(self.value, str) else ""

    def first(self, *keys: str) -> "Node | None":
        members = self.members
        return next((members[key] for key in keys if key in members), None)

    def text_of(self, *keys: str) -> str:
        members = self.members
        for key in keys:  # no generator, since a large plan asks this a hundred thousand times
            if key in members and (text := members[key].text):
                return text
        return ""

    def items_of(self, *keys: str) -> list["Node"]:
        members = self.members
        return [item for key in keys if key in members for item in members[key].items]

    def set(self, value: object) -> Edit:
        return Edit(self.start, self.end, json.dumps(value))


def parse(document: Document) -> Node:
    _validate(document)
    return tree(document, 0, len(document.text))


def tree(document: Document, start: int, end: int) -> Node:
    """Of a part of the text that is known to be valid JSON."""
    top = Node([], 0, 0, 0)
    stack = [top]
    key: tuple[str, int] | None = None
    for match in _TOKEN.finditer(document.text, start, end):
        token, holder = match[0], stack[-1].value
        if token in ("}", "]"):
            stack.pop().end = match.end()
        elif isinstance(holder, dict) and key is None:
            key = _string(token), match.start()
        else:
            node = Node(None, match.start(), match.end(), key[1] if key else match.start())
            if token in ("{", "["):
                node.value = {} if token == "{" else []
                stack.append(node)
                if len(stack) > limits.DEEPEST + 1:
                    raise limits.too_deep(document.path, document.line_at(node.start))
            else:
                node.value = _string(token) if token[0] == '"' else _LITERALS.get(token, token)
            if isinstance(holder, list):
                holder.append(node)
            elif isinstance(holder, dict) and key:
                holder[key[0]] = node
            key = None
    return top.items[0]


def appended(document: Document, holder: Node, source: str) -> Edit:
    """Adds a member or an item, laid out like the one before it."""
    siblings = list(holder.members.values()) if isinstance(holder.value, dict) else holder.items
    if not siblings:
        return Edit(holder.start + 1, holder.start + 1, source)
    last = max(siblings, key=lambda node: node.end)
    before = document.text[max(holder.start, last.lead - 200) : last.lead]
    return Edit(last.end, last.end, f",{before[len(before.rstrip()) :]}{source}")


def assigned(document: Document, holder: Node, key: str, value: str | None) -> Edit:
    """Sets a member of an object, adding it if need be. None takes it out."""
    if member := holder.first(key):
        return removed(holder, member) if value is None else member.set(value)
    if value is None:
        return Edit(holder.start, holder.start, "")
    is_compact = any(document.text[node.start - 1] == ":" for node in holder.members.values())
    return appended(document, holder, f"{json.dumps(key)}:{'' if is_compact else ' '}{json.dumps(value)}")


def removed(holder: Node, member: Node) -> Edit:
    """Takes a member out of an object, with the comma that it brought."""
    others = [node for node in holder.members.values() if node is not member]
    if earlier := [node.end for node in others if node.end <= member.lead]:
        return Edit(max(earlier), member.end, "")
    return Edit(member.lead, min((node.lead for node in others), default=member.end), "")


def _string(token: str) -> str:
    return str(json.loads(token, strict=False)) if "\\" in token else token[1:-1]


def _validate(document: Document) -> None:
    try:
        json.loads(document.text, strict=False, parse_int=str)
    except RecursionError:
        raise limits.too_deep(document.path, 1) from None
    except json.JSONDecodeError as error:
        before, after = document.text[: error.pos].rstrip(), document.text[error.pos :]
        offset, cause, remedy = error.pos, error.msg.lower(), "Check the quotes, commas and brackets here."
        if not document.text.strip():
            cause, remedy = "the file is empty", "Restore it, or name another file."
        elif (not before or after.startswith(_FENCES)) and (fence := _FENCE.search(document.text, len(before))):
            offset, cause = fence.start(1), "it is inside a Markdown code fence"
            remedy = "Remove both lines of the fence, and any text outside them."
        elif "trailing comma" in cause or (before.endswith(",") and after.startswith(("}", "]"))):
            offset, cause, remedy = len(before) - 1, "it has a trailing comma", "Remove the comma after the last item."
        elif after.startswith(("//", "/*", "#")):
            cause, remedy = "it has a comment", "Remove the comment: JSON has none."
        elif not after.strip():
            offset, cause, remedy = len(before), "it ends too early", "Close its brackets, or restore the whole file."
        line = document.line_at(offset)
        raise BadInput(f"this is not valid JSON: {cause}", remedy, file=document.path, line=line) from None
