"""A tree's virtualenv, with the packages of the user's own, and editable installs that lead to the tree.

It borrows the packages through a `.pth` file. So it needs no network, and pip never changes the user's from it.
"""

import os
import shutil
import subprocess
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from loopboard.core.model.paths import relocate
from loopboard.core.workspace import files
from loopboard.core.workspace.environment import clean_environment

_LARGEST_SCRIPT = 2**16
_EDITABLE = ("*.pth", "*.egg-link", "__editable__*.py", "_editable_impl_*.py")
# These keep an environment for each path, so in a tree they would start with an empty one.
_MANAGERS = {"poetry.lock": ("poetry", "env", "info", "--path"), "Pipfile": ("pipenv", "--venv")}
_PATIENCE = 20  # seconds
# Agents often activate it by habit, which would put its programs before the shims that hold commands.
_SHIMS_FIRST = b"\nPATH=${LOOPBOARD_SHIMS:+$LOOPBOARD_SHIMS:}$PATH\n"


def stamp(environment: Path) -> int:
    """Changes when a package is installed or removed."""
    folders = (environment / "bin", *environment.glob("lib/*/site-packages"))
    return hash(tuple(folder.stat().st_mtime_ns for folder in folders if folder.exists()))


def outside(target: Path, checkout: Path) -> Path | None:
    """The Python environment that the user's commands get, if it lies outside their checkout and is tied to it."""
    env = clean_environment()
    if "VIRTUAL_ENV" not in env and not (target / ".venv").exists():
        for command in (command for name, command in _MANAGERS.items() if (target / name).exists()):
            if (found := _path_from(command, target)) and not found.is_relative_to(checkout):
                return found
    python = Path(shutil.which("python3") or "/")
    prefix = Path(env["VIRTUAL_ENV"]) if "VIRTUAL_ENV" in env else python.parent.parent
    if python.parent.name == "shims" and any((target / name).exists() for name in ("pyproject.toml", "setup.py")):
        prefix = _path_from(("python3", "-I", "-c", "import sys; print(sys.prefix)"), target) or prefix
    is_tied = any(_installs_of(prefix, checkout)) or any(_linked_packages(prefix, checkout))
    return prefix if is_tied and not prefix.is_relative_to(checkout) else None


def point_back(environment: Path, tree: Path, checkout: Path) -> bool:
    """After `pip install -e .` in the tree, the user's own environment would import from there."""
    found = list(_installs_of(environment, tree))
    for file in found:
        file.write_bytes(relocate(file.read_bytes(), bytes(tree), bytes(checkout)))
    return bool(found)


def borrow(theirs: Path, ours: Path, checkout: Path, tree: Path) -> None:
    """Packages that have been installed in `ours` stay."""
    ours.mkdir(parents=True, exist_ok=True)
    (ours / ".gitignore").write_text("*\n")

    def rewrite(file: Path) -> None:
        new = files.clear_way(ours, str(file.relative_to(theirs)))
        is_text = file.is_file() and not file.is_symlink() and file.stat().st_size <= _LARGEST_SCRIPT
        if is_text and b"\0" not in (content := file.read_bytes()):
            content = relocate(relocate(content, bytes(theirs), bytes(ours)), bytes(checkout), bytes(tree))
            new.write_bytes(content + _SHIMS_FIRST if file.name == "activate" else content)
            shutil.copymode(file, new)
        else:
            new.symlink_to(file)

    for file in (*theirs.glob("bin/*"), *_editable_files(theirs), *theirs.glob("pyvenv.cfg")):
        rewrite(file)
    for link, end in _linked_packages(theirs, checkout):
        files.clear_way(ours, str(link.relative_to(theirs))).symlink_to(tree / end)
    for folder in (theirs / name for name in ("share", "etc", "include", "src")):
        if folder.is_dir() and not os.path.lexists(ours / folder.name):
            (ours / folder.name).symlink_to(folder)
    if not (theirs / "pyvenv.cfg").exists():  # one of conda's
        (ours / "pyvenv.cfg").write_bytes(b"home = %s/bin\n" % bytes(theirs))
    for packages in theirs.glob("lib/*/site-packages"):
        # Its name sorts first, since another `.pth` file may import one of those packages.
        name = f"{packages.relative_to(theirs)}/0-loopboard-{zlib.crc32(bytes(packages)):x}.pth"
        files.clear_way(ours, name).write_bytes(bytes(packages) + b"\n")


def link_programs(ours: Path, checkout: Path, tree: Path) -> None:
    """Fill a folder for the front of the PATH, with the programs that `npm link` or the like leads to the checkout."""
    files.remove(ours.parent, ours.name)
    folders = dict.fromkeys(map(os.path.realpath, os.get_exec_path()))
    for folder in (Path(each) for each in folders if not Path(each).is_relative_to(checkout)):
        for link, end in _links_into(folder, checkout):
            if (found := shutil.which(link.name)) and link.samefile(found):
                files.clear_way(ours.parent, f"{ours.name}/{link.name}").symlink_to(tree / end)


def _linked_packages(environment: Path, checkout: Path) -> Iterator[tuple[Path, Path]]:
    """As `flit install --symlink` makes them."""
    for packages in environment.glob("lib/*/site-packages"):
        yield from _links_into(packages, checkout)


def _links_into(folder: Path, checkout: Path) -> Iterator[tuple[Path, Path]]:
    """Each with where it ends, from the checkout's root."""
    with suppress(OSError), os.scandir(folder) as entries:
        # Most of the system's links only give a program another name.
        links = [each for each in entries if each.is_symlink() and os.readlink(each).strip("./").count("/")]
        for link in links:
            if (end := os.path.realpath(link)).startswith(f"{checkout}/"):
                yield Path(link), Path(end).relative_to(checkout)


def _editable_files(environment: Path) -> Iterator[Path]:
    for packages in environment.glob("lib/*/site-packages"):
        for pattern in _EDITABLE:
            yield from packages.glob(pattern)


def _installs_of(environment: Path, root: Path) -> Iterator[Path]:
    for file in _editable_files(environment):
        with suppress(OSError):
            if relocate(content := file.read_bytes(), bytes(root), b"") != content:
                yield file


def _path_from(command: tuple[str, ...], folder: Path) -> Path | None:
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(
            command, cwd=folder, env=clean_environment(), input=b"", capture_output=True, timeout=_PATIENCE, check=True
        )
        if (found := Path(os.fsdecode(done.stdout).strip())).is_absolute():
            return found
    return None
