"""Running a program behind a launcher, such as `docker exec -i NAME`, `ssh HOST` or `srun`.

Launchers differ in what they do to arguments, the environment, signals and exit codes, but all pass stdin on. So the
launcher is given only `bash`, and the rest comes as a script on stdin, where no secret shows on a command line. The two
sides share a folder. The far side ends the program once a file there is gone, and leaves its exit code there, so a
launcher that never ran a check cannot make it green. It claims the start by making a folder there, so of several copies
only one runs, and the runner can tell time in a queue from time at work.
"""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

_LOCAL = ("SHLVL", "_", "OLDPWD", "HOSTNAME", "SHELLOPTS", "BASHOPTS", "UID", "EUID", "PPID")
_PLACES = ("HOME", "TMPDIR")  # of use only if they exist there
_LISTS = {"PYTHONPATH": ":", "NODE_OPTIONS": " ", "PYTEST_ADDOPTS": " "}  # a check adds to their start
_NEAR = """
folder=$1
exec 3< "$folder/script"
rm "$folder/script"
{keep_stdin}
{{ {launcher} bash
}} <&3 3<&- &
trap 'rm -f "$folder/alive"; [ ! -e "$folder/began" ] || wait; exit 130' INT TERM
wait $!
code=$?
rm -f "$folder/alive"
[ -s "$folder/code" ] && read -r code < "$folder/code" && exit $code
[ -e "$folder/began" ] && exit $(( code ? code : 1 ))
[ $code = 0 ] || {{ : > "$folder/refused"; exit $code; }}
echo "The launcher ran nothing (exit $code). It must pass stdin on to bash, and share $folder." >&2
exit 126
"""
_KEEP_STDIN = "exec 4<&0; exec 3< <(cat <&3; exec cat <&4) 4<&-"
# A job that is cancelled has all its processes signalled, so after a signal this shell waits to see if it is next.
_FAR = """{{
{exports}
cd {cwd} || exit 126
[ -w {folder} ] || {{ echo "The launcher's side cannot write to" {folder} >&2; exit 126; }}
mkdir {folder}/began 2>/dev/null && [ -e {folder}/alive ] || exit 0
exec 4<&0 < /dev/null
export LOOPBOARD_WRAPPED={marker}
set -m
{command} {stdin} 4<&- &
program=$!
unset LOOPBOARD_WRAPPED
sweep() {{
  kill -KILL -- -$program
  for found in $(grep -lzx LOOPBOARD_WRAPPED={marker} /proc/[0-9]*/environ); do
    found=${{found%/*}}; kill -KILL ${{found##*/}}
  done
}}
( while [ -e {folder}/alive ]; do sleep 0.2; done; kill -{signal} $program; sleep 1; sweep ) >/dev/null 2>&1 4<&- &
watch=$!
set +m
exec 2>/dev/null
trap 'sweep; kill -KILL -- -$watch; exit 143' TERM HUP
wait $program
code=$?
[ $code -le 128 ] || sleep 0.3
sweep
echo $code > {folder}/code
kill -KILL -- -$watch
exit $code
}}
"""


@dataclass(frozen=True, slots=True)
class FarSide:
    """What the two sides have left in their folder, which is private and starts empty."""

    folder: Path

    @property
    def has_begun(self) -> bool:
        return (self.folder / "began").exists()

    @property
    def was_refused(self) -> bool:
        """The launcher failed before the program began."""
        return (self.folder / "refused").exists()

    @property
    def was_lost(self) -> bool:
        """Once the launcher has ended: the program began, and its machine, job or connection went first."""
        return self.has_begun and not (self.folder / "code").exists()


def command(
    launcher: str,
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    stdin: bytes | None,
    stop_signal: int,
    far: FarSide,
) -> list[str]:
    """What to run here. It must be stopped with SIGINT. With no `stdin`, its own stdin reaches the program."""
    folder = far.folder
    text = _FAR.format(
        exports="\n".join(_export(name, value) for name, value in env.items() if _passes(name)),
        cwd=shlex.quote(str(cwd)),
        folder=shlex.quote(str(folder)),
        marker=os.urandom(8).hex(),
        command=shlex.join(["env", *argv]),
        stdin="<&4" if stdin is None else f"< <(printf %s {shlex.quote(os.fsdecode(stdin).replace(chr(0), ''))})",
        signal=int(stop_signal),
    )
    (folder / "alive").touch()
    with open(os.open(folder / "script", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(os.fsencode(text))
    near = _NEAR.format(launcher=launcher.strip(), keep_stdin=_KEEP_STDIN * (stdin is None))
    return ["bash", "-c", near, "wrap", str(folder)]


def _passes(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)) and name not in _LOCAL


def _export(name: str, value: str) -> str:
    """What loopboard has set wins. For the rest, the launcher's own values do."""
    quoted, inherited = shlex.quote(value), os.environ.get(name)
    if name == "PATH":
        usual = (inherited or "").split(os.pathsep)
        ours = "".join(f"{entry}:" for entry in value.split(os.pathsep) if entry not in usual)
        # bash makes up a PATH where it gets none, and does not export it.
        cleared = f'case $(declare -p PATH) in "declare -x "*) ;; *) PATH={quoted} ;; esac'
        return f'{cleared}\nexport PATH={shlex.quote(ours)}"$PATH":{quoted}'
    if name in _LISTS and value != inherited:
        ours = shlex.quote(value.removesuffix(inherited or "").rstrip(_LISTS[name]))
        theirs = f"{_export(name, inherited)}\n" if inherited else ""
        return f'{theirs}export {name}={ours}"${{{name}:+{_LISTS[name]}${name}}}"'
    if value != inherited or name.startswith("LOOPBOARD_"):
        return f"export {name}={quoted}"
    unless_missing = f"[ ! -d {quoted} ] || " if name in _PLACES else ""
    return f'[ -n "${{{name}+set}}" ] || {unless_missing}export {name}={quoted}'
