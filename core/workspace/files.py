"""File operations inside a tree that a worker has had its hands on. None of them follows a link."""

import ctypes
import fcntl
import glob
import hashlib
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from loopboard.core.model.file_kinds import BYPRODUCTS as BYPRODUCTS

_FICLONE = 0x40049409  # Python has a name for it only from 3.12


def parents(path: str) -> list[str]:
    """Outermost first."""
    parts = os.path.normpath(path).split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


def status(root: Path, path: str) -> os.stat_result | None:
    """None if the path is missing, or can be reached only through a link."""
    try:
        if all(stat.S_ISDIR(os.lstat(root / parent).st_mode) for parent in parents(path)):
            return os.lstat(root / path)
    except OSError:
        pass
    return None


def is_file(root: Path, path: str) -> bool:
    return (found := status(root, path)) is not None and stat.S_ISREG(found.st_mode)


def is_free(root: Path, path: str) -> bool:
    """Could a file be made there without taking anything away?"""
    above = (status(root, parent) for parent in parents(path))
    return status(root, path) is None and all(found is None or stat.S_ISDIR(found.st_mode) for found in above)


def copy_executable_bits(source: Path, destination: Path, paths: Iterable[str]) -> None:
    for path in paths:
        if is_file(source, path) and is_file(destination, path) and (source / path).stat().st_mode & stat.S_IXUSR:
            shutil.copymode(source / path, destination / path)


def copy_empty_folders(source: Path, root: Path, tops: Iterable[str]) -> None:
    for top in tops:
        for folder, subfolders, names in os.walk(source / top):
            path = os.path.relpath(folder, source)
            if ".git" in (*subfolders, *names) or "pyvenv.cfg" in names:
                subfolders.clear()
            elif not (subfolders or names) and is_free(root, path):
                (root / path).mkdir(parents=True)
            subfolders[:] = set(subfolders) - BYPRODUCTS


def is_empty_folder(root: Path, path: str) -> bool:
    return (found := status(root, path)) is not None and stat.S_ISDIR(found.st_mode) and not os.listdir(root / path)


def walk(root: Path, path: str) -> Iterator[tuple[str, os.stat_result]]:
    """Everything but folders at or below a path."""
    found = status(root, path)
    pending = [(path, found)] if found else []
    while pending:
        path, found = pending.pop()
        if not stat.S_ISDIR(found.st_mode):
            yield path, found
            continue
        prefix = "" if path == "." else f"{path}/"
        with suppress(OSError), os.scandir(root / path) as entries:
            pending += [(prefix + e.name, e.stat(follow_symlinks=False)) for e in entries if e.name not in BYPRODUCTS]


def remove(root: Path, path: str) -> None:
    found = status(root, path)
    if found is None:
        return
    _make_writable((root / path).parent)
    if stat.S_ISDIR(found.st_mode):
        shutil.rmtree(root / path)
    else:
        (root / path).unlink()


def prune(root: Path, path: str, keep: Iterable[str] = ()) -> None:
    """Remove the folders that a removed path leaves empty."""
    for parent in reversed(parents(path)):
        if parent in keep or status(root, parent) is None:
            return
        try:
            (root / parent).rmdir()
        except OSError:
            return


def clear_way(root: Path, path: str) -> Path:
    """Make every folder above the path a real one, and take away whatever is at the path itself."""
    for parent in parents(path):
        found = status(root, parent)
        if found is None or not stat.S_ISDIR(found.st_mode):
            remove(root, parent)
            (root / parent).mkdir()
        _make_writable(root / parent)
    remove(root, path)
    return root / path


def forget_bytecode(root: Path, paths: Iterable[str]) -> None:
    """Python trusts bytecode whose source has the same size and second, so a quick change could go unseen."""
    # Apple's Python has a prefix of its own.
    prefixes = (os.environ.get("PYTHONPYCACHEPREFIX"), os.path.expanduser("~/Library/Caches/com.apple.python"))
    for path in (PurePosixPath(path) for path in paths if path.endswith(".py")):
        folders = [root / prefix / (root / path.parent).relative_to("/") for prefix in prefixes if prefix]
        cache = str(path.parent / "__pycache__")
        if (found := status(root, cache)) and stat.S_ISDIR(found.st_mode):
            folders.append(root / cache)
        for folder in folders:
            for compiled in folder.glob(f"{glob.escape(path.stem)}.*.pyc"):
                with suppress(OSError):
                    compiled.unlink()


def _make_writable(folder: Path) -> None:
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        folder.chmod(folder.stat().st_mode | stat.S_IRWXU)


def inside(root: Path, *paths: Path | None) -> tuple[str, ...]:
    """Those of the paths that lie in the root, relative to it. A link is followed unless it is the last part."""
    normal = [Path(os.path.normpath(path)) for path in paths if path]
    real = [Path(os.path.realpath(path.parent), path.name) for path in normal]
    return tuple(str(path.relative_to(root)) for path in real if path.is_relative_to(root))


def digest(path: Path) -> str:
    """Empty for what is no regular file, or cannot be read."""
    with suppress(OSError):
        if stat.S_ISREG(os.lstat(path).st_mode):
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def content(root: Path, path: str) -> bytes | None:
    return (root / path).read_bytes() if is_file(root, path) else None


def matching(root: Path, patterns: Iterable[str]) -> Iterator[str]:
    for pattern in patterns:
        literal = [pattern] if os.path.lexists(root / pattern) else []
        found = literal or glob.glob(pattern, root_dir=root, recursive=True, include_hidden=True)
        yield from map(os.path.normpath, found)


def copy_in(origin: Path, path: Path, patterns: Iterable[str]) -> None:
    for name in matching(origin, patterns):
        source, destination = origin / name, clear_way(path, name)
        if source.is_dir() and not source.is_symlink():
            shutil.copytree(source, destination, symlinks=True)
        else:
            shutil.copy2(source, destination, follow_symlinks=False)


def clone_file(source: str, destination: str) -> None:
    """Where the file system can, the two share their blocks until one is changed."""
    if sys.platform == "darwin":
        if ctypes.CDLL(None).clonefile(os.fsencode(source), os.fsencode(destination), 0) == 0:
            return
    else:
        with open(source, "rb", buffering=0) as old, open(destination, "wb", buffering=0) as new:
            try:
                fcntl.ioctl(new, _FICLONE, old.fileno())
            except OSError:
                shutil.copyfileobj(old, new)
            return
    shutil.copyfile(source, destination)
