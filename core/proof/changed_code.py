"""The lines of source code that a change adds or edits, with each file's syntax tree. Lines count from 0."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from loopboard.core.model.text import one_line
from loopboard.core.proof.change import Change
from loopboard.core.syntax import nodes
from loopboard.core.syntax.languages import language_of
from loopboard.core.syntax.nodes import Node, Tree

_NOT_WRITTEN_HERE = re.compile(r"(?:^|/)(?:_?vendor|third_party|dist)/|\.(?:min\.js|d\.[cm]?ts|pyi|pb\.go)$|_pb2\.py$")
_GENERATED = re.compile(r"(?i)@generated|(?:code |auto-?)generated\b|do not edit")
_DOES_NOTHING = re.compile(r"(?:pass|\.\.\.|return(?: None| null| nil)?);?$|(?:raise|throw|panic|todo|unimplemented)\b")
_MOST_COMPARED = 3000  # lines between the first difference and the last; the comparison may take quadratic time


@dataclass(frozen=True)
class ChangedCode:
    path: str
    tree: Tree
    lines: frozenset[int]  # a new indentation is no change
    gaps: frozenset[int]  # lines just above ones that were only deleted
    texts: list[str]  # of all its lines, stripped
    old: str
    taken_out: frozenset[str]  # the lines that the change deletes from any source file

    @cached_property
    def nodes(self) -> list[Node]:
        """Those that reach into a changed line, but for Rust's inline tests."""
        overlaps = nodes.overlapping(self.lines)
        return list(self.tree.root.walk(lambda node: overlaps(node) and not nodes.is_for_tests(node)))

    def adds(self, node: Node) -> bool:
        """Does it start on a changed line, and has it not just been moved there?"""
        return node.line in self.lines and not self.has_moved(node.lines)

    def has_moved(self, lines: range) -> bool:
        return all(self.texts[line] in self.taken_out for line in lines if line in self.lines and self.texts[line])

    def is_new(self, function: Node) -> bool:
        """Going by its name. One that was only a stub is as good as new."""
        name = nodes.name_of(function)
        if function.line in self.lines and not (name and re.search(rf"\b{re.escape(name)}\b", self.old)):
            return True
        return name in self._stubs

    @cached_property
    def _stubs(self) -> set[str]:
        """The names that belonged only to functions that did nothing."""
        stubs, others = set[str](), {""}
        for function in tree.root.find(nodes.FUNCTIONS) if (tree := nodes.tree_of(self.path, self.old)) else ():
            steps = nodes.statements_of(function.field("body") or function)
            is_a_stub = len(steps) < 2 and all(_DOES_NOTHING.match(each.head) for each in steps)
            (stubs if is_a_stub else others).add(nodes.name_of(function))
        return stubs - others

    def place(self, line: int) -> str:
        return f"{one_line(self.path)}:{line + 1}"


def each_file(change: Change) -> Iterator[ChangedCode]:
    """One at a time, since a tree is many times as large as its text."""
    compared, taken_out = {}, set[str]()
    for path in change.source:
        if language_of(path) and not (_NOT_WRITTEN_HERE.search(path) or _GENERATED.search(change.text(path)[:500])):
            old = _stripped(change.earlier_text(path))
            lines, gaps, deleted = _compare(old, _stripped(change.text(path)))
            compared[path] = lines, gaps
            taken_out.update(old[line] for line in deleted)
    gone = frozenset(taken_out)
    for path, (lines, gaps) in compared.items():
        text = change.text(path)
        if (lines or gaps) and text and (tree := nodes.tree_of(path, text)):
            old_text = change.earlier_text(path)
            yield ChangedCode(path, tree, frozenset(lines), frozenset(gaps), _stripped(text), old_text, gone)


def _compare(old: list[str], new: list[str]) -> tuple[list[int], list[int], list[int]]:
    """The new text's changed lines, its gaps, and the old text's lines that are gone."""
    start, end, shorter = 0, 0, min(len(old), len(new))
    while start < shorter and old[start] == new[start]:
        start += 1
    while start + end < shorter and old[-1 - end] == new[-1 - end]:
        end += 1
    was, now = old[start : len(old) - end], new[start : len(new) - end]
    lines, gaps, deleted = list[int](), list[int](), list[int]()
    if min(len(was), len(now)) > _MOST_COMPARED:
        in_old, in_new = set(was), set(now)
        lines = [at for at, text in enumerate(now, start) if text not in in_old]
        deleted = [at for at, text in enumerate(was, start) if text not in in_new]
    else:
        for how, old_from, old_to, new_from, new_to in SequenceMatcher(None, was, now).get_opcodes():
            if how != "equal":
                lines += range(start + new_from, start + new_to)
                deleted += range(start + old_from, start + old_to)
            if how == "delete":
                gaps.append(start + new_from - 1)
    return [line for line in lines if new[line]], gaps, deleted


def _stripped(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n")]
