"""The open board: at rest, under a flood, with many loops, and how soon it shows what has happened."""

import json
import shutil
import statistics
import time
from pathlib import Path

import psutil

from benchmarks.bench import interleaved, percentile, report, scratch, stories
from benchmarks.terminal import Terminal
from support.project import until

SILENT = "touch $OUT/ready; sleep 900"
RUN = ("run", "prd.json", "--detach", "--verify", "true")
ACTIVITY, LEDGER, CONTRACT = "145"  # the keys of those pages
_SAID = {"type": "assistant", "message": {"id": "m", "content": [{"type": "text", "text": "word " * 180}]}}


def run():
    at_rest()
    flood()
    many()


def started(project, units=8):
    project.write("prd.json", stories(units))
    project.commit().cli(*RUN)
    until((project.out / "ready").exists, seconds=120)
    return psutil.Process(project.status()["pid"])


def memory(*processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def cpu(*processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def key_times(board, count):
    """Each press moves to a page that has a word which the page before lacks."""
    return [board.answers(*pair) for pair in [(LEDGER, "started"), (CONTRACT, "timeouts")] * (count // 2)]


def latencies(project, board, count):
    """A line is added as the runner would add it, and the time is taken until the Ledger page shows it."""
    ledger, found = Path(project.status()["ledger"]), []
    board.answers(LEDGER, "started")
    for number in range(count):
        board.drain(0.2)
        began = time.perf_counter()
        with ledger.open("a") as file:
            file.write(json.dumps({"event": "noted", "text": f"mark{number}x", "at": time.time()}) + "\n")
        found.append(board.sees(f"mark{number}x") - began)
    return found


def at_rest():
    with scratch(SILENT) as project:
        runner = started(project)
        with Terminal(project, "loopboard") as board:
            board.sees("Unit")
            board.drain(3)
            ours, shares = (board.process, runner, *runner.children()), []
            for _ in range(3):
                before = cpu(*ours)
                board.drain(10)
                shares.append((cpu(*ours) - before) * 10)
            report("board, runner and keepers with a silent worker: CPU", statistics.median(shares), 2, "%")
            report("  memory", memory(*ours), 110, "MB")
            report(
                "ledger to screen, 95th percentile", percentile(latencies(project, board, 60), 0.95) * 1000, 100, "ms"
            )


def flood():
    work = "touch $OUT/ready; until [ -e $OUT/go ]; do sleep 0.05; done; "
    # In a hundred bursts, so that keys can be pressed while it lasts. Only the writing is timed.
    work += "for i in $(seq 100); do a=$EPOCHREALTIME; cat $OUT/burst; "
    work += "echo $a $EPOCHREALTIME >> $OUT/wrote; sleep 0.05; done; "
    work += "touch $OUT/done; sleep 900"
    growth, keys = [], []

    def writing(project):
        until((project.out / "done").exists, seconds=120)
        return sum(float(b) - float(a) for a, b in map(str.split, (project.out / "wrote").read_text().splitlines()))

    def prepare(project):
        line = json.dumps(_SAID) + "\n"
        (project.out / "burst").write_text(line * (10**6 // len(line) + 1))

    def alone():
        with scratch(work.replace("sleep 900", "true")) as project:
            prepare(project)
            project.sh("touch $OUT/go; claude < /dev/null > $OUT/log")
            return writing(project)

    def watched():
        with scratch(work) as project:
            prepare(project)
            runner = started(project)
            with Terminal(project, "loopboard") as board:
                board.sees("Unit")
                key_times(board, 2)
                board.answers(ACTIVITY, "Activity")
                before = peak = memory(board.process, runner)
                (project.out / "go").touch()
                while not (project.out / "done").exists():
                    keys.extend((board.answers(CONTRACT, "timeouts"), board.answers(ACTIVITY, "word word")))
                    peak = max(peak, memory(board.process, runner))
                board.drain(2)
                growth.append(max(peak, memory(board.process, runner)) - before)
                return writing(project)

    figures = interleaved(7, alone=alone, watched=watched)
    detail = f"{figures['watched']:.2f} s of writing, against {figures['alone']:.2f} s into a plain file"
    report("100 MB of stream with the board open: the worker", figures["watched"] / figures["alone"], None, "×", detail)
    report("  memory grows by", statistics.median(growth), 15, "MB")
    report("  keys answer in, 95th percentile", percentile(keys, 0.95) * 1000, 100, "ms")


def many():
    with scratch("echo x > x") as project:
        project.commit().cli("run", "--goal", "Small", "--verify", "test -e x")
        home = Path(project.status()["ledger"]).parent
        for number in range(48):
            shutil.copytree(home, home.with_name(f"small-{number}"))
        project.env["WORK"] = SILENT
        started(project, 5000)
        with Terminal(project, "loopboard") as board:
            board.sees("Unit")
            board.drain(3)
            # End and Home cross all 5,000 units.
            jumps = [board.answers(*pair) for pair in [("\x1b[F", "U4990"), ("\x1b[H", "U12")] * 10]
            times = key_times(board, 40)
            detail = f"a jump across the chain: {statistics.median(jumps) * 1000:.0f} ms"
            report("50 loops, one of 5,000 units: keys answer in", statistics.median(times) * 1000, 50, "ms", detail)
