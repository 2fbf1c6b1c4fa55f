"""Time that passes only when everything waits, and then at once."""

import asyncio
import selectors

_STRIDE = 40.0  # the least that a wait takes, so that the runner's polling costs few turns


class Clock:
    """Only the wall clock can jump."""

    def __init__(self):
        self.seconds, self.offset = 0.0, 1.8e9

    def monotonic(self):
        return self.seconds

    def time(self):
        return self.seconds + self.offset

    def run(self, coroutine):
        clock = self

        class Selector(selectors.SelectSelector):
            def select(self, timeout=None):
                assert timeout is not None, "everything waits, and nothing can wake it"
                clock.seconds += timeout and max(timeout, _STRIDE)
                return []

        class Loop(asyncio.SelectorEventLoop):
            time = staticmethod(clock.monotonic)

        with asyncio.Runner(loop_factory=lambda: Loop(Selector())) as runner:
            return runner.run(coroutine)
