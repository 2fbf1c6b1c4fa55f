"""Gherkin, OpenSpec, BMAD and spec-kit."""

import pytest

from loopboard.core import formats
from loopboard.core.model.errors import BadInput

FEATURE = '''\
Feature: Cider
  example: this line only describes it

  Background:
    Given a press

  Scenario: One apple
    When a note says:
      """
      scenario: none
      """
    Then it drips

  Rule: Big loads
    Background:
      Given a barrel

    Scenario Outline: Many apples
      Then <n> apples fill it

      Examples:
        | n   |
        | 300 |
'''


@pytest.fixture
def read(tmp_path):
    def read(files, named=None):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        spec = formats.reader("spec")
        return spec.read(spec.recognise([tmp_path / (named or name)]), tmp_path).plan.units

    return read


def test_a_scenario_has_the_backgrounds_above_it_and_its_examples(read):
    one, many = read({"a.feature": FEATURE})
    assert (one.title, many.title, many.clause.partition(",")[0]) == ("One apple", "Many apples", "a.feature:18")
    assert "a press" in one.goal and "scenario: none" in one.goal and "barrel" not in one.goal
    assert all(words in many.goal for words in ("a press", "a barrel", "| 300 |"))


@pytest.mark.parametrize(
    "saved",
    [
        FEATURE.replace("\n", "\r\n").encode("utf-16"),
        FEATURE.replace("  ", "\t").encode("utf-8-sig"),
        FEATURE.replace("Scenario", "SCENARIO").replace("Then", "THEN").replace("Outline", "outline"),
    ],
    ids=["utf-16", "tabs", "letter case"],
)
def test_gherkin_reads_the_same_however_it_was_saved(read, saved):
    assert read({"a.feature": saved}) == read({"a.feature": FEATURE})


def test_a_folder_gives_all_its_features_in_any_language(read):
    french = "# language: fr\nFonctionnalité: Cidre\n  Scénario: One apple\n    Soit une pomme\n"
    units = read({"f/a.feature": FEATURE, "f/b/c.feature": french, "f/node_modules/d.feature": FEATURE}, "f")
    assert [unit.file for unit in units] == ["f/a.feature", "f/a.feature", "f/b/c.feature"]
    assert len({unit.id for unit in units}) == 3


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        ("Feature: a\n  Scenario: b\n    Given c\n    oops\n", "`oops` cannot stand here", 4),
        ("Feature: a\n", "no scen", 1),
    ],
)
def test_gherkin_that_cannot_be_used_is_refused(read, text, cause, line):
    with pytest.raises(BadInput, match=cause) as error:
        read({"a.feature": text})
    assert error.value.line == line


def test_an_openspec_scenario_is_one_criterion_whatever_its_name(read):
    text = "### Requirement: Acceptance of apples\nIt SHALL weigh.\n#### Scenario: Ripe\n- **WHEN** a\n- **THEN** b\n"
    [unit] = read({"spec.md": f"{text}## REMOVED Requirements\n{text}"})
    assert unit.title == "Ripe" and "SHALL weigh" in unit.goal and "**THEN** b" in unit.goal


def test_a_bmad_paragraph_takes_its_lines_and_its_list(read):
    story = "**Acceptance Criteria:**\n\n**Given** a\n\n**When** b\n**Then** it has:\n- c\n\n**Notes:** d\n"
    units = read({"epics.md": f"**Given** no heading\n### Story 1.1\n{story}### Story 1.2\n{story}"})
    assert [unit.goal for unit in units] == ["**Given** a\n**When** b\n**Then** it has:\n- c"] * 2


def test_spec_kit_requirements_keep_their_ids(read):
    text = "## Requirements\n- **FR-001**: a\n  - detail\n- **FR-002a** (new): b\n- **Apple**: c\n"
    text += "## Out of scope\n- **FR-9**: d"
    assert [unit.id for unit in read({"spec.md": text})] == ["FR-001", "FR-002a"]
