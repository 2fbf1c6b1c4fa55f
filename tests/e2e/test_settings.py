"""loopboard.yaml, over the user's own settings, under flags."""

import pytest

from support.plans import BUILD, prd
from support.project import HANG, LOOP


def test_flags_beat_the_project_which_beats_the_users_own_settings(project):
    prd(project, "A", "B", "C", "D", "E", "F").write(
        "loopboard.yaml", "max-ticks: 2\nverify: echo x >> $OUT/verified\n"
    )
    project.write("../home/.config/loopboard/loopboard.yaml", f"max-ticks: 1\njson: true\nagent-cmd: |\n  {BUILD}\n")
    assert project.cli("run", "prd.json").ended == (1, "max-iterations", 2)
    assert project.cli("run", "prd.json", "--max-ticks", 3).ended == (1, "max-iterations", 3)
    assert project.said("verified")


def test_a_loops_own_file_beats_the_settings(counter):
    counter.loop(stop="2").write("loopboard.yaml", "max-ticks: 4\nverify: 'false'")
    result = counter.run("true")
    assert (*result.ended, result.json["units"][0]["checks"]) == (1, "max-iterations", 2, ["sh tests/check.sh"])


@pytest.mark.parametrize("rewrite", ["verify: 'true'", "{ broken"])
def test_settings_are_frozen_in_the_contract(project, rewrite):
    prd(project, "A").write("loopboard.yaml", "verify: test -f never\n")
    project.commit().kill_during(f'echo "{rewrite}" > loopboard.yaml; {HANG}', source="prd.json")
    assert project.run(BUILD, source="prd.json").json["units"][0]["status"] == "blocked"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max-tiks: 3", "Did you mean `max-ticks`"),
        ("max-ticks: many", "whole number"),
        ("worktree: yes", "true or false"),
        ("merge: squash", "local or pr"),
        ("agent: cluade", "Did you mean `claude`"),
        ("fresh: true", "--fresh"),
        ("copy: [a", "bracket"),
    ],
)
def test_an_error_names_the_line(counter, text, message):
    counter.write("loopboard.yaml", f"# settings\nmodel: sonnet\n{text}\n")
    result = counter.cli("run", LOOP, "--dry-run")
    assert result.code == 2 and "loopboard.yaml:3: " in result.err and message in result.err
