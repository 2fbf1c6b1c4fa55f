"""Tests as they are written, found by the names that their runner gives them."""

import re
from collections.abc import Callable, Collection
from functools import cached_property

from loopboard.core.proof.per_test import title_of, without_parameters
from loopboard.core.syntax.assertions import Assertions, asks_only_for_a_name
from loopboard.core.syntax.code import Code, blanked
from loopboard.core.syntax.parts import Kind, Part, Span

_ONLY_IN_TESTS = re.compile(r"#\[cfg\((?:all\()?test\b")
_CONSTANTS = re.compile(r"""require\(["'](?:node:)?assert[\w/]*["']\)|"[^"\n{$]*"|'[^'\n{$]*'""")
_SAYS_NOTHING = re.compile(
    r"assert(?:True|Equals?|_eq)?|expect|ok|(?:strict|deep|deepStrict)?[eE]qual|to(?:Be|Equal|BeTruthy)?|be"
    r"|[tT]rue|pass|self|t|testing|T|Log|async"
)
_MOST_NAMESAKES = 200
_LONGEST_BODY = 2**16


class WrittenTests:
    def __init__(self, code: Code, is_product: Callable[[str], bool] = lambda name: False) -> None:
        self.code, self._assertions = code, Assertions(code, is_product)
        self._found: dict[str, Part | None] = {}

    def find(self, test: str) -> Part | None:
        """None for a test whose name is made as it runs."""
        if test not in self._found:
            self._found[test] = self._find(test)
        return self._found[test]

    def namesakes(self, test: str) -> list[Part]:
        """All that have its title, in whichever group."""
        return self.code.named(test.rpartition("::")[2]) or self.code.named(title_of(test))

    @cached_property
    def groups(self) -> set[str]:
        return {group.name for group in self.code.all(Kind.GROUP)}

    def place(self, test: str) -> int | None:
        """Its first line, after any decorator."""
        return self.code.line_of(part.start) if (part := self.find(test)) else None

    def text(self, test: str) -> list[str]:
        """Its lines, with its decorators."""
        if not (part := self.find(test)):
            return []
        start, end = self.code.with_decorators(part)
        return _lines(self.code.source[start:end].decode(errors="replace"))

    def body(self, test: str) -> list[str]:
        """What it does, without its name or its comments."""
        text = self.code.text(part.body, _LONGEST_BODY).strip() if (part := self.find(test)) else ""
        if text.startswith("{"):
            text = text[1:].removesuffix("}")
        return [line for line in _lines(text) if re.search(r"\w", line)]

    def assertions(self, test: str) -> list[str]:
        return self._assertions.of(part) if (part := self.find(test)) else []

    def asserts_nothing(self, test: str) -> bool:
        """False for a test that cannot be found, or of which the parser may have missed a part."""
        if (part := self.find(test)) is None or self.assertions(test):
            return False
        error = self.code.first_after(Kind.ERROR, part.start)
        return error is None or bool(self.code.text(Span(part.end, max(part.end, error.start)), 1000).strip())

    def is_placeholder(self, test: str) -> bool:
        """Does it use nothing but constants, as `assert 1 + 1 == 2` does? No change to the code can then fail it."""
        if (part := self.find(test)) is None or not part.body.end:
            return False
        text = "\n".join([self.code.text(part.parameters, _LONGEST_BODY), *self.body(test)])
        return all(map(_SAYS_NOTHING.fullmatch, re.findall(r"[^\W\d]\w*", _CONSTANTS.sub("", text))))

    def asks_only_for_a_name(self, test: str) -> bool:
        """Any stub passes such a test."""
        return bool(found := self.assertions(test)) and all(map(asks_only_for_a_name, found))

    def only_gains(self, earlier: "WrittenTests", new_tests: Collection[str]) -> bool:
        """Is this the earlier file, with nothing added but these tests, their groups, imports and comments?"""
        code = self.code
        parts = filter(None, map(self.find, {without_parameters(test) for test in new_tests}))
        theirs = [code.with_decorators(part) for part in parts]
        without_tests = blanked(code.source, theirs).split(b"\n")
        what_counts = blanked(code.without_comments, [*theirs, *self._scaffolding]).split(b"\n")
        old = [line for line in reversed(earlier.code.source.split(b"\n")) if line.strip()]
        for line, counted in zip(without_tests, what_counts, strict=True):
            if old and old[-1] == line:
                old.pop()
            elif counted.strip(b" \t;"):
                return False
        return not old

    @cached_property
    def _scaffolding(self) -> list[Span]:
        """The imports outside any function, and the first and last words of each group."""
        code, found = self.code, []
        for part in code.all(Kind.IMPORT):
            if all(each.kind is Kind.GROUP for each in code.around(part.start)):
                found.append(Span(part.start, part.end))
        for group in code.all(Kind.GROUP):
            brace = int(code.source.startswith(b"{", group.body.start))
            found += [Span(group.start, group.body.start + brace), Span(group.body.end - brace, group.end)]
        return found

    def _find(self, test: str) -> Part | None:
        outer, parts = test.split("::")[:-1], self.namesakes(test)[:_MOST_NAMESAKES]
        if len(parts) < 2:
            return parts[0] if parts else None
        fits = {part: len(set(outer) & {each.name for each in self.code.around(part.start)}) for part in parts}
        best = max(fits.values())
        alike = [part for part in parts if fits[part] == best]
        number = re.search(r" #(\d+)$", test)
        return alike[max(0, min(int(number[1]) if number else 1, len(alike)) - 1)]


def inline_modules(code: Code) -> list[Span]:
    """The outermost modules of a Rust file that are compiled only for its tests."""
    found: list[Span] = []
    for group in code.all(Kind.GROUP) if b"#[cfg(" in code.source else ():
        is_for_tests = any(_ONLY_IN_TESTS.match(code.text(each, 100)) for each in code.decorators(group))
        if is_for_tests and group.body.end and not any(code.around(code.with_decorators(group).start)):
            found.append(code.with_decorators(group))
    return found


def defines(code: Code, name: str) -> bool:
    """A function of this name, outside any test module."""
    modules = inline_modules(code) if code.named(name) else []
    return any(not any(start <= part.start < end for start, end in modules) for part in code.named(name))


def split_inline(code: Code) -> tuple[bytes, bytes]:
    """A Rust file as its source and its test modules."""
    source, tests, done = [], [], 0
    for start, end in inline_modules(code):
        source.append(code.source[done:start])
        tests.append(code.source[start:end] + b"\n")
        done = end
    return b"".join([*source, code.source[done:], b"\n"]), b"".join(tests)


def _lines(text: str) -> list[str]:
    return [stripped for line in text.split("\n") if (stripped := line.strip())]
