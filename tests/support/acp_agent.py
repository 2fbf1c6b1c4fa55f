"""A scripted agent that speaks the Agent Client Protocol. Its one argument says how its turn goes."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

OPTIONS = [
    {"optionId": kind[::-1], "name": kind, "kind": kind} for kind in ("allow_always", "reject_once", "allow_once")
]


def note(name, text):
    with Path(os.environ["OUT"], name).open("a") as file:
        print(text, file=file)


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(what, /, **fields):
    send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": what, **fields}})


def say(*chunks):
    for chunk in chunks:
        update("agent_message_chunk", content={"type": "text", "text": chunk})


def may(kind):
    call = {"toolCallId": kind, "title": f"{kind} value.txt", "kind": kind}
    update("tool_call", **call)
    send(id=kind, method="session/request_permission", params={"sessionId": "s", "toolCall": call, "options": OPTIONS})
    reply = next(reply for reply in map(json.loads, iter(sys.stdin.readline, "")) if reply.get("id") == kind)
    chosen = reply["result"]["outcome"]["optionId"][::-1]
    note("answers", f"{os.environ['LOOPBOARD_ROLE']} {kind} {chosen}")
    return chosen == "allow_once"


def turn(how):
    if how == "hangs":
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        note("child", subprocess.Popen(["sleep", "600"], start_new_session=True).pid)
        note("pid", os.getpid())
        time.sleep(600)
    if how == "dies":
        sys.exit("out of memory")
    if how == "pushes":
        subprocess.run("git push -q $OUT/remote.git HEAD:refs/heads/x", shell=True, stdin=subprocess.DEVNULL)
    if how == "noisy":
        print("Welcome!\n[1, 2]", flush=True)
        update("from_a_later_version")
    may("read")
    if may("edit"):
        Path("value.txt").write_text("3\n")
    say("ACTION: Coun", "ted\nVERD", "ICT: pass")
    update("usage_update", used=1, size=9, cost={"amount": 0.25, "currency": "credits" if how == "credits" else "USD"})
    return {"stopReason": "max_tokens" if how == "overflows" else "end_turn"}


def main(how):
    while line := sys.stdin.readline():
        message = json.loads(line)
        if message.get("method") == "initialize":
            send(id=message["id"], result={"protocolVersion": 1})
        elif message.get("method") == "session/new" and how == "logged-out":
            send(id=message["id"], error={"code": -32000, "message": "Authentication required"})
        elif message.get("method") == "session/new":
            send(id=message["id"], result={"sessionId": "s"})
        elif message.get("method") == "session/prompt":
            send(id=message["id"], result=turn(how))


if __name__ == "__main__":
    main(sys.argv[1])
