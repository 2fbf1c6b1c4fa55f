"""Working trees, git and the ledger, in memory. Any write may be the runner's last."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import msgspec

from loopboard.core.model.facts import Snapshot
from loopboard.core.model.fold import apply, fold
from loopboard.core.model.state import LoopState
from loopboard.core.workspace.assets import Tampering


class Crash(BaseException):
    pass


class Commit(NamedTuple):
    parent: str | None
    tick: str | None


class Disk:
    def __init__(self, is_fatal):
        self.folders = {}  # each working tree's files, by its root
        self.heads = {}
        self.trees = {}  # the files of each tree and commit
        self.commits = {}
        self.events = []
        self.dead = False
        self._is_fatal = is_fatal

    def step(self):
        self.dead = self.dead or self._is_fatal()
        if self.dead:
            raise Crash

    def tree(self, root):
        name = hashlib.sha1(repr(sorted(self.folders[root].items())).encode()).hexdigest()
        self.trees[name] = dict(self.folders[root])
        return name

    def check_out(self, root, commit):
        self.folders[root], self.heads[root] = dict(self.trees[commit]), commit

    def commit(self, root, paths, tick=None):
        head = self.heads.get(root)
        files = overlaid(self.trees.get(head, {}), self.folders[root], paths)
        if files != self.trees.get(head):
            name = self.heads[root] = f"commit-{len(self.commits)}"
            self.trees[name], self.commits[name] = files, Commit(head, tick)

    def history(self, commit):
        return [commit, *self.history(self.commits[commit].parent)] if commit else []

    def beyond(self, tip, base):
        return [commit for commit in self.history(tip) if commit not in self.history(base)]

    def changes(self, old, new):
        old, new = self.trees[old], self.trees[new]
        differing = sorted(path for path in old | new if old.get(path) != new.get(path))
        return {path: "A" if path not in old else "M" if path in new else "D" for path in differing}


def overlaid(files, source, paths):
    kept = {path: text for path, text in files.items() if path not in paths}
    return kept | {path: source[path] for path in paths if path in source}


class Ledger:
    def __init__(self, disk, watcher=None):
        self._disk, self._watcher, self.state = disk, watcher, fold(disk.events)

    def append(self, event):
        self._disk.step()
        stored = msgspec.json.decode(msgspec.json.encode(event), type=type(event))
        self._watcher(stored, self.state)
        self._disk.events.append(stored)
        apply(self.state, stored)
        self._disk.step()
        return stored

    def catch_up(self, listener):
        state = LoopState()
        for event in self._disk.events:
            apply(state, event)
            listener(event, state)


class Git:
    def __init__(self, root):
        self.root = str(root)

    def ignored(self, paths):
        return set()

    def run(self, *args, **_):
        return b""

    def text(self, verb, *args, **_):
        return {"cat-file": "tree", "rev-parse": args[-1]}.get(verb, "")


class Snapshots:
    git_dir, private = Path("/nowhere"), None

    def __init__(self, disk, contract):
        self._disk, self._key = disk, contract.root
        self.root, self.git, self.last = Path(contract.root), Git(contract.root), None

    def take(self, label, also=()):
        self.last = Snapshot(self._disk.tree(self._key), label, self._disk.heads[self._key])
        return self.last

    def changes(self, old, new):
        return self._disk.changes(old, new)

    def changed_since(self, snapshot):
        return list(self.changes(snapshot.tree, self._disk.tree(self._key)))

    def put_back(self, tree, paths):
        for path in sorted(paths):
            self._disk.step()
            self.last = None
            self._disk.folders[self._key] = overlaid(self._disk.folders[self._key], self._disk.trees[tree], [path])

    def undo(self, before, now, label, only=None):
        paths = [path for path in self.changes(before.tree, now.tree) if only is None or path in only]
        self.put_back(before.tree, paths)
        self._disk.heads[self._key] = before.head
        return paths, None

    def restore_command(self, snapshot, paths):
        return f"restore {snapshot.tree}" if paths else ""

    def short_patch(self, *_):
        return "", True

    def evidence(self, *_, **__):
        return "", ""

    def take_vanished(self):
        return []


class NoAssets:
    def capture(self, patterns):
        return "none"

    def compare(self, *_):
        return Tampering((), (), ())
