"""What docs/reference/close.md promises of the stories' issues."""

import pytest

from loopboard.core.formats import issue_boxes
from loopboard.core.model import story_audit
from loopboard.core.model.closing import CLOSE
from loopboard.core.model.contract import Check, IssueBox, Panel, StoryIssue
from loopboard.core.model.facts import Role
from support.runs import GREEN, RED, YES, play, said, skip, start, tick, unit

BODY = """## Acceptance criteria

- [ ] AC-001 [command]: It adds.
* [ ] **AC-002** `[agent-read]` It explains,
  in two lines.
1. [ ] [COMMAND] 더한다.
- [x] [command] It was ticked.
- [ ] It feels fast, says the [command] line.
- [ ] [human] It looks right.
- [ ] [command](https://example.com) is a link.

```
- [ ] [command] It is an example.
```
<!--
- [ ] [command] It is a comment.
-->
> - [ ] [command] It is quoted."""
BOXES = (
    IssueBox("AC-001", "command", "It adds."),
    IssueBox("AC-002", "agent-read", "It explains, in two lines."),
    IssueBox("", "command", "더한다."),
)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_tagged_boxes_are_read_and_a_tick_changes_nothing_else(line_end):
    body = BODY.replace("\n", line_end)
    assert issue_boxes.read(body) == BOXES and issue_boxes.read("") == ()
    assert issue_boxes.ticked(body, BOXES) == body.replace("[ ]", "[x]", 3)
    assert issue_boxes.ticked(body, BOXES[:1]) == body.replace("[ ]", "[x]", 1)
    reworded = body.replace("It adds.", "It subtracts.")
    assert issue_boxes.ticked(reworded, BOXES[:1]) == reworded


@pytest.mark.parametrize(
    ("start", "name"),
    [
        *((f"{form} [command]", "AC-001") for form in ("AC-001 —", "AC-001.", "(AC-001)", "**AC-001:**")),
        *((f"{name} [command]", name) for name in ("AC-1.2", "AC-001a", "AC-S1-01")),
        ("[AC-001][command]", "AC-001"),
        ("AC-001 **[command]:**", "AC-001"),
        ("\\[command\\]", ""),
    ],
)
def test_the_forms_of_an_id_and_a_tag(start, name):
    assert issue_boxes.read(f"- [ ] {start} It adds.") == (IssueBox(name, "command", "It adds."),)


ROWS = (
    "R1 | (from AC-1) | (TEST) make sums",
    "R2 | (from AC-2) | (JOURNEY) sh ride.sh",
    "R3 | (from AC-3) | (AGENT READ)",
)
TASK = unit("a", "make sums", Check("sh ride.sh", at_close=True), criteria=ROWS, group="Story 1")
FLOW_ONLY = unit("a", "make sums", criteria=(ROWS[0], "R2 | (from AC-2) | (JOURNEY) ride.yaml"), group="Story 1")
CRITERIA = {
    "test": IssueBox("AC-1", "command", "It adds"),
    "journey": IssueBox("AC-2", "command", "It rides"),
    "only read": IssueBox("AC-3", "command", "It is legible"),
    "unlinked": IssueBox("AC-10", "command", "`total` works"),
    "quoted": IssueBox("", "command", "`make sums` exits 0"),
    "never run": IssueBox("", "command", "`make all` exits 0"),
    "one word": IssueBox("", "command", "`pytest` passes"),
    "read": IssueBox("", "agent-read", "It explains"),
}
ISSUE = StoryIssue(1, groups=("Story 1",), boxes=tuple(CRITERIA.values()))
CITED, BARE, FAILS = (
    tick(says={Role.JUDGE: it}) for it in (said(True, cites=("a:1",)), said(True, cites=()), said(False))
)
COMMANDS = ["test", "journey", "quoted"]


def built(task=TASK, *others, review=True):
    return [start("chain", task, *others, review=review, panel=Panel(("security",))), RED, GREEN]


@pytest.mark.parametrize(
    ("steps", "shown", "stays_open"),
    [
        ([built(), GREEN, CITED], ["test", "journey", "unlinked", "quoted", "read"], ""),
        ([built(), GREEN, BARE], COMMANDS, ""),
        ([built(review=False), GREEN], COMMANDS, ""),
        ([built(), GREEN, [FAILS] * 4, skip(CLOSE)], COMMANDS, ""),
        ([built(), tick(deferred=["sh ride.sh"]), YES, CITED], ["test", "quoted", "read"], "deferred"),
        ([built(), [tick(red=["sh ride.sh"])] * 4, skip(CLOSE), GREEN, CITED], ["test", "quoted", "read"], "fails"),
        ([built(FLOW_ONLY, review=False), GREEN], ["test", "quoted"], "not been run"),
        ([built(TASK, unit("b", group="Story 1")), skip("b"), GREEN, CITED], [], "not built"),
    ],
)
def test_what_has_evidence_and_whether_the_issue_closes(steps, shown, stays_open):
    run = play(steps).run
    evidence, why = story_audit.evidence(run, ISSUE), story_audit.why_it_stays_open(run, ISSUE)
    assert [name for name, box in CRITERIA.items() if evidence[box]] == shown
    assert stays_open in why and bool(why) == bool(stays_open)
