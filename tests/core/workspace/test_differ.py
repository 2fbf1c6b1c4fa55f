"""The git process that stays must answer as a new one would."""

from itertools import product

import pytest

from loopboard.core.workspace.differ import OPTIONS, Differ
from loopboard.core.workspace.git import Git


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_it_compares_commits_and_trees_that_were_made_after_it_started(project, hashes):
    project.sh(f"git init -q --object-format={hashes}")
    git = Git(project.root)
    differ, names = Differ(git), []
    for change in ("echo 1 > a; echo 1 > 'b é'", "echo 2 > a; rm b*; mkdir c; echo 3 > c/d", "git gc -q"):
        project.sh(f"{change}; git add -A; git commit -q --allow-empty -m next")
        names += project.sh("git rev-parse HEAD HEAD^{tree}").split()
        for old, new in product(names, repeat=2):
            assert differ.fields(old, new) == git.names("diff-tree", *OPTIONS, old, new)
    assert differ.fields(names[0], names[3]) == ["M", "a", "D", "b é", "A", "c/d"]


@pytest.mark.parametrize("name", ["HEAD", "", "f" * 40, "HEAD:a"])
def test_what_it_cannot_compare_is_not_taken_for_no_change(project, name):
    project.write("a", "1")
    head, blob = project.commit().sh("git rev-parse HEAD HEAD:a").split()
    differ = Differ(Git(project.root))
    assert differ.fields(head, name) is differ.fields(name, head) is differ.fields(head, blob) is None
    assert differ.fields(head, head) == []
