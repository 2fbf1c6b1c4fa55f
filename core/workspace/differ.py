"""One `git diff-tree` that stays, since a tick compares trees several times and each start costs milliseconds."""

import os
import re
import subprocess
import weakref
from contextlib import suppress

from loopboard.core.workspace.git import Git

OPTIONS = ("-r", "-z", "--name-status", "--no-renames", "--ignore-submodules")
_HASH = re.compile(r"[0-9a-f]{64}|[0-9a-f]{40}")
_END = b"//end\n"  # git echoes a line that names no object, and no path holds two slashes in a row


class Differ:
    def __init__(self, git: Git) -> None:
        self._process = git.start("diff-tree", "--stdin", "--always", "--format=%T", *OPTIONS)
        weakref.finalize(self, _dismiss, self._process)

    def fields(self, old: str, new: str) -> list[str] | None:
        """Both are hashes, of trees or of commits. None if git could not say."""
        old_tree, new_tree = self._tree_of(old), self._tree_of(new)
        if not (old_tree and new_tree):
            return None
        asked = f"{old_tree} {new_tree}\n"
        answer = self._ask(asked)
        return answer.removeprefix(asked).split("\0")[:-1] if answer.startswith(asked) else None

    def _tree_of(self, name: str) -> str | None:
        """Compared with itself, a tree is echoed, and a commit prints its tree."""
        found = _HASH.match(self._ask(f"{name} {name}\n")) if _HASH.fullmatch(name) else None
        return found[0] if found else None

    def _ask(self, line: str) -> str:
        """Empty if git has ended."""
        stdin, stdout, answer = self._process.stdin, self._process.stdout, bytearray()
        assert stdin and stdout
        with suppress(OSError):
            os.write(stdin.fileno(), line.encode() + _END)
            while not answer.endswith(_END) and (more := os.read(stdout.fileno(), 2**16)):
                answer += more
        return os.fsdecode(bytes(answer[: -len(_END)])) if answer.endswith(_END) else ""


def _dismiss(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.communicate()
