"""Questions about commits, and making one that no branch has yet. Nothing here changes a file or a branch."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from loopboard.core.model.ownership import HeadMove
from loopboard.core.model.text import one_line
from loopboard.core.workspace.git import Git

_MOST_MOVES = 2000
_NOBODY = {f"GIT_{who}_{what}": "loopboard" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


class MergeResult(NamedTuple):
    tree: str  # with markers where there are conflicts
    conflicts: list[str]


class FileChange(NamedTuple):
    path: str
    added: int
    removed: int


def commit_message(subject: str, unit: str, tick: str, file: str) -> str:
    trailers = {"Unit": unit, "Tick": tick, "Plan": file}
    return f"{subject}\n\n" + "".join(
        f"Loopboard-{key}: {one_line(value, 500)}\n" for key, value in trailers.items() if value
    )


@dataclass(frozen=True, slots=True)
class History:
    _git: Git

    def commit_of(self, name: str) -> str | None:
        return self._git.text("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", allow=(1, 128)) or None

    def head(self) -> str | None:
        return self.commit_of("HEAD")

    def parent_of(self, commit: str) -> str | None:
        return self.commit_of(f"{commit}^")

    def tree_of(self, commit: str | None) -> str:
        """With no commit, the empty tree."""
        return self._git.text("rev-parse", f"{commit}^{{tree}}") if commit else self._git.text("mktree")

    def is_shallow(self) -> bool:
        return self._git.text("rev-parse", "--is-shallow-repository") == "true"

    def has_object(self, name: str) -> bool:
        return bool(self._git.text("cat-file", "-t", name, allow=(128,)))

    def count(self, tip: str, base: str | None, *, unpushed: bool = False) -> int:
        """How many commits `tip` has that `base` lacks."""
        span = [tip, f"^{base}"] if base else [tip]
        if unpushed:
            span += ["--not", "--remotes"]
        return int(self._git.text("rev-list", "--count", *span, "--"))

    def merge_base(self, one: str, other: str) -> str | None:
        return self._git.text("merge-base", one, other, allow=(1,)) or None

    def contains(self, tip: str, commit: str) -> bool:
        return tip == commit or not self.count(commit, tip)

    def first_parents(self, tip: str, without: Iterable[str]) -> list[str]:
        """Oldest first."""
        span = [tip, *(f"^{commit}" for commit in without)]
        return self._git.text("rev-list", "--reverse", "--first-parent", *span, "--").split()

    def merge_trees(self, base: str, ours: str, theirs: str) -> MergeResult:
        """Before version 2.40, git takes the base of a merge only from the history, so it is given one."""
        if base == ours:
            return MergeResult(theirs, [])
        parent = self.scratch_commit(base, None, "Base")
        return self.try_merge(*(self.scratch_commit(tree, parent, "Side") for tree in (ours, theirs)))

    def try_merge(self, base: str, tip: str) -> MergeResult:
        options = ("--write-tree", "--name-only", "--no-messages", "-z")
        tree, *conflicts = self._git.names("merge-tree", *options, base, tip, allow=(1, 128, 129)) or [""]
        return MergeResult(tree, conflicts) if tree else self._merge_in_a_checkout(base, tip)

    def _merge_in_a_checkout(self, base: str, tip: str) -> MergeResult:
        """Before version 2.38, git cannot merge without one."""
        with tempfile.TemporaryDirectory() as folder:
            self._git.run("worktree", "add", "--quiet", "--detach", folder, base)
            try:
                there = Git(Path(folder), _NOBODY | {k: v for k, v in self._git.env.items() if "OBJECT" in k})
                there.run("merge", "--no-commit", "--no-ff", tip, allow=(1,))
                conflicts = there.names("diff", "--name-only", "-z", "--diff-filter=U")
                there.run("add", "--all")
                return MergeResult(there.text("write-tree"), conflicts)
            finally:
                self._git.run("worktree", "remove", "--force", folder)

    def make_commit(self, tree: str, parents: list[str], message: str) -> str:
        """Signed if the user's commits are. No hook runs."""
        options = [word for parent in parents for word in ("-p", parent)]
        if self.signs():
            options.append("-S")
        return self._git.text("commit-tree", tree, *options, "-m", message)

    def copy_commit(self, commit: str, tree: str, parent: str | None) -> str:
        """With another tree and first parent, as a rebase makes it."""
        form = "--format=%an%x00%ae%x00%ad%x00%P%x00%B"
        name, email, date, parents, message = self._git.text(
            "log", "-1", "--date=raw", "--no-show-signature", form, commit, "--"
        ).split("\0")
        author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
        history = History(replace(self._git, env={**self._git.env, **author}))
        return history.make_commit(tree, [*filter(None, [parent]), *parents.split()[1:]], message)

    def scratch_commit(self, tree: str, parent: str | None, message: str) -> str:
        """It needs neither the user's name nor their key."""
        git = replace(self._git, env={**self._git.env, **_NOBODY})
        return git.text("commit-tree", tree, *(["-p", parent] if parent else []), "-m", message)

    def signs(self) -> bool:
        return self._git.text("config", "--type=bool", "commit.gpgSign", allow=(1,)) == "true"

    def file_changes(self, old: str, new: str) -> list[FileChange]:
        """A binary file has no lines."""
        rows = (row.split("\t", 2) for row in self._git.names("diff-tree", "--numstat", "-z", "-r", old, new))
        return [FileChange(path, *(int(each) if each.isdigit() else 0 for each in lines)) for *lines, path in rows]

    def changed_lines(self, old: str, new: str) -> list[bytes]:
        """What a reader of the diff sees added and removed, whatever the lines' numbers and surroundings."""
        diff = self._git.run("diff-tree", "-p", "-U0", "--no-ext-diff", "--no-textconv", old, new)
        return [line for line in diff.split(b"\n") if line.startswith((b"+", b"-", b"Binary files "))]

    def loops_commits(self, tip: str, base: str | None) -> list[str]:
        """Those with its trailer."""
        return self._git.text(
            "rev-list", "--grep=^Loopboard-Unit: ", tip, *([f"^{base}"] if base else []), "--"
        ).split()

    def commit_of_tick(self, tick: str, since: str | None) -> str | None:
        """Found by its trailer, since the runner that made it may have died before recording it."""
        span, trailer = f"{since}..HEAD" if since else "HEAD", f"--grep=^Loopboard-Tick: {tick}$"
        return self._git.text("rev-list", "-1", "-E", trailer, span, "--", allow=(128,)) or None

    def commits(self, tip: str, base: str | None) -> list[str]:
        return self._git.text("rev-list", tip, *([f"^{base}"] if base else []), "--").split()

    def reflog_bookmark(self) -> str:
        """Names the newest move of HEAD. Empty if there is none."""
        return "".join(self._reflog("-1"))

    def moves_since(self, bookmark: str) -> list[HeadMove]:
        """Oldest first. Empty also if the reflog is off, or no longer reaches that far."""
        entries = self._reflog(f"-{_MOST_MOVES}")
        if bookmark and bookmark not in entries:
            return []
        moves, old = [], bookmark.partition("\t")[0] or None
        for entry in reversed(entries[: entries.index(bookmark)] if bookmark else entries):
            new, _, message, subject = entry.split("\t", 3)
            moves.append(HeadMove(old, new, message, " ".join(subject.split())))
            old = new
        return moves

    def _reflog(self, most: str) -> list[str]:
        options = ("--walk-reflogs", "-z", "--no-show-signature", "--date=unix", "--format=%H%x09%gd%x09%gs%x09%s")
        entries = self._git.names("log", most, *options, "HEAD", "--", allow=(128,))
        return [entry.encode(errors="replace").decode() for entry in entries]

    def recent_subjects(self) -> list[str]:
        """Of commits that people made."""
        others = ("--no-merges", "--invert-grep", "--grep=^Loopboard-Unit: ", "--no-show-signature")
        return self._git.names("log", "-30", "-z", *others, "--format=%s", "HEAD", "--", allow=(128,))

    def messages(self, tip: str, base: str) -> list[str]:
        """Of the latest commits that the base lacks."""
        return self._git.names(
            "log", "-100", "-z", "--no-show-signature", "--format=%B", tip, f"^{base}", "--", allow=(128,)
        )

    def plan_files(self, branch: str) -> set[str]:
        """The task files that commits on this branch were made for."""
        trailer = "Loopboard-Plan: "
        options = (f"--grep=^{trailer}", "--no-show-signature", "--format=%B")
        lines = self._git.text("log", *options, f"refs/heads/{branch}", "--").split("\n")
        return {line.partition(": ")[2].strip() for line in lines if line.lstrip().startswith(trailer)}

    def last_committed(self, path: str) -> int | None:
        """When, in seconds. None for a file that has changed since, or was never committed."""
        name = f":(literal){path}"
        if self._git.run("status", "--porcelain", "--", name):
            return None
        return int(self._git.text("log", "-1", "--no-show-signature", "--format=%ct", "--", name) or 0) or None
