"""Ways to spoil a sample, and a cap that tells a hang from slow work."""

import json
import re
import signal
from contextlib import contextmanager

from hypothesis import strategies as st

_CAP = 20  # seconds of CPU: a hundred times what linear work needs here, and a fraction of what quadratic work does
_SIGNS = [*" \t\n\r\0\x1b\x0c\x85\xa0\u2028\u202e\ufeff\"'`[]{}()<>|&:;,.-#*_=/\\$!?%@1a²٣İ한😀"]
_WORDS = ["```\n", "<!--", "---\n", "\\ud800", "\\0", "null", "1e999", "9" * 5000, "-1", "0", "&a ", "*a", "!!x ", "a "]
PIECES = st.sampled_from(_SIGNS + _WORDS)
VALUES = st.sampled_from(
    [None, True, 0, -1, 0.5, 2**70, 1e308, -1e308, "", "0", "\ud800", "\0", "x" * 5000, [], [[]], [None], {}, {"": {}}]
)


@st.composite
def spoiled(draw, sample):
    """A few tokens replaced, lines moved or repeated, and now and then a cut or a byte that is no text."""
    tokens = tokens_of(sample)
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(tokens)))
        tokens[at : at + draw(st.integers(0, 3))] = [draw(PIECES | st.sampled_from(tokens_of(sample)) | st.just(""))]
    lines = "".join(tokens).split("\n")
    for _ in range(draw(st.integers(0, 2))):
        lines.insert(draw(st.integers(0, len(lines))), draw(st.sampled_from(lines)))
    data = "\n".join(lines).encode()
    at = draw(st.integers(0, len(data)))
    return draw(st.sampled_from([data] * 8 + [data[:at], data[:at] + b"\xff" + data[at:]]))


@st.composite
def mistyped(draw, documents):
    """JSON documents, with a few of their values swapped for others, or left out."""
    parsed = [json.loads(document) for document in documents]
    for _ in range(draw(st.integers(1, 3))):
        if places := list(_places(parsed[draw(st.integers(0, len(parsed) - 1))])):
            holder, key = places[draw(st.integers(0, len(places) - 1))]
            if draw(st.integers(0, 5)):
                holder[key] = json.loads(json.dumps(draw(VALUES)))
            else:
                del holder[key]
    return "".join(f"{json.dumps(document)}\n" for document in parsed)


def tokens_of(sample):
    return re.findall(r"\w+|\W", sample)


@contextmanager
def never_hanging():
    def stop(*_):
        raise AssertionError(f"it was still at work after {_CAP} seconds of CPU")

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, _CAP)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from _places(inner)
