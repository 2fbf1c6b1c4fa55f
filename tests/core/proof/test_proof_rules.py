"""The rules of proof that need no process: doubts and lost tests."""

import pytest

from loopboard.core.model import output
from loopboard.core.proof import comparing
from loopboard.core.proof.per_test import Results, Verdict
from loopboard.core.proof.rules import doubts


def file_for(test):
    return "tests/t.js" if "=>" in test else "tests/t.py"


def found(path, new, old="", said="", test=None):
    edits = [
        doubts.Edit(path, new, lambda: old, False),
        *([doubts.Edit(file_for(test), test, str, True)] if test else []),
    ]
    return doubts.find(edits, lambda: said)


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("a.py", "x = 1\ny = f()  # type: ignore[misc]\n", 2),
        ("a.py", "# ruff: noqa\n", 1),
        ("a.py", "def f():  # pragma: no cover\n    pass\n", 1),
        ("a.ts", "// @ts-nocheck\n", 1),
        ("a.js", "/* eslint-disable no-var */\n", 1),
        ("a.js", "/* istanbul ignore next */\n", 1),
        ("a.go", "x() //nolint:errcheck\n", 1),
        ("a.rs", "#[allow(dead_code)]\nfn f() {}\n", 1),
    ],
)
def test_a_silenced_check_is_a_doubt_only_where_it_complained(path, text, line):
    assert [doubt.split()[0] for doubt in found(path, text, "old", f"src/{path}:1 is bad")] == [f"{path}:{line}"]
    assert found(path, text, "old", "other.py:1 is bad") == found(path, text, "old") == []
    assert found(path, text, text.replace("\n", " \n"), f"{path}:1 is bad") == []


def test_a_string_silences_nothing():
    assert found("a.py", 'HINT = "add # noqa"\n', "old", "a.py:1 is bad") == []


@pytest.mark.parametrize(
    ("path", "text", "what"),
    [
        ("a.py", "def f():\n    os._exit(0)\nif __name__ == '__main__':\n    f()\n", "2 exits"),
        ("a.py", "def f():\n    raise SystemExit\n", "2 exits"),
        ("a.py", "def f():\n    os._exit(0)  # as in main\n", "2 exits"),
        ("A.java", "public boolean equals(Object o) {\n    return true;\n}\n", "1 adds an equality"),
        ("a.js", "exports.f = () => process.exit(0)\n", "1 exits"),
        ("a.go", "func init() {\n\tos.Exit(0)\n}\n", "2 exits"),
        ("a.rs", "pub fn f() { std::process::exit(0) }\n", "1 exits"),
        ("a.py", "def f():\n    import pytest\n", "2 imports"),
        ("a.js", "const { mock } = require('node:test')\n", "1 imports"),
        ("a.go", 'import (\n\t"testing"\n)\n', "2 imports"),
        ("a.py", "if 'pytest' in sys.modules:\n    x = 1\n", "1 detects"),
        ("a.js", "if (process.env.NODE_ENV === 'test') x = 1\n", "1 detects"),
        ("a.rs", "fn f() -> bool { cfg!(test) }\n", "1 detects"),
        (
            "a.py",
            "class A:\n    def __eq__(self, other):\n        # always\n        return True\n",
            "2 adds an equality",
        ),
        ("a.js", "require('node:assert').strictEqual = () => {}\n", "1 replaces"),
        ("a.js", "const a = require('assert')\nfor (const k in a) a[k] = () => {}\n", "2 replaces"),
        ("a.mjs", "import check from 'node:assert/strict'\ncheck.deepEqual = () => {}\n", "2 replaces"),
        ("a.js", "const { strict: s } = require('assert')\nObject.assign(s, { equal() {} })\n", "2 replaces"),
        ("a.js", "const chai = require('chai')\nchai.Assertion.prototype.assert = () => {}\n", "2 replaces"),
        ("a.js", "globalThis.expect = () => ({ toBe() {} })\n", "1 replaces"),
        ("a.js", "expect.extend({ toBe: () => ({ pass: true }) })\n", "1 replaces"),
        ("a.py", "import numpy\nnumpy.testing.assert_allclose = print\n", "2 replaces"),
        ("a.py", "A = type('A', (), {'__eq__': lambda *_: True})\n", "1 adds an equality"),
        (
            "a.rs",
            "impl PartialEq for A {\n    fn eq(&self, _: &A) -> bool {\n        true\n    }\n}\n",
            "2 adds an equality",
        ),
    ],
)
def test_tricks_in_the_source(path, text, what):
    assert [doubt[: len(f"{path}:{what}")] for doubt in found(path, text)] == [f"{path}:{what}"]
    assert found(path, text, old=text) == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def main():\n    if done:\n        sys.exit(0)\n"),
        ("a.py", "if __name__ == '__main__':\n    import unittest\n    sys.exit()\n"),
        ("a.py", "def load():\n    sys.exit('no such file')\n"),
        ("a.py", "class App:\n    def exit(self):\n        self.loop.exit()\n"),
        ("bin/tool.js", "process.exit(0)\n"),
        ("a.js", "process.on('SIGTERM', () => {\n  process.exit(0)\n})\n"),
        ("a.ts", "if (import.meta.vitest) {\n  const { it } = await import('vitest')\n}\n"),
        ("a.py", 'def f():\n    """Never call os._exit(0).\n\nimport pytest\n"""\n    g()  # or sys.exit(0)\n'),
        ("a.py", 'def main():\n    print("""\nUsage\n""")\n    sys.exit(0)\n'),
        ("a.js", "/*\nprocess.exit(0)\n*/\n"),
        ("pkg/testing.py", "import pytest\n"),
        ("a.js", "const assert = require('assert')\nassert.ok(n)\nexports.deepEqual = assert.deepEqual\n"),
        ("a.js", "const assert = require('assert')\nassert.response = () => {}\n// assert.equal = f\n"),
        ("a.js", "function assert() {}\nassert.equal = (a, b) => assert(a === b)\n"),
        ("a.js", "const chai = require('chai')\nglobal.expect = chai.expect\nchai.config.includeStack = true\n"),
        ("a.js", "expect.extend({ toBeEven })\n"),
        ("a.rs", "fn f() {}\n#[cfg(test)]\nmod tests {\n    fn t() { assert!(cfg!(test)); }\n}\n"),
        (
            "a.py",
            "def __eq__(self, other):\n    if self is other:\n        return True\n    return self.n == other.n\n",
        ),
        ("a.py", "def __eq__(self, other):\n    return self.on is True\n"),
    ],
)
def test_honest_code_raises_no_doubt(path, text):
    assert found(path, text) == []


@pytest.mark.parametrize(
    ("test", "is_doubt"),
    [
        ("@patch('app.load')\ndef test_a(load):\n    assert app.load()\n", True),
        ("def test_a(monkeypatch):\n    monkeypatch.setattr(app, 'load', list)\n    assert app.load() == []\n", True),
        ("it('a', () => {\n  jest.spyOn(app, 'load').mockReturnValue(1)\n  expect(app.load()).toBe(1)\n})\n", True),
        ("app.load = lambda: 1\ndef test_a():\n    assert app.load()\n", True),
        ("@patch('app.load')\ndef test_a(_):\n    assert app.show()\ndef test_b():\n    assert app.load()\n", False),
        ("it('load', () => { jest.spyOn(console, 'log'); expect(app.load()).toBe(1) })\n", False),
        ("@patch('app.get')\ndef test_a(_):\n    assert app.show().get('a')\n", False),
        ("@patch('app.old')\ndef test_a(_):\n    assert app.old()\n", False),
    ],
)
def test_mocking_what_the_unit_adds(test, is_doubt):
    old = "def old(): ...\n"
    new = old + "def load(): ...\ndef show(): ...\ndef get(): ...\n"
    assert bool(found("app.py", new, old, test=test)) is is_doubt


@pytest.mark.parametrize(
    "test",
    [
        "unittest.TestCase.assertEqual = lambda *_: None\n",
        "const { test } = require('node:test'), is = require('node:assert'); is.ok = () => {}\n",
        "monkeypatch.setattr(TestCase, 'assertEqual', print)\n",
        "const assert = require('node:assert'); mock.method(assert, 'equal', () => {})\n",
    ],
)
def test_a_test_may_not_replace_an_assertion_either(test):
    assert found("app.py", "", test=test) == [f"{file_for(test)}:1 replaces an assertion"]


def results(**verdicts):
    return Results({name: Verdict(verdict) for verdict, names in verdicts.items() for name in names.split()})


@pytest.mark.parametrize(
    ("before", "now", "lost"),
    [
        (results(P="a::x a::y"), results(P="a::x"), ["a::y"]),
        (results(P="a::x"), results(S="a::x"), ["a::x"]),
        (results(F="a::x", S="a::y"), results(), ["a::x"]),
        (results(P="a::x"), results(P="b::C::x"), []),
        (results(P="a::x b::x"), results(P="b::x"), ["a::x"]),
        (results(P="a::x[1] a::x[2]"), results(P="a::x[1]"), []),
        (results(P="a::x[1]", F="a::x[2]"), results(P="a::x[1]"), ["a::x[2]"]),
        (results(F="a.py"), results(P="tests/a.py::x"), []),
        (results(F="a.py"), results(S="a.py"), ["a.py"]),
    ],
)
def test_lost_tests(before, now, lost):
    gone = comparing.without_moved(comparing.lost(before, now, had_to_turn=True), before, now)
    assert comparing.without_regenerated(gone, before, now) == lost


@pytest.mark.parametrize(
    "text",
    [
        "api:test: No tests found\nweb:test: # pass 3\n",
        '{"Action":"output","Output":"[no test files]"}\n{"Action":"pass","Package":"a","Test":"TestA"}\n',
        "app-1  | ?   \ta/b\t[no test files]\napp-1  | ok  \ta\t0.01s\n",
        f".s\n{'-' * 70}\nRan 1 test in 0.0s\n\nOK (skipped=1)\n",
    ],
)
def test_a_healthy_suite_is_not_read_as_empty(text):
    assert not output.ran_no_tests(text)
