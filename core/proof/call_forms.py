"""Tests that only call the same code in another way, since a function became a method or a default export, or back.

`total(cart, 5)` and `cart.total(5)` read the same without their punctuation, once the function's name is taken out.
"""

import re
from functools import cached_property
from typing import NamedTuple

from loopboard.core.proof.change import Change
from loopboard.core.syntax import nodes
from loopboard.core.syntax.code import Code, blanked
from loopboard.core.syntax.parts import Kind, Part

_DEFAULT = "default"  # as the owner of a module's default export
_EXPORTED = re.compile(r"(?m)^(?:export default|module\.exports =) (?!\{)(?:async )?(?:function\b\*? ?|class )?(\w*)")
_IMPORTED = re.compile(r"""\b(?:import|const|let|var) (\w+)(?:,.*)? (?:from |= require\()["'][.@~#]""")
_TOKEN = re.compile(r"""(["'`])(?:\\.|(?!\1).)*+\1|[\w$]+|[^\s\w.,;:(){}]""")
# A path or a borrow in Rust, and the message of a failure in Go.
_SAYS_NOTHING = re.compile(r"""\b[a-z_]\w*::|(?<=\()&(?:mut )?|(?<=t\.(?:Error|Fatal)f\()"(?:\\.|[^"\n])*+\"""")
_A_TEST = re.compile(r"(?i)test|example")


class _Form(NamedTuple):
    rest: tuple[str, ...]  # every other word, value and operator
    called: tuple[str, ...]  # the functions that have another home now


class CallForms:
    def __init__(self, change: Change) -> None:
        self._change = change

    def are_all_that_differs(self, old: Code, new: Code) -> bool:
        """Between two versions of a test file, apart from its imports, its tests' titles, and new tests."""
        gone, arrived = self._homes
        if not (gone or arrived) or {owner for _, owner in gone} == {owner for _, owner in arrived}:
            return False
        was, now = (code.without_comments.decode(errors="replace") for code in (old, new))
        known, members = set(re.findall(r"\w+", was)), set(re.findall(r"[.:](\w+)", was + now))
        types = {owner for name, owner in gone | arrived if owner and name in members}
        around, *tests = _forms(old, gone, types, known)
        new_around, *new_tests = _forms(new, arrived, types, known)
        waiting: dict[tuple[str, ...], list[_Form]] = {}
        for form in reversed(new_tests):
            waiting.setdefault(form.rest, []).append(form)
        pairs = [(around, new_around), *((form, waiting[form.rest].pop()) for form in tests if waiting.get(form.rest))]
        if len(pairs) <= len(tests) or any((a.rest, len(a.called)) != (b.rest, len(b.called)) for a, b in pairs):
            return False
        became = {names for a, b in pairs for names in zip(a.called, b.called, strict=True)}
        kept = {name for name, _ in gone} & {name for name, _ in arrived}
        is_one_to_one = len(became) == len(dict(became)) == len(set(dict(became).values()))
        if not is_one_to_one or any(a != b and a in kept and b in kept for a, b in became):
            return False
        return bool(became) or any(owner == _DEFAULT and name in known for name, owner in gone | arrived)

    @cached_property
    def _homes(self) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
        """The functions that the source had and has no more, and those that are new, each with its owner."""
        change, was, now = self._change, set[tuple[str, str]](), set[tuple[str, str]]()
        for path in change.source:
            was |= _functions(path, change.text(path, old=True))
            now |= _functions(path, change.text(path))
        return was - now, now - was


def _functions(path: str, text: str) -> set[tuple[str, str]]:
    if not (tree := nodes.tree_of(path, text)):
        return set()
    defaults = set(_EXPORTED.findall(text))
    outer = tree.root.walk(lambda node: not (nodes.is_for_tests(node) or node.type in ("statement_block", "ERROR")))
    found = {(nodes.name_of(node), nodes.owner_of(node)) for node in outer if node.type in nodes.FUNCTIONS}
    named = {(name, owner) for name, owner in found if name and (owner or name not in defaults)}
    return named | {(name, _DEFAULT) for name in defaults}


def _forms(code: Code, functions: set[tuple[str, str]], types: set[str], known: set[str]) -> list[_Form]:
    """Of all that is outside its tests, and then of each test.

    `types` own a method that has come or gone, and `known` are the words of the old file.
    """
    imports = "\n".join(map(code.text, code.all(Kind.IMPORT)))
    names = {name for name, _ in functions}
    if any(owner == _DEFAULT for _, owner in functions):
        names.update(_IMPORTED.findall(imports))
    modules = set(re.findall(r"\w+", imports))
    a_type = "|".join(map(re.escape, types)) or "(?!)"
    makes_one = rf"(?:new |&)?\b(?:\w+(?:\.|::)){{0,5}}(?:New)?(?:{a_type})(?:::(?:new|default))?(?= ?[.:({{])"

    def form(text: str) -> _Form:
        # A new variable for the object is no more than a step on the way to the call.
        for line in re.finditer(rf"(?:(?:const|let|mut|var) ){{0,2}}\b(\w+) :?= ({makes_one}[^;\n]*)", text):
            if line[1] not in known:
                text = f"{line[2]}.".join(re.split(rf"\b{line[1]}\.", text.replace(line[0], "", 1)))
        text = _SAYS_NOTHING.sub("", re.sub(makes_one, "", text))
        text = re.sub(r"(?<![\w.])(\w+)\.(?=\w+ ?\()", lambda it: "" if it[1] in modules else it[0], text)
        rest, called = [], []
        for token in _TOKEN.finditer(text):
            is_used = text.startswith("(", token.end()) or text[token.start() - 1] in ".:"
            if token[0] in names and is_used:
                called.append(token[0])
            else:
                rest.append(token[0])
        return _Form(tuple(rest), tuple(called))

    tests = [*code.all(Kind.TEST), *(part for part in code.all(Kind.FUNCTION) if _is_a_test(code, part))]
    spans = [code.with_decorators(part) for part in tests]
    around = blanked(code.without_comments, [*spans, *code.all(Kind.IMPORT)]).decode(errors="replace")
    untitled = (code.text(span).replace(part.name, "", 1) for part, span in zip(tests, spans, strict=True))
    return [form(text) for text in (around, *untitled)]


def _is_a_test(code: Code, function: Part) -> bool:
    return bool(_A_TEST.match(function.name)) or any(
        "test]" in code.text(each, 100) for each in code.decorators(function)
    )
