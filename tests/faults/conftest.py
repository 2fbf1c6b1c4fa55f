import pytest
from faults.missions import COMMANDS, Mission


@pytest.fixture(params=COMMANDS)
def mission(request, project):
    return Mission(project, request.param)


@pytest.fixture(params=["accept", "review"])
def judging(request, project):
    """The missions with workers that only read. For the others, tests/e2e has most kinds of fault."""
    return Mission(project, request.param)
