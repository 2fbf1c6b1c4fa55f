from pathlib import Path

import pytest

from loopboard.core.model.errors import BadInput
from loopboard.core.model.events import Noted
from loopboard.core.store import logs
from loopboard.core.store.ledger import Ledger
from support.runs import ScriptedRun


@pytest.fixture
def written(tmp_path):
    ledger = Ledger(tmp_path / "ledger.jsonl")
    ledger.repair()
    for event in ScriptedRun().tick().tick(usd=1.0).tick(green=True).events:
        ledger.append(event)
    return ledger


def reopened(ledger):
    again = Ledger(ledger.path)
    again.catch_up()
    return again


def test_a_ledger_cut_at_any_byte_opens_and_goes_on(written):
    whole = written.path.read_bytes()
    ends = [index for index, byte in enumerate(whole) if byte == 10]
    for length in sorted({*range(ends[0], len(whole), 97), *ends, *(end + 1 for end in ends)}):
        written.path.write_bytes(whole[:length])
        ledger = Ledger(written.path)
        ledger.repair()
        ledger.append(Noted("after"))
        assert reopened(ledger).state == ledger.state
        assert written.path.read_bytes().count(b"\n") == sum(end <= length for end in ends) + 1


def test_unknown_kinds_and_fields_are_skipped(written):
    lines = written.path.read_text().replace('"tick":', '"novel":[1],"tick":').splitlines(keepends=True)
    written.path.write_text("".join([lines[0], '{"event":"from-the-future"}\n', *lines[1:]]))
    assert reopened(written).state == written.state


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format":1,', '"format":2,', ":1: .*format 2"),
        ('"event":"tick-started"', '"event":"x"', ":3: .*damaged"),
        ('"outcome":"passed"', '"outcome":"novel"', "(?s)does not know.*novel.*Upgrade"),
    ],
)
def test_what_cannot_be_read_is_named_by_its_line(written, old, new, message):
    written.path.write_text(written.path.read_text().replace(old, new, 1))
    with pytest.raises(BadInput, match=message):
        reopened(written)


def test_a_follower_hands_out_whole_lines_and_cuts_endless_ones(tmp_path):
    log, korean = tmp_path / "log", "한\n".encode()
    follower = logs.Follower(log)
    log.write_bytes(b"one\n" + korean[:2])
    assert list(follower.chunks()) == [b"one\n"]
    with log.open("ab") as file:
        file.write(korean[2:] + b"x" * 3 * logs.LONGEST_LINE + b"\nlast")
    lines = b"".join(follower.chunks(final=True)).decode().splitlines()
    assert (lines[0], len(lines[1]) < 5000, lines[2:]) == ("한", True, ["last"])


@pytest.mark.parametrize(
    ("name", "ticks", "usd", "tampered"),
    [
        ("until-1", 4, 0.56, ["2"]),
        ("chain-1", 5, 0.58, ["3"]),
        ("accept-1", 5, 1.25, ["2", "3"]),
        ("review-1", 5, 1.75, []),
    ],
)
def test_a_ledger_of_format_1_opens_whole(name, ticks, usd, tampered):
    ledger, events = Ledger(Path(__file__).parents[2] / f"fixtures/ledgers/{name}.jsonl"), []
    ledger.catch_up(lambda event, _: events.append(event))
    run = ledger.state.run
    assert len(events) == len(ledger.path.read_bytes().splitlines())
    assert (run.ending.status, run.iterations, run.cost) == ("completed", ticks, usd)
    assert {standing.status for standing in run.standings.values()} == {"proven"}
    assert [tick.id for tick in run.ticks if tick.tampered] == tampered
