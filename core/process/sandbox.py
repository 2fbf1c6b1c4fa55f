"""bubblewrap's command line: everything is read-only, but for what is named."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopboard.core.model.errors import BadInput
from loopboard.core.model.text import one_line

# With a capability left, root could mount the tree writable again.
_BASE = ("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--cap-drop", "ALL")


@dataclass(frozen=True, slots=True)
class SandboxPaths:
    writable: tuple[Path, ...] = ()
    read_only: tuple[Path, ...] = ()  # within what is writable or hidden
    hidden: tuple[Path, ...] = ()

    def __add__(self, other: "SandboxPaths") -> "SandboxPaths":
        return SandboxPaths(
            self.writable + other.writable, self.read_only + other.read_only, self.hidden + other.hidden
        )


def command(sandbox_paths: SandboxPaths, argv: Sequence[str], cwd: Path) -> list[str]:
    """Of two rules for a file the deeper one wins, and of two for one path the stricter."""
    writable, read_only, hidden = (
        _real(paths) for paths in (sandbox_paths.writable, sandbox_paths.read_only, sandbox_paths.hidden)
    )
    # A folder above a protected path could be renamed out of the way, unless it is a mount itself.
    between = {up for path in (*read_only, *hidden) for up in path.parents if _rule(up, writable, read_only | hidden)}
    mounts = [
        *((path, 0, ("--bind", path, path)) for path in writable | between),
        *((path, 1, ("--ro-bind", path, path)) for path in read_only),
        *((path, 2, ("--tmpfs", path)) for path in hidden),
    ]
    words = [str(word) for _, _, its in sorted(mounts, key=lambda each: (len(each[0].parts), each[1])) for word in its]
    words += [word for path in hidden for word in ("--remount-ro", str(path))]
    # A shell gives 127 for a missing program, where bwrap would give 1.
    return [*_BASE, *words, "--chdir", str(cwd), "--", "/bin/sh", "-c", 'exec "$@"', "sh", *argv]


def require() -> None:
    """It never runs unprotected in silence."""
    remedy = "Install bubblewrap from your system's packages (Linux only), or leave out --sandbox."
    if shutil.which("bwrap") is None:
        raise BadInput("--sandbox needs bubblewrap, and `bwrap` is not installed", remedy)
    tried = subprocess.run(command(SandboxPaths(), ["true"], Path("/")), stdin=subprocess.DEVNULL, capture_output=True)
    if tried.returncode:
        cause = f"bubblewrap cannot make a sandbox here: {one_line(tried.stderr.decode(errors='replace'))}"
        raise BadInput(cause, "Allow unprivileged user namespaces, or leave out --sandbox.")


def _real(paths: Iterable[Path]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths if os.path.exists(path)}


def _rule(folder: Path, writable: set[Path], closed: set[Path]) -> bool:
    """Is this folder writable?"""
    nearest = next((up for up in (folder, *folder.parents) if up in writable or up in closed), None)
    return nearest is not None and nearest not in closed
