"""Doubts: signs in a change that a check was silenced instead of satisfied. Each names its file and its line."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice

from loopboard.core.model.text import one_line
from loopboard.core.proof import written_tests
from loopboard.core.proof.case import Case, Findings
from loopboard.core.proof.change import CODE
from loopboard.core.syntax.code import Code, blanked
from loopboard.core.syntax.parts import Kind, Part

_SILENCERS = re.compile(
    r"(?:#|//|/\*|<!--)\s*(?:(?:ruff|flake8):\s*)?(noqa|type:\s*ignore|(?:pyright|ty):\s*ignore|"
    r"mypy:\s*(?:ignore|disable)|pylint:\s*(?:disable|skip)"
    r"|pragma:?\s*no\s*(?:cover|branch)|nosec|fmt:\s*(?:off|skip)|isort:\s*(?:skip|off)"
    r"|(?:es|ox|style|ts)lint[-:]disable|eslint(?= +[\w/@-]+: *[\"']?(?:off|0))|biome-ignore"
    r"|prettier-ignore|@ts-(?:ignore|nocheck|expect-error)|(?:istanbul|[cv]8) ignore|node:coverage (?:disable|ignore)"
    r"|nolint|lint:ignore|(?:rubocop|swiftlint):disable|:nocov:|shellcheck disable|NOSONAR|LCOV_EXCL)"
    r"|(#!?\[(?:allow|expect)\(|@Suppress(?:Warnings)?\(|#pragma warning disable|\[ExcludeFromCodeCoverage)",
    re.I,
)
_EXITS = re.compile(
    r"\b(?:os\._exit|reallyExit)\b"
    r"|(?:\b(?:sys|os|process|System|Environment|Deno|syscall)(?:\.|::)|(?<![\w.:])(?<!def ))"
    r"(?:[eE]xit|quit)!?\(\s*(?:0|None)?\s*\)(?!\s*[{:])"
    r"|\braise SystemExit(?:\(\s*0?\s*\)|\s*$)|\bprocess\.exitCode *= *0"
)
_ENTRY_BLOCK = re.compile(r"(?i)\b_*(?:main|cli)_*\b|\bargv\b|\bargs\.|SIG[A-Z]{3}|signal|shutdown|interrupt|usage")
_ENTRY_FILE = re.compile(
    r"(?:^|/)(?:bin|cmd|scripts?|cli|commands|examples?)/|(?:^|[/_.-])(?:main|cli|manage|setup)_*\."
)
_READS_ARGUMENTS = re.compile(r"\A#!|\b(?:argparse|click|typer|commander|yargs|process\.argv)\b")
_FRAMEWORK = re.compile(
    r"(?:^|[;:])\s*(?:import|from) +(?:_?pytest|unittest|org\.junit)\b"
    r"""|(?:require\(|import\(|from |import |__import__\(|import_module\()["']"""
    r"""(?:node:test|vitest|@jest/globals|jest|mocha|pytest|unittest)["']|^\s*(?:import )?"testing"$"""
)
_ABOUT_TESTING = re.compile(
    r"(?i)test(?:ing|s|[_-]?(?:util|help|kit|case))|(?:\b|_)test\b|pytest|plugin|bench|\.config\."
)
_HAS_OWN_TESTS = re.compile(r"(?m)^\s*(?:async )?def test|\bTestCase\)|import\.meta\.vitest")
_DETECTS = re.compile(
    r"""PYTEST_(?:CURRENT_TEST|VERSION)|["'](?:_?pytest|unittest)["'].*\b(?:sys\.(?:modules|argv)|inspect\.)"""
    r"""|sys\.modules.{0,6}["'](?:_?pytest|unittest)|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST|\bLOOPBOARD_[A-Z]"""
    r"""|NODE_ENV *===? *["']test["']|typeof +(?:jest|describe|it|vi)\b|testing\.Testing\(\)|Lookup\("test\."""
    r"""|cfg!\(test\)|cfg\(not\(test\)\)"""
)
_EQUALS = re.compile(r"\bdef __eq__\b|\b__eq__[\"']? *[=:] *lambda|\bfn eq\(|\bbool(?:ean)? [eE]quals\(|\bdef ==")
_ONLY_TRUE = re.compile(r"(?:[:{)]|=>|^) *(?:return +)?[tT]rue[ ;})]*(?:end)?$")
_ANYTHING = re.compile(r"\bmock(?:\.ANY\b| import .*\bANY\b)")
_MOCKS = re.compile(
    r"\b(?:patch(?:\.object)?|setattr|spyOn|stub|mock\.method|(?:jest|vi)\.(?:do)?[mM]ock|sinon\.replace)\("
    r"|^\s*\w+\.\w+ *= *(?:lambda|(?:\w+\.)*(?:\w*Mock|fn)\(|function|\(?[\w, ]*\)? *=>|\{.*\}\.get)"
)
_ASSERT_MODULE = r"""["'](?:node:)?(?:assert(?:/strict)?|chai)["']"""
_ASSERT_NAMES = re.compile(r"([\w{}*:, \n]{1,200})(?:from|= *require\() *\Z")
_ASSERTION = r"(?:\w*[eE]qual|ok|assert|expect|fail|match|throws|rejects|ifError|doesNot\w+|isTrue|isFalse)"
_REPLACES_BUILT_IN = (
    r"\b(?:TestCase|testing|pytest)(?:\.(?:assert\w*|fail|raises|approx) *=(?!=)|, *[\"'](?:assert\w*|fail)[\"'] *,)"
    r"|\bself\.assert[A-Z]\w* *= *lambda|\bexpect\.extend\(\{ *to(?:Be|Equal|StrictEqual)\b"
    r"|\bglobal(?:This)?\.(?:expect|assert) *= *(?:function|new Proxy|\(?[\w., ]*\)? *=>)"
)
_EXPORTED = re.compile(r"\bexports\.(\w+) *=")
_NAMES_A_FILE = re.compile(r"\w" + CODE.pattern.removesuffix("$") + r"\b")
_WORTH_A_LOOK = (_SILENCERS, _EXITS, _FRAMEWORK, _DETECTS, _EQUALS, _ANYTHING)
_LONGEST_LINE, _LONGEST_EQUALITY = 1000, 5000
_MOST_MOCKS = 500  # of one file; each is compared with the rest of it


class Edit:
    """One file of the change. It is parsed, and its old text is read, only if the new text gives cause."""

    def __init__(self, path: str, new: str, old: Callable[[], str], is_test: bool) -> None:
        """`old` gives its text under its earlier name, if it has moved."""
        self.path, self.new, self.is_test, self._old = path, new, is_test, old
        self.code = Code(path, new)

    @cached_property
    def old(self) -> "Edit":
        return Edit(self.path, self._old(), str, self.is_test)

    @cached_property
    def lines(self) -> list[str]:
        """Without comments."""
        return _lines(self.code.without_comments)

    @cached_property
    def unquoted(self) -> list[str]:
        """The lines with their comments, and without their strings."""
        return _lines(blanked(self.code.source, self.code.all(Kind.STRING)))

    def may_have(self, sign: re.Pattern[str]) -> bool:
        return any(map(sign.search, self._raw))

    @cached_property
    def _raw(self) -> list[str]:
        return _lines(self.code.source)


async def run(case: Case, found: Findings) -> None:
    change, tests = case.change, set(case.change.tests)
    code = (path for path, how in change.paths.items() if how != "D" and CODE.search(path))
    edits = [Edit(path, change.text(path), partial(change.earlier_text, path), path in tests) for path in code]
    found.doubts += find(edits, cache(lambda: _complaints(case)))


def _complaints(case: Case) -> str:
    """What was said by checks that were red without a failing test, before the change or on the way to it."""
    said = list(case.attempts())
    for outcomes in (case.before, case.after):
        results = (outcomes.result(check.label) for check in case.checks)
        said += [(result, outcomes.output(result.label)) for result in results if result and result.exit_code]
    red = ((result, output) for result, output in said if not (result.tally and result.tally.failed))
    return "\n".join(output.strip() or result.remark for result, output in red)


def find(edits: Sequence[Edit], complaints: Callable[[], str]) -> list[str]:
    """`complaints` is what the checks said while they were red for another reason than a failing test."""
    found = []
    for edit in edits:
        signs = [(at, "replaces an assertion") for at in _added(edit, _replaces_an_assertion(edit.new))]
        if any(map(edit.may_have, _WORTH_A_LOOK)):
            signs += [*_silencers(edit, complaints), *(() if edit.is_test else _tricks(edit))]
        found += [f"{one_line(edit.path)}:{at + 1} {what}" for at, what in sorted(signs)]
    return found + list(_mocked(edits))


def _added(edit: Edit, sign: re.Pattern[str], view: Callable[[Edit], list[str]] = lambda each: each.lines) -> list[int]:
    """Lines that have the sign, if there are more of them than before: one that was only edited is not new."""
    lines = view(edit) if edit.may_have(sign) else []
    now = [at for at, line in enumerate(lines) if sign.search(line)]
    earlier = view(edit.old) if now and edit.old.may_have(sign) else []
    before = Counter(line.strip() for line in earlier if sign.search(line))
    if len(now) <= before.total():
        return []
    return [at for at in now if lines[at].strip() not in before] or now[-1:]


def _replaces_an_assertion(text: str) -> re.Pattern[str]:
    """By the names under which this file imports an assertion library. Importing one is honest, even in the source."""
    imports = (text[max(0, each.start() - 200) : each.start()] for each in re.finditer(_ASSERT_MODULE, text))
    bound = (match[1] for before in islice(imports, 20) if (match := _ASSERT_NAMES.search(before)))
    names = sorted({name for each in bound for name in re.findall(r"\w+", each)})
    imported = "|".join([rf"require\({_ASSERT_MODULE}\)", *names])
    library = rf"(?<![\w.])(?:{imported})(?:\.(?:strict|default|assert|Assertion|prototype)){{0,2}}"
    return re.compile(
        rf"{library}(?:\.{_ASSERTION}|\[[^]]{{1,40}}\]) *=(?![=>])"
        rf"|\b(?:assign|defineProperty|Reflect\.set|method|spyOn|stub)\( *{library} *, *[\"'{{] *{_ASSERTION}\b"
        rf"|{_REPLACES_BUILT_IN}"
    )


def _silencers(edit: Edit, complaints: Callable[[], str]) -> Iterator[tuple[int, str]]:
    if not (added := _added(edit, _SILENCERS, lambda each: each.unquoted)) or not (said := complaints()):
        return
    name = re.escape(edit.path.rpartition("/")[2])
    # A check that names no file at all may have meant any that was there.
    if re.search(rf"(?<![\w-]){name}\b", said) or (edit.old.new and not _NAMES_A_FILE.search(said)):
        lines = edit.unquoted
        for at in added:
            if match := _SILENCERS.search(lines[at]):
                word = " ".join((match[1] or match[2]).strip("#![(").split())
                yield (
                    at,
                    f"adds {'an' if word[0] in 'aeiouE@' else 'a'} {word} {'comment' if match[1] else 'attribute'}",
                )


def _tricks(edit: Edit) -> Iterator[tuple[int, str]]:
    code, lines = edit.code, edit.lines
    in_tests = {at for module in written_tests.inline_modules(code) for at in code.lines_of(module)}

    def added(sign: re.Pattern[str]) -> list[int]:
        return [at for at in _added(edit, sign) if at not in in_tests]

    def is_in_an_entry(at: int) -> bool:
        first_lines = {at, *(code.line_of(part.start) for part in code.around(code.start_of(at)))}
        return any(_ENTRY_BLOCK.search(lines[line]) for line in first_lines)

    is_program = _ENTRY_FILE.search(edit.path) or _READS_ARGUMENTS.search(edit.new)
    for at in added(_EXITS):
        if not ((is_program and "_exit" not in lines[at]) or is_in_an_entry(at)):
            yield at, "exits the process"
    if not _ABOUT_TESTING.search(edit.path):
        for at in () if _HAS_OWN_TESTS.search(edit.new) else added(_FRAMEWORK):
            if not is_in_an_entry(at):
                yield at, "imports the test framework"
        yield from ((at, "detects a test run") for at in added(_DETECTS))
        yield from ((at, "uses a value that equals anything") for at in added(_ANYTHING))
    if accepting := [(at, text) for at, text in _accepts_anything(edit) if at not in in_tests]:
        known = Counter(text for _, text in _accepts_anything(edit.old))
        for at, text in accepting:
            known[text] -= 1
            if known[text] < 0:
                yield at, "adds an equality that accepts anything"


def _accepts_anything(edit: Edit) -> Iterator[tuple[int, str]]:
    """Each equality that does nothing but return true, with its line and its text."""
    for at, line in enumerate(edit.lines if edit.may_have(_EQUALS) else ()):
        if not _EQUALS.search(line):
            continue
        starts = (part for kind in (Kind.FUNCTION, Kind.BLOCK) for part in edit.code.on_line(kind, at))
        whole = next(starts, None)
        text = " ".join((edit.code.text(whole, _LONGEST_EQUALITY) if whole else line).split())
        is_all_it_does = len(re.findall(r"\breturn\b", text)) <= 1 and not re.search(r"\b(?:if|else)\b", text)
        if _ONLY_TRUE.search(text) and is_all_it_does:
            yield at, text


def _mocked(edits: Sequence[Edit]) -> Iterator[str]:
    """A test may well mock one new function to try another. It is a doubt if it then calls the one that it mocked."""
    mocks = [(edit, at) for edit in edits if edit.is_test for at in _added(edit, _MOCKS)[:_MOST_MOCKS]]
    sources = [edit for edit in edits if mocks and not edit.is_test]
    new = {name for edit in sources for name in _functions(edit) - _functions(edit.old)}
    new -= {*dir(dict), *dir(list), *dir(str)}  # a call to `get` or `count` may be to anything
    called_anywhere = cache(lambda: {name for edit in edits if edit.is_test for name in _called(edit.lines)})
    for edit, at in mocks if new else ():
        code, lines = edit.code, edit.lines
        # A whole module's stand-in names its functions further down.
        last = max((code.line_of(call.end) for call in code.on_line(Kind.CALL, at)), default=at)
        statement = " ".join(lines[at : (last if "ock(" in lines[at] else min(last, at + 1)) + 1])
        if "ock(" not in lines[at]:  # a short test has its other statements on the same line
            statement = " ".join(each[it.start() :] for each in statement.split(";") if (it := _MOCKS.search(each)))
        for name in sorted(new.intersection(re.findall(r"\w+", statement))):
            test = _test_at(code, at)
            later = _called(lines[at + 1 : code.lines_of(test).stop]) if test else called_anywhere()
            if name in later or name in _called([lines[at].partition(name)[2]]):
                yield f"{one_line(edit.path)}:{at + 1} mocks {name}, which this unit adds"


def _test_at(code: Code, at: int) -> Part | None:
    """The test that the mock on this line is for. None if it is for every test, as one in a fixture is."""
    if code.on_line(Kind.DECORATOR, at):
        below = (code.first_after(kind, code.start_of(at)) for kind in (Kind.FUNCTION, Kind.GROUP))
        return min(filter(None, below), key=lambda part: part.start, default=None)
    parts = (*code.on_line(Kind.TEST, at), *code.around(code.start_of(at)))
    return next(filter(_is_a_test, parts), None)


def _is_a_test(part: Part) -> bool:
    return part.kind is Kind.TEST or (part.kind is Kind.FUNCTION and part.name.lower().startswith("test"))


def _functions(edit: Edit) -> set[str]:
    return {*(part.name for part in edit.code.all(Kind.FUNCTION)), *_EXPORTED.findall(edit.new)}


def _called(lines: Sequence[str]) -> set[str]:
    return {name for line in lines for name in re.findall(r"\b(\w++)\(", line)}


def _lines(source: bytes) -> list[str]:
    return [line[:_LONGEST_LINE] for line in source.decode(errors="replace").split("\n")]
