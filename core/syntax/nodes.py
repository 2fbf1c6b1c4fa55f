"""A syntax tree for the rules that need more than a file's parts, in words that hold for every language.

The grammars rarely use one name for two things, so one set of node types serves them all.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice, repeat
from typing import TYPE_CHECKING, NamedTuple

from loopboard.core.syntax import parsing
from loopboard.core.syntax.languages import BASH, Language, language_of

if TYPE_CHECKING:
    import tree_sitter

_DEEPEST = 200  # levels that are looked at


def types(names: str) -> frozenset[str]:
    return frozenset(names.split())


FUNCTIONS = types(
    "function_definition function_declaration generator_function_declaration method_definition function_expression "
    "generator_function arrow_function method_declaration func_literal function_item closure_expression lambda"
)
CLASSES = types("class_definition class_declaration abstract_class_declaration class impl_item trait_item")
BLOCKS = types("block statement_block statement_list")
CALLS = types("call call_expression new_expression macro_invocation")
IFS = types("if_statement elif_clause if_expression")
LOOPS = types("for_statement for_in_statement while_statement for_expression while_expression loop_expression")
COMPREHENSIONS = types("generator_expression list_comprehension")
RETURNS = types("return_statement return_expression")
RAISES = types("raise_statement throw_statement")
ASSIGNMENTS = types(
    "assignment assignment_expression variable_declarator assignment_statement short_var_declaration var_spec "
    "const_spec let_declaration const_item static_item field_definition public_field_definition"
)
COMMENTS = types("comment line_comment block_comment")
STRINGS = types("string template_string interpreted_string_literal raw_string_literal string_literal")
NUMBERS = types("integer float number int_literal float_literal integer_literal")
BOOLEANS = types("true false boolean_literal")
NOTHING = types("none null undefined nil unit_expression")
MEMBERS = types("attribute member_expression selector_expression field_expression")
OPERATIONS = types("binary_operator boolean_operator comparison_operator binary_expression")
UPDATES = types(
    "augmented_assignment augmented_assignment_expression compound_assignment_expr inc_statement dec_statement "
    "update_expression"
)
_NAMING = (*ASSIGNMENTS, "pair")
_OF_A_CLASS = re.compile(r"(?:self|cls|this|[A-Z]\w*)(?:\.|::)([A-Z_][A-Z\d_]+)")
_LOGS = re.compile(
    r"(?i)(?:(?:self|this|\w)\.)?_*(?:log|logger|logging|console|warnings|slog|tracing|debug|traceback|sys\.stderr)\b"
    r"|(?:fmt\.F?)?e?print|(?:trace|debug|info|warn|warning|error|dbg)!?\("
)
_MAKES_AN_ERROR = re.compile(
    r"(?:new +)?[\w.:]*(?:Error|Exception|Warning)(?:::\w+)?\(|errors\.\w+\(|fmt\.Errorf\(|Err\(|panic!?\("
    r"|(?:bail|anyhow|unreachable|todo|unimplemented|(?:debug_)?assert\w*)!"
)


class Node:
    """Only named nodes are children. Lines count from 0."""

    def __init__(self, tree: Tree, raw: tree_sitter.Node, parent: Node | None) -> None:
        self.tree, self._raw, self.parent = tree, raw, parent
        self.type, self.start, self.end = raw.type, raw.start_byte, raw.end_byte
        self.depth: int = parent.depth + 1 if parent else 0

    @cached_property
    def all_children(self) -> list[Node]:
        return [Node(self.tree, raw, self) for raw in self._raw.named_children] if self.depth < _DEEPEST else []

    @cached_property
    def children(self) -> list[Node]:
        """Without comments."""
        return [child for child in self.all_children if child.type not in COMMENTS]

    @property
    def tokens(self) -> list[Node]:
        """Its own keywords and operators, whose type is their text."""
        return [Node(self.tree, raw, self) for raw in self._raw.children if not raw.is_named]

    @property
    def text(self) -> str:
        return self.tree.source[self.start : self.end].decode(errors="replace")

    @property
    def head(self) -> str:
        """The start of its text, on one line."""
        return " ".join(self.tree.source[self.start : min(self.end, self.start + 300)].decode(errors="replace").split())

    @property
    def line(self) -> int:
        return self._raw.start_point[0]

    @property
    def lines(self) -> range:
        return range(self.line, self._raw.end_point[0] + 1)

    def field(self, *names: str) -> Node | None:
        """The first of these that it has."""
        raw = next(filter(None, map(self._raw.child_by_field_name, names)), None)
        return next((child for child in self.all_children if child._raw.id == raw.id), None) if raw else None

    def walk(self, enters: Callable[[Node], bool] = lambda node: True) -> Iterator[Node]:
        """Itself and all below it, in the order of the text. It leaves out what `enters` refuses."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += [child for child in reversed(node.all_children) if enters(child)]

    def find(self, wanted: Collection[str]) -> list[Node]:
        return [node for node in self.walk() if node.type in wanted]

    def outwards(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def inside(self, wanted: Collection[str]) -> Node | None:
        return next((node for node in self.outwards() if node.type in wanted), None)

    def holds(self, other: Node) -> bool:
        return self.start <= other.start and other.end <= self.end

    @cached_property
    def earlier(self) -> Node | None:
        """The sibling before it."""
        return self.parent._siblings.get(self.start) if self.parent else None

    @cached_property
    def _siblings(self) -> dict[int, Node]:
        return {later.start: earlier for earlier, later in zip(self.children, self.children[1:], strict=False)}


class Tree:
    def __init__(self, language: Language, source: bytes, root: tree_sitter.Node) -> None:
        self.language, self.source = language, source
        self.root = Node(self, root, None)

    @cached_property
    def bindings(self) -> dict[tuple[Node | None, str], list[Node | None]]:
        """The values that each name is given, by the function that it is local to. None is one that is not known."""
        found: dict[tuple[Node | None, str], list[Node | None]] = {}
        for node in self.root.walk(lambda node: not is_for_tests(node)):
            if node.type in FUNCTIONS:
                found.update({(node, name): [None] for name in parameters_of(node)})
            elif node.type in ASSIGNMENTS or node.type in UPDATES or node.type in LOOPS or node.type == "range_clause":
                scope = node.inside(FUNCTIONS)
                for name, value in _bound(node):
                    found.setdefault((scope, name), []).append(value)
                    # A function may change a variable from outside it, so that one is not a constant either.
                    if scope and not node.type.endswith(("declaration", "declarator", "_spec", "_item")):
                        found.setdefault((None, name), []).append(None)
        return found


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def tree_of(path: str, text: str) -> Tree | None:
    """None for a language with no grammar here, or a text past the parser's limits."""
    language, source = language_of(path), text.encode(errors="replace")
    if language is None or language is BASH or not (root := parsing.parse(language, source)):
        return None
    return Tree(language, source, root)


def edited(source: bytes, edits: Iterable[Edit]) -> bytes:
    """Edits at one place go in in their order."""
    parts, done = [], 0
    for edit in sorted(edits, key=lambda each: each.start):
        parts += [source[done : edit.start], edit.text.encode()]
        done = edit.end
    return b"".join([*parts, source[done:]])


def overlapping(lines: Collection[int]) -> Callable[[Node], bool]:
    """A test of whether a node reaches into any of these lines."""
    ordered = sorted(lines)
    return lambda node: bisect_left(ordered, node.lines.start) < bisect_left(ordered, node.lines.stop)


def bare(node: Node) -> Node:
    """Without what only wraps it, such as brackets."""
    wrappers = ("parenthesized_expression", "expression_statement", "expression_list", "literal_element")
    while node.type in wrappers and len(node.children) == 1:
        node = node.children[0]
    return node


def statements_of(body: Node) -> list[Node]:
    """Without a docstring. A body that is no block is its own only statement."""
    while body.type in BLOCKS and [child.type for child in body.children] == ["statement_list"]:
        body = body.children[0]
    if body.type not in BLOCKS:
        return [body]
    return [each for each in body.children if not is_docstring(each)]


def is_docstring(statement: Node) -> bool:
    """Or a directive, such as "use strict"."""
    return statement.type == "expression_statement" and bare(statement).type in ("string", "concatenated_string")


def name_of(function: Node) -> str:
    """Its own, or the one that it is given, as in `exports.add = () => …`."""
    name = function.field("name")
    if name is None and function.parent and function.parent.type in _NAMING:
        name = function.parent.field("name", "left", "key", "property", "pattern")
    return name.head.rpartition(".")[2] if name else ""


def target_of(assignment: Node) -> Node | None:
    return assignment.field("left", "name", "pattern", "property")


def value_of(name: Node) -> Node | None:
    """What a variable of this file holds, if it is given a value just once. So too for `self.LIMIT` or `Cart.LIMIT`."""
    if name.type == "identifier":
        word, scopes = name.text, [node for node in name.outwards() if node.type in FUNCTIONS]
    elif name.type in MEMBERS | {"scoped_identifier"} and (member := _OF_A_CLASS.fullmatch(name.head)):
        word, scopes = member[1], []
    else:
        return None
    values = next(filter(None, (name.tree.bindings.get((scope, word)) for scope in (*scopes, None))), [])
    value = values[0] if len(values) == 1 else None
    if value and name.type != "identifier":
        owner = value.inside(CLASSES)
        return value if owner and not re.match(r"class \w+\([\w., ]*(?:Enum|Flag)", owner.head) else None
    return value


def _bound(node: Node) -> Iterator[tuple[str, Node | None]]:
    """The names that an assignment, an update or a loop sets, each with its value if that is written out."""
    target = target_of(node) or (node.children[0] if node.type in UPDATES and node.children else None)
    names = re.findall(r"[\w$]+", target.head) if target else []
    value = node.field("right", "value") if node.type in ASSIGNMENTS else None
    if value is None or re.match(r"\w+ ?[-+*/|]=", node.head):
        return zip(names, repeat(None))
    values = value.children if value.type == "expression_list" else [value]
    return zip(names, map(bare, values) if len(values) == len(names) else repeat(None), strict=False)


def parameters_of(function: Node) -> list[str]:
    """Without `self` and its like."""
    found, declared = [], function.field("parameters", "parameter")
    if declared and declared.type == "identifier":
        return [declared.text]
    for each in (child for child in declared.children if child.type != "attribute_item") if declared else ():
        others = [each.field(name) for name in ("type", "value", "right")]
        names = [node for node in each.walk(lambda node: node not in others) if node.type.endswith("identifier")]  # noqa: B023
        names += each.find(["shorthand_property_identifier_pattern"])
        found += [name.text for name in names] or ["_"]
    starts_with_self = declared and re.match(r"\(\s*(?:&(?:'\w+ )?)?(?:mut )?(?:self|cls|this)\b", declared.head)
    return found[1:] if starts_with_self else found


def decorators_of(node: Node) -> list[str]:
    """Or attributes."""
    found, earlier = [], node.earlier
    while earlier and earlier.type in ("decorator", "attribute_item"):
        found.append(earlier.head)
        earlier = earlier.earlier
    return found + [child.head for child in node.children if child.type == "decorator"]


def class_of(function: Node) -> Node | None:
    """Of a method."""
    owner = next((node for node in islice(function.outwards(), 3) if node.type in CLASSES | FUNCTIONS), None)
    return owner if owner and owner.type in CLASSES else None


def owner_of(function: Node) -> str:
    """The name of a method's type. Empty for any other function."""
    if receiver := function.field("receiver"):
        return next((node.text for node in receiver.find(["type_identifier"])), "")
    owner = class_of(function)
    named = owner and owner.field("name", "type")
    return re.split(r"[<\[]", named.head)[0] if named else ""


def callee(call: Node) -> str:
    """`c` of `a.b().c(…)`."""
    called = call.field("function", "constructor", "macro")
    if called and called.type == "generic_function":
        called = called.field("function")
    name = called and (called.field("attribute", "property", "field", "name") or called)
    return name.head if name else ""


def arguments_of(call: Node) -> list[Node]:
    given = call.field("arguments")
    return given.children if given else []


def operator_of(node: Node) -> str:
    """Of an operation with two operands."""
    return " ".join(token.type for token in node.tokens) if len(node.children) == 2 else ""


def logs(node: Node) -> bool:
    """Is it a call that logs or prints?"""
    return bare(node).type in CALLS and bool(_LOGS.match(bare(node).head))


def is_an_error(node: Node) -> bool:
    """Does it raise one, or make one?"""
    if node.type in RAISES or node.type == "assert_statement":
        return True
    return node.type in CALLS and bool(_MAKES_AN_ERROR.match(node.head))


def is_for_tests(node: Node) -> bool:
    """Is it a Rust test, or a module of them?"""
    if node.type not in ("mod_item", "function_item"):
        return False
    return any(re.match(r"#\[(?:cfg\((?:all\()?|\w+::)?test\b", each) for each in decorators_of(node))
