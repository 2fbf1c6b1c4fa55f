import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[5] / "shared/samples"


@pytest.mark.parametrize("file", sorted(SAMPLES.glob("*/expected.json")), ids=lambda file: file.parent.name)
def test_a_real_plan_gives_what_is_expected(desk, file):
    expected = json.loads(file.read_text())
    units = desk.read(file.parent / expected["entry"])
    pending = [unit for unit in units if not unit.marked]
    assert (desk.kind, len(units), len(units) - len(pending)) == (
        expected["format"],
        expected["units"],
        expected["done"],
    )
    assert len({unit.id for unit in units}) == len(units)
    if pending:
        assert expected["first_pending_title_contains"] in pending[0].title
        assert pending[0].id == expected.get("first_pending_id", pending[0].id)
