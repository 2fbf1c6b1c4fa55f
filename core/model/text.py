"""Text from users, plans and workers stays text: these helpers make it safe and short enough to show."""

import re
from collections.abc import Iterable, Sequence

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
# Control characters, the marks that reorder a line, and the stand-ins for bytes that were not UTF-8.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Only at the start of a word: a bare URL would take the opening backtick for a part of itself.
_CODE_SPAN = re.compile(r"((?<!\S)\(?`[^`\n]+`(?!`))")


def plain(text: str) -> str:
    """Drop terminal escapes and replace other control characters. Tabs and line ends stay."""
    if text.isprintable():
        return text
    text = _ESCAPES.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return _UNSAFE.sub("\ufffd", text)


def one_line(text: str, most: int = 200) -> str:
    line = " ".join(plain(text[: most * 8]).split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def inert_markdown(line: str) -> str:
    """It mentions nobody, and opens no link, tag or code block. A code span stays as it is: nothing acts there."""
    parts = _CODE_SPAN.split(line)
    return "".join(part if number % 2 else _escaped(part) for number, part in enumerate(parts))


def _escaped(text: str) -> str:
    text = re.sub(r"[\\\[`]|~(?=~~)|^[#>]", r"\\\g<0>", text)
    return re.sub(r"@(?=\w)", "@\u200b", text.replace("&", "&amp;").replace("<", "&lt;"))


def fenced(text: str, language: str = "") -> str:
    """A code block whose fence is longer than any inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def listing(names: Sequence[str], most: int = 5) -> str:
    shown = ", ".join(one_line(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def first_few(items: Sequence[str], most: int, where: str = "") -> list[str]:
    """With an item that counts the others, and may say `where` they are."""
    return list(items) if len(items) <= most else [*items[:most], f"and {len(items) - most} more{where}"]


def money(usd: float, *, estimated: bool = False) -> str:
    amount = f"${usd:.4f}".rstrip("0") if 0.0001 <= usd < 0.01 else f"${usd:.2f}"
    return f"~{amount}" if estimated else amount


def figure(value: float) -> str:
    """A score, in six digits or as a whole number. Only a huge or a tiny one gets an exponent."""
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value + 0.0:,.6g}"


def nearest(word: str, known: Iterable[str]) -> str | None:
    import difflib

    matches = difflib.get_close_matches(word.lower().replace("_", "-"), list(known), n=1, cutoff=0.55)
    return matches[0] if matches else None


def suggestion(word: str, known: Iterable[str], otherwise: str = "") -> str:
    return f"Did you mean `{close}`?" if (close := nearest(word, known)) else otherwise


def when(tick: str | None) -> str:
    """The moment that a rewind goes back to."""
    return "before the last rewind" if tick is None else "the start of the run" if tick == "0" else f"after tick {tick}"
