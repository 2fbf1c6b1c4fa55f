"""The working trees of a run: its own, and one for each lane."""

import hashlib
from functools import cached_property, partial
from pathlib import Path

from loopboard.core.engine.run.host import Host
from loopboard.core.model.contract import Contract
from loopboard.core.model.facts import Snapshot
from loopboard.core.model.state import LoopState
from loopboard.core.store.home import LoopHome
from loopboard.core.workspace import files, omissions
from loopboard.core.workspace.assets import Assets
from loopboard.core.workspace.repository import Repository
from loopboard.core.workspace.secret_files import SecretFiles
from loopboard.core.workspace.snapshots import Snapshots
from loopboard.core.workspace.tree import Tree


class Checkout:
    """Its parts are opened on first use, since a lane's folder may not exist yet."""

    def __init__(
        self,
        host: Host,
        home: LoopHome,
        state: LoopState,
        new: Contract | None,
        main: "Checkout | None" = None,
        lane: int | None = None,
        root: Path | None = None,
    ) -> None:
        """`new` is the contract of a run that is about to start. `root` names a working tree of the user's."""
        self.lane, self._main, self._root = lane, main, root
        self.folder = home.path if lane is None else home.path / "lanes" / str(lane)  # for its own files
        if root:
            self.folder = home.path / "checkouts" / hashlib.sha256(bytes(root)).hexdigest()[:8]
        self._host, self._home, self._state = host, home, state
        self._new, self._earlier = new, state.run.contract if state.runs else None
        self._opened_with, self._is_new = self.contract, new is not None or root is not None
        self._snapshots: Snapshots | None = None
        self._users: dict[Path, Checkout] = {}
        self._bookmark: tuple[object, str] | None = None
        self.is_prepared = False
        self.exchanged_at: object = None
        self.needed: tuple[str, list[str]] = "", []  # what the checks of that tick need, beside the usual delivery

    @property
    def contract(self) -> Contract:
        """As this tree sees it."""
        contract = self._state.run.contract if self._state.runs else None
        if self._new and contract is self._earlier:
            contract = self._new
        assert contract
        if self._root:
            return contract.in_checkout(str(self._root))
        return contract if self.lane is None else contract.in_lane(self.lane)

    @property
    def baseline(self) -> str:
        """Names the kept copy of its assets."""
        ours = (tick.baseline for tick in self._state.run.live.values() if tick.lane == self.lane)
        return next(ours, None) or self._state.run.baseline

    @property
    def snapshots(self) -> Snapshots:
        if self._snapshots is None:
            self._snapshots = self._host.open_snapshots(self._opened_with, self.folder, fresh=self._is_new)
            self._snapshots.allowed = self._state.allowed
            if self._opened_with.is_apart:
                self._snapshots.is_users = lambda path: self.tree.mirror.holds(path)
        return self._snapshots

    @property
    def repo(self) -> Repository:
        return self.snapshots.repo

    @cached_property
    def origin(self) -> Repository:
        """The user's own repository."""
        return self.repository_at(Path(self._opened_with.origin))

    @property
    def users(self) -> "Checkout":
        return self.users_at(Path(self._opened_with.origin))

    def users_at(self, root: Path) -> "Checkout":
        if root == Path(self._opened_with.root):
            return self
        if root not in self._users:
            self._users[root] = Checkout(self._host, self._home, self._state, self._new, root=root)
            self._users[root]._earlier = self._earlier
        return self._users[root]

    @property
    def source(self) -> "Checkout":
        """Where its ignored files come from."""
        return self._main or self.users

    @cached_property
    def tree(self) -> Tree:
        """Only for one that is the loop's alone."""
        roots = self._opened_with.root, self._opened_with.origin, self.source.contract.root
        return self._host.open_tree(*map(Path, roots))

    @cached_property
    def assets(self) -> Assets:
        return Assets(
            Path(self._opened_with.root), self._home.vault, self._opened_with.own_paths, self._challengers_tests
        )

    @cached_property
    def secret_files(self) -> SecretFiles:
        return SecretFiles(Path(self._opened_with.root))

    def _challengers_tests(self) -> set[str]:
        """They may join a protected folder, since no builder can change them."""
        standings = self._state.run.standings.values() if self._state.runs else ()
        return {path for each in standings if each.challenge for path in each.challenge.paths}

    @cached_property
    def recent_subjects(self) -> list[str]:
        return self.repo.history.recent_subjects()

    def stamp_of_left_out(self) -> object:
        """Changes with what matters among the files that no snapshot holds: a worker's changes, and `.env` files."""
        live = self._state.run.live.values() if self._state.runs else ()
        ticks = [tick.id for tick in live if tick.lane == self.lane and tick.seen and tick.seen.left_out]
        paths = {*filter(omissions.has_secret_name, self.snapshots.left_out), *self._state.ignored_work}
        paths.update(path for changed in self._state.left_out.values() for path in changed)
        found = ((path, files.status(self.snapshots.root, path)) for path in paths)
        return ticks, {path: (status.st_size, status.st_mtime_ns) for path, status in found if status}

    def reflog_bookmark(self, now: Snapshot) -> str | None:
        """It is looked up again only once HEAD has moved. An older one only adds moves that cancel out."""
        if self.lane is not None or not self._opened_with.in_git:
            return None
        if self._bookmark is None or self._bookmark[0] != (now.head, now.branch):
            self._bookmark = (now.head, now.branch), self.repo.history.reflog_bookmark()
        return self._bookmark[1]

    def repository_at(self, root: Path) -> Repository:
        return self._host.open_repository(root)

    def reopen(self) -> None:
        """For a tree that is made anew."""
        self._snapshots, self._is_new, self.is_prepared, self._bookmark = None, True, False, None


class Checkouts:
    def __init__(self, host: Host, home: LoopHome, state: LoopState, new: Contract | None) -> None:
        self.main = Checkout(host, home, state, new)
        self._open = partial(Checkout, host, home, state, None, self.main)
        self._lanes: dict[int, Checkout] = {}

    def with_folders(self) -> list[Checkout]:
        """The main one, and each lane that has kept files among the loop's."""
        names = sorted(folder.name for folder in self.main.folder.glob("lanes/*") if folder.name.isdigit())
        return [self.main, *(self.of(int(name)) for name in names if self.main.contract.lanes)]

    def of(self, lane: int | None) -> Checkout:
        if lane is not None and lane not in self._lanes:
            self._lanes[lane] = self._open(lane)
        return self.main if lane is None else self._lanes[lane]
