"""The controls. Each acts on the loop, run and gate that were on screen when its key was pressed."""

import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import click
from textual.app import SuspendNotSupported

from loopboard.core.model.closing import CLOSE
from loopboard.core.model.commands import Order, Retry, Skip
from loopboard.core.model.errors import BadInput
from loopboard.core.model.facts import Gate, GateKind
from loopboard.core.model.memory import Memo
from loopboard.core.model.options import Limits
from loopboard.core.model.text import listing, one_line, plain
from loopboard.core.store.loop import Loop
from loopboard.tui.board.actions.base import ActionGroup
from loopboard.tui.board.actions.reviewing import Reviewing
from loopboard.tui.board.dialogs.budget_form import BudgetForm
from loopboard.tui.board.dialogs.picker import Pick, Picker
from loopboard.tui.board.dialogs.question import Field, Question
from loopboard.tui.board.pages.checks import verdict
from loopboard.tui.board.pages.diff import evidence
from loopboard.tui.board.pages.entry import Entry, whole_entries
from loopboard.tui.board.pages.rewind import rewind_entries
from loopboard.tui.words import Line, Tone, progress


class Controlling(ActionGroup):
    def approve(self) -> None:
        self._answer(approved=True)

    def reject(self) -> None:
        self._answer(approved=False)

    def revise(self) -> None:
        from loopboard.core.engine.lifecycle import controls

        assert self._view.gate
        board, (loop, gate) = self._board, self._view.gate
        if Reviewing(board).open_at(loop, gate, "revise"):
            return
        title = Line(f"Revise {gate.kind} {board.styler.glyphs['dot']} {loop.name}", Tone.GATE)
        about = self._about(loop, gate, "The change is made, and then you are asked again.")
        hint = "What should change?"
        question = Question(board.styler, title, about, "revise", [Field(hint=hint)], lambda t: None if t[0] else hint)
        self._ask_at(loop, gate, question, lambda text: partial(controls.revise, gate=gate, text=text))

    def edit_plan(self) -> None:
        assert self._view.gate
        plan = self._view.gate[0].state.written_plan
        assert plan
        said = Line(f"The editor did not work. Set $EDITOR, or open {plan.file} yourself.", Tone.FAILED)
        # An error that passed through `suspend` would leave the board suspended.
        with suppress(SuspendNotSupported), self._board.app.suspend(), suppress(click.ClickException):
            click.edit(filename=plan.file)
            said = Line("A yes builds the plan as it now is on disk.")
        self._board.tell(said.text, said.tone)

    def takeover(self) -> None:
        board, loop, unit = self._board, self._view.loop, self._view.unit_to_take_over
        assert unit
        said = (
            "A running worker is stopped, and its files stay. Its conversation opens here, in place of the board. "
            "When you leave it, the checks run and the loop goes on. No attempt is used."
        )
        title = Line(f"Take over {self._view.outline.units[unit].title}?", Tone.WARNING)
        board.ask(
            Question(board.styler, title, whole_entries(said), "take over"), lambda _: self._take_over(loop, unit)
        )

    def _take_over(self, loop: Loop, unit: str) -> None:
        from loopboard.core.engine.lifecycle import controls, takeover

        said = Line(f"This terminal cannot show the session. Run `loopboard takeover {loop.name}`.", Tone.FAILED)
        with suppress(SuspendNotSupported), self._board.app.suspend():
            before = signal.signal(signal.SIGINT, signal.default_int_handler)
            try:  # an error that passed through `suspend` would leave the board suspended
                controls.refuse_inside_a_worker(self._board.loops.loops)
                is_checked = takeover.take_over(
                    Loop(loop.home), unit, lambda text: print(plain(text), file=sys.__stdout__)
                )
                said = Line(progress.after_takeover(loop.name, is_checked=is_checked, is_running=loop.alive))
            except KeyboardInterrupt:
                said = Line("The takeover was cancelled.", Tone.WARNING)
            except (BadInput, OSError) as error:
                said = Line(one_line(str(error), 400), Tone.FAILED)
            finally:
                signal.signal(signal.SIGINT, before)
        self._board.tell(said.text, said.tone)

    def lessons(self) -> None:
        from loopboard.core.engine.lifecycle import controls

        def drop(memo: Memo) -> None:
            title, forget = Line(f"Drop this {memo.kind}?", Tone.WARNING), partial(controls.forget, memo=memo)
            self._confirm(title, memo.in_full, "drop", lambda _: forget, "Later workers are not told that.")

        picks = [Pick(one_line(memo.text), "", memo.kind, partial(drop, memo)) for memo in self._view.loop.memory]
        self._board.ask(Picker(self._board.styler, "What later workers are told", picks), lambda pick: pick.do())

    def next_gate(self) -> None:
        view = self._view
        gates = [(loop, gate) for loop in view.loops for gate in loop.gates]
        loop, gate = gates[(gates.index(view.gate) + 1) % len(gates) if view.gate in gates else 0]
        self._selection.show(loop)
        self._selection.gate = loop, gate.id

    def pause(self) -> None:
        from loopboard.core.engine.lifecycle import controls

        self._send(self._view.loop, controls.pause)

    def resume(self) -> None:
        from loopboard.core.engine.lifecycle import controls

        loop = self._view.loop
        self._send(loop, controls.resume, notice="" if loop.alive else f"Starting a runner for {loop.name}…")

    def abort(self) -> None:
        from loopboard.core.engine.lifecycle import controls

        said = "The worker is ended now, and the run with it. Its files stay, and protected files are restored."
        self._confirm(Line(f"Abort {self._view.loop.name}?", Tone.FAILED), said, "abort", lambda _: controls.abort)

    def steer(self) -> None:
        from loopboard.core.engine.lifecycle import controls

        self._confirm(
            Line(f"Steer {self._view.loop.name}", Tone.ACCENT),
            "This goes into the next prompt. The worker that runs now does not see it.",
            "send",
            lambda typed: partial(controls.steer, text=typed[0]),
            "The next worker will read your note.",
            [Field(hint="Your note")],
            lambda typed: None if typed[0] else "Say what the next worker should know.",
        )

    def extend(self) -> None:
        from loopboard.core.engine.lifecycle import controls

        form = BudgetForm(self._view.run.contract.budget)
        self._confirm(
            Line(f"Extend {self._view.loop.name}", Tone.ACCENT),
            "Each figure is the new total.",
            "raise",
            lambda typed: partial(controls.extend, limits=Limits(**form.raised(typed))),
            "The budget is raised.",
            form.fields,
            form.find_problem,
        )

    def promote(self) -> None:
        from loopboard.core.engine.lifecycle import controls

        said = (
            "From now on a worker takes each failed criterion, in a worktree, and that costs money. "
            "Each fix waits at a merge gate, so nothing reaches your tree without your yes."
        )
        if not self._view.loop.alive:
            said += "\n\nThe loop has no runner, so one is started now."
        self._confirm(Line(f"Promote {self._view.loop.name}?", Tone.GATE), said, "promote", lambda _: controls.promote)

    def rewind(self) -> None:
        assert self._view.tick
        self._rewind(self._view.tick.id, f"to after tick {self._view.tick.number}")

    def undo_rewind(self) -> None:
        self._rewind(None, "to before its last rewind")

    def retry(self) -> None:
        self._order(Retry, "It is opened again, with new attempts.")

    def skip(self) -> None:
        from loopboard.core.engine.lifecycle import controls

        closing = self._view.run.closing
        if not (closing and self._view.close_is_blocked):
            self._order(Skip, "Its half-done work is undone, and other units no longer wait for it.")
            return
        self._confirm(
            Line("Accept the risk?", Tone.WARNING),
            "\n".join([f"{closing.blocked}.", *closing.remains, "", "The work is kept, and the report records this."]),
            "accept",
            lambda _: partial(controls.order, what=Skip(CLOSE)),
            "The risk is accepted.",
        )

    def _rewind(self, tick: str | None, where: str) -> None:
        from loopboard.core.engine.lifecycle import controls

        board, loop = self._board, self._view.loop
        shown = len(loop.state.ticks), len(loop.state.rewinds)

        def confirmed(_: list[str]) -> None:
            board.loops.update([loop])
            if shown != (len(loop.state.ticks), len(loop.state.rewinds)):
                board.tell("The loop has moved on meanwhile, so nothing was rewound.", Tone.WARNING)
            else:
                self._selection.spot, done = None, f"Rewound {where}." if tick else "The rewind is undone."
                self._send(loop, partial(controls.rewind, tick=tick), done, at_once=True)

        def ask(entries: list[Entry]) -> None:
            if not board.has_dialog:
                title = Line(f"Rewind {loop.name} {where}?", Tone.WARNING)
                board.ask(Question(board.styler, title, entries, "rewind"), confirmed)

        board.in_thread(partial(rewind_entries, board.styler, loop.home, tick), ask)

    def _order(self, kind: Callable[[str], Order], said: str) -> None:
        from loopboard.core.engine.lifecycle import controls

        unit = self._view.unit_to_order
        assert unit
        order, verb = kind(unit.id), "retry" if kind is Retry else "skip"
        title = Line(f"{verb.capitalize()} {unit.id}?", Tone.WARNING)
        self._confirm(
            title,
            f"{unit.title}\n\n{said}",
            verb,
            lambda _: partial(controls.order, what=order),
            f"Asked to {verb} {unit.id}.",
        )

    def _answer(self, *, approved: bool) -> None:
        from loopboard.core.engine.lifecycle import controls

        styler, shown = self._board.styler, self._view.gate
        assert shown
        loop, gate = shown
        if Reviewing(self._board).open_at(loop, gate, "approve" if approved else "reject"):
            return
        asks = approved and gate.kind is GateKind.QUESTION
        verb = "answer" if asks else "approve" if approved else "reject"
        title = Line(f"{verb.capitalize()} {gate.kind} {styler.glyphs['dot']} {loop.name}", Tone.GATE)
        whom = "the ledger" if approved and gate.kind is GateKind.MERGE else "the next worker"
        field = Field(hint="Your answer" if asks else f"A note for {whom}, if you like")
        unanswered = "Type an answer: the worker cannot go on without one." if asks else None
        about = self._about(loop, gate, gate.if_approved if approved else gate.if_rejected)
        question = Question(styler, title, about, verb, [field], lambda typed: None if typed[0] else unanswered)
        self._ask_at(
            loop, gate, question, lambda note: partial(controls.answer, gate=gate, approved=approved, note=note)
        )

    def _ask_at(
        self, loop: Loop, gate: Gate, question: Question, control: Callable[[str], Callable[[Loop], None]]
    ) -> None:
        run = loop.run
        self._board.ask(question, lambda typed: self._send_at(loop, run, gate, control(typed[0])))

    def _about(self, loop: Loop, gate: Gate, what_follows: str) -> list[Entry]:
        styler = self._board.styler
        entries = [*whole_entries(gate.question, Tone.GATE), Entry("")]
        entries += whole_entries(what_follows, lead=f"{styler.glyphs['crumb']} ")
        tick = loop.state.ticks.get(gate.tick or "") or next(
            (t for t in reversed(loop.run.ticks) if t.checks and gate.commit), None
        )
        results = [verdict(styler, result) for result in tick.results[:8]] if tick else []
        diff = evidence(styler, loop, gate)
        if gate.paths and not diff:
            diff = [Entry(f"files: {listing(gate.paths, 20)}", Tone.MUTED)]
        return entries + [entry for part in (results, diff) if part for entry in (Entry(""), *part)]

    def _confirm(
        self,
        title: Line,
        said: str,
        verb: str,
        control: Callable[[list[str]], Callable[[Loop], None]],
        done: str = "",
        fields: list[Field] | None = None,
        find_problem: Callable[[list[str]], str | None] = lambda _: None,
    ) -> None:
        board, loop, run = self._board, self._view.loop, self._view.run
        was_over = bool(run.ending)

        def confirmed(typed: list[str]) -> None:
            board.loops.update([loop])
            if not loop.state.runs or loop.run is not run or bool(run.ending) != was_over:
                board.tell("That run has ended meanwhile, so nothing was done.", Tone.WARNING)
            else:
                self._send(loop, control(typed), done)

        board.ask(Question(board.styler, title, whole_entries(said), verb, fields or (), find_problem), confirmed)
