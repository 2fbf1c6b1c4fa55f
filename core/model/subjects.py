"""A commit's subject: from the user's template, or in the style of the repository's recent commits."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import one_line

LONGEST = 72
_FIELDS = re.compile(r"\{(\w*)\}")
_TYPED = re.compile(r"(?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\([^()]+\))?!?: \S")
_TICKET = re.compile(r"(\[?)([A-Z][A-Z0-9]+-\d+)(\]?:? )")
_TYPES = {
    "fix": r"fix|repair|correct|resolve|prevent",
    "docs": r"document|describe|(?:add|update|write) (?:the )?(?:docs|documentation|readme|changelog)",
    "test": r"test|(?:add|write) (?:\w+ )?tests?",
    "refactor": r"refactor|rename|extract|simplify|move|split",
}


class Style(Enum):
    PLAIN = auto()
    LOWER_CASE = auto()
    CONVENTIONAL = auto()  # as in `feat(cart): add totals`


def require_valid(template: str) -> None:
    unknown = [name for name in _FIELDS.findall(template) if name not in ("id", "title", "summary")]
    if unknown or not template.strip() or "\n" in template:
        cause = f"has the unknown field {{{one_line(unknown[0])}}}" if unknown else "must be one line of text"
        raise BadInput(f"--commit-subject {cause}", "It takes {id}, {title} and {summary}, as in 'feat: {title}'.")


def from_template(template: str, unit_id: str, title: str, summary: str) -> str:
    """Without an id, what would have separated it from the rest goes too."""
    if not unit_id:
        template = re.sub(r" ?[(\[]\{id\}[)\]]|\{id\}[:\s-]*", "", template)
    values = {"id": unit_id, "title": title, "summary": summary or title}
    return one_line(_FIELDS.sub(lambda field: values[field[1]], template), 200) or one_line(title, LONGEST)


def style_of(recent: Sequence[str]) -> Style:
    if recent and 2 * sum(bool(_TYPED.match(subject)) for subject in recent) >= len(recent):
        return Style.CONVENTIONAL
    # A few subjects such as "init" and "wip" are no convention.
    sentences = [subject for subject in recent if len(subject.split()) > 2]
    is_lower = len(sentences) >= 5 and 5 * sum(subject[0].islower() for subject in sentences) >= 4 * len(sentences)
    return Style.LOWER_CASE if is_lower else Style.PLAIN


def ticket_prefix(recent: Sequence[str], branch: str) -> str:
    """Where most subjects start with a ticket, and the branch is named after one of that project: that, as a prefix."""
    found = [match for subject in recent if (match := _TICKET.match(subject))]
    if not found or 2 * len(found) < len(recent):
        return ""
    ticket = re.search(rf"(?i)\b{found[0][2].rpartition('-')[0]}-\d+", branch)
    return f"{found[0][1]}{ticket[0].upper()}{found[0][3]}" if ticket else ""


def styled(style: Style, text: str, unit_id: str = "", kind: str = "") -> str:
    """Text that has a type already keeps it. `kind` is the type, where the text's first word should not decide."""
    if _TYPED.match(text):
        return one_line(text, LONGEST)
    if style is Style.PLAIN:
        return one_line(f"{unit_id}: {text}" if unit_id else text, LONGEST)
    lowered = text[:1].lower() + text[1:].rstrip(".")
    if style is Style.LOWER_CASE:
        return one_line(text if text[1:2].isupper() else lowered, LONGEST)
    first, space, rest = lowered.partition(" ")  # commitlint refuses a subject that starts with a capital
    guessed = (name for name, words in _TYPES.items() if re.match(rf"(?:{words})\b", text, re.I))
    first = first.lower() if text[1:2].isupper() else first
    return one_line(f"{kind or next(guessed, 'feat')}: {first}{space}{rest}", LONGEST)
