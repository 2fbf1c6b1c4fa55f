"""The environment that programs inherit."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from functools import lru_cache

from loopboard.core.model.paths import relocate
from loopboard.core.proof.runners import python

# Inherited when loopboard is started from a git hook or alias; they would point git at another repository.
_POINTERS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
_PREFIXES = ("VIRTUAL_ENV", "CONDA_PREFIX")
_PATH = re.compile(r"""(?<![\w./~}-])(?=((?:~|\$HOME|\$\{HOME\})?/[^\n:;'"`]{1,500}))""")
_HOME = re.compile(r"^(?:~|\$HOME|\$\{HOME\})")
_END = re.compile(r"(?<!\\)[/ ),]|$")
CHECKOUT, TREE = "LOOPBOARD_CHECKOUT", "LOOPBOARD_TREE"


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _POINTERS}


def names_of(checkout: str, text: str) -> set[str]:
    """The ways in which the text gives that folder: by its path, from the home folder, or through a link."""
    found = {checkout, *(name for path in set(_PATH.findall(text)) for name in _leading_to(checkout, path))}
    return {name for name in found if relocate(text, name, "") != text}


def in_tree(env: Mapping[str, str], checkout: str, tree: str) -> dict[str, str]:
    """The same variables for a copy of the checkout: where they would load code from there, they lead to the copy."""
    moved = {name: _in_tree(name, value, checkout, tree) for name, value in env.items()}
    # A program that is in no commit is missing from a worktree.
    programs = (entry for each in (moved, env) for entry in each.get("PATH", os.defpath).split(os.pathsep))
    moved["PATH"] = os.pathsep.join(dict.fromkeys(programs))
    modules = (str(python.STARTUP), *filter(None, moved.get("PYTHONPATH", "").split(os.pathsep)))
    moved["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(modules))
    return {**moved, CHECKOUT: checkout, TREE: tree}


def for_tree(command: str, env: Mapping[str, str]) -> str:
    """The user's command, with the tree's path wherever it names the checkout."""
    checkout, tree = env.get(CHECKOUT), env.get(TREE, "")
    if not (names := names_of(checkout, command) if checkout else set()):
        return command
    # Quotes may hold a command for another shell, so there a path fits only if it needs no more of them than the old.
    plain = (_HOME.sub("", name) for name in names)
    fits = shlex.quote(tree) == tree or all(shlex.quote(name) != name for name in plain)
    moved, *rest = _split_at(names, command)
    for part in rest:
        is_quoted = _ends_in_quotes(moved)
        if is_quoted and not fits:
            return command
        moved += (tree if is_quoted else shlex.quote(tree)) + part
    return moved


@lru_cache(maxsize=4096)  # each program asks again, and following links takes time
def _in_tree(name: str, value: str, checkout: str, tree: str) -> str:
    if name.endswith("PATH") or name in _PREFIXES or (name not in ("HOME", "OLDPWD") and _is(checkout, value)):
        return tree.join(_split_at(names_of(checkout, value), value))
    return value


def _split_at(names: set[str], text: str) -> list[str]:
    for name in sorted(names, key=len, reverse=True):
        text = relocate(text, name, "\0")
    return text.split("\0")


def _ends_in_quotes(command: str) -> bool:
    try:
        shlex.split(command)
    except ValueError:
        return True
    return False


def _leading_to(folder: str, text: str) -> Iterator[str]:
    """The start of the text, if that is a path to the folder. It may have spaces, so each end is tried."""
    for end in _END.finditer(text, 1):
        path = _HOME.sub(lambda _: os.path.expanduser("~"), text[: end.start()]).replace("\\", "")
        if _is(folder, path):
            yield text[: end.start()]
            return
        if end[0] == "/" and not os.path.isdir(path):
            return


def _is(folder: str, path: str) -> bool:
    try:
        return os.path.isabs(path) and os.path.samefile(path, folder)
    except (OSError, ValueError):
        return False
