"""Steps of a plan that are meant for a person. They become checkpoints, and no worker gets them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from loopboard.core.formats.plans import headings, limits
from loopboard.core.formats.plans.markdown import Outline
from loopboard.core.formats.plans.ordering import Entry
from loopboard.core.model.checkpoints import is_manual

# Only ids and tags may come before the words, since "Add manual review to the checkout" is work.
_LEAD = r"(?:[\W_]*+(?:task|step|phase|conductor|user(?= -)|P|[A-Z]{0,6}-?\d[\w.-]*+)\b){0,5}[\W_]*"
_HOW = r"(?:browser|UI|visual|e2e|end-to-end|smoke|integration|regression|device|exploratory|acceptance)[ -]"
_TRYING = r"(?:verification|test(?:s|ing)?|smoke|QA)"
_CHECK = rf"(?:{_TRYING}|validation|checks?|review|approval|sign-?off)"
_LIST = r"(?: (?:steps|checklist|required|pass|scenarios))?"
_BY_A_PERSON = rf"(?:(?:perform|do|run|final) (?:an? |the )?){{0,2}}(?:user )?(?:manual|human) (?:{_HOW})?"
_NAMED = r"user acceptance test(?:s|ing)?|UAT|(?:사용자 ?)?수동 ?(?:검증|테스트|확인|점검|QA)(?: ?(?:수행|진행|항목))?"
_ENDS = r"(?![-/]\w)(?=[*_]*\s*(?:$|[^\w\s]|(?:of|on|in|by|that|with|for)\b))"  # unlike "Manual review queue"
_VERB = r"(?:verify|validate|test|check|confirm|review|inspect)"
_ORDER = rf"(?:manually {_VERB}|{_VERB} manually|ask the user to {_VERB})\b"
_STEP = re.compile(
    rf"{_LEAD}(?:(?:{_BY_A_PERSON}{_CHECK}{_LIST}|{_NAMED})(?![^\W_]){_ENDS}|(?:manual|human)[*_]*(?::|[\])](?!\())"
    rf"|{_ORDER}|{_VERB}\b.*[(\[](?:manual(?:ly)?|human)[)\]]\W*$|phase verification (?:&|and) checkpoint)",
    re.I,
)
# Stricter, since it covers all below it: "Manual approval for refunds" may well be a feature.
_TITLE = re.compile(
    rf"[\W\d_]*(?:(?:{_BY_A_PERSON}{_CHECK}(?: (?:and|&|/) {_CHECK})?{_LIST}|{_NAMED})[\W_]*(?:[(（].*)?$"
    rf"|{_BY_A_PERSON}{_TRYING}(?: (?:on|in)\b|: \w| [—–-] )|{_ORDER})",
    re.I,
)
_MAYBE = re.compile(r"manual|human|user a|UAT|the user|수동", re.I)
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s+(\[.?\])?")
_BUILDS = re.compile(r"\W*(?:add|build|create|implement|write|fix|update|remove|refactor|migrate|set up|wire)\b", re.I)
_ONLY_CHECKS = re.compile(
    r"\b(?:verif\w+|validation|testing|QA|sign-?off|review|acceptance|checks?)\W*$|^\W*(?:verify|try)\b|검증\W*$", re.I
)


def is_step(text: str) -> bool:
    return bool(_STEP.match(text[:200]))


def names_no_work(title: str, *, has_text: bool) -> bool:
    """For a task whose boxes are all for a person. Its title or its text may still say what to build."""
    return not _BUILDS.match(title) and (not has_text or bool(_ONLY_CHECKS.search(title)))


def sections(outline: Outline) -> set[int]:
    """The lines under a heading or a label such as "Manual verification"."""
    if not _MAYBE.search("\n".join(outline.lines)):
        return set()
    return {line for span in (*_under_headings(outline), *_under_labels(outline)) for line in span}


def _under_headings(outline: Outline) -> Iterator[range]:
    """With their subsections, unless it is the file's title, or a task follows it at a deeper level."""
    every, end = outline.headings, 0
    for at, heading in enumerate(every):
        if heading.start < end or not _MAYBE.search(heading.text):
            continue
        numbered = headings.parse(heading)
        if not _TITLE.match((numbered.title if numbered else heading.text)[:200]):
            continue
        end, is_title = heading.end, at == 0 and heading.level == 1
        for inner in (every[later] for later in range(at + 1, len(every))):
            if inner.start >= end or is_title or (not numbered and (task := headings.parse(inner)) and task.word):
                end = min(end, inner.start)
                break
        yield range(heading.start, end)


def _under_labels(outline: Outline) -> Iterator[range]:
    """The list that hangs from each, up to a blank line."""
    lines, hidden, end = outline.lines, outline.hidden(), 0
    for start, label in enumerate(lines):
        if start < end or start in hidden or not (_MAYBE.search(label) and _TITLE.match(label[:200])):
            continue
        bullet, is_label = _BULLET.match(label), label.rstrip().endswith((":", "：", "*", "_"))
        if not is_label or label.lstrip().startswith("#") or (bullet and bullet[1]):
            continue
        end = next((at for at in range(start + 1, len(lines)) if lines[at].strip()), len(lines))
        while end < len(lines) and lines[end].strip():
            depth = _indent(lines[end]) - _indent(label)
            if depth < 0 or (depth == 0 and (bullet or not _BULLET.match(lines[end]))):
                break
            end += 1
        yield range(start, end)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def placed(entries: Sequence[Entry]) -> list[Entry]:
    """A person checks finished work. So a step that names no dependency waits for the work above it in its phase."""
    found: list[Entry] = []
    work: list[str] = []
    total = 0
    for entry in entries:
        unit = entry.unit
        if found and (found[-1].phase != entry.phase or (is_manual(found[-1].unit) and not is_manual(unit))):
            work = []
        if is_manual(unit):
            limits.at_most(limits.MOST_NEEDS, total := total + len(work), "dependencies", entry.file)
            unit = structs.replace(unit, needs=unit.needs or tuple(work))
        else:
            work.append(unit.id)
        found.append(replace(entry, unit=unit))
    return found
