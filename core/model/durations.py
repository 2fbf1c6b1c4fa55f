"""Durations as people write and read them."""

import re

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = r"(\d{1,9}(?:\.\d+)?)\s*(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)\s*"
EXAMPLES = "like 90s, 5m or 1h30m"


def parse_duration(text: str) -> float | None:
    """Seconds, or None. A bare number is refused: `30` could mean seconds or minutes."""
    text = text.strip().lower()
    if not re.fullmatch(f"(?:{_PART})+", text):
        return None
    parts = re.findall(_PART, text)
    return sum(float(amount) * _SECONDS[unit if unit == "ms" else unit[0]] for amount, unit in parts) or None


def format_duration(seconds: float) -> str:
    if 0 < seconds < 1:
        return f"{max(seconds, 0.1):.1f}s"
    minutes, rest = divmod(max(0, int(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minutes:02}m" if minutes else f"{hours}h"
    if minutes:
        return f"{minutes}m{rest:02}s" if rest else f"{minutes}m"
    return f"{rest}s"
