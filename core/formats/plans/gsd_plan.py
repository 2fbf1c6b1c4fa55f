"""One GSD plan file as a unit."""

import re
from collections.abc import Iterator
from pathlib import Path

from loopboard.core.formats.plans import frontmatter, gsd_tags, markdown, notes, scope
from loopboard.core.formats.plans.document import Document
from loopboard.core.formats.plans.gsd_tags import Element, Tags
from loopboard.core.formats.plans.ordering import Entry
from loopboard.core.formats.plans.vetting import Candidate, Vetting
from loopboard.core.model.contract import Unit
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import one_line, plain

_TERMS = ("objective", "tasks", "task", "verification", "success_criteria")
_TYPE = re.compile(r"""\btype\s*=\s*["']?([\w:-]+)""")
_BULLET = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+(?:\[.\]\s+)?")
_QUESTION = ("name", "decision", "options", "what-built", "how-to-verify", "instructions")
_LONGEST_QUESTION = 2000


def read(document: Document, target: Path, warnings: list[str]) -> Entry:
    """Its needs are as written. Its id and its place are for the caller to give."""
    path, lines = document.path, document.lines
    head = frontmatter.read(lines, path, warnings)
    skip = frontmatter.span(lines).stop
    outline = markdown.outline([""] * skip + lines[skip:], path)
    tags = Tags(outline)
    tasks = tags.all("task")
    goal, guidance = _texts(tags) if tasks else notes.part(outline, skip)
    if not goal:
        raise BadInput("this plan is empty", "Write its objective and tasks, or remove the file.", file=path, line=1)
    warnings += [
        f"{path.name}:{element.line}: this <automated> never closes. It is not used."
        for element in tags.elements
        if element.name == "automated" and element.end < 0
    ]
    listed = head.texts("files_modified") or head.texts("files-modified")
    files = scope.paths(listed)
    objective = tags.text("objective").partition("\n\n")[0].partition("\nPurpose:")[0]
    title = objective or head.text("title") or next((heading.text for heading in outline.headings), path.stem)
    kinds = [(task, match[1].lower()) for task in tasks if (match := _TYPE.search(task.attributes))]
    human = [(task, kind) for task, kind in kinds if kind.startswith("checkpoint") or kind == "manual"]
    before = [_question(tags, task) for task, kind in human if "verify" not in kind]
    after = [_question(tags, task) for task, kind in human if "verify" in kind]
    if not human and head.text("autonomous").lower() == "false":
        after = ["This plan says `autonomous: false`, but has no checkpoint. Look at the result."]
    criteria = head.texts("must_haves", "truths") or _criteria(tags)
    unit = Unit(
        "",
        one_line(title),
        goal,
        Vetting(path, target, warnings, files).checks(_commands(tags)),
        guidance=guidance,
        criteria=tuple(dict.fromkeys(criteria)),
        needs=tuple(name.strip() for names in head.texts("depends_on") for name in names.split(",")),
        asks_before=tuple(before),
        asks_after=tuple(after),
        scope=files,
        independent=not head.keys.keys().isdisjoint(("wave", "depends_on")),
    )
    wave = head.text("wave")
    return Entry(unit, path, head.line("depends_on"), wave=int(wave) if re.fullmatch(r"[0-9]{1,9}", wave) else None)


def _texts(tags: Tags) -> tuple[str, str]:
    """The sections that say what to build, and the rest. GSD's instructions to its own agents are left out."""
    terms, rest = [], []
    position = 0
    for element in tags.elements:
        if element.opening >= position and element.end >= 0 and element.name in (*_TERMS, "execution_context"):
            rest.append(tags.source[position : element.opening].strip())
            position = element.closing
            if element.name in _TERMS:
                terms.append(tags.source[element.opening : position].strip())
    rest.append(tags.source[position:].strip())
    return markdown.unticked(plain("\n\n".join(terms))), plain("\n\n".join(filter(None, rest)))


def _commands(tags: Tags) -> Iterator[Candidate]:
    for element in tags.all("automated"):
        yield Candidate(gsd_tags.decoded(tags.inner(element)), element.line)
    for element in tags.all("verify"):
        if not tags.all("automated", element):
            yield Candidate(gsd_tags.decoded(tags.inner(element)), element.line, declared=False)


def _criteria(tags: Tags) -> list[str]:
    lines = tags.text("success_criteria").split("\n")
    found = [_BULLET.sub("", line) for line in lines if _BULLET.match(line)] or ["\n".join(lines)]
    found = [text for text in found if text] or [tags.inner(element) for element in tags.all("done")]
    return [markdown.unticked(plain(text)).strip() for text in found if text]


def _question(tags: Tags, task: Element) -> str:
    parts = [text for name in _QUESTION if (text := tags.text(name, task))]
    if len(parts) <= bool(tags.text("name", task)):
        parts.append(tags.text("action", task) or tags.inner(task))
    text = plain(re.sub(r"</?(?:option|name|pros|cons)\b[^<>]*>", " ", "\n".join(parts)))
    text = "\n".join(line.strip() for line in text.split("\n") if line.strip()) or "The plan has a checkpoint here."
    return text if len(text) <= _LONGEST_QUESTION else text[: _LONGEST_QUESTION - 1] + "…"
