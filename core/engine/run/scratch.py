"""A run's temporary folder, for throwaway checkouts and the like. An agent's own sandbox lets it write there."""

import shutil
import tempfile
from pathlib import Path

from loopboard.core.model.state import LoopState
from loopboard.core.store.home import LoopHome


class Scratch:
    def __init__(self, home: LoopHome, state: LoopState) -> None:
        self._home, self._state = home, state
        self._path: Path | None = None

    @property
    def path(self) -> Path:
        if not (self._path and self._path.is_dir()):
            run = self._state.run
            # Behind a launcher, the system's temporary folder is another one.
            shared = self._home.path if run.contract.chosen.wrap else None
            self._path = Path(tempfile.mkdtemp(prefix=f"loopboard-{run.id}-", dir=shared)).resolve()
        return self._path

    def clear(self) -> None:
        """This runner's, or a dead one's."""
        for folder in (Path(tempfile.gettempdir()), self._home.path) if self._state.runs else ():
            for leftover in folder.glob(f"loopboard-{self._state.run.id}-*"):
                shutil.rmtree(leftover, ignore_errors=True)
