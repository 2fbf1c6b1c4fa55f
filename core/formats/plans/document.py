"""A user's file, edited in place: every byte outside an edit stays as it was."""

import os
import re
import shutil
import zlib
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from loopboard.core.formats import textfile
from loopboard.core.formats.plans import limits
from loopboard.core.model.errors import BadInput

_LINE_END = re.compile(r"\r\n?|\n")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Document:
    """Two are equal if they hold the same file with the same bytes, so what is read from one can be remembered."""

    def __init__(self, path: Path) -> None:
        data = textfile.read_bytes(path, limits.MOST_BYTES)
        self.path = path
        self.text = textfile.decode_exactly(data, path)
        self._bom, self._encoding = textfile.encoding_of(data)
        limits.at_most(limits.MOST_LINES, max(self.text.count("\n"), self.text.count("\r")), "lines", path)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Document) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def _identity(self) -> tuple[Path, bytes, str, str]:
        return self.path, self._bom, self._encoding, self.text

    @cached_property
    def lines(self) -> list[str]:
        return _LINE_END.split(self.text)

    @cached_property
    def starts(self) -> list[int]:
        """Where each line starts in the text."""
        return [0, *(end.end() for end in _LINE_END.finditer(self.text))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset)

    def save(self, edits: Iterable[Edit]) -> list[Path]:
        """Returns the file if the edits changed it. They must not overlap."""
        pieces: list[str] = []
        position = 0
        for edit in sorted(edits):
            pieces += (self.text[position : edit.start], edit.text)
            position = edit.end
        text = "".join(pieces) + self.text[position:]
        if text == self.text:
            return []
        replace(self.path, self._bom + text.encode(self._encoding))
        return [self.path]


def replace(path: Path, data: bytes) -> None:
    """Readers see the old file or the new one. A link stays a link, and the mode stays."""
    real = Path(os.path.realpath(path))
    draft = real.with_name(f".loopboard-{zlib.crc32(os.fsencode(real.name)):08x}.tmp")
    try:
        draft.unlink(missing_ok=True)  # a crash may have left it
        with draft.open("xb") as file:
            if real.exists():
                shutil.copymode(real, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, real)
    except OSError as error:
        if os.path.exists(draft):
            draft.unlink()
        remedy = "Check the free space, and the permissions of its folder."
        raise BadInput(f"cannot write it: {error.strerror}", remedy, file=path) from None
