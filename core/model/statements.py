"""Findings, notes and criteria, read as models really write them: in bold, in bullets, with any dash, in Korean."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from loopboard.core.model.findings import Criterion, Finding, Severity, Statement
from loopboard.core.model.text import one_line, plain

MOST = 200  # of each kind, from one worker
_MOST_QUESTIONS = 5
_LONGEST_LINE = 4000
_MORE_LINES = 4  # in which a finding may go on
_SEVERITIES = {
    Severity.CRITICAL: "critical blocker blocking severe p0 치명 치명적 심각",
    Severity.HIGH: "high major important must-fix error p1 높음",
    Severity.MEDIUM: "medium med moderate should-fix warning p2 중간 보통",
    Severity.LOW: "low minor nit p3 낮음",
}
_SEVERITY = {word: severity for severity, words in _SEVERITIES.items() for word in words.split()}
_LEAD = re.compile(r"(?:[\s>#•+-]|\*(?!\*)|\d{1,3}[.)]\s|[^\w\s\[(*`|]\ufe0f?\s)*")
_D = r"[\s*_`]{0,8}"
_ANY = "|".join(sorted(_SEVERITY, key=len, reverse=True))
_RATED = re.compile(rf"{_D}(?:(\[){_D}({_ANY}){_D}\]|\(?({_ANY})\b\)?)[\s*:—–-]*(.*)", re.I)
_INNER = re.compile(rf"\[{_D}({_ANY}){_D}\]", re.I)
_PLACE = re.compile(
    r"[*`]{0,3}(?P<path>[^\s*`|:—][^*`|:—]{0,300}?)`?(?::\s?[L~]?|#L|,? \(?lines? )(?P<line>\d{1,9})"
    r"(?:[-–~]L?(?P<last>\d{1,9})\b|(?:[:,]\d{1,9})*)\)?(?![\w.])[*`]*"
)
_FILE = re.compile(r"[*`]{0,3}(?P<path>[^\s*`|:—]{1,300})[*`]*(?=:|\s+[—–-])")
_EXPECTED = re.compile(rf"(?:^|\|)(?:{_D})(?:expected(?: behaviou?r)?|기대(?: ?동작| ?결과)?|예상){_D}[:：]\**", re.I)
_LOOSE_EXPECTED = re.compile(r"(?<=[\s.;,])\**(?:expected|기대)\**[:：]\**", re.I)
_FROM = re.compile(r"\s*\|\s*from: [\w, -]*$")
_LABELS = "NOTE|Note|note|참고|노트|CRITERION|Criterion|기준|CONFLICT|SCOPE|TEST|REASON"
_LABEL = re.compile(rf"{_D}(\[)?({_LABELS})(?: \d+)?{_D}(?(1)\]:?|[:：])\**\s*(.*)")
_NOTHING = re.compile(
    rf"{_D}(?:NO[ _]FINDINGS{_D}(?:[.!:(—–✅✓✔-].*)?|(?i:no findings|발견 ?(?:사항 )?없음)[\s*_`.!✅✓✔\ufe0f]*)"
)
_LINK = re.compile(r"\[([^][]{1,300})\]\(([^\s()]{1,300})\)")
_BRACKETED = re.compile(r"^\**(?:\\?\[|【)((?:must|should)[ _]fix|\w{2,12})(?:[/,] ?[\w-]{1,20})?(?:\\?\]|】)", re.I)
_NUMBERED = re.compile(r"^\**(?:finding|issue) #?\d{1,3}\**[.:]\**\s*(?=\**[\\\[【])", re.I)
_SECTION = re.compile(
    rf"{_D}(?!error)({_ANY}|must fix|should fix)(?: (?:severity|priority|issues|findings)){{0,2}}(?!\W*0)[\W\d_]*", re.I
)
_LEVEL = re.compile(rf"{_D}(?:severity|심각도){_D}:{_D}\W{{0,3}}({_ANY})\W*", re.I)
_IN_PROSE = re.compile(rf"{_D}(critical|high|medium){_D}:\**\s*(.*?([^\s*`(\[]{{1,300}}:L?\d+).*)", re.I)
_QUESTION = re.compile(rf"{_D}\[?(QUESTIONS?|Questions?|질문)(?: \d+| \([^()]*\))?\]?{_D}(?:[:：—–\]]|$)\**\s*(.*)")
_SPELT_OUT = re.compile(rf"(?<=[\[(]){_D}(?:severity|심각도){_D}:", re.I)
_WHERE = re.compile(rf"{_D}(?:file|location|where|파일|위치){_D}:\**\s*", re.I)
_PART = re.compile(rf"\|{_D}(clause|check|조항|검증){_D}[:：]\**", re.I)
_NONE = re.compile(r"\(?(?:none|n/?a|manual(?:ly)?|judge|없음|수동)\b(?![./_=]\w).*|[(\s—–-]*\)?\.?|command", re.I)
_NO_QUESTION = re.compile(
    r"\(?(?:none|nothing|n/?a|no (?:open |further )?questions?|없음|없습니다)\b[^?]*|[(\s—–-]*\)?\.?", re.I
)
_DENIAL = re.compile(r"[\s*_]*(?:no|not|nothing|there (?:is|are) no)\b", re.I)


def statement(message: str) -> Statement:
    findings: list[Finding] = []
    notes: list[str] = []
    criteria: list[Criterion] = []
    questions: list[str] = []
    labelled: dict[str, str] = {}
    nothing, formal, follows = False, False, 0
    for line in _in_the_usual_form(message):
        nothing |= bool(_NOTHING.fullmatch(line))
        if line.startswith("QUESTION:"):
            text, follows = _tidy(line.removeprefix("QUESTION:")), 0
            questions += [] if _NO_QUESTION.fullmatch(text) else [text]
        elif found := finding(line) or (None if _LABEL.match(line) else finding(_reordered(line))):
            findings.append(found)
            follows = _MORE_LINES
        elif label := _LABEL.match(line):
            kind, text, follows = label[2].lower(), label[3].strip(), 0
            if kind in ("criterion", "기준"):
                criteria += _criterion(text)
            elif kind in ("note", "참고", "노트"):
                notes += [_tidy(_FROM.sub("", text))] if text else []
                formal |= not label[2].endswith("ote") or place_in(text) is not None
            elif not (_NONE.fullmatch(_tidy(text)) or (kind == "conflict" and _DENIAL.match(text))):
                labelled[kind] = _tidy(text)
        elif follows and line and not line.startswith("```"):
            findings[-1], follows = _continued(findings[-1], line), follows - 1
    kept = sorted(dict.fromkeys(findings), key=lambda each: each.severity.rank)
    if len(kept) > MOST:
        notes.insert(0, f"A reviewer gave {len(kept)} findings, and only the worst {MOST} were taken.")
    said = Statement(
        tuple(kept[:MOST]), tuple(dict.fromkeys(notes))[:MOST], nothing, tuple(dict.fromkeys(criteria))[:MOST]
    )
    asked = tuple(dict.fromkeys(questions))[:_MOST_QUESTIONS]
    return replace(said, chats=bool(notes) and not formal, questions=asked, **labelled)


def _in_the_usual_form(message: str) -> Iterator[str]:
    """Each line, with what a line above says of it. A finding that is missed could make a review look clean."""
    section = level = place = ""
    lists_questions = False
    for raw in plain(message).split("\n"):
        line = _bare(raw[:_LONGEST_LINE])
        if raw.lstrip().startswith("#") or line.rstrip("*").endswith(":") or raw.strip() == f"**{line}**":
            section = level = place = ""
        if named := _SECTION.fullmatch(line):
            section = named[1].replace(" ", "-")
        elif named := _LEVEL.fullmatch(line):
            level = named[1]
        elif where := _WHERE.match(line):
            place = line[where.end() :]
        asked, start, prose = _QUESTION.match(line), _PLACE.match(line), _IN_PROSE.match(line)
        if asked and (asked[1].isupper() or "?" in asked[2]):
            line = f"QUESTION: {asked[2]}"
        elif lists_questions and line.endswith("?"):
            line = f"QUESTION: {line}"
        elif level and place:
            line, level, place = f"[{level}] {place} —", "", ""
        elif section and start and " " not in start["path"]:
            line = f"[{section}] {line}"
        elif prose and not (finding(line) or _DENIAL.match(prose[2])):
            line = f"[{prose[1]}] {prose[3]} — {prose[2]}"
        if line:
            lists_questions = line == "QUESTION: " or (lists_questions and line.startswith("QUESTION:"))
        yield line


def finding(line: str) -> Finding | None:
    """Without its brackets, a severity counts only before a path and a line: prose may well start with "High"."""
    rated = _RATED.match(line)
    if rated is None:
        return None
    rest = _FROM.sub("", rated[4])
    place = _PLACE.match(rest)
    place = place if place and not re.search(r"\s[–-]\s", place["path"]) else None
    if not rated[1] and not (place and " " not in place["path"]):
        return None
    first, last = (int(place["line"]), int(place["last"] or 0)) if place else (0, 0)
    place = place or _FILE.match(rest)
    rest = rest[place.end() if place else 0 :].lstrip(" \t*:,—–-|")
    problem, *expected = (_EXPECTED if _EXPECTED.search(rest, 1) else _LOOSE_EXPECTED).split(rest, maxsplit=1)
    path = place["path"].strip().removeprefix("./") if place else ""
    if (path == "path" and not first) or (not path and _NONE.fullmatch(_tidy(problem))):  # the form itself, or "none"
        return None
    severity, wanted = _SEVERITY[(rated[2] or rated[3]).lower()], _tidy("".join(expected))
    return Finding(severity, path, first or None, _tidy(problem), wanted, last_line=last if last > first else None)


def _reordered(line: str) -> str:
    """A table's row, or a line with its severity in the middle, in the usual order. Empty if it is neither."""
    cells = [cell.strip() for cell in line.strip("|").split("|")] if line.startswith("|") else []
    rating = next((cell for cell in cells if cell.strip("*_`[]").lower() in _SEVERITY), None)
    if rating and (place := next((cell for cell in cells if _PLACE.fullmatch(cell)), None)):
        words = [cell for cell in cells if cell not in (rating, place) and not cell.isdigit()]
        return f"[{rating.strip('*_`[]')}] {place} — {' | expected: '.join(words[:2])}"
    inner = _INNER.search(line)
    if inner is None or not re.search(r"\S:L?\d", line):
        return ""
    before, after = line[: inner.start()].strip(" *—–-"), line[inner.end() :].lstrip("* ")
    if _PLACE.fullmatch(before):
        return f"[{inner[1]}] {before} — {after}"
    return f"[{inner[1]}] {after}" if _PLACE.match(after) else ""


def _continued(found: Finding, line: str) -> Finding:
    if expected := _EXPECTED.match(line):
        return replace(found, expected=found.expected or _tidy(line[expected.end() :]))
    if not found.path and (where := _WHERE.match(line)) and (there := finding(f"[low] {line[where.end() :]} —")):
        return replace(found, path=there.path, line=there.line, last_line=there.last_line)
    return (
        found if found.problem else replace(found, problem=_tidy(re.sub(r"^\**(?:Problem|Issue|문제)\**:", "", line)))
    )


def place_in(note: str) -> Finding | None:
    """A note as a finding, if it names a line."""
    named = re.search(r"[^\s*`(\[]{1,300}:\d", note)
    return finding(f"[low] {note[named.start() :]}") if named else None


def _criterion(text: str) -> list[Criterion]:
    title, *rest = _PART.split(text)
    parts = {key.lower(): value.strip() for key, value in zip(rest[::2], rest[1::2], strict=True)}
    check = parts.get("check") or parts.get("검증") or ""
    if quoted := re.match(r"(`+)(.+?)\1(?!`)", check):
        check = quoted[2].strip()
    clause = _tidy(parts.get("clause") or parts.get("조항") or "")
    return [Criterion(_tidy(title), clause, None if _NONE.fullmatch(check) else check)] if _tidy(title) else []


def _bare(line: str) -> str:
    """Without its bullet, its links, and the marks that wrap all of it."""
    line = _SPELT_OUT.sub("", _LINK.sub(_unlinked, line))
    lead = _LEAD.match(line)
    line = _NUMBERED.sub("", line[lead.end() if lead else 0 :].strip())
    for mark in ("**", "`"):
        if line.startswith(mark) and line.endswith(mark) and line.count(mark) == 2:
            line = line[len(mark) : -len(mark)]
    return _BRACKETED.sub(_severity_alone, line)


def _severity_alone(tag: re.Match[str]) -> str:
    word = re.sub("[ _]", "-", tag[1]).lower()
    return f"[{word}]" if word in _SEVERITY else tag[0]


def _unlinked(link: re.Match[str]) -> str:
    """A link to a line becomes that place. Anything else may be code, as in `[f](x)`, and stays."""
    return next((side for side in link.groups() if _PLACE.fullmatch(side) and "://" not in side), link[0])


def _tidy(text: str) -> str:
    return one_line(text, 600).strip("*| ")
