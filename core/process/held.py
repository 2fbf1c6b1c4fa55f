"""What runs in place of a held command: it asks the runner, and goes on only with a yes.

It is started by a shim on the worker's PATH, or by git as the helper that every push is routed through. It runs as a
bare script, perhaps inside an agent's own sandbox, so it uses only the standard library and talks through files.
"""

from __future__ import annotations  # behind a launcher, an older Python may run this

import fcntl
import json
import os
import re
import runpy
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

REQUEST_FOLDER = "LOOPBOARD_HOLD"  # the folder that the runner looks in
SHIMS = "LOOPBOARD_SHIMS"  # their folder, which a tree's virtualenv keeps first on the PATH when it is activated
HELPER = "git-remote-loopboard"
OUTWARD = "outward.py"  # the copy of the rules for commands that are held by default
PASSED = "LOOPBOARD_PASSED"  # tells a shim that this very process needs no yes, and which folders it has tried
ROUTE = "loopboard::"
_WITH_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source")
_PUSHES = ("push", "send-pack", "http-push")
_ASSIGNMENT = re.compile(r"""(?m)^\s*(?:export\s+)?(\w+)\s*=\s*["']?([^\s"']*)""")


def main(folder: str, program: str, arguments: list[str]) -> NoReturn:
    with open(os.path.join(folder, "rules.json")) as file:
        rules = json.load(file)
    free = _unheld_environment(rules)
    if program == HELPER:
        _serve_git(rules, free, *arguments)
    real = _which(program, free["PATH"]) or _fail(f"{program}: command not found", 127)
    options, verb, rest = _split_git(arguments) if program == "git" else ([], "", arguments)
    # A push from another repository is left to the helper, which knows where it goes.
    pushes = verb in _PUSHES or (verb in ("subtree", "lfs") and "push" in rest)
    pushes = pushes and (verb != "push" or _is_the_project(rules, free, options))
    is_held = pushes or _is_listed(rules["held"], [program, *arguments])
    is_held = is_held or (program != "git" and _is_held_by_default(folder, rules, [program, *arguments]))
    wants_help = rest[-1:] == ["--help"] or (program == "git" and rest == ["-h"])
    if is_held and not wants_help:
        _ask(shlex.join([program, *arguments]))
    elif program != "git":
        passed = {**os.environ, PASSED: f"{os.getpid()}:{program}:{len(arguments)}:"}
        os.execve("/bin/sh", ["sh", os.path.join(folder, program), *arguments], passed)
    elif verb != "remote":  # which would show the routed addresses
        free = dict(os.environ)
    os.execve(real, [program, *arguments], free)


def _is_listed(listed: list[list[str]], call: list[str]) -> bool:
    return any(rule[0] == call[0] and _in_order(rule[1:], call[1:]) for rule in listed)


def _is_held_by_default(folder: str, rules: dict[str, Any], call: list[str]) -> bool:
    """A launcher may put its own folder first on the PATH, so the program that it starts is looked at here."""
    outward = runpy.run_path(os.path.join(folder, OUTWARD))
    calls = [call]
    while inner := outward["launched"](calls[-1]):
        calls.append(inner)
    if any(_is_listed(rules["held"], each) for each in calls):
        return True
    if any(_is_listed(rules["free"], each) for each in calls):
        return False
    return any(outward["needs_a_yes"](each, os.environ, _dotenv()) for each in calls)


def _dotenv() -> dict[str, str]:
    """A migration tool reads its database's address from there. The nearest file wins, up to the project's root."""
    found: dict[str, str] = {}
    for folder in (Path.cwd(), *Path.cwd().parents):
        for file in filter(Path.is_file, (folder / ".env", folder / ".env.local")):
            with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as opened:
                found = {**dict(_ASSIGNMENT.findall(opened.read(2**18))), **found}
        if (folder / ".git").exists():
            break
    return found


def _ask(command: str) -> None:
    """Returns only on a yes. Whatever else happens, the command does not run."""
    # An agent that filters its shell's environment is given the variable again, under a prefix that it lets through.
    requests = os.environ.get(REQUEST_FOLDER) or next(
        (value for name, value in os.environ.items() if name.endswith(f"_{REQUEST_FOLDER}")), ""
    )
    if not requests:
        _fail(f"loopboard: `{command}` needs consent, and this worker cannot ask for it.")
    stem = os.path.join(requests, f"{time.time_ns()}-{os.urandom(4).hex()}")
    try:
        with open(f"{stem}.draft", "w") as request:
            fcntl.flock(request, fcntl.LOCK_EX)  # which tells the runner that this process still waits
            json.dump({"command": command, "folder": os.getcwd()}, request)
            request.flush()
            os.rename(request.name, f"{stem}.ask")
            while not os.path.exists(f"{stem}.answer"):
                os.stat(f"{stem}.ask")
                time.sleep(0.05)
            with open(f"{stem}.answer") as file:
                answer = json.load(file)
    except (OSError, ValueError) as error:
        _fail(f"loopboard: `{command}` needs consent, which could not be asked for: {error}")
    if answer.get("approved") is not True:
        _fail(f"loopboard: {answer.get('reason')}")


def _serve_git(rules: dict[str, Any], free: dict[str, str], remote: str, address: str) -> NoReturn:
    """Ask, and then hand git over to the transport that it would have used."""
    url = _git(free, "ls-remote", "--get-url", address) or address
    scheme = match[1] if (match := re.match(r"([A-Za-z][\w+.-]*)(?:://|::)", url)) else None
    is_local = scheme == "file" or (scheme is None and not re.match(r"[^/]*:", url))
    path = os.path.realpath(os.path.expanduser(url.removeprefix("file://")))
    # The project's own tests may push between scratch repositories.
    is_scratch = is_local and not _is_the_project(rules, free, []) and not _is_among(path, rules["places"])
    if not is_scratch:
        _ask(_pushing_command() or f"git push {shlex.quote(remote.removeprefix(ROUTE))}")
    if scheme not in (None, "file", "ssh", "git+ssh", "git"):
        os.execvpe("git", ["git", f"remote-{scheme}", remote, url.removeprefix(f"{scheme}::")], free)
    if scheme == "git":
        _fail("loopboard: over git:// only a plain `git push` can go on.")
    ssh = free.get("GIT_SSH_COMMAND") or _git(free, "config", "core.sshCommand")
    with open(0, "rb", buffering=0, closefd=False) as commands:
        while (line := commands.readline().strip()) != b"connect git-receive-pack":
            if line != b"capabilities":
                sys.exit(1 if line else 0)
            os.write(1, b"connect\n\n")
    os.write(1, b"\n")
    for name in _git(free, "rev-parse", "--local-env-vars").split():
        free.pop(name, None)
    if is_local:
        os.execvpe("git", ["git", "receive-pack", path], free)
    login = _ssh_arguments(url, scheme)
    os.execve("/bin/sh", ["sh", "-c", f'{ssh or shlex.quote(free.get("GIT_SSH", "ssh"))} "$@"', "ssh", *login], free)


def _ssh_arguments(url: str, scheme: str | None) -> list[str]:
    pattern = r"[^/]+//([^/]+?)(?::(\d+))?/(.*)" if scheme else r"(.+?\]|[^:]+)():(.*)"
    host, port, path = match.groups() if (match := re.fullmatch(pattern, url)) else ("-", "", "")
    if host.startswith("-"):
        _fail("loopboard: to this address only a plain `git push` can go on.")
    path = f"/{path}" if scheme and not path.startswith("~") else path
    quoted = "'" + path.replace("'", "'\\''") + "'"  # git-shell takes no other spelling
    return [*(["-p", port] if port else []), re.sub(r"[][]", "", host), f"git-receive-pack {quoted}"]


def _pushing_command() -> str | None:
    """The outermost git of this push, as it was typed. Only Linux says."""
    pid = os.getppid()
    with suppress(OSError, ValueError):
        while True:
            with open(f"/proc/{pid}/cmdline", "rb") as line, open(f"/proc/{pid}/stat", "rb") as stat:
                words, pid = os.fsdecode(line.read()).split("\0")[:-1], int(stat.read().rpartition(b")")[2].split()[1])
            if not words or os.path.basename(words[0]) != "git":
                break
            if "push" in words:
                return shlex.join(["git", *words[1:]])
    return None


def _unheld_environment(rules: dict[str, Any]) -> dict[str, str]:
    """What an approved command runs in. The programs that it starts are part of it, and do not ask again."""
    env = {name: value for name, value in os.environ.items() if name != SHIMS}
    entries = env.get("PATH", os.defpath).split(os.pathsep)
    env["PATH"] = os.pathsep.join(entry for entry in entries if not os.path.exists(os.path.join(entry, HELPER)))
    env["GIT_CONFIG_PARAMETERS"] = env.get("GIT_CONFIG_PARAMETERS", "").replace(rules["routes"], "").strip()
    env["BASH_ENV"] = rules["bash-env"]
    return {name: value for name, value in env.items() if value or name not in ("GIT_CONFIG_PARAMETERS", "BASH_ENV")}


def _split_git(arguments: list[str]) -> tuple[list[str], str, list[str]]:
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in _WITH_A_VALUE else 1
    return arguments[:at], "".join(arguments[at : at + 1]), arguments[at + 1 :]


def _is_the_project(rules: dict[str, Any], env: dict[str, str], options: list[str]) -> bool:
    found = _git(env, *options, "rev-parse", "--path-format=absolute", "--git-common-dir")
    # A tree of the loop's has a repository of its own, with a link to the project's loops.
    loops = {os.path.realpath(f"{folder}/loopboard") for folder in (found, rules["repository"])}
    return not os.path.isabs(found) or len(loops) == 1


def _is_among(path: str, places: list[str]) -> bool:
    return path.removesuffix(".git").rstrip("/") in (place.removesuffix(".git").rstrip("/") for place in places)


def _in_order(words: list[str], arguments: list[str]) -> bool:
    remaining = iter(arguments)
    return all(word in remaining for word in words)


def _git(env: dict[str, str], *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], env=env, stdin=subprocess.DEVNULL, capture_output=True)
    return os.fsdecode(done.stdout).strip()


def _which(program: str, path: str) -> str | None:
    places = (os.path.join(folder or os.curdir, program) for folder in path.split(os.pathsep))
    return next((place for place in places if os.path.isfile(place) and os.access(place, os.X_OK)), None)


def _fail(message: str, code: int = 1) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(code)


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the real program would inherit that
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
