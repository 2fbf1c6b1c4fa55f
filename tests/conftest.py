import pytest

from support.project import Project, link_tools
from support.tmux import Tmux


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    return link_tools(tmp_path_factory.mktemp("bin"))


@pytest.fixture
def project(tmp_path, tools):
    """An empty folder. Its name has a space and Korean in it, as people's do."""
    made = Project(tmp_path.resolve(), tools, "my 작업")
    yield made
    made.close()


@pytest.fixture
def counter(project):
    """A repository whose LOOP.md is met once value.txt holds 3."""
    return project.counter().commit()


@pytest.fixture
def tmux(project):
    terminal = Tmux(project)
    yield terminal
    terminal.close()
