"""The page on the ledger says what the code stores, and the code still reads what earlier versions stored."""

import json
import re
from pathlib import Path

import msgspec
import pytest

from loopboard.core.missions import MISSIONS
from loopboard.core.model import commands, events, facts, proof
from loopboard.core.store.ledger import Ledger
from support import released_names

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/reference/ledger.md").read_text()
NEVER_READ = ("digests",)  # no release reads these, so they are no longer written


def table(heading):
    rows = re.findall(r"(?m)^\| `?([\w-]+)`? \|(.*?)\|", PAGE.split(f"## {heading}")[1].split("\n## ")[0])
    return {name: set(re.findall("`(.*?)`", fields)) for name, fields in rows[1:]}


def test_the_page_lists_every_event_with_its_fields():
    stored = {kind.__struct_config__.tag: {*kind.__struct_encode_fields__} - {"at", "worked"} for kind in events.KINDS}
    assert table("Events") == stored and f"in format {events.FORMAT}." in PAGE


def test_the_page_lists_the_fields_of_its_values():
    values = table("Values")
    assert (
        values
        == {name: {*(vars(facts) | vars(commands) | vars(proof))[name].__struct_encode_fields__} for name in values}
        != {}
    )


def test_the_page_says_which_events_a_power_cut_may_lose():
    listed = re.findall("`(.*?)`", re.search("The exceptions are (.*), which can be recovered", PAGE)[1])
    assert set(listed) == {kind.__struct_config__.tag for kind in events.KINDS if not kind.durable}


def is_within(old, new):
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items() if key not in NEVER_READ)
    return len(old) == len(new) and all(map(is_within, old, new)) if isinstance(old, list) else old == new


@pytest.mark.parametrize("mission", MISSIONS)
def test_no_stored_field_has_been_renamed_or_removed(mission):
    ledger, read = Ledger(ROOT / f"tests/fixtures/ledgers/{mission}-1.jsonl"), []
    ledger.catch_up(lambda event, _: read.append(json.loads(msgspec.json.encode(event))))
    assert read[0]["contract"]["mission"] == mission
    for line, event in zip(ledger.path.read_text().splitlines(), read, strict=True):
        assert is_within(json.loads(line), event), line


def test_no_released_name_is_gone():
    released = (ROOT / "tests/fixtures/released-names.txt").read_text().splitlines()
    offered = set(released_names.names())
    assert released and [name for name in released if name not in offered and not name.endswith(NEVER_READ)] == []
