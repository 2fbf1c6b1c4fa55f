"""Each stated limit is refused in words, by a command that has little memory and little time."""

import json
import resource
from pathlib import Path

import psutil
import pytest

from loopboard.core.model import patterns
from support import forked
from support.project import FIX, LOOP

_MEMORY = 400 * 2**20  # on top of what the process starts with
_SECONDS = 30  # of CPU
_HEAD = "---\nname: count\ndescription: a\ngoal: a\nstop: 1\n"
_LAUGHS = "".join(f"k{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 30))
_SHARED = "## Validation Commands\n" + "".join(f"- `make {n}{'a' * 10_000}`\n" for n in range(100))
_CRITERIA = "## Acceptance criteria\n"


def capped(memory=_MEMORY):
    most = getattr(psutil.Process().memory_info(), "data", 2**40) + memory  # only Linux says, and enforces it
    resource.setrlimit(resource.RLIMIT_DATA, (most, most))
    resource.setrlimit(resource.RLIMIT_CPU, (_SECONDS, _SECONDS))


def _stories(*stories):
    return json.dumps({"userStories": [{"title": "a", "passes": False, **story} for story in stories]})


# The file, its content or the size of a sparse one, and how the limit is named both in the message and in the docs.
LIMITS = {
    "plan size": ("tasks.md", 2**32, "16 MiB"),
    "plan lines": ("tasks.md", lambda: "- [ ] a\n" * 250_001, "250,000"),
    "units in a list": ("tasks.md", lambda: "".join(f"- [ ] a{n}\n" for n in range(20_001)), "20,000"),
    "units in JSON": ("prd.json", lambda: _stories(*({"id": n} for n in range(20_001))), "20,000"),
    "list nesting": ("tasks.md", lambda: "- [ ] a\n" + "- " * 50_000 + "[ ] b\n", "32 levels"),
    "JSON nesting": ("prd.json", lambda: '{"userStories": ' + "[" * 10**6, "32 levels"),
    "checks of a unit": ("prd.json", lambda: _stories({"suggested_tests": [f"make {n}" for n in range(201)]}), "200"),
    "checks in all": ("plan.md", lambda: _SHARED + "### Task 1: a\n- [ ] a\n" * 2000, "16,777,216"),
    "line length": ("tasks.md", lambda: "- [ ] a\n" + "- " * 8_000_000, "1,048,576"),
    "LOOP.md size": (LOOP, 2**32, "1 MiB"),
    "YAML size": (LOOP, lambda: f"{_HEAD}verify: {'a' * 500_000}\n---\n", "131,072"),
    "YAML nesting": (LOOP, lambda: f"{_HEAD}verify: {'[' * 100_000}\n---\n", "32 levels"),
    "YAML aliases": (LOOP, lambda: f"{_HEAD}k0: &a0 [a]\n{_LAUGHS}verify: *a29\n---\n", "100 aliases"),
    "checks of a loop": (LOOP, lambda: f"{_HEAD}verify: [{'a,' * 101}]\n---\n", "100 checks"),
    "settings size": ("loopboard.yaml", 2**32, "1 MiB"),
    "settings aliases": ("loopboard.yaml", lambda: f"k0: &a0 [a]\n{_LAUGHS}", "100 aliases"),
    "spec size": ("spec.md", 2**32, "1 MiB"),
    "criteria": ("spec.md", lambda: _CRITERIA + "".join(f"- a{n}\n" for n in range(20_001)), "20,000"),
    "command length": ("spec.md", lambda: f"{_CRITERIA}- a check: `{'a' * 20_001}`\n", "20,000"),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_is_refused(project, name):
    file, content, words = LIMITS[name]
    project.loop().write(file, "")
    with (project.root / file).open("w") as opened:
        opened.write(content()) if callable(content) else opened.truncate(content)
    command = ("accept", file) if file == "spec.md" else ("run", LOOP if file == "loopboard.yaml" else file)
    result = forked.cli(project, *command, "--dry-run", prepare=capped)
    assert result.code == 2 and Path(file).name in result.err and words in result.err, result.err
    assert words in (Path(__file__).parents[2] / "docs/reference/guarantees.md").read_text()


def test_a_line_of_output_without_end_is_cut_at_the_cap(counter):
    worker = f"{FIX}; echo 'COST: 0.5'; yes | tr -d '\\n'"
    result = forked.cli(counter, "run", LOOP, "--json", "--agent-cmd", worker, prepare=lambda: capped(100 * 2**20))
    log = counter.root / ".git/loopboard/count/ticks/1/build.out"
    size = log.stat().st_size
    log.unlink()
    assert (*result.ended, result.json["cost-usd"], size) == (0, "completed", 1, 0.5, 256 * 2**20)


def test_a_ledger_line_without_end_is_damage(counter):
    forked.cli(counter, "run", LOOP, "--agent-cmd", FIX)
    with (counter.root / ".git/loopboard/count/ledger.jsonl").open("a") as ledger:
        ledger.truncate(2**32)
    result = forked.cli(counter, "status", prepare=capped)
    assert result.code == 2 and "ledger.jsonl:" in result.err and "128 MiB" in result.err


def test_a_score_pattern_that_backtracks_without_end_is_given_up(project, monkeypatch):
    monkeypatch.setattr(patterns, "PATIENCE", 0.1)
    check = f"echo {'a' * 200}!; sh tests/check.sh"
    score = "{pattern: '(a|aa)+$', direction: lower-better}"
    project.counter(verify=f"{{run: {check}, assets: [tests], score: {score}}}").commit()
    result = forked.cli(project, "run", LOOP, "--json", "--agent-cmd", FIX, prepare=capped)
    assert result.ended == (0, "completed", 1)
    assert "no score, because its pattern `(a|aa)+$` was stopped" in project.cli("report").out
