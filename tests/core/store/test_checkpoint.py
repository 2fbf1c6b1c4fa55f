from pathlib import Path

import msgspec
import pytest

from loopboard.core.store import checkpoint
from loopboard.core.store.ledger import Ledger

LEDGERS = sorted((Path(__file__).parents[2] / "fixtures/ledgers").glob("*.jsonl"))


def read(path, **how):
    ledger = Ledger(path, **how)
    ledger.catch_up()
    return ledger


def flat(state):
    return msgspec.to_builtins(state, order="deterministic", str_keys=True)


def checkpointed(path, lines):
    path.write_bytes(b"".join(lines))
    checkpoint.save(path, read(path).state, path.stat().st_size, len(lines))


@pytest.mark.parametrize("fixture", LEDGERS, ids=lambda path: path.stem)
def test_from_a_checkpoint_at_any_line_a_reader_gets_the_same_state(tmp_path, fixture):
    path, lines = tmp_path / "ledger.jsonl", fixture.read_bytes().splitlines(keepends=True)
    whole = flat(read(fixture).state)
    for length in range(1, len(lines) + 1):
        checkpointed(path, lines[:length])
        with path.open("ab") as file:
            file.writelines(lines[length:])
        assert checkpoint.load(path)[2] == length
        assert flat(read(path, from_checkpoint=True).state) == whole


def test_one_that_is_damaged_or_of_another_ledger_is_not_used(tmp_path):
    path = tmp_path / "ledger.jsonl"
    checkpointed(path, LEDGERS[0].read_bytes().splitlines(keepends=True)[:5])
    good = (tmp_path / "checkpoint").read_bytes()
    (tmp_path / "checkpoint").write_bytes(good[:-9])
    assert checkpoint.load(path) is None
    (tmp_path / "checkpoint").write_bytes(good)
    path.write_bytes(LEDGERS[1].read_bytes())
    assert flat(read(path, from_checkpoint=True).state) == flat(read(LEDGERS[1]).state)
