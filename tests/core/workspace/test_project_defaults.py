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
