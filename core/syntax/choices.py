"""Places where a function picks a written-out answer by its argument: `if`s, a `switch` or `match`, or a table."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from loopboard.core.syntax import literals, nodes
from loopboard.core.syntax.literals import COLLECTIONS, PAIRS, Value
from loopboard.core.syntax.nodes import ASSIGNMENTS, CALLS, FUNCTIONS, IFS, OPERATIONS, RETURNS, Node, types

_TERNARIES = types("conditional_expression ternary_expression")
_SWITCHES = types("match_statement switch_statement expression_switch_statement match_expression")
_ARMS = types("case_clause switch_case expression_case match_arm")
_INDEXES = types("subscript subscript_expression index_expression")
_ROWS = PAIRS | types("array tuple tuple_expression object dictionary")
_EQUALITIES = re.compile(r"(?:Deep)?Equal(?:Fold)?|isEqual|equals|eq|isDeepStrictEqual")
_CONTAINS = re.compile(r"(?i)(?:starts|ends)_?with|includes|contains|Has(?:Prefix|Suffix)")
_IDENTIFIES = re.compile(r"""[._"'](?:id|ID|email|sku|username)["']?\]?$|[a-z]I[dD]$""")
_ANY_TEXT = re.compile(r"String|Str|Text|Any\w*|Object|Path\w*|Decimal|[A-Z]")
_ONLY_TIDIES = re.compile(
    r"(?i)strip|trim\w*|(?:to_?)?(?:lower|upper)(?:_?case)?|str(?:ing|ingify)?|to_?string|tuple|list|as_\w+|join|repr"
)
_NEGATED = {"!=": "==", "!==": "===", "not in": "in", "and": "or", "&&": "||", "or": "and", "||": "&&"}
_MOST_WAYS, _MOST_STEPS = 50, 10

_Arguments = dict[str, str]  # a function's parameters and the variables that hold a tidied one, each with its parameter
_constant = partial(literals.of, through_names=True)


class Entry(NamedTuple):
    node: Node
    inputs: list[Value]
    answer: list[Value]  # empty for a boolean or an empty collection
    parameter: str  # that is compared with its inputs
    says_nothing: bool = False  # its answer is null, or the input itself


class _Way(NamedTuple):
    """A way into a branch."""

    values: dict[str, list[Value]]  # by the argument that has them
    is_exact: bool = True  # false if an argument need only contain its value

    @property
    def inputs(self) -> list[Value]:
        return [each for values in self.values.values() for each in values]


def among(changed: Sequence[Node]) -> Iterator[list[Entry]]:
    """Those that involve these nodes. All branches of one function on the same argument are one choice."""
    functions = dict.fromkeys(node.inside(FUNCTIONS) for node in changed if node.type in IFS | _TERNARIES | _ARMS)
    for function in filter(None, functions):
        yield from _branches(function)
    for node in changed:
        if node.type in COLLECTIONS and (entries := _table(node)) and (parameter := _looked_up_by(node)):
            yield [each._replace(parameter=parameter) for each in entries]


def _branches(function: Node) -> Iterator[list[Entry]]:
    arguments, found = _arguments(function), dict[frozenset[str], list[Entry]]()
    for node in function.walk(lambda node: node.type not in FUNCTIONS):
        for way, result in _ways(node, arguments):
            if not (answer := _answer(result)) or (values := _constant(answer)) is None:
                continue
            # To look for a word, and then say yes or give that word, is an ordinary way to classify a text.
            if way.is_exact or (values and set(values).isdisjoint(way.inputs)):
                is_null = bool(re.fullmatch(r"None|nil|null|undefined|nil, nil|\"\"|''", answer.head))
                says_nothing = is_null or values == way.inputs
                entry = Entry(node, way.inputs, values, " ".join(way.values), says_nothing)
                found.setdefault(frozenset(way.values), []).append(entry)
    yield from found.values()


def _ways(node: Node, arguments: _Arguments) -> Iterator[tuple[_Way, list[Node]]]:
    """Each way into a branch of this node, with the branch's statements."""
    if node.type in IFS or node.type in _TERNARIES:
        condition, result, otherwise = node.field("condition"), node.field("consequence"), node.field("alternative")
        if node.type == "conditional_expression" and len(node.children) == 3:
            result, condition, otherwise = node.children
        if condition and result:
            for way in _required(condition, arguments):
                yield way, nodes.statements_of(result)
            for way in _required(condition, arguments, to_be=False):
                yield way, _when_false(node, result, otherwise)
    elif node.type in _ARMS and (switch := node.inside(_SWITCHES)) and len(node.children) > 1:
        subject, patterns = switch.field("subject", "value"), node.children[0]
        steps = nodes.statements_of(node.children[1])
        if subject is None:  # Go's `switch { case a == 1: … }`
            for way in _required(patterns, arguments):
                yield way, steps
        elif name := _argument_in(subject, arguments):
            while len(patterns.children) == 1 and patterns.type in ("case_pattern", "match_pattern"):
                patterns = patterns.children[0]
            several = patterns.type in ("or_pattern", "union_pattern", "expression_list")
            for inputs in map(_constant, patterns.children if several else [patterns]):
                if inputs:
                    yield _Way({name: inputs}), steps


def _when_false(branch: Node, result: Node, otherwise: Node | None) -> list[Node]:
    """The statements of its `else`, or those after a guard that leaves the function."""
    if otherwise:
        is_wrapped = otherwise.type == "else_clause" and otherwise.children
        return nodes.statements_of(otherwise.children[0] if is_wrapped else otherwise)
    last = [nodes.bare(each) for each in nodes.statements_of(result)[-1:]]
    if not any(each.type in RETURNS or nodes.is_an_error(each) for each in last):
        return []
    block = branch.inside(nodes.BLOCKS)
    return [each for each in block.children if each.start >= branch.end][:_MOST_STEPS] if block else []


def _required(condition: Node, arguments: _Arguments, *, to_be: bool = True) -> list[_Way]:
    """The ways to make it true, or false, if each fixes some arguments to written-out values."""
    node = nodes.bare(condition)
    if node.type == "not_operator" or (node.type == "unary_expression" and node.head.startswith("!")):
        return _required(node.children[0], arguments, to_be=not to_be) if node.children else []
    operator, operands = nodes.operator_of(node) if node.type in OPERATIONS else "", node.children
    if node.type in CALLS:
        operator, operands = _as_a_comparison(node)
    if not to_be:
        operator = _NEGATED.get(operator, "")
    if operator in ("or", "||", "and", "&&"):
        left, right = (_required(each, arguments, to_be=to_be) for each in operands)
        if operator in ("or", "||"):
            return (left + right)[:_MOST_WAYS]
        both = [_Way(a.values | b.values, a.is_exact and b.is_exact) for a, b in product(left, right)]
        return both[:_MOST_WAYS] or left or right
    if len(operands) != 2 or operator not in ("==", "===", "in"):
        return []
    for subject, given in (operands, operands[::-1]):
        if name := _argument_in(subject, arguments):
            value = literals.named(given) or given
            if operator == "in" and value.type in ("list", "tuple", "set", "array"):
                return [_Way({name: inputs}) for inputs in map(_constant, value.children[:_MOST_WAYS]) if inputs]
            return [_Way({name: inputs}, operator != "in")] if (inputs := _inputs(value)) else []
    return []


def _as_a_comparison(call: Node) -> tuple[str, list[Node]]:
    """`a.equals(b)` is `a == b`, and `a.includes(b)` is `b in a`."""
    name, operands, called = nodes.callee(call), nodes.arguments_of(call), call.field("function")
    if name == "matches" and call.type == "macro_invocation":
        return "==", call.children[-1].children
    if len(operands) == 1 and called and called.type in nodes.MEMBERS:
        operands = [*operands, called.children[0]]
    return "==" if _EQUALITIES.fullmatch(name) else "in" if _CONTAINS.fullmatch(name) else "", operands


def _inputs(value: Node) -> list[Value] | None:
    if value.type == "property_identifier":
        return [value.text]
    found = _constant(value)
    if found and isinstance(text := found[0], str) and re.match(r"[\[{]|\d+,\d", text):  # a list, compared as text
        return list(literals.in_text(text))
    return found


def _answer(branch: list[Node]) -> Node | None:
    """What a branch that does nothing else returns or assigns. It may give that a name first."""
    steps = [nodes.bare(each) for each in branch if not nodes.logs(each)]
    if len(steps) == 2 and (value := _assigned(steps[0])) and (last := _answer(steps[1:])):
        return value if last.type == "identifier" and re.search(rf"\b{re.escape(last.text)}\b", steps[0].head) else None
    if len(steps) != 1:
        return None
    if steps[0].type in RETURNS:
        return nodes.bare(steps[0].children[0]) if steps[0].children else None
    return _assigned(steps[0]) or steps[0]


def _assigned(step: Node) -> Node | None:
    node = step.children[0] if step.type == "lexical_declaration" and step.children else step
    return node.field("right", "value") if node.type in ASSIGNMENTS else None


def _arguments(function: Node) -> _Arguments:
    found = {name: name for name in nodes.parameters_of(function)}
    for node in function.find(ASSIGNMENTS):
        target, value = nodes.target_of(node), node.field("right", "value")
        if target and value and (parameter := _argument_in(value, found)):
            found[target.head] = parameter
    return found


def _argument_in(subject: Node, arguments: _Arguments) -> str:
    """Empty unless it is just arguments, at most tidied. `n % 10` and `order.state` are not what a test passes.

    `order.id` is, since it picks out one order.
    """
    if subject.type in nodes.MEMBERS | _INDEXES and _IDENTIFIES.search(subject.head):
        return subject.head if subject.children[0].head in arguments else ""
    if subject.head.startswith("typeof") or _is_one_of_a_few(subject):
        return ""
    names = []
    for node in subject.walk():
        if node.type in CALLS and not _ONLY_TIDIES.fullmatch(nodes.callee(node)):
            return ""
        is_a_field = node.type in nodes.MEMBERS and not (node.parent and node.parent.type in CALLS)
        if node.type in OPERATIONS or node.type in _INDEXES or node.type in FUNCTIONS or is_a_field:
            return ""
        if node.type == "identifier" and node.text in arguments:
            names.append(arguments[node.text])
    return " ".join(dict.fromkeys(names))


def _is_one_of_a_few(subject: Node) -> bool:
    """Is it a parameter whose type lists its values, as `status: Status` does? Then a case for each is complete."""
    name, function = nodes.bare(subject).head, subject.inside(FUNCTIONS)
    declared = function.field("parameters") if function and name.isidentifier() else None
    found = declared and re.search(rf"""\b{name}\??:? (["']\w+["'] \||Literal\[|[A-Z]\w*(?= ?[,)=]))""", declared.head)
    return bool(found and not _ANY_TEXT.fullmatch(found[1]))


def _table(collection: Node) -> list[Entry]:
    found = []
    for row in collection.children:
        if len(row.children) != 2 or row.type not in _ROWS:
            return []
        key, value = row.children
        inputs = _inputs(key)
        if not inputs or (answer := _constant(value)) is None:
            return []
        found.append(Entry(row, inputs, answer, ""))
    return found


def _looked_up_by(table: Node) -> str:
    """The parameter, unless something is computed from what is found. A table of units is part of a method."""
    while table.parent and (_constant(table.parent) is not None or table.parent.type.startswith("argument")):
        table = table.parent
    uses, holder = [table], table.parent
    if holder and holder.type in ASSIGNMENTS and (target := nodes.target_of(holder)):
        name = target.head.rpartition(".")[2]
        uses = [each for each in table.tree.root.walk() if each.type.endswith("identifier") and each.text == name]
        uses = [_with_its_owner(each) for each in uses]
    if lookups := dict(filter(None, map(_lookup_in, uses))):
        return "" if any(map(_is_computed_with, lookups)) else next(iter(lookups.values()))
    return next(filter(None, map(_searched_for, uses)), "")


def _with_its_owner(name: Node) -> Node:
    """`self.known` for its `known`."""
    member = name.parent
    return member if member and member.type in nodes.MEMBERS and name is member.children[-1] else name


def _searched_for(table: Node) -> str:
    """The parameter of a function that does nothing but compare with it."""
    function = table.inside(FUNCTIONS)
    operations = function.find(OPERATIONS) if function else []
    if not (function and len(operations) == 1 and nodes.operator_of(operations[0]) in ("==", "===")):
        return ""
    left, right = (_argument_in(operand, _arguments(function)) for operand in operations[0].children)
    return left or right


def _lookup_in(table: Node) -> tuple[Node, str] | None:
    """With the parameter that is its key."""
    node, function = table.parent, table.inside(FUNCTIONS)
    if node and node.type in nodes.MEMBERS and node.parent and node.parent.type in CALLS:
        node = node.parent
        keys = nodes.arguments_of(node)[:1] if nodes.callee(node) == "get" else []
    else:
        keys = node.children[1:] if node and node.type in _INDEXES and node.children[0] is table else []
    parameter = _argument_in(keys[0], _arguments(function)) if function and keys else ""
    return (node, parameter) if node and parameter else None


def _is_computed_with(lookup: Node) -> bool:
    for node in lookup.outwards():
        if node.type in OPERATIONS and nodes.operator_of(node) not in ("or", "||", "??"):
            return True
        if node.type in nodes.LOOPS or node.type in ("interpolation", "template_substitution"):
            return True
        if node.type.startswith("argument") and node.parent and nodes.callee(node.parent) == "get":
            return True  # it is only the default for another look-up
        if node.type in ASSIGNMENTS and (target := nodes.target_of(node)):
            name, function = target.head.partition(",")[0], lookup.inside(FUNCTIONS) or node
            returned = rf"\breturn (?:Ok\(|Some\()?\*?{re.escape(name)}\b(?! *[-+*/%.(\[])"
            return not re.search(returned, function.text)
        if node.type in FUNCTIONS:
            break
    return False
