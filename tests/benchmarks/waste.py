"""How many workers an `accept` loop starts, and how often a chain runs the whole suite. These are counts."""

from benchmarks.bench import report, scratch, stories
from support import roles

UNITS = 8
SPEC = "# Greeter\n\n## Acceptance criteria\n\n- A1: It greets.\n- A2: It is kind.\n"
JUDGE = (
    "if sed -n '/^## The criterion/,$p' $OUT/prompt-judge | grep -q kind && [ ! -e kind ]; "
    "then echo 'VERDICT: fail'; else echo 'VERDICT: pass'; fi"
)
# Only a run of the whole suite reaches this test, since no unit changes it.
OLD_TEST = "import os\n\ndef test_old():\n    open(os.environ['OUT'] + '/suite', 'a').write('x')\n    assert True\n"
BUILD = (
    "u=$LOOPBOARD_UNIT; echo 'x = 1' > m$u.py; "
    "printf 'def test_it():\\n    import m%s\\n    assert m%s.x == 1\\n' $u $u > test_$u.py"
)


def accept_workers():
    with scratch() as project:
        project.write("spec.md", SPEC)
        project.commit()

        def accept(*flags):
            return roles.run(project, "accept", "spec.md", *flags, judge=JUDGE, fix="touch kind").code

        assert [accept(), accept("--write"), project.cli("approve").code, accept("--write")] == [1, 3, 0, 0]
        return len(roles.heard(project))


def suite_runs(*flags):
    with scratch(BUILD) as project:
        project.write("prd.json", stories(UNITS, dependsOn=[]))
        project.write("test_old.py", OLD_TEST)
        project.write(".gitignore", "__pycache__\n.pytest_cache\n")
        result = project.commit().cli("run", "prd.json", "--json", "--verify", "python -m pytest -q", *flags)
        assert {unit["proof"]["by"] for unit in result.json["units"]} == {"tests"}, result.err
        return len(project.said("suite")) / UNITS


def run():
    report("accept with two judged criteria and one fix", accept_workers(), 5, "", "workers")
    report(f"runs of the whole suite for each of {UNITS} units", suite_runs(), 1.5)
    report("  on four lanes", suite_runs("--lanes", 4))
