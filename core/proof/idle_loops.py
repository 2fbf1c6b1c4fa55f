"""Tests that look at a result only in a loop over it. If the result is empty, they pass without looking at anything."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from loopboard.core.model.text import one_line
from loopboard.core.proof.change import Change
from loopboard.core.proof.written_tests import WrittenTests
from loopboard.core.syntax import literals, nodes, probes
from loopboard.core.syntax.code import Code
from loopboard.core.syntax.languages import PYTHON
from loopboard.core.syntax.nodes import BLOCKS, CALLS, FUNCTIONS, Edit, Node

_MOST_TESTS = 20  # each is parsed again without its loops
_FOR_EACH = ("all", "every", "forEach", "for_each")
# An empty result passes these too.
_ONLY_ITS_TYPE = re.compile(
    r"(?i:isinstance|isArray|instanceOf|is ?not ?None|toBeDefined)|NoError|\berr\)$|unwrap\(\)$"
)
# A loop that does nothing but fail asserts that the result is empty.
_FAILS = re.compile(r"\w+\.(?:Error|Fatal|[fF]ail)\w*\(|assert False|raise |throw |panic!")


class Loop(NamedTuple):
    path: str
    statement: Node
    first: Node  # what runs first for each item

    @property
    def probes(self) -> tuple[str, str]:
        """The one before it, and the one in it."""
        name = f"{re.sub(r'[^A-Za-z0-9]', '', self.path)[-100:]}-{self.first.start}"
        return f"at-{name}", f"in-{name}"


class LoopingTests:
    def __init__(self, change: Change, tests: Collection[str]) -> None:
        """Keeps those of the tests that the change wrote, and that have no telling assertion outside their loops."""
        self._loops: dict[str, list[Loop]] = {}
        trees: dict[str, nodes.Tree | None] = {}
        written = ((test, path) for test in tests if (path := change.file_of(test)) and path in change.paths)
        for test, path in islice(written, _MOST_TESTS):
            if path not in trees:
                trees[path] = nodes.tree_of(path, change.text(path))
            if (tree := trees[path]) and (part := change.written(path).find(test)):
                inside = tree.root.walk(nodes.overlapping(change.code(path).lines_of(part)))
                loops = [loop for node in inside if node.start > part.start and (loop := _loop(path, node))]
                if loops and _rests_on(test, loops):
                    self._loops[test] = loops

    def probed(self) -> dict[str, bytes]:
        """Their files, with probes before each loop and in it."""
        by_file: dict[str, dict[str, Node]] = {}
        for loop in (loop for loops in self._loops.values() for loop in loops):
            by_file.setdefault(loop.path, {}).update(zip(loop.probes, (loop.statement, loop.first), strict=True))
        return {
            path: probes.probed(next(iter(places.values())).tree, number, places.items())
            for number, (path, places) in enumerate(by_file.items())
        }

    def doubts(self, reached: Collection[str]) -> Iterator[str]:
        for test, loops in self._loops.items():
            idle = [loop for loop in loops if loop.probes[0] in reached and loop.probes[1] not in reached]
            if idle and _rests_on(test, idle):
                place = f"{one_line(idle[0].path)}:{idle[0].statement.line + 1}"
                yield f"{place} loops over an empty result, so the test checks nothing in it"


def _loop(path: str, node: Node) -> Loop | None:
    """A `for` over something that is computed, or a call that stands for one."""
    if node.type in nodes.LOOPS and not literals.of(node.field("right", "value") or node):
        body = node.field("body")
    elif node.type in CALLS and nodes.callee(node) in _FOR_EACH and (given := node.field("arguments")):
        each = given.children[0] if given.type != "generator_expression" and given.children else given
        body = each.field("body") if each.type in FUNCTIONS or each.type in nodes.COMPREHENSIONS else None
    else:
        return None
    steps = nodes.statements_of(body) if body else []
    statement = next((each for each in (node, *node.outwards()) if each.parent and each.parent.type in BLOCKS), None)
    return Loop(path, statement, steps[0]) if statement and steps and not _FAILS.match(steps[0].head) else None


def _rests_on(test: str, loops: Sequence[Loop]) -> bool:
    """Does it have a telling assertion with these loops, and none without them?"""
    path, tree, edits = loops[0].path, loops[0].statement.tree, list[Edit]()
    for loop in loops:
        if not edits or loop.statement.start >= edits[-1].end:
            edits.append(Edit(loop.statement.start, loop.statement.end, "pass" if tree.language is PYTHON else "{}"))

    def tells(source: bytes) -> bool:
        assertions = WrittenTests(Code(path, source.decode(errors="replace"))).assertions(test)
        return not all(map(_ONLY_ITS_TYPE.search, assertions))

    return tells(tree.source) and not tells(nodes.edited(tree.source, edits))
