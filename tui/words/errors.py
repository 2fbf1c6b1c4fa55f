"""The message that a command ends with when it fails, and how a program that ran the command finds it again."""

_PREFIX = "loopboard: "
_LONGEST = 1500  # characters


def error_message(problem: object) -> str:
    return f"{_PREFIX}{problem}"


def problem_in(stderr: str) -> str:
    """The last one. With no such message, as after a crash, the end of what was printed."""
    return stderr[-_LONGEST:].rpartition(_PREFIX)[2].strip()
