"""Reading logs of any size in bounded memory."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from loopboard.core.model import secrets

MOST_BYTES = 256 * 2**20  # a process that prints more is stopped
LONGEST_LINE = 4 * 2**20
_KEPT_OF_A_LONG_LINE = 4096
_CHUNK = 2**18
_LONGEST_SHAPE = 8192  # a private key


class Follower:
    """Hands out what was added to a log, in chunks of whole lines. A line that is too long loses its end."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0
        self._partial = bytearray()
        self._skipping = False

    def chunks(self, *, final: bool = False) -> Iterator[bytes]:
        """Up to the size that the log has now. With `final`, a last line counts without its line end."""
        end = size(self.path)
        if end < self._offset:  # `> /dev/stdout` empties the file
            self._offset, self._partial, self._skipping = 0, bytearray(), False
        while self._offset < end and (data := _read(self.path, self._offset, min(_CHUNK, end - self._offset))):
            self._offset += len(data)
            if lines := self._whole_lines(data):
                yield lines
        if final and self._partial:
            rest, self._partial = bytes(self._partial), bytearray()
            yield rest + b"\n"

    def _whole_lines(self, data: bytes) -> bytes:
        if self._skipping:
            _, line_end, data = data.partition(b"\n")
            self._skipping = not line_end
        cut = data.rfind(b"\n") + 1
        if cut:
            lines, self._partial = bytes(self._partial) + data[:cut], bytearray(data[cut:])
            return lines
        self._partial += data
        if len(self._partial) <= LONGEST_LINE:
            return b""
        start, self._partial, self._skipping = bytes(self._partial[:_KEPT_OF_A_LONG_LINE]), bytearray(), True
        return start + b" [...]\n"


def size(path: Path) -> int:
    try:
        return os.stat(path).st_size
    except OSError:
        return 0


def modified_at(path: Path) -> float | None:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return None


def head(path: Path, most: int) -> str:
    return _read(path, 0, most).decode(errors="replace")


def tail(path: Path, most: int) -> str:
    return _read(path, max(0, size(path) - most), most).decode(errors="replace")


def excerpt(path: Path, most: int) -> str:
    """The whole log if it fits, else its start and a longer part of its end."""
    left_out = size(path) - most
    if left_out <= 0:
        return head(path, most)
    return f"{head(path, most // 4)}\n[... {left_out} bytes left out ...]\n{tail(path, most - most // 4)}"


def redact(path: Path, known: Collection[str]) -> None:
    """Overwrite each secret where it stands, so that no reader loses its place. Line ends stay."""
    needles = [os.fsencode(secret).decode("latin-1") for secret in known]  # one character for each byte
    overlap = max([_LONGEST_SHAPE, *map(len, needles)])
    with suppress(OSError), path.open("r+b", buffering=0) as file:
        for offset in range(0, size(path), _CHUNK):
            text = os.pread(file.fileno(), _CHUNK + overlap, offset).decode("latin-1")
            found = secrets.found_in(text, needles)
            if len(text) == _CHUNK + overlap:  # one that this chunk cuts short is whole in the next
                found = [secret for secret in found if not text.endswith(secret) or len(secret) > overlap]
            covered = text
            for secret in found:
                covered = covered.replace(secret, _stars(secret))
            covered = secrets.cover_shortened(covered, needles, _stars)
            if covered != text:
                os.pwrite(file.fileno(), covered.encode("latin-1"), offset)


def _stars(text: str) -> str:
    return re.sub(r"[^\n]", "*", text)


def _read(path: Path, offset: int, length: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(offset)
            return file.read(length)
    except OSError:  # a deleted log is an empty one
        return b""
