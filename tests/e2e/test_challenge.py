"""A challenger's test goes back to a builder once, and then joins the suite or is a doubt."""

import pytest

from support.runners import RUNNERS, prepare, write
from support.small_app import GREEN

TASK = "triple(n) multiplies any number by three"
CHALLENGE = "tests/test_negative.py"
TESTS = {
    "weak": "import app\n\ndef test_triple():\n    assert app.triple(2) == 6\n    assert app.triple(5) == 15\n",
    "challenge": "import app\n\ndef test_negative():\n    assert app.triple(-1) == -3\n",
}
BUILDS = "printf 'def triple(n):\\n    return abs(n) * 3\\n' >> app.py; cp $OUT/weak tests/test_new.py"
FIXES = "sed -i 's/abs(n)/n/' app.py"
BREAKS = f"cp $OUT/challenge {CHALLENGE}; echo junk > app.py; touch junk; echo 'CHALLENGE: {CHALLENGE} | any number'"


@pytest.fixture
def app(project):
    prepare(project, RUNNERS["pytest"])
    write(project, GREEN | {"plan.md": f"- [ ] T1 {TASK}\n"})
    for name, text in TESTS.items():
        (project.out / name).write_text(text)
    return project.commit()


def arguments(again, *flags, challenger=BREAKS, source=("plan.md",), check=RUNNERS["pytest"].command):
    worker = (
        "echo $LOOPBOARD_ROLE >> $OUT/roles; cat > $OUT/prompt-$LOOPBOARD_ROLE; "
        f"case $LOOPBOARD_ROLE/$LOOPBOARD_TICK in challenge/*) {challenger};; */1) {BUILDS};; *) {again};; esac"
    )
    return worker, *source, "--verify", check, "--challenge", "--mutants", 0, *flags


def play(app, *args, **more):
    result = app.run(*arguments(*args, **more), source=None)
    assert result.code == 0 and not app.has("junk"), result.err
    [unit] = result.json["units"]
    return unit["status"], " ".join(unit["proof"]["doubts"])


@pytest.mark.parametrize("source", [("plan.md", "--lanes", 2), ("--goal", TASK, "--verify", "grep -q triple app.py")])
def test_a_test_that_a_builder_makes_pass_joins_the_suite(app, source):
    if "--goal" in source:  # its tests are protected
        write(app, {"tests/test_new.py": TESTS["weak"].replace("import app", "import app\nimport pytest")})
        (app.out / "weak").write_text(app.commit().read("tests/test_new.py"))
    assert play(app, f"{FIXES}; echo 'def test_negative(): pass' > {CHALLENGE}", source=source) == ("proven", "")
    assert app.read(CHALLENGE) == TESTS["challenge"] and app.said("roles").split() == ["build", "challenge", "build"]
    assert TASK in app.said("prompt-challenge") and "abs(n) * 3" in app.said("prompt-challenge")
    assert f"{CHALLENGE}::test_negative" in app.said("prompt-build")


@pytest.mark.parametrize(
    ("again", "flags", "said"),
    [
        ("echo 'RESULT: DISPUTED Only sizes are meant'", (), "disputes it: Only sizes are meant"),
        (f"{FIXES}; sed -i 's/n . 2/n/' app.py", (), "The work fails it"),
        (FIXES, ("--max-attempts", 1), "The work fails it"),
    ],
)
def test_one_that_stays_red_is_a_doubt_and_stays_out(app, again, flags, said):
    status, doubt = play(app, again, *flags)
    assert status == "done" and doubt.startswith(CHALLENGE) and said in doubt
    assert "abs(n)" in app.read("app.py") and not app.has(CHALLENGE) and app.sh("git status -s") == ""


@pytest.mark.parametrize(("again", "status"), [(FIXES, "proven"), (":", "done")])
def test_it_has_room_although_the_check_names_one_file(app, again, status):
    assert play(app, again, check=f"{RUNNERS['pytest'].command} tests/test_new.py")[0] == status
    assert app.has(CHALLENGE) is (status == "proven")


def test_a_challenger_that_crashes_takes_nothing_from_the_work(app):
    assert play(app, FIXES, challenger="exit 1") == ("proven", "")
    assert "did not finish" in app.cli("report").out
