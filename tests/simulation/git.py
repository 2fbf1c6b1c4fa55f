"""`Repository` and `Snapshots` over the disk in memory. There is no index, so nothing is ever staged."""

from pathlib import Path

from simulation.disk import changes, overlaid

from loopboard.core.model.errors import GitFailed
from loopboard.core.model.facts import Snapshot
from loopboard.core.model.ownership import LOOP_ACTION, HeadMove
from loopboard.core.workspace.history import FileChange, MergeResult


def _nothing(*_, **__):
    return ()


class Repository:
    def __init__(self, disk, root):
        self.root, self._disk, self._key = root, disk, str(root)
        self.history = self.branches = self.index = self.search = self

    save = restore = unstage = unstage_all = held_lock = lock_files = require_identity = _nothing
    untracked = differing_from = recent_subjects = why_signing_fails = _nothing
    switch = untracked_folders = links = is_tracked = _nothing

    def added(self, commits):
        return []

    def staged(self, head):
        return {}

    def ignored(self, paths):
        return set()

    def uncommitted(self, untracked):
        return list(changes(self._disk.trees[self.head()], self._disk.folders[self._key]))

    def lines_with(self, *_):
        return ""

    def signs(self):
        return True

    def submodules(self):
        return {}

    empty_submodules = submodules

    def hooks_folder(self):
        return self.root / ".git/hooks"

    def half_done(self):
        return set()

    def common_folder(self):
        return self.root

    def remote_urls(self):
        return (), ()

    def commit_of(self, name):
        return self.head() if name == "HEAD" else name

    def head(self):
        return self._disk.head(self._key)

    def parent_of(self, commit):
        return next(iter(self._disk.commits[commit].parents), None)

    def tree_of(self, commit):
        return self._disk.store(self._disk.trees[commit])

    def has_object(self, name):
        return name in self._disk.trees

    def count(self, tip, base, unpushed=False):
        pushed = self._disk.history(self._disk.remote) if unpushed else ()
        return len([each for each in self._disk.beyond(self.commit_of(tip), base) if each not in pushed])

    def merge_base(self, one, other):
        theirs = self._disk.history(other)
        return next(commit for commit in self._disk.history(self.commit_of(one)) if commit in theirs)

    def contains(self, tip, commit):
        return commit in self._disk.history(tip)

    def first_parents(self, tip, without):
        known, found = {each for commit in without for each in self._disk.history(commit)}, []
        while tip and tip not in known:
            found.insert(0, tip)
            tip = self.parent_of(tip)
        return found

    def try_merge(self, base, tip):
        return self.merge_trees(self.merge_base(base, tip), base, tip)

    def merge_trees(self, fork, base, tip):
        disk = self._disk
        theirs = disk.changes(fork, tip)
        conflicts = sorted(theirs.keys() & disk.changes(fork, base).keys() & disk.changes(base, tip).keys())
        return MergeResult(disk.store(overlaid(disk.trees[base], disk.trees[tip], theirs)), conflicts)

    def copy_commit(self, commit, tree, parent):
        copy = self.make_commit(tree, [parent], self._disk.commits[commit].message)
        self._disk.originals[copy] = commit
        return copy

    def scratch_commit(self, tree, parent, message):
        return self.make_commit(tree, [parent], message)

    def make_commit(self, tree, parents, message):
        return self._disk.make_commit(self._disk.trees[tree], parents, message)

    def file_changes(self, old, new):
        return [FileChange(path, 1, 1) for path in self._disk.changes(old, new)]

    def changed_lines(self, old, new):
        return [(path, self._disk.trees[new].get(path)) for path in self._disk.changes(old, new)]

    def loops_commits(self, tip, base):
        return [each for each in self.commits(tip, base) if "Loopboard-Unit" in self._disk.commits[each].message]

    def commit_of_tick(self, tick, since):
        made = self._disk.beyond(self.head(), since)
        return next((each for each in made if f"Loopboard-Tick: {tick}\n" in self._disk.commits[each].message), None)

    def commits(self, tip, base):
        return self._disk.beyond(self.commit_of(tip), base)

    def reflog_bookmark(self):
        return str(len(self._disk.reflogs[self._key]))

    def moves_since(self, bookmark):
        return self._disk.reflogs[self._key][int(bookmark) :]

    def current(self):
        return self._disk.branch(self._key)

    def tip(self, name):
        return self._disk.branches_in(self._key).get(name)

    def move(self, name, new, expected, reason):
        self._disk.step()
        if self.tip(name) != expected:
            raise GitFailed(f"{name} has moved")
        if name == self.current():
            self._disk.move_head(self._key, new, LOOP_ACTION)
        elif new:
            self._disk.branches_in(self._key)[name] = new
        else:
            del self._disk.branches_in(self._key)[name]
        if reason == "deliver" and name == "main":
            self._disk.on_delivery(new)

    def move_head(self, new, expected, reason):
        assert self.head() == expected
        self._disk.move_head(self._key, new, LOOP_ACTION)

    def point_head(self, name):
        self._disk.switch(self._key, name, LOOP_ACTION)

    detach_head = point_head

    def create(self, name, commit):
        while self._disk.branches.setdefault(name, commit) != commit:
            name += "+"
        return name

    start = create

    def committable(self, touched):
        differing = changes(self._disk.trees[self.head()], self._disk.folders[self._key])
        return {path: how == "M" for path, how in differing.items() if path in set(touched)}

    def checked_out_in(self, name):
        users = (root for root in self._disk.heads if root not in self._disk.clones)
        return next((Path(root) for root in users if self._disk.heads[root] == name), None)


class Tree:
    """Nothing is ignored, so its mirror has nothing to do."""

    is_linked = False
    follow = renew_settings = borrow_python = repair_python = touch = set_aside_if_orphaned = _nothing
    holds = take_in = renew = forget_missing = settle = _nothing

    def __init__(self, disk, root, origin, source):
        self.root, self._disk, self._key, self.mirror = root, disk, str(root), self

    @property
    def exists(self):
        return self._key in self._disk.folders

    def create(self, at):
        self._disk.step()
        self._disk.clones[self._key], self._disk.records[self._key] = {}, {}
        self._disk.check_out(self._key, at.head)
        self.move_head(at.head, at.branch)
        self._disk.folders[self._key] = dict(self._disk.trees[at.tree])

    def move_head(self, commit, branch):
        name, old = branch and branch.removeprefix("refs/heads/"), self._disk.head(self._key)
        if name:
            self._disk.clones[self._key][name] = commit
        self._disk.heads[self._key] = name or commit
        self._disk.reflogs[self._key].append(HeadMove(old, commit, f"{LOOP_ACTION}: prepare", commit))

    def recall(self, name):
        return self._disk.records[self._key].get(name, "")

    def remember(self, name, text):
        self._disk.step()
        self._disk.records[self._key][name] = text

    def differences(self, tops):
        return {}


class Snapshots:
    private, git_folders, left_out, assumed_unchanged = None, (), {}, ()

    def __init__(self, disk, contract, folder, fresh):
        self._disk, self._key, self.last = disk, contract.root, None
        self.root, self.folder, self.repo = Path(contract.root), folder, Repository(disk, Path(contract.root))
        self.conversions = self
        folder.mkdir(parents=True, exist_ok=True)

    forget = take_vanished = in_the_way = changed_files = _nothing

    ignores_modes = False

    def filtered(self, paths, old, new):
        return {}

    def take(self, label, also=()):
        branch = self.repo.current()
        self.last = Snapshot(
            self._disk.tree(self._key), label or "", self.repo.head(), branch and f"refs/heads/{branch}"
        )
        return self.last

    def latest(self, label=None):
        return self.last or self.take(label)

    def changes(self, old, new):
        return self._disk.changes(old, new)

    def changed_since(self, snapshot):
        return list(self.changes(snapshot.tree, self._disk.tree(self._key)))

    def put_back(self, tree, paths):
        for path in sorted(paths):
            self._disk.step()
            self.last = None
            self._disk.folders[self._key] = overlaid(self._disk.folders[self._key], self._disk.trees[tree], [path])

    def reset(self, tree, keep_as=None):
        self.put_back(tree, self.changes(self._disk.tree(self._key), tree))

    def switch(self, old, new):
        """Git finishes this even if the runner dies meanwhile."""
        self._disk.step()
        self._disk.just_before_a_delivery()
        paths, files, self.last = self.changes(old, new), self._disk.folders[self._key], None
        if any(files.get(path) not in (self._disk.trees[each].get(path) for each in (old, new)) for path in paths):
            raise GitFailed("a file has changed")
        self._disk.folders[self._key] = overlaid(files, self._disk.trees[new], paths)

    def write(self, path, content):
        self.last = None
        self._disk.folders[self._key][path] = content.decode()

    def names(self, tree):
        return list(self._disk.trees[tree])

    def unfit(self, paths, tracked_in):
        return {}

    def content(self, tree, path):
        return self._disk.trees[tree].get(path, "").encode() or None

    def merge_file(self, path, trees, union):
        return None

    def overlay(self, tree, sources, merged=None):
        files = self._disk.trees[tree]
        for path, source in sources.items():
            files = overlaid(
                files, {path: source.decode()} if isinstance(source, bytes) else self._disk.trees[source], [path]
            )
        return self._disk.store(files)

    def keep_tree(self, snapshot, tree, label):
        return Snapshot(tree, label, snapshot.head, snapshot.branch)

    def keep_latest(self, snapshot, name):
        return snapshot

    def keep_commit(self, commit, label):
        return commit

    def copy_out(self, snapshot, destination):
        return self.repo

    def restore_command(self, snapshot, paths):
        return f"restore {snapshot.tree}" if paths else ""

    def short_patch(self, *_):
        return "", True

    def evidence(self, *_, **__):
        return "", ""


class TreeWatcher:
    """It reports a change at every look."""

    is_due, looked = True, _nothing

    async def close(self):
        pass
