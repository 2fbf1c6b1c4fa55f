"""The same small project for each test runner that loopboard knows. The runners are real, under .tools/."""

import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace

from loopboard.core.engine.lifecycle.machine import MACHINE
from loopboard.core.engine.programs import checks
from loopboard.core.engine.programs.setup import ProgramSetup, Shared
from loopboard.core.model.contract import Check
from loopboard.core.model.secrets import Secrets
from loopboard.core.store.home import LoopHome
from support import conda, npm

_FROM_NPM = ("jest@30.5.2", "vitest@5.1.2", "@vitest/coverage-v8@5.1.2", "mocha@12.0.3", "turbo@2.11.18")
_FROM_PYPI = ("pytest==9.2.0", "pytest-cov==7.1.0", "coverage==7.18.1", "tox==4.71.1")
_FROM_CONDA = {
    "node": "nodejs=26",
    "bun": "bun=1.3.11",
    "deno": "deno=2.8.0",
    "go": "go-nocgo=1.26.3",
    "cargo": "rust=1.90.0",
    "cargo-nextest": "cargo-nextest=0.9.132",
}


@dataclass(frozen=True)
class Runner:
    """In the templates, NAME, FACTOR and WANTED are filled in."""

    command: str
    source: str
    function: str
    test_file: str
    head: str
    test: str
    skipped: str
    named: str  # how loopboard names that test
    files: dict = field(default_factory=dict)
    source_head: str = ""
    needs: tuple = ()

    def code(self, **factors):
        functions = (self.function.replace("NAME", name).replace("FACTOR", str(n)) for name, n in factors.items())
        return {self.source: self.source_head + "".join(functions)}

    def tests(self, name, wanted, *, skip=False):
        """A file with one test, which notes in $OUT/NAME that it ran."""
        text = self.head + (self.skipped if skip else self.test)
        return {self.test_file.replace("NAME", name): text.replace("NAME", name).replace("WANTED", str(wanted))}


_PYTHON = {"source": "app.py", "function": "def NAME(n):\n    return n * FACTOR\n", "test_file": "tests/test_NAME.py"}
_NOTE = "open(os.environ['OUT'] + '/NAME', 'a').write('x')"
_UNITTEST = _PYTHON | {
    "head": "import os, unittest, app\nclass Cases(unittest.TestCase):\n",
    "test": f"    def test_NAME(self):\n        {_NOTE}\n        self.assertEqual(app.NAME(2), WANTED)\n",
    "skipped": "    @unittest.skip('later')\n    def test_NAME(self): pass\n",
    "named": "tests/test_NAME.py::Cases::test_NAME",
}
_BODY = """('NAME', () => {
  require('fs').appendFileSync(process.env.OUT + '/NAME', 'x')
  require('assert').strictEqual(require('../app.js').NAME(2), WANTED)
})
"""


def _node(script, head="", needs=("node", "npm")):
    package = {"package.json": json.dumps({"scripts": {"test": script}})}
    function, file = "exports.NAME = n => n * FACTOR\n", "test/NAME.test.js"
    return Runner(
        "npm test",
        "app.js",
        function,
        file,
        head,
        f"it{_BODY}",
        f"it.skip{_BODY}",
        f"{file}::NAME",
        package,
        needs=needs,
    )


RUNNERS = {
    "pytest": Runner(
        "python -m pytest -q",
        **_PYTHON,
        head="import os, pytest, app\n",
        test=f"def test_NAME():\n    {_NOTE}\n    assert app.NAME(2) == WANTED\n",
        skipped="@pytest.mark.skip\ndef test_NAME(): pass\n",
        named="tests/test_NAME.py::test_NAME",
    ),
    "unittest": Runner(
        "make test", **_UNITTEST, files={"Makefile": "test:\n\tPYTHONPATH=. python -m unittest discover -s tests\n"}
    ),
    "node": _node("node --test", "const { it } = require('node:test')\n", needs=("node",)),
    "jest": _node("NODE_OPTIONS=--no-warnings jest"),
    "vitest": _node("vitest run --globals"),
    "mocha": _node("mocha"),
    "go": Runner(
        "go test ./...",
        "app.go",
        "func NAME(n int) int { return n * FACTOR }\n",
        "NAME_test.go",
        'package app\n\nimport (\n\t"os"\n\t"testing"\n)\n\n',
        'func Test_NAME(t *testing.T) {\n\tf, _ := os.OpenFile(os.Getenv("OUT")+"/NAME", '
        "os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)\n"
        '\tf.WriteString("x")\n\tif got := NAME(2); got != WANTED {\n\t\tt.Errorf("got %d, not WANTED", got)\n\t}\n}\n',
        "func Test_NAME(t *testing.T) { t.Skip(os.Args) }\n",
        "example.com/app::Test_NAME",
        {"go.mod": "module example.com/app\n\ngo 1.20\n"},
        "package app\n\n",
        ("go",),
    ),
    "cargo": Runner(
        "cargo test -q",
        "src/lib.rs",
        "pub fn NAME(n: i32) -> i32 { n * FACTOR }\n",
        "tests/NAME.rs",
        "",
        '#[test]\nfn NAME() {\n    let path = std::env::var("OUT").unwrap() + "/NAME";\n'
        '    std::fs::write(&path, std::fs::read_to_string(&path).unwrap_or_default() + "x").unwrap();\n'
        "    assert_eq!(app::NAME(2), WANTED);\n}\n",
        "#[test]\n#[ignore]\nfn NAME() {}\n",
        "NAME (tests/NAME.rs)::NAME",
        {"Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'},
        needs=("cargo",),
    ),
}
RUNNERS["nextest"] = replace(
    RUNNERS["cargo"], command="cargo nextest run", named="app NAME::NAME", needs=("cargo", "cargo-nextest")
)
RUNNERS["bun"] = replace(_node("bun test", "const { it } = require('bun:test')\n", ("bun",)), command="bun test")
RUNNERS["deno"] = Runner(
    "deno test -A",
    "app.js",
    "export const NAME = n => n * FACTOR\n",
    "test/NAME.test.js",
    "import assert from 'node:assert'\nimport * as app from '../app.js'\n",
    "Deno.test('NAME', () => {\n  Deno.writeTextFileSync(Deno.env.get('OUT') + '/NAME', 'x', { append: true })\n"
    "  assert.strictEqual(app.NAME(2), WANTED)\n})\n",
    "Deno.test.ignore('NAME', () => {})\n",
    "test/NAME.test.js::NAME",
    needs=("deno",),
)


def prepare(project, runner, *more):
    """`more` is what the test needs beyond its runner."""
    project.without_mutants().write(".gitignore", "node_modules\n__pycache__/\ntarget/\nCargo.lock\n")
    project.env["npm_config_update_notifier"] = "false"
    project.env |= {"DENO_NO_UPDATE_CHECK": "1", "DO_NOT_TRACK": "1", "TURBO_NO_UPDATE_NOTIFIER": "1"}
    write(project, runner.files)
    for name in (*runner.needs, *more):
        if name == "npm":
            (project.root / "node_modules").symlink_to(_node_modules())
        else:
            project.env["PATH"] = f"{_programs(name)}:{project.env['PATH']}"
        if name == "go":
            with npm.locked("go-cache") as cache:  # building the standard library anew takes most of a minute
                project.env |= {"GOCACHE": str(cache), "GOTOOLCHAIN": "local", "CGO_ENABLED": "0", "GOPROXY": "off"}
        if name == "cargo":
            project.env["PATH"] += f":{Path(shutil.which('cc') or '/usr/bin/cc').parent}"


def check(project, command, only=None, junit=()):
    """One run of a check in the project's folder, as a loop makes it."""
    folder = Path(tempfile.mkdtemp(dir=project.env["TMPDIR"]))
    scratch = SimpleNamespace(path=folder)
    where = (LoopHome(folder), project.root, project.env, "run", MACHINE.clock, scratch, Shared(), Secrets({}))
    setup = ProgramSetup(*where, MACHINE.start_program, nullcontext, print, junit=junit)
    return asyncio.run(checks.run_tests(setup, Check(command), "check", lambda: 300, only))


def write(project, files):
    for path, text in files.items():
        (project.root / path).parent.mkdir(parents=True, exist_ok=True)
        (project.root / path).write_text(text)


def worker(project, *changes):
    """A worker that writes the next of these sets of files in each tick. None deletes a file."""
    for number, files in enumerate(changes, 1):
        (folder := project.out / f"work-{number}").mkdir()
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text or "")
        (project.out / f"gone-{number}").write_text(" ".join(path for path, text in files.items() if text is None))
    tick = "$LOOPBOARD_TICK"
    return f'cat > $OUT/prompt-{tick}; cp -R $OUT/work-{tick}/. .; rm -f $(cat $OUT/gone-{tick}); echo "RESULT: PASS"'


def _node_modules():
    with npm.locked("-".join(_FROM_NPM).replace("@", "-").replace("/", "-")) as prefix:
        if not (prefix / "node_modules/.bin/mocha").exists():
            npm.install(prefix, *_FROM_NPM)
    return prefix / "node_modules"


def _programs(name):
    """The folder that holds it. Rust is large, so the machine's own is used if there is one."""
    if name == "pypi":
        with npm.locked("-".join(_FROM_PYPI).replace("==", "-")) as prefix:
            if not (prefix / "env/bin/tox").exists():
                uv = prefix.with_name("uv") / "bin/uv"
                subprocess.run([uv, "venv", "-q", "--clear", "-p", sys.executable, prefix / "env"], check=True)
                install = [uv, "pip", "install", "-q", "--compile-bytecode", "-p", prefix / "env", *_FROM_PYPI]
                subprocess.run(install, check=True)
        return prefix / "env/bin"
    if name == "cargo" and shutil.which("rustc"):
        folder = Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip(), "bin")
        if (folder / "cargo").exists():
            return folder
    return conda.program(name, _FROM_CONDA[name]).parent
