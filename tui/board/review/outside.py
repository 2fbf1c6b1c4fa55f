"""The reviewer's own editor and shell. Both get a copy, so that a yes still merges exactly what was shown."""

import asyncio
import difflib
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import termios
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import plain
from loopboard.core.watch.subject import File, Subject
from loopboard.core.workspace import files

_TAKE_A_PLACE = ("subl", "zed", "hx", "helix")  # PATH:LINE, where most editors take +LINE PATH
_NEED_GOTO = ("code", "code-insiders", "codium", "cursor", "windsurf")


def editor_command(editor: str, path: Path, line: int) -> str:
    """As for git, the variable is a shell command."""
    try:
        program = os.path.basename(shlex.split(editor)[0])
    except ValueError as error:
        raise BadInput(f"the editor `{editor}` is not a valid command: {error}", "Set $EDITOR.") from None
    if program in _NEED_GOTO:
        arguments = ["--wait", "--goto", f"{path}:{line}"]
    elif program in _TAKE_A_PLACE:
        arguments = [*(["--wait"] if program in ("subl", "zed") else []), f"{path}:{line}"]
    else:
        arguments = [f"+{line}", str(path)]
    return f"{editor} {shlex.join(arguments)}"


def edit(subject: Subject, file: File, line: int, *, may_be_theirs: bool) -> str:
    """Returns what was changed in a copy, as a diff. The user's own file is opened only if it is what is shown."""
    content, origin = subject.reader.content(file.new, file.path) or b"", Path(subject.contract.origin)
    if may_be_theirs and files.content(origin, file.path) == content:
        _run_editor(origin / file.path, line)
        return ""
    with tempfile.TemporaryDirectory(prefix="loopboard-review-") as folder:
        copy = Path(folder, Path(file.path).name)
        copy.write_bytes(content)
        _run_editor(copy, line)
        old, new = (each.decode(errors="replace").splitlines() for each in (content, copy.read_bytes()))
    return "\n".join(list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:])


def shell(subject: Subject) -> Path | None:
    """Returns the file that keeps what was changed there, if anything was."""
    from loopboard.core.engine.proving.visit import Visit

    visit = Visit(
        subject.contract,
        subject.span.new,
        subject.objects,
        lambda text: print(plain(text), file=sys.__stdout__, flush=True),
    )
    # The board's own event loop is in this thread. Ctrl-C ends the preparation, and after that belongs to the shell.
    loop, entered = asyncio.new_event_loop(), list[bool]()
    task = loop.create_task(visit.run(lambda: entered.append(True)))
    before = signal.signal(signal.SIGINT, lambda *_: entered or loop.call_soon_threadsafe(task.cancel))
    try:
        with ThreadPoolExecutor(1) as thread:
            patch = thread.submit(loop.run_until_complete, task).result()
    except asyncio.CancelledError:
        raise BadInput("the shell was cancelled") from None
    finally:
        signal.signal(signal.SIGINT, before)
        loop.close()
    if not patch:
        return None
    kept = subject.notes.with_name(f"shell-{time.strftime('%Y%m%d-%H%M%S')}.patch")
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.write_bytes(patch)
    return kept


def drop_unread_keys() -> None:
    """What was typed for a shell or an editor must not reach the review, where it could answer a gate."""
    with suppress(termios.error):
        termios.tcflush(0, termios.TCIFLUSH)


def _run_editor(path: Path, line: int) -> None:
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    before = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the editor
    try:
        code = subprocess.run(["sh", "-c", editor_command(editor, path, line)]).returncode
    finally:
        signal.signal(signal.SIGINT, before)
    if code in (126, 127):
        raise BadInput(f"the editor `{editor}` could not be started", "Set $EDITOR.")
