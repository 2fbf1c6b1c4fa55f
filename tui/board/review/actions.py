"""What the review's keys do. Each line of its table of keys names one method."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from msgspec.structs import replace
from textual.app import App, SuspendNotSupported
from textual.screen import Screen

from loopboard.core.model import comments
from loopboard.core.model.commands import LONGEST_NOTE
from loopboard.core.model.comments import Comment
from loopboard.core.model.concerns import LABELS
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import count, fenced, plain
from loopboard.tui.board.dialogs.help import keys_dialog
from loopboard.tui.board.dialogs.picker import Pick, Picker
from loopboard.tui.board.dialogs.question import Question
from loopboard.tui.board.keys import REVIEW_KEYS, Keymap
from loopboard.tui.board.pages.entry import whole_entries
from loopboard.tui.board.review import outside
from loopboard.tui.board.review.file_page import MARGIN
from loopboard.tui.board.review.items import MARKS
from loopboard.tui.board.review.reading import Node, Reading
from loopboard.tui.words import Line, Tone

T = TypeVar("T")
_FAR = 10**9
_NO_FILE, _NO_GATE = "Open a file first.", "No gate is open for this change."


@dataclass(frozen=True, slots=True)
class Reply:
    """An answer that may be given. `send` gets its text, and what to call once that has been delivered."""

    verb: str
    title: str
    effect: str
    send: Callable[[str, Callable[[], None]], None]
    hint: str = ""
    takes_comments: bool = False
    needs_words: bool = False
    takes_text: bool = True


class Host(Protocol):
    reading: Reading
    keys: Keymap
    in_list: bool

    @property
    def app(self) -> App[Any]: ...

    def tell(self, text: str, tone: Tone = ...) -> None: ...

    def ask(self, dialog: Screen[T | None], then: Callable[[T | None], object] = ...) -> None: ...

    def leave(self) -> None: ...


class ReviewActions:
    def __init__(self, host: Host, replies: Mapping[str, Reply]) -> None:
        self._host, self._reading, self._replies = host, host.reading, replies
        self._drafts: dict[object, str] = {}  # what was typed before Escape

    def do(self, names: list[str]) -> None:
        """The first that applies. If none does, say why."""
        if name := next((name for name in names if self._why_not(name) is None), None):
            getattr(self, name.replace("-", "_"))()
        elif reason := self._why_not(names[0]):
            self._host.tell(reason, Tone.MUTED)

    def labels(self) -> dict[str, str]:
        """For the footer."""
        labels = {key.id: key.label for key in REVIEW_KEYS if key.label and self._why_not(key.id) is None}
        if "revise" in labels and self._reading.marks.notes.unsent:
            labels["revise"] = "send"
        return labels | ({"approve": self._replies["approve"].verb} if "approve" in labels else {})

    def _why_not(self, name: str) -> str | None:
        reading = self._reading
        file = reading.node.file
        holds, otherwise = {
            "next-concern": (reading.subject.concerns, "The checks leave nothing to look at."),
            "previous-concern": (reading.subject.concerns, ""),
            "next-unit": (reading.units, "The change has only one unit."),
            "comment": (file or isinstance(reading.item.about, Comment), _NO_FILE),
            "select": (reading.page and reading.item.line >= 0, "Go to a line of a diff first."),
            "delete-comment": (isinstance(reading.item.about, Comment), "Go to a comment first."),
            "copy-comments": (reading.marks.notes.unsent, "There is no comment to copy."),
            "seen": (file, _NO_FILE),
            "editor": (file and file.how != "D", "Open a file that still exists."),
            "approve": ("approve" in self._replies, _NO_GATE),
            "reject": ("reject" in self._replies, _NO_GATE),
            "revise": ("revise" in self._replies, "No revision can be made from here."),
        }.get(name, (True, ""))
        return None if holds else otherwise

    def up(self) -> None:
        self._move(-1)

    def down(self) -> None:
        self._move(1)

    def page_up(self) -> None:
        self._move(-self._reading.window.height)

    def page_down(self) -> None:
        self._move(self._reading.window.height)

    def top(self) -> None:
        self._move(-_FAR)

    def bottom(self) -> None:
        self._move(_FAR)

    def next_concern(self) -> None:
        self._host.in_list = False
        self._reading.next_concern(1)

    def previous_concern(self) -> None:
        self._host.in_list = False
        self._reading.next_concern(-1)

    def next_file(self) -> None:
        if not self._reading.next_file(1):
            self._host.tell("That was the last file.", Tone.MUTED)

    def previous_file(self) -> None:
        if not self._reading.next_file(-1):
            self._reading.show(Node(self._reading.node.among))

    def next_change(self) -> None:
        self._reading.next_change(1)

    def previous_change(self) -> None:
        self._reading.next_change(-1)

    def next_unit(self) -> None:
        self._reading.next_unit()

    def overview(self) -> None:
        self._host.in_list = False
        self._reading.show(Node(self._reading.all), self._reading.concern)

    def side_list(self) -> None:
        self._host.in_list = not self._host.in_list

    def find(self) -> None:
        reading, self._host.in_list = self._reading, False
        picks = [
            Pick(each.path, "", each.folded, partial(reading.show, Node(reading.all, each)))
            for each in reading.all.files
        ]
        if picks:
            self._host.ask(Picker(reading.styler, "Go to a file", picks), lambda pick: pick and pick.do())

    def open(self) -> None:
        reading = self._reading
        among, file = reading.node
        if self._host.in_list and file is None and among is not reading.all:
            among.is_open = not among.is_open
        elif self._host.in_list:
            self._host.in_list = False
        elif reading.is_folded:
            reading.unfold()
        elif file is None and reading.item.about:
            reading.go_to(reading.item.about)
        elif file is None:
            self.next_file()
        elif isinstance(reading.item.about, Comment) or reading.range_from is not None:
            self.comment()

    def whole_file(self) -> None:
        self._reading.shows_whole_files, self._reading.range_from = not self._reading.shows_whole_files, None
        self._reading.rebuild()

    def seen(self) -> None:
        reading = self._reading
        among, file = reading.node
        assert file
        is_seen = not reading.marks.is_seen(among.key, file)
        reading.marks.set_seen(among.key, file, is_seen)
        if is_seen and not reading.next_file(1, unseen=True):
            self._host.tell("You have seen every file of this list, but for any that are folded.", Tone.PASSED)

    def select(self) -> None:
        reading, self._host.in_list = self._reading, False
        reading.range_from = reading.item.line if reading.range_from is None else None

    def comment(self) -> None:
        reading, about = self._reading, self._reading.item.about
        old = about if isinstance(about, Comment) and reading.range_from is None else None
        if old is None and self._host.in_list and reading.node.file:
            comment = Comment(reading.node.file.path, 0, 0, "")
        else:
            comment = old or reading.new_comment()

        def keep(text: str) -> None:
            reading.marks.put(old, replace(comment, text=text, is_sent=False) if text else None)
            reading.range_from = None
            reading.rebuild()

        quoted = [Line(line[:200], Tone.MUTED) for line in comment.quote[-2:]]
        title = Line(f"Comment on {reading.places.place_of(comment)}", Tone.ACCENT)
        self._compose(comment, title, quoted, "save", keep, comment.text, "What should change here?")

    def delete_comment(self) -> None:
        reading, about = self._reading, self._reading.item.about
        assert isinstance(about, Comment)
        reading.marks.put(about, None)
        self._drafts[replace(about, text="", is_sent=False)] = about.text
        reading.rebuild()
        self._host.tell("The comment is deleted. A new one on the same lines starts with its text.")

    def copy_comments(self) -> None:
        unsent = self._reading.marks.notes.unsent
        self._host.app.copy_to_clipboard(comments.request(unsent).encode(errors="replace").decode())
        self._host.tell(f"Sent to your terminal's clipboard: {count(len(unsent), 'comment')}")

    def approve(self) -> None:
        self._reply("approve")

    def reject(self) -> None:
        self._reply("reject")

    def revise(self) -> None:
        self._reply("revise")

    def editor(self) -> None:
        reading, file = self._reading, self._reading.node.file
        assert file
        line = reading.page.lines[reading.item.line].new if reading.page and reading.item.line >= 0 else 1
        edit = partial(outside.edit, reading.subject, file, max(1, line), may_be_theirs=not self._replies)
        if changes := self._suspended(edit):
            reading.marks.put(None, Comment(file.path, 0, 0, f"Make this change:\n{fenced(plain(changes), 'diff')}"))
            reading.rebuild()
            self._host.tell("You edited a copy, so your edit is now a comment on this file.")

    def shell(self) -> None:
        if patch := self._suspended(partial(outside.shell, self._reading.subject)):
            self._host.tell(f"What you changed there is no part of the work. It is kept in {patch}", Tone.WARNING)

    def help(self) -> None:
        glyphs = [(name, tone, f"in the margin: {words}") for name, (tone, words) in MARGIN.items()]
        glyphs += [(name, tone, LABELS[rank]) for rank, (name, tone) in MARKS.items() if name not in MARGIN]
        styler, width = self._reading.styler, self._host.app.size.width
        self._host.ask(keys_dialog(styler, self._host.keys, lambda key: self._why_not(key.id) is None, glyphs, width))

    def back(self) -> None:
        if self._reading.range_from is not None:
            self._reading.range_from = None
        elif self._host.in_list:
            self._host.in_list = False
        else:
            self._host.leave()

    def _move(self, rows: int) -> None:
        reading = self._reading
        if self._host.in_list:
            nodes = reading.nodes
            at = nodes.index(reading.node) if reading.node in nodes else 0
            reading.show(nodes[max(0, min(at + rows, len(nodes) - 1))])
        else:
            reading.move(rows)

    def _reply(self, name: str) -> None:
        reply, marks = self._replies[name], self._reading.marks
        unsent = marks.notes.unsent
        going = unsent if reply.takes_comments else []
        said = [Line(self._reading.subject.title), Line(reply.effect, Tone.MUTED)]
        if going:
            said.append(Line(f"With {count(len(going), 'comment')}, each with its lines.", Tone.ACCENT))
        elif unsent:
            said.append(Line(f"No worker will get your {count(len(unsent), 'comment')}.", Tone.WARNING))

        def check(typed: str) -> str | None:
            if reply.needs_words and not (typed or going):
                return "Say what should change, or comment on a line first."
            if (length := len(comments.request(going, typed))) > LONGEST_NOTE:
                return f"That is {length:,} characters, and {LONGEST_NOTE:,} is the most. Shorten or delete a comment."
            return None

        def send(typed: str | None) -> None:
            if typed is not None:
                self._host.leave()
                reply.send(comments.request(going, typed), lambda: marks.sent(going) if going else None)

        if not reply.takes_text:
            entries = [entry for line in said for entry in whole_entries(*line)]
            question = Question(self._reading.styler, Line(reply.title, Tone.GATE), entries, reply.verb)
            self._host.ask(question, lambda yes: send(None if yes is None else ""))
            return
        hint = "Anything to add?" if going else reply.hint
        self._compose(name, Line(reply.title, Tone.GATE), said, reply.verb, check, "", hint, send)

    def _compose(
        self,
        about: object,
        title: Line,
        said: Sequence[Line],
        verb: str,
        accept: Callable[[str], str | None],
        text: str,
        hint: str,
        then: Callable[[str | None], None] = lambda _: None,
    ) -> None:
        from loopboard.tui.board.dialogs.composer import Composer  # Textual's editor is slow to import

        def accepting(typed: str) -> str | None:
            try:
                return accept(typed)
            except OSError as error:
                return f"It could not be saved: {error}"

        def closed(typed: str | None) -> None:
            self._drafts[about] = dialog.text if typed is None else ""
            then(typed)

        dialog = Composer(
            self._reading.styler, title, said, verb, accepting, text=self._drafts.get(about) or text, hint=hint
        )
        self._host.ask(dialog, closed)

    def _suspended(self, work: Callable[[], T]) -> T | None:
        problem, result = "This terminal cannot be handed over.", None
        with suppress(SuspendNotSupported), self._host.app.suspend():
            try:  # an error that passed through `suspend` would leave the board suspended
                problem, result = "", work()
            except (BadInput, OSError) as error:
                problem = str(error)
            outside.drop_unread_keys()
        if problem:
            self._host.tell(problem, Tone.FAILED)
        return result
