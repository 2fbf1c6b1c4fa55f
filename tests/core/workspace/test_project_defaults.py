import json

import pytest

from loopboard.core.workspace import project_defaults


@pytest.mark.parametrize(
    ("script", "is_real"),
    [
        ('echo "Error: no test specified" && exit 1', False),
        ("echo 'todo; later'; true", False),
        ("", False),
        ("echo testing && node --test", True),
        ("truest", True),
    ],
)
def test_a_placeholder_is_reported_and_not_used(project, script, is_real):
    project.write("package.json", json.dumps({"scripts": {"test": script}}))
    assert project_defaults.test_command(project.root) == ("npm test" if is_real else None)
    assert (project_defaults.placeholder(project.root) is None) is is_real


@pytest.mark.parametrize(
    ("rule", "is_real"), [("test: unit\n", True), ("test:\n\t@echo none yet\n\nall:\n\tcc", False)]
)
def test_a_makefiles_rule(project, rule, is_real):
    project.write("Makefile", rule)
    assert project_defaults.test_command(project.root) == ("make test" if is_real else None)


def test_unittest_can_load_tests_that_import_from_their_package(project, monkeypatch):
    monkeypatch.setenv("PATH", project.env["PATH"])
    project.write("tests/__init__.py", "VALUE = 1\n")
    project.write(
        "tests/test_it.py",
        "from unittest import TestCase\nfrom . import VALUE\nclass T(TestCase):\n    def test(self): assert VALUE\n",
    )
    assert "Ran 1 test" in project.sh(f"{project_defaults.test_command(project.root)} 2>&1")


def test_a_new_worktree_is_tested_with_the_pytest_of_the_checkout(project, monkeypatch):
    monkeypatch.setenv("PATH", project.env["PATH"])
    project.write("worktree/test_it.py", "import unittest\n")
    project.write("checkout/.venv/bin/pytest", "")
    assert project_defaults.test_command(project.root / "worktree", project.root / "checkout") == "python -m pytest -q"
