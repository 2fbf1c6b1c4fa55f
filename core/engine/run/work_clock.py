"""A run's working time. It is monotonic, so neither a laptop's sleep nor a clock that is set back counts as work."""

from loopboard.core.engine.run.host import Clock


class WorkClock:
    def __init__(self, clock: Clock, worked: float) -> None:
        self._clock, self._before = clock, worked
        self._since: float | None = clock.monotonic()

    @property
    def worked(self) -> float:
        return self._before + (0.0 if self._since is None else self._clock.monotonic() - self._since)

    def pause(self) -> None:
        self._before, self._since = self.worked, None

    def resume(self) -> None:
        self._before, self._since = self.worked, self._clock.monotonic()

    def advance_to(self, seconds: float) -> None:
        self._before += max(0.0, seconds - self.worked)
