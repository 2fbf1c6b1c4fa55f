"""The repository of a tree of loopboard's own. It has a stash, settings and hooks of its own, which a worktree has not.

It reads the user's objects, and hands its own over to them, where refs keep them safe from `git gc`.
"""

import os
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from loopboard.core.model.ownership import LOOP_ACTION
from loopboard.core.model.paths import relocate
from loopboard.core.workspace import files
from loopboard.core.workspace.conversions import Conversions
from loopboard.core.workspace.git import Git

Setting = tuple[str, str]

# These describe one repository's own layout.
_NOT_COPIED = ("core.repositoryformatversion", "core.bare", "core.worktree", "include.", "includeif.", "extensions.")
_OURS = {"gc.auto": "0", "maintenance.auto": "false", "core.fsmonitor": "false", "core.logallrefupdates": "true"}
_COPIED = ("hooks", "info/exclude", "info/attributes", "info/sparse-checkout", "shallow", "git-crypt", "crypt")
_UNDER_WAY = ("index.lock", "rebase-merge", "rebase-apply", "sequencer", "MERGE_HEAD", "CHERRY_PICK_HEAD", "BISECT_LOG")


class Clone:
    def __init__(self, root: Path, origin: Path, objects: Path | None = None) -> None:
        """With `objects`, it reads the user's objects through that folder, and belongs to no loop."""
        self.root, self._origin, self._folder, self._objects = root, origin, root / ".git", objects
        self._git, self._theirs = Git(root, {"GIT_DIR": str(self._folder)}), Git(origin)
        self._copied: list[object] = []
        self.excluded: Sequence[str] = ()  # paths that `git add` is to pass over here, beside the user's rules

    @property
    def exists(self) -> bool:
        return (self._folder / "objects/info/alternates").is_file() and (self._folder / "HEAD").is_file()

    def has_lost_its_commit(self) -> bool:
        """As it has once the user's repository is deleted, and another is made in its place."""
        head = self._git.text("rev-parse", "--quiet", "--verify", "HEAD", allow=(1, 128))
        return bool(head) and not self._git.text("cat-file", "-t", head, allow=(128,))

    def create(self) -> None:
        """Beside any files that are there. It has no commit checked out yet."""
        files.remove(self.root, ".git")
        self.root.mkdir(parents=True, exist_ok=True)
        hashes = self._theirs.text("rev-parse", "--show-object-format")
        plain = Git(self.root, {"GIT_DEFAULT_REF_FORMAT": "files"})  # `copy_refs` writes that format
        plain.run("init", "--quiet", "--template=", f"--object-format={hashes}")
        shutil.copyfile(self._folder / "config", self._folder / "config.initial")
        if self._objects is None:  # so that commands find the loops from here
            (self._folder / "loopboard").symlink_to(self.common_folder / "loopboard")
        borrow_objects(self._folder / "objects", self._objects or self.common_folder / "objects")

    def copy_settings(self) -> None:
        """The user's settings, hooks and ignore rules, as they apply in their checkout."""
        shutil.copyfile(self._folder / "config.initial", self._folder / "config")
        common, given, wanted = self.common_folder, Counter(_settings(self._git)), list[Setting]()
        # What is left is the repository's own, and what the user's global file includes only for their folder.
        for setting in _settings(self._theirs):
            given[setting] -= 1
            if given[setting] < 0 and not setting[0].startswith(_NOT_COPIED):
                wanted.append(self._as_seen_from_here(*setting))
        wanted = [("lfs.storage", str(common / "lfs")), *wanted, *_OURS.items()]
        wanted += Conversions(self._theirs).line_ends.items()
        with (self._folder / "config").open("ab") as config:
            config.write(os.fsencode("".join(map(_config_lines, wanted))))
        for name in (*_COPIED, "config.global"):  # that one is written by the shim for git
            files.remove(self._folder, name)
        for folder in dict.fromkeys((common, self._origin / self._theirs.text("rev-parse", "--git-dir"))):
            for name in (name for top in _COPIED for name in _files_below(folder, top)):
                self._copy(folder / name, name)
        rules = (self._folder / "info/exclude").read_bytes() if (self._folder / "info/exclude").exists() else b""
        ours = "".join("\n/" + re.sub(r"([\\*?\[ ])", r"\\\1", path) for path in self.excluded)
        files.clear_way(self._folder, "info/exclude").write_bytes(rules + os.fsencode(ours) + b"\n")
        self._copied = self._stamps()

    def renew_settings(self) -> None:
        """If a worker has changed them here, or the user in their checkout."""
        if self._stamps() != self._copied:
            self.copy_settings()

    def copy_refs(self) -> None:
        """The user's branches, tags and remote branches, in place of any that a worker made. HEAD stays as it is."""
        head = self._git.text("rev-parse", "--quiet", "--verify", "HEAD", allow=(1,))
        form = "--format=%(objectname) %(refname) %(symref)"
        listed = self._theirs.run("for-each-ref", form, "refs/heads", "refs/tags", "refs/remotes", "refs/replace")
        rows = [row.split(b" ") for row in listed.splitlines()]
        (self._folder / "packed-refs").write_bytes(
            b"".join(b"%s %s\n" % (row[0], row[1]) for row in rows if not row[2])
        )
        for name in ("refs/heads", "refs/tags", "refs/remotes", "refs/stash", "logs/refs"):
            if not (name == "refs/heads" and head):  # HEAD's own must never be missing
                files.remove(self._folder, name)
        current = (self._folder / "HEAD").read_text(errors="surrogateescape").removeprefix("ref: ").strip()
        for name in (name for name in _files_below(self._folder, "refs/heads") if name != current):
            files.remove(self._folder, name)
        for _, pointer, target in (row for row in rows if row[2]):
            files.clear_way(self._folder, os.fsdecode(pointer)).write_bytes(b"ref: %s\n" % target)
        if head and current.startswith("refs/"):
            files.clear_way(self._folder, current).write_text(f"{head}\n")

    def move_head(self, commit: str | None, branch: str | None) -> None:
        """With the index, whatever a worker was in the middle of. `branch` is a full ref. Files stay."""
        for name in _UNDER_WAY if self._folder.is_dir() else ():
            files.remove(self._folder, name)
        reason = ("-m", f"{LOOP_ACTION}: prepare")
        if branch:
            self._git.run("update-ref", *reason, *([branch, commit] if commit else ["-d", branch]))
            self._git.run("symbolic-ref", *reason, "HEAD", branch)
        elif commit:
            self._git.run("update-ref", *reason, "--no-deref", "HEAD", commit)
        if not commit:
            self._git.run("read-tree", "--empty")
        elif not self._index_holds(commit):
            self._git.run("read-tree", "--reset", commit)

    def check_out(self, tree: str) -> None:
        self._git.run("-c", "checkout.workers=0", "read-tree", "--reset", "-u", tree)

    @cached_property
    def common_folder(self) -> Path:
        return (self._origin / self._theirs.text("rev-parse", "--git-common-dir")).resolve()

    def _index_holds(self, commit: str) -> bool:
        """Asking is much quicker than writing a large index again."""
        asking = self._git.start("diff-index", "--cached", "--quiet", "--ignore-submodules=none", commit, "--")
        asking.communicate()
        return asking.returncode == 0

    def _stamps(self) -> list[object]:
        found = list[object](self.excluded)
        for folder in (self._folder, self.common_folder):
            hooks = (path for path in folder.glob("hooks/*") if path.suffix != ".sample")
            for path in (folder / "config", folder / "info/exclude", *hooks):
                with suppress(OSError):
                    found.append((path, path.lstat().st_ctime_ns, path.lstat().st_size))
        return found

    def _as_seen_from_here(self, key: str, value: str) -> Setting:
        if key == "core.hookspath":
            moved = relocate(value, str(self.common_folder), str(self._folder))
            return key, relocate(moved, str(self._origin), str(self.root)) if moved == value else moved
        is_address = key.startswith("remote.") and key.endswith((".url", ".pushurl"))
        if is_address and not os.path.isabs(value) and (self._origin / value).exists():
            return key, os.path.normpath(self._origin / value)
        return key, value

    def _copy(self, source: Path, name: str) -> None:
        """A hook is often a link to a script of the project's, which is then this tree's."""
        destination, end = files.clear_way(self._folder, name), source.resolve()
        inside = files.inside(self._origin, end) if source.is_symlink() else ()
        if inside and not inside[0].startswith(".git/"):
            destination.symlink_to(self.root / inside[0])
        elif source.is_symlink():
            destination.symlink_to(end)
        else:
            shutil.copy(source, destination)


def borrow_objects(ours: Path, theirs: Path) -> None:
    """Git then finds in one folder of objects whatever the other has."""
    (ours / "info").mkdir(parents=True, exist_ok=True)
    (ours / "info/alternates").write_bytes(os.fsencode(theirs) + b"\n")


def hand_over_objects(ours: Path, theirs: Path) -> None:
    """Move whatever git has written to one folder of objects to the other. Each is there before it goes here."""
    for folder in os.listdir(ours):
        if folder == "info":
            continue
        # Git takes a pack to be there once its index is.
        for name in sorted(os.listdir(ours / folder), key=lambda name: name.endswith(".idx")):
            source, destination = ours / folder / name, theirs / folder / name
            if name.startswith((".tmp", "tmp_", "multi-pack-index")):
                continue
            destination.parent.mkdir(exist_ok=True)
            draft = destination.with_name(f"tmp_{name}")
            draft.unlink(missing_ok=True)
            shutil.copy(source, draft)
            draft.replace(destination)
            source.unlink()
        with suppress(OSError):
            (ours / folder).rmdir()


def _settings(git: Git) -> list[Setting]:
    """Less those of the command line. A key with no value is true."""
    fields = git.names("config", "--list", "-z", "--show-scope")
    entries = (
        entry.partition("\n") for scope, entry in zip(fields[::2], fields[1::2], strict=True) if scope != "command"
    )
    return [(key, value if separator else "true") for key, separator, value in entries]


def _config_lines(setting: Setting) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

    section, _, rest = setting[0].partition(".")
    middle, dot, name = rest.rpartition(".")
    return f"[{section}{f' {quoted(middle)}' if dot else ''}]\n\t{name} = {quoted(setting[1])}\n"


def _files_below(folder: Path, top: str) -> list[str]:
    """`top` itself may be a link, as a shared folder of hooks often is."""
    path = folder / top
    found = path.rglob("*") if path.is_dir() else [path]
    return [str(each.relative_to(folder)) for each in found if each.is_file() and each.suffix != ".sample"]
