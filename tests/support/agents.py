"""The real Claude Code CLI, installed from its makers' package for the tests alone."""

import fcntl
import subprocess
from pathlib import Path

CLAUDE_VERSION = "2.1.358"
_TOOLS = Path(__file__).parents[2] / ".tools"


def install_claude():
    """The folder that holds the `claude` program."""
    prefix = _TOOLS / f"claude-{CLAUDE_VERSION}"
    prefix.mkdir(parents=True, exist_ok=True)
    with (prefix / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "bin/claude").exists():
            package = f"@anthropic-ai/claude-code@{CLAUDE_VERSION}"
            npm = ["npm", "install", "--prefix", str(prefix), "--ignore-scripts", "--no-audit", "--no-fund", package]
            subprocess.run(npm, check=True, capture_output=True)
            (prefix / "bin").mkdir(exist_ok=True)
            # The package's install script would only copy this platform's program into place.
            programs = sorted(prefix.glob("node_modules/@anthropic-ai/claude-code-*/claude"), key=lambda p: len(str(p)))
            (prefix / "bin/claude").symlink_to(programs[0])
    return prefix / "bin"
