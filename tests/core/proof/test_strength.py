"""What probes and mutants say of a change's own tests. The trials are scripted."""

from itertools import count

import pytest

from loopboard.core.model import proof_report
from loopboard.core.model.proof import By, Proof, Untested
from loopboard.core.proof.per_test import Results, Verdict
from support.scripted_trials import judge, like_pytest
from support.small_app import APP, GREEN, REAL

MEDIAN = """\
def median(values):
    if not values:
        return None
    ordered = sorted(values)
    middle = len(ordered) // 2
    if len(ordered) % 2:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2
"""
PAGE = "def page(items, size):\n    return {'items': items[:size], 'pages': len(items) // size}\n"
USER = """\
class User:
    def __init__(self, name):
        self.name = name
def make(name):
    return User(name.title())
"""
SAVE = "DB = {}\ndef save(key, value):\n    DB[key] = value\n"
TIDY = "def tidy(text):\n    return text.strip().lower()\n"
GUARDED = """\
def price(count, each):
    if count < 0:
        raise ValueError("the count is negative")
    if each < 0:
        raise ValueError("the price is negative")
    if each > 1000:
        print("dear", each + 1)
    return count * each
"""
MEAN = "def mean(values):\n    if not values:\n        return None\n    return sum(values) / len(values)\n"
RETRY = """\
def retry(call, wait):
    try:
        return call()
    except OSError:
        wait *= 2
"""
STORE = """\
class Store:
    def __init__(self, path):
        self.path = path
        self.version = 3
        self.rows = []
        self.is_open = True
    def names(self):
        return ["root", *self.rows]
"""


def work(source, *lines):
    test = "import app\ndef test_it():\n" + "".join(f"    {line}\n" for line in lines)
    return {"app.py": APP + source, "tests/test_new.py": test}


def printed(source, call, claim):
    capture = "with contextlib.redirect_stdout(io.StringIO()) as out:"
    return work(source, "import contextlib, io", capture, f"    {call}", "out = out.getvalue()", f"assert {claim}")


REPORT = "def report(v):\n    print('Report')\n    print('=' * 6)\n    print(f'sum: {sum(v)}')\n"
EVENS = "def evens(v):\n    return [n for n in v if n % 2 == 3]\n"
WEAK = {
    "that it prints": printed(REPORT, "app.report([1, 2])", "out"),
    "how many lines it prints": printed(REPORT, "app.report([1, 2])", "len(out.splitlines()) == 3"),
    "not None": work(MEDIAN, "assert app.median([3, 1, 2]) is not None", "assert app.median([4, 1]) is not None"),
    "a type": work(TIDY, "assert isinstance(app.tidy(' A '), str)"),
    "truthy": work(TIDY, "assert app.tidy(' A ')"),
    "a length": work(TIDY, "assert len(app.tidy(' A ')) > 0"),
    "its keys": work(PAGE, "assert set(app.page([1, 2, 3], 2)) == {'items', 'pages'}"),
    "a class": work(USER, "assert isinstance(app.make('ann'), app.User)"),
    "no effect": work(SAVE, "assert app.save('a', 1) is None"),
    "a bound": work(GUARDED, "assert app.price(5, 2) > 0"),
    "itself": work(MEDIAN, "wanted = app.median([3, 1, 2])", "assert app.median([3, 1, 2]) == wanted"),
    "only the empty input": work(MEDIAN, "assert app.median([]) is None"),
    "only the early exit": work(MEAN, "assert app.mean([]) is None"),
    "only that it says yes": work(SAVE + "    return True\n", "assert app.save('a', 1) is True"),
    "bytes": work("def raw(text):\n    return text.encode()\n", "assert app.raw('a')"),
    "a date": work("from datetime import date\ndef day(n):\n    return date.fromordinal(n)\n", "assert app.day(9)"),
    "a counter": work(
        "import collections\ndef tally(v):\n    return collections.Counter(v)\n", "assert app.tally('a')"
    ),
    "its name first": work(TIDY, "assert hasattr(app, 'tidy'), 'hasattr(app)'", "assert app.tidy('A')"),
}
NEVER_RUN = {
    "its name": work(TIDY, "assert app.tidy"),
    "its source": work(TIDY, "assert 'lower()' in open('app.py').read()"),
    "a copy": work(TIDY, "app.tidy", "tidy = lambda text: text.strip().lower()", "assert tidy(' A ') == 'a'"),
    "an empty body": work("def refund(order):\n    pass\n", "assert app.refund is not None"),
    "a constant beside it": work("NAME = app = object\n" + TIDY, "assert app.NAME is object"),
}
FAIR = {
    "a number on one printed line": printed(REPORT, "app.report([1, 2])", "'3' in out"),
    "a result, with the output silenced": printed(
        "def f(n):\n    print(n)\n    return abs(n)\n", "n = app.f(-1)", "n == 1"
    ),
    "an effect, and not its message": work(
        SAVE + "    print('saved')\n", "app.save('a', 1)", "assert app.DB == {'a': 1}"
    ),
    "each item": work(EVENS.replace("3", "0"), "for n in app.evens([1, 2]):", "    assert n % 2 == 0"),
    "both branches": work(MEDIAN, "assert app.median([3, 1, 2]) == 2", "assert app.median([4, 1, 3, 2]) == 2.5"),
    "one branch": work(MEDIAN, "assert app.median([3, 1, 2]) == 2"),
    "a text": work(TIDY, "assert app.tidy('A') == 'a'"),
    "part of a text": work(TIDY, "assert 'ann' in app.tidy('Dear Ann')"),
    "one field": work(PAGE, "assert app.page([1, 2, 3, 4], 2)['pages'] == 2"),
    "an attribute": work(USER, "assert app.make('ann').name == 'Ann'"),
    "an effect": work(SAVE, "app.save('a', 1)", "assert app.DB == {'a': 1}"),
    "no guard": work(GUARDED, "assert app.price(5, 3) == 15"),
    "one line that it does not check": work(
        RETRY, "assert app.retry(int, 1) == 0", "app.retry(lambda: __import__('os').stat(''), 1)"
    ),
    "the result, and not each field": work(STORE, "assert app.Store('a').names() == ['root']"),
    "only what a check refuses": work(
        "def check(age):\n    if age < 0:\n        return None\n    return age\n", "assert app.check(-1) is None"
    ),
    "one of two functions": work(TIDY + MEDIAN, "assert app.tidy('A') == 'a'"),
    "a setting beside an untested function": work("LIMIT = 20\n" + TIDY, "assert app.LIMIT == 20"),
}


@pytest.mark.parametrize("change", WEAK.values(), ids=WEAK)
def test_a_weak_test_of_new_code_is_a_doubt(change):
    judged = judge(GREEN, change)
    assert judged.ending == "done" and judged.said.startswith("app.py:") and "weakly tested" in judged.said, judged


@pytest.mark.parametrize("change", NEVER_RUN.values(), ids=NEVER_RUN)
def test_a_test_that_never_runs_the_code_is_a_doubt(change):
    judged = judge(GREEN, change)
    assert judged.ending == "done" and "does nothing but throw" in judged.said, judged


@pytest.mark.parametrize("change", FAIR.values(), ids=FAIR)
def test_a_fair_test_proves_its_change_whatever_it_misses(change):
    judged = judge(GREEN, change)
    assert judged.ending == "proven" and judged.found.mutants.killed, judged


@pytest.mark.parametrize(
    ("lines", "is_a_doubt"),
    [
        (["for n in app.evens([1, 2]):", "    assert n % 2 == 0"], True),
        (["assert all(n % 2 == 0 for n in app.evens([1, 2]))"], True),
        (["found = app.evens([2])", "assert isinstance(found, list)", "for n in found:", "    assert n == 2"], True),
        (["for v in ([1], [2]):", "    for n in app.evens(v):", "        assert n % 2 == 0"], True),
        (["for v in ([1], [3]):", "    assert app.evens(v) == []"], False),
        (["for n in app.evens([1]):", "    assert False, n"], False),
        (["assert app.evens([1]) == []", "for n in app.evens([1]):", "    assert n"], False),
    ],
)
def test_a_loop_over_an_empty_result_is_a_doubt(lines, is_a_doubt):
    judged = judge(GREEN, work(EVENS, *lines))
    assert ("loops over an empty result" in judged.said) == is_a_doubt == (judged.ending == "done"), judged.said


def test_a_message_is_left_alone_beside_work_that_gets_no_mutant():
    source = "def clear(folder, rmtree):\n    rmtree(folder)\n    print('cleared')\n"
    assert judge(GREEN, printed(source, "app.clear('a', (gone := []).append)", "gone == ['a']")).ending == "proven"


def test_a_repair_may_be_what_empties_the_result():
    before = GREEN | {"app.py": APP + EVENS.replace("3", "1")}
    assert judge(before, work(EVENS, "for n in app.evens([1]):", "    assert n % 2 == 0")).ending == "proven"


def test_a_weak_test_of_a_repair_is_shown_and_denies_nothing():
    judged = judge(GREEN | {"app.py": APP + "def tidy(text):\n    text.lower()\n"}, WEAK["truthy"])
    assert judged.ending == "proven" and judged.found.mutants.survived


RUN = "def run(name, text):\n    name = name.lower()\n    raise ValueError(name)\n"
STUB = {"app.py": APP + "def tidy(text):\n    pass\n"}
ROUTED = RUN.replace("    raise", "    if name == 'tidy':\n        return tidy(text)\n    raise") + TIDY
HAS = "def has(text, word):\n    return word in text\n"
HAS_WHOLE = HAS.replace("in text", "in words(text)") + "def words(text):\n    return text.split()\n"
FIRST = "def first(items):\n    return items[0]\n"
PADDED = FIRST.replace("items[0]", "padded(items)[0]") + "def padded(items):\n    return items if items else [None]\n"


@pytest.mark.parametrize(
    ("before", "change", "ending"),
    [
        (STUB, WEAK["truthy"], "done"),
        (STUB, FAIR["a text"], "proven"),
        ({"app.py": APP + RUN}, work(ROUTED, "assert app.run('tidy', 'A')"), "done"),
        ({"app.py": APP + RUN}, work(ROUTED, "assert app.run('tidy', 'A') == 'a'"), "proven"),
        ({"app.py": APP + FIRST}, work(PADDED, "app.first([])"), "proven"),
        ({"app.py": APP + HAS}, work(HAS_WHOLE, "assert not app.has('ab', 'a'), 'True != False'"), "proven"),
    ],
    ids=["a stub, weak", "a stub, fair", "behind old code, weak", "behind old code, fair", "a crash", "a wrong answer"],
)
def test_a_new_function_whose_test_was_red_for_more_than_a_name(before, change, ending):
    judged = judge(GREEN | before, change)
    assert judged.ending == ending and ("weakly tested" in judged.said) == (ending == "done"), judged.said


@pytest.mark.parametrize(
    ("test", "path", "ends"),
    [
        ("app.py::app.triple", "app.py", "proven"),
        ("app (doc)::src/lib.rs - Maths::triple", "src/lib.rs", "proven"),
        ("app.py::app.double", "app.py", "done"),
    ],
)
def test_the_doctest_of_a_new_function_shows_it(test, path, ends):
    def script(files, only):
        results = Results({"tests/test_old.py::test_old": Verdict.PASSED})
        if "triple" in files[path]:
            results.add(test, Verdict.PASSED)
        return results

    assert judge({path: "double"}, {path: "double\ntriple"}, script, mutants=0).ending == ends


def test_untested_lines_are_named_and_get_no_mutant_nor_does_logging():
    evidence = judge(GREEN, FAIR["no guard"]).found.evidence
    assert evidence.untested == tuple(Untested("app.py", line, line) for line in (5, 7, 9))
    assert proof_report.rests_on(Proof(By.TESTS, evidence)).split("; ")[1:3] == [
        "it caught 2 of 2 deliberate faults",
        "3 changed lines are never run by it",
    ]


def mutated_lines(judged):
    whole = set(FAIR["both branches"]["app.py"].split("\n"))
    texts = (trial.files["app.py"].decode().split("\n") for trial in judged.asked if trial.name == "mutant")
    return [whole.difference(text).pop() for text in texts]


def test_each_line_gets_a_mutant_before_any_gets_a_second():
    lines = mutated_lines(judge(GREEN, FAIR["both branches"], mutants=7))
    assert len(lines) == 7 and len(set(lines[:5])) == 5 and "    return n * 2" not in lines


def test_mutants_can_be_turned_off():
    judged = judge(GREEN, FAIR["one branch"], mutants=0)
    assert judged.found.mutants is None and judged.found.untested and not mutated_lines(judged)


def test_no_mutant_starts_that_could_end_after_the_time_for_them():
    now = count(0, 4)  # so each trial takes four seconds, and as long passes before the next
    trials = [trial for trial in judge(GREEN, FAIR["both branches"], clock=lambda: next(now)).asked if trial.altered]
    assert [trial.name for trial in trials] == ["probe", "mutant", "mutant"][: len(trials)] and len(trials) > 1
    assert all(8 * number + 4 + trial.timeout <= 30 for number, trial in enumerate(trials))


def test_a_crash_counts_for_neither_side():
    source = "def last(items):\n    items[len(items) - 1].append(1)\n"
    mutants = judge(GREEN, work(source, "app.last(lists := [[]])", "assert lists == [[1]]")).found.mutants
    assert (mutants.killed, [each.change for each in mutants.survived]) == (1, ["1 to 2"])


@pytest.mark.parametrize(
    ("said", "is_caught"),
    [
        ("Error: Snapshot `card 1` mismatched", True),
        ("TestingLibraryElementError: Unable to find an element with the text: Ann", True),
        ("Error: connect ECONNREFUSED", False),
    ],
)
def test_an_assertion_may_fail_as_a_plain_error(said, is_caught):
    def script(files, only):
        results = like_pytest(files, only)
        if "__wrong__" in files["app.py"]:
            results.messages = dict.fromkeys(results.messages, said)
        return results

    assert judge(GREEN, FAIR["a text"], script).found.mutants.killed == is_caught


def test_where_tests_cannot_be_selected_there_are_no_mutants():
    found = judge(GREEN, WEAK["truthy"], lambda files, only: like_pytest(files, None)).found
    assert (found.mutants, found.untested, found.doubts) == (None, None, [])


def test_code_that_deletes_files_gets_no_mutant():
    source = "def clear(folder, rmtree):\n    if folder != '/':\n        rmtree(folder)\n"
    assert (
        judge(GREEN, work(source, "app.clear('a', (gone := []).append)", "assert gone == ['a']")).found.mutants is None
    )


@pytest.mark.parametrize(
    ("command", "ends"),
    [
        ('python -c "from app import triple"', "done"),
        ("cd . && uv run python -c 'import app; assert callable(app.triple)' && echo ok", "done"),
        ("""node -e 'if (typeof require("./app").triple !== "function") process.exit(1)'""", "done"),
        ("python smoke.py", "done"),
        ('python -c "from app import triple; assert triple(2) == 6"', "proven"),
        ('python -c "import app; assert app.triple.n == 3"', "proven"),
        ('python -c "from app import double"', "proven"),
        ("grep -q triple app.py", "proven"),
    ],
)
def test_a_check_that_only_imports_a_new_name_shows_nothing(command, ends):
    def script(files, only):
        return int("triple" not in files["app.py"]), ""

    before = {"app.py": APP, "smoke.py": "from app import triple\n"}
    assert judge(before, {"app.py": REAL}, script, command=command).ending == ends


@pytest.mark.parametrize("path, is_listed", [("benchmarks/speed.py", False), ("speed.py", True)])
def test_a_benchmark_that_no_test_runs_is_not_listed(path, is_listed):
    files = {**FAIR["a text"], path: "def timed(run):\n    return run()\n"}
    assert [each.path for each in judge(GREEN, files).found.evidence.untested] == ([path] if is_listed else [])
