"""`.superloop/<mission>/ledger.md`. An agent fills it in from a template, a line at a time, so it is read so."""

import re
import zlib
from collections import Counter as Tally
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from loopboard.core.formats.foreign import values
from loopboard.core.formats.foreign.foreign_state import Counter, ForeignState, Item, Move
from loopboard.core.formats.foreign.values import text
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import FINISHED, RunStatus, UnitStatus

MISSIONS = {"verify": "accept"}  # the others work through a list, as a chain does
_LONGEST_LINE = 4000
_SECTION = re.compile(r"#{1,6} \W*(contract|config|cursor|queue|ticks|counters|frontier|project|active ticket)\b", re.I)
_BULLET = re.compile(r"\s*(?:([-*+]|[0-9]{1,5}[.)])\s+)?(?:\[(.?)\]\s+)?")
_PLACEHOLDER = re.compile(r"\W*?<[^<>]*>\W*")
_DASH, _BAR = r"\s[-–—]{1,2}\s", r"(?<!\\)\|"
_WORDS = (
    "unverified|open|pending|unclaimed|maintenance|in[-_ ]progress|active|proven|integrated|done|skipped"
    "|blocked|awaiting[-_ ]approval"
)
_STATUS = re.compile(
    rf"({_DASH}|{_BAR})[\s*_`]{{0,40}}(?:status: *)?({_WORDS})(?=[*_`. ]{{0,40}}(?:$|[(:,;|@]|[-–—]{{1,2}}\s))", re.I
)
_LOOSE_STATUS = re.compile(rf"({_DASH}|{_BAR})[\s*_`]{{0,40}}({_WORDS})\b(?!.*(?:{_DASH}|{_BAR}))", re.I)
_OWN_ID = re.compile(r"[*`\[]*(?:([A-Z]{1,8}-?[0-9]{1,6}[a-z]?)\b|#([0-9]{1,5})\b|([0-9]{1,5})(?:[.:)](?=\s)|$))")
_TICK = re.compile(r"#([0-9]{1,9})\b[\s:]*([0-9]{4}-[0-9-]{5}(?:[T ][0-9]{2}:[0-9:.+Z-]+)?)?(.*?)(?:->|→)(.*)")
_PASSED = re.compile(r"\W*(?:proven|pass|integrated|done|green)", re.I)
_FAILED = re.compile(r"\W*(?:fail|blocked|red\b|error|gap|not proven|unproven)", re.I)
# Each counter's name on the board, the words that find it, and the budget in the contract that bounds it.
_COUNTERS = (
    ("ticks", "ticks used", "max_ticks"),
    ("check-in", "since last check", "checkin_every_n_ticks"),
    ("files", "files changed", None),
    ("unit fails", "fail.*(?:unit|ticket|criterion)", None),
    ("fails", "consecutive fail", None),
    ("empty", "empty", None),
)

Sections = dict[str, list[str]]


def read(path: Path) -> ForeignState:
    sections = _sections(values.read_text(path))
    if not sections.keys() & {"queue", "frontier"}:
        raise BadInput("it has no Queue or Frontier section, and may be half written", file=path)
    found = [*map(_criterion, sections.get("queue", ())), *map(_ticket, sections.get("frontier", ()))]
    items = values.distinct(filter(None, found), path)
    moves = list(_moves(sections.get("ticks", []), items))
    tries, active = Tally(move.unit for move in moves), dict(_pairs(sections.get("active ticket", [])))
    items = tuple(_held_up(replace(item, attempts=tries[item.id]), active) for item in items)
    terms = [pair for name in ("contract", "config", "cursor", "project") for pair in _pairs(sections.get(name, []))]
    counters = list(_counters(sections))
    ticks = next((counter for counter in counters if counter.name == "ticks"), Counter("ticks", 0))
    used = max(int(ticks.used), max((move.number for move in moves), default=0))
    idle = {item.status for item in items} - FINISHED
    spent = bool(ticks.limit and used >= ticks.limit and UnitStatus.PENDING in idle and UnitStatus.RUNNING not in idle)
    started = dict(terms).get("started") or dict(terms).get("initialized at", "")
    return ForeignState(
        "superloop",
        path.parent.name,
        MISSIONS.get(path.parent.name, "chain"),
        path,
        items,
        values.moved_at(path),
        run_id=started,
        started_at=values.moment(started),
        iterations=used,
        ending=RunStatus.MAX_ITERATIONS if spent else None,
        reason="its tick budget is used up" if spent else "",
        terms=(*terms, *active.items())[:200],
        counters=tuple(replace(each, used=used) if each is ticks else each for each in counters),
        moves=tuple(moves[-values.MOST_MOVES :]),
        parts=frozenset(sections),
    )


def _sections(written: str) -> Sections:
    """The lines under each known heading, without comments and fenced code."""
    sections: Sections = {}
    lines: list[str] = []
    fenced = False
    for line in re.sub(r"(?<!`)<!--.*?(?:-->|\Z)", "", written, flags=re.S).split("\n"):
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif fenced:
            continue
        elif heading := _SECTION.match(line):
            lines = sections.setdefault(heading[1].lower(), [])
        elif line.startswith(("# ", "## ")):
            lines = []
        elif line.strip():
            lines.append(line[:_LONGEST_LINE].rstrip())
    return sections


def _split(line: str) -> tuple[list[str], str, str] | None:
    """The fields before a line's status, that status, and what it says in brackets after it."""
    found = None
    for found in _STATUS.finditer(line):  # the last one, unless it stands in an earlier one's reason
        if line[found.end() :].lstrip("*_` ").startswith("("):
            break
    if found is None and len(re.findall(f"{_DASH}|{_BAR}", line)) > 1:  # a last field such as "blocked by ops"
        found = _LOOSE_STATUS.search(line)
    if found is None:
        return None
    fields = re.split(_BAR if found[1] == "|" else _DASH, line[: found.start()].lstrip("|"))
    rest = line[found.end() :].strip("*_`|:,;.–—- ")
    note = rest[1:-1] if rest.startswith("(") and rest.endswith(")") else rest
    return [field.strip() for field in fields], found[2].lower(), text(note)


def _unbulleted(line: str) -> tuple[str, str | None]:
    """A line's text, and what its box holds if it has one."""
    lead = _BULLET.match(line)
    assert lead
    return line[lead.end() :], lead[2]


def _criterion(line: str) -> Item | None:
    body, box = _unbulleted(line)
    parts = _split(body)
    if parts is None and (box is None or line[0].isspace()):
        return None
    fields, word, note = parts or (re.split(_DASH, body), "done" if box in ("x", "X") else "open", "")
    keyed = len(fields) > 1 and _OWN_ID.fullmatch(fields[0].rstrip("*`]"))
    said = fields[1:] if keyed else fields
    title = text(" - ".join(said[:-1] or said).replace("\\|", "|"), 1000)
    if not title or _PLACEHOLDER.fullmatch(fields[0]):
        return None
    own = _OWN_ID.match(fields[0])
    name = own[own.lastindex or 0] if own else f"c-{zlib.crc32(title.encode()):08x}"
    proof = text(said[-1]) if len(said) > 1 and not _PLACEHOLDER.fullmatch(said[-1]) else ""
    return Item(name, title, values.unit_status(word), note=note or proof, named=bool(own))


def _ticket(line: str) -> Item | None:
    parts = _split(_unbulleted(line)[0])
    if parts is None or _PLACEHOLDER.fullmatch(parts[0][0]):
        return None
    fields, word, note = parts
    name = text(fields[0].strip("*` "))
    spec = PurePosixPath(text(fields[1].strip("` "))).stem if len(fields) > 1 else ""
    return Item(name, spec, values.unit_status(word), note=note or (word if word == "maintenance" else ""))


def _held_up(item: Item, active: dict[str, str]) -> Item:
    """Only the Active ticket section says that a ticket waits for approval."""
    word, _, why = active.get("state", "").partition("(")
    status = values.unit_status(word)
    waits = status in (UnitStatus.BLOCKED, UnitStatus.AWAITING_APPROVAL) and item.status not in FINISHED
    return replace(item, status=status, note=why.rstrip(")")) if waits and active.get("ticket id") == item.id else item


def _pairs(lines: list[str]) -> Iterator[tuple[str, str]]:
    for line in lines:
        label, colon, value = _unbulleted(line)[0].partition(":")
        value = value.strip("*` ")
        if colon and value not in ("", "none") and not _PLACEHOLDER.fullmatch(value):
            yield text(label.strip("*` ").lower(), 60), text(value, 1000)


def _moves(lines: list[str], items: tuple[Item, ...]) -> Iterator[Move]:
    known = {str(place): item.id for place, item in enumerate(items, 1) if not item.named}
    known |= {word: item.id for item in items for word in (item.title, item.id)}
    for line in lines:
        if tick := _TICK.match(_unbulleted(line)[0]):
            subject, result = text(tick[3], 1000), text(tick[4])
            unit = known.get(subject) or known.get(subject.removeprefix("criterion ").partition(" ")[0].strip("#:"), "")
            passed = True if _PASSED.match(result) else False if _FAILED.match(result) else None
            at = values.moment(tick[2]) if tick[2] and ":" in tick[2] else None
            yield Move(int(tick[1]), unit, result if unit else f"{subject}: {result}", passed, at)


def _counters(sections: Sections) -> Iterator[Counter]:
    contract = " ".join(sections.get("contract", []) + sections.get("config", []))
    for label, value in list(_pairs(sections.get("counters", [])))[:20]:
        figures = re.match(r"([0-9]{1,9})(?: *(?:/|of) *([0-9]{1,9}))?", value)
        if figures is None:
            continue
        name, budget = next(
            ((name, budget) for name, words, budget in _COUNTERS if re.search(words, label)),
            (label.partition(" (")[0], None),
        )
        stated = re.search(rf"{budget}[*`:= ]+([0-9]{{1,9}})", contract) if budget else None
        limit = int(figures[2] or (stated[1] if stated else 0))
        yield Counter(name, int(figures[1]), limit or None)
