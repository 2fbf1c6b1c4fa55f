"""Where the command starts. A status bar runs `status --line` every few seconds, so that may import nothing more."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["status"] and "--line" in sys.argv:
        from loopboard.tui.cli import line_cache

        if (line := line_cache.recall()) is not None:
            sys.stdout.buffer.write(line.encode(sys.stdout.encoding, errors="replace") + b"\n")
            return
    from loopboard.tui.cli import main as commands

    commands.main()
