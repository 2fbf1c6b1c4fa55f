"""The paths in a plan's list of files, without the remarks around them."""

import re
from collections.abc import Iterable

from loopboard.core.formats.plans import markdown

_PATH = re.compile(r"(?![/~])[\w.*?/\[\]()@+${},-]+")
_REMARK = re.compile(r"\s[#(—–-]|:\s")


def paths(entries: Iterable[str], *, exact: bool = False) -> tuple[str, ...]:
    """With `exact`, a path inside a sentence is left out: the sentence may mean only a part of that file."""
    found = []
    for entry in entries:
        head = _REMARK.split(entry, maxsplit=1)[0].strip()
        spans = markdown.code_spans(head)
        if exact and spans and re.search(r"\w", re.sub(r"`[^`]*`", "", head)):
            continue
        names = spans or head.split(", ")
        if not any(map(_is_path, names)) and not exact:
            names = markdown.code_spans(entry)
        found += [name.removeprefix("./") for name in names if _is_path(name)]
    return tuple(dict.fromkeys(found))


def mentioned(text: str) -> tuple[str, ...]:
    """The files that a sentence names, as spec-kit's "Create the model in src/user.py" does."""
    words = (word.strip("`'\"(),;:*").rstrip(".").removeprefix("./") for word in text[:2000].split())
    return tuple(
        dict.fromkeys(
            word for word in words if re.search(r"\w/|\w\.[a-z]{2}|\w\w\.[a-z]|^[A-Z]\w+file$", word) and _is_path(word)
        )
    )


def _is_path(name: str) -> bool:
    if not _PATH.fullmatch(name) or ".." in name.split("/") or name.lower() == "n/a" or name.endswith("()"):
        return False
    return bool(re.search(r"[/*]|\.\w|file$|^[A-Z]{4,}$", name)) and name != "NONE"
