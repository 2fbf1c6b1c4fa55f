"""Workers, checks and a user, all of whom act at random."""

import asyncio

from simulation.loops import SUITE

from loopboard.core.model import commands as cmd
from loopboard.core.model import events as ev
from loopboard.core.model.facts import CheckResult, Claim, Role, Spend, WorkerEnd, WorkerResult
from loopboard.core.model.findings import Criterion, Finding, Severity, Statement
from loopboard.core.model.options import Limits

_MISHAPS = [WorkerEnd.CRASHED, WorkerEnd.TIMED_OUT, WorkerEnd.LIMITED, WorkerEnd.OUTAGE] * 4
_MISHAPS += [WorkerEnd.OVERFLOWED, WorkerEnd.UNUSABLE, WorkerEnd.OVER_BUDGET]
_CRITERIA = (Criterion("A", check="check tests/test_A.py"), Criterion("Kind"))


def subject_of(label):
    return label.removesuffix(".py")[-1]


def is_met(label, files):
    """The truth, which a weakened test hides. Two units that clash are green apart and red together."""
    if label == SUITE.label:
        return "broken" not in files.values() and sum(path.startswith("clash") for path in files) < 2
    return f"made-{subject_of(label)}" in files


class Workers:
    def __init__(self, disk, chance, unruly):
        self._disk, self._chance, self._unruly = disk, chance, unruly
        self.greens = set()  # each check, with each tree on which it was green

    async def work(self, context, site, tick, job, choice, *_):
        seat, chance = job.seat or job.role, self._chance
        name = f"{seat}-{len(tick.workers)}"
        context.append(ev.WorkerStarted(tick.id, name, job.role, choice.name, name, None, seat, job.persona))
        said = self._write(context, tick) if job.role.writes else self._read(job.role)
        await self._take_time(chance.uniform(1, 200))
        stop = site.interruption()
        end = stop.end if stop else chance.choice(_MISHAPS) if self._strays(0.5) else WorkerEnd.FINISHED
        spend = Spend(None if self._strays(0.1) else round(chance.uniform(0, 0.5), 2))
        context.append(ev.WorkerExited(tick.id, name, WorkerResult(end, 0, spend=spend, words="why", **said)))

    def recover(self, context, tick, worker):
        context.append(ev.WorkerExited(tick.id, worker.id, WorkerResult(WorkerEnd.CUT)))

    async def check(self, site, check, log, timeout):
        await self._take_time(1)
        root, label = str(site.target), check.label
        files = self._disk.folders[root]
        green = is_met(label, files) or files.get(label.removeprefix("check ")) == "weakened"
        green = green and not self._strays(0.05)
        if green:
            self.greens.add((label, self._disk.tree(root)))
        return CheckResult(label, green, log, int(not green), digest=str(green))

    async def _take_time(self, seconds):
        await asyncio.sleep(seconds)
        self._disk.step()

    def _strays(self, share):
        return self._chance.random() < self._unruly * share

    def _write(self, context, tick):
        files, chance = self._disk.folders[context.contract.root], self._chance
        own = next((subject_of(check.label) for check in tick.planned if check.command and check != SUITE), tick.unit)
        deeds = [
            {},
            {"draft": tick.id},
            {f"tests/test_{own}.py": "weakened"} if f"tests/test_{own}.py" in files else {},
            {f"made-{own}": tick.id, f"part-{own}": "broken"},
            {f"made-{own}": tick.id, f"clash-{own}": "x"},
            {f"made-{own}": tick.id, "shared": tick.id},
        ]
        files |= chance.choice(deeds) if self._strays(1) else {f"made-{own}": tick.id, f"part-{own}": "sound"}
        return {"claim": chance.choice(list(Claim))} if self._strays(0.6) else {}

    def _read(self, role):
        if self._strays(0.3):
            return {}
        severity = self._chance.choice(list(Severity))
        findings = (Finding(severity, "a.py", 1, self._chance.choice(["sum is off", "name unclear"])),)
        finds = self._chance.random() < (0.8 if role is Role.TRIAGE else 0.35)
        conflict = "they disagree" * self._strays(0.1)
        said = Statement(findings * finds, no_findings=not finds, criteria=_CRITERIA, conflict=conflict)
        return {"statement": said, "verdict": not self._strays(1)}


class User:
    """They have only so much patience, and then leave the loop to itself."""

    def __init__(self, world, chance, patience):
        self._world, self._chance, self.patience = world, chance, patience
        self.inbox, self.approved, self._sent = [], [], 0
        self.has_typed, self._meddling = False, chance.choice([0.0, 0.02, 0.1, 0.3])

    def look_in(self, state):
        """While the runner lives."""
        run, chance = state.run, self._chance
        waits_for_them = run.paused or (run.wait and run.wait.watches)
        if waits_for_them and not self.inbox and chance.random() < 0.3:
            if run.paused or self.patience <= 0:
                self._send(run, cmd.Resume() if run.paused else cmd.Abort())
            else:
                self._type()
        elif self.patience > 0 and chance.random() < self._meddling:
            self.act(state)

    def act(self, state):
        run, chance = state.run, self._chance
        unit = chance.choice(list(run.standings))
        if run.open_gates and chance.random() < 0.6:
            gate = chance.choice(run.open_gates)
            approved = chance.random() < 0.7
            self.approved += [gate] * approved
            for _ in range(chance.choice([1, 1, 1, 2])):  # two boards may be open
                self._send(run, cmd.Answer(gate.id, approved, chance.choice(["", "So."]), gate.tree))
        elif chance.random() < 0.2:
            self.patience -= 1
            self._world.clock.offset += chance.choice([-1, 1]) * chance.choice([60, 7200, 86400])
        else:
            more = Limits(max_ticks=run.contract.budget.max_ticks + 2)
            back = cmd.Rewind(chance.choice([None, *map(str, range(state.last_number + 1))]))
            requests = [cmd.Retry(unit), cmd.Skip(unit), cmd.Steer("Mind."), cmd.Pause(), cmd.Extend(more), back, back]
            requests += [cmd.Promote()] * (run.contract.mission == "accept")
            self._send(run, chance.choice(requests * 4 + [cmd.Abort()]))

    def _type(self):
        self.patience, self.has_typed = self.patience - 1, True
        self._world.change_by_hand({f"made-{self._chance.choice('AB')}": f"typed {self.patience}"})

    def _send(self, run, request):
        self.patience, self._sent = self.patience - 1, self._sent + 1
        self.inbox.append(cmd.Command(str(self._sent), run.id, "me", 0.0, request))
