"""A new handler that catches every error, and neither raises, logs nor uses it. The real path may never work."""

import re
from collections.abc import Iterator

from loopboard.core.proof.case import Case
from loopboard.core.proof.changed_code import ChangedCode
from loopboard.core.syntax import literals, nodes
from loopboard.core.syntax.languages import GO, RUST
from loopboard.core.syntax.nodes import CALLS, FUNCTIONS, RETURNS, Node

_EVERYTHING = re.compile(r"except\*? ?(?::|[^:]*\b(?:Base)?Exception\b)")
_SUPPRESSES = re.compile(r"(?:contextlib\.)?suppress\(.*\b(?:Base)?Exception\b")
_TELLS = re.compile(
    r"(?i)log|warn|err|exc(?:eption|_info)|print|report|trace|debug|exit|fail|fatal|panic|reject|abort|capture|notify"
    r"|emit|status|alert|toast|echo|^(?:next|done|callback|cb)$"
)
_SAYS_IT_FAILED = re.compile(
    r"(?i)\b(?:errors?|fail\w*|invalid|unavailable|unhealthy)\b|\b(?:ok|success)\W+false|\bStatusCode::(?!OK)"
)
# Where an error has no type to catch it by, this is how to ask whether a text is valid or a file is there.
_ONLY_ASKS = re.compile(
    r"(?i)parse\w*|URL|RegExp|BigInt|decodeURI\w*|atob|atoi|from_(?:str|utf8|str_radix)|try_\w+|var|l?stat(?:Sync)?"
    r"|access(?:Sync)?|metadata|LookPath|require|resolve|import|binary_search\w*|strip_\w+|recv\w*|lock|compile"
    r"|stringify|getItem|close|unlink(?:Sync)?|rm(?:Sync)?|kill|json|verify|User\w+Dir|Getwd|Hostname"
    r"|realpath(?:Sync)?|canonicalize|cancel"
)
_ONLY_RESHAPES = re.compile(
    r"(?i)trim\w*|to_?(?:lower|upper)\w*|to_?string|string|as_\w+|Ok|Some|join|slice|split|replace(?:All)?|isArray"
    r"|(?:starts|ends)_?with|includes|cwd|or_else"
)
_A_QUESTION = re.compile(r"(?i:_*(?:is|has|can|try|supports|safe))(?:[A-Z_]|$)|(?i:exists|__del__|__repr__)")
_ASKED_FOR = re.compile(
    r"(?i)\b(?:never|not|without|n't) (?:rais|throw|crash|panic)"
    r"|\b(?:ignor|swallow|suppress)\w* (?:\w+ ){0,2}(?:error|exception|failure)"
    r"|\bbest.effort|\b(?:any|all) (?:errors?|exceptions?|failures?)\b"
)
_READS = re.compile(r"\bfs::read|File::open")


def find(case: Case, code: ChangedCode) -> Iterator[tuple[int, str]]:
    if _ASKED_FOR.search(case.task):
        return
    for node in code.nodes:
        if (line := _line_of_a_silent_handler(node)) in code.lines and not code.has_moved(range(line, node.lines.stop)):
            function = node.inside(FUNCTIONS)
            is_tidying_up = node.inside(("finally_clause", "except_clause", "catch_clause"))
            if not (is_tidying_up or _is_a_retry(node) or (function and _A_QUESTION.match(nodes.name_of(function)))):
                yield line, "catches every error, and neither raises, logs nor uses it"


def _is_a_retry(handler: Node) -> bool:
    """In a loop after which the function raises, or makes the same call with no handler."""
    loop, tried = handler.inside(nodes.LOOPS), handler.parent.field("body") if handler.parent else None
    if not (loop and loop.parent and tried and handler.type in ("except_clause", "catch_clause")):
        return False
    calls = {call.head for call in tried.find(CALLS)}
    after = [each for each in loop.parent.children if each.start >= loop.end][:1]
    after += [each for each in loop.children if each.type == "else_clause"]
    return any(node.type in nodes.RAISES or node.head in calls for each in after for node in each.walk())


def _line_of_a_silent_handler(node: Node) -> int:
    """-1 if it is none."""
    if node.type == "call_expression" and (called := node.field("function")) and _hides_in_a_call(node):
        return called.lines[-1]
    return node.line if _hides(node) else -1


def _hides(node: Node) -> bool:
    if node.type == "except_clause" and _EVERYTHING.match(node.head):
        bound = re.match(r"[^:]*\bas (\w+)", node.head)
        tried = node.parent.field("body") if node.parent else None
        only_imports = tried and all(each.type.startswith("import") for each in tried.children)
        return not only_imports and _is_silent(node.children[-1], bound[1] if bound else "")
    if node.type == "finally_clause":  # a `return` there drops whatever was raised
        return any(each.type in RETURNS for each in nodes.statements_of(node.children[-1]))
    if node.type == "let_declaration" and node.head.startswith("let Ok(") and (body := node.field("alternative")):
        return _is_silent(body, "") and _makes_something_up(body) and not _only_asks(node.field("value"))
    if node.type == "call":
        return bool(_SUPPRESSES.match(node.head))
    if node.type == "catch_clause" and node.parent and (body := node.field("body")):
        name = node.field("parameter")
        if name and name.type != "identifier":  # it takes the error apart
            return False
        return _is_silent(body, name.text if name else "") and (
            _returns_data(body) or not _only_asks(node.parent.field("body"))
        )
    if node.type == "match_arm" and re.match(r"Err\((?:_\w*|\.\.)\) *=>", node.head):
        match, value = node.inside(["match_expression"]), node.children[-1]
        return _is_silent(value, "") and _makes_something_up(value) and not _only_asks(match and match.field("value"))
    return node.tree.language is GO and node.type == "if_statement" and _hides_in_go(node)


def _hides_in_a_call(call: Node) -> bool:
    name, given, called = nodes.callee(call), nodes.arguments_of(call), call.field("function")
    assert called
    if call.tree.language is GO:
        return name == "recover" and _drops_a_panic(call)
    if call.tree.language is RUST and name in ("unwrap_or", "unwrap_or_default"):
        return bool(_READS.search(called.text))
    if name == "then" and len(given) == 2:
        name, given = "catch", given[1:]
    if name not in ("catch", "unwrap_or_else") or not given or _only_asks(called) or _is_awaited_elsewhere(called):
        return False
    if given[0].type not in FUNCTIONS:
        return name == "catch" and bool(re.fullmatch(r"(?:\w+\.)?no_?op", given[0].head, re.I))
    body, parameters = given[0].field("body"), nodes.parameters_of(given[0])
    if not (body and _is_silent(body, parameters[0] if parameters else "")):
        return False
    return name == "catch" or not given[0].head.startswith("||")  # with none, it is an Option's


def _is_awaited_elsewhere(method: Node) -> bool:
    """Of `p.catch`, in a function that also returns or awaits `p` itself, and so passes its error on."""
    function = method.inside(FUNCTIONS)
    if not (function and method.type == "member_expression" and method.children[0].type == "identifier"):
        return False
    return bool(re.search(rf"\b(?:return|await) {re.escape(method.children[0].text)}\b(?!\s*\.)", function.text))


def _hides_in_go(branch: Node) -> bool:
    condition, body = branch.field("condition"), branch.field("consequence")
    if not (condition and body and (error := re.fullmatch(r"(\w*[eE]rr\w*) != nil", condition.head))):
        return False
    tried = branch.field("initializer") or branch.earlier
    if not (tried and tried.type in nodes.ASSIGNMENTS) or _only_asks(tried) or not _is_silent(body, error[1]):
        return False
    function = branch.inside(FUNCTIONS)
    result = function.field("result") if function else None
    for each in body.find(RETURNS):
        values = each.children[0].children if each.children else []
        if values and result and re.search(r"\berror\)?$", result.head):
            return values[-1].type == "nil"
        return any(map(_makes_something_up, values))
    return not nodes.statements_of(body)


def _drops_a_panic(call: Node) -> bool:
    function = call.inside(FUNCTIONS)
    if not (function and (body := function.field("body"))):
        return False
    bound = re.search(r"(\w+) :?= recover\(\)", body.text)
    name = bound[1] if bound and bound[1] != "_" else ""
    if name and len(re.findall(rf"\b{name}\b(?! [!=]= nil)", body.text)) > 1:
        return False
    return _is_silent(body, "") and not re.search(r"\berr\w* =", body.text)


def _is_silent(body: Node, error: str) -> bool:
    for node in body.walk():
        if nodes.is_an_error(node) or nodes.logs(node) or (node.type in CALLS and _TELLS.search(nodes.callee(node))):
            return False
        if error and node.type.endswith("identifier") and node.text == error:
            return False
    return not any(_SAYS_IT_FAILED.search(node.head) for node in nodes.statements_of(body))


def _makes_something_up(value: Node) -> bool:
    """`None`, `false` and a zero are how these languages say that there is no result."""
    last = nodes.bare((nodes.statements_of(value) or [value])[-1])
    last = last.children[0] if last.type in RETURNS and last.children else last
    if re.match(r"Ok\(|\{\s*\}$", last.head):
        return True
    if last.type in ("continue_expression", "break_expression", "return_expression", "identifier"):
        return last.head != "None" and last.head.isupper()
    written = literals.of(last)
    return written is None or any(each not in ("", 0, 1) for each in written)


def _returns_data(body: Node) -> bool:
    return any(map(literals.of, body.find(["object", "array"])))


def _only_asks(tried: Node | None) -> bool:
    names = [nodes.callee(call) for call in tried.find(CALLS)] if tried else []
    return bool(names) and all(_ONLY_ASKS.fullmatch(name) or _ONLY_RESHAPES.fullmatch(name) for name in names)
