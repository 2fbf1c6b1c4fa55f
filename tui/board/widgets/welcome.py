"""What the board says when it has no loop to draw."""

import shlex

from loopboard.core.store.home import Project
from loopboard.core.store.loop import Loop
from loopboard.tui.board.look import Look
from loopboard.tui.board.pages import Entry
from loopboard.tui.board.widgets.entries import Entries
from loopboard.tui.board.widgets.pane import set_titles
from loopboard.tui.words import Tone


class Welcome(Entries):
    def show(self, look: Look, project: Project, damaged: list[Loop]) -> None:
        from loopboard.core.formats import found_in

        set_titles(self, look.dotted(look.text("loopboard", Tone.ACCENT, bold=True), project.root.name))
        entries = [Entry(line, Tone.FAILED) for loop in damaged for line in str(loop.damage).split("\n")]
        entries = [*(entries or [Entry("No loop has run in this project yet.")]), Entry("")]
        if found := found_in(project.root):
            entries.append(Entry("Start one that is here:", Tone.MUTED))
            entries += [Entry(f"loopboard run {shlex.quote(path)}", Tone.ACCENT, "  ") for path in found]
            entries.append(Entry(""))
        for purpose, command in (
            ("Write one, from four questions:", "init"),
            ("Or watch one at work, with no key:", "demo"),
        ):
            entries += [Entry(purpose, Tone.MUTED), Entry(f"loopboard {command}", Tone.ACCENT, "  "), Entry("")]
        self.fill(look, [*entries, Entry("A loop shows here as soon as it starts.", Tone.MUTED)])
