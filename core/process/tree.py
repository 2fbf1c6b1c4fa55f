"""Find, measure and end process trees. Only a process that provably came from a loop is ever signalled."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import psutil

MARKER = "LOOPBOARD_KEEPER"  # its value is `<run>/<log>`, and every descendant inherits it
_CLOCK_ERROR = 2.0  # seconds; Linux gives start times from a boot time that is rounded
_GRACE = 1.0
_GIVE_UP = 10.0  # a process that is stuck in the kernel, or owned by root, cannot be ended


@dataclass(frozen=True, slots=True)
class Usage:
    processes: int
    cpu_seconds: float
    memory: int


class Session(NamedTuple):
    id: int  # the pid of the program that leads it
    began: float
    until: float


def descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def marked(marker: str) -> list[psutil.Process]:
    """Processes with this marker or one below it, other than this process and those that it runs under."""
    spared = {os.getpid(), *ancestors()}
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid not in spared and f"{process.environ().get(MARKER)}/".startswith(f"{marker}/"):
                found.append(process)
    return found


def in_session(session: Session) -> list[psutil.Process]:
    """For where an environment cannot be read, as on macOS. Every process group of a program lies in its session.

    A pid can be reused, so only processes count that began while the program could have started them.
    """
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) != session.id:
                continue
            began = process.create_time()
            if process.pid == session.id and abs(began - session.began) > _CLOCK_ERROR:
                return []
            if session.began - _CLOCK_ERROR <= began <= session.until + _CLOCK_ERROR:
                found.append(process)
    return found


def without_shared_connection(processes: list[psutil.Process]) -> list[psutil.Process]:
    """ssh's ControlPersist leaves a master, and perhaps its jump host, for other lanes. It ends by itself."""
    titles = {}
    for process in processes:
        with suppress(psutil.Error):
            titles[process] = process.cmdline() if process.name() == "ssh" else []
    masters = [process for process, title in titles.items() if " ".join(title).rstrip().endswith("[mux]")]
    spared = [*masters, *(process for process, title in titles.items() if masters and "-W" in title)]
    return [process for process in processes if process not in spared]


def ancestors() -> list[int]:
    try:
        return [parent.pid for parent in psutil.Process().parents()]
    except psutil.Error:
        return []


def born(pid: int) -> float:
    try:
        return psutil.Process(pid).create_time()
    except psutil.Error:
        return 0.0


def identify(pid: int, born_at: float) -> psutil.Process | None:
    # A pid can be reused, so the start time must match too.
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if abs(process.create_time() - born_at) < 0.005 and lives(process):
            return process
    return None


def usage(keeper: int) -> Usage:
    """What the processes under a keeper use. CPU time includes their children that have ended."""
    processes, cpu, memory = 0, 0.0, 0
    for process in descendants(keeper):
        with suppress(psutil.Error), process.oneshot():
            cpu += sum(process.cpu_times()[:4])
            memory += process.memory_info().rss
            processes += 1
    return Usage(processes, cpu, memory)


def end(find: Callable[[], Iterable[psutil.Process]]) -> int:
    """Ask, then force, until `find` turns up nothing alive. Returns how many processes there were.

    `find` lists parents first. A shell that outlived its child would go on to its next command.
    """
    began = time.monotonic()
    known: dict[psutil.Process, None] = {}
    while (waited := time.monotonic() - began) < _GIVE_UP:
        fresh = dict.fromkeys(process for process in find() if process not in known)
        known |= fresh
        alive = [process for process in known if lives(process)]
        if not alive and not fresh:
            break
        for process in alive:
            with suppress(psutil.Error):
                if waited > _GRACE:
                    process.kill()
                elif process in fresh:
                    process.terminate()
        time.sleep(0.01)
    return len(known)


def end_survivors(marker: str, keepers: Iterable[tuple[int, float]] = (), sessions: Iterable[Session] = ()) -> int:
    """End what a dead runner or a dead keeper left behind."""
    living = [process for pid, born_at in keepers if (process := identify(pid, born_at))]
    deadline = time.monotonic() + 4.0
    while any(map(lives, living)) and time.monotonic() < deadline:
        time.sleep(0.02)  # a keeper does this better, and lets the agent report its cost first

    members = [process for session in sessions for process in in_session(session)]

    def find() -> list[psutil.Process]:
        roots = [process for process in (*living, *members, *marked(marker)) if lives(process)]
        return roots + [child for root in roots for child in descendants(root.pid)]

    return end(find)


def lives(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
