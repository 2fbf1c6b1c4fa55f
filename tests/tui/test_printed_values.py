"""What the board reads back from the commands and from a loop's files."""

import json

from loopboard.core.missions.accept.documents import without_preamble
from loopboard.tui.words.dry_run import ContractRow, DryRun
from loopboard.tui.words.errors import problem_in


def test_the_json_of_a_dry_run_holds_all_that_it_prints(project):
    project.write("plan.md", "- [ ] one\n- [ ] two\n")
    result = project.commit().cli("run", "plan.md", "--dry-run", "--json")
    draft = DryRun.from_output(result.out)
    assert draft.contract and draft.notes and draft.outline
    expected = [
        *(f"  {row.label:<9}{row.text}" for row in draft.contract),
        *(f"warning: {warning}" for warning in draft.warnings),
        *draft.notes,
        *draft.outline,
        "Dry run: nothing was run or written.",
    ]
    assert list(filter(None, result.err.split("\n"))) == expected


def test_a_dry_run_may_name_a_path_that_is_not_utf_8():
    path = "/caf\udce9"
    draft = DryRun("until", None, [], (), "x", path, (path,), None, [ContractRow("target", path)], [], [])
    assert DryRun.from_output(json.dumps(draft.to_json()) + "\n") == draft
    assert DryRun.from_output("") is None


def test_the_problem_is_found_in_what_a_failed_command_printed(project):
    err = project.cli("run", "missing.md", "--dry-run").err
    assert err.strip() == f"loopboard: {problem_in('earlier output' + err)}"
    assert problem_in("Traceback\nKeyError\n") == "Traceback\nKeyError"


def test_evidence_of_the_first_release_loses_its_preamble():
    shown = "\n```\nTree: printed by a check\n```\n"
    assert without_preamble(f"# Evidence for AC-1\n\nIt adds up.\n\nTree: 4b825dc\n{shown}") == shown
    assert without_preamble("edited by hand") == "edited by hand"
