"""Running a program behind a launcher, such as `docker exec -i NAME`, `ssh HOST` or `srun`.

Launchers differ in what they do to arguments, the environment and signals, but all pass stdin on. So the launcher is
given only `bash`, and the rest comes as a script on stdin. That pipe then stays open as a lifeline: when it closes,
because of an abort or a dead runner, the far side ends the program. No secret shows on a command line.
"""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

_LOCAL = ("SHLVL", "_", "OLDPWD", "HOSTNAME", "SHELLOPTS", "BASHOPTS", "UID", "EUID", "PPID")
_PLACES = ("HOME", "TMPDIR")  # of use only if they exist there
_NEAR = """
exec 3< <(cat "$1"; rm -f "$1"; exec sleep 2147483647)
lifeline=$!
{{ {launcher} bash
}} <&3 3<&- &
launcher=$!
trap 'kill $lifeline; wait $launcher; exit 130' INT
wait $launcher
"""
_FAR = """{{
{exports}
cd {cwd} || exit 126
exec 3<&0
export LOOPBOARD_WRAPPED={marker}
set -m
{command} < <(printf %s {stdin}) 3<&- &
program=$!
unset LOOPBOARD_WRAPPED
sweep() {{
  kill -KILL -- -$program
  for found in $(grep -lzx LOOPBOARD_WRAPPED={marker} /proc/[0-9]*/environ); do
    found=${{found%/*}}; kill -KILL ${{found##*/}}
  done
}}
( read -r -u 3 _; kill -{signal} $program; sleep 1; sweep ) >/dev/null 2>&1 &
watch=$!
set +m
exec 2>/dev/null
wait $program
code=$?
sweep
kill -KILL -- -$watch
exit $code
}}
"""


def command(
    launcher: str, argv: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: bytes, stop_signal: int, script: Path
) -> list[str]:
    """What to run here. It must be stopped with SIGINT. `script` is a private file for it to use up."""
    text = _FAR.format(
        exports="\n".join(_export(name, value) for name, value in env.items() if _passes(name)),
        cwd=shlex.quote(str(cwd)),
        marker=os.urandom(8).hex(),
        command=shlex.join(["env", *argv]),
        stdin=shlex.quote(os.fsdecode(stdin).replace("\0", "")),
        signal=int(stop_signal),
    )
    with open(os.open(script, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(os.fsencode(text))
    return ["bash", "-c", _NEAR.format(launcher=launcher.strip()), "wrap", str(script)]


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
    if value != inherited or name.startswith("LOOPBOARD_"):
        return f"export {name}={quoted}"
    return f'[ -n "${{{name}+set}}" ] || {f"[ ! -d {quoted} ] || " * (name in _PLACES)}export {name}={quoted}'
