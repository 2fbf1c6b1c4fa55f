"""The checks that a project has set up judge the work, and the user is told which do not."""

from support.ideas import IDEA, PLAN, team
from support.plans import BUILD, prd, statuses

PRD = {"source": "prd.json"}
TODO = {"source": "TODO.md"}
MAKEFILE = "test:\n\ttest -f app\nlint:\n\t! grep debugger app\ntypecheck:\n\tfalse\nfmt-check:\n\tblack .\n"


def committed(project, files):
    for path, text in {"TODO.md": "- [ ] Add a lid\n", **files}.items():
        project.write(path, text)
    return project.commit()


def shop(project):
    return committed(project, {"app": "", "Makefile": MAKEFILE})


def test_a_linter_that_passed_fails_a_unit_and_one_that_was_red_does_not(project):
    result = shop(project).run("[ $LOOPBOARD_TICK = 1 ] && echo debugger > app || echo lid > app", **TODO)
    assert result.ended == (0, "completed", 2), result.err
    assert result.json["units"][0]["checks"] == ["make test", "make lint"]
    assert "`make typecheck` was red before the work, so it is not used" in project.cli("report").out


def test_a_linter_that_is_not_installed_is_listed_once_and_tried_again_only_with_new_dependencies(project):
    makefile = "test:\n\ttrue\nlint:\n\t@echo x >> $$OUT/tries\n\t./tidy\n"
    committed(project, {"Makefile": makefile, "TODO.md": "- [ ] a\n- [ ] b\n- [ ] c\n"})
    install = "echo {} > package.json; printf '#!/bin/sh\\n' > tidy; chmod +x tidy"
    result = project.run(f"echo $LOOPBOARD_TICK >> app; [ $LOOPBOARD_TICK != 2 ] || {{ {install}; }}", **TODO)
    assert result.err.count("./tidy is not installed") == 1 and "red: make lint" not in result.err, result.err
    assert project.said("tries").split() == ["x"] * 3  # before a, and before and after c


def test_the_contract_lists_the_checks_and_what_is_not_used(project):
    shown = shop(project).run("true", "--dry-run", **TODO).json
    rows = [(row["label"], row["text"]) for row in shown["contract"]]
    assert ("check", "make test, for every unit") in rows
    assert ("check", "make lint, for every unit, if it passes before the work") in rows
    assert ("not used", "make fmt-check: it runs black, which may rewrite files") in rows


def test_the_plan_gate_lists_them_too(project):
    [gate] = shop(project).cli("plan", IDEA, *team(project, PLAN)).json["gates"]
    assert "checked with: make lint, if it passes before the work" in gate["question"]
    assert "Not used: make fmt-check, because it runs black" in gate["question"]


def test_a_run_with_no_check_says_so_with_the_remedy(project):
    result = committed(project, {}).run("touch lid", **TODO)
    assert "no tests were found" in result.err and "--verify CMD" in result.err


def test_a_type_checker_that_fails_on_the_old_code_proves_nothing(project):
    rule = "typecheck:\n\ttest ! -f tests/test_lid.sh || grep -q lid app\n"
    committed(project, {"app": "", "Makefile": rule})
    result = project.run("mkdir tests; echo lid > tests/test_lid.sh; echo lid > app", **TODO)
    assert [(unit["status"], unit["checks"]) for unit in result.json["units"]] == [("done", ["make typecheck"])]


def test_tests_that_lack_a_dependency_open_a_gate_before_any_worker(project):
    case = "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"
    files = {"tests/test_a.py": case, "tests/test_b.py": f"import glaze\n{case}", "requirements.txt": "glaze\n"}
    result = committed(project, files).run("touch made-A", **TODO)
    [gate] = result.json["gates"]
    assert gate["kind"] == "environment" and "glaze is not installed" in gate["question"]
    assert not project.has("made-A")


def test_the_warning_about_a_red_check_goes_once_that_is_green(project):
    result = prd(project, "A").commit().run(BUILD, "--verify", "test -e made-A", **PRD)
    assert statuses(result) == {"A": "proven"} and "No unit can pass" in result.err
    assert result.json["warnings"] == [] and "No unit can pass" not in project.cli("report").out


def test_mavens_reports_are_read_without_being_named(project):
    cases = '<testcase classname="T" name="old"><failure/></testcase><testcase name="b">$1</testcase>'
    project.write(
        "mvnw",
        "#!/bin/sh\nset -- $(test -f broken && echo '<failure/>')\nmkdir -p target/surefire-reports\n"
        f"cat > target/surefire-reports/TEST-T.xml <<END\n<testsuite>{cases}</testsuite>\nEND\nexit 1\n",
    )
    project.sh("chmod +x mvnw")
    committed(project, {"pom.xml": "", ".gitignore": "target\n"})
    result = project.run("[ $LOOPBOARD_TICK = 1 ] && touch broken || mv broken lid", **TODO)
    assert result.ended == (0, "completed", 2) and "may stay so: T::old" in result.err


def test_a_goal_is_offered_the_projects_tests(project):
    result = shop(project).cli("run", "--goal", "A lid")
    assert result.code == 2 and "--verify 'make test'" in result.err


def test_tests_that_cannot_download_their_packages_stop_the_run_before_any_worker(project):
    script = "echo 'error: failed to get `serde` as a dependency of package'; exit 101"
    result = committed(project, {"Makefile": "test:\n\tsh run.sh\n", "run.sh": script}).run(BUILD, **TODO)
    [gate] = result.json["gates"]
    assert (gate["kind"], result.json["iterations"]) == ("environment", 0) and "`serde`" in gate["question"]
