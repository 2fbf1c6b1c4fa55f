import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support.plans import prd
from support.project import FIX, HANG, is_gone, until

ASKS = "echo 'RESULT: SPEC_GAP_FOUND Is $(touch pwned) <b>bold</b>?'"


def told(project):
    path = project.out / "told"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def test_a_command_hears_of_a_limit_a_gate_and_the_end_with_no_board_open(project):
    project.write("loopboard.yaml", "notify: {command: 'cat >> $OUT/told'}")
    prd(project, "A").commit()
    limit = 'echo "usage limit reached|$(date +%s)" >&2; exit 1'
    worker = f"case $LOOPBOARD_TICK in 1) {limit};; 2) {ASKS};; *) touch made-A;; esac"
    assert project.cli("run", "prd.json", "--detach", "--agent-cmd", worker).code == 0
    until(lambda: len(told(project)) == 2)
    project.cli("approve")
    until(lambda: len(told(project)) == 3)
    assert [(each["event"], each["status"]) for each in told(project)] == [
        ("limit", "waiting"),
        ("gate", "awaiting-approval"),
        ("end", "completed"),
    ]
    assert [each["iterations"] for each in told(project)] == [0, 1, 2]
    assert "$(touch pwned)" in told(project)[1]["gate"]["question"] and not project.has("pwned")


def test_a_notification_reaches_a_server_through_apprise_and_its_address_stays_out_of_the_ledger(counter):
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.path, json.loads(self.rfile.read(int(self.headers["content-length"])))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        counter.write("loopboard.yaml", f"notify:\n  urls: ['json://127.0.0.1:{server.server_port}/s3cr3t']")
        assert counter.run(FIX).code == 0
        until(lambda: received)
        server.shutdown()
    [(path, body)] = received
    assert (path, body["title"], body["message"]) == ("/s3cr3t", "count: completed", "Passed in 1 tick.")
    assert "s3cr3t" not in json.dumps(counter.events())


@pytest.mark.parametrize("command", ["exit 3", HANG])
def test_a_notifier_that_fails_or_hangs_never_harms_the_run(counter, command):
    counter.write("loopboard.yaml", f"notify: {{command: '{command}'}}")
    result = counter.run(FIX)
    assert result.ended == (0, "completed", 1)
    assert is_gone(counter.pid()) if command == HANG else "`notify.command` failed (exit 3)" in result.err


def test_the_machine_is_kept_awake_while_it_works_and_not_at_a_gate(project):
    (project.out / "systemd-inhibit").write_text(
        '#!/bin/sh\necho $$ > $OUT/awake; for last; do :; done; exec "$last"\n'
    )
    (project.out / "systemd-inhibit").chmod(0o755)
    project.env["PATH"] += f":{project.out}"
    prd(project, "A").commit().start(f"until [ -e $OUT/go ]; do sleep 0.05; done; {ASKS}", "--wait", source="prd.json")
    holder = project.pid("awake")
    assert not is_gone(holder)
    (project.out / "go").touch()
    project.reaches("awaiting-approval")
    until(lambda: is_gone(holder))
