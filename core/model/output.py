"""What a check's output says, beyond its exit code."""

import hashlib
import math
import re
from typing import NamedTuple

from loopboard.core.model import patterns

_NO_TESTS = re.compile(
    r"""^[=\ ]*no\ tests\ ran\b | ^collected\ 0\ items | ^ran\ 0\ tests\b | ^running\ 0\ tests\b
    | \[no\ tests\ to\ run\]
    | ^(?:\W{0,4}\w{1,12}[:\]]){0,2}\W{0,4}no\ tests?\ (?:files\ |suites?\ )?
      (?:were\ |was\ )?(?:found|to\ run|executed|collected|specified)\b
    | \[no\ test\ files\] | ^\ *0\ passing\b | ^[\#ℹ]\ (?:tests|pass)\ 0$ | ^0\ examples,\ 0\ failures
    | \btests\ run:\ 0, | ^\ *tests:\ +0\ total | ^1\.\.0\b
    | ^[=\ ]*\d+\ (?:skipped|deselected|xfailed)
      (?:,\ \d+\ (?:skipped|deselected|xfailed|warnings?))*\ in\ \d""",
    re.I | re.M | re.X,
)
# Cargo and Go say "0 tests" of one package while they run another's.
_SOME_TESTS = re.compile(
    r"""\b[1-9]\d*\ (?:passed|passing)\b | \brunning\ [1-9]\d*\ tests?\b | \bran\ [1-9]\d*\ tests?\b
    | (?:^|[:|\]]\ )ok\s+\S{1,300}\s+(?:[\d.]+s|\(cached\))(?!.*no\ tests\ to\ run) | [\#ℹ]\ pass\ [1-9]
    | \btests\ run:\ [1-9] | \b[1-9]\d*\ examples?, | "Action":"pass","Package":"[^"]{0,300}","Test":""",
    re.I | re.M | re.X,
)
_UNITTEST_SKIPS = re.compile(r"^Ran (\d+) tests? in .*\n\s*OK \(skipped=\1\)", re.M)
# A class that is skipped as a whole is among those skips, but not among the tests that ran.
_UNITTEST_PASS = re.compile(r"^[sx]*\.[.sx]*\n-{70}$| \.\.\. ok$", re.M)

# Each branch starts at the edge of a number or word, so that a long run of digits is read only once.
_TIMINGS = re.compile(
    r"""\b\d{4}-\d\d-\d\d[T\ _][\d:._]{5,20}Z? | \b\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,9})?
    | (?<![\d.,])(?:\d{1,9}m)?\d{1,12}(?:[.,]\d{1,12})?\ ?(?:[nuµμm]?s|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?)\b
    | \b(?:duration\w{0,4}|time|elapsed|took|real|user|sys|seed|pid)\W{1,4}[\d.]{1,24}
    | \b1\d{9}(?:\.?\d{3,9})?\b | \b0x[0-9a-f]{6,16}\b | \bpytest-\d+ | \btmp[\w.]{6,12} | \bnode:\d+""",
    re.I | re.X,
)
_RULERS = re.compile(r"([=_\- ])\1+")  # their width follows the length of the timing between them


_NUMBER = re.compile(
    r"""(?P<number> (?:(?<![\w-])[-\u2212])?
      (?: (?<!\w)(?:nan|inf|infinity)\b
        | (?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d+)? | \d+(?:\.\d+)? | (?<![\w.])\.\d+) (?:e[-+]?\d+)? ))
    | (?<!\w)[^\W\d]\w*(?:\.\d+)*""",
    re.I | re.X,
)
_PREAMBLE = 20  # lines

_NO_ENVIRONMENT = re.compile(
    r"""ECONNREFUSED | ERR_CONNECTION_REFUSED | connection\ refused | (?:could|can)(?:\ ?not|n't)\ connect
    | is\ the\ server\ running | connection\ to\ server.{0,200}failed | ENOTFOUND
    | failed\ to\ connect | executable\ doesn't\ exist | cannot\ open\ display | missing\ x\ server
    | no\ (?:connected\ )?(?:devices?|emulators?|simulators?)\b | command\ not\ found""",
    re.I | re.X,
)

# As shells, make, uv, Poetry, PDM, pnpm, Python and Cargo say it.
_NO_PROGRAM = re.compile(
    r"""^\S*sh:\ (?:(?:line\ )?\d+:\ )?([\w./+-]+):\ (?:(?:command\ )?not\ found|No\ such\ file\ or\ directory)$
    | ^make(?:\[\d+\])?:\ ([\w./+-]+):\ (?:No\ such\ file\ or\ directory|Command\ not\ found)$
    | Failed\ to\ spawn:\ `([\w.+-]+)` | ^(?:bundler:\ )?[Cc]ommand\ not\ found:\ ([\w.+-]+)$
    | \bCommand\ ["']([\w.+-]+)["']\ (?:is\ )?not\ found | ^\S*python[\d.]*:\ No\ module\ named\ ([\w.]+)$
    | ^error:\ no\ such\ (?:sub)?command:\ `([\w-]+)` | ^error:\ '([\w-]+)'\ is\ not\ installed\ for\ the\ toolchain""",
    re.M | re.X,
)


def missing_program(output: str) -> str:
    """The one that a command could not start. A launcher such as `make` or `uv run` has its own exit code for that."""
    found = _NO_PROGRAM.search(output[-4000:])
    return next(filter(None, found.groups())) if found else ""


def lacks_environment(output: str) -> bool:
    return bool(_NO_ENVIRONMENT.search(output))


def ran_no_tests(output: str) -> bool:
    if _UNITTEST_SKIPS.search(output) and not _UNITTEST_PASS.search(output):
        return True
    return bool(_NO_TESTS.search(output)) and not _SOME_TESTS.search(output)


def tests_passed(output: str) -> int | None:
    counts = re.findall(r"(?m)\b(\d{1,9}) (?:passed|passing)\b|^[#ℹ] pass (\d{1,9})$", output)
    return sum(int(one or other) for one, other in counts) if counts else None


def digest(output: str) -> str:
    """A hash that stays the same when only timings, addresses and scratch names differ."""
    return hashlib.sha256(_RULERS.sub(r"\1", _TIMINGS.sub("", output)).encode()).hexdigest()[:16]


def score_by_pattern(pattern: str, output: str) -> float | None:
    """The last match counts, because test runners print their totals last. Raises `patterns.Unusable`."""
    # On a long run of digits, the usual `(\d+) failing` would take quadratic time. No score has so many.
    matches = list(patterns.matches(pattern, re.sub(r"\d{400,}", "…", output)))
    if not matches:
        return None
    return _number(next((group for group in matches[-1].groups() if group is not None), matches[-1].group()))


def score_by_last_line(output: str) -> float | None:
    return _number(output.strip().rpartition("\n")[2])


class Reading(NamedTuple):
    text: str
    value: float | None  # None for `nan` and `inf`
    line: str  # the one that it is in, less its digits
    preamble: tuple[str, ...]  # likewise, the earlier lines that have a number and are unlike that one


def last_number(output: str) -> Reading | None:
    """The digits in a word, such as `p95`, are no number. A hyphen between two things is no sign."""
    found: dict[str, str] = {}
    for line in output.split("\n"):
        if numbers := [match["number"] for match in _NUMBER.finditer(line) if match["number"]]:
            shape = " ".join(re.sub(r"[-+.,\d]+", " ", line).split())[:80]
            found.pop(shape, None)
            found[shape] = numbers[-1]
    if not found:
        return None
    line, text = found.popitem()
    return Reading(text, _number(text.replace("\u2212", "-")), line, tuple(found)[-_PREAMBLE:])


def _number(text: str) -> float | None:
    text = text.strip().removesuffix("%")
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text):
        text = text.replace(",", "")
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None
