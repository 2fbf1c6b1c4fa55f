"""A program on a pseudo-terminal, with the time at which its output comes."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

import psutil


class Terminal:
    def __init__(self, project, *argv):
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 140, 0, 0))
        self.began = time.perf_counter()
        env = project.env | {"TERM": "xterm-256color"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self._child = subprocess.Popen(argv, cwd=project.root, env=env, start_new_session=True, **streams)
        self.process = psutil.Process(self._child.pid)
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._child.kill()
        self._child.wait()
        os.close(self._ours)

    def sees(self, text):
        """When this text was drawn."""
        seen, deadline = b"", time.perf_counter() + 30
        while text.encode() not in seen:
            assert time.perf_counter() < deadline and select.select([self._ours], [], [], 30)[0], (
                f"{text} was never drawn"
            )
            seen = seen[-200:] + os.read(self._ours, 2**16)
        return time.perf_counter()

    def drain(self, seconds):
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            if select.select([self._ours], [], [], left)[0]:
                os.read(self._ours, 2**16)

    def answers(self, key, text):
        """How long after the key this text is drawn."""
        self.drain(0.15)
        began = time.perf_counter()
        os.write(self._ours, key.encode())
        return self.sees(text) - began


def first_frame(project, text, *argv):
    with Terminal(project, *argv) as terminal:
        return terminal.sees(text) - terminal.began
