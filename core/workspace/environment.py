"""The environment that programs inherit."""

import os

# Inherited when loopboard is started from a git hook or alias; they would point git at another repository.
_POINTERS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _POINTERS}
