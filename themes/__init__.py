"""Palettes and glyph sets, as data. A palette gives a colour to each meaning; no widget holds one.

A user's own files lie in `themes/` and `glyphs/` of their config folder, and state only what they change.
"""

import os
import re
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_HERE = Path(__file__).parent
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}|default|dim|(?:bright_)?(?:black|red|green|yellow|blue|magenta|cyan|white)")
_FIRST = ("dark", "light")
_COERCED = ("C.UTF-8", "C.utf8", "UTF-8")  # in the C locale, Python itself sets LC_CTYPE to one of these


class BadTheme(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Palette:
    name: str
    dark: bool
    colours: dict[str, str]


def palette_names(own: Path | None = None) -> list[str]:
    return list(dict.fromkeys([*_FIRST, *_names(_HERE / "palettes"), *_names(own)]))


def glyph_names(own: Path | None = None) -> list[str]:
    return list(dict.fromkeys(["unicode", *_names(_HERE / "glyphs"), *_names(own)]))


def usual_glyphs() -> str:
    """The name of the set that the terminal can show. With no locale stated, it is taken to know Unicode."""
    stated = [os.environ.get(name) for name in ("LC_ALL", "LC_CTYPE", "LANG")]
    if sys.flags.utf8_mode and stated[1] in _COERCED:
        del stated[1]
    name, _, codeset = next(filter(None, stated), "").lower().partition(".")
    encoding = codeset or ("ascii" if name in ("c", "posix") else getattr(sys.__stdout__, "encoding", "utf-8"))
    is_plain = not encoding.lower().startswith("utf") or os.environ.get("TERM") in ("linux", "vt100", "vt220")
    return "ascii" if is_plain else "unicode"


def palette(name: str, own: Path | None = None) -> Palette:
    if name not in _names(own) or own is None:
        if name not in palette_names():
            raise BadTheme(f"there is no theme {name}; there are {', '.join(palette_names(own))}")
        data = _read(_HERE / "palettes" / f"{name}.toml")
        return Palette(name, data["dark"], data["colours"])
    data = _read(path := own / f"{name}.toml")
    base, colours = (
        palette(str(data.get("base", "dark" if data.get("dark", True) else "light"))),
        data.get("colours", {}),
    )
    if not isinstance(colours, dict):
        raise BadTheme(f"{path}: `colours` must be a table")
    for meaning, colour in colours.items():
        if meaning not in base.colours:
            raise BadTheme(f"{path}: `{meaning}` is no meaning; there are {', '.join(base.colours)}")
        if not (isinstance(colour, str) and _COLOUR.fullmatch(colour)):
            raise BadTheme(f"{path}: `{meaning}` must be like #62b6ff, or a terminal colour like blue")
    return Palette(name, bool(data.get("dark", base.dark)), base.colours | colours)


def glyphs(name: str = "unicode", own: Path | None = None) -> dict[str, str]:
    if name not in _names(own) or own is None:
        if name not in glyph_names():
            raise BadTheme(f"there is no glyph set {name}; there are {', '.join(glyph_names(own))}")
        return _read(_HERE / "glyphs" / f"{name}.toml")
    data = _read(path := own / f"{name}.toml")
    base = glyphs(str(data.pop("base", "unicode")))
    for state, glyph in data.items():
        if state not in base:
            raise BadTheme(f"{path}: there is no glyph `{state}`")
        if not (isinstance(glyph, str) and len(glyph) == len(base[state]) and all(map(_is_one_cell, glyph))):
            raise BadTheme(f"{path}: `{state}` must be as long as {base[state]}, in characters one cell wide")
    return base | data


def _is_one_cell(character: str) -> bool:
    from unicodedata import category, east_asian_width

    return (
        category(character)[0] != "M"
        and category(character) not in ("Cc", "Cf")
        and east_asian_width(character) not in "WF"
    )


def _names(folder: Path | None) -> list[str]:
    try:
        return sorted(path.stem for path in folder.glob("*.toml")) if folder else []
    except OSError:
        return []


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise BadTheme(f"{path}: {error}") from None
