import shlex
import shutil
import sys
from pathlib import Path

import pytest

from support.project import Project
from support.tmux import Tmux

_PROGRAMS = (
    "bash sh git tmux node npm make cat echo sleep rm mv cp ln ls mkdir touch chmod grep sed head tail tr wc env "
    "date yes seq tee true false kill basename dirname uname id which mkfifo"
)


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    """The whole PATH of every test, so that no agent that is already on the machine can be reached."""
    folder = tmp_path_factory.mktemp("bin")
    for name in _PROGRAMS.split():
        if found := shutil.which(name):
            (folder / name).symlink_to(found)
    (folder / "loopboard").symlink_to(Path(sys.executable).with_name("loopboard"))
    (folder / "python").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    (folder / "python").chmod(0o755)
    (folder / "python3").symlink_to("python")
    return folder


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
