"""The one table of keys. The footer, the help, the palette, the manual and rebinding all come from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.binding import Binding
from textual.keys import key_to_character

from loopboard.core.model.facts import FINISHED, RunStatus, UnitStatus

if TYPE_CHECKING:
    from loopboard.tui.board.view import View

Test = Callable[["View"], object]
PAGES = ("Activity", "Checks", "Diff", "Ledger", "Contract")
JUDGED = {"accept": "Evidence", "review": "Findings"}  # a sixth page, by mission
CONTROL, LOOK, MOVE, BOARD = "Control", "Look", "Move", "Board"
_ARROWS = ("left", "right", "up", "down")
_SHORT = {
    "escape": "esc",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "slash": "/",
    "plus": "+",
    "minus": "-",
    "backslash": "\\",
}


@dataclass(frozen=True, slots=True)
class Key:
    id: str  # names it in `board.toml`, and the method that carries it out
    keys: str
    section: str
    help: str
    label: str = ""  # in the footer; one with none is not shown there
    when: Test | None = None  # None: at any time, also with no loop
    otherwise: str = ""  # what to say if it is pressed at another time

    def applies(self, view: "View | None") -> bool:
        return self.when is None or (view is not None and bool(self.when(view)))


def _any(view: "View") -> bool:
    return True


def _open(view: "View") -> bool:
    return not (view.foreign or view.run.ending)


def _can_pause(view: "View") -> bool:
    return _open(view) and view.loop.alive and not view.run.paused


def _can_resume(view: "View") -> bool:
    died = view.loop.status is RunStatus.INTERRUPTED
    return _open(view) and (view.run.paused or died or not (view.loop.alive or view.loop.gates))


def _can_retry(view: "View") -> bool:
    status = view.unit_to_order and view.outline.statuses[view.unit_to_order.id]
    return bool(status) and status not in (UnitStatus.PENDING, UnitStatus.RUNNING, UnitStatus.AWAITING_APPROVAL)


def _can_skip(view: "View") -> bool:
    return view.unit_to_order is not None and view.outline.statuses[view.unit_to_order.id] not in FINISHED


def _can_promote(view: "View") -> bool:
    if not view.run.contract.looks_only:  # which spares other loops the import
        return False
    from loopboard.core.engine.lifecycle import controls

    return controls.why_not_promote(view.loop) is None


def _can_rewind(view: "View") -> bool:
    tick = view.tick if view.choice.spot and not (view.foreign or view.run.live) else None
    return bool(tick and tick.number and tick.outcome)


def _searching(view: "View") -> bool:
    return view.choice.focus == "details" and bool(view.choice.query("details"))


_NO_GATE, _ENDED = "No gate is open.", "The run has ended."

# In the footer's order: what matters most comes first, and what does not fit is left off.
KEYS = (
    Key("approve", "a", CONTROL, "Approve or answer the gate, after seeing its evidence", "approve",
        lambda view: view.gate, _NO_GATE),
    Key("reject", "r", CONTROL, "Reject the gate, with a note if you like", "reject", lambda view: view.gate, _NO_GATE),
    Key("resume", "c", CONTROL, "Go on after a pause, or resume a run that has no runner", "resume", _can_resume,
        "There is nothing to resume."),
    Key("promote", "P", CONTROL, "Let a report-only accept loop make fixes; it asks first", "promote", _can_promote,
        "Only an accept loop that reports, in a git repository, can be promoted."),
    Key("abort", "x", CONTROL, "End the worker and the run; it asks first", "abort", _open, _ENDED),
    Key("next-match", "n", LOOK, "Go to the next match of the search", "next match", _searching),
    Key("previous-match", "N", LOOK, "Go to the match before", "", _searching),
    Key("back", "escape", MOVE, "Leave the zoom, then the search, then follow the latest tick again", "back",
        lambda view: view.choice.has_wandered),
    Key("pause", "p", CONTROL, "Let the tick end, and start no other", "pause", _can_pause, "Nothing is running."),
    Key("steer", "s", CONTROL, "Add a note to the next prompt", "steer", _open, _ENDED),
    Key("retry", "R", CONTROL, "Give the chosen or blocked unit new attempts", "retry", _can_retry,
        "Choose a unit of a plan that is blocked, skipped or finished."),
    Key("skip", "S", CONTROL, "Go on without the chosen or blocked unit", "skip", _can_skip,
        "Choose a unit of a plan that is not finished."),
    Key("rewind", "B", CONTROL, "Put files and units back to after the chosen tick; it asks first", "rewind",
        _can_rewind, "Choose a tick that has ended, while none is running."),
    Key("undo-rewind", "U", CONTROL, "Undo the last rewind; it asks first", "undo rewind",
        lambda view: view.loop.state.rewinds and not view.run.live, "Nothing to undo, or a tick is running."),
    Key("next-gate", "g", CONTROL, "Show the next open gate", "next gate", lambda view: len(view.gates) > 1),
    Key("findings", "f 6", LOOK, "Findings or Evidence: what reviewers and judges found", "findings",
        lambda view: view.pages[-1] in JUDGED.values()),
    Key("diff", "d 3", LOOK, "Diff: what the tick changed, or the gate asks about", "diff",
        lambda view: not view.foreign),
    Key("earlier", "left h", LOOK, "Show the tick before", "ticks", lambda view: view.run.ticks),
    Key("later", "right l", LOOK, "Show the tick after", "", lambda view: view.run.ticks),
    Key("next-pane", "tab", MOVE, "Go to the next pane or page", "pane", _any),
    Key("previous-pane", "shift+tab", MOVE, "Go to the pane or page before", "", _any),
    Key("next-loop", "n", MOVE, "Show the next loop", "next loop", lambda view: len(view.loops) > 1),
    Key("previous-loop", "N", MOVE, "Show the loop before", "", lambda view: len(view.loops) > 1),
    Key("next-worker", "w", LOOK, "Show one worker of the tick at a time", "worker",
        lambda view: view.tick and len(view.tick.workers) > 1),
    Key("find", "slash", LOOK, "Search the page, or filter the chain or the loops", "find", _any),
    Key("extend", "e", CONTROL, "Raise the budget", "extend", _open, _ENDED),
    Key("start", "o", CONTROL, "Start a loop, or one again, after seeing its contract", "start"),
    Key("activity", "1", LOOK, "Activity: what the workers did", "", _any),
    Key("checks", "2", LOOK, "Checks: what they printed", "", lambda view: not view.foreign),
    Key("ledger", "4", LOOK, "Ledger: everything that happened", "", _any),
    Key("contract", "5", LOOK, "Contract: scope, permissions, budget and stop rules", "", _any),
    Key("next-page", "right_square_bracket", LOOK, "Turn to the next page", "", _any),
    Key("previous-page", "left_square_bracket", LOOK, "Turn to the page before", "", _any),
    Key("zoom", "z plus", LOOK, "Give the pane the whole screen", "zoom", _any),
    Key("copy-path", "y", LOOK, "Copy the path of the logs", "", _any),
    Key("copy-page", "Y", LOOK, "Copy the text of the page", "", _any),
    Key("up", "up k", MOVE, "Move or scroll up"),
    Key("down", "down j", MOVE, "Move or scroll down"),
    Key("page-up", "pageup ctrl+u", MOVE, "Move a screen up"),
    Key("page-down", "pagedown ctrl+d", MOVE, "Move a screen down"),
    Key("top", "home", MOVE, "Go to the start"),
    Key("bottom", "end G", MOVE, "Go to the end; a log then follows again"),
    Key("details-up", "K", MOVE, "Scroll the page up, from any pane", "", _any),
    Key("details-down", "J", MOVE, "Scroll the page down, from any pane", "", _any),
    Key("open", "enter space", MOVE, "Fold or unfold what is chosen, or go into it"),
    Key("theme", "t", BOARD, "Switch to the next theme; the choice is remembered"),
    Key("palette", "colon ctrl+p", BOARD, "Find any command, loop or theme by name", "commands"),
    Key("close", "q ctrl+c", BOARD, "Close the board; the loops go on", "close"),
    Key("help", "question_mark f1", BOARD, "List the keys and the glyphs", "help"),
)  # fmt: skip
BY_ID = {key.id: key for key in KEYS}


def by_section() -> dict[str, list[Key]]:
    """In the order for reading, which is not the footer's."""
    keys = sorted(KEYS, key=lambda key: (key.when is _searching, key.id in ("find", "back"), _digit(key)))
    return {section: [key for key in keys if key.section == section] for section in (CONTROL, LOOK, MOVE, BOARD)}


def _digit(key: Key) -> str:
    return next((each for each in key.keys.split() if each.isdigit()), "none")


class Keymap:
    """The table, with the user's own keys in place of ours."""

    def __init__(self, own: object = None) -> None:
        self.problems: list[str] = []
        chosen: dict[str, list[str]] = {}
        if not isinstance(own, dict | None):
            self.problems.append("`keys` must be a table")
        for name, value in own.items() if isinstance(own, dict) else ():
            keys = [value] if isinstance(value, str) else value
            if name not in BY_ID:
                self.problems.append(f"`{name}` under [keys] is no command of the board's")
            elif not (isinstance(keys, list) and all(isinstance(key, str) and _is_key(key) for key in keys)):
                self.problems.append(f'`{name}` under [keys] must be like "A", "ctrl+a" or ["A", "f2"]')
            else:
                chosen[name] = [_named(key) for key in keys]
        taken = {key for keys in chosen.values() for key in keys}
        self.keys = {key.id: chosen.get(key.id, [k for k in key.keys.split() if k not in taken]) for key in KEYS}

    def bound_to(self, pressed: str) -> list[Key]:
        return [key for key in KEYS if pressed in self.keys[key.id]]

    def spelt(self, name: str, arrows: str) -> list[str]:
        """Its keys, as a user would write them."""
        return [_spelt(key, arrows) for key in self.keys[name]]

    def first(self, name: str, arrows: str) -> str:
        return next(iter(self.spelt(name, arrows)), "")


def _is_key(key: str) -> bool:
    return key.isprintable() and (len(key) == 1 or key.replace("+", "").replace("_", "").isalnum())


def _named(key: str) -> str:
    """As Textual calls it."""
    return {",": "comma", " ": "space", "esc": "escape"}.get(key) or next(iter(Binding.make_bindings([(key, "")]))).key


def _spelt(key: str, arrows: str) -> str:
    if key in _ARROWS:
        return arrows[_ARROWS.index(key)]
    character = key_to_character(key) or ""
    return character if character.isprintable() and character.strip() else _SHORT.get(key, key)
