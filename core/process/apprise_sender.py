"""Sends one notification through Apprise. In a process of its own, a service that hangs cannot hold the runner."""

import json
import os
import sys
from importlib import import_module


def main() -> int:
    message, apprise = json.load(sys.stdin), import_module("apprise")
    sender = apprise.Apprise()
    known = [sender.add(os.path.expandvars(url)) for url in message["urls"]]
    for number in (number for number, added in enumerate(known, 1) if not added):
        print(f"Apprise does not know address {number} of `notify.urls`.")
    for service in sender:
        if service.overflow_mode == apprise.OverflowMode.UPSTREAM:  # which leaves a long message to be refused
            service.overflow_mode = apprise.OverflowMode.TRUNCATE
    # As text, so that a service that reads HTML or Markdown gets a worker's words escaped.
    sent = sender.notify(message["message"], message["title"], body_format=apprise.NotifyFormat.TEXT)
    if not sent:
        print("A service did not take the notification. `apprise -vv -b test URL` says why.")
    return 0 if sent and all(known) else 1


if __name__ == "__main__":
    sys.exit(main())
