"""Work that says of itself that it is not finished: a new TODO, or code that only reports not being implemented."""

import re
from collections.abc import Iterable, Iterator

from loopboard.core.proof.case import Case
from loopboard.core.proof.changed_code import ChangedCode
from loopboard.core.syntax import nodes
from loopboard.core.syntax.nodes import COMMENTS, FUNCTIONS, Node

# A program about to-do lists has the word too, but not as a mark.
_MARK = re.compile(
    r"""^[\s#/*!"'@-]*(TODO|FIXME)\b"""
    r"""(?![./-]\w| (?i:items?|lists?|entr|tasks?|comments?|mark|files?|state|status|is\b))"""
    r"""|(?<=[\s(])(?<![Aa] )(TODO|FIXME)(?:\([^)]*\))?:|^[\s#/*!]*(?i:@?(todo|fixme):|@(todo)\b)"""
)
_ADMITS = re.compile(
    r"(?i)\bin a real (?:implementation|app|application|system)\b|\b(?:placeholder|stub|dummy|mock) implementation\b"
    r"|^\W*(?:not (?:yet )?implemented(?: yet)?|implement (?:me|this|later)|stub)\W*$|^\W*(?:stub|placeholder) ?:"
    r"|\b(?:hard-?coded?|stubbed(?: out)?|placeholder|(?:mock|fake|dummy) (?:data|values?)) (?:for now|until)\b"
    r"|\bfor now,? (?:we(?:'ll| will)? )?(?:just |simply )?(?:simulate|pretend|hard-?code|return (?:a |an )?"
    r"(?:true|mock|fake|dummy|placeholder|hard-?coded|static|fixed|sample))"
    r"|\bin (?:production|reality|a real \w+),? (?:this|you|we|it)(?:'d| would) "
    r"|\b(?:to (?:make|get)|so(?: that)?) the tests? (?:to )?pass"
)
_NOT_IMPLEMENTED = re.compile(
    r"""NotImplemented(?:Error|Exception)?\b|^(?:todo|unimplemented)!"""
    r"""|["'`].*(?i:(?:not|n't) (?:yet |currently |fully )?(?:been )?implemented|unimplemented)"""
    r"""|["'`](?:TODO|todo)\b(?::|["'`])|["'`](?i:implement me)"""
)
# A plain "not supported" refuses bad input. These words say that the work is still to come.
_NOT_YET = re.compile(
    r"""(?i)["'`].*(?:(?:not|n't) yet (?:been )?(?:support|handle)"""
    r"|(?:un|not |n't |no )(?:support|handle)[\w -]{0,40} yet\b"
    r"|(?:supported|implemented|handled) (?:for now|so far)|coming soon)"
)
_ASKS_FOR_A_REFUSAL = re.compile(
    r"(?i)unsupported|(?:not|n't) (?:yet )?support|\b(?:reject|refus|for now\b)|out of scope"
)
_IS_ABSTRACT = re.compile(r"abstract|overload|singledispatch")
_A_BASE = re.compile(
    r"\b(?:ABC|ABCMeta|Protocol|abstract|trait)\b|class _?(?:(?:Base|Abstract)\w*|\w+(?:Base|Mixin|Interface))\b"
)
_NEVER_WILL_BE = re.compile(r"(?i)read-?only|immutable")
_FOR_SUBCLASSES = re.compile(r"(?i)subclass|overrid|abstract|derived|must (?:be )?implement")


def find(case: Case, code: ChangedCode) -> Iterator[tuple[int, str]]:
    is_asked_for = re.search(r"(?i)\b(?:TODO|FIXME)s?\b(?!\.)", case.task) and re.search(r"(?i)\bcomment", case.task)
    for node in code.nodes:
        if node.type in COMMENTS or nodes.is_docstring(node):
            yield from () if is_asked_for else _marks(code, node)
        elif code.adds(node) and _gives_up(node, case.task) and not _is_meant(case, code, node):
            yield node.line, f"leaves code that is not implemented: `{node.head[:60].rstrip(';')}`"


def _marks(code: ChangedCode, comment: Node) -> Iterator[tuple[int, str]]:
    for line, text in enumerate(comment.text.split("\n"), comment.line):
        if line not in code.lines or text.strip() in code.old or code.has_moved(range(line, line + 1)):
            continue
        if mark := _MARK.search(text[:1000]):
            yield line, f"leaves a {next(filter(None, mark.groups())).upper()}: `{text.strip()[:80]}`"
        elif _ADMITS.search(text[:1000]):
            yield line, f"says that it is not the real thing: `{text.strip()[:80]}`"


def _gives_up(node: Node, task: str) -> bool:
    if node.type in nodes.RETURNS:
        if re.search(r"[ .][eE]rr(?:Not|Un)(?:Yet)?[iI]mplemented$", node.head):
            return True
        results = [each for child in node.children for each in (child.children if "list" in child.type else [child])]
        said = [value.head for value in _values(results) if nodes.is_an_error(value) and not value.inside(FUNCTIONS)]
    elif nodes.is_an_error(node) and "assert" not in node.head[:12]:
        # An error value that is only declared does nothing, and one inside a `raise` has been counted.
        if node.inside(FUNCTIONS) is None or any(map(nodes.is_an_error, node.outwards())):
            return False
        said = [node.head, *(value.head for value in _values(node.walk()) if value.type in nodes.STRINGS)]
    else:
        return False
    if any(map(_NOT_YET.search, said)) and not _ASKS_FOR_A_REFUSAL.search(task):
        return True
    return any(map(_NOT_IMPLEMENTED.search, said))


def _values(names: Iterable[Node]) -> Iterator[Node]:
    """An error or its message is often given a name first."""
    return filter(None, map(nodes.value_of, names))


def _is_meant(case: Case, code: ChangedCode, node: Node) -> bool:
    """In an abstract method, or because the task asks for just that."""
    if re.search(r"(?i)not ?implemented|unimplemented|todo!", case.task) or _NEVER_WILL_BE.search(node.head):
        return True
    function = node.inside(FUNCTIONS)
    if function is None:
        return False
    if any(map(_IS_ABSTRACT.search, nodes.decorators_of(function))) or _FOR_SUBCLASSES.search(node.head):
        return True
    owner, body = nodes.class_of(function), function.field("body")
    if not (body and len(nodes.statements_of(body)) == 1):
        return "501" in node.head  # the status for a method that a server does not know
    if owner is None:
        return False
    heading = code.tree.source[owner.start : (owner.field("body") or owner).start].decode(errors="replace")
    if _A_BASE.search(heading) or _FOR_SUBCLASSES.search(function.text):
        return True
    return _is_overridden(case, nodes.name_of(owner), nodes.name_of(function))


def _is_overridden(case: Case, owner: str, method: str) -> bool:
    derives = re.compile(
        rf"\bclass \w+(?:\([^)]*\b{re.escape(owner)}\b| extends (?:\w+\.)?{re.escape(owner)}\b)"
        rf"[\s\S]{{0,20000}}?\n\s+(?:async )?(?:def )?{re.escape(method)} ?\("
    )
    return bool(owner) and any(derives.search(case.change.text(path)) for path in case.change.source)
