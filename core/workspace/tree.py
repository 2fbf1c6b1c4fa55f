"""A folder of loopboard's own with a version of the user's project: a loop's tree, a worktree, a lane or a proof's.

It lies outside the project, because test runners collect whatever is inside that.
"""

import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Snapshot
from loopboard.core.workspace import files, places, virtualenv
from loopboard.core.workspace.clone import Clone
from loopboard.core.workspace.mirror import Mirror

_PRIVATE = 0o700


def place(origin: Path, name: str) -> Path:
    """It has the project's own name, which some tools take from the folder."""
    return Path(places.data_folder(), "worktrees", places.holder_name(str(origin), name), origin.name)


def records_of(root: Path) -> Path:
    """What is known about a tree is kept beside it."""
    return root.parent / ".tree"


class Tree:
    def __init__(self, root: Path, origin: Path, source: Path, objects: Path | None = None) -> None:
        """`origin` is the user's checkout. Ignored files come from `source`, which for a lane is the run's own tree.

        `objects` is as for `Snapshots`.
        """
        self.root, self._origin, self._source, self._records = root, origin, source, records_of(root)
        self.clone = Clone(root, origin, objects)
        self._mirror: Mirror | None = None
        self._shared_environment: Path | None = None

    @property
    def mirror(self) -> Mirror:
        self._mirror = self._mirror or Mirror(self._source, self.root, self._records / "mirror")
        return self._mirror

    @property
    def is_linked(self) -> bool:
        """Is it a git worktree, as version 0.1.0 made them? It stays one until its work is merged."""
        return (self.root / ".git").is_file()

    @property
    def exists(self) -> bool:
        return self.is_linked or (self.clone.exists and self.recall("complete") == "yes")

    def create(self, at: Snapshot) -> None:
        self.remove()
        self.remember("complete", "no")
        self.root.parent.chmod(_PRIVATE)  # it gets copies of the user's secrets
        self.repair(at, with_files=True)
        self.remember("complete", "yes")

    def set_aside_if_orphaned(self) -> None:
        """It is of no use without the repository that it came from, but may hold the only copy of some work."""
        if self.clone.exists and self.clone.has_lost_its_commit():
            self.root.rename(f"{self.root}.orphaned-{time.time_ns()}")

    def repair(self, at: Snapshot, *, with_files: bool = False) -> None:
        """Give it a new repository."""
        self.clone.create()
        self.clone.copy_settings()
        self.clone.copy_refs()
        if with_files:
            self.clone.check_out(at.tree)
        self.clone.move_head(at.head, at.branch)

    def move_head(self, commit: str | None, branch: str | None) -> None:
        self.clone.move_head(commit, branch)

    def renew_settings(self) -> None:
        if not self.is_linked:
            self.clone.renew_settings()

    def follow(self, own_paths: Sequence[str] = ()) -> None:
        """Bring its git settings and refs up to date with the user's. A worker's commits leave `own_paths` out."""
        if not self.is_linked:
            self.clone.excluded = own_paths
            self.clone.renew_settings()
            self.clone.copy_refs()

    def borrow_python(self, target: Path) -> None:
        """Where the user's environment lies outside their checkout. One inside it comes with the ignored files."""
        virtualenv.link_programs(self._records / "bin", self._origin, self.root)
        theirs, ours = virtualenv.outside(target, self._origin), self._records / "venv"
        if self.recall("python") != str(theirs or ""):
            files.remove(self._records, "venv")
            self.remember("python", str(theirs or ""))
        if theirs and (theirs / "pyvenv.cfg").exists():
            virtualenv.borrow(theirs, ours, self._origin, self.root)
        else:  # many of conda's packages need its own prefix
            self._shared_environment = theirs

    def repair_python(self) -> Path | None:
        """The user's environment, if an install in the tree had pointed it here."""
        shared = self._shared_environment
        return shared if shared and virtualenv.point_back(shared, self.root, self._origin) else None

    def touch(self, paths: Collection[str]) -> None:
        """So that no build tool takes output that was copied in for that of these files."""
        for path in (path for path in paths if files.is_file(self.root, path)):
            os.utime(self.root / path)

    def recall(self, name: str) -> str:
        with suppress(OSError):
            return os.fsdecode((self._records / name).read_bytes())
        return ""

    def remember(self, name: str, text: str) -> None:
        try:
            self._records.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            remedy = "Set LOOPBOARD_HOME to a folder that you can write to, or pass --in-checkout."
            raise BadInput(f"the loop's tree cannot be made in {self.root.parent}: {error.strerror}", remedy) from None
        (self._records / name).write_bytes(os.fsencode(text))

    def remove(self) -> None:
        if self.is_linked:
            listed = self.root / os.fsdecode((self.root / ".git").read_bytes()).removeprefix("gitdir:").strip()
            if listed.parent == self.clone.common_folder / "worktrees":
                files.remove(listed.parent, listed.name)
        for name in (self._records.name, self.root.name):
            files.remove(self.root.parent, name)
        self._mirror = None
        with suppress(OSError):
            self.root.parent.rmdir()
