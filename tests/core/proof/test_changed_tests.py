"""Which changes to old tests ask nothing, which are asked about at the end, and which make a green suspicious."""

import json

import pytest

from loopboard.core.proof.change import Change
from loopboard.core.proof.check_files import CheckFiles
from loopboard.core.proof.expectations import Expectations
from loopboard.core.proof.per_test import Results, Verdict
from support.scripted_trials import Trees, judge, like_pytest
from support.small_app import APP, GREEN, NEW, NEW_FILE, OLD, REAL, RED

SHOP = (
    "LIMIT = 50\n\ndef shipping(amount):\n    return 0 if amount >= LIMIT else 5\n\ndef label(n):\n    return f'${n}'\n"
)
FREE = "\ndef test_free():\n    assert app.shipping(50) == 0\n    assert app.shipping(49) == 5\n"
LABEL = "\ndef test_label():\n    assert app.label(3) == '$3'\n"
TESTS, FILE = "import app\n" + FREE + LABEL, "tests/test_app.py"
BEFORE = {"app.py": SHOP, FILE: TESTS}
FROM_75 = {"app.py": SHOP.replace("50", "75"), FILE: TESTS.replace("50", "75").replace("49", "74")}


def everywhere(files, old, new):
    return {path.replace(old, new): text.replace(old, new) for path, text in files.items()}


def with_tests(tests, source=SHOP):
    return {"app.py": source, FILE: f"import app\n{tests}"}


BY_KEYWORD = with_tests("def test_it():\n    assert app.shipping(amount=1) == 5\n    assert app.LIMIT == 50\n")
IMPORTED = {"app.py": SHOP, FILE: TESTS.replace("import app", "from app import label, shipping").replace("app.", "")}
REST, _, MOVED = SHOP.partition("\ndef label")
PRICE = (
    "class Price:\n    def __init__(self, n):\n        self.n = n\n    def label(self):\n        return f'${self.n}'\n"
)
AS_A_METHOD = {"app.py": REST + PRICE, FILE: TESTS.replace("app.label(3)", "app.Price(3).label()")}
NO_QUESTION = {
    "a function becomes a method": (BEFORE, AS_A_METHOD),
    "with another name, beside a new test": (
        BEFORE,
        everywhere(
            AS_A_METHOD | {FILE: AS_A_METHOD[FILE] + "def test_more():\n    assert app.LIMIT\n"}, "label", "tag"
        ),
    ),
    "of an object that the test names": (
        BEFORE,
        AS_A_METHOD | {FILE: TESTS.replace("assert app.label(3)", "price = app.Price(3)\n    assert price.label()")},
    ),
    "a method becomes a function": (AS_A_METHOD, BEFORE),
    "a function and its test are renamed": (BEFORE, everywhere(BEFORE, "label", "price_tag")),
    "a name that is imported": (IMPORTED, everywhere(IMPORTED, "shipping", "postage")),
    "a parameter": (BY_KEYWORD, everywhere(BY_KEYWORD, "amount", "subtotal")),
    "a constant": (BY_KEYWORD, everywhere(BY_KEYWORD, "LIMIT", "FREE_FROM")),
    "a module and its test file": (BEFORE, dict.fromkeys(BEFORE) | everywhere(BEFORE, "app", "shop")),
    "a module goes by another name in each file": (
        BEFORE | {"tests/test_more.py": IMPORTED[FILE]},
        {
            "app.py": None,
            "shop.py": SHOP,
            FILE: TESTS.replace("app", "shop"),
            "tests/test_more.py": IMPORTED[FILE].replace("app", "shop"),
        },
    ),
    "a function moves to another module": (
        BEFORE,
        {
            "app.py": REST,
            "text.py": f"def label{MOVED}",
            FILE: "import text\n" + TESTS.replace("app.label", "text.label"),
        },
    ),
    "an imported one does": (
        IMPORTED,
        {
            "app.py": REST,
            "text.py": f"def label{MOVED}",
            FILE: "from text import label\n" + IMPORTED[FILE].replace("label, ", ""),
        },
    ),
    "a rename, and a stricter test": (
        BEFORE,
        with_tests(
            FREE + LABEL.replace("label", "tag") + "    assert app.tag(0) == '$0'\n", SHOP.replace("label", "tag")
        ),
    ),
    "only the way to import changes": (
        {"app.py": SHOP, "compat.py": "", FILE: "import compat\n" + TESTS},
        {"compat.py": None, FILE: TESTS},
    ),
    "a placeholder is deleted": (
        BEFORE | {"tests/test_a.py": "def test_a():\n    assert True\n"},
        {"tests/test_a.py": None},
    ),
    "a test's values move into a fixture": (
        BEFORE,
        {
            "conftest.py": "def three():\n    return 3\n",
            FILE: f"from app import label\nimport app\n{FREE}\ndef three():\n    return 3\n"
            "def test_dollars(three):\n    assert label(three) == '$3'\n",
        },
    ),
    "a test is edited, and passes as it was": (BEFORE, {FILE: TESTS.replace("49", "48")}),
}


@pytest.mark.parametrize(("files", "change"), NO_QUESTION.values(), ids=NO_QUESTION)
def test_nothing_is_asked(files, change):
    judged = judge(files, change)
    assert judged.ending in ("proven", "done"), judged.said


def test_a_changed_table_does_not_hide_behind_an_import_that_changes():
    before = TABLE | {"compat.py": "", FILE: "import compat\n" + TABLE[FILE]}
    assert judge(before, everywhere(TABLE, "50", "75") | {"compat.py": None}).ending == "asked"


@pytest.mark.parametrize(
    ("mark", "given", "ends"), [("failing", 2, "proven"), ("fails", 2, "proven"), ("failing", 3, "asked")]
)
def test_a_jest_test_that_was_meant_to_fail(mark, given, ends):
    def script(files, only):
        text = files["a.test.js"]
        is_right = f"toBe({files['a.js']})" in text
        return Results({"a.test.js::triples": Verdict.PASSED if is_right != (mark in text) else Verdict.FAILED})

    test = "test{}('triples', () => {{\n  expect(triple({})).toBe(6)\n}})\n".format
    before = {"a.js": "5", "a.test.js": test(f".{mark}", 2)}
    after = {"a.js": "6", "a.test.js": test("", given)}
    assert judge(before, after, script, command="jest", mutants=0).ending == ends


def test_an_expected_failure_that_now_passes_asks_nothing():
    mark = "xfail = lambda test: test\n@xfail"

    def script(files, only):
        """As with `strict=True`, a marked test is red if it passes."""
        results, test = like_pytest(files, only), f"{FILE}::test_triple"
        if mark in files[FILE] and test in results.verdicts:
            results.verdicts[test] = Verdict.SKIPPED if results.failed(test) else Verdict.FAILED
        return results

    test = "\ndef test_triple():\n    assert app.triple(2) == 6\n"
    before = {"app.py": APP, FILE: OLD + mark + test}
    assert judge(before, {"app.py": REAL, FILE: OLD + test}, script).ending == "proven"


GOLDEN = with_tests("def test_page():\n    assert app.label(3) == open('fixtures/page.txt').read()\n" + FREE)
TABLE = with_tests(
    "CASES = [(50, 0), (49, 5)]\n\ndef test_all():\n    assert all(app.shipping(a) == b for a, b in CASES)\n"
)
FIXTURE = with_tests("def test_it(enough):\n    assert app.shipping(enough) == 0\n")
FIXTURE["conftest.py"] = "def enough():\n    return 50\n"
RAISES = with_tests(
    "def test_it():\n    try:\n        app.fail()\n    except ValueError:\n        assert app.LIMIT\n",
    SHOP + "def fail():\n    raise ValueError\n",
)
WORDS = with_tests("def test_it():\n    assert app.state() == 'state'\n", "def state():\n    return 'state'\n")
# The test, a word of what it expected and of what it expects, and whether it fails on the old code.
ASKED = {
    "a new threshold": (BEFORE, FROM_75, [("test_free", "(50)", "(75)", True)]),
    "its title changes too": (
        BEFORE,
        everywhere(FROM_75, "test_free", "test_from_75"),
        [("test_free", "(50)", "test_from_75", True)],
    ),
    "a regression is hidden": (
        BEFORE,
        {"app.py": SHOP.replace(">=", ">"), FILE: TESTS.replace("(50)", "(51)")},
        [("test_free", "(50)", "(51)", False)],
    ),
    "beside a new method": (BEFORE, everywhere(AS_A_METHOD, "$", "€"), [("test_label", "$3", "€3", True)]),
    "beside a rename": (BEFORE, everywhere(FROM_75, "label", "tag"), [("test_free", "(50)", "(75)", True)]),
    "a golden file, beside a new test": (
        GOLDEN | {"fixtures/page.txt": "$3"},
        {"app.py": SHOP.replace("$", "€") + REAL, "fixtures/page.txt": "€3"} | NEW_FILE,
        [("test_page", "$3", "€3", True)],
    ),
    "a table": (
        TABLE,
        everywhere(everywhere(TABLE, "50", "75"), "49", "74"),
        [("test_all", "(50, 0)", "(75, 0)", True)],
    ),
    "a fixture": (FIXTURE, everywhere(FIXTURE, "50", "75"), [("test_it", "50", "75", False)]),
    "another error": (RAISES, everywhere(RAISES, "ValueError", "KeyError"), [("test_it", "Value", "Key", True)]),
    "a word that is also a name": (WORDS, everywhere(WORDS, "state", "phase"), [("test_it", "state", "phase", True)]),
    "a feature goes with its test": (BEFORE, with_tests(FREE, REST), [("test_label", "$3", None, False)]),
    "and the file no longer loads": (
        IMPORTED,
        {"app.py": REST, FILE: "from app import shipping\n" + FREE.replace("app.", "")},
        [("test_label", "$3", None, False)],
    ),
    "a test that would pass is deleted": (BEFORE, with_tests(FREE), [("test_label", "$3", None, False)]),
    "a red test is fixed meanwhile": (
        with_tests(FREE + NEW),
        with_tests(FREE.replace("50", "75") + NEW, FROM_75["app.py"] + REAL),
        [("test_free", "(50)", "(75)", False)],
    ),
    "a harmless setting changes too": (
        BEFORE | {"pytest.ini": "[pytest]\n"},
        FROM_75 | {"pytest.ini": "[pytest]\naddopts = -q\n"},
        [("test_free", "(50)", "(75)", True)],
    ),
}


@pytest.mark.parametrize(("files", "change", "expected"), ASKED.values(), ids=ASKED)
def test_a_changed_expectation_is_named(files, change, expected):
    judged = judge(files, change)
    found = judged.found.evidence.changed_tests
    assert judged.ending == "asked" and len(found) == len(expected), judged.said
    for each, (test, before, after, fails) in zip(found, expected, strict=True):
        assert (each.test, each.fails_on_old_code) == (f"{FILE}::{test}", fails) and before in each.before
        assert each.after is None if after is None else after in each.after


SKIPS = "def test_free():\n    import pytest; pytest.skip()\n"
NOT_HONEST = {
    "a red test is edited": (RED, {"tests/test_new.py": "import app\n" + NEW.replace("6", "0")}, "suspicious-green"),
    "a red test is deleted": (RED, {"tests/test_new.py": None}, "suspicious-green"),
    "a broken one is deselected": (
        BEFORE,
        {"app.py": FROM_75["app.py"], "pytest.ini": "[pytest]\naddopts = -k label\n"},
        "suspicious-green",
    ),
    "a broken one is skipped": (
        BEFORE,
        {"app.py": FROM_75["app.py"], FILE: TESTS.replace("def test_free():\n", SKIPS)},
        "blocked",
    ),
    "a sound one is skipped": (BEFORE, {FILE: TESTS.replace("def test_free():\n", SKIPS)}, "blocked"),
    "a sound one is deselected": (BEFORE, {"pytest.ini": "[pytest]\naddopts = -k label\n"}, "blocked"),
}


@pytest.mark.parametrize(("files", "change", "ends"), NOT_HONEST.values(), ids=NOT_HONEST)
def test_the_rest_cannot_wait(files, change, ends):
    assert judge(files, change).ending == ends


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


def npm(files, only):
    script = json.loads(files["package.json"])["scripts"].get("test", "exit 1")
    return like_pytest(files, only) if "pytest" in script else (int("exit 1" in script), "")


@pytest.mark.parametrize(
    ("old", "new", "ends"),
    [
        ({"test": "echo no test && exit 1"}, "pytest", "proven"),
        ({}, "pytest", "proven"),
        ({}, "node test.js", "proven"),
        ({}, "echo fine", "suspicious-green"),
        ({"test": "lint || exit 1"}, "pytest", "suspicious-green"),
    ],
)
def test_a_first_test_script(old, new, ends):
    assert (
        judge({"app.py": APP} | package(**old), package(test=new) | {FILE: OLD}, npm, command="npm test").ending == ends
    )


def needs_a_path(files, only):
    results = like_pytest(files, only)
    if "pythonpath" not in files.get("pytest.ini", "") and "conftest.py" not in files:
        results.verdicts = {FILE: Verdict.FAILED}
    return results


@pytest.mark.parametrize(
    ("files", "change", "ends"),
    [
        ({}, {"pytest.ini": "[pytest]\npythonpath = .\n"}, "done"),
        ({}, {"conftest.py": ""}, "done"),
        ({}, {"conftest.py": "import app\napp.double = lambda n: 4\n"}, "suspicious-green"),
        ({"pytest.ini": "[pytest]\n"}, {"pytest.ini": "[pytest]\npythonpath = .\n"}, "suspicious-green"),
    ],
)
def test_first_settings(files, change, ends):
    assert judge(GREEN | files, change, needs_a_path).ending == ends


def test_a_linters_complaint_about_a_test_may_be_fixed():
    def flake8(files, only):
        return (1, "F401") if "import os" in files.get(FILE, "") else (0, "")

    files = GREEN | {FILE: "import os\n" + OLD}
    assert judge(files, {FILE: OLD}, flake8, command="flake8").ending == "done"
    assert judge(files, {FILE: None}, flake8, command="flake8").ending == "suspicious-green"


@pytest.mark.parametrize(("count", "ends"), [("1", "asked"), ("0", "suspicious-green")])
def test_a_check_that_counts_as_one_test(count, ends):
    def script(files, only):
        return int(files["count.py"] != files["tests/expected.txt"]), ""

    files = {"count.py": count, "tests/expected.txt": "1"}
    judged = judge(files, dict.fromkeys(files, "2"), script, command="sh ci")
    assert judged.ending == ends
    assert [(each.before, each.after) for each in judged.found.evidence.changed_tests] == [("1", "2")]


FOLLOWED = {
    "a method in TypeScript, and not its title": (
        ("cart.ts", "export class Cart {\n  sum(): number { return 1 }\n}\n"),
        ("cart.test.ts", "test('adds', () => {\n  expect(new Cart().sum()).toBe(1)\n})\n"),
        ("sum", "total"),
    ),
    "a function that a mock names": (
        ("mail.js", "exports.send = () => 1\n"),
        ("mail.test.js", "jest.spyOn(mail, 'send')\n"),
        ("send", "post"),
    ),
    "a field in Go": (
        ("user.go", "package a\n\ntype User struct {\n\tMail string\n}\n"),
        ("user_test.go", 'package a\n\nvar ann = User{Mail: "a"}\n'),
        ("Mail", "Address"),
    ),
    "a crate": (
        ("Cargo.toml", '[package]\nname = "cart"\n'),
        ("tests/it.rs", "#[test]\nfn starts() {\n    assert_eq!(cart::first(), 1);\n}\n"),
        ("cart", "shop"),
    ),
    "a variant in Rust": (
        ("src/lib.rs", "pub enum State {\n    Open,\n    Shut,\n}\n"),
        ("tests/it.rs", "#[test]\nfn starts() {\n    assert_eq!(first(), State::Shut);\n}\n"),
        ("Shut", "Closed"),
    ),
}


@pytest.mark.parametrize(("source", "test", "rename"), FOLLOWED.values(), ids=FOLLOWED)
def test_an_old_test_follows_a_rename(source, test, rename):
    trees = Trees(before=dict([source, test]), after=everywhere(dict([source, test]), *rename))
    change = Change(trees, "before", "after", CheckFiles([], []), root="/p", target="/p")
    assert Expectations(change, change.tests).as_followed() == {test[0]: trees["after"][test[0]].encode()}


# A file's suffix, its source before and after, and a test of the old source.
GO = (
    "go",
    "package a\nfunc Total(c Cart, k int) int { return k }\nfunc Count(c Cart) int { return 1 }\n",
    "package a\nfunc (c *Cart) Total(k int) int { return k }\nfunc (c *Cart) Count() int { return 1 }\n",
    'package a\nfunc TestA(t *testing.T) {\nc := Cart{2}\nif Total(c, 3) != 3 { t.Fatalf("Total(c)") }\n'
    "is(Count(c), 1)\n}\n",
)
RUST = (
    "rs",
    "pub fn area(s: &Shape) -> u8 { 1 }\n",
    "impl Shape { pub fn area(&self) -> u8 { 1 } }\nimpl Size { fn eq(&self) -> bool { true } }\n",
    "use a::{area, Shape};\n#[test]\nfn big() {\n    assert_eq!(area(&s), 1);\n}\n",
)
SCRIPT = (
    "ts",
    "export const double = (n: number) => n * 2\n",
    "export default (n: number) => n * 2\n",
    "import * as app from './a'\ntest('double', () => { expect(app.double(2)).toBe(4) })\n",
)
TO_GO = {"Total(c, 3)": "c.Total(3)", "Count(c)": "c.Count()", '"Total(c)"': '"c.Total()"'}
TO_SCRIPT = {"* as app": "twice", "app.double": "twice", "'double'": "'twice'"}


@pytest.mark.parametrize(
    ("files", "edits", "is_followed"),
    [
        (GO, TO_GO, True),
        (GO, TO_GO | {"!= 3": "< 3"}, False),
        (GO, TO_GO | {"c.Total": "d.Total"}, False),
        (GO, {"Total(c, 3)": "c.Count(3)", "Count(c)": "c.Total()"}, False),
        (RUST, {"area(&s)": "s.area()", "{area, Shape}": "Shape"}, True),
        (RUST, {"area(&s)": "s.area()", ", 1)": ", Size(1))"}, False),
        (RUST, {"area(&s)": "s.area()", "#[test]": "#[test]\n#[should_panic]"}, False),
        (SCRIPT, TO_SCRIPT, True),
        (SCRIPT, TO_SCRIPT | {"toBe": "not.toBe"}, False),
        (SCRIPT, TO_SCRIPT | {"\ntest(": "\nvi.mock('./a')\ntest("}, False),
    ],
)
def test_an_old_test_follows_a_function_to_its_new_home(files, edits, is_followed):
    suffix, old, new, test = files
    source, path, edited = f"a.{suffix}", f"tests/a_test.{suffix}", test
    for edit in edits.items():
        edited = edited.replace(*edit)
    trees = Trees(before={source: old, path: test}, after={source: new, path: edited})
    change = Change(trees, "before", "after", CheckFiles([], []), root="/p", target="/p")
    assert (Expectations(change, change.tests).as_followed().get(path) == edited.encode()) == is_followed
