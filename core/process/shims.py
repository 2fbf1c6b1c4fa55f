"""Putting `held.py` between a worker and the commands that need consent.

Shims on the PATH see a command by its name. A login shell resets the PATH, so BASH_ENV puts them back. A push can
also come by git's full path or an alias, so git's own settings route every push through a helper.
"""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from loopboard.core.model.errors import BadInput
from loopboard.core.model.ownership import WORKER_ACTION
from loopboard.core.model.text import one_line
from loopboard.core.process import held
from loopboard.core.syntax import outward

ALWAYS = ("git push", "gh pr merge")
SCRIPT = "held.py"
MERGED = "merged"  # a file among the worker's requests: it ran a merge or the like, which no reflog entry may show
# GIT_REFLOG_ACTION would replace the words of a checkout, in which `git checkout -` finds the branch before.
_MARKS = """case " $* " in
*" merge "*|*" pull "*|*" rebase "*|*" cherry-pick "*|*" revert "*|*" am "*|*" bisect "*)
  [ -d "${folder}" ] && echo 2>/dev/null > "${folder}/{note}" ;;
" checkout "*|" switch "*) from=$({git} symbolic-ref -q --short HEAD || {git} rev-parse -q --verify HEAD) 2>/dev/null
  export GIT_REFLOG_ACTION="checkout: moving from $from to {action}" ;;
esac
"""
# `git config --global` gets a copy of the user's file, unless a test has given git another home.
_GLOBAL = """case " $* " in *" config "*"--global "*)
  if [ -d "${{LOOPBOARD_TREE:-/dev/null}}/.git" ] && [ "$HOME:$GIT_CONFIG_GLOBAL" = {users} ]; then
    copy=$LOOPBOARD_TREE/.git/config.global
    [ -e "$copy" ] || cat "${{XDG_CONFIG_HOME:-$HOME/.config}}/git/config" "${{GIT_CONFIG_GLOBAL:-$HOME/.gitconfig}}" \\
      > "$copy" 2>/dev/null
    export GIT_CONFIG_GLOBAL="$copy"
  fi ;;
esac
"""
_FIND = """{variable}={path}
[ -x "${variable}" ] || {variable}=$(set -f; IFS=:; for folder in $PATH; do
  [ -e "$folder/{helper}" ] || [ ! -x "$folder/{name}" ] || {{ echo "$folder/{name}"; exit; }}
done; exit 1) || {{ echo "loopboard: {name} is not installed here" >&2; exit 127; }}
"""
# Most calls need no yes, and go on without starting Python. A version manager may hand a call back to the PATH, so a
# folder that this process has tried is left out.
_QUICK = """loopboard_call=$$:{name}:$#:
case "${passed}" in "$loopboard_call"*) ;; *)
  case " $*" in {matters}) ;; *) {passed}=$loopboard_call ;; esac ;;
esac
case "${passed}" in "$loopboard_call"*)
  set -f; IFS=:
  for loopboard_folder in $PATH; do
    case "${passed}" in *":$loopboard_folder:"*) continue ;; esac
    loopboard_file=${{loopboard_folder:-.}}/{name}
    [ -f "$loopboard_file" ] && [ -x "$loopboard_file" ] && [ ! -e "$loopboard_folder/{helper}" ] || continue
    export {passed}="${passed}$loopboard_folder:"
    exec "$loopboard_file" "$@"
  done
  echo "{name}: command not found" >&2; exit 127 ;;
esac
"""


@dataclass(frozen=True, slots=True)
class Remotes:
    repository: str = ""  # the project's common git folder
    fetch: tuple[str, ...] = ()
    push: tuple[str, ...] = ()  # addresses that are set for pushing alone


def rules(commands: Sequence[str]) -> list[list[str]]:
    """Each command as a program, and words that must be among its arguments in that order."""
    found = []
    for command in commands:
        words = [word for word in command.split() if word != "*"]
        if not words or not re.fullmatch(r"\w[\w.+-]*", words[0]) or re.search(r"[|&;<>*$`'\"]", "".join(words)):
            remedy = "Name a program on the PATH, then any plain words, as in `terraform apply`. For a script, name "
            raise BadInput(f"`{one_line(command)}` cannot be held", f"{remedy}the programs that it runs.")
        found.append(words)
    return found


class Shims:
    """A program that is not installed gets none, or it would look as if it were."""

    def __init__(self, folder: Path, listed: Sequence[str], path: str) -> None:
        self.variables: dict[str, str] = {}  # that put them to work
        self._folder, self._listed = folder, rules(listed)
        self._stamps = {entry: 0 for entry in path.split(os.pathsep) if not Path(entry, held.HELPER).exists()}
        self._triggers = outward.triggers()
        for program, *words in self._listed:
            self._triggers.setdefault(program, set()).add("".join(words[:1]))

    def write_listed(self) -> None:
        for program in {"git", held.HELPER, *(rule[0] for rule in self._listed)}:
            self._write(program)

    def write_installed(self, path: str = "") -> None:
        """It is cheap to call again, for what a worker has installed meanwhile, or with a lane's PATH."""
        self._stamps = {entry: 0 for entry in path.split(os.pathsep) if entry} | self._stamps
        for entry, known in self._stamps.items():
            with suppress(OSError):
                if (stamp := os.stat(entry).st_mtime_ns) != known:
                    self._stamps[entry] = stamp
                    for program in self._triggers.keys() & os.listdir(entry):
                        if not (self._folder / program).exists():
                            self._write(program)

    def _write(self, program: str) -> None:
        script = shlex.join([str(self._folder / SCRIPT), str(self._folder)])
        ask = _find("python", sys.executable, "python3") + f'exec "$python" -I -S {script} {program} "$@"\n'
        marks = self._triggers.get(program, set()) | ({"push", "send-pack", "remote"} if program == "git" else set())
        matters = "|".join(f"*{shlex.quote(mark)}*" for mark in sorted(marks))
        quick = ""
        if program == "git" and (git := shutil.which("git", path=os.pathsep.join(self._stamps))):
            quick = _find("git", git, "git")
            quick += _MARKS.format(git='"$git"', folder=held.REQUEST_FOLDER, note=MERGED, action=WORKER_ACTION)
            users = ":".join(os.environ.get(name, "") for name in ("HOME", "GIT_CONFIG_GLOBAL"))
            quick += _GLOBAL.format(users=shlex.quote(users))
            quick += f'case "$*" in {matters}) ;; *) exec "$git" "$@" ;; esac\n'
        elif program not in ("git", held.HELPER):
            quick = _QUICK.format(name=program, matters=matters, passed=held.PASSED, helper=held.HELPER)
        draft = self._folder / ".draft"  # a worker may be running
        draft.write_text(f"#!/bin/sh\n{quick}{ask}")
        draft.chmod(0o700)
        draft.replace(self._folder / program)


def install(
    folder: Path, listed: Sequence[str], freed: Sequence[str], remotes: Remotes, root: Path, env: Mapping[str, str]
) -> Shims:
    """`listed` are held as well as those that are by default, and `freed` are not held by default."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    path = env.get("PATH", os.defpath)
    # Behind a launcher, loopboard may not be installed.
    shutil.copyfile(held.__file__, folder / SCRIPT)
    shutil.copyfile(outward.__file__, folder / held.OUTWARD)
    shims, words = Shims(folder, listed, path), [*rules(listed), ["gh", "pr", "merge"]]
    shims.write_listed()
    # git ignores pushInsteadOf where a remote has an address for pushing, and insteadOf would catch fetches too.
    own = [url for url in remotes.push if "=" not in url and not any(other.startswith(url) for other in remotes.fetch)]
    settings = [f"url.{held.ROUTE}.pushinsteadof=", *(f"url.{held.ROUTE}{url}.insteadof={url}" for url in own)]
    routes = " ".join("'" + setting.replace("'", "'\\''") + "'" for setting in settings)
    places = (remotes.repository, *(url.removeprefix("file://") for url in remotes.fetch + remotes.push))
    facts = {"held": words, "routes": routes, "bash-env": env.get("BASH_ENV", ""), "repository": remotes.repository}
    facts["places"] = [os.path.realpath(root / place) for place in places]
    facts["free"] = rules(freed)
    (folder / "rules.json").write_text(json.dumps(facts))
    theirs = f". {shlex.quote(env['BASH_ENV'])}\n" if os.path.isfile(env.get("BASH_ENV", "")) else ""
    here = shlex.quote(str(folder))
    (folder / "bash-env").write_text(f'{theirs}case "$PATH" in {here}:*) ;; *) PATH={here}:$PATH ;; esac\n')
    shims.variables = {
        held.SHIMS: str(folder),
        "BASH_ENV": re.sub(r"([$`\\])", r"\\\1", str(folder / "bash-env")),  # bash expands it
        "GIT_CONFIG_PARAMETERS": f"{env.get('GIT_CONFIG_PARAMETERS', '')} {routes}".strip(),
    }
    return shims


def _find(variable: str, path: str, name: str) -> str:
    """Shell code that sets the variable to a program. Behind a launcher that may be elsewhere on the PATH."""
    return _FIND.format(variable=variable, path=shlex.quote(path), name=name, helper=held.HELPER)
