"""Names that a change renames or moves, and old tests as they would read if they had followed those and nothing else.

Only a name that the source itself defines counts. `ValueError` for `TypeError`, or another word in a string, is a
change of behaviour.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from loopboard.core.proof.call_forms import CallForms
from loopboard.core.proof.change import CODE, Change
from loopboard.core.proof.written_tests import inline_modules
from loopboard.core.syntax.code import Code, blanked
from loopboard.core.syntax.parts import Kind, Part

_WORD = re.compile(r"(?<!\w)[^\W\d]\w*")
_DECLARED = re.compile(
    r"\b(?:class|type|struct|enum|interface|trait|mod|package|static|record|object|fun|func|def|function|as) +(\w+)"
    r"|\b(?:self|this|exports)\.(\w+) *[:=](?!=)"
)
# Outside any function, a line starts with what it defines: a constant, a field or a member of an enum.
_MEMBER = re.compile(
    r"(?m)^[ \t]*(?:(?:export|pub|pub\(\w+\)|public|private|readonly|const|let|var|final) +)*+"
    r"(\w++)(?:\??:(?!:)| *=(?!=)|,?$|\(.*\),$| +[\w*\[{])"
)
_PARAMETER = re.compile(r"[(,{*]\s*(?:mut +)?(\w+)")
_LITERALS = frozenset({"True", "False", "None", "true", "false", "null", "undefined", "nil"})
_NAMES_CODE = re.compile(r"""import|require|from |(?i:mock)|patch|spyOn|stub|[gs]etattr|^\s*(?:\w+ )?"[\w./-]+"$""")
_LONGEST_LINE = 1000


class Renames:
    def __init__(self, change: Change) -> None:
        self._change, self._call_forms = change, CallForms(change)

    def follow(self, path: str, old: str) -> str:
        """`old` is the earlier text of this file's tests. A line that the change has kept stays as it is."""
        change = self._change
        text = self._renamed(path, old) if self._names else old
        if change.paths.get(path) != "M":
            return text
        now = change.test_module(path).decode(errors="replace") if path in change.inline else change.text(path)
        if self._call_forms.are_all_that_differs(Code(path, old), Code(path, now)):
            return now
        if not path.endswith(".go") and self._has_moved_a_name:
            return _with_imports_of(Code(path, now), Code(path, text))
        return text

    def _renamed(self, path: str, old: str) -> str:
        code, lines = Code(path, old), []
        unquoted = blanked(code.source, code.all(Kind.STRING)).split(b"\n")
        for line, bare in zip(code.source.split(b"\n"), unquoted, strict=True):
            text = line.decode(errors="replace")
            if text.strip() in self._kept_lines:
                lines.append(text)
            elif _NAMES_CODE.search(text):
                lines.append(self._swap(text))
            else:
                lines.append(self._swap_outside_strings(line, bare))
        return "\n".join(lines)

    def _swap(self, text: str) -> str:
        return _WORD.sub(lambda word: self._names.get(word[0], word[0]), text)

    def _swap_outside_strings(self, line: bytes, bare: bytes) -> str:
        def swapped(word: re.Match[bytes]) -> bytes:
            is_quoted = bare[word.start() : word.end()] != word[0]
            return word[0] if is_quoted else self._swap(word[0].decode(errors="replace")).encode()

        return re.sub(rb"[\w\x80-\xff]+", swapped, line).decode(errors="replace")

    @cached_property
    def _kept_lines(self) -> set[str]:
        change = self._change
        return {line.strip() for path in (*change.tests, *change.inline) for line in change.text(path).split("\n")}

    @cached_property
    def _defined(self) -> dict[str, tuple[Counter[str], Counter[str]]]:
        """What each source file defined, and what it defines now."""
        change = self._change
        return {
            path: (Counter(_definitions(change.code(path, old=True))), Counter(_definitions(change.code(path))))
            for path in change.source
            if CODE.search(path)
        }

    @cached_property
    def _has_moved_a_name(self) -> bool:
        left = {name for old, new in self._defined.values() for name in old - new}
        return any(not left.isdisjoint(new - old) for old, new in self._defined.values())

    @cached_property
    def _names(self) -> dict[str, str]:
        """A line that reads the same but for such names says which became which."""
        change = self._change
        was, now = Counter[str](), Counter[str]()
        for old, new in self._defined.values():
            was.update(old)
            now.update(new)
        gone, arrived = set(was - now), set(now - was)
        for path, (old, new) in self._defined.items():
            # A module is named by its path, and so is one that a name has left or come to.
            module = _WORD.findall(path.rpartition(".")[0]) if self._has_moved_a_name else ()
            gone.update(module if old - new else ())
            arrived.update(module if new - old else ())
        for path in (path for path in change.paths if path.endswith("Cargo.toml")):
            before, after = (_crates(change.text(path, old=old)) for old in (True, False))
            gone |= before - after
            arrived |= after - before
        if not (gone and arrived):
            return {}
        names, votes = gone | arrived, Counter[tuple[str, str]]()
        paths = [path for path in change.paths if CODE.search(path)]
        before, after = (_lines(change, paths, old=old) for old in (True, False))
        shapes = dict(_shape(line, names) for line in sorted(after - before))
        for shape, words in (_shape(line, names) for line in sorted(before - after)):
            pairs = zip(words, shapes.get(shape, ()), strict=False)
            votes.update((old, new) for old, new in pairs if old != new and old in gone and new in arrived)
        return dict(pair for pair, _ in reversed(votes.most_common()))


def _definitions(code: Code) -> Iterator[str]:
    functions, tests = code.all(Kind.FUNCTION), inline_modules(code)
    bare = blanked(code.without_comments, [*code.all(Kind.STRING), *code.all(Kind.IMPORT), *tests])
    found = [declared or field for declared, field in _DECLARED.findall(bare.decode(errors="replace"))]
    found += _MEMBER.findall(blanked(bare, functions).decode(errors="replace"))
    for function in (each for each in functions if bare[each.start : each.start + 1].strip()):
        start, end = function.parameters
        found += [function.name, *_PARAMETER.findall(bare[start:end].decode(errors="replace"))]
    return (name for name in found if _WORD.fullmatch(name) and name not in _LITERALS)


def _crates(manifest: str) -> set[str]:
    """The names that a Cargo.toml gives, as code writes them."""
    return {name.replace("-", "_") for name in re.findall(r"""(?m)^\s*name *= *["']([\w-]+)""", manifest)}


def _lines(change: Change, paths: list[str], *, old: bool) -> set[str]:
    texts = (change.text(path, old=old) for path in paths)
    return {line.strip() for text in texts for line in text.split("\n") if len(line) < _LONGEST_LINE}


def _shape(line: str, names: set[str]) -> tuple[str, list[str]]:
    """The line without these names and without spaces, and the names in their order."""
    shape = _WORD.sub(lambda word: "\0" if word[0] in names else word[0], line)
    return "".join(shape.split()), [word for word in _WORD.findall(line) if word in names]


def _with_imports_of(new: Code, old: Code) -> str:
    theirs, ours = _imports(new), _imports(old)
    if not ours:
        return old.source.decode(errors="replace")
    source, first = old.source, min(part.start for part in ours.values())
    for text, part in sorted(ours.items(), key=lambda each: -each[1].start):
        if text not in theirs:
            source = source[: part.start] + source[part.end :]
    added = "".join(f"{text}\n" for text in theirs if text not in ours)
    return (source[:first] + added.encode() + source[first:]).decode(errors="replace")


def _imports(code: Code) -> dict[str, Part]:
    parts = (part for part in code.all(Kind.IMPORT) if all(it.kind is Kind.GROUP for it in code.around(part.start)))
    return {code.text(part): part for part in parts}
