"""A soak, outside CI: `nice .venv/bin/pytest -s tests/faults/soak.py`.

A chain of 2,000 ticks is killed 200 times at random moments, while two boards watch it in tmux.
"""

import random
import statistics
import subprocess
import time
from contextlib import suppress

import psutil
from faults.telling import strays

from loopboard.core.store.home import find_project
from loopboard.core.store.loop import Loop
from support import plans
from support.project import until

UNITS, ATTEMPTS, KILLS = 250, 8, 200
CALM = 800  # ticks at the end with no kill: enough to tell one runner's leak from its warming up
WARM = 600  # ticks until a board's bounded caches of rows and ticks are full
WORKER = (
    f'u=$LOOPBOARD_UNIT; if [[ $(cat) == *"attempt {ATTEMPTS} of"* ]]; then echo $u > made-$u; rm -f draft; '
    "else echo $LOOPBOARD_TICK > draft; fi; (sleep 600 &); echo 'COST: 0.01'"
)
COMMAND = [
    "loopboard",
    "run",
    "prd.json",
    "--agent-cmd",
    WORKER,
    "--max-attempts",
    str(ATTEMPTS),
    "--max-ticks",
    "9999",
]
MOST_GROWTH = 3000  # bytes a tick. An archived one takes about 900, and the allocator grows in steps of a megabyte


def test_a_soak(project, tmux):
    units = [f"U{number:03}" for number in range(UNITS)]
    plans.prd(project, *units).commit()
    tmux.open("loopboard", (140, 40))
    tmux("new-window", "-c", project.root, "loopboard; sleep 600")
    boards = until(lambda: len(found := _boards(tmux)) == 2 and found, "two boards")
    chance, began = random.Random(7), time.monotonic()
    kills = sorted(chance.sample(range(1, UNITS * ATTEMPTS - CALM), KILLS))
    loop, runner, killed = Loop(find_project(project.root).home("prd")), _start(project), 0
    samples = {"board 1": [], "board 2": [], "last runner": []}
    while runner.poll() is None:
        time.sleep(0.2)
        loop.refresh()
        done = sum(each.attempts for each in loop.run.standings.values()) if loop.state.runs else 0
        for name, process in zip(samples, [*boards, psutil.Process(runner.pid)], strict=True):
            if (process in boards and done > WARM) or (killed == KILLS and runner.poll() is None):
                with suppress(psutil.ZombieProcess, psutil.AccessDenied):
                    samples[name].append((done, process.memory_info().rss, process.num_fds()))
        if killed < KILLS and done >= kills[killed] and loop.pid == runner.pid:
            time.sleep(chance.uniform(0, 0.5))
            runner.kill()
            runner.wait()
            runner, killed = _start(project), killed + 1
    loop.refresh()
    run = loop.run
    cut = sum(tick.outcome == "cut" for tick in run.ticks)
    print(f"\n{run.iterations} ticks, {killed} kills, {cut} ticks cut, {time.monotonic() - began:.0f} s")
    print(f"ledger: {loop.home.ledger.stat().st_size / 1e6:.1f} MB")
    assert killed == KILLS, (project.out / "runner.log").read_text()[-3000:]
    growths = [_growth(name, its) for name, its in samples.items()]
    assert (runner.returncode, run.ending.status, len(loop.state.runs)) == (0, "completed", 1)
    assert {(each.status, each.attempts) for each in run.standings.values()} == {("proven", ATTEMPTS)}
    assert project.sh("git log --reverse --format=%s").split("\n")[1:] == [f"{unit}: Story {unit}" for unit in units]
    assert all(plans.passes(project)) and project.sh("git status --porcelain; cat made-*").split("\n") == units
    assert strays(project) == [] and tmux.shows("completed")
    assert all(memory <= MOST_GROWTH and descriptors <= 3 for memory, descriptors in growths)


def _start(project):
    with (project.out / "runner.log").open("ab") as log:
        return subprocess.Popen(
            COMMAND, cwd=project.root, env=project.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )


def _boards(tmux):
    shells = map(psutil.Process, map(int, tmux("list-panes", "-a", "-F", "#{pane_pid}").split()))
    return [child for shell in shells for child in shell.children() if child.name() != "sleep"]


def _growth(name, samples):
    """From the second tenth of its samples, when it has warmed up, to the last."""
    tenth = len(samples) // 10
    early, late = (
        [statistics.median(column) for column in zip(*part, strict=True)]
        for part in (samples[tenth : 2 * tenth], samples[-tenth:])
    )
    for ticks, memory, descriptors in (early, late):
        print(f"{name} at tick {ticks:.0f}: {memory / 1e6:.1f} MB, {descriptors:.0f} descriptors")
    return (late[1] - early[1]) / max(1, late[0] - early[0]), late[2] - early[2]
