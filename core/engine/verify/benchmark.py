"""Running the command of `--minimize` or `--maximize`, on a tick's files and on the best ones."""

from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from loopboard.core.engine.programs import checks
from loopboard.core.engine.programs.services import Services
from loopboard.core.engine.programs.setup import ProgramSetup
from loopboard.core.engine.programs.supervise import run_program, shell
from loopboard.core.engine.run.checkout import Checkout
from loopboard.core.engine.run.journal import Journal
from loopboard.core.engine.trials.in_place import InPlace
from loopboard.core.model import events as ev
from loopboard.core.model import measuring, output
from loopboard.core.model.errors import BadInput
from loopboard.core.model.measuring import Measurement, Side
from loopboard.core.model.state import Tick
from loopboard.core.model.text import one_line
from loopboard.core.proof import scripts
from loopboard.core.store import logs
from loopboard.core.workspace import files


class NothingToMeasure(BadInput):
    """Found before any worker, so the run is refused."""


class _NoReading(Exception):
    pass


async def run(journal: Journal, checkout: Checkout, setup: ProgramSetup, services: Services, tick: Tick) -> None:
    """A tick with no worker sets the mark. Any other is compared with the files that it started from."""
    assert tick.seen
    steps, snapshots = _build_steps(checkout, tick), checkout.snapshots
    before = snapshots.take(None).tree
    async with InPlace(
        checkout, setup, services, tick.seen.after.tree, f"ticks/{tick.id}", tick.planned, steps
    ) as tree:
        reader = _Reader(journal, checkout, setup, tick, tree)
        try:
            measured = await (_compare(journal, tick, reader) if tick.builds else _set_the_mark(reader))
        except _NoReading as why:
            measured = Measurement(problem=str(why))
    if checkout.contract.is_apart:  # what the command wrote is no work, and would be delivered
        snapshots.put_back(before, list(snapshots.changes(before, snapshots.take(None).tree)))
    if setup.interruption():
        return
    if measured.problem and not tick.builds:
        contract = checkout.contract
        remedy = (
            f"It must end with the score on stdout, within --check-timeout. It runs with bash in {contract.target}."
        )
        raise NothingToMeasure(f"there is no score to improve: {measured.problem}", remedy)
    journal.append(ev.ScoreMeasured(tick.id, reader.with_output(measured)))


async def _set_the_mark(reader: "_Reader") -> Measurement:
    readings = await measuring.learn(reader.read, Side.WORK)
    return Measurement(measuring.middle(readings), readings)


async def _compare(journal: Journal, tick: Tick, reader: "_Reader") -> Measurement:
    standing, rule = journal.run.standings[tick.unit], journal.run.contract.score
    assert rule and standing.best is not None
    relearned = () if standing.readings else await measuring.learn(reader.read, Side.BEST)
    best = measuring.middle(relearned) if relearned else standing.best
    known = relearned or standing.readings
    measured = await measuring.compare(reader.read, best, known, lower_is_better=rule.lower_is_better)
    return replace(measured, relearned=relearned)


def _build_steps(checkout: Checkout, tick: Tick) -> list[str]:
    """The checks that must run again after each swap. All do if the command runs a file that one may have built."""
    rule, target = checkout.contract.score, Path(checkout.contract.target)
    assert rule and rule.command
    programs = files.inside(checkout.snapshots.root, *(target / path for path in scripts.run_by(target, rule.command)))
    is_built = any(
        not path.startswith((".venv/", "venv/", "node_modules/")) for path in checkout.repo.ignored([*programs])
    )
    return [result.label for result in tick.results if result.builds or is_built]


class _Reader:
    def __init__(self, journal: Journal, checkout: Checkout, setup: ProgramSetup, tick: Tick, tree: InPlace) -> None:
        assert tick.seen and checkout.contract.score and checkout.contract.score.command
        self._journal, self._setup, self._tick, self._tree = journal, setup, tick, tree
        self._command = checkout.contract.score.command
        self._trees = {Side.WORK: tick.seen.after.tree, Side.BEST: tick.base.tree}
        self._taken: Counter[Side] = Counter()
        best = journal.state.ticks.get(journal.run.standings[tick.unit].best_tick or "")
        self._usual = best.measured if best and best.measured else Measurement()
        self._log, self._last = "", output.Reading("", None, "", ())

    def with_output(self, measured: Measurement) -> Measurement:
        return replace(measured, log=self._log, preamble=self._last.preamble, line=self._last.line)

    async def read(self, side: Side) -> float:
        name = f"`{one_line(self._command, 100)}`"
        where = "" if side is Side.WORK else "on the best files so far, "
        if problem := await self._tree.get_ready(self._trees[side]):
            raise _NoReading(f"{where}{problem}")
        if self._setup.interruption():
            raise _NoReading
        self._taken[side] += 1
        log = f"ticks/{self._tick.id}/score-{side.value}-{self._taken[side]}"
        code, _, remark = await run_program(
            self._setup, shell(self._command), log, self._command, self._timeout, apart=True
        )
        self._log = log if side is Side.WORK else self._log
        if code is None:
            raise _NoReading(f"{where}{name} did not finish: {remark}")
        found = output.last_number(checks.read_output(self._setup, log))
        if found is None:
            what = "printed no number"
        elif found.value is None:
            what = f"printed {one_line(found.text, 20)}, which is no score"
        elif found.line in self._usual.preamble:
            what = "ended before the line that has the score"
        elif self._usual.line in found.preamble:
            what = "printed another number after the line that has the score"
        else:
            self._last = found if side is Side.WORK else self._last
            return found.value
        said = logs.tail(self._journal.home.log(log, "err"), 2000).strip().rpartition("\n")[2]
        details = "; ".join(filter(None, [remark, said and f"stderr ends with: {one_line(said, 200)}"]))
        raise _NoReading(f"{where}{name} {what}" + (f" ({details})" if details else ""))

    def _timeout(self) -> float:
        return self._journal.run.contract.budget.check_timeout
