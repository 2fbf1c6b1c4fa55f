"""Taking snapshots and putting files back. The user's index, stash, HEAD and hooks are not touched."""

import hashlib
import json
import os
import re
import shlex
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from weakref import WeakSet

from msgspec import structs

from loopboard.core.model import file_kinds
from loopboard.core.model.contract import Contract
from loopboard.core.model.errors import GitFailed
from loopboard.core.model.facts import Omission, Snapshot
from loopboard.core.model.paths import is_under
from loopboard.core.workspace import files, omissions, scan
from loopboard.core.workspace.clone import borrow_objects, hand_over_objects
from loopboard.core.workspace.conversions import Conversions
from loopboard.core.workspace.differ import Differ
from loopboard.core.workspace.git import Git
from loopboard.core.workspace.repository import Repository
from loopboard.core.workspace.snapshot_reader import SnapshotReader

_UNSETTLED = 1.0  # seconds
_FULL = 2**20  # bytes


class Snapshots(SnapshotReader):
    """Only the runner that holds the loop's lock makes one of these."""

    _writers: "WeakSet[Snapshots]" = WeakSet()  # those of this process that make refs

    def __init__(self, contract: Contract, folder: Path, *, fresh: bool, objects: Path | None = None) -> None:
        """With `objects`, nothing is written to the user's repository. No ref is needed to keep what is there."""
        super().__init__(contract, folder, objects)
        self._makes_refs = objects is None
        self._restores_in = Path(contract.origin) if contract.delivers else self.root
        for each in filter(None, (folder, objects)):
            each.mkdir(parents=True, exist_ok=True)
        self.refs = f"refs/loopboard/{contract.loop}"
        self._excludes = folder / "excludes"
        self._excludes.unlink(missing_ok=True)
        self._differ: Differ | None = None
        self._last: Snapshot | None = None  # what the private index holds
        self.last: Snapshot | None = None  # the same, unless files have been put back since
        self._keeping: list[Callable[[], None]] = []  # each waits for a ref of the last snapshot
        self._kept_head: str | None = None
        self._ignored: set[str] = set()
        self.assumed_unchanged: set[str] = set()  # as the repository's index had it when this one was started
        self.left_out: dict[str, Omission] = {}  # what the last snapshot does not hold
        self.allowed: Collection[str] = ()  # what the user wants committed all the same
        self.is_users: Callable[[str], bool] = lambda path: False  # a copy of a file that their git ignores
        self.tracked_in: str | None = "HEAD"  # a file that this commit has is never left out
        if self.private and not (self.private / "HEAD").exists():
            Git(folder).run("init", "--quiet", "--bare", "--template=", str(self.private))
        own, common = self.repo.index.folder, self.repo.common_folder()
        self.git_folders = () if self.private else tuple(dict.fromkeys((common.resolve(), own.resolve())))
        store = self._store.root / self._store.text("rev-parse", "--git-common-dir") if contract.is_apart else common
        self._store_folder = store.resolve()
        self._objects = (common / "objects", objects or store / "objects")
        if objects:
            borrow_objects(objects, self._store_folder / "objects")
        self._is_clone = self._makes_refs and common.resolve() != self._store_folder
        if self._is_clone or objects:  # what loopboard writes goes straight to where it is kept
            ours = json.dumps(str(common / "objects"), ensure_ascii=False)  # in quotes, since a colon would divide it
            shared = {"GIT_OBJECT_DIRECTORY": str(self._objects[1]), "GIT_ALTERNATE_OBJECT_DIRECTORIES": ours}
            self._git = Git(self.root, {**self._git.env, **shared})
            self.repo, self._store = Repository(self.root, self._git.env), Git(self._store.root, shared)
        self._staging, self.conversions = self._git.with_index(self.index), Conversions(self._git)
        if self._makes_refs:
            for other in list(self._writers):  # the lock of a ref that one of them is writing is not stale
                other._wait_until_kept()
            self._writers.add(self)
        ref_locks = (store / self.refs).rglob("*.lock") if self._makes_refs else ()
        for stale in (*folder.glob("*index.lock"), *ref_locks):
            stale.unlink(missing_ok=True)
        if fresh or not self.index.exists():
            self._seed()

    def take(self, label: str | None, *, also: Iterable[str] = ()) -> Snapshot:
        """With no label, no ref keeps it. `also` names files to keep although git ignores them."""
        found = self._scan()
        self._wait_until_kept()
        if self.private and self._open_up([path for path in found.new if path.endswith("/")]):
            found = self._scan()
        ignored = [path.rstrip("/") for path in found.ignored]
        self._ignored.update(ignored)
        self.left_out = dict.fromkeys(ignored, Omission.IGNORED)
        self.left_out |= {path.rstrip("/"): Omission.REPOSITORY for path in found.new if path.endswith("/")}
        # A conftest.py can be hidden with an ignore rule, so check files are kept whatever git thinks.
        hidden = [path for path in ignored if file_kinds.could_hide(path)]
        wanted = [path for top in self.allowed if top in ignored for path, _ in files.walk(self.root, top)]
        new = self._fit([path for path in (*found.new, *hidden, *wanted) if self._is_ours_to_keep(path)] + [*also])
        paths = [*filter(self._is_ours_to_keep, found.differing), *new]
        self._stage(paths)
        tree = self._last.tree if self._last and not paths else self._staging.text("write-tree")
        if self._is_clone:
            self._keep_head(found.head)
        ref = self._last.ref if self._last and self._last.tree == tree else ""
        self.last = self._last = Snapshot(tree, ref, *((None, None) if self.private else (found.head, found.branch)))
        return self.latest(label)

    def latest(self, label: str | None = None) -> Snapshot:
        """As `take`, for when no program has run since the last look. It looks again only if files were put back."""
        if self.last is None:
            return self.take(label)
        if label and self._makes_refs and not self.last.ref:
            # The hash is in the name, so that a step that is repeated after a crash overwrites nothing.
            ref = f"{self.refs}/{label}-{self.last.tree[:8]}"
            self._keeping.append(self._store.in_background("update-ref", ref, self.last.tree))
            self.last = self._last = structs.replace(self.last, ref=ref)
        return self.last

    def unfit(self, paths: Iterable[str], tracked_in: str | None) -> dict[str, tuple[str, Omission]]:
        """The secrets, dependencies and large files among these, unless that commit has them or the user said yes."""
        found = {path: why for path in paths if (why := self._omission(path))}
        found = {path: why for path, why in found.items() if not is_under(path, self.allowed)}
        tops = sorted({top for top, _ in found.values()}) if tracked_in and not self.private else []
        listed = (
            self._git.names(
                "--literal-pathspecs",
                "ls-tree",
                "-z",
                "--name-only",
                tracked_in or "",
                "--",
                *tops[:1000],
                allow=(128,),
            )
            if tops
            else []
        )
        return {path: why for path, why in found.items() if why[0] not in listed}

    def ignored_entries(self) -> list[str]:
        """The files and whole folders that git ignores."""
        return self._scan().ignored

    def take_vanished(self) -> list[str]:
        """Ignored files and folders that have gone since the last call. Nothing can bring them back."""
        ours = (*self.own_paths, *(parent for path in self.own_paths for parent in files.parents(path)))
        seen, self._ignored = self._ignored.difference(ours), set()
        kept = (
            path for path in seen if files.BYPRODUCTS.isdisjoint(path.split("/")) and not file_kinds.could_hide(path)
        )
        return sorted(path for path in kept if not os.path.lexists(self.root / path))

    def put_back(self, tree: str, paths: Collection[str]) -> None:
        """Make these paths as the tree has them, which may be absent."""
        if not paths:
            return
        self.last, present = None, set(self.names(tree))
        with self._rewriting(paths):
            for path in (path for path in paths if path not in present):
                if (found := files.status(self.root, path)) and not stat.S_ISDIR(found.st_mode):
                    files.remove(self.root, path)
                    files.prune(self.root, path)
            self._check_out(tree, "--stdin", "-z", paths=[path for path in paths if path in present])

    def reset(self, tree: str, keep_as: str | None = None) -> None:
        """Make all files as the tree has them, but for those that no snapshot holds. `keep_as` keeps what goes."""
        now = self.take(None)
        if now.tree != tree:
            self.last = None
            if keep_as:
                self.keep_latest(now, keep_as)
            with self._rewriting(self.changes(now.tree, tree)):
                self._staging.run("read-tree", "--reset", "-u", tree)
            self._last = None

    def switch(self, old: str, new: str) -> None:
        """Make the change between two trees. It writes nothing, and fails, if a file has changed since `take`."""
        if paths := self.changes(old, new):
            last, self.last, self._last = self._last, None, None
            with self._rewriting(paths):
                # A sparse checkout would leave out new files that lie outside it.
                settings = {"core.sparseCheckout": "false", **self.conversions.line_ends}
                options = [part for setting in settings.items() for part in ("-c", "=".join(setting))]
                switching = (*options, "read-tree", "-m", "-u", old, new)
                try:
                    self._staging.run(*switching)
                except GitFailed:  # git also refuses if only a file's time has changed
                    self._staging.run("update-index", "-q", "--refresh", allow=(1,))
                    self._staging.run(*switching)
            self._last = Snapshot(new, "") if last and last.tree == old else None

    def in_the_way(self, old: str, new: str) -> list[str]:
        """New paths that would replace something that no snapshot holds. Git would overwrite an ignored file."""
        changes = self.changes(old, new)
        going = {path for path, how in changes.items() if how == "D"}
        added = (path for path, how in changes.items() if how == "A" and going.isdisjoint(files.parents(path)))
        blocked = (path for path in added if not files.is_free(self.root, path))
        return [
            path
            for path in blocked
            if {name for name, _ in files.walk(self.root, path)} - going or not (self.root / path).is_dir()
        ]

    def write(self, path: str, content: bytes) -> None:
        self.last = None
        (self.root / path).write_bytes(content)

    def merge_file(self, path: str, trees: tuple[str, str | None, str], *, union: bool) -> bytes | None:
        """Of ours, the base and theirs, as git stores them. None if they conflict."""
        if (self.root / path).is_symlink():
            return None
        with tempfile.TemporaryDirectory() as folder:
            sides = [Path(folder, name) for name in ("tip", "base", "work")]
            for side, tree in zip(sides, trees, strict=True):
                side.write_bytes(self._git.run("cat-file", "blob", f"{tree}:{path}") if tree else b"")
            process = self._git.start("merge-file", "--stdout", *["--union"] * union, *map(str, sides))
            content, _ = process.communicate()
        return None if process.returncode else content

    def overlay(self, tree: str, sources: Mapping[str, str | bytes], merged: tuple[str, str] | None = None) -> str:
        """The tree with each of these paths as another tree has it, or with that content. No file changes.

        With `merged`, a content comes from merging in the change between those two trees. So it is as git stores it,
        and has any new mode from that change.
        """
        if not sources:
            return tree
        entries = cache(self._entries)
        lines = []
        for path, source in sources.items():
            if isinstance(source, bytes):
                filters = "--no-filters" if merged else f"--path={path}"
                blob = self._git.run("hash-object", "-w", "--stdin", filters, stdin=source).decode().strip()
                mode, old, new = (entries(each).get(path, "100644")[:6] for each in (tree, *(merged or (tree, tree))))
                lines.append(f"{mode if old == new else new} {blob}\t{path}")
            else:
                lines.append(f"{entries(source).get(path, '0 ' + '0' * len(tree))}\t{path}")
        git = self._scratch_index(tree)
        git.run("update-index", "--replace", "-z", "--index-info", paths=lines)
        return git.text("write-tree")

    def keep_tree(self, snapshot: Snapshot, tree: str, label: str) -> Snapshot:
        """That moment, with other files."""
        ref = f"{self.refs}/{label}-{tree[:8]}"
        self._store.run("update-ref", ref, tree)
        return structs.replace(snapshot, tree=tree, ref=ref)

    def keep_latest(self, snapshot: Snapshot, name: str) -> Snapshot:
        """Under a ref that the next of its kind takes over."""
        self._store.run("update-ref", f"{self.refs}/{name}", snapshot.tree)
        return structs.replace(snapshot, ref=f"{self.refs}/{name}")

    def keep_commit(self, commit: str, label: str) -> str:
        """Returns the ref that keeps it."""
        ref = f"{self.refs}/{label}-commits-{commit[:8]}"
        if self._is_clone:
            hand_over_objects(*self._objects)
        self._store.run("update-ref", ref, commit)
        return ref

    def drop(self, refs: Iterable[str]) -> None:
        self._wait_until_kept()
        ours = sorted(ref for ref in refs if ref.startswith(f"{self.refs}/"))
        self._store.run("update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in ours).encode())
        if self.private:  # nobody else collects its garbage
            self._git.run("prune", "--expire=2.weeks.ago")

    def copy_out(self, snapshot: Snapshot, destination: Path) -> Repository:
        """A repository of its own that borrows the objects, so that `git log` works there and nothing leads back."""
        copy = Git(destination, {"GIT_DEFAULT_REF_FORMAT": "files"})
        copy.run(
            "init", "--quiet", "--template=", f"--object-format={'sha256' if len(snapshot.tree) == 64 else 'sha1'}"
        )
        borrow_objects(destination / ".git/objects", self._objects[1].resolve())
        with suppress(FileNotFoundError):
            shutil.copy(self._store_folder / "shallow", destination / ".git")
        self._check_out(snapshot.tree, "--all", f"--prefix={destination}/")
        if snapshot.head:
            (destination / ".git/HEAD").write_text(f"{snapshot.head}\n")
        copy.run("read-tree", snapshot.tree)
        return Repository(destination)

    def restore_command(self, snapshot: Snapshot, paths: Collection[str]) -> str:
        """The command that brings these files, and no others, back from a snapshot. Empty if it holds none."""
        if not self._makes_refs:
            return ""
        self._wait_until_kept()
        held = sorted(set(self.names(snapshot.tree)).intersection(paths))
        named = ["--", *held]
        if len(held) > 5 or not all(path.isprintable() for path in held):
            listed = b"".join(os.fsencode(path) + b"\0" for path in held)
            file = self.folder / "lists" / hashlib.sha256(listed).hexdigest()[:12]
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(listed)
            named = [f"--pathspec-from-file={file}", "--pathspec-file-nul"]
        options = [f"--git-dir={self.private}", "--work-tree=."] if self.private else []
        options += ["--literal-pathspecs"] if re.search(r"[*?\[:\\]", "".join(held)) else []
        knows_refs = not self._is_clone or self._restores_in != self.root
        restore = ["restore", f"--source={snapshot.ref if knows_refs else snapshot.tree}", *named]
        return shlex.join(["git", "-C", str(self._restores_in), *options, *restore]) if held else ""

    def forget(self, paths: Collection[str]) -> None:
        if paths:
            self._staging.run("update-index", "--force-remove", "-z", "--stdin", paths=paths)
            self.last = self._last = None

    def _scan(self) -> scan.Scan:
        if not self._excludes.exists():
            scan.write_excludes(self._git, self._excludes)
        return scan.scan(self._git, self.index, self._excludes)

    def _wait_until_kept(self) -> None:
        """A ref is written while the tick goes on, and is there before any file is overwritten."""
        while self._keeping:
            self._keeping.pop()()

    def _open_up(self, repositories: Sequence[str]) -> bool:
        """Outside git, the work may be in a repository further down. Git looks into one once it has a file of it."""
        inside = []
        for folder in repositories:
            with suppress(GitFailed):
                listed = Git(self.root / folder).names("ls-files", "-z", "--cached", "--others", "--exclude-standard")
                inside += [folder + path for path in listed if files.is_file(self.root, folder + path)]
        self._stage(inside := self._fit(inside))
        self._last = None if inside else self._last
        return bool(inside)

    def _keep_head(self, head: str | None) -> None:
        """A clone's commits, so that they survive the user's `git gc`."""
        hand_over_objects(*self._objects)
        if head and head != self._kept_head:
            name = f"head-{hashlib.sha256(bytes(self.root)).hexdigest()[:8]}"
            self._keeping.append(self._store.in_background("update-ref", f"{self.refs}/{name}", head))
            self._kept_head = head

    def _omission(self, path: str) -> tuple[str, Omission] | None:
        found = omissions.of_new(self.root, path)
        return found or (
            (path, Omission.UNIGNORED) if self.is_users(path) and not file_kinds.could_hide(path) else None
        )

    @contextmanager
    def _rewriting(self, paths: Collection[str]) -> Iterator[None]:
        self._wait_until_kept()
        before = {path: found.st_mode for path in paths if (found := files.status(self.root, path))}
        yield
        for path, mode in before.items():  # git knows only the executable bit, and would open a private file to all
            if (found := files.status(self.root, path)) and stat.S_ISREG(found.st_mode) and stat.S_ISREG(mode):
                shut = sum(others for others in (stat.S_IRWXG, stat.S_IRWXO) if not mode & others)
                lost = mode & ~found.st_mode & 0o111
                kept = lost if lost and self.conversions.ignores_modes else 0
                (self.root / path).chmod(stat.S_IMODE(found.st_mode) & ~shut | kept)
        files.forget_bytecode(self.root, paths)

    def _differences(self, old: str, new: str) -> list[str]:
        self._differ = self._differ or Differ(self._store)
        if (fields := self._differ.fields(old, new)) is not None:
            return fields
        self._differ = None
        return super()._differences(old, new)

    def _fit(self, new: Sequence[str]) -> list[str]:
        """Those that may go into git's objects. The others are noted as left out."""
        unfit = self.unfit(new, self.tracked_in)
        self.left_out |= dict(unfit.values())
        return [path for path in new if path not in unfit]

    def _check_out(self, tree: str, *options: str, paths: Iterable[str] = ()) -> None:
        # It replaces a link; it never writes through one.
        self._scratch_index(tree).run("checkout-index", "--force", *options, paths=paths)

    def _scratch_index(self, tree: str) -> Git:
        scratch = self.folder / "scratch-index"
        scratch.unlink(missing_ok=True)
        git = self._git.with_index(scratch)
        git.run("read-tree", tree)
        return git

    def _entries(self, tree: str) -> dict[str, str]:
        """Each path's mode, type and hash."""
        rows = (row.partition("\t") for row in self._git.names("ls-tree", "-r", "-z", "--full-tree", tree))
        return {path: entry for entry, _, path in rows}

    def _stage(self, paths: list[str]) -> None:
        kept, gone = [], []
        for path in paths:
            found = files.status(self.root, path)
            is_file = found and stat.S_ISREG(found.st_mode)
            if found and (stat.S_ISLNK(found.st_mode) or (is_file and os.access(self.root / path, os.R_OK))):
                kept.append(path)
            elif not is_file:
                gone.append(path)
        if gone:
            self._staging.run("update-index", "--force-remove", "-z", "--stdin", paths=gone)
        if kept:
            self._add(kept)

    def _add(self, paths: list[str], tries: int = 3) -> None:
        """Git fails on a file that changes while it reads it. One that never holds still keeps its last version."""
        try:
            self._staging.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", paths=paths)
        except GitFailed:
            recent = time.time() - _UNSETTLED
            steady = [path for path in paths if (found := files.status(self.root, path)) and found.st_ctime < recent]
            if len(steady) == len(paths):
                raise
            if tries and shutil.disk_usage(self.folder).free < _FULL:
                raise
            if tries:
                self._add(paths, tries - 1)
            elif len(paths) > 1:
                self._add(paths[: len(paths) // 2], 0)
                self._add(paths[len(paths) // 2 :], 0)

    def _seed(self) -> None:
        """Start from the repository's index: its file times spare git from reading every file."""
        self.index.unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copy2(self.repo.index.folder / "index", self.index)
        entries = [(entry[0], entry[2:]) for entry in self._staging.names("ls-files", "-z", "-v")]
        self.assumed_unchanged = {path for tag, path in entries if tag.islower()}
        # Unmerged entries cannot be written as a tree, and git would not look at those marked as unchanged.
        blind = [path for tag, path in entries if tag not in "HS" or (tag == "S" and files.status(self.root, path))]
        own = [path for _, path in entries if is_under(path, self.own_paths)] if self.own_paths else []
        staged = self._staging.names("diff", "--cached", "--name-only", "-z", "--no-renames", "--diff-filter=A")
        self.forget([*blind, *own, *self.unfit(staged, "HEAD")])
        self._stage([path for path in blind if path not in own])
