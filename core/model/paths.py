"""Paths as text, relative to a tree's root."""

from collections.abc import Iterable


def is_under(path: str, folders: Iterable[str]) -> bool:
    return any(folder in (".", path) or path.startswith(f"{folder}/") for folder in folders)
