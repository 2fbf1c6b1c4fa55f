"""Writing a new LOOP.md from the four answers of `init`."""

import json
import re
import unicodedata
from collections.abc import Sequence

from loopboard.core.model.durations import format_duration
from loopboard.core.model.text import one_line


def suggest_name(goal: str) -> str:
    words = re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKD", goal).encode("ascii", "ignore").decode().lower())
    name = "-".join(words[:5])[:40].strip("-")
    return name if re.search("[a-z]", name) else "my-loop"


def compose(
    name: str, goal: str, verify: str, assets: Sequence[str], ticks: int, duration: float | None, tick_timeout: float
) -> str:
    lines = [
        "---",
        f"name: {_scalar(name)}",
        f"description: {_scalar(one_line(f'Repeats until this is true: {goal}', 1000))}",
        f"goal: {_scalar(goal)}",
        "stop:",
        f"  max-iterations: {ticks}",
        *([f"  max-duration: {format_duration(duration)}"] if duration else []),
        "verify:",
        f"  run: {_scalar(verify)}",
        "  assets:",
        *(f"    - {_scalar(asset)}" for asset in assets),
        "budget:",
        f"  per-iteration: {format_duration(tick_timeout)}",
        "---",
        "",
        "Read the check's output first, and fix one cause at a time.",
        "Keep the change as small as the goal allows.",
    ]
    return "\n".join(lines) + "\n"


def _scalar(text: str) -> str:
    """Bare where YAML 1.1 and 1.2 both read it as text. Otherwise in double quotes."""
    is_word = re.fullmatch(r"true|false|null|yes|no|on|off|y|n", text, re.I)
    is_safe = re.fullmatch(r"[^\W\d](?:[\w ./=,-]*[\w./])?", text)
    if is_safe and not is_word:
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(character if character.isprintable() else f"\\U{ord(character):08x}" for character in quoted)
