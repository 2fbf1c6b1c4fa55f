"""Text files as people save them: with a BOM, in UTF-16, with any line ends."""

import codecs
import stat
from pathlib import Path

from loopboard.core.model.errors import BadInput

MOST_BYTES = 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: Path) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise BadInput("this is not a plain file", "Name a text file.", file=path)
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise BadInput(f"cannot read it: {error.strerror}", "Check the path and its permissions.", file=path) from None
    if len(data) > MOST_BYTES:
        remedy = "Move long material into files of its own, and name them in the text."
        raise BadInput(f"the file is larger than the limit of {MOST_BYTES // 2**20} MiB", remedy, file=path)
    return data


def decode(data: bytes, path: Path) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and data[:4].count(0) == 2:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput("this line is not valid UTF-8", "Save the file as UTF-8.", file=path, line=line) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BadInput("this line holds a NUL byte, so the file is not text", "Save it as UTF-8.", file=path, line=line)
    return text.replace("\r\n", "\n").replace("\r", "\n")
