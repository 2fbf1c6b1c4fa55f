"""Signs of life from a live tick: its processes, CPU, memory and silence."""

import time
from contextlib import suppress
from dataclasses import dataclass

from loopboard.core.model.state import Tick
from loopboard.core.process import tree
from loopboard.core.store.home import LoopHome

_SAMPLE_EVERY = 4.9  # seconds; a sample walks every process on the machine


@dataclass(frozen=True, slots=True)
class ProcessStats:
    processes: int
    cpu: float | None  # in cores; unknown until there are two samples
    memory: int
    silent: float


class ProcessMeter:
    def __init__(self) -> None:
        self._keepers: list[int] = []
        self._sampled = 0.0
        self._usages: list[tree.Usage] = []
        self._cpu: float | None = None

    def read(self, home: LoopHome, tick: Tick, now: float) -> ProcessStats | None:
        processes = list(tick.processes.values())
        if not processes:
            return None
        keepers, passed = [process.pid for process in processes], time.monotonic() - self._sampled
        just_started = not any(usage.processes for usage in self._usages) and passed > 0.2
        if keepers != self._keepers or passed >= _SAMPLE_EVERY or just_started:
            usages = [tree.usage(process.pid) for process in processes if tree.identify(process.pid, process.born)]
            used = sum(usage.cpu_seconds for usage in usages) - sum(usage.cpu_seconds for usage in self._usages)
            self._cpu = max(0.0, used) / passed if keepers == self._keepers else None
            self._keepers, self._sampled, self._usages = keepers, time.monotonic(), usages
        written = [process.at for process in processes]
        for log in (home.log(process.log, suffix) for process in processes for suffix in ("out", "err")):
            with suppress(OSError):
                written.append(log.stat().st_mtime)
        count, memory = sum(usage.processes for usage in self._usages), sum(usage.memory for usage in self._usages)
        return ProcessStats(count, self._cpu, memory, max(0.0, now - max(written))) if count else None
