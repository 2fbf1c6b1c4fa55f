"""A command or a variable leads to the tree, by whichever name it gives the checkout."""

import pytest

from loopboard.core.workspace.environment import CHECKOUT, TREE, for_tree, in_tree


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "my shop").mkdir()
    (tmp_path / "link").symlink_to("my shop")
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    ("command", "moved"),
    [
        ("cd 'TOP/my shop/src' && make", "cd '/a tree/src' && make"),
        (r"cd TOP/my\ shop && make", "cd '/a tree' && make"),
        ("cd TOP/link && make", "cd '/a tree' && make"),
        ("pytest ~/link/tests ~/link/more", "pytest '/a tree'/tests '/a tree'/more"),
        ('cd "$HOME/my shop"', 'cd "/a tree"'),
        ("make -C ${HOME}/link", "make -C '/a tree'"),
        ("sh -c 'cd ~/link'", None),  # the inner shell would split the tree's path
        ("ls ~/links ~/link/../other TOP/my sub/link", None),
    ],
)
def test_a_command(home, command, moved):
    command = command.replace("TOP", str(home))
    assert for_tree(command, {CHECKOUT: str(home / "my shop"), TREE: "/a tree"}) == (moved or command)


def test_variables(home):
    env = in_tree({"NODE_PATH": f"{home}/link/lib:/usr/lib", "ROOT": f"{home}/link"}, str(home / "my shop"), "/tree")
    assert (env["NODE_PATH"], env["ROOT"]) == ("/tree/lib:/usr/lib", "/tree")
