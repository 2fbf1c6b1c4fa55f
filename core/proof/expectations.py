"""What an old test expected, and what it expects now: in its own lines, or in those of a snapshot, table or helper."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from textwrap import dedent
from typing import NamedTuple

from loopboard.core.proof import likeness
from loopboard.core.proof.change import CODE, Change
from loopboard.core.proof.comparing import family
from loopboard.core.proof.per_test import Results, Verdict, title_of
from loopboard.core.proof.renames import Renames
from loopboard.core.proof.written_tests import WrittenTests
from loopboard.core.syntax.code import Code, blanked
from loopboard.core.syntax.parts import Kind

_WHOLE = 20  # lines of a test that are shown in full
_LONGEST = 2000  # characters of each side
_MOST_LINES = 3000  # comparing takes quadratic time
_MOST_COMPARED = 200  # new tests, in the search for the one that replaces an old one
_SNAPSHOT_NAME = re.compile(r"exports\[|# name: |snapshots\[")


@dataclass(frozen=True, slots=True)
class Changed:
    test: str
    before: str
    after: str | None  # None if it was removed
    names: Collection[str] = ()  # under which it runs now, or the label of a check that counts as one test


class _Hunk(NamedTuple):
    about: str  # its file, and the name of its snapshot
    before: str
    after: str


class Expectations:
    def __init__(self, change: Change, paths: Collection[str] = ()) -> None:
        """`paths` are the changed files that say what is expected."""
        self.change, self._paths, self._renames = change, sorted(paths), Renames(change)
        self._followed: dict[str, WrittenTests] = {}

    def as_followed(self) -> dict[str, bytes]:
        """The old tests with the source's new names, for each file in which that makes a difference."""
        found = {}
        for path in (path for path in self._paths if CODE.search(path)):
            if (source := self.followed(path).code.source) != self._old_tests(path).encode(errors="replace"):
                found[path] = self.change.source_of(path) + source if path in self.change.inline else source
        return found

    def followed(self, path: str) -> WrittenTests:
        if path not in self._followed:
            self._followed[path] = WrittenTests(Code(path, self._renames.follow(path, self._old_tests(path))))
        return self._followed[path]

    def of_whole_check(self, label: str) -> list[Changed]:
        """Where no test can be named, each file stands for its tests."""
        found = []
        for path in self._paths:
            hunks = [hunk for hunk in self._hunks if hunk.about.partition("\n")[0] == path]
            before, after = _joined(hunks)
            if hunks:
                found.append(Changed(path, before, None if self.change.paths.get(path) == "D" else after, (label,)))
        return found

    def only_loads_differently(self, path: str) -> bool:
        """Is all of this old test file still there, apart from its imports and its package? It may have moved."""
        if not (path in self.change.tests and CODE.search(path)) or self.change.paths[path] == "A":
            return False
        is_gone = self.change.paths[path] == "D"
        holders = filter(CODE.search, self.change.tests) if is_gone else [path]
        was = _own_lines(self.followed(path).code)
        return any(_is_within(was, _own_lines(self.change.code(each))) for each in holders)

    def beside(self, test: str) -> tuple[str, str]:
        """The changed lines that are most likely behind a test whose own lines have not changed."""
        title, own = title_of(test).removeprefix("test_").removeprefix("Test"), self.change.file_of(test, old=True)
        hunks = [hunk for hunk in self._hunks if hunk.before] or self._hunks
        stem = own.rpartition("/")[2].partition(".")[0] if own else title
        hunks = [hunk for hunk in hunks if stem in hunk.about] or hunks
        named = re.compile(rf"(?<![^\W_]){re.escape(title)}(?![^\W\d])")
        return _joined([hunk for hunk in hunks if named.search(hunk.about)] or hunks)

    def _old_tests(self, path: str) -> str:
        if path in self.change.inline:
            return self.change.test_module(path, old=True).decode(errors="replace")
        return self.change.text(path, old=True)

    @cached_property
    def _hunks(self) -> list[_Hunk]:
        found = []
        for path in self._paths:
            is_inline = path in self.change.inline
            now = self.change.test_module(path).decode(errors="replace") if is_inline else self.change.text(path)
            old, new = self._old_tests(path).splitlines(), now.splitlines()
            if "\0" in now or any("\0" in line for line in old):
                found.append(_Hunk(path, f"{path} (binary)", f"{path} (binary, changed)"))
                continue
            for was, stands in _differing(old, new):
                earlier = (old[at] for at in range(min(was.start, len(old) - 1), max(-1, was.start - 500), -1))
                name = next(filter(_SNAPSHOT_NAME.match, earlier), "")
                found.append(_Hunk(f"{path}\n{name}", "\n".join(old[was]), "\n".join(new[stands])))
        return found


class Comparison:
    """Of one check's tests, before the change and after it."""

    def __init__(self, expectations: Expectations, before: Results, now: Results) -> None:
        self._expectations, self._change, self._before, self._now = expectations, expectations.change, before, now

    def is_edited(self, test: str) -> bool:
        """Does it do something else than it did, other than to follow a new name?"""
        path = self._change.file_of(test, old=True)
        if path is None or path not in self._change.paths or not (was := self._expectations.followed(path).body(test)):
            return False
        if (names := self._successors(test)) and (now := self._change.file_of(names[0])):
            return _squeezed(was) != _squeezed(self._change.written(now).body(names[0]))
        return True

    def describe(self, test: str) -> Changed:
        change, names = self._change, self._successors(test)
        name = family(test)
        old = _lines_of(change, test, old=True)
        new = _lines_of(change, names[0], old=False) if names else []
        if old and not names:
            return self.removed(test)
        if old and new and old != new:
            return Changed(name, *_excerpts(old, new), names)
        before, after = self._expectations.beside(test)
        path = change.file_of(test, old=True)
        if path is None or change.paths.get(path) == "D":
            return Changed(name, before, after if names else None, names)
        # The names of a table's cases may be made as it runs.
        return Changed(name, before, after, names or [it for it in self._new if change.file_of(it) == path])

    def removed(self, test: str) -> Changed:
        lines = _lines_of(self._change, test, old=True)
        return Changed(family(test), _cut("\n".join(lines)) or self._expectations.beside(test)[0] or test, None)

    def lives_on(self, test: str, path: str) -> bool:
        """Does what a deleted test did go on under another name, or as a part of another test?"""
        if "::" not in test:
            return "assert" not in self._change.text(path, old=True)  # Node counts a helper file as a test
        was, others = likeness.gist(self._expectations.followed(path), test), list(self._written.values())
        return likeness.lives_on(was, others) if was.lines else bool(others)

    def _successors(self, test: str) -> Sequence[str]:
        """Its cases as they are now. It may have moved, and its title may have changed with what it expects."""
        if same := self._families.get(family(test)):
            return same
        if moved := self._new_by_title.get(title_of(test)):
            return moved
        if not (path := self._change.file_of(test, old=True)):
            return []
        was = likeness.gist(self._expectations.followed(path), test)
        best = likeness.closest(was, self._new_gists)
        return self._families[family(best)] if best else []

    @cached_property
    def _families(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self._now.verdicts:
            found.setdefault(family(name), []).append(name)
        return found

    @cached_property
    def _new(self) -> list[str]:
        known = set(map(family, self._before.verdicts))
        return [name for name in self._now.that(Verdict.PASSED) if family(name) not in known]

    @cached_property
    def _new_by_title(self) -> dict[str, list[str]]:
        return {title_of(name): self._families[family(name)] for name in self._new}

    @cached_property
    def _new_gists(self) -> Mapping[str, likeness.Gist]:
        return {name: self._written[name] for name in self._new[:_MOST_COMPARED] if name in self._written}

    @cached_property
    def _written(self) -> dict[str, likeness.Gist]:
        """The passing tests that the change wrote or edited."""
        change, found = self._change, {}
        for name in {family(name): name for name in reversed(self._now.that(Verdict.PASSED))}.values():
            if (path := change.file_of(name)) and path in change.paths:
                written = change.written(path)
                if name not in self._before.verdicts or written.body(name) != change.written(path, old=True).body(name):
                    found[name] = likeness.gist(written, name)
        return found


def _lines_of(change: Change, test: str, *, old: bool) -> list[str]:
    path = change.file_of(test, old=old)
    if path is None or not (part := change.written(path, old=old).find(test)):
        return []
    code = change.code(path, old=old)
    start, end = code.with_decorators(part)
    return dedent(code.source[code.source.rfind(b"\n", 0, start) + 1 : end].decode(errors="replace")).splitlines()


def _own_lines(code: Code) -> list[str]:
    text = blanked(code.without_comments, code.all(Kind.IMPORT)).decode(errors="replace")
    lines = (line for line in text.split("\n") if not re.match(r"""package \w+$|["']use strict""", line))
    return list(filter(None, (_squeezed([line]) for line in lines)))


def _is_within(old: list[str], new: list[str]) -> bool:
    """In one piece, so that nothing was put between its lines."""
    return "\n{}\n".format("\n".join(old)) in "\n{}\n".format("\n".join(new))


def _squeezed(lines: Sequence[str]) -> str:
    """Without what a formatter changes."""
    return re.sub(r"[\s,;]", "", "".join(lines)).replace("'", '"')


def _excerpts(old: list[str], new: list[str]) -> tuple[str, str]:
    if max(len(old), len(new)) <= _WHOLE:
        return _cut("\n".join(old)), _cut("\n".join(new))
    return _joined([_Hunk("", "\n".join(old[was]), "\n".join(new[now])) for was, now in _differing(old, new, 1)])


def _differing(old: list[str], new: list[str], context: int = 0) -> Iterator[tuple[slice, slice]]:
    same = next((at for at, (was, now) in enumerate(zip(old, new, strict=False)) if was != now), 0)
    start = max(0, same - context)
    window = slice(start, start + _MOST_LINES)
    for group in SequenceMatcher(None, old[window], new[window]).get_grouped_opcodes(context):
        yield slice(start + group[0][1], start + group[-1][2]), slice(start + group[0][3], start + group[-1][4])


def _joined(hunks: Sequence[_Hunk]) -> tuple[str, str]:
    before = "\n…\n".join(hunk.before for hunk in hunks[:_WHOLE] if hunk.before)
    after = "\n…\n".join(hunk.after for hunk in hunks[:_WHOLE] if hunk.after)
    more = "\n…" if len(hunks) > _WHOLE else ""
    return _cut(dedent(before) + more), _cut(dedent(after) + more)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"
