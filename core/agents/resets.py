"""When a usage limit ends, read from the words that announce it."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

_FARTHEST = 35 * 86400  # past a monthly limit, the words were misread
_JUST_PAST = 3600  # a time of day this far back was today's, and a wait until tomorrow would be a mistake
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_SECONDS = {"ms": 0.001, "mil": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}

_CUE = r"\b(?:resets?(?:[_ ]?at)?|again|retry|until)\b"
_EPOCH = rf"(?:\||{_CUE}[\"':= ]+(?:at )?)(\d{{10}})(?:\d{{3}})?\b"
_ISO = rf"{_CUE}[\"':= ]+(?:(?:at|on|after) )?(\d{{4}}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?)[.\d]* ?(Z|UTC|[+-]\d\d:?\d\d)?"
_SPAN = r"(\d+(?:\.\d+)?) ?(ms|milliseconds?|s|sec(?:ond)?s?|m|min(?:ute)?s?|h|h(?:ou)?rs?|d|days?)(?![a-z])"
_WAIT = rf"(?:{_CUE}[ -](?:in|after)|\bwait):? (?:about )?((?:{_SPAN}(?:,? (?:and )?)?)+)"
_HEADER = r"retry[-_ ]after[\"':= ]+(\d{1,7})(?![\d:-]| ?[ap]m)"
_CLOCK = (
    rf"{_CUE}:? (?:(?:at|on|after) )?(?:(?P<tomorrow>tomorrow) |(?P<weekday>{'|'.join(_DAYS)})[a-z]*,? )?"
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?P<year>\d{{4}}),? )?)?(?:at )?"
    r"(?P<hour>\d\d?)(?=:\d\d|\s?[ap]m)(?::(?P<minute>\d\d))?(?::\d\d)?\s?(?P<half>[ap]m)?"
    r" ?(?:\((?P<zone>[\w/+-]+)\)|(?P<utc>UTC|GMT)\b)?"
)


def reset_time(words: str, started_at: float, said_at: float) -> float | None:
    """A wait counts from `said_at`. A time of day is the first one since the worker started, local unless it says."""
    words = words[-4000:]
    try:
        if match := re.search(_EPOCH, words, re.I):
            reset = float(match[1])
        elif match := re.search(_ISO, words, re.I):
            reset = datetime.fromisoformat((match[1] + (match[2] or "")).upper().replace("UTC", "Z")).timestamp()
        elif match := re.search(_WAIT, words, re.I):
            spans = re.findall(_SPAN, match[1].lower())
            reset = said_at + sum(float(n) * _SECONDS.get(unit[:3], _SECONDS[unit[0]]) for n, unit in spans)
        elif match := re.search(_HEADER, words, re.I):
            reset = said_at + int(match[1])
        elif match := re.search(_CLOCK, words, re.I):
            reset = _by_the_clock(match, started_at or said_at)
        else:
            return None
    except (ValueError, LookupError, OverflowError, OSError):  # no such date, or no such zone
        return None
    return reset if reset < said_at + _FARTHEST else None


def _by_the_clock(match: re.Match[str], since: float) -> float:
    named = match["zone"] or match["utc"]
    zone: tzinfo | None = None if not named else UTC if named.upper() in ("UTC", "GMT") else ZoneInfo(named)
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    reset = datetime.fromtimestamp(since, zone).replace(
        hour=hour, minute=int(match["minute"] or 0), second=0, microsecond=0
    )
    if match["month"]:
        month = _MONTHS.index(match["month"].lower()) + 1
        year = int(match["year"] or reset.year + (month < reset.month - 6))
        return reset.replace(year=year, month=month, day=int(match["day"])).timestamp()
    if match["weekday"]:
        reset += timedelta(days=(_DAYS.index(match["weekday"].lower()) - reset.weekday()) % 7)
    if match["tomorrow"] or reset.timestamp() < since - _JUST_PAST:
        reset += timedelta(days=7 if match["weekday"] else 1)
    return reset.timestamp()
