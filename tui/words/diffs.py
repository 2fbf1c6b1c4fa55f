"""What each line of a diff means."""

from loopboard.tui.words import Tone


def diff_tone(line: str) -> Tone:
    if line.startswith(("diff ", "index ", "--- ", "+++ ", "new file", "deleted file", "similarity", "rename ")):
        return Tone.MUTED
    return {"+": Tone.PASSED, "-": Tone.FAILED, "@": Tone.ACCENT}.get(line[:1], Tone.TEXT)
