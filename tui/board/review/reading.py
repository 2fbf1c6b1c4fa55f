"""Where the reviewer is: which list, which file and which row. It draws nothing, and knows no key."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from loopboard.core.model import diff
from loopboard.core.model.comments import Comment
from loopboard.core.model.concerns import Concern, Rank
from loopboard.core.model.diff import DiffLine
from loopboard.core.model.errors import BadInput
from loopboard.core.watch.subject import File, Part, Subject
from loopboard.tui.board.panes.frame import Window
from loopboard.tui.board.review import items
from loopboard.tui.board.review.file_page import FilePage, Pinned, painted
from loopboard.tui.board.review.items import About, Item
from loopboard.tui.board.review.marks import ALL, SINCE, Marks
from loopboard.tui.board.review.overview import Overview
from loopboard.tui.board.review.places import Places
from loopboard.tui.board.rows import Row
from loopboard.tui.board.styles import Styler
from loopboard.tui.words import Tone


@dataclass(eq=False)
class FileList:
    """All files, those of one unit, or those that changed since the last look."""

    key: str
    title: str
    find: Callable[[], list[File]]
    part: Part | None = None
    is_open: bool = False

    @cached_property
    def files(self) -> list[File]:
        try:
            return self.find()
        except BadInput:  # a unit's snapshots were pruned
            return []


class Node(NamedTuple):
    """With no file, the list's overview."""

    among: FileList
    file: File | None = None


class Reading:
    def __init__(self, subject: Subject, styler: Styler) -> None:
        self.subject, self.styler = subject, styler
        self.marks, self.places = Marks(subject), Places(subject)
        self.all = FileList(ALL, "What needs you", lambda: subject.files, is_open=True)
        self.since = FileList(SINCE, "Since you last looked", self.marks.changed_since, is_open=True)
        self.units = {part.id: self._list_of(part) for part in subject.parts if part.id and len(subject.parts) > 1}
        self.node = Node(self.all)
        self.items: list[Item] = []
        self.page: FilePage | None = None
        self.window = Window()
        self.cursor = 0
        self.range_from: int | None = None  # a line of the diff
        self.concern: Concern | None = None  # the one that was gone to last
        self.shows_whole_files = False
        self._width = 0
        self._unfolded: set[str] = set()
        self._lines_of = lru_cache(4)(subject.lines_of)

    @property
    def nodes(self) -> list[Node]:
        """In the order of the side list."""
        found = [Node(self.all)]
        for among in (*([self.since] if self.since.files else []), *self.units.values()):
            found += [Node(among), *(Node(among, file) for file in (among.files if among.is_open else ()))]
        return found + [Node(self.all, file) for file in self.all.files]

    @property
    def item(self) -> Item:
        return self.items[self.cursor] if self.items else Item()

    @property
    def is_folded(self) -> bool:
        file = self.node.file
        return bool(file and file.folded and file.path not in self._unfolded)

    @property
    def chosen_lines(self) -> range:
        """Of the diff."""
        here = self.item.line
        if here < 0:
            return range(0)
        other = here if self.range_from is None else self.range_from
        return range(min(here, other), max(here, other) + 1)

    def row(self, at: int) -> Row:
        row = self.items[at].row
        if self.page and row is None:
            return self.page.row(at, has_cursor=at == self.cursor)
        return row() if callable(row) else row or []

    def fit(self, width: int) -> None:
        if width != self._width:
            is_first, self._width = not self._width, width
            if is_first:
                self._open()
            else:
                self.rebuild()

    def _open(self) -> None:
        """Of a file that the checks only pass with, there is nothing to say but its diff."""
        first = next(iter(self.subject.concerns), None)
        if first and first.rank is Rank.CHANGED_TEST and first.path and not self.since.files:
            self.go_to(first)
        else:
            self.show(self.node)

    def show(self, node: Node, about: About = None) -> None:
        """With the cursor on `about`, or else on the first thing that matters."""
        self.node, self.range_from, self.window = node, None, Window()
        node.among.is_open = node.among.is_open or node.file is not None
        self._build()
        found = (at for at, item in enumerate(self.items) if about and item.about == about)
        first = (at for at, item in enumerate(self.items) if self._is_a_change(item) or (item.about and not self.page))
        self.cursor = next(found, next(first, 0))

    def read_ahead(self) -> None:
        """Fetch and colour the start of the next file, while this one is being read."""
        files = self.node.among.files
        at = files.index(self.node.file) + 1 if self.node.file else 0
        for file in (file for file in files[at : at + 1] if not file.folded):
            with suppress(BadInput, OSError):  # it is told if the file is opened
                for line in self._lines_of(file, whole=self.shows_whole_files)[: self.window.height]:
                    painted(self.styler, line.text, file.path)

    def rebuild(self) -> None:
        """With the cursor on the same line."""
        line = self.page.lines[self.item.line] if self.page and self.item.line >= 0 else None
        self._build()
        self.cursor = max(0, min(self.cursor, len(self.items) - 1))
        if line and self.page:
            code = [(at, self.page.lines[item.line]) for at, item in enumerate(self.items) if item.row is None]
            same = (at for at, each in code if each == line)
            self.cursor = next(same, next((at for at, each in code if each.new >= line.new), self.cursor))

    def move(self, rows: int) -> None:
        self.cursor = max(0, min(self.cursor + rows, len(self.items) - 1))
        if self.item.row == [] and 0 < self.cursor < len(self.items) - 1:
            self.cursor += 1 if rows > 0 else -1

    def go_to(self, about: About) -> None:
        """To its line. A concern that has none is shown above the first file of its unit."""
        if isinstance(about, File):
            self.show(Node(self.node.among if about in self.node.among.files else self.since, about))
            return
        if about is None:
            return
        self.concern = about if isinstance(about, Concern) else self.concern
        path = self.places.path_of(about) if isinstance(about, Concern) else about.path
        node = Node(self.all, next((file for file in self.all.files if file.path == path), None))
        node = (self._first_file_for(about) if isinstance(about, Concern) else None) or node
        if node.file:
            self._unfolded.add(node.file.path)
        self.show(node, about)

    def next_concern(self, step: int) -> None:
        concerns = self.subject.concerns
        last = next((at for at, each in enumerate(concerns) if each is self.concern), -1 if step > 0 else 0)
        self.go_to(concerns[(last + step) % len(concerns)])

    def next_file(self, step: int, *, unseen: bool = False) -> bool:
        """Within the list that is shown. From the first overview, what is new comes first."""
        among = self.since if self.node == Node(self.all) and self.since.files else self.node.among
        files = among.files
        at = files.index(self.node.file) if self.node.file else -1
        later = files[at + 1 :] if step > 0 else files[: max(0, at)][::-1]
        if unseen:
            later = [file for file in (*later, *files[:at]) if not (file.folded or self.marks.is_seen(among.key, file))]
        if later:
            self.show(Node(among, later[0]))
        return bool(later)

    def next_change(self, step: int) -> None:
        starts = [
            at
            for at, item in enumerate(self.items)
            if self._is_a_change(item) and not item.start and not self._is_a_change(Item(item.line - 1))
        ]
        ahead = [at for at in starts[::step] if (at - self.cursor) * step > 0]
        if ahead:
            self.cursor = ahead[0]
        else:
            self.next_file(step)

    def next_unit(self) -> None:
        """After the last, all files again."""
        lists = [self.all, *self.units.values()]
        among = lists[(lists.index(self.node.among) + 1) % len(lists) if self.node.among in lists else 1]
        for each in self.units.values():
            each.is_open = each is among
        self.show(Node(among, next(iter(among.files), None)))

    def unfold(self) -> None:
        assert self.node.file
        self._unfolded.add(self.node.file.path)
        self.show(self.node)

    def new_comment(self) -> Comment:
        """On the chosen lines, counted as the whole change counts them. It has no text yet."""
        file, chosen = self.node.file, self.chosen_lines
        assert file
        lines = [line for line in self.page.lines[chosen.start : chosen.stop] if line.is_code] if self.page else []
        if not lines:
            return Comment(file.path, 0, 0, "", tree=self.subject.span.new)
        numbers = [line.new for line in lines if line.is_in_new_file] or [lines[-1].new]
        [moved] = self.subject.maps(file.path, [file.new], self.subject.span.new)
        first, last = moved.nearest(numbers[0]), moved.nearest(numbers[-1])
        return Comment(file.path, first, last, "", diff.quote(lines), self.subject.span.new)

    def _first_file_for(self, concern: Concern) -> Node | None:
        """For one that is about a unit as a whole."""
        if not concern.unit or self.places.path_of(concern):
            return None
        among = self.units.get(concern.unit, self.all)
        return Node(among, among.files[0]) if among.files else None

    def _list_of(self, part: Part) -> FileList:
        return FileList(f"unit {part.id}", part.name, lambda: self.subject.files_in(part.spans()), part)

    def _is_a_change(self, item: Item) -> bool:
        if self.page is None or item.row is not None or item.line < 0:
            return False
        return self.page.lines[item.line].sign in (diff.ADDED, diff.REMOVED)

    def _build(self) -> None:
        (among, file), comments = self.node, self.marks.notes.comments
        self.page = None
        if file is None:
            overview = Overview(self.styler, self._width, self.subject, self.places)
            if among.part:
                self.items = list(overview.of_unit(among.part, among.files))
            elif among is self.since:
                self.items = list(overview.since(comments, among.files))
            else:
                self.items = list(overview.of_all(comments, self.since.files))
        elif self.is_folded:
            self._say(f"Folded: {file.folded}. Enter shows it.", Tone.MUTED)
        else:
            try:
                self.page = self._file_page(among, file, comments)
                self.items = self.page.items
            except (BadInput, OSError) as error:  # its snapshots may have been pruned since the review was opened
                self._say(f"This file cannot be shown: {error}", Tone.FAILED)

    def _say(self, text: str, tone: Tone) -> None:
        self.items = [Item(row=row) for row in items.wrapped(self.styler, text, self._width, tone)]

    def _file_page(self, among: FileList, file: File, comments: Sequence[Comment]) -> FilePage:
        lines = self._lines_of(file, whole=self.shows_whole_files) or [
            DiffLine(diff.REMARK, 0, 0, "The file is empty.")
        ]
        concerns = [each for each in self.subject.concerns if not among.part or each.unit == among.part.id]
        # The lines of an earlier proof's comments cannot be found again, since its trees are gone.
        comments = [each for each in comments if not (each.is_sent and self.subject.objects)]
        pinned = list(self.places.pinned([*concerns, *comments], file, lines))
        if among is not self.all:  # it shows only some of the changed lines
            shown = {0, *(line.new for line in lines)}
            pinned = [each for each in pinned if each.last in shown or (among.part and each.about in concerns)]
        if self.concern and self._first_file_for(self.concern) == Node(among, file):
            pinned.append(Pinned(self.concern, 0, 0))
        margin = self.places.margin([among.part] if among.part else self.subject.parts, file)
        return FilePage(self.styler, self._width, file.path, lines, margin, pinned)
