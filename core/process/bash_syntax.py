"""Whether bash can parse a command. `bash -n` reads it and runs nothing."""

import subprocess

from loopboard.core.model.errors import BadInput


def error_in(command: str) -> str | None:
    try:
        parsed = subprocess.run(["bash", "-O", "extglob", "-n"], input=command.encode(), capture_output=True)
    except FileNotFoundError:
        raise BadInput("bash is not installed", "Install bash: every check runs in it.") from None
    return parsed.stderr.decode(errors="replace").partition("\n")[0] if parsed.returncode else None
