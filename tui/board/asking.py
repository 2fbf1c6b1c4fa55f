"""The board's controls. Each acts on the loop and gate that were on screen when its key was pressed."""

from collections.abc import Callable
from functools import partial

from textual.screen import Screen

from loopboard.core.engine import controls
from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import plain
from loopboard.core.store import logs
from loopboard.core.store.loop import Loop
from loopboard.tui.board import pages
from loopboard.tui.board.dialogs import Dialog
from loopboard.tui.board.pages import Entry
from loopboard.tui.board.view import View
from loopboard.tui.words import Tone

_EVIDENCE = 2**17


def applies(action: str, view: View | None) -> bool:
    """Would this key do anything now? One that would not is neither offered nor obeyed."""
    if view is None:
        return action in ("help", "app.quit", "app.next_theme")
    run, alive = view.run, view.loop.alive
    return {
        "approve": view.gate is not None,
        "reject": view.gate is not None,
        "abort": not run.ending,
        "steer": not run.ending,
        "pause": alive and not (run.ending or run.paused),
        "resume": not run.ending and (run.paused or not (alive or view.gate)),
        "walk": len(run.ticks) > 1,
        "follow": view.chosen_tick is not None,
        "next_loop": len(view.loops) > 1,
    }.get(action, True)


def answer(screen: Screen[None], view: View, *, approved: bool) -> None:
    loop, gate = view.loop, view.gate
    assert gate
    verb = "approve" if approved else "reject"
    entries = [Entry(gate.question, Tone.GATE), Entry(""), Entry(gate.if_approved if approved else gate.if_rejected)]
    if gate.evidence:
        entries += [Entry(""), *pages.diff_entries(view.look, logs.excerpt(loop.home.path / gate.evidence, _EVIDENCE))]

    def confirmed(note: str) -> None:
        if gate not in loop.gates:
            screen.notify("That gate is no longer open, so nothing was answered.", severity="warning")
        else:
            act(screen, view, partial(controls.answer, gate=gate, approved=approved, note=note))

    title = f"{verb.capitalize()} {gate.kind} {view.look.glyphs['dot']} {loop.name}"
    _ask(screen, Dialog(view.look, title, Tone.GATE, entries, verb, "A note, if you like"), confirmed)


def abort(screen: Screen[None], view: View) -> None:
    run = view.run
    entries = [Entry("The worker is ended now, and the run with it. Its files stay, and the assets are put back.")]

    def confirmed(_: str) -> None:
        if view.run is run and not run.ending:
            act(screen, view, controls.abort)

    _ask(screen, Dialog(view.look, f"Abort {view.loop.name}?", Tone.FAILED, entries, "abort"), confirmed)


def steer(screen: Screen[None], view: View) -> None:
    def confirmed(text: str) -> None:
        act(screen, view, partial(controls.steer, text=text), "The next worker will read your note.")

    entries = [Entry("This goes into the next prompt. The worker that runs now does not see it.")]
    _ask(screen, Dialog(view.look, f"Steer {view.loop.name}", Tone.ACCENT, entries, "send", "Your note"), confirmed)


def act(screen: Screen[None], view: View, control: Callable[[Loop], None], done: str = "") -> None:
    """In a thread, since a control waits for the runner."""

    def work() -> None:
        try:
            controls.refuse_inside_a_worker(view.loops)
            control(view.loop)
        except (BadInput, OSError) as error:
            screen.notify(plain(str(error)), severity="error", markup=False, timeout=10)
        else:
            if done:
                screen.notify(done, timeout=3)

    screen.run_worker(work, thread=True)


def _ask(screen: Screen[None], dialog: Dialog, confirmed: Callable[[str], None]) -> None:
    screen.app.push_screen(dialog, lambda typed: None if typed is None else confirmed(typed))
