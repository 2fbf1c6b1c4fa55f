"""Keeping the user's secrets out of commits, and showing what a push would make public."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.model import secrets
from loopboard.core.model.facts import CheckResult
from loopboard.core.model.paths import is_under
from loopboard.core.model.state import Tick
from loopboard.core.model.text import listing
from loopboard.core.workspace import files
from loopboard.core.workspace.repository import Repository

_REMEDY = "Have the code read the value when it runs, from the environment or from that file, and keep no copy of it"


class Leak(NamedTuple):
    commit: str
    path: str  # empty for the commit's message
    line: int
    value: str
    source: str | None  # where the user keeps it; None if it only has a token's shape

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.path else "a commit message"


def in_commits(repo: Repository, known: secrets.Secrets, commits: Sequence[str], held_by: str | None) -> list[Leak]:
    """The secrets and tokens that these commits add, unless the commit `held_by` has them already."""
    found: dict[tuple[str, str], Leak] = {}
    users = known.users
    for added in repo.search.added(commits):
        for value in secrets.found_in(added.text, users):
            line = added.line + added.text.count("\n", 0, added.text.index(value))
            found[added.path, value] = Leak(added.commit, added.path, line, value, users.get(value))
    held = {value for value in {value for _, value in found} if held_by and repo.search.holds(held_by, value)}
    return [leak for leak in found.values() if leak.value not in held]


def in_workers_commits(journal: Journal, checkout: Checkout, tick: Tick, commits: Sequence[str]) -> set[str]:
    """Why these commits must come off the branch, in words. A secret of the user's also fails the attempt."""
    found = in_commits(checkout.repo, journal.secrets, commits, tick.before.head)
    if theirs := [f"{leak.source} ({leak.place})" for leak in found if leak.source and leak.path]:
        journal.keep(_log(tick) + ".out", f"the worker's own commits held the secret {listing(theirs)}")
    # A message cannot be masked once it is committed. A token in a file waits for the gate before a push.
    return {f"a secret in {leak.place}" for leak in found if leak.source or not leak.path}


def refusal(journal: Journal, checkout: Checkout, tick: Tick, *, will_commit: bool) -> CheckResult | None:
    """The red result for a tick whose worker has committed a secret of the user's, or whose commit would."""
    log = journal.home.log(_log(tick))
    if will_commit and (found := list(_in_work(journal, checkout, tick))):
        journal.keep(_log(tick) + ".out", f"the commit would hold the secret {listing(found)}")
    if not log.exists():
        return None
    why = log.read_text(encoding="utf-8")
    journal.note(f"Tick {tick.id} failed, because {why}.", tick.id, warns=True)
    return CheckResult("no secret is committed", False, _log(tick), remark=_REMEDY)


def _in_work(journal: Journal, checkout: Checkout, tick: Tick) -> Iterator[str]:
    """It reads the files, and asks git only about one that has a secret."""
    known, snapshots, head = journal.secrets.users, checkout.snapshots, tick.base.head
    for path in sorted(journal.state.work.get(tick.unit, ())) if known else ():
        if is_under(path, journal.state.allowed) or not files.is_file(snapshots.root, path):
            continue
        content = (snapshots.root / path).read_bytes()
        for value, source in known.items():
            needle = value.encode(errors="replace")
            if needle not in content or content.count(needle) <= (snapshots.content(tick.base.tree, path) or b"").count(
                needle
            ):
                continue
            if not (head and checkout.repo.search.holds(head, value)):
                line = content.count(b"\n", 0, content.index(needle)) + 1
                yield f"{source} ({path}:{line})"
                break


def _log(tick: Tick) -> str:
    return f"ticks/{tick.id}/secrets"
