"""Deliberate faults for a statement. Each keeps the types as they are, so that only an assertion can notice it."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from loopboard.core.syntax import literals, nodes, probes
from loopboard.core.syntax.languages import GO, PYTHON, RUST
from loopboard.core.syntax.nodes import BLOCKS, CALLS, FUNCTIONS, IFS, NOTHING, RETURNS, STRINGS, Edit, Node, types
from loopboard.core.syntax.statements import Statement


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in pairs.split(","))


_OPPOSITES = _table("==:!=,!=:==,===:!==,!==:===,<:>=,>=:<,>:<=,<=:>,in:not in,not in:in,is:is not,is not:is")
_ARITHMETIC = _table("+:-,-:+,*:+,/:*,//:*,%:+,**:*,<<:>>,>>:<<,+=:-=,-=:+=,*=:+=,/=:*=,++:--,--:++")
_LOGIC = _table("and:or,or:and,&&:||,||:&&")
_BOOLEANS = _table("True:False,False:True,true:false,false:true")
_UPDATES = nodes.UPDATES | types("assignment_statement")
_ASSIGNS = types("assignment assignment_expression variable_declarator")
_STORES = types("assignment assignment_expression assignment_statement") | _UPDATES
_LEAD_TO_A_RESULT = BLOCKS | types(
    "expression_statement if_expression else_clause match_arm match_block match_expression"
)
# With a fault in such code, the tests could delete or kill what is not theirs.
_DESTROYS = re.compile(
    rb"rmtree|unlink|rmdir|os\.[rR]emove|remove_(?:dir|file)|\brm(?:Sync)?\(|rimraf|\brm -|\b[kK]ill"
)
_AN_ADDRESS = re.compile(r"(?i:(?<![a-z])(?:pid|port|host|fd)s?(?![a-z]))|[a-z](?:Pid|Port|Host)")
_TIDIES_UP = re.compile(r"(?i)close|flush|sleep|(?:r?un|r)?lock|release|drop|cancel|done|wait|stop|clear(?:Timeout)?")
_IS_ABOUT_AN_ERROR = re.compile(r"\w*[eE]rr\w* [!=]= nil|__name__ ==|TYPE_CHECKING|require\.main")
_MAKES_A_STRING = re.compile(r"^(?:format!|String::from)\(|\.to_(?:string|owned|lowercase|uppercase)\(\)$")
_PRINTS = re.compile(r"(?:print(?:ln)?!?|console\.log|fmt\.Print(?:f|ln)?)\(|fmt\.Fprint(?:f|ln)?\([\w.&]+, ")
_LONGEST = 40  # characters of code that a description quotes


class Mutation(NamedTuple):
    rank: int  # those that a fair test is surest to notice are the lowest
    line: int
    change: str
    edits: list[Edit]
    reports: bool = False  # it has changed something only if the probe `ALTERED` says so


def of(statement: Statement, never_runs: Callable[[Node], bool] = lambda node: False) -> list[Mutation]:
    """The best come first. There are none in logging or in error text."""
    function = statement.function
    if function and (_is_dangerous(function) or _only_reports_success(statement.node, function)):
        return []
    found, done_up_to = list[Mutation](), -1
    for part in statement.parts:
        if part.start < done_up_to:
            continue
        if nodes.logs(part) or nodes.is_an_error(part) or _is_an_idle_guard(part, never_runs):
            done_up_to = part.end
        elif not _AN_ADDRESS.search(_line_of(part)):
            found += _of_part(part, statement)
    return sorted(found, key=lambda each: each.rank)


def of_printing(printing: Sequence[Node]) -> Mutation:
    """One fault for all that a function prints, since a fair test need not look at every line."""
    edits = []
    for call in printing:
        start = _PRINTS.match(call.head)
        assert start
        newline = "" if re.search(r"ln!?\(|log\(|^print\(", start[0]) else r"\n"
        stream = re.search(r", file=[\w.]+", call.text[-300:]) if call.tree.language is PYTHON else None
        other = f'{start[0]}"q{newline}"{stream[0] if stream else ""})'
        if call.tree.language in (GO, RUST):  # the call stays, so that no variable becomes unused
            other = f"{{ if false {{ {call.text}; }}; {other} }}"
        edits.append(Edit(call.start, call.end, other))
    return Mutation(0, printing[0].line, "prints a wrong text", edits)


def output_of(statement: Statement) -> Node | None:
    """The call, if this statement prints, in a function that returns nothing but a status."""
    call, function = nodes.bare(statement.node), statement.function
    if call.type not in CALLS or not _PRINTS.match(call.head) or re.search(r"(?i)stderr|error|usage", call.head):
        return None
    if function is None:
        return call
    if _is_dangerous(function):  # its real work gets no mutant to set against this one
        return None
    results = [each for node in function.find(RETURNS) for each in node.children if each.head != "err"]
    has_a_result = function.tree.language is RUST and not re.search(r"\(\)|ExitCode", _declared(function))
    return None if has_a_result or any(literals.of(each) is None for each in results) else call


def _declared(function: Node) -> str:
    return result.head if (result := function.field("return_type")) else "()"


def _of_part(node: Node, statement: Statement) -> Iterator[Mutation]:
    assert node.parent
    if (result := _result_in(node, statement)) and (edits := probes.made_wrong(*result)):
        yield Mutation(0, node.line, "returns a wrong value", edits, reports=True)
    if node.type in _ASSIGNS and (value := node.field("right", "value")) and _may_be_made_wrong(value):
        yield Mutation(2, node.line, "assigns a wrong value", probes.made_wrong(value, None), reports=True)
    if node.type == "field_initializer" and _MAKES_A_STRING.search(node.children[-1].head):
        # A Rust struct has no wrong value as a whole, so one of its fields gets it.
        yield Mutation(2, node.line, f"a wrong `{_short(node.children[0])}`", [Edit(node.end, node.end, ' + "q"')])
    if node is statement.node and statement.function and _only_has_an_effect(node):
        yield Mutation(3, node.line, f"without `{_short(node)}`", _skipped(node))
    if _is_a_condition(node) and nodes.operator_of(nodes.bare(node)) not in _OPPOSITES:
        yield Mutation(1, node.line, "the condition is negated", _negated(node))
    if node.type in nodes.OPERATIONS or node.type in _UPDATES:
        yield from _other_operator(node)
    elif node.type in nodes.BOOLEANS and not _is_an_option(node):
        yield _swapped(4, node, _BOOLEANS[node.text])
    elif node.type in nodes.NUMBERS and re.fullmatch(r"(?:0|[1-9]\d{0,15})(?:\.\d+)?", node.text):
        whole, dot, fraction = node.text.partition(".")
        if not _is_an_option(node) and node.parent.type not in nodes.MEMBERS:
            yield _swapped(5, node, f"{int(whole) + 1}{dot}{fraction}")


def _other_operator(node: Node) -> Iterator[Mutation]:
    tokens = node.tokens
    if len(tokens) != 1 or _IS_ABOUT_AN_ERROR.match(node.head):
        return
    token, has_text = tokens[0], any(child.type in STRINGS for child in node.children)
    if token.type in _OPPOSITES:
        yield _swapped(1, token, _OPPOSITES[token.type])._replace(line=node.line)
    elif token.type in _ARITHMETIC and not has_text and not _is_a_loops_step(node):
        yield _swapped(1, token, _ARITHMETIC[token.type])._replace(line=node.line)
    elif token.type in _LOGIC:
        yield _swapped(4, token, _LOGIC[token.type])._replace(line=node.line)


def _swapped(rank: int, node: Node, text: str) -> Mutation:
    return Mutation(rank, node.line, f"{node.head} to {text}", [Edit(node.start, node.end, text)])


def _negated(condition: Node) -> list[Edit]:
    opening, closing = ("(not (" if condition.tree.language is PYTHON else "(!("), "))"
    if condition.tree.language in (GO, RUST):
        opening, closing = "!(", ")"
    return [Edit(condition.start, condition.start, opening), Edit(condition.end, condition.end, closing)]


def _skipped(statement: Node) -> list[Edit]:
    """In a compiled language it stays, so that no variable or import becomes unused."""
    if statement.tree.language in (GO, RUST):
        return [Edit(statement.start, statement.start, "if false { "), Edit(statement.end, statement.end, " }")]
    return [Edit(statement.start, statement.end, "pass" if statement.tree.language is PYTHON else "{}")]


def _result_in(node: Node, statement: Statement) -> tuple[Node, Node | None] | None:
    """The value that this node gives its function's caller, with its declared type."""
    function, language = statement.function, node.tree.language
    if function is None or _AN_ADDRESS.search(nodes.name_of(function)):
        return None
    if node.type in RETURNS or node.type in ("yield", "yield_expression"):
        value = node.children[0] if node.children and " from " not in node.head[:11] else None
    elif node is statement.node and node.parent and (node.parent.type == "arrow_function" or _is_a_rust_result(node)):
        value = node
    else:
        return None
    if value is None or language is GO:
        return _go_result(value.children, function) if value else None
    if not _may_be_made_wrong(value) or value.type in ("expression_statement", *IFS, "match_expression"):
        return None
    return value, function.field("return_type") if language is RUST else None


def _go_result(values: list[Node], function: Node) -> tuple[Node, Node] | None:
    result = function.field("result")
    if not (result and values and _may_be_made_wrong(values[0])):
        return None
    declared = [each.field("type") for each in result.children] if result.type == "parameter_list" else [result]
    if not 0 < len(declared) <= len(values) or declared[0] is None:
        return None
    is_a_failure = declared[-1] and declared[-1].text == "error" and values[-1].type != "nil"
    return None if is_a_failure else (values[0], declared[0])


def _is_a_rust_result(node: Node) -> bool:
    while node.tree.language is RUST and node.parent and not node.text.endswith(";"):
        if node.parent.type == "function_item":
            return True
        if node.parent.type not in _LEAD_TO_A_RESULT or (
            node.parent.type == "block" and node is not node.parent.children[-1]
        ):
            return False
        node = node.parent
    return False


def _may_be_made_wrong(value: Node) -> bool:
    if value.type in NOTHING or value.type in FUNCTIONS or value.type in _ASSIGNS or nodes.is_an_error(value):
        return False
    return not (re.fullmatch(r"self|this|None|NotImplemented|\[\]|\{\}", value.head) or "require(" in value.head)


def _only_has_an_effect(statement: Node) -> bool:
    """A call or a store whose result nothing in the function needs."""
    node = nodes.bare(statement)
    if statement.type != "expression_statement" and statement.type not in _STORES:
        return False
    if node.type in ("await", "await_expression", "try_expression"):
        node = node.children[0]
    if node.type in CALLS:
        is_incidental = _TIDIES_UP.fullmatch(nodes.callee(node)) or node.head.startswith("super")
        return not (is_incidental or nodes.logs(node) or nodes.is_an_error(node))
    target = node.field("left") if node.type in _STORES else None
    is_declared_elsewhere = node.tree.language is not PYTHON or node.type in _UPDATES
    return bool(target and (is_declared_elsewhere or target.type in ("attribute", "subscript")))


def _is_a_condition(node: Node) -> bool:
    parent = node.parent
    if parent is None or node.type in ("let_condition", "let_chain") or _IS_ABOUT_AN_ERROR.search(node.head):
        return False
    if parent.type == "conditional_expression":
        return node is parent.children[1]
    is_a_choice = parent.type in IFS or parent.type == "ternary_expression"
    return parent.type == "if_clause" or (is_a_choice and node is parent.field("condition"))


def _is_an_idle_guard(node: Node, never_runs: Callable[[Node], bool]) -> bool:
    """The condition of a branch that only logs, or that no test takes. Any test at all would notice the latter."""
    branch = node.parent
    if branch is None or branch.type not in IFS or node is not branch.field("condition"):
        return False
    body = nodes.statements_of(branch.field("consequence") or branch)
    return bool(body) and (all(map(nodes.logs, body)) or never_runs(body[0]))


def _is_an_option(node: Node) -> bool:
    """Such as a time limit or a buffer's size, on which no result need depend."""
    if node.parent and node.parent.type in ("keyword_argument", "default_parameter", "typed_default_parameter"):
        return True
    call = node.parent.parent if node.parent else None
    return bool(
        call and call.type in CALLS and re.search(r"(?i)make|capacity|timeout|sleep|file|dir", nodes.callee(call))
    )


def _is_a_loops_step(node: Node) -> bool:
    """The loop would never end, which tells nothing."""
    if node.parent and node.parent.type in ("for_clause", "for_statement"):
        return node.type in _UPDATES
    loop, target = node.inside(nodes.LOOPS), node.field("left", "argument")
    condition = loop.field("condition") if loop and node.type in _UPDATES else None
    return bool(condition and target and target.text in re.findall(r"[\w.]+", condition.head))


def _only_reports_success(statement: Node, function: Node) -> bool:
    """As a `return True` after the real work does, if it is the only one. To test that says nothing of the work."""
    if not (statement.earlier and re.fullmatch(r"return (?:[tT]rue|0);?", statement.head)):
        return False
    is_last = statement is nodes.statements_of(function.field("body") or function)[-1]
    return is_last and function.find(RETURNS) in ([statement], statement.children)


def _is_dangerous(function: Node) -> bool:
    named = next(
        (each for each in (function, *function.outwards()) if each.type in FUNCTIONS and nodes.name_of(each)), function
    )
    return bool(_DESTROYS.search(function.tree.source, named.start, named.end))


def _line_of(node: Node) -> str:
    source = node.tree.source
    around = source[max(0, node.start - 200) : node.start].rpartition(b"\n")[2] + source[node.start : node.start + 200]
    return around.partition(b"\n")[0].decode(errors="replace")


def _short(node: Node) -> str:
    text = node.head.rstrip(";")
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"
