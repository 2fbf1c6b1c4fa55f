"""Why a shell command failed, from the last lines that it printed.

Nothing marks those lines as its own diagnostics, and a crash that is taken for a limit waits for hours. So the
built-in patterns want a line that *is* the error, at the very end, with no sign of a test run around it.
"""

import re
import signal
from collections.abc import Collection, Iterator

from loopboard.core.agents.events import child, events, text, whole
from loopboard.core.agents.service_errors import NO_CREDIT, RESET, Cause, ServiceError, cause_of, names_a_reset
from loopboard.core.agents.tail import last_lines
from loopboard.core.model import patterns
from loopboard.core.model.options import Declaration
from loopboard.core.model.text import plain

_LINES = 10
_KILLED = {128 + number for number in (signal.SIGINT, signal.SIGABRT, signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM)}

# What may stand before the error: a symbol, a time, "[ERROR]", "API Error:", "mycli:". A file and line may not.
_LEAD = (
    r"(?:[✖✗✘×■⚠❌⎿!]\ufe0f? *|\[[\w :.+-]{1,32}\] *|\[(?=API)|\d{4}-\d\d-\d\d[T ][\d:.,Z+]+ +|(?:error|fatal)\b[: -]+"
    r"|(?:[\w.-]{1,20} ){0,2}[\w.]{0,50}(?:error|exception|failed)(?: \(?\d{3}\)?)?(?::| -) +|[a-z][\w-]{1,20}: +){0,4}"
)
_HTTP = r"(?:(?:HTTP(?:/[\d.]+)?|HTTP error|(?:unexpected )?status(?: code)?|error(?: code)?):? )"
_API = r"(?:API error|error code):? \(?"
# After the error comes punctuation or a detail. More words would make it a sentence about such errors.
_STOP = r"(?=$|\s*[^\w\s'\"`=]|\s+(?:for|on|until|please|try|retry|resets?)\b)"
_ERRORS = {
    Cause.CREDIT: rf"(?:your )?(?:{NO_CREDIT})(?: and billing details| to access.*)?|{_HTTP}?402 payment required",
    Cause.LIMIT: (
        r"you(?:['’]ve| have) (?:hit|reached|exceeded|exhausted) your (?:[\w-]+ ){0,3}(?:limit|quota)"
        r"|(?:claude(?: ai)? |api |your )?(?:(?:usage|rate|daily|weekly|monthly|session|\d+-hour)[ -]){1,2}limit "
        r"(?:has been |was )?(?:reached|exceeded|hit)"
        rf"|(?:{_HTTP}?429:? )?too many requests|(?:{_HTTP}|{_API})429(?: .*)?|429:? rate.?limit.*|quota exceeded"
        r"|rate[_ ]?limit[_ ]?error|rate[_ ]limited|resource[_ ](?:has been )?exhausted|request rejected \(429\)"
        r"|exceeded retry limit, last status: 429.*|you(?:['’]re| are|['’]ve run| have run) out of (?:\w+ ){0,2}usage"
        rf"|[\w'’ -]{{0,60}}\b(?:limit|usage|quota|allowance|credits)\b[\w'’ -]{{0,40}}[·∙•|.,;:–—-] ?{RESET}.*"
    ),
    Cause.OUTAGE: (
        rf"(?:{_HTTP}?5\d\d:? )?(?:(?:the )?(?:api|model|server|service) (?:is )?(?:currently |temporarily )?)?"
        rf"overloaded(?:_?error)?|{_HTTP}?(?:502 bad gateway|503 service unavailable|504 gateway time-?out)"
        rf"|{_API}5\d\d(?: .*)?|api error: (?:connection error|request timed out)|unable to connect to api"
        r"|apiconnectionerror|stream disconnected before completion|selected model is at capacity"
        r"|(?:connect|read|getaddrinfo) E(?:CONNREFUSED|CONNRESET|TIMEDOUT|NOTFOUND|AI_AGAIN)(?: .*)?|fetch failed"
        r"|we['’]re currently experiencing high demand"
    ),
    Cause.LOGIN: (
        r"(?:invalid|incorrect|missing) (?:x-)?api[ -]key(?: provided)?|api key not valid|not logged in"
        rf"|please run /login|oauth token has expired|{_API}401(?: .*)?|{_HTTP}?401 unauthorized"
    ),
    Cause.OVERFLOW: (
        r"prompt is too long|context[_ ](?:length|window)[_ ]exceeded|this model's maximum context length is.*"
        r"|\w+ ran out of room in the model's context window|the input token count.{0,40}exceeds.*"
    ),
}
# Advice that a CLI prints below its error.
_AFTERWORD = (
    r"[\W_]*$|COST:|https?://|(?:please|try again|retry after|resets?|your limit|upgrade|visit|see|for more|to increase"
    r"|request[ _-]?id|exiting|aborting|giving up)\b"
)
_TEST_RUN = (
    r"(?m)^(?:FAIL(?:ED)?\b|--- FAIL|not ok\b|E {3}|Ran \d+ tests?|Tests?:|npm (?:ERR|error)|make.{0,6}: \*\*\*)"
    r"|(?i:assert|\b\d+ (?:tests? )?(?:failed|failing|passed|passing)\b|\btest_\w|\.(?:test|spec)\.|_test\.)"
)
_CRASH = r"(?im)^(?:traceback|at \S|[\w.]*(?:error|exception)\b|fatal|panic)|segmentation fault"


def diagnose(stdout: str, stderr: str, exit_code: int | None, declared: Declaration | None) -> ServiceError | None:
    if exit_code is None or exit_code <= 0:
        return None
    endings = [[line[:2000] for line in last_lines(plain(output), _LINES)] for output in (stderr, stdout)]
    own = _patterns(declared)
    given_up = None
    for cause, pattern in own.items():
        for joined in map("\n".join, endings):
            try:
                if match := next(patterns.matches(pattern, joined, any_case=True), None):
                    return ServiceError(cause, joined[joined.rfind("\n", 0, match.start()) + 1 :])
            except patterns.Unusable as reason:
                words = f"its `{cause.name.lower()}` pattern {reason}. It said: {joined[-300:]}"
                given_up = ServiceError(Cause.OTHER, words)
                break
    return _by_built_in(endings, exit_code, own.keys()) or given_up


def _by_built_in(endings: list[list[str]], exit_code: int, replaced: Collection[Cause]) -> ServiceError | None:
    if exit_code in _KILLED or any(re.search(_TEST_RUN, _prose(ending)) for ending in endings):
        return None
    if re.search(_CRASH, "\n".join(endings[0])):  # then whatever stdout ends with is beside the point
        endings = endings[:1]
    return next((found for ending in endings for found in _built_in(ending) if found.cause not in replaced), None)


def _patterns(declared: Declaration | None) -> dict[Cause, str]:
    if declared is None:
        return {}
    causes = (Cause.LOGIN, Cause.OVERFLOW, Cause.LIMIT, Cause.OUTAGE)
    patterns = (declared.login, declared.overflow, declared.limit, declared.outage)
    return {cause: pattern for cause, pattern in zip(causes, patterns, strict=True) if pattern}


def _prose(lines: list[str]) -> str:
    return "\n".join(line for line in lines if not line.startswith("{"))


def _built_in(lines: list[str]) -> Iterator[ServiceError]:
    for index in reversed(range(len(lines))):
        line = lines[index]
        if re.search(r"\bretrying\b", line, re.I):  # it went on, so something else ended it
            return
        if found := _error_event(line):
            yield found
        for cause, error in _ERRORS.items():
            if re.match(rf"{_LEAD}(?:\w+\.)*(?:{error}){_STOP}", line, re.I):
                empty = Cause.CREDIT if re.search(NO_CREDIT, line, re.I) else cause
                yield ServiceError(Cause.LIMIT if names_a_reset(line) else empty, "\n".join(lines[index:]))
        if not re.match(_AFTERWORD, line, re.I):
            return


def _error_event(line: str) -> ServiceError | None:
    """The last line of a CLI that prints JSON, if that line says that it is an error."""
    for event in events(line.encode()):
        if text(event, "type") in ("error", "turn.failed") or event.get("is_error") is True:
            error = child(event, "error", "data") or child(event, "error") or event
            words = text(error, "message") or text(event, "result") or text(error, "type")
            status = whole(event, "api_error_status") or whole(error, "statusCode")
            cause = cause_of(f"{text(error, 'type')} {words}", status)
            return None if cause is Cause.OTHER else ServiceError(cause, words)
    return None
