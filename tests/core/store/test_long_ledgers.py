import dataclasses
import gc
import json
import tracemalloc
from pathlib import Path

import msgspec
import pytest

from loopboard.core.model.fold import fold
from loopboard.core.model.report import report_json
from loopboard.core.store import tick_archive
from loopboard.core.store.ledger import Ledger

LEDGERS = sorted((Path(__file__).parents[2] / "fixtures/ledgers").glob("*.jsonl"))


def read(path, **how):
    ledger = Ledger(path, **how)
    ledger.catch_up()
    return ledger


def flat(value):
    """Field by field through `getattr`, as the product reads a tick."""
    if dataclasses.is_dataclass(value):
        return {field.name: flat(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: flat(each) for key, each in value.items()}
    return list(map(flat, value)) if isinstance(value, list) else msgspec.to_builtins(value, order="deterministic")


def folded(path):
    """With every tick whole."""
    events = []
    Ledger(path).catch_up(lambda event, _: events.append(event))
    return fold(events)


def checkpointed(path, lines):
    path.write_bytes(b"".join(lines))
    read(path).keep_checkpoint(every=1)


def repeated(path, ticks):
    """The `until` fixture up to the end of its first tick, which is then repeated."""
    lines = [json.loads(line) for line in LEDGERS[-1].read_text().splitlines()]
    end = next(at for at, line in enumerate(lines) if (line["event"], line.get("tick")) == ("tick-recorded", "1"))
    own = [line for line in lines[: end + 1] if line.get("tick") == "1" and line["event"] != "assets-restored"]
    more = (
        line | {"tick": str(n)} | ({"number": n} if "number" in line else {})
        for n in range(2, ticks + 1)
        for line in own
    )
    path.write_text("".join(json.dumps(line) + "\n" for line in (*lines[: end + 1], *more)))
    return path


@pytest.mark.parametrize("whole", [1, 100])
@pytest.mark.parametrize("fixture", LEDGERS, ids=lambda path: path.stem)
def test_from_a_checkpoint_at_any_line_a_reader_gets_the_same_state(tmp_path, monkeypatch, fixture, whole):
    monkeypatch.setattr(tick_archive, "WHOLE", whole)
    path, lines = tmp_path / "ledger.jsonl", fixture.read_bytes().splitlines(keepends=True)
    expected = folded(fixture)
    for length in range(1, len(lines) + 1):
        checkpointed(path, lines[:length])
        with path.open("ab") as file:
            file.writelines(lines[length:])
        ledger, heard = Ledger(path, from_checkpoint=True), []
        ledger.catch_up(lambda event, _, heard=heard: heard.append(event))
        assert len(heard) == len(lines) - length
        assert flat(ledger.state) == flat(expected)
    archived = [tick for tick in ledger.state.ticks.values() if isinstance(tick, tick_archive.ArchivedTick)]
    assert len(archived) == (len(expected.ticks) - 1 if whole == 1 else 0)
    assert report_json(ledger.state.run, "completed", [], "") == report_json(expected.run, "completed", [], "")


def test_one_that_is_damaged_or_of_another_ledger_is_not_used(tmp_path):
    path = tmp_path / "ledger.jsonl"
    checkpointed(path, LEDGERS[0].read_bytes().splitlines(keepends=True)[:5])
    good = (tmp_path / "checkpoint").read_bytes()
    assert Ledger(path, from_checkpoint=True).state.runs
    (tmp_path / "checkpoint").write_bytes(good[:-9])
    assert not Ledger(path, from_checkpoint=True).state.runs
    (tmp_path / "checkpoint").write_bytes(good)
    path.write_bytes(LEDGERS[1].read_bytes())
    assert flat(read(path, from_checkpoint=True).state) == flat(folded(LEDGERS[1]))


def test_an_old_tick_costs_a_fraction_of_a_whole_one_even_after_it_was_read(tmp_path):
    def held(reader, ticks):
        path = repeated(tmp_path / f"{ticks}.jsonl", ticks)
        gc.collect()  # it also empties the free lists, which earlier tests have filled
        tracemalloc.start()
        try:
            state = reader(path)
            assert all(tick.before.tree and tick.checks for tick in state.ticks.values())
            gc.collect()
            return tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()

    read(repeated(tmp_path / "first.jsonl", 2))  # what is made on first use belongs to no tick
    archived, whole = (held(reader, 800) - held(reader, 400) for reader in (lambda path: read(path).state, folded))
    assert archived < whole / 4


def test_a_late_event_reaches_an_archived_tick_and_its_checkpoint(tmp_path):
    path = repeated(tmp_path / "ledger.jsonl", 150)
    undone = {"event": "work-undone", "tick": "3", "paths": ["a"], "kept": {"tree": "t", "ref": "r"}}
    late = [
        {"event": "from-a-later-version"},
        undone | {"way-back": "", "reason": ""},
        {"event": "pruned", "logs": ["2"]},
    ]
    with path.open("a") as file:
        file.writelines(json.dumps(line) + "\n" for line in late)
    read(path).keep_checkpoint(every=1)
    for state in (read(path).state, Ledger(path, from_checkpoint=True).state):
        assert isinstance(state.ticks["3"], tick_archive.ArchivedTick)
        assert state.ticks["3"].undone.paths == ("a",) and state.ticks["2"].logs_pruned
        assert flat(state) == flat(folded(path))


def test_an_archived_tick_of_a_deleted_ledger_is_blank(tmp_path):
    path = repeated(tmp_path / "ledger.jsonl", 150)
    tick = read(path).state.ticks["3"]
    path.unlink()
    assert (tick.number, tick.workers, tick.seen) == (3, {}, None)
