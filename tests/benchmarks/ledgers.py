"""A ledger of 100,000 events against one of 1,000."""

import json
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.bench import between_workers, compare, interleaved, scratch, timed
from benchmarks.terminal import first_frame

RUN = ("run", "--goal", "Pass", "--verify", "false", "--max-ticks")


def grown(project, events):
    """A real run, whose last tick is then repeated until its ledger is so long. It is left unfinished."""
    project.commit().cli(*RUN, 1)
    ledger = Path(project.status()["ledger"])
    real = [json.loads(line) for line in ledger.read_text().splitlines()][:-1]
    tick = [event for event in real if event.get("tick") == "1"]
    lines, number = list(real), 1
    while len(lines) < events:
        number += 1
        lines += [event | {"tick": str(number)} | ({"number": number} if "number" in event else {}) for event in tick]
    ledger.write_text(
        "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in [*lines, {"event": "runner-left"}])
    )
    return number


def gap(events):
    with scratch() as project:
        project.cli(*RUN, grown(project, events) + 30)
        return between_workers(project)


def run():
    with ExitStack() as stack:
        short, long = (stack.enter_context(scratch()) for _ in range(2))
        grown(short, 1000), grown(long, 100_000)

        def without_its_checkpoint():
            next(long.root.glob(".git/loopboard/*/ledger.jsonl")).with_name("checkpoint").unlink(missing_ok=True)
            return timed(long, "loopboard", "status")

        sizes = {"short": short, "long": long}
        measures = {name: partial(timed, project, "loopboard", "status") for name, project in sizes.items()}
        figures = interleaved(7, cold=without_its_checkpoint, **measures)
        compare("100,000 events by 1,000: status", figures, "long", "short", 1.5)
        compare("  once, after its checkpoint was deleted", figures, "cold", "short")
        figures = interleaved(
            7, **{name: partial(first_frame, each, "Budget", "loopboard") for name, each in sizes.items()}
        )
        compare("  first frame", figures, "long", "short", 1.5)
    compare("  a tick", interleaved(3, short=partial(gap, 1000), long=partial(gap, 100_000)), "long", "short", 1.5)


def history():
    """One real run, repeated in its ledger."""
    with scratch() as project:
        project.commit().cli(*RUN, 1)
        ledger = Path(project.status()["ledger"])
        real, lines = [json.loads(line) for line in ledger.read_text().splitlines()], []
        for number in range(1, 1001):
            names = {"1": str(number), "check-1": f"check-{number}"}
            for event in real:
                changes = {"run": f"run-{number}", "tick": names.get(event.get("tick")), "number": number}
                lines.append(event | {key: value for key, value in changes.items() if event.get(key)})
        ledger.write_text("".join(json.dumps(line) + "\n" for line in lines))
        assert project.cli("history", "--json").json["totals"]["runs"] == 1000
        commands = {name: partial(timed, project, "loopboard", name) for name in ("history", "status")}
        compare("history of 1,000 runs, by status", interleaved(9, **commands), "history", "status", 3)
