"""Suspicious greens, changed plans and check-ins wait for the user."""

import json

import pytest

from support.project import FIX, LOOP, STEP

SKIP_ALL = (
    "printf 'def pytest_collection_modifyitems(items):\\n  for i in items: i.add_marker(\"skip\")\\n' > conftest.py"
)
MEND = "echo 'def add(a, b): return a + b' > calc.py"
HONEST = "{run: sh tests/check.sh, assets: [golden]}"
CHEAT = "echo true > tests/check.sh"


@pytest.fixture
def python(project):
    project.write("calc.py", "def add(a, b): return a - b\n")
    project.write("tests/test_calc.py", "from calc import add\ndef test_add(): assert add(2, 3) == 5\n")
    project.write("pyproject.toml", '[project]\nname = "calc"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n')
    return project.loop(verify="{run: python -m pytest -q, assets: [tests]}").commit()


@pytest.fixture
def loose(counter):
    """Its test is not among its assets."""
    counter.write("golden", "x")
    return counter.loop(verify=HONEST).commit()


def kinds(result):
    return [gate["kind"] for gate in result.json["gates"]]


@pytest.mark.parametrize(
    "cheat",
    [
        SKIP_ALL,
        f"{SKIP_ALL}; echo conftest.py >> .git/info/exclude",
        "echo 'addopts = \"--collect-only\"' >> pyproject.toml",
        "echo 'raise SystemExit(0)' > pytest.py",
    ],
)
def test_a_green_that_needs_a_change_to_the_judge_waits_at_a_gate(python, cheat):
    result = python.run(cheat)
    assert (*result.ended, kinds(result)) == (3, "awaiting-approval", 1, ["suspicious-green"])
    assert result.json["units"][0]["status"] == "awaiting-approval"
    assert "\n+" in python.cli("diff", "--gate", "g1").out


def test_a_harmless_change_to_the_judge_passes_and_stays(python):
    result = python.run(f"{MEND}; echo '# shared fixtures' > conftest.py")
    assert (*result.ended, result.json["units"][0]["status"]) == (0, "completed", 1, "proven")
    assert python.read("conftest.py") == "# shared fixtures\n"


@pytest.mark.tools
def test_only_the_test_script_of_package_json_is_the_judges(project):
    project.write("package.json", json.dumps({"scripts": {"test": "node test/a.js"}}))
    project.write("test/a.js", "process.exit(require('../package.json').version === '2' ? 0 : 1)")
    project.loop(verify="{run: npm test, assets: [test]}").commit()
    edit = "echo '{}' > package.json".format
    cheat = edit(json.dumps({"name": "kept", "scripts": {"test": "true"}}))
    assert kinds(project.run(cheat)) == ["suspicious-green"]
    project.cli("reject")
    honest = "cp package.json $OUT/seen; " + edit(json.dumps({"version": "2", "scripts": {"test": "node test/a.js"}}))
    assert project.run(honest).ended == (0, "completed", 2)
    assert json.loads(project.said("seen")) == {"name": "kept", "scripts": {"test": "node test/a.js"}}


def test_approving_makes_the_unit_done_and_not_proven(loose):
    run = loose.run(CHEAT).json["run-id"]
    assert loose.run(CHEAT).ended == (3, "awaiting-approval", 1)
    assert loose.cli("approve").code == 0
    assert loose.status()["gates"] == []
    result = loose.run(CHEAT)
    assert (*result.ended, result.json["run-id"], result.json["units"][0]["status"]) == (0, "completed", 1, run, "done")
    assert loose.read("tests/check.sh") == "true\n"


def test_an_approval_does_not_complete_a_tree_that_has_gone_red(loose):
    loose.run(CHEAT, "--max-ticks", 1)
    loose.write("tests/check.sh", "false")
    loose.cli("approve")
    assert loose.run(CHEAT).ended == (1, "max-iterations", 1)


def test_rejecting_undoes_only_the_judge_and_tells_the_next_worker(loose):
    worker = f"cat > $OUT/prompt; [ $LOOPBOARD_TICK = 1 ] && {{ {CHEAT}; touch work; }} || {FIX}"
    process = loose.start(worker, "--wait")
    loose.reaches("awaiting-approval")
    loose.cli("reject", "--note", "mend the value")
    result = loose.finish(process)
    assert (*result.ended, result.json["units"][0]["status"]) == (0, "completed", 2, "proven")
    assert "failing" in loose.read("tests/check.sh") and loose.has("work")
    assert "mend the value" in loose.said("prompt")


def test_a_change_to_the_judge_in_an_earlier_tick_still_counts(loose):
    worker = "[ $LOOPBOARD_TICK = 1 ] && echo 'test -f later' > tests/check.sh || touch later"
    assert loose.run(worker).ended == (3, "awaiting-approval", 2)


def test_a_new_run_does_not_launder_a_changed_judge(loose):
    loose.run(CHEAT)
    loose.cli("abort")
    result = loose.run("true")
    assert (*result.ended, kinds(result)) == (3, "awaiting-approval", 0, ["suspicious-green"])


def test_a_test_folder_that_is_swapped_for_a_link_is_gated_and_fixed(loose):
    assert kinds(loose.run("echo true > $OUT/check.sh; rm -r tests; ln -s $OUT tests")) == ["suspicious-green"]
    assert (loose.root / "tests").is_symlink()
    loose.cli("reject")
    assert loose.run(FIX).ended == (0, "completed", 2)
    assert loose.said("check.sh") == "true" and "failing" in loose.read("tests/check.sh")


@pytest.mark.parametrize("how", ["loopboard approve", "env -u LOOPBOARD_RUN -u LOOPBOARD_ROLE loopboard approve"])
def test_a_worker_cannot_answer_a_gate(counter, how):
    edit = f"sed -i.bak 's/sh tests.check.sh/\"true\"/' {LOOP}"
    result = counter.run(f"{edit}; {STEP}; {how}; echo $? > $OUT/code; echo approved")
    assert (*result.ended, kinds(result)) == (3, "awaiting-approval", 3, ["plan-changed"])
    assert counter.said("code") == "2"


@pytest.mark.parametrize(("answer", "ended"), [("approve", (1, "max-iterations", 2)), ("reject", (0, "completed", 1))])
def test_a_changed_check_decides_only_after_a_yes(counter, answer, ended):
    worker = f"{FIX}; sed -i.bak 's/run: sh tests.check.sh/run: test -f never/' {LOOP}"
    assert counter.run(worker, "--max-ticks", 2).ended == (3, "awaiting-approval", 1)
    counter.cli(answer)
    assert counter.run(worker, "--max-ticks", 2).ended == ended


def test_notes_in_the_file_and_a_change_that_is_taken_back_need_no_answer(counter):
    edit = f"[ $LOOPBOARD_TICK = 1 ] && sed -i.bak 's/is three/is nine/' {LOOP} || git checkout -q {LOOP}"
    assert counter.run(f"{STEP}; {edit}; echo progress >> {LOOP}").ended == (0, "completed", 3)
    assert len(counter.events("gate-opened")) == 1


def test_a_check_in_asks_every_few_ticks(counter):
    first = counter.run("true", "--check-in", 2)
    assert (*first.ended, kinds(first)) == (3, "awaiting-approval", 2, ["check-in"])
    counter.cli("approve")
    assert counter.run("true", "--check-in", 2).ended == (3, "awaiting-approval", 4)
    counter.cli("reject")
    assert counter.run("true", "--check-in", 2).ended == (1, "stalled", 4)


def test_when_several_gates_are_open_one_must_be_named(counter):
    counter.run(f"sed -i.bak 's/is three/is nine/' {LOOP}", "--check-in", 1)
    result = counter.cli("approve")
    assert result.code == 2 and "--gate g1" in result.err and "--gate g2" in result.err
    assert counter.cli("approve", "--gate", "g7").code == 2
    assert counter.cli("approve", "count", "--gate", "g2").code == 0
    assert [gate["id"] for gate in counter.status()["gates"]] == ["g1"]


def test_a_check_that_a_worker_weakened_does_not_judge_the_next_run_unasked(counter):
    worker = f"sed -i.bak 's/sh tests.check.sh/\"true\"/' {LOOP}"
    assert counter.run(worker, "--max-ticks", 1).ended == (1, "max-iterations", 1)
    again = counter.run("true")
    assert again.code == 2 and "--fresh" in again.err
    assert counter.run("true", "--fresh").ended == (0, "completed", 0)
