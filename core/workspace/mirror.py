"""Keeping a tree's copy of what no snapshot holds: ignored files, secrets, installed packages and nested repositories.

A copy leads to the tree wherever the original leads to its own: links are pointed anew, and so are paths in text.
"""

import marshal
import os
import re
import shutil
import stat
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path

from loopboard.core.model.errors import GitFailed
from loopboard.core.model.paths import is_under, relocate
from loopboard.core.workspace import files, virtualenv
from loopboard.core.workspace.clone import Clone
from loopboard.core.workspace.repository import Repository

LARGEST, MOST_FILES = 2 * 10**9, 200_000  # of one folder; above that it is linked
_LARGEST_TEXT, _CLOCK_STEP = 2**22, 20_000_000  # bytes; nanoseconds
_BLOCK = 4096  # bytes. Writing so few is quicker than sharing them
# Each tree makes its own. Their tools would take the user's results for the tree's.
_CACHES = (files.BYPRODUCTS - {".git", ".venv", "node_modules"}) | {".gradle", ".nx", ".turbo"}
# A build tool knows by itself when these are out of date, so a tree keeps them from run to run.
_BUILT = re.compile(r"(?:^|/)(?:[._]?build|target|obj|cmake-build-[^/]*|\.next|[^/]*\.[oda])(?:$|/)")


class _Kind(IntEnum):
    FILE = 0  # or a link
    FOLDER = 1
    VIRTUALENV = 2
    REPOSITORY = 3  # its `.git`
    TOO_LARGE = 4


_KINDS = 8  # a stamp's remainder is its kind
Stamps = dict[str, int]


class Mirror:
    def __init__(self, source: Path, root: Path, record: Path, linked: Iterable[str] = ()) -> None:
        """`linked` are folders that are not worth copying, whatever their size."""
        self._source, self._root, self._record = source, root, record
        self._theirs: Stamps = {}  # each file as it was when it was last copied
        self._ours: Stamps = {}  # and its copy then
        self._large = set(linked)
        self._set_up: set[str] = set()  # what the tree's setup has made or changed
        with suppress(OSError, EOFError, ValueError, TypeError):
            self._theirs, self._ours, self._large, self._set_up = marshal.loads(record.read_bytes())

    def holds(self, path: str) -> bool:
        """Is it one of the source's files?"""
        return path in self._theirs

    @property
    def borrows_packages(self) -> bool:
        """From a virtualenv inside the source."""
        return any(stamp % _KINDS == _Kind.VIRTUALENV for stamp in self._theirs.values() if stamp != -1)

    def stamps(self) -> Stamps:
        """Of the source's files, as they were last copied."""
        return dict(self._theirs)

    def take_in(self, tops: Iterable[str], is_spared: Callable[[str], bool], exact: Collection[str] = ()) -> bool:
        """Copy what has changed in the source, and say whether there was any.

        The tree's tracked files must be spared. Text under `exact` is copied as it is.
        """
        now = self._scan(self._source, tops)
        if now == self._theirs:
            return False
        folders = set[str]()
        for path in sorted(self._theirs.keys() - now.keys(), reverse=True):
            if not is_spared(path):
                self._remove(path)
            self._ours.pop(path, None)
        for path, stamp in now.items():
            if stamp != self._theirs.get(path) and not is_spared(path):
                with suppress(FileNotFoundError, PermissionError, GitFailed):  # just gone, or not ours to read
                    self._ours[path] = _copy(self._source, self._root, path, stamp, folders, is_under(path, exact))
        self._theirs = now
        self._save()
        return True

    def forget_missing(self, tops: Iterable[str]) -> bool:
        """Have the next `take_in` copy those again that the tree has lost, and say whether there was any."""
        gone = {top for top in tops if top in self._ours and not os.path.lexists(self._root / top)}
        if gone:
            self._forget(list(_below(self._theirs, gone)))
        return bool(gone)

    def differences(self, tops: Collection[str]) -> dict[str, str]:
        """What has been added, modified or deleted in the tree since it was copied, as A, M or D."""
        now = self._scan(self._root, tops, whole=True)
        if now == self._ours:
            return {}
        gone = _below((path for path in self._ours if path not in now), set(tops))
        found = {path: "D" for path in gone if not self._is_borrowed(path)}
        for path, stamp in now.items():
            if stamp == self._ours.get(path):
                continue
            if path not in self._ours and stamp % _KINDS != _Kind.VIRTUALENV:
                found[path] = "A"
            elif stamp % _KINDS in (_Kind.FILE, _Kind.REPOSITORY) and path in self._ours:
                found[path] = "M"
        return found

    def renew(self, tops: Collection[str]) -> Collection[str]:
        """Drop what earlier runs did to these, but for build output. Returns the paths that they had changed."""
        changed = {path: how for path, how in self.differences(tops).items() if not _is_built(path)}
        for path in sorted((path for path, how in changed.items() if how == "A"), reverse=True):
            self._remove(path)
        if changed:
            self._forget(changed)
        return changed

    def came_from_setup(self, paths: Iterable[str]) -> bool:
        """Has the tree's setup made or changed any of them?"""
        return not self._set_up.isdisjoint(paths)

    def settle(self, tops: Collection[str]) -> None:
        """Take the tree's files as they are for its starting point, once its setup has run."""
        now = self._scan(self._root, tops, whole=True)
        self._set_up.update(path for path, stamp in now.items() if self._ours.get(path) != stamp)
        self._ours = now
        self._save()

    def is_unchanged_in_source(self, path: str) -> bool:
        found = files.status(self._source, path)
        return _stamp(found) == self._theirs.get(path) if found else files.is_free(self._source, path)

    def give_back(self, paths: Iterable[str], exact: Collection[str] = ()) -> None:
        """Make these as the tree has them, in the source."""
        for path in sorted(paths):
            found = files.status(self._root, path)
            if found is None:
                self._theirs.pop(path, None)
                self._ours.pop(path, None)
                if not (self._source / path).is_dir():
                    files.remove(self._source, path)
            elif os.path.basename(path) == ".git" and stat.S_ISDIR(found.st_mode):  # a new repository
                shutil.copytree(self._root / path, self._source / path, symlinks=True)
            else:
                self._ours[path] = stamp = _stamp(found)
                self._theirs[path] = _copy(self._root, self._source, path, stamp, set(), is_under(path, exact))
        self._save()

    def _is_borrowed(self, path: str) -> bool:
        return self._ours[path] % _KINDS == _Kind.VIRTUALENV and os.path.lexists(self._root / path)

    def _forget(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._ours.pop(path, None)
            if path in self._theirs:
                self._theirs[path] = -1
        self._save()

    def _remove(self, path: str) -> None:
        found = files.status(self._root, path)
        is_whole = os.path.basename(path) == ".git" or self._ours.get(path, 0) % _KINDS == _Kind.VIRTUALENV
        if found and stat.S_ISDIR(found.st_mode) and not is_whole:
            with suppress(OSError):  # it may hold files of the tree's own
                (self._root / path).rmdir()
        else:
            files.remove(self._root, path)

    def _save(self) -> None:
        self._record.parent.mkdir(parents=True, exist_ok=True)
        self._record.with_suffix(".draft").write_bytes(
            marshal.dumps((self._theirs, self._ours, self._large, self._set_up))
        )
        self._record.with_suffix(".draft").replace(self._record)

    def _scan(self, root: Path, tops: Iterable[str], *, whole: bool = False) -> Stamps:
        found: Stamps = {}
        for top in tops:
            stamps = _walk(root, top) if whole or top not in self._large else None
            if stamps is None and not whole:
                self._large.add(top)
            if stamps is None and not _is_built(top):
                stamps = dict(_links(root, top))
            found |= stamps or {}
        return found


def _stamp(found: os.stat_result, kind: int = _Kind.FILE) -> int:
    if stat.S_ISDIR(found.st_mode) and kind == _Kind.FILE:
        return int(_Kind.FOLDER)
    return hash((found.st_mtime_ns, found.st_size, found.st_ino, found.st_mode)) // _KINDS * _KINDS + kind


def _is_built(path: str) -> bool:
    return bool(_BUILT.search(path.partition("node_modules/")[0]))


def _below(paths: Iterable[str], tops: set[str]) -> Iterator[str]:
    for path in paths:
        top = path
        while top and top not in tops:
            top = top.rpartition("/")[0]
        if top:
            yield path


def _walk(root: Path, top: str) -> Stamps | None:
    """Each folder before what is in it. None if it is too large to copy."""
    found, folders, size = Stamps(), list[str](), 0

    def see(path: str, status: os.stat_result) -> None:
        nonlocal size
        if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            found[path] = _stamp(status)
            size += status.st_size
        elif stat.S_ISDIR(status.st_mode):
            folders.append(path)

    if (first := files.status(root, top)) and _CACHES.isdisjoint(top.split("/")):
        see(top, first)
    while folders and size <= LARGEST and len(found) <= MOST_FILES:
        path = folders.pop()
        with suppress(OSError), _opened(f"{root}/{path}") as folder:
            names = set(os.listdir(folder))
            if "pyvenv.cfg" in names or "conda-meta" in names:
                found[path] = virtualenv.stamp(root / path) // _KINDS * _KINDS + _Kind.VIRTUALENV
            elif "CACHEDIR.TAG" not in names:
                found[path] = int(_Kind.FOLDER)
                if ".git" in names:
                    found[f"{path}/.git"] = _head_stamp(root / path)
                for name in names - _CACHES - {".git"}:
                    try:
                        see(f"{path}/{name}", os.lstat(name, dir_fd=folder))
                    except FileNotFoundError:  # it has only just gone
                        continue
    return found if size <= LARGEST and len(found) <= MOST_FILES else None


@contextmanager
def _opened(folder: str) -> Iterator[int]:
    """Then the system does not walk the whole path again for each file."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _head_stamp(repository: Path) -> int:
    pointer = folder = repository / ".git"
    with suppress(OSError):
        if pointer.is_file():
            folder = repository / os.fsdecode(pointer.read_bytes()).removeprefix("gitdir:").strip()
        return _stamp((folder / "logs/HEAD" if (folder / "logs/HEAD").exists() else folder).stat(), _Kind.REPOSITORY)
    return int(_Kind.REPOSITORY)


def _links(root: Path, top: str) -> Iterator[tuple[str, int]]:
    """The folder stays the tree's own, so that ignore rules fit it, and so do links to the project's own packages."""
    if not (found := files.status(root, top)):
        return
    if stat.S_ISLNK(found.st_mode):
        yield top, _stamp(found)
    elif not stat.S_ISDIR(found.st_mode):
        yield top, int(_Kind.TOO_LARGE)
    else:
        yield top, int(_Kind.FOLDER)
        for name in os.listdir(root / top):
            if name.startswith(("@", ".bin")) or (root / top / name).is_symlink():
                yield from _links(root, f"{top}/{name}")
            elif name not in _CACHES and not name.startswith((".git", ".cache", ".vite")):  # tools write to those
                yield f"{top}/{name}", int(_Kind.TOO_LARGE)


def _copy(old: Path, new: Path, path: str, stamp: int, made: set[str], is_exact: bool) -> int:
    """Returns the copy's stamp. `made` has the folders that are new, in which nothing can be in the way."""
    source, destination, kind = f"{old}/{path}", f"{new}/{path}", stamp % _KINDS
    is_clear = path.rpartition("/")[0] in made
    if kind == _Kind.VIRTUALENV:
        virtualenv.borrow(old / path, new / path, old, new)
        return stamp
    if kind == _Kind.REPOSITORY:
        _copy_repository((old / path).parent, (new / path).parent)
        return _head_stamp((new / path).parent)
    if kind == _Kind.FOLDER and not is_clear and (found := files.status(new, path)) and stat.S_ISDIR(found.st_mode):
        return stamp
    if not is_clear:
        files.clear_way(new, path)
    if kind == _Kind.FOLDER:
        os.mkdir(destination)
        made.add(path)
        return stamp
    status = os.lstat(source)
    if kind == _Kind.TOO_LARGE:
        os.symlink(source, destination)
    elif stat.S_ISLNK(status.st_mode):
        os.symlink(_link_target(old, new, path), destination)
    else:
        _copy_file(source, destination, status, None if is_exact else (os.fsencode(old), os.fsencode(new)))
    return _stamp(os.lstat(destination))


def _link_target(old: Path, new: Path, path: str) -> str:
    given = os.readlink(old / path)
    if not (os.path.isabs(given) or os.path.normpath(f"{os.path.dirname(path)}/{given}".lstrip("/")).startswith("..")):
        return given
    end = Path(os.path.realpath(old / path))  # `npm link` goes out of the project, and comes back in
    return str(new / end.relative_to(old)) if end.is_relative_to(old) else os.path.normpath((old / path).parent / given)


def _copy_file(source: str, destination: str, status: os.stat_result, roots: tuple[bytes, bytes] | None) -> None:
    content = None
    if roots and status.st_size <= _LARGEST_TEXT:
        with open(source, "rb", buffering=0) as file:
            content = file.read()
        if roots[0] in content and b"\0" not in content:
            content = relocate(content, *roots)
        elif len(content) > _BLOCK:
            content = None
    if content is None:
        files.clone_file(source, destination)
    else:
        with open(destination, "wb") as copy:
            copy.write(content)
    os.chmod(destination, stat.S_IMODE(status.st_mode))
    # A build tool would take output from the future for newer than any change.
    os.utime(destination, ns=(status.st_atime_ns, min(status.st_mtime_ns, time.time_ns() - _CLOCK_STEP)))


def _copy_repository(theirs: Path, ours: Path) -> None:
    """Its files come like any others."""
    clone, repo = Clone(ours, theirs), Repository(theirs)
    clone.create()
    clone.copy_settings()
    clone.copy_refs()
    branch = repo.branches.current()
    clone.move_head(repo.history.head(), branch and f"refs/heads/{branch}")
