import signal

import pytest

from support.project import Project, link_tools
from support.tmux import Tmux


def pytest_configure():
    # nohup and a shell's `&` ignore these, and every process that a test starts would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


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
