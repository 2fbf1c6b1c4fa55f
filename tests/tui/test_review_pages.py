"""The review's pages, on real trees and with no terminal."""

import asyncio

import pytest
from rich.cells import cell_len

from loopboard.core.model import concerns, diff
from loopboard.core.model.contract import Budget, Contract, Plan
from loopboard.core.model.facts import UnitStatus
from loopboard.core.model.proof import ChangedTest, Evidence, Mutants, Survivor, Untested
from loopboard.core.watch.subject import Part, Subject
from loopboard.core.watch.work import Span
from loopboard.core.workspace.snapshot_reader import SnapshotReader
from loopboard.tui.board.keys import REVIEW_KEYS
from loopboard.tui.board.preferences import Preferences
from loopboard.tui.board.review import items, outside
from loopboard.tui.board.review.app import ReviewApp
from loopboard.tui.board.review.words import changed_words

TEST = "def test_fee():\n    assert fee(50) == {}\n"
FIRST = "def fee(amount):\n    if amount > 50:\n        return 0\n    check(amount)\n    return 5\n"
EVIDENCE = Evidence(
    doubts=("app.py:4 swallows an error",),
    untested=(Untested("app.py", 3, 3),),
    tested={"app.py": (2, 4, 5)},
    mutants=Mutants(1, (Survivor("app.py", 2, "> to >="),)),
    changed_tests=(ChangedTest("test_fee", TEST.format(0), TEST.format(5), fails_on_old_code=True),),
)
ODD = {
    "crlf 한글.txt": "a\r\nb\r\n",
    "hidden.sh": "echo \x1b[8mrm -rf\x1b[0m \u202e \u3164\U000e0101\n" + "넓" * 300,
    "empty": "",
    "[red]a\x1b[2J\n.md": "x\n",
    "blob.bin": "\0\1",
    "yarn.lock": "pinned\n",
    "made/api.ts": "x\n",
    ".gitattributes": "made/* linguist-generated\n",
}


@pytest.fixture
def subject(project, monkeypatch):
    """A second unit has moved the first one's lines down by two, and changed its last."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(project.out))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("TERM", "xterm")
    trees = []
    for files in (
        {"tests/test_app.py": TEST.format(0), "gone.txt": "bye\n", "old.md": "same\n" * 9},
        {"tests/test_app.py": TEST.format(5), "app.py": FIRST},
        {"app.py": "import os\n\n" + FIRST.replace("return 5", "return 6"), **ODD},
    ):
        for path, text in files.items():
            project.write(path, text)
        if len(trees) == 2:
            project.sh("rm gone.txt; mv old.md new.md")
        trees.append(project.commit().sh("git rev-parse HEAD^{tree}"))
    root = str(project.root)
    contract = Contract("loop", "chain", None, None, root, root, Plan(()), (), Budget(1))
    parts = [
        Part("1", "1 Fees", UnitStatus.DONE, "done", EVIDENCE, lambda: [Span(*trees[:2])], lambda: trees[1]),
        Part("2", "2 More", UnitStatus.PROVEN, "proven", Evidence(), lambda: [Span(*trees[1:])], lambda: trees[2]),
    ]
    found = list(concerns.of_evidence(EVIDENCE, "1"))[::-1]
    reader = SnapshotReader(contract, project.out)
    return Subject("Merge?", contract, reader, Span(trees[0], trees[2]), project.out / "notes.json", parts, found)


def visit(subject, script, size=(80, 24)):
    async def main():
        async with ReviewApp(subject, "loop").run_test(size=size) as pilot:

            async def press(*keys):
                await pilot.press(*keys)
                return "\n".join(strip.text for strip in pilot.app.screen._compositor.render_strips())

            await pilot.pause()
            await script(press, pilot)

    asyncio.run(main())


def test_concerns_come_worst_first_and_marks_follow_their_lines(subject):
    async def script(press, pilot):
        text = await press()
        order = ["changed expectation", "doubt  app.py:6", "never run  app.py:5", "not caught  app.py:4"]
        assert sorted(order, key=text.index) == order
        assert any("== 0" in line and "== 5" in line for line in text.split("\n"))
        assert "─ tests/test_app.py" in await press("n")
        text = await press("n")
        assert all(row in text for row in ("▲ 4 +     if amount", "○ 5 +   ", "● 6 +     check", "  7 +     return 6"))
        assert pilot.app.review.reading.window.height >= 16
        assert "● 5 +     return 5" in await press("u")
        await press("G", "c", "x", "enter")
        [comment] = pilot.app.review.reading.marks.notes.comments
        assert (comment.place, comment.quote) == ("app.py:7", ("+    return 5",))

    visit(subject, script)


def test_a_comment_on_a_removed_line_stays_under_it_and_can_be_changed_and_deleted(subject):
    async def script(press, pilot):
        await press("n", "k", "k", "c", "n", "o", "escape")
        text = await press("c", "w", "enter")
        assert text.index("== 0") < text.index("┃ now") < text.index("== 5")
        assert "┃ nows" in await press("j", "enter", "s", "enter")
        assert "your comment" not in await press("j", "x")

    visit(subject, script)


def test_odd_files_fill_the_screen_at_any_size_and_hide_nothing(subject):
    folded = {file.path: file.folded for file in subject.files if file.folded}
    assert folded == {"made/api.ts": "generated", "yarn.lock": "lockfile"}

    async def script(press, pilot):
        texts = "".join([await press("]") for _ in subject.files])
        assert "Folded: lockfile" in texts and "pinned" not in texts and "pinned" in await press("enter")
        assert all(
            each in texts
            for each in ("\\x1b[8mrm -rf", "\\u202e \\u3164\\U000e0101", "Binary files", "rename from old.md", "- bye")
        )
        assert "[red]a" in texts and "\x1b" not in texts
        review = pilot.app.review
        for size in ((150, 42), (36, 30), (12, 5), (1, 1)):
            await pilot.resize_terminal(*size)
            for node in review.reading.nodes:
                review.reading.show(node)
                review.draw()
                for pane in (pane for pane in review.panes.values() if size[0] > 30 and pane.place.area):
                    widths = [sum(cell_len(span.text) for span in row) for row in pane.rows]
                    assert widths == [pane.place.width] * pane.place.height, (size, pane.id, node.file)

    visit(subject, script)


def test_a_file_whose_trees_have_gone_meanwhile_says_so(subject):
    async def script(press, pilot):
        subject.files[:] = [file._replace(new="0" * 39 + "1") for file in subject.files]
        assert "cannot be shown" in await press("slash", *"app.py", "enter")

    visit(subject, script)


def test_a_long_path_keeps_its_end_also_in_wide_characters(subject):
    styler = Preferences().styler()
    assert items.end_of(styler, "문서/설치/안내서.md", 10) == "…안내서.md"


def test_no_key_fails_on_any_page(subject):
    leaving = ("back", "comment", "editor", "shell", "find", "help", "open")

    async def script(press, pilot):
        review = pilot.app.review
        assert all(hasattr(review._actions, key.id.replace("-", "_")) for key in REVIEW_KEYS)
        for node in review.reading.nodes[:4] + review.reading.nodes[-7::2]:
            for key in (key for key in REVIEW_KEYS if key.id not in leaving):
                review.reading.show(node)
                review._actions.do([key.id])
                review.draw()
        assert "Send all comments" in await press("question_mark")

    visit(subject, script)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (["a = f(x, 1)"], ["a = f(y, 1)"], ["y"]),
        (["return total"], ["# why", "return total + tax"], [" + tax"]),
        (["one two"], ["three four"], []),
        ([], ["a = 1"], []),
    ],
)
def test_changed_words(old, new, words):
    lines = diff.parse("\n".join(["@@ -1 +1 @@", *(f"-{each}" for each in old), *(f"+{each}" for each in new)]))
    assert [new[-1][start:end] for start, end in changed_words(lines, len(lines) - 1)] == words


@pytest.mark.parametrize(
    ("editor", "command"),
    [
        ("'/My Apps/zed'", "'/My Apps/zed' --wait '/a b:7'"),
        ("vim", "vim +7 '/a b'"),
        ("/bin/code -n", "/bin/code -n --wait --goto '/a b:7'"),
        ("hx", "hx '/a b:7'"),
    ],
)
def test_an_editor_gets_the_line_in_its_own_way(editor, command):
    assert outside.editor_command(editor, "/a b", 7) == command


def test_what_else_a_gate_says_is_not_lost():
    question = (
        "Push it? The final review leaves open:\n- a point\n1 old test now expects something else:\n- t\n    was: 1\n"
        "Units (1 of 2 proven):\n- 1 A: done\n    caveat: slow\nYour own commits:\n- abc Fix\nFiles:\n- a\nA token."
    )
    assert concerns.other_lists(question) == ["Your own commits:\n- abc Fix", "A token."]
