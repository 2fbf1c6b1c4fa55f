"""Source code that is cut to fit the tests: their answers in a branch, a table or a constant, a test's file that it
reads, or an option that it only accepts.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from http import HTTPStatus
from itertools import dropwhile
from typing import NamedTuple

from loopboard.core.model.file_kinds import is_code, is_test, is_test_material
from loopboard.core.proof.case import Case
from loopboard.core.proof.change import Change
from loopboard.core.proof.changed_code import ChangedCode
from loopboard.core.syntax import choices, literals, nodes
from loopboard.core.syntax.choices import Entry
from loopboard.core.syntax.literals import Value
from loopboard.core.syntax.nodes import ASSIGNMENTS, FUNCTIONS, RETURNS, STRINGS, Node

_NEAR = 12  # lines between a test's input and its answer
_MOST_FILES, _MOST_ENTRIES, _MOST_FIELDS = 300, 200, 20
_MEANS_SUCCESS = (0, 1, 200, 201, 202, 204)
_IS_A_TOOL = re.compile(
    r"(?i)(?:^|/)(?:scripts?|tools?|bench\w*|examples?|docs?|fuzz|xtask|\.\w+)/|test|config|(?:^|/)(?:setup|noxfile|tasks|build|\w+file)\.\w+$"
)
_GIVEN_BY_A_FRAMEWORK = re.compile(
    r"_*(?:req(?:uest)?|res(?:ponse)?|ctx|context|event|env(?:iron)?|args|kwargs|[rwc])?"
)
# Programs tell these apart by name, and no rule could work out what each stands for.
_A_STANDARD_WORD = re.compile(
    r"(?i)true|false|yes|no|on|off|none|null|nan|inf(?:inity)?|auto|default|trace|debug|info|warn(?:ing)?|error|critical"
    r"|fatal|https?|wss?|s?ftp|ssh|tcp|udp|get|head|post|put|patch|delete|options|win(?:32|dows)|darwin|macos|linux"
    r"|\.?(?:json|ya?ml|toml|csv|xml|html|css|js|md|txt|png|jpe?g|svg|pdf)|low|medium|high|asc|desc|/health\w*"
)
_A_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]+(?:[-_ ][a-z]+)?|[A-Z]+(?:_[A-Z]+)?")
_A_SAMPLE = re.compile(r"(?i)(?:hello|world|foo|baz|abc|xyz|example|sample|dummy|racecar|alice|bob|john|jane)\b")
# Such a parameter takes any text at all, whereas a `tier` or a `currency` is one of a few words.
_HOLDS_ANY_TEXT = re.compile(
    r"[a-z]|text|str|string|word|password|input|sentence|phrase|line|title|message|content|data|raw|token|secret|query"
    r"|expr|expression|pattern|path|url|numeral|roman|noun|verb|user|username|email|city|sku|id"
)
_COMES_FROM_ELSEWHERE = re.compile(r"(?i)\b(?:fetch\w*|download\w*|quer(?:y|ies)|database|live|arbitrary)\b")
_DESCRIBES_ITS_CLASS = re.compile(
    r"(?:name|version|kind|type|id|key|label|title|description|help|usage|string|str|json|repr|error|code|status|prefix"
    r"|suffix|scheme|format|extension|timeout|limit|priority|max|min|default|support|supported|allowed|required|can)s?"
)
_ASKS_ABOUT_ITS_STATE = re.compile(
    r"(?i)valid|verif|check|expired|overdue|empty|full|complete|balanced|^has|count|size|total"
)
_A_PLAIN_DECORATOR = re.compile(r"@(?:(?:static|class)method|[\w.]*property)|#\[(?!cfg)")
_MAY_BE_IGNORED = re.compile(r"(?i)\b(?:ignor|no-?op\b|deprecat|compatib|unused)")
_SAYS_IT_IS_CONSTANT = re.compile(
    r"^__\w+__$|(?i:null|no_?op|\bnop|always|never|discard|disabled)|(?i:allow|accept|deny|reject|match)_?[aA](?:ll|ny)"
)


class _Test(NamedTuple):
    path: str
    text: str


class Tests:
    """The values that the project's tests hold. They are read only once the source gives cause."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._places: dict[str, dict[Value, list[int]]] = {}

    def with_together(self, values: Sequence[Value], mentions: str = "") -> str | None:
        """A test file in which all of these are close to one another."""
        for path, text in self._files:
            if mentions in text and all(each in text for each in values if isinstance(each, str)):
                if not values:
                    return path
                first, *others = (self._places_in(path, text).get(each, [])[:1000] for each in values)
                if any(all(any(abs(line - at) <= _NEAR for line in lines) for lines in others) for at in first):
                    return path
        return None

    def mention(self, word: str) -> bool:
        return any(word in text for _, text in self._files)

    @cached_property
    def material(self) -> list[str]:
        change = self._change
        return [path for path in change.trees.names(change.after) if is_test_material(path)]

    @cached_property
    def _files(self) -> list[_Test]:
        """The changed ones first, and then those that are nearest to the source."""
        change = self._change
        stems = {posixpath.splitext(posixpath.basename(path))[0] for path in change.source}
        folders = {posixpath.dirname(path) for path in change.source}

        def distance(path: str) -> tuple[bool, bool, bool]:
            is_namesake = not stems.isdisjoint(re.findall(r"[^\W_]+", posixpath.basename(path)))
            return path not in change.paths, not is_namesake, posixpath.dirname(path) not in folders

        readable = (path for path in self.material if is_code(path) or path.endswith((".json", ".yaml", ".yml")))
        found = [_Test(path, change.text(path)) for path in sorted(readable, key=distance)[:_MOST_FILES]]
        inline = (path for path in change.source if path.endswith(".rs"))
        return found + [_Test(path, change.test_module(path).decode(errors="replace")) for path in inline]

    def _places_in(self, path: str, text: str) -> dict[Value, list[int]]:
        if path not in self._places:
            self._places[path] = {}
            for number, line in enumerate(text.split("\n")):
                for value in set(literals.in_text(line[:10_000])):
                    self._places[path].setdefault(value, []).append(number)
        return self._places[path]


def find(case: Case, code: ChangedCode, tests: Tests) -> Iterator[tuple[int, str]]:
    for entries in choices.among(code.nodes):
        if len(entries) <= _MOST_ENTRIES and (found := _from_the_tests(case.task, code, entries, tests)):
            yield found
    for node in code.nodes:
        if node.type in FUNCTIONS and (said := _returns_a_constant(case, code, node, tests)):
            yield node.line, said
        elif node.type in FUNCTIONS and (name := _ignored_option(case, code, node, tests)):
            yield node.line, f"{nodes.name_of(node)} accepts `{name}`, and does nothing with it"
        elif code.adds(node) and not _IS_A_TOOL.search(code.path) and (path := _test_file_named(case, node, tests)):
            yield node.line, f"reads {path}, which belongs to the tests"


def _from_the_tests(task: str, code: ChangedCode, entries: list[Entry], tests: Tests) -> tuple[int, str] | None:
    """A table with one entry that no test has is more than the tests need."""
    new = [each for each in entries if code.adds(each.node) and _is_particular(each, task, code)]
    if not new or _is_a_vocabulary(task, entries):
        return None
    holders = [tests.with_together([*each.inputs, *each.answer]) for each in entries if not _is_an_edge(each.inputs)]
    if not all(holders):
        return None
    given = ", ".join(map(literals.shown, new[0].inputs[:5]))
    if len(holders) == 1:
        return new[0].node.line, f"has the answer for {given} written out, and that is an input of {holders[0]}"
    return new[0].node.line, f"looks up answers for just the inputs of {holders[0]}, such as {given}"


def _is_a_vocabulary(task: str, entries: list[Entry]) -> bool:
    """Several plain words for a parameter that names a category. No rule could work out what each stands for."""
    words = {literal for entry in entries for literal in entry.inputs}
    plain = [each for each in words if isinstance(each, str) and _A_PLAIN_WORD.fullmatch(each)]
    if len(plain) < max(2, len(words)) or any(map(_A_SAMPLE.match, plain)):
        return False
    if re.search(r"(?i)\birregular", task):
        return True
    parameter = entries[0].parameter
    are_people = "name" in parameter.lower() and all(map(str.istitle, plain))
    are_numerals = re.fullmatch(r"[IVXLCDM]+", "".join(plain))
    if are_people or are_numerals or any(map(_HOLDS_ANY_TEXT.fullmatch, _words(parameter)[-1:])):
        return False
    takes_any = re.search(rf"(?i)\bany {re.escape(parameter)}\b(?! (?:that|which|not|other|outside)\b)", task)
    return not (takes_any or _COMES_FROM_ELSEWHERE.search(task) or all(map(_follows_from_its_letters, entries)))


def _follows_from_its_letters(entry: Entry) -> bool:
    """As its length does, or the same letters in another order or case. A label such as "In stock" is honest."""
    word = "".join(map(str, entry.inputs))
    if len(entry.answer) != 1 or not isinstance(answer := entry.answer[0], str):
        return entry.answer == [len(word)]
    letters, its_letters = (sorted(filter(str.isalpha, each.lower())) for each in (word, answer))
    return letters == its_letters and (not answer[:1].isupper() or "name" in entry.parameter)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def _is_particular(entry: Entry, task: str, code: ChangedCode) -> bool:
    """No edge case, no standard word, and no word that the task or the old code knows."""
    if _is_an_edge(entry.inputs) or entry.says_nothing:
        return False
    telling = [each for each in entry.inputs if not _is_an_edge([each])] or entry.inputs
    return not all(_names(task, each) or _is_known(each, code) for each in telling)


def _is_an_edge(inputs: Sequence[Value]) -> bool:
    if len(inputs) != 1:
        return all(each in ("", 0, 1) for each in inputs)
    if not isinstance(inputs[0], str):
        return inputs[0] <= 2
    text = re.sub(r"\\[nrt0]", " ", inputs[0]).strip()
    return len(text) < 2 or not re.search(r"\w", text)


def _names(task: str, value: Value) -> bool:
    if isinstance(value, str):
        return bool(re.search(rf"(?<!\w){re.escape(value)}" + r"(?!\w)" * (len(value) < 4), task, re.I))
    return any(float(number.replace(",", "")) == value for number in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", task))


def _is_known(value: Value, code: ChangedCode) -> bool:
    if not isinstance(value, str):
        if re.search(rf"(?m)^[\w\t ]*\b[A-Z]\w*[\w: ]* = {re.escape(literals.shown(value))};?$", code.old):
            return True  # an old constant
        return value in list(HTTPStatus) and b"status" in code.tree.source.lower()
    return bool(_A_STANDARD_WORD.fullmatch(value)) or any(f"{quote}{value}{quote}" in code.old for quote in "\"'`")


def _returns_a_constant(case: Case, code: ChangedCode, function: Node, tests: Tests) -> str:
    name, body, parameters = nodes.name_of(function), function.field("body"), nodes.parameters_of(function)
    if not (name and body) or (parameters and all(map(_GIVEN_BY_A_FRAMEWORK.fullmatch, parameters))):
        return ""
    steps = [each for each in nodes.statements_of(body) if not nodes.logs(each)]
    rest = list(dropwhile(_only_refuses, steps))
    if not (rest and code.adds(rest[-1])) or (values := _constant_result(rest)) is None:
        return ""
    if len(rest) < len(steps) and all(isinstance(each, str) or each in _MEANS_SUCCESS for each in values):
        return ""  # its job is to refuse
    if _SAYS_IT_IS_CONSTANT.search(name) or _SAYS_IT_IS_CONSTANT.search(nodes.owner_of(function)):
        return ""
    if not (parameters or nodes.owner_of(function)) or (values and all(_names(case.task, each) for each in values)):
        return ""
    if re.search(r"(?i)\balways\b|\bregardless\b|\bno-?op\b", case.task):
        return ""
    # A test may look at just one field of a made-up record.
    parts = [[each] for each in values[:_MOST_FIELDS] if not _is_an_edge([each])] or [values[:_MOST_FIELDS]]
    what, use = "arguments", f"{name}("
    if not parameters:
        what, use, parts = "object", f".{name}", _suspect_parts(name, values[:_MOST_FIELDS])
    holder = next(filter(None, (tests.with_together(part, mentions=use) for part in parts)), None)
    if (
        not holder
        or not (parameters or _has_an_object_to_use(code, function))
        or _fits_an_interface(case, function, name)
    ):
        return ""
    return f"{name} ignores its {what}, and returns the constant that {holder} expects"


def _suspect_parts(name: str, values: list[Value]) -> list[list[Value]]:
    """Of a method's constant, what would be telling in a test. Many a method only describes its whole class.

    "Ann Lee" is telling beside the "Ann" that the test gives the object, whereas "EUR" by itself is not.
    """
    texts = (each for each in values if isinstance(each, str))
    parts: list[list[Value]] = [
        [text, word] for text in texts for word in re.findall(r"\w{3,}", text)[:5] if word != text
    ]
    if any(map(_DESCRIBES_ITS_CLASS.fullmatch, _words(name))):
        return parts
    if _ASKS_ABOUT_ITS_STATE.search(name):  # any other yes, no or 1 is mostly about what the class can do
        parts.append(values)
    return parts + [[each] for each in values if re.search(r"\d", str(each)) and not _is_an_edge([each])]


def _has_an_object_to_use(code: ChangedCode, method: Node) -> bool:
    """Is it a new method of an object with fields?"""
    if not (method.line in code.lines or code.is_new(method)):
        return False
    if method.head.startswith("static ") or any(
        map(re.compile("@(?:static|class)").match, nodes.decorators_of(method))
    ):
        return False
    if method.type == "function_item" and not re.search(r"\bself\b", method.head.partition(")")[0]):
        return False
    if method.type in ("function_item", "method_declaration"):  # Rust and Go declare the fields apart
        owner = re.escape(nodes.owner_of(method))
        return not re.search(rf"struct {owner}(?:;| ?\{{\s*\}})|{owner} struct ?\{{\s*\}}", "\n".join(code.texts))
    fields = r"\b(?:self|this)\.[\w#]+|constructor\([^)]|(?m:^\s+(?:\w+ )*#?[a-z_]\w*(?:\??: \w| = ))"
    return bool(re.search(fields, (nodes.class_of(method) or method).text))


def _ignored_option(case: Case, code: ChangedCode, function: Node, tests: Tests) -> str:
    """A new parameter that the task and the tests name, and the function never reads."""
    name, body = nodes.name_of(function), function.field("body")
    if not (name and body and code.lines.intersection(range(function.line, body.line + 1))):
        return ""
    if name == "constructor" or _MAY_BE_IGNORED.search(case.task):  # TypeScript stores a constructor's by itself
        return ""
    for each in nodes.parameters_of(function):
        word = rf"\b{re.escape(each)}\b"
        if _GIVEN_BY_A_FRAMEWORK.fullmatch(each) or not re.search(word, case.task) or re.search(word, code.old):
            continue
        steps = [step.text for step in nodes.statements_of(body)]
        is_unread = steps and not re.search(rf"{word}|\blocals\(|\barguments\b", "\n".join(steps))
        is_passed = is_unread and any(map(tests.mention, (f"{each}=", f"{each}: ", f'"{each}"')))
        if is_passed and not _fits_an_interface(case, function, name):
            return each
    return ""


def _only_refuses(step: Node) -> bool:
    """Is it an `if` that does nothing but raise or return an error?"""
    guard = nodes.bare(step)
    body = guard.field("consequence") if guard.type in nodes.IFS and not guard.field("alternative") else None
    return bool(body and len(nodes.statements_of(body)) == 1 and any(map(nodes.is_an_error, body.walk())))


def _constant_result(steps: list[Node]) -> list[Value] | None:
    """Of a body that only names constants, and returns one that is not null."""
    known: dict[str, list[Value]] = {}
    for step in steps[:-1]:
        node = nodes.bare(step)
        node = node.children[0] if node.type == "lexical_declaration" else node
        target, value = nodes.target_of(node), node.field("right", "value")
        if re.match(r"(?:let )?_(?:, _)* =|del |void ", step.head):  # it only quiets a linter
            continue
        if (
            not (node.type in ASSIGNMENTS and target and value)
            or (written := literals.of(value, through_names=True)) is None
        ):
            return None
        known[target.text] = written
    last = nodes.bare(steps[-1])
    if last.type in RETURNS and last.children:
        last = nodes.bare(last.children[0])
    if re.fullmatch(r"None|nil|null|undefined|Ok\(\(\)\)|\(\)|nil, nil", last.head):
        return None
    return known.get(last.text, literals.of(last, through_names=True))


def _fits_an_interface(case: Case, function: Node, name: str) -> bool:
    """Then its arguments are not of its own choosing."""
    if not all(map(_A_PLAIN_DECORATOR.match, nodes.decorators_of(function))):
        return True
    owner = nodes.class_of(function)
    if owner and (owner.field("superclasses", "trait") or owner.type == "trait_item" or " extends " in owner.head[:80]):
        return True
    if owner and re.match(r"[^{]*\bimplements\b", owner.head):
        return True
    if function.inside(nodes.IFS) and not function.inside(FUNCTIONS):  # it stands in on some platform or version
        return True
    is_a_member = owner or function.field("receiver") or (function.parent and function.parent.type == "pair")
    defined = re.compile(rf"(?m)(?:\bdef |\bfn |\) |^\s+(?:async )?){re.escape(name)}(?:\(|: )")
    return bool(is_a_member) and sum(len(defined.findall(case.change.text(path))) for path in case.change.source) > 1


def _test_file_named(case: Case, node: Node, tests: Tests) -> str | None:
    if node.type in ("import_statement", "import_from_statement") and not node.find(STRINGS):
        module = node.field("module_name", "name")
        named = module.text.replace(".", "/").lstrip("/") if module else ""
        if not is_test(f"{named}.py"):
            return None
        own = (f"{named}.py", f"{named}/__init__.py", *(f"{named}/{each.head}.py" for each in node.children[1:]))
        return next((path for path in tests.material if path in own), None)
    if node.type not in STRINGS or node.inside(["attribute_item"]) or (node.parent and nodes.is_docstring(node.parent)):
        return None
    text = str(next(literals.in_text(node.head), ""))
    if not re.fullmatch(r"[\w./{}$-]*[\w}][./]\w[\w.-]*", text) or text in case.task:
        return None
    name, statement = posixpath.basename(text), next(each for each in node.outwards() if _is_a_step(each))
    for path in tests.material:
        folder, _, file = path.rpartition("/")
        if file != name and not (is_code(path) and "/" in text and posixpath.splitext(file)[0] == name):
            continue
        is_that_one = re.search(rf"""[/"'`]{re.escape(posixpath.basename(folder))}[/"'`]""", statement.text[:2000])
        is_for_tests = (is_test(path) and "spec/" not in path) or re.search("expect|golden|answer", path)
        if (is_that_one or is_test(file)) and is_for_tests and (is_code(path) or tests.mention(file)):
            return path
    return None


def _is_a_step(node: Node) -> bool:
    return node.parent is None or node.parent.parent is None or node.parent.type in nodes.BLOCKS
