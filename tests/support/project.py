"""A scratch project, and the real `loopboard` command run in it with a clean environment."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import psutil

from loopboard.core.workspace.tree import place
from support import warm

# Green once value.txt holds 3. Each tick of STEP brings it one nearer.
CHECK = 'n=$(cat value.txt); echo "$((3 - n)) failing"; [ "$n" -ge 3 ]\n'
STEP = "echo $(( $(cat value.txt) + 1 )) > value.txt"
FIX = "echo 3 > value.txt"
HANG = "echo $$ > $OUT/pid; sleep 600"
LOOP = "loops/count/LOOP.md"
VERIFY = "{run: sh tests/check.sh, assets: [tests]}"

_LOOPBOARD = Path(sys.executable).with_name("loopboard")
_PROGRAMS = (
    "bash sh git tmux make cat echo sleep rm mv cp ln ls mkdir touch chmod grep sed head tail tr wc env "
    "date yes seq tee true false kill basename dirname uname id which mkfifo find"
)


def link_tools(folder, more="node npm"):
    """The whole PATH of every test, so that no agent that is already on the machine can be reached."""
    folder.mkdir(exist_ok=True)
    for name in f"{_PROGRAMS} {more}".split():
        if found := shutil.which(name):
            (folder / name).symlink_to(found)
    (folder / "loopboard").symlink_to(_LOOPBOARD)
    (folder / "python").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    (folder / "python").chmod(0o755)
    (folder / "python3").symlink_to("python")
    return folder


def until(condition, what="", seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what() if callable(what) else what or condition}"
        time.sleep(0.03)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out.strip(), self.err
        return json.loads(self.out.splitlines()[-1])

    @property
    def ended(self):
        return self.code, self.json["status"], self.json["iterations"]


def _may_fork(env):
    """Not if the PATH has another version, or if a variable matters that Python reads as it starts."""
    is_ours = Path(shutil.which("loopboard", path=env["PATH"])).resolve() == _LOOPBOARD.resolve()
    return is_ours and env["LANG"] == "C.UTF-8" and not any(name.startswith(("PYTHON", "LC_")) for name in env)


def _run_arguments(worker, flags, source):
    return ["run", *([source] if source else []), "--json", "--agent-cmd", worker, *flags]


class Project:
    def __init__(self, scratch, tools, name="project"):
        self.root, self.out = scratch / name, scratch / "out"
        for folder in (self.root, self.out, scratch / "home", scratch / "tmp"):
            folder.mkdir(exist_ok=True)
        (scratch / "home/.gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        )
        self.env = {
            "PATH": str(tools),
            "HOME": str(scratch / "home"),
            "TMPDIR": str(scratch / "tmp"),
            "OUT": str(self.out),  # for what a worker wants to tell the test
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # loading our plugins would be a third of a project's test run
        }
        self._started = []

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(textwrap.dedent(text))

    def read(self, path):
        return (self.root / path).read_text()

    def has(self, path):
        return (self.root / path).exists()

    def sh(self, command):
        done = subprocess.run(["bash", "-c", command], cwd=self.root, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def commit(self):
        self.sh("git init -q && git add -A && git commit -qm start --allow-empty")
        return self

    def in_checkout(self):
        """As if every run had --in-checkout."""
        return self._prefer("in-checkout: true")

    def without_mutants(self):
        """Each is one more run of the tests, and few tests are about them."""
        return self._prefer("mutants: 0")

    def _prefer(self, line):
        settings = Path(self.env["HOME"], ".config/loopboard/loopboard.yaml")
        settings.parent.mkdir(parents=True, exist_ok=True)
        lines = settings.read_text().splitlines() if settings.exists() else []
        settings.write_text("".join(f"{each}\n" for each in dict.fromkeys([*lines, line])))
        return self

    def tree(self):
        """The loop's own, whether or not it has been made."""
        with mock.patch.dict(os.environ, self.env, clear=True):
            return place(self.root, "own.tree")

    def counter(self, **fields):
        self.write("value.txt", "0\n")
        self.write("tests/check.sh", CHECK)
        return self.loop(**fields)

    def loop(self, stop="5", verify=VERIFY, more="", body="Count upward."):
        head = f"name: count\ndescription: Count.\ngoal: The value is three\nstop: {stop}\nverify: {verify}\n{more}"
        self.write(LOOP, f"---\n{head}\n---\n{body}\n")
        return self

    def cli(self, *args, stdin="", cwd=None, **env):
        return self.finish(self.spawn(*args, stdin=stdin, cwd=cwd, **env))

    def spawn(self, *args, stdin="", cwd=None, **env):
        if _may_fork({**self.env, **env}):
            self._started.append(warm.Command(list(map(str, args)), cwd or self.root, {**self.env, **env}, stdin))
        else:
            self.launch(*args, cwd=cwd, **env).stdin.write(stdin)
        return self._started[-1]

    def launch(self, *args, cwd=None, **env):
        """In a new interpreter, whose input stays open."""
        process = subprocess.Popen(
            ["loopboard", *map(str, args)],
            cwd=cwd or self.root,
            env={**self.env, **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self._started.append(process)
        return process

    def finish(self, process, seconds=120):
        out, err = process.communicate(timeout=seconds)
        assert "Traceback (most recent call last)" not in err or "loopboard/" not in err, err
        return Result(process.returncode, out, err)

    def run(self, worker, *flags, source=LOOP):
        return self.cli(*_run_arguments(worker, flags, source))

    def start(self, worker, *flags, source=LOOP):
        return self.spawn(*_run_arguments(worker, flags, source))

    def kill_during(self, worker, *flags, source=LOOP):
        """Start a run, and kill its runner once the worker or a check has written $OUT/pid."""
        process = self.start(worker, *flags, source=source)
        pid, run = self.pid(), self.status()["run-id"]
        process.kill()
        process.communicate()
        until(lambda: is_gone(pid), "the keeper to end the worker")
        (self.out / "pid").unlink()
        return run

    def said(self, name):
        path = self.out / name
        return until(lambda: path.exists() and path.read_text().strip(), f"the worker to write {name}")

    def pid(self, name="pid"):
        return int(self.said(name))

    def loops(self):
        return self.cli("status", "--json").json["loops"]

    def status(self):
        return self.loops()[0]

    def reaches(self, status):
        return until(lambda: next((loop for loop in self.loops() if loop["status"] == status), None), self.loops)

    def events(self, kind=None):
        lines = Path(self.status()["ledger"]).read_text().splitlines()
        return [event for event in map(json.loads, lines) if kind in (None, event["event"])]

    def log(self):
        return [json.loads(line) for line in self.read("loops/count/state/logs/raw.jsonl").splitlines()]

    def close(self):
        """End what this test started. A detached runner is known by the scratch folder in its environment."""
        for process in self._started:
            if process.poll() is None:
                process.kill()
                process.communicate()
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("OUT") == str(self.out):
                    process.kill()
