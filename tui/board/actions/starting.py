"""Starting a loop, after showing its contract, and writing one from four questions.

Both go through the command itself, in a process of its own: a dry run changes its process's environment, and the
board should offer exactly what the command does.
"""

import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

from loopboard.core.model.contract import Budget
from loopboard.core.model.durations import format_duration
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import plain
from loopboard.tui.board.actions.base import ActionGroup
from loopboard.tui.board.dialogs.picker import Pick, Picker
from loopboard.tui.board.dialogs.question import Field, Question
from loopboard.tui.board.offers import DEMO, INIT, PLAN, Offer, offers
from loopboard.tui.board.pages.brief import labelled
from loopboard.tui.board.pages.entry import Entry, whole_entries
from loopboard.tui.words import Line, Tone
from loopboard.tui.words.command import as_argument
from loopboard.tui.words.dry_run import DryRun
from loopboard.tui.words.errors import problem_in

_QUESTIONS = {
    "--goal": "1 What must be true?",
    "--verify": "2 Which command decides?",
    "--assets": "3 Test files to protect",
    "--max-ticks": "4 Tick limit",
    "--max-duration": "  Time limit, like 2h",
    "--tick-timeout": "  Time limit per tick",
}


class Starting(ActionGroup):
    @property
    def _root(self) -> Path:
        """With `--all`, that of the loop on screen."""
        board = self._board
        return (board.loops.projects[board.view.loop] if board.view else board.loops.project).root

    def start(self) -> None:
        board, root = self._board, self._root
        loops = [loop for loop in board.loops.loops if board.loops.projects[loop].root == root]
        picks = [Pick(offer.title, "", offer.kind, partial(self.take, offer)) for offer in offers(root, loops)]
        board.ask(Picker(board.styler, f"Start in {root.name}", picks), lambda pick: pick.do())

    def take(self, offer: Offer) -> None:
        board, root = self._board, self._root
        if offer is INIT:
            board.in_thread(partial(_usual_answers, root), partial(self._ask_for_new_loop, root))
        elif offer is PLAN:
            said = [Entry("A worker reads the project and writes a plan. Nothing is built before you approve that.")]
            title, hint = Line("Plan a feature", Tone.ACCENT), "What do you want?"
            question = Question(board.styler, title, said, "plan", [Field(hint=hint)], lambda t: None if t[0] else hint)
            board.ask(question, lambda typed: self._preview(root, ("plan", as_argument(typed[0]))))
        elif offer is DEMO:
            board.app.exit(list(offer.words))
        else:
            self._preview(root, offer.words)

    def _preview(self, root: Path, words: tuple[str, ...]) -> None:
        board = self._board
        dry_run = partial(_loopboard, root, *words, "--dry-run", "--json")

        def start(shown: DryRun) -> None:
            from loopboard.core.engine.lifecycle import controls

            controls.refuse_inside_a_worker(board.loops.loops)
            now = DryRun.from_output(dry_run().stdout)
            if now is None or _contract(now) != _contract(shown):
                raise BadInput("the contract changed while it was on screen, so nothing was started")
            _loopboard(root, *words, "--detach")

        def confirmed(draft: DryRun) -> None:
            self._selection.wanted = draft.name
            board.in_thread(partial(start, draft), notice=f"Starting {draft.name}…")

        def show(done: "subprocess.CompletedProcess[str]") -> None:
            if board.has_dialog:  # Enter came twice, or the user has turned to something else
                return
            draft = DryRun.from_output(done.stdout)
            if draft is None:  # there is nothing to do, and it has said why
                board.tell(done.stderr, Tone.WARNING)
                return
            # Criteria that all have commands are judged with no agent.
            needs_none = draft.mission == "accept" and draft.units and all(unit["checks"] for unit in draft.units)
            entries, can_start = _contract(draft), bool(draft.agent or needs_none)
            if not can_start:
                remedy = "No coding agent is installed. Install one, or set `agent-cmd` in loopboard.yaml."
                entries[:0] = [Entry(remedy, Tone.FAILED), Entry("")]
            verb = "start" if can_start else ""
            question = Question(board.styler, Line(f"Start {draft.name}?", Tone.ACCENT), entries, verb)
            board.ask(question, lambda _: confirmed(draft) if can_start else None)

        board.in_thread(dry_run, show, notice="Reading its contract…")

    def _ask_for_new_loop(self, root: Path, answers: list[str], problem: str = "") -> None:
        board = self._board

        def write(typed: list[str]) -> None:
            flags = ["--yes"]
            for flag, answer in zip(_QUESTIONS, typed, strict=True):
                flags += [
                    f"{flag}={word}" for word in (shlex.split(answer) if flag == "--assets" else [answer]) if word
                ]
            before = set(root.glob("loops/*/LOOP.md"))

            def written(_: object) -> None:
                for path in set(root.glob("loops/*/LOOP.md")) - before:
                    self._preview(root, ("run", str(path.parent)))

            init, ask_again = partial(_loopboard, root, "init", *flags), partial(self._ask_for_new_loop, root, typed)
            board.in_thread(init, written, ask_again, notice="Trying the check once…")

        said = Entry("This tries the command once, and writes a LOOP.md. No worker can change the files named.")
        entries = [*whole_entries(problem, Tone.FAILED), Entry(""), said] if problem else [said]
        fields = [Field(label, answer) for label, answer in zip(_QUESTIONS.values(), answers, strict=True)]
        board.ask(
            Question(board.styler, Line("Write a loop", Tone.ACCENT), entries, "write", fields, _find_problem), write
        )


def _usual_answers(root: Path) -> list[str]:
    from loopboard.core import ecosystems
    from loopboard.core.workspace import project_defaults

    command = ecosystems.test_command(root, root)
    return [
        "All tests pass" if command else "",
        command,
        shlex.join(project_defaults.usual_assets(root, [command])),
        "15",
        "",
        format_duration(Budget(1).tick_timeout),
    ]


def _find_problem(typed: list[str]) -> str | None:
    try:
        return None if typed[0] and typed[1] and shlex.split(typed[2]) else "The first three need an answer."
    except ValueError:
        return "A quote among the files is not closed."


def _contract(draft: DryRun) -> list[Entry]:
    entries = [entry for row in draft.contract for entry in labelled(row.label, row.text)]
    for warning in draft.warnings:
        entries += _indented(f"warning: {warning}", Tone.WARNING)
    for paragraph in filter(None, (*draft.notes, "\n".join(draft.outline))):
        entries += [Entry(""), *_indented(paragraph)]
    return [*entries, Entry("")]


def _indented(text: str, first_tone: Tone = Tone.TEXT) -> list[Entry]:
    """Each line wraps under its own indent, less the margin that a terminal gives it."""
    entries = []
    for at, line in enumerate(plain(text).split("\n")):
        words = line.lstrip()
        entries += whole_entries(words, Tone.TEXT if at else first_tone, " " * (len(line) - len(words) - 2))
    return entries


def _loopboard(root: Path, *words: str) -> "subprocess.CompletedProcess[str]":
    done = subprocess.run(
        [sys.executable, "-P", "-m", "loopboard.tui", *words],
        cwd=root,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        start_new_session=True,
    )
    if done.returncode:
        raise BadInput(problem_in(done.stderr) or f"it ended with code {done.returncode}")
    return done
