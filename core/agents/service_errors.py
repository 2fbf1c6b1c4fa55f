"""What an error from a model's service means. Give it a CLI's own diagnostics only, never tool output or prose."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from loopboard.core.model.facts import WorkerEnd


class Cause(Enum):
    LOGIN = auto()
    CREDIT = auto()
    LIMIT = auto()
    OUTAGE = auto()
    OVERFLOW = auto()
    CAP = auto()
    OTHER = auto()


ENDS = {
    Cause.LOGIN: WorkerEnd.UNUSABLE,
    Cause.CREDIT: WorkerEnd.UNUSABLE,
    Cause.LIMIT: WorkerEnd.LIMITED,
    Cause.OUTAGE: WorkerEnd.OUTAGE,
    Cause.OVERFLOW: WorkerEnd.OVERFLOWED,
    Cause.CAP: WorkerEnd.OVER_BUDGET,
    Cause.OTHER: WorkerEnd.CRASHED,
}


@dataclass(frozen=True, slots=True)
class ServiceError:
    cause: Cause
    words: str
    resets_at: float | None = None

    def told(self, title: str, login: str) -> str:
        """Its words, with the remedy where only the user can help."""
        if self.cause is Cause.LOGIN:
            return f"{title}'s login failed: {self.words.rstrip('.!')}. {login}"
        if self.cause is Cause.CREDIT:
            return f"{title} cannot be billed: {self.words.rstrip('.!')}. Add credit, then run again."
        return self.words


NO_CREDIT = (
    r"insufficient[_ ](?:quota|credits?|balance|funds)|credit balance is too low|out of credits"
    r"|quota exceeded\. check your plan"
)
_WORDS = {
    Cause.OVERFLOW: r"prompt is too long|context[_ ](?:window|length)|input token count.{0,40}exceeds",
    Cause.LOGIN: (
        r"(?:invalid|incorrect|missing|no) (?:x-)?api[ _-]key|api key (?:not valid|is missing|expired)|unauthori[sz]ed"
        r"|unauthenticated|authentication[_ ](?:error|failed|credentials)|not logged in|(?:log|sign) in again"
        r"|missing environment variable|token (?:has expired|could not be refreshed)|invalid_grant"
    ),
    Cause.LIMIT: (
        r"(?:usage|rate)[_ -]?limit|hit your .{0,30}limit|too many requests|quota|resource.{1,10}exhausted"
        r"|exhausted your capacity|out of (?:\w+ )?usage|(?:session|daily|weekly|monthly|hour) limit"
    ),
    Cause.OUTAGE: (
        r"overloaded|high demand|at capacity|service unavailable|internal (?:server )?error|bad gateway|timed out"
        r"|stream disconnected|waiting for network|connection (?:error|failed|refused|reset)|fetch failed"
        r"|(?:unable to|cannot) connect|error sending request|econn(?:refused|reset)|enotfound|etimedout|eai_again"
    ),
}
_STATUSES = {
    401: Cause.LOGIN,
    402: Cause.CREDIT,
    403: Cause.LOGIN,
    408: Cause.OUTAGE,
    413: Cause.OVERFLOW,
    429: Cause.LIMIT,
}
_STATUS = r"\b(?:status(?: code)?|HTTP|error code|API Error):? \(?([45]\d\d)\b"
RESET = r"\b(?:resets|will reset)(?: at| on| in)? (?:\d|tomorrow|(?:mon|tue|wed|thu|fri|sat|sun)|[a-z]{3,9} \d)"


def names_a_reset(words: str) -> bool:
    """Whatever has run out, waiting then helps."""
    return re.search(RESET, words, re.I) is not None


def cause_of(words: str, status: int = 0) -> Cause:
    """The HTTP status outranks the words, which change between versions. An empty account, though, is also a 429."""
    words = words[:4000]
    if names_a_reset(words):
        return Cause.LIMIT
    if re.search(NO_CREDIT, words, re.I):
        return Cause.CREDIT
    if not status and (named := re.search(_STATUS, words, re.I)):
        status = int(named[1])
    if status in _STATUSES or status >= 500:
        return _STATUSES.get(status, Cause.OUTAGE)
    return next((cause for cause, pattern in _WORDS.items() if re.search(pattern, words, re.I)), Cause.OTHER)
