"""The lines that a worker ends with, read as models really write them: in bold, in bullets, in a code fence."""

import math
import re

from loopboard.core.model.facts import Claim
from loopboard.core.model.text import one_line, plain

LABELS = ("ACTION", "DELTA", "COST", "RESULT", "COMMIT", "LESSON", "CAVEAT")
_DRESS = r"[ \t*_`]*"
_LEAD = r"[ \t*_`#>+•-]{0,12}"
_LABELLED = re.compile(rf"^{_LEAD}({'|'.join(LABELS)}){_DRESS}:(.*)$", re.M)
_VERDICT = re.compile(
    rf"{_LEAD}(?:[✅❌✓✗] ?{_DRESS})?(?:(?:final )?VERDICT|(?:최종 )?판정){_DRESS}[:：]{_DRESS}[✅❌✓✗]? ?"
    r"(?:(pass(?:ed)?|통과|합격)[ \t*_`.!✅✓✔\ufe0f]*|(?:fail(?:ed)?\b|실패|불합격).*)",
    re.I,
)
_CLAIM = re.compile(
    rf"^{_LEAD}RESULT{_DRESS}:{_DRESS}((?i:{'|'.join(word.replace('_', '[_ ]') for word in Claim)}))\b(?! *\|)", re.M
)
_CHALLENGE = re.compile(rf"^{_LEAD}(?:\d+\. )?CHALLENGE{_DRESS}:(.*)$", re.M)
_AMOUNT = re.compile(r"(?:US)?\$? ?((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) ?(?:USD|dollars?)?\.?(?: +\(.*)?", re.I)


def labelled(message: str) -> dict[str, str]:
    """The text after each label. The last one counts, and a COST only if it is an amount."""
    found = {}
    for label, text in _LABELLED.findall(message):
        value = one_line(text, 500).lstrip("*_ ").rstrip("* ")
        if value.count("`") % 2:
            value = value.strip("` ")
        if value and (label != "COST" or amount(value) is not None):
            found[label] = value
    return found


def claim(message: str) -> tuple[Claim | None, str]:
    """The last RESULT line's word, and the free text from there on."""
    matches = list(_CLAIM.finditer(message))
    if not matches:
        return None, ""
    rest = _LABELLED.sub("", message[matches[-1].end() :][:4000]).replace("```", "")
    text = "\n".join(filter(None, (one_line(line, 1500) for line in plain(rest).split("\n"))))
    return Claim(matches[-1][1].upper().replace(" ", "_")), text[:1500].lstrip("*`:,.;—–- \n")


def challenges(message: str) -> list[tuple[str, str]]:
    """Each CHALLENGE line's path, and its quotation if it has one."""
    parts = (line.partition("|") for line in _CHALLENGE.findall(message))
    found = ((path.strip(" \t*`\"'").partition("::")[0].removeprefix("./"), text) for path, _, text in parts)
    return [(path, one_line(text, 500).strip(" *`\"'“”")) for path, text in found if path]


def without_cost(message: str) -> str:
    """That line is for the loop, and would only mislead the worker that the message is quoted to."""
    return _LABELLED.sub(
        lambda line: "" if line[1] == "COST" and amount(line[2].strip("*_ ")) is not None else line[0], message
    )


def amount(text: str) -> float | None:
    match = _AMOUNT.fullmatch(text.strip("` "))
    return float(match[1]) if match and math.isfinite(float(match[1])) else None


def verdict(message: str) -> bool | None:
    """The verdict on the last line. Only a COST line, a rule or the end of a code fence may follow it."""
    for line in reversed(message.splitlines()):
        cost = _LABELLED.match(line)
        if not line.strip(" \t`~-") or (cost and cost[1] == "COST"):
            continue
        match = _VERDICT.fullmatch(line.strip())
        return bool(match[1]) if match else None
    return None
