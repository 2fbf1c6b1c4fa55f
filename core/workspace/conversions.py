"""Where a file in the user's checkout is not what git would write there, so that a snapshot lacks a part of it."""

from collections.abc import Sequence
from functools import cached_property

from loopboard.core.workspace import files, text_merge
from loopboard.core.workspace.git import Git

_SAMPLED = 200  # files
_ON = ("true", "yes", "on", "1", "")


class Conversions:
    def __init__(self, git: Git) -> None:
        self._git = git

    @property
    def ignores_modes(self) -> bool:
        """Then a file may be executable although git has it as a plain one."""
        return self._settings.get("core.filemode", "true").lower() not in _ON

    @cached_property
    def line_ends(self) -> dict[str, str]:
        """The setting with which git writes files as the user has them, if theirs does not. Commits stay the same.

        With `core.autocrlf`, files keep their LF until git first rewrites them, and a script would not survive that.
        """
        if self._settings.get("core.autocrlf", "false").lower() not in _ON:
            return {}
        names = self._git.names("ls-files", "-z")
        sample = names[:: len(names) // _SAMPLED + 1]
        ends = [
            row.split()[1] for row in self._git.names("--literal-pathspecs", "ls-files", "-z", "--eol", "--", *sample)
        ]
        return {"core.autocrlf": "input"} if ends.count("w/lf") > ends.count("w/crlf") else {}

    def filtered(self, paths: Sequence[str], old: str, new: str) -> dict[str, bytes | None]:
        """Those of which a git filter hides a part, such as a notebook's outputs.

        Each comes with its whole text after the change between the two trees, or with None if that conflicts.
        """
        if not paths or all(key.startswith(("core.", "filter.lfs.")) for key in self._settings):
            return {}
        fields, found = self._git.names("check-attr", "-z", "--stdin", "filter", paths=paths), {}
        for path, name in zip(fields[::3], fields[2::3], strict=True):
            if name not in ("unspecified", "unset", "lfs") and (whole := files.content(self._git.root, path)):
                base, changed = (
                    self._git.run("cat-file", "--filters", f"{tree}:{path}", allow=(128,)) for tree in (old, new)
                )
                if whole != base:
                    found[path] = text_merge.merged(base, whole, changed or None)
        return found

    @cached_property
    def _settings(self) -> dict[str, str]:
        rows = self._git.names("config", "-z", "--get-regexp", r"^(filter\.|core\.(autocrlf|filemode)$)", allow=(1,))
        return {key: value for key, _, value in (row.partition("\n") for row in rows)}
