"""An epic from its tasks to a pull request for each story, with the real `gh` against a mock of GitHub."""

import os
import signal

import pytest
from faults.steps import Tripwire

from support import forked, roles
from support.ideas import gates, github
from support.mock_github import Refused, mentions
from support.plans import BUILD, EPIC, dcness

pytestmark = pytest.mark.tools

CART = (
    "- [ ] AC-001 [command]: It adds\r\n- [ ] AC-002 [agent-read] It asks @someone, fixes #2\r\n- [ ] It feels ok\r\n"
)
PAY = "- [ ] [command] `make e2e` exits 0\n- [ ] [command] It pays"
TICKED = [CART.replace("[ ]", "[x]", 2), PAY.replace("[ ] [command] It", "[x] [command] It")]
TEAM = roles.agent(build=BUILD, review="echo NO FINDINGS", judge="echo made-1-cart:1; echo VERDICT: pass")
RUN = ("run", EPIC, "--merge", "pr", "--personas", "security", "--json", "--agent-cmd", TEAM)


@pytest.fixture
def repo(project):
    dcness(dcness(project, "1-cart", 1), "2-pay", 2)
    stories = "### Story 1 — Cart\n**GitHub Issue:** owner/project#1\n### Story 2 — Pay\n**GitHub Issue:** [#2]({})\n"
    project.write(f"{os.path.dirname(EPIC)}/stories.md", stories.format("https://github.com/owner/project/issues/2"))
    with github(project) as made:
        made.add_issue("Cart", CART)
        made.add_issue("Pay", PAY)
        yield made


def writes(repo):
    return [
        request.split()[1].rpartition("/")[2]
        for request in repo.hub.requests
        if "PATCH /repos/owner/project/issues" in request
    ]


def test_each_story_closes_its_own_issue_and_ticks_what_has_evidence(project, repo):
    [gate] = project.cli(*RUN).json["gates"]
    assert (
        "#1: 2 of 2 open criteria" in gate["question"] and "no evidence for: [command] `make e2e`" in gate["question"]
    )
    assert "It asks @someone" in project.said("prompt-judge") and (writes(repo), repo.pulls) == ([], [])
    cart, pay = repo.all_issues
    cart.body += "A remark that came meanwhile."
    project.cli("approve")
    assert project.cli(*RUN).code == 0
    assert [cart.body, pay.body] == [f"{TICKED[0]}A remark that came meanwhile.", TICKED[1]] and writes(repo) == [
        "1",
        "2",
    ]
    first, second = repo.pulls
    assert (first.closes, mentions(first.body), "stacked" in first.body) == ([1], [], False)
    assert second.body.startswith("Closes #2\n\nThis pull request is stacked") and "**no evidence**" in second.body


def test_a_kill_makes_no_second_write_and_no_second_pull_request(project, repo):
    assert gates(project.cli(*RUN)) == ["merge"]
    project.cli("approve")
    for step in ("append branch-published", "append issue-ticked", "append branches-landed"):
        for side in ("before", "torn"):
            tripwire = Tripwire(project.out / "trace", {(step, side)}, 0, 0)
            assert forked.cli(project, *RUN, prepare=tripwire).code == -signal.SIGKILL
    assert project.cli(*RUN).code == 0
    assert ([issue.body for issue in repo.all_issues], writes(repo), len(repo.pulls)) == (TICKED, ["1", "2"], 2)


def test_an_issue_that_cannot_be_read_or_written(project, repo):
    def refuse(start, status):
        def before(request):
            if request.startswith(start):
                raise Refused("No", status)

        repo.hub.before = before

    refuse("GET /repos/owner/project/issues/2", 502)
    assert (project.cli(*RUN).code, roles.heard(project)) == (2, [])
    refuse("GET /repos/owner/project/issues/2", 404)
    assert gates(project.cli(*RUN)) == ["merge"]
    refuse("PATCH /repos/owner/project/issues", 403)
    project.cli("approve")
    result = project.cli(*RUN)
    warnings = " ".join(result.json["warnings"])
    assert result.code == 0 and "No pull request will close" in warnings and "of #1 could not be ticked" in warnings
    assert ["Closes" in pull.body for pull in repo.pulls] == [True, False]
