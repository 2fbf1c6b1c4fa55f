"""Programs from conda-forge that the tests drive, installed once under .tools/ at pinned versions."""

import shutil
import subprocess

import pytest

from support import npm


def program(name, package):
    with npm.locked(package.replace("=", "-")) as prefix:
        if not (prefix / "env/bin" / name).exists():
            if not shutil.which("micromamba"):
                pytest.skip(f"installing {name} needs micromamba")
            create = ["micromamba", "create", "-y", "-q", "-p", prefix / "env", "-c", "conda-forge", package]
            subprocess.run(create, check=True, capture_output=True)
    return prefix / "env/bin" / name
