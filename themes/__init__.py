"""Palettes and glyph sets, as data. A palette gives a colour to each meaning; no widget holds one."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True, slots=True)
class Palette:
    name: str
    dark: bool
    colours: dict[str, str]


def palettes() -> dict[str, Palette]:
    found = {}
    for file in sorted(files(__name__).joinpath("palettes").iterdir(), key=lambda file: file.name):
        name, data = file.name.removesuffix(".toml"), tomllib.loads(file.read_text(encoding="utf-8"))
        found[name] = Palette(name, data["dark"], data["colours"])
    return found


def glyphs() -> dict[str, str]:
    return tomllib.loads(files(__name__).joinpath("glyphs/unicode.toml").read_text(encoding="utf-8"))
