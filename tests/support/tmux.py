"""A real tmux, on a socket of its own."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from support.project import until


class Tmux:
    def __init__(self, project):
        self._project = project
        self._folder = Path(tempfile.mkdtemp(prefix="lb-"))  # a socket's path must be short

    def __call__(self, *args, check=True):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(self._folder / "socket"), *map(str, args)]
        env = {**self._project.env, "SHELL": shutil.which("sh"), "COLORTERM": "truecolor"}
        return subprocess.run(command, env=env, capture_output=True, text=True, check=check).stdout

    def open(self, command, size=(80, 24)):
        shell = f'{command}; echo "exit code $?"; sleep 600'
        self("new-session", "-d", "-x", size[0], "-y", size[1], "-c", self._project.root, shell)
        self("set", "-g", "status", "off")
        self.resize(*size)

    def resize(self, width, height):
        self("resize-window", "-x", width, "-y", height)

    def press(self, *keys):
        self("send-keys", *keys)

    def screen(self):
        return self("capture-pane", "-p", "-J")

    def shows(self, *texts, without=()):
        def fits():
            screen = self.screen()
            return all(text in screen for text in texts) and not any(text in screen for text in without) and screen

        return until(fits, lambda: f"{texts} without {without} on:\n{self.screen()}", seconds=60)

    def hang_up(self):
        self("kill-server", check=False)

    def close(self):
        self.hang_up()
        shutil.rmtree(self._folder)
