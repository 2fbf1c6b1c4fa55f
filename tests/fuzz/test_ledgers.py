"""A damaged ledger opens, or is refused with its line. What opens can be shown."""

import json

import pytest
from fuzz.damage import mistyped, never_hanging, spoiled
from fuzz.readers import FIXTURES
from hypothesis import given
from hypothesis import strategies as st

from loopboard.core.store.home import LoopHome
from loopboard.core.store.loop import Loop
from loopboard.tui.words.report import run_report, tick_report
from support.depth import seeded

LEDGERS = {path.stem: path.read_text().splitlines() for path in sorted(FIXTURES.glob("ledgers/*.jsonl"))}


@st.composite
def shuffled(draw, lines):
    """Lines lost, repeated and moved, as after a merge of two copies."""
    lines = list(lines)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(lines) - 1))
        lines[at : at + draw(st.integers(0, 1))] = draw(st.lists(st.sampled_from(lines), max_size=1))
    return "".join(f"{line}\n" for line in lines)


@pytest.mark.parametrize("name", LEDGERS)
@seeded(40, 1500)
@given(data=st.data())
def test_a_damaged_ledger(tmp_path, name, data):
    lines = LEDGERS[name][: data.draw(st.integers(4, len(LEDGERS[name])) | st.just(None))]
    content = data.draw(mistyped(lines) | mistyped(lines[:1]) | shuffled(lines) | spoiled("\n".join(lines) + "\n"))
    home = LoopHome(tmp_path)
    home.ledger.write_bytes(content if isinstance(content, bytes) else content.encode())
    with never_hanging():
        loop = Loop(home)
        json.dumps(loop.status_json(), allow_nan=False)
        if loop.damage:
            assert loop.damage.file and loop.damage.line and loop.damage.remedy
        elif loop.state.runs:
            json.dumps(loop.report_json(), allow_nan=False)
            assert run_report(loop, []) and all(tick_report(loop, tick) for tick in loop.run.ticks)
