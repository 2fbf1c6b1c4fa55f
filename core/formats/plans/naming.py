"""Ids that are short, printable and unique, and that do not depend on where a line stands."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence

LONGEST_ID = 64


def digest(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:6]


def from_text(text: str) -> str:
    words = "-".join(re.findall(r"[a-z0-9]+", text[:200].lower())[:3])[:20].strip("-")
    return f"{words or 'item'}-{digest(text)}"


def own_id(label: str) -> str:
    name = "-".join(label.split())
    return name if name.isprintable() and 0 < len(name) <= LONGEST_ID else from_text(label)


def unique(ids: Sequence[str], traits: Sequence[str]) -> list[str]:
    """Units that share an id are told apart by a trait. Position is the last resort."""
    uses = Counter(ids)
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    found = []
    for name, trait in zip(ids, traits, strict=True):
        base = candidate = name if uses[name] == 1 else f"{name}-{digest(trait)[:4]}"
        while candidate in taken:
            repeats[base] += 1
            candidate = f"{base}-{repeats[base] + 1}"
        taken.add(candidate)
        found.append(candidate)
    return found


def adjacent_groups(titles: Sequence[str]) -> list[str]:
    """A title that comes back after another is numbered, since the units of a group must be adjacent."""
    runs: Counter[str] = Counter()
    found = []
    for index, title in enumerate(titles):
        runs[title] += index == 0 or title != titles[index - 1]
        found.append(f"{title} ({runs[title]})" if title and runs[title] > 1 else title)
    return found
