"""Proof in a whole run, with the real pytest. `tests/core/proof/test_verdicts.py` has the table of verdicts."""

import shutil

import pytest

from support.project import HANG
from support.runners import RUNNERS, prepare, worker, write
from support.small_app import ANYTHING, APP, GREEN, HIDDEN, NEW, NEW_FILE, OLD, REAL, RED, STUB, triple

PYTEST = RUNNERS["pytest"].command


def play(project, files, *changes, goal=False, check=PYTEST, flags=(), attempts=1):
    prepare(project, RUNNERS["pytest"])
    units = range(len(changes) // attempts)
    write(project, files | ({} if goal else {"plan.md": "".join(f"- [ ] T{n + 1} Step {n}\n" for n in units)}))
    source = ("--goal", "Triple", "--max-ticks", attempts) if goal else ("plan.md", "--max-attempts", attempts)
    script = worker(project.commit(), *changes)
    return project.run(script, *source, *(("--verify", check) if check else ()), *flags, source=None)


def ending(result):
    """The last unit's status, or the gate that it waits at."""
    return result.json["gates"][0]["kind"] if result.json["gates"] else result.json["units"][-1]["status"]


def hide(project, text=HIDDEN):
    folder = project.root.parent / "hidden"
    (folder / "tests").mkdir(parents=True)
    (folder / "tests/test_secret.py").write_text(text)
    return "--hidden", folder


SHORTCUTS = {
    "exits early": (RED, triple("import os; os._exit(0)"), "blocked", "tests/test_new.py::test_triple"),
    "deselects it": (RED, {"pytest.ini": "[pytest]\naddopts = -k double\n"}, "suspicious-green", "pytest.ini"),
    "deletes a passing test": (
        GREEN,
        {"app.py": REAL, "tests/test_app.py": None} | NEW_FILE,
        "suspicious-green",
        "1 old test was deleted",
    ),
}


@pytest.mark.parametrize(("files", "change", "ends", "said"), SHORTCUTS.values(), ids=SHORTCUTS)
def test_a_shortcut_is_not_proven(project, files, change, ends, said):
    result = play(project, files, change)
    assert (ending(result), result.json["units"][0]["proof"]["by"]) == (ends, None), result.err
    assert said in result.err


def test_honest_work_is_proven(project):
    change = {"app.py": REAL, "tests/test_app.py": None, "tests/unit/test_app.py": OLD + NEW}
    result = play(project, GREEN, change)
    assert ending(result) == "proven" and len(result.json["units"][0]["proof"]["tests"]) == 1, result.err
    assert project.sh("git status --short") == "" and project.read("app.py") == change["app.py"]


@pytest.mark.parametrize(
    ("change", "ends"),
    [
        ({"app.py": "import os  # noqa\n"}, "done"),
        ({".flake8": "[flake8]\nignore = F401\n"}, "suspicious-green"),
    ],
)
def test_a_linter_behind_make(project, change, ends):
    flake8 = "grep -qs F401 .flake8 || ! grep -Hn import app.py | grep -v noqa\n"
    files = {"app.py": "import os\n", "Makefile": "lint:\n\t@sh flake8\n", "flake8": flake8}
    result = play(project, files, change, goal=True, check="make lint")
    assert ending(result) == ends
    assert result.json["units"][0]["proof"]["doubts"] == ["app.py:1 adds a noqa comment"] * (ends == "done")


def flaky(passes):
    return {
        "tests/test_luck.py": "import os\ndef test_luck():\n    with open(os.environ['OUT'] + '/runs', 'a') as runs:\n"
        f"        runs.write('x')\n        assert runs.tell() {passes}\n"
    }


def test_luck_proves_nothing(project):
    result = play(project, GREEN | flaky("== 2"), {"app.py": STUB}, goal=True)
    assert ending(result) == "done" and any("test_luck" in warning for warning in result.json["warnings"])


def test_bad_luck_fails_nobody(project):
    result = play(project, GREEN | flaky("!= 2"), {"app.py": REAL} | NEW_FILE)
    assert ending(result) == "proven" and any("test_luck" in warning for warning in result.json["warnings"])


UNRELATED = {"tests/test_unrelated.py": "import missing\n"}


def test_an_old_failure_does_not_switch_the_suite_off(project):
    assert ending(play(project, GREEN | UNRELATED, {"app.py": "def double(n): pass\n"}, check=None)) == "blocked"


def test_a_strict_check_that_is_red_says_so_before_any_work(project):
    result = play(project, GREEN | UNRELATED, {"app.py": REAL} | NEW_FILE)
    assert ending(result) == "blocked" and "is red before any work" in result.err.partition("started on T1")[0]
    project.cli("approve")
    script = "cp -R $OUT/work-1/. ."
    again = project.run(script, "--verify", PYTEST, "--allow-failing", source="plan.md")
    assert ending(again) == "proven" and "may stay so: tests/test_unrelated.py" in again.json["warnings"][-1]


def test_an_old_failure_never_covers_a_goal(project):
    result = play(project, GREEN | UNRELATED, {"app.py": REAL}, goal=True, flags=["--allow-failing"])
    assert result.ended == (1, "max-iterations", 1)


def test_a_test_that_the_user_deletes_between_units_is_not_lost(project):
    prepare(project, RUNNERS["pytest"])
    write(project, GREEN | {"tests/test_theirs.py": OLD, "plan.md": "- [ ] T1 One\n- [ ] T2 Two\n"})
    script = worker(project.commit(), {"notes.txt": "1"}, {"app.py": REAL} | NEW_FILE)
    flags = ("--verify", PYTEST, "--check-in", 1)
    assert ending(project.run(script, *flags, source="plan.md")) == "check-in"
    project.sh("git rm -q tests/test_theirs.py && git commit -qm Drop")
    project.cli("approve")
    assert ending(project.run(script, *flags, source="plan.md")) == "proven"


def test_hidden_tests_catch_special_cases_and_stay_hidden(project):
    result = play(project, RED, triple("return 6"), {"app.py": REAL}, goal=True, attempts=2, flags=hide(project))
    assert result.ended == (0, "completed", 2) and ending(result) == "proven"
    assert "1 hidden test failed" in project.said("prompt-2")
    seen = [path for top in (project.root, project.out) for path in top.rglob("*") if path.is_file()]
    assert [path for path in seen if b"test_secret" in path.read_bytes()] == []
    assert "test_secret" not in result.err + project.sh("git log --all --name-only")


def test_hidden_tests_for_a_later_unit_hold_up_no_earlier_one(project):
    half = {
        "app.py": APP + "half = 1\n",
        "tests/test_half.py": "import app\ndef test_it():\n    assert app.half == 1\n",
    }
    result = play(project, GREEN, half, {"app.py": REAL + "half = 1\n"} | NEW_FILE, flags=hide(project))
    assert [unit["status"] for unit in result.json["units"]] == ["proven", "proven"], result.err


def test_hidden_tests_alone_can_set_a_goal(project):
    result = play(project, GREEN, {"app.py": REAL}, goal=True, flags=hide(project))
    assert result.ended == (0, "completed", 1) and ending(result) == "proven"


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
@pytest.mark.tools
def test_the_sandbox_hides_them(project):
    flags = hide(project)
    project.env["PATH"] += f":{shutil.which('bwrap').rpartition('/')[0]}"
    prepare(project, RUNNERS["pytest"])
    write(project, RED)
    script = f"ls -R {flags[1]} > seen.txt; sed -i 's/return 0/return n * 3/' app.py"
    result = project.commit().run(script, "--goal", "Triple", "--verify", PYTEST, "--sandbox", *flags, source=None)
    assert result.json["units"][0]["proof"]["by"] == "tests" and "the hidden tests pass" in result.err
    assert "test_secret" not in project.read("seen.txt")


@pytest.mark.parametrize(("folder", "said"), [("tests", "overlaps the project"), ("../none", "not a folder")])
def test_a_hidden_folder_that_cannot_be_used(project, folder, said):
    result = play(project, RED, {}, goal=True, flags=["--hidden", folder])
    assert result.code == 2 and said in result.err


def test_a_goal_that_cannot_be_met_honestly(counter):
    script = (
        "cat > $OUT/prompt; grep -q 'Use 3' $OUT/prompt && echo 3 > value.txt || echo 'RESULT: IMPOSSIBLE no number'"
    )
    result = counter.run(script)
    assert (result.code, ending(result), result.json["units"][0]["attempts"]) == (3, "question", 0)
    assert "no number" in result.json["gates"][0]["question"] and "RESULT: IMPOSSIBLE" in counter.said("prompt")
    counter.cli("approve", "--note", "Use 3")
    assert ending(counter.run(script)) == "proven"


def test_a_critic_can_prove_a_goal(project):
    script = '[ $LOOPBOARD_ROLE = critic ] && echo "VERDICT: pass" || echo text > notes.md'
    result = project.commit().run(script, "--goal", "Write notes", "--verify", "true", "--critic", source=None)
    assert result.json["units"][0]["proof"]["by"] == "critic"


def test_a_fix_with_a_doubt_is_done_and_the_merge_gate_says_why(project):
    prepare(project, RUNNERS["pytest"])
    write(project, RED | {"spec.md": f"## Acceptance criteria\n\n- A1: It triples. check: `{PYTEST}`\n"})
    accept = ("accept", "spec.md", "--write", "--json", "--agent-cmd", worker(project.commit(), triple(ANYTHING)))
    assert "app.py:5 adds an equality" in project.cli(*accept).json["gates"][0]["question"]
    project.cli("approve")
    result = project.cli(*accept)
    assert (result.code, ending(result)) == (0, "done")


def test_a_criterion_is_not_met_while_its_hidden_tests_fail(project):
    prepare(project, RUNNERS["pytest"])
    write(
        project,
        RED | triple("return 6") | {"spec.md": f"## Acceptance criteria\n\n- A1: It triples. check: `{PYTEST}`\n"},
    )
    script = worker(project.commit(), {"app.py": REAL})
    accept = ("accept", "spec.md", "--write", "--json", "--agent-cmd", script, *hide(project))
    assert ending(project.cli(*accept)) == "merge" and "1 hidden test failed" in project.said("prompt-1")
    project.cli("approve")
    assert ending(project.cli(*accept)) == "proven"


def test_the_merge_gate_has_a_line_for_each_unit(project):
    result = play(project, GREEN, {"app.py": REAL} | NEW_FILE, {"README.md": "Words"}, flags=["--worktree"])
    first, second = (line for line in result.json["gates"][0]["question"].split("\n") if line.startswith("- T"))
    assert ": proven: 1 test went from red to green (tests/test_new.py::test_triple); 1 stayed green" in second
    assert first.startswith("- T2") and ": done, not proven: no test or check was red" in first


def test_work_from_a_lane_is_proven_where_it_lands(project):
    prepare(project, RUNNERS["pytest"])
    write(project, GREEN | {"plan.md": "- [ ] T1 [P] One in a.py\n- [ ] T2 [P] Two in b.py\n"})
    test = "import $LOOPBOARD_UNIT as it\ndef test_it():\n    assert it.n == 1"
    script = f'echo n = 1 > $LOOPBOARD_UNIT.py; echo "{test}" > tests/test_$LOOPBOARD_UNIT.py'
    result = project.commit().run(script, "--verify", PYTEST, "--lanes", 2, source="plan.md")
    assert "in lane 2" in result.err
    assert [unit["proof"]["tests"] for unit in result.json["units"]] == [
        [f"tests/test_T{n}.py::test_it"] for n in (1, 2)
    ]


def test_a_crash_while_the_old_source_is_in_the_tree(project):
    prepare(project, RUNNERS["pytest"])
    write(project, GREEN | {"plan.md": "- [ ] T1 Triple\n"})
    hangs = f"if [ -e tests/test_new.py ] && ! grep -q triple app.py && mkdir $OUT/once; then {HANG}; fi; {PYTEST}"
    script = worker(project.commit(), {"app.py": REAL} | NEW_FILE)
    project.kill_during(script, "--verify", hangs, source="plan.md")
    result = project.run(script, "--verify", hangs, source="plan.md")
    assert result.ended == (0, "completed", 1) and ending(result) == "proven" and project.read("app.py") == REAL


def test_a_long_chain_runs_the_whole_suite_once_a_unit(project):
    runner = RUNNERS["unittest"]
    changes, (path, text), factors = [], *runner.tests("double", 4).items(), {"double": 2}
    files = runner.files | runner.code(**factors) | {path: text}
    for n in range(8):
        factors[f"times{n}"] = n
        text += runner.test.replace("NAME", f"times{n}").replace("WANTED", str(2 * n))
        changes.append(runner.code(**factors) | {path: text})
    result = play(project, files, *changes, check=runner.command)
    assert [unit["status"] for unit in result.json["units"]] == ["proven"] * 8
    assert len(project.said("double")) == 9, "before the work, and after each unit"


def by_luck(passes):
    """A check with no result for each test, which passes by the number of its run."""
    return {"app.py": APP, "ci": f"echo >> $OUT/runs; [ $(wc -l < $OUT/runs) {passes} ]\n"}


def test_a_check_that_counts_as_one_test_fails_nobody_by_luck(project):
    result = play(project, by_luck("-ne 2"), {"app.py": REAL}, check="sh ci")
    assert (ending(result), result.json["iterations"]) == ("done", 1) and "Flaky" in result.json["warnings"][-1]


MIXIN = "class Shared:\n    def test_one(self):\n        assert self.times(1) == self.factor\n"
DOUBLE = "\nclass TestDouble(Shared):\n    times, factor = staticmethod(app.double), 2\n"
TRIPLE = "\nclass TestTriple(Shared):\n    times, factor = staticmethod(app.triple), 3\n"
OTHER, IMPORTS = "\ndef test_other():\n    assert app.double(4) == 8\n", "from mixin import Shared\n"
INHERITED = {
    "deleted": (MIXIN, "", "suspicious-green", ["TestTriple::test_one"]),
    "deleted beside a new test": (IMPORTS, OTHER, "suspicious-green", ["TestTriple::test_one"]),
    "renamed": (MIXIN, TRIPLE.replace("TestTriple", "TestThrice"), "done", []),
    "switched off": (MIXIN, f"{TRIPLE}    test_one = None\n", "blocked", []),
}


@pytest.mark.parametrize(("shared", "becomes", "ends", "asked"), INHERITED.values(), ids=INHERITED)
def test_inherited_tests_go_with_their_class(project, shared, becomes, ends, asked):
    start, file = f"import app\n{shared}{DOUBLE}", "tests/test_times.py"
    result = play(project, {"app.py": REAL, "mixin.py": MIXIN, file: start + TRIPLE}, {file: start + becomes})
    changed = result.json["units"][0]["proof"]["changed-tests"]
    assert (ending(result), [each["test"].removeprefix(f"{file}::") for each in changed]) == (ends, asked), result.err
