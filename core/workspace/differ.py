"""One `git diff-tree` that stays, since a tick compares trees several times and each start costs milliseconds."""

import os
import subprocess
import weakref

from loopboard.core.workspace.git import Git

OPTIONS = ("-r", "-z", "--name-status", "--no-renames", "--ignore-submodules")
_END = b"//end\n"  # git echoes a line that names no object, and no path holds two slashes in a row


class Differ:
    def __init__(self, git: Git) -> None:
        self._process = git.start("diff-tree", "--stdin", *OPTIONS)
        weakref.finalize(self, _dismiss, self._process)

    def fields(self, old: str, new: str) -> list[str] | None:
        """Both must be the hashes of trees. None if git could not say."""
        asked, stdin, stdout = f"{old} {new}\n".encode(), self._process.stdin, self._process.stdout
        assert stdin and stdout
        answer = bytearray()
        try:
            os.write(stdin.fileno(), asked + _END)
            while not answer.endswith(_END) and (more := os.read(stdout.fileno(), 2**16)):
                answer += more
        except OSError:
            return None
        if not (answer.startswith(asked) and answer.endswith(_END)):
            return None
        return os.fsdecode(bytes(answer[len(asked) : -len(_END)])).split("\0")[:-1]


def _dismiss(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.communicate()
