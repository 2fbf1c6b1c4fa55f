"""The text of a loop's `playbook/`, as much of it as a prompt may hold."""

import os
from pathlib import Path

from loopboard.core.formats import textfile
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import listing, plain

MOST_CHARACTERS = 16_000
_MOST_FILES = 500


def text(folder: Path) -> str:
    """Whole files, in the order of their names. Those that do not fit are named, so that a worker can read them."""
    parts, left_out, room = list[str](), list[str](), MOST_CHARACTERS
    for path in _files(folder):
        name = path.relative_to(folder).as_posix()
        try:
            content = plain(textfile.decode(textfile.read_bytes(path), path)).strip()
        except BadInput:
            left_out.append(name)
            continue
        part = f"### {plain(name)}\n\n{content}"
        if len(part) > room:
            left_out.append(name)
            part = "" if parts else part[:room].rpartition("\n")[0]  # the start of one long file is better than nothing
        if content and part:
            parts.append(part)
            room -= len(part)
    if left_out:
        parts.append(f"These are not shown in full. Read what applies in {folder}/: {listing(left_out, 30)}")
    return "\n\n".join(parts)


def _files(folder: Path) -> list[Path]:
    """A link that leads out of the folder is not followed, since its target would go to the model."""
    found: list[Path] = []
    for top, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(top, name) for name in sorted(names) if not name.startswith("."))
        found += [path for path in paths if Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))]
        if len(found) >= _MOST_FILES:
            break
    return found[:_MOST_FILES]
