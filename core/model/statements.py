"""Findings, notes and criteria, read as models really write them: in bold, in bullets, with any dash, in Korean."""

import re

from msgspec.structs import replace

from loopboard.core.model.findings import Criterion, Finding, Severity, Statement
from loopboard.core.model.text import one_line, plain

MOST = 200  # of each kind, from one worker
_LONGEST_LINE = 4000
_SEVERITIES = {
    Severity.CRITICAL: "critical blocker p0 치명 치명적 심각",
    Severity.HIGH: "high major error p1 높음",
    Severity.MEDIUM: "medium med moderate warning p2 중간 보통",
    Severity.LOW: "low minor nit p3 낮음",
}
_SEVERITY = {word: severity for severity, words in _SEVERITIES.items() for word in words.split()}
_LEAD = re.compile(r"(?:[\s>#•+-]|\*(?!\*)|\d{1,3}[.)]\s|[^\w\s\[(*`]\ufe0f?\s)*")
_D = r"[\s*_`]{0,8}"
_ANY = "|".join(sorted(_SEVERITY, key=len, reverse=True))
_RATED = re.compile(rf"{_D}(?:(\[){_D}({_ANY}){_D}\]|\(?({_ANY})\b\)?)[\s*:—–-]*(.*)", re.I)
_PLACE = re.compile(
    r"[*`]{0,3}(?P<path>[^\s*`|:—][^*`|:—]{0,300}?)`?(?::\s?L?|#L|,? \(?lines? )(?P<line>\d{1,9})"
    r"(?:[-–~]L?(?P<last>\d{1,9})\b|(?:[:,]\d{1,9})*)\)?(?![\w.])[*`]*"
)
_FILE = re.compile(r"[*`]{0,3}(?P<path>[^\s*`|:—]{1,300})[*`]*(?=:|\s+[—–-])")
_EXPECTED = re.compile(rf"(?:^|\|)(?:{_D})(?:expected(?: behaviou?r)?|기대(?: ?동작| ?결과)?|예상){_D}[:：]\**", re.I)
_LOOSE_EXPECTED = re.compile(r"(?<=[\s.;,])\**(?:expected|기대)\**[:：]\**", re.I)
_FROM = re.compile(r"\s*\|\s*from: [\w, -]*$")
_LABELS = "NOTE|Note|note|참고|노트|CRITERION|Criterion|기준|CONFLICT|SCOPE|TEST|REASON"
_LABEL = re.compile(rf"{_D}(\[)?({_LABELS})(?: \d+)?{_D}(?(1)\]:?|[:：])\**\s*(.*)")
_NOTHING = re.compile(rf"{_D}(?:NO FINDINGS{_D}(?:[.!:(—–-].*)?|(?i:no findings|발견 ?(?:사항 )?없음)[\s*_`.!]*)")
_PART = re.compile(rf"\|{_D}(clause|check|조항|검증){_D}[:：]\**", re.I)
_NONE = re.compile(r"\(?(?:none|n/?a|없음|[-—–]*)\)?\.?|none\b.*|command", re.I)


def statement(message: str) -> Statement:
    findings: list[Finding] = []
    notes: list[str] = []
    criteria: list[Criterion] = []
    labelled: dict[str, str] = {}
    nothing = follows = False
    for raw in plain(message).split("\n"):
        line = _bare(raw[:_LONGEST_LINE])
        if found := finding(line):
            findings.append(found)
        elif follows and (expected := _EXPECTED.match(line)) and not findings[-1].expected:
            findings[-1] = replace(findings[-1], expected=_tidy(line[expected.end() :]))
        elif label := _LABEL.match(line):
            kind, text = label[2].lower(), label[3].strip()
            if kind in ("criterion", "기준"):
                criteria += _criterion(text)
            elif kind in ("note", "참고", "노트"):
                notes += [_tidy(_FROM.sub("", text))] if text else []
            elif not _NONE.fullmatch(_tidy(text)):
                labelled[kind] = _tidy(text)
        nothing |= bool(_NOTHING.fullmatch(line))
        follows = bool(found) or (follows and not line)
    kept = sorted(dict.fromkeys(findings), key=lambda each: each.severity.rank)
    if len(kept) > MOST:
        notes.insert(0, f"A reviewer gave {len(kept)} findings, and only the worst {MOST} were taken.")
    said = Statement(
        tuple(kept[:MOST]), tuple(dict.fromkeys(notes))[:MOST], nothing, tuple(dict.fromkeys(criteria))[:MOST]
    )
    return replace(said, **labelled)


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
    rest = rest[place.end() if place else 0 :].lstrip(" \t*:—–-|")
    problem, *expected = (_EXPECTED if _EXPECTED.search(rest, 1) else _LOOSE_EXPECTED).split(rest, maxsplit=1)
    path = place["path"].strip().removeprefix("./") if place else ""
    if (path == "path" and not first) or (not path and _NONE.fullmatch(_tidy(problem))):  # the form itself, or "none"
        return None
    severity, wanted = _SEVERITY[(rated[2] or rated[3]).lower()], _tidy("".join(expected))
    return Finding(severity, path, first or None, _tidy(problem), wanted, last_line=last if last > first else None)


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
    """Without its bullet, and without the marks that wrap all of it."""
    lead = _LEAD.match(line)
    line = line[lead.end() if lead else 0 :].strip()
    for mark in ("**", "`"):
        if line.startswith(mark) and line.endswith(mark) and line.count(mark) == 2:
            line = line[len(mark) : -len(mark)]
    return line


def _tidy(text: str) -> str:
    return one_line(text, 600).strip("*| ")
