"""Values that are written out in code, in a form that is the same in every language."""

import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from loopboard.core.syntax import nodes
from loopboard.core.syntax.nodes import BOOLEANS, CALLS, NOTHING, NUMBERS, STRINGS, Node, types

Value = str | float  # a number has no sign

COLLECTIONS = types(
    "list tuple set array array_expression tuple_expression expression_list dictionary object literal_value "
    "field_initializer_list or_pattern union_pattern tuple_pattern slice_pattern list_pattern token_tree"
)
PAIRS = types("pair keyed_element field_initializer")
_WRAPPERS = types(
    "parenthesized_expression literal_element unary_operator unary_expression reference_expression negative_literal "
    "concatenated_string case_pattern match_pattern computed_property_name"
)
_TYPED = types("composite_literal struct_expression as_expression satisfies_expression")
_ONLY_CONVERTS = re.compile(
    r"[A-Z]\w*|to_string|to_owned|to_vec|into|from|resolve|freeze|vec|dict|list|set|frozenset|tuple|float\d*|u?int\d*"
    r"|timedelta|date(?:time)?|from_(?:secs|millis)"
)
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_LONGEST_NAMED = 1000  # bytes; it is read again at each use
_MOST_NAMES = 50  # that are followed for one expression; they may refer to each other
_TOKEN = re.compile(r"""(["'`])((?:\\.|(?!\1).){0,500}+)\1|(?<![\w.])(\d[\d_]*(?:\.\d+)?)""")


def of(node: Node, *, through_names: bool = False) -> list[Value] | None:
    """All that a constant expression holds, but for keys, booleans and nulls. None if it is not constant."""
    found, stack, names_left = list[Value](), [node], _MOST_NAMES if through_names else 0
    while stack:
        node = stack.pop()
        if names_left and (value := named(node)):
            stack.append(value)
            names_left -= 1
        elif node.type in STRINGS or node.type in NUMBERS or node.type == "char_literal":
            if any(child.type in ("interpolation", "template_substitution") for child in node.children):
                return None
            found += list(in_text(node.head))[:1]
        elif node.type in PAIRS or node.type == "keyword_argument":
            stack.append(node.children[-1])
        elif node.type in COLLECTIONS or node.type in _WRAPPERS:
            if not node.children and node.head == "_":
                return None
            stack += node.children
        elif node.type in nodes.OPERATIONS and (number := _worked_out(node)) is not None:
            found.append(abs(number))
        elif node.type in _TYPED:
            stack.append(node.field("body") or node.children[0])
        elif node.type in CALLS and _ONLY_CONVERTS.fullmatch(nodes.callee(node)) and not nodes.is_an_error(node):
            if _is_a_method_call(node) or (not (given := _converted(node)) and node.type != "new_expression"):
                return None
            stack += given
        elif not (node.type in BOOLEANS or node.type in NOTHING or node.head == "None"):
            return None
    return found[::-1]


def named(name: Node) -> Node | None:
    """The value of a named constant. A collection that starts empty, or that a function adds to, is none."""
    value = nodes.value_of(name)
    if value is None or value.end - value.start > _LONGEST_NAMED:
        return None
    if value.type in COLLECTIONS | _TYPED | CALLS:
        scope = value.inside(nodes.FUNCTIONS)
        if not of(value) or (scope and re.search(rf"\b{re.escape(name.head)}\.", scope.text)):
            return None
    return value


def in_text(text: str) -> Iterator[Value]:
    """It needs no grammar, so it also reads a file of data."""
    for token in _TOKEN.finditer(text):
        if token[1]:
            yield token[2]
        else:
            with suppress(ValueError):
                yield float(token[3].replace("_", ""))


def shown(value: Value) -> str:
    return f'"{value[:40]}"' if isinstance(value, str) else f"{value:.15g}"


def _worked_out(node: Node) -> float | None:
    """Of arithmetic on numbers, such as `90 * 60`. Go's units of time count as 1."""
    node = nodes.bare(node)
    if node.type in NUMBERS:
        return next((each for each in in_text(node.head) if isinstance(each, float)), None)
    if node.type in nodes.MEMBERS and re.fullmatch(r"time\.[A-Z]\w+", node.head):
        return 1
    if node.type not in nodes.OPERATIONS or not (operation := _ARITHMETIC.get(nodes.operator_of(node))):
        return None
    left, right = map(_worked_out, node.children)
    return None if left is None or right is None else operation(left, right)


def _is_a_method_call(call: Node) -> bool:
    """`cart.Times(2)` in Go reads like the conversion `time.Duration(2)`, but `cart` is a variable."""
    called, function = call.field("function"), call.inside(nodes.FUNCTIONS)
    if not (function and called and called.type == "selector_expression"):
        return False
    first, receiver = re.split(r"\W", called.head)[0], function.field("receiver")
    return (function, first) in call.tree.bindings or bool(receiver and receiver.head.startswith(f"({first} "))


def _converted(call: Node) -> list[Node]:
    if call.type == "macro_invocation":
        return call.children[1:]
    called = call.field("function")
    receiver = called.field("value") if called and called.type == "field_expression" else None
    return [receiver] if receiver else nodes.arguments_of(call)
