"""A real ntfy server on loopback, and a phone that is subscribed to one of its topics."""

import json
import re
import subprocess
from contextlib import suppress

import httpx

from support import conda
from support.cluster import free_port
from support.project import until


class Ntfy:
    def __init__(self, folder, *, private=False):
        self.root, self.login, self._process = f"http://127.0.0.1:{free_port()}", {}, None
        self.url, self._program = f"{self.root}/loops", conda.program("ntfy", "ntfy=2.21.0")
        self._phone = httpx.Client(trust_env=False)
        lines = [f"listen-http: {self.root.removeprefix('http://')}", f"cache-file: {folder}/ntfy-cache.db"]
        lines += ["visitor-request-limit-exempt-hosts: 127.0.0.1"]
        lines += [f"auth-file: {folder}/ntfy-users.db", "auth-default-access: deny-all"] * private
        (folder / "ntfy.yml").write_text("\n".join(lines))
        self._env = {"HOME": str(folder), "NTFY_CONFIG_FILE": str(folder / "ntfy.yml"), "NTFY_PASSWORD": "made-up"}

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen([self._program, "serve"], env=self._env, **quiet)
        until(self._is_up)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def manage(self, *words):
        return subprocess.check_output([self._program, *words], env=self._env, text=True, stderr=subprocess.STDOUT)

    def token(self):
        self.manage("user", "add", "--role=admin", "owner")
        token = re.search(r"tk_\w+", self.manage("token", "add", "owner"))[0]
        self.login = {"Authorization": f"Bearer {token}"}
        return token

    def events(self, kind="message"):
        lines = self._phone.get(f"{self.url}/json?poll=1", headers=self.login).raise_for_status().text.splitlines()
        return [event for event in map(json.loads, lines) if event["event"] == kind]

    def gate(self, number):
        """The notification of the run's first, second or later gate, once it has come."""
        return until(lambda: [each for each in self.events() if "gate" in each.get("title", "")][number - 1 :])[0]

    def press(self, notification, label, body=None):
        button = next(action for action in notification["actions"] if action["label"] == label)
        self._phone.request(button["method"], button["url"], content=body or button["body"]).raise_for_status()

    def _is_up(self):
        with suppress(httpx.TransportError):
            return self._phone.get(f"{self.root}/v1/health").is_success
        return False
