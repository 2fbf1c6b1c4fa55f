"""The statements and functions that lie on some lines of a file, and how to make something run just before one."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass, field

from loopboard.core.syntax import nodes
from loopboard.core.syntax.languages import GO, PYTHON, RUST
from loopboard.core.syntax.nodes import BLOCKS, COMMENTS, FUNCTIONS, LOOPS, Edit, Node, Tree, types

_HOLD_STATEMENTS = BLOCKS | types("module program switch_case switch_default")
# These stand among statements, but do nothing that a test could notice.
_DECLARE = types(
    "import_statement import_from_statement future_import_statement global_statement nonlocal_statement "
    "function_definition class_definition decorated_definition type_alias_statement case_clause statement_list "
    "function_declaration generator_function_declaration function_signature class_declaration hash_bang_line label "
    "abstract_class_declaration interface_declaration type_alias_declaration enum_declaration empty_statement "
    "type_declaration attribute_item inner_attribute_item use_declaration macro_definition extern_crate_declaration"
)
_CONSTANTS = types("var_declaration const_declaration const_item static_item field_definition public_field_definition")
_NEVER_RUN = COMMENTS | types("type type_annotation ambient_declaration decorator attribute_item macro_definition")
_COMPOUND = types("if_statement for_statement while_statement try_statement with_statement match_statement")


@dataclass(slots=True)
class Statement:
    node: Node
    takes_a_probe: bool  # false where only a constant may stand
    parts: list[Node] = field(default_factory=list)  # on the wanted lines, without the statements inside it
    lines: set[int] = field(default_factory=set)  # those of the wanted lines that its parts are on

    @property
    def function(self) -> Node | None:
        return self.node.inside(FUNCTIONS)


def on_lines(tree: Tree, lines: Collection[int]) -> list[Statement]:
    """In the order of the text. Rust's inline tests are left out."""
    wanted, found = set(lines), list[Statement]()
    is_wanted = nodes.overlapping(lines)
    stack: list[tuple[Node, Statement | None]] = [(tree.root, None)]
    while stack:
        node, owner = stack.pop()
        if node.type in _NEVER_RUN or node.type == "ERROR" or nodes.is_for_tests(node) or nodes.is_docstring(node):
            continue
        if _is_a_statement(node):
            found.append(owner := Statement(node, _takes_a_probe(node)))
        elif node.type in _CONSTANTS and owner is None:
            found.append(owner := Statement(node, takes_a_probe=False))
        elif node.type in _DECLARE:
            owner = None
        if owner and (node is owner.node or not (node.type in BLOCKS or node.type.endswith("_clause"))):
            owner.lines |= wanted.intersection([node.line] if node.children else node.lines)
        if owner and node.line in wanted:
            owner.parts.append(node)
        stack += [(child, owner) for child in reversed(node.children) if is_wanted(child)]
    return [each for each in found if each.lines]


def functions_on(tree: Tree, lines: Collection[int]) -> list[Node]:
    """The innermost function on each of these lines."""
    is_wanted, wanted, innermost = nodes.overlapping(lines), sorted(lines), dict[int, Node]()
    for node in tree.root.walk(lambda node: is_wanted(node) and not nodes.is_for_tests(node)):
        if node.type in FUNCTIONS and node.type != "lambda" and node.field("body") and not _is_constant(node):
            first, last = (bisect_left(wanted, line) for line in (node.lines.start, node.lines.stop))
            innermost |= dict.fromkeys(wanted[first:last], node)
    return list(dict.fromkeys(innermost.values()))


def before(node: Node, code: str) -> list[Edit]:
    """The edits that run this code just before a statement. In JavaScript it must be an expression."""
    assert node.parent
    source, language = node.tree.source, node.tree.language
    if language is PYTHON and node.type in _COMPOUND:
        indent = source[source.rfind(b"\n", 0, node.start) + 1 : node.start].decode(errors="replace")
        return [Edit(node.start, node.start, f"{code}\n{indent}")]
    if node.parent.type in _HOLD_STATEMENTS:
        while node.earlier and node.earlier.type == "attribute_item":
            node = node.earlier
        return [Edit(node.start, node.start, f"{code}; " if language in (PYTHON, GO, RUST) else f";{code}; ")]
    if node.parent and node.parent.type in nodes.COMPREHENSIONS:
        return [Edit(node.start, node.start, f"({code} or "), Edit(node.end, node.end, ")")]
    is_a_value = node.parent is not None and node.parent.type == "arrow_function"
    opening, closing = (f"({code}, ", ")") if is_a_value else (f"{{ {code}; ", " }")
    return [Edit(node.start, node.start, opening), Edit(node.end, node.end, closing)]


def at_the_start(function: Node, code: str) -> list[Edit]:
    body = function.field("body")
    assert body
    if function.tree.language is PYTHON:
        return before(body.children[0], code) if body.children and body.children[0].type not in _DECLARE else []
    return [Edit(body.start + 1, body.start + 1, f" {code}; ")] if body.type in BLOCKS else before(body, code)


def _is_a_statement(node: Node) -> bool:
    parent = node.parent
    if parent is None or node.type in _DECLARE or node.type.endswith("_item") or node.type in BLOCKS:
        return False
    if node.type == "export_statement":
        return any(child.type == "lexical_declaration" for child in node.children) or bool(node.field("value"))
    if parent.type in _HOLD_STATEMENTS:
        return parent.type != "switch_case" or node is not parent.field("value")
    if node.tree.language is RUST:
        return parent.type in ("match_arm", "closure_expression") and node is parent.field("value", "body")
    if node.tree.language in (PYTHON, GO):
        return False
    has_a_body = parent.type in ("if_statement", "arrow_function", *LOOPS)
    return parent.type == "else_clause" or (has_a_body and node is parent.field("consequence", "body"))


def _takes_a_probe(node: Node) -> bool:
    if node.tree.language is RUST:
        return not any(map(_is_constant, node.outwards()))
    return not node.head.startswith("super(")  # which may have to come first


def _is_constant(node: Node) -> bool:
    if node.type == "function_item":
        return any(child.type == "function_modifiers" and "const" in child.text for child in node.children)
    return node.type in ("const_item", "static_item", "const_block")
