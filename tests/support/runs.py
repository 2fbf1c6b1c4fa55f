"""Runs made of events alone, for tests of the pure centre."""

from loopboard.core.missions import MISSIONS
from loopboard.core.missions.mission import Briefing
from loopboard.core.model import events as ev
from loopboard.core.model.contract import AgentChoice, Budget, Check, Contract, Plan, StopRules, Unit
from loopboard.core.model.facts import CheckResult, Decision, Outcome, Role, Snapshot, Spend, WorkerEnd, WorkerResult
from loopboard.core.model.fold import apply
from loopboard.core.model.state import LoopState

TREE = Snapshot("0" * 40, "refs/loopboard/x/start")
UNTIL = MISSIONS["until"]


BRIEFING = Briefing(3600.0, lambda log, most: "", lambda: None, str, str, lambda old, new: "", lambda tree: [])


class ScriptedRun:
    def __init__(self, score=None, stop=None, **budget):
        plan = Plan((Unit("x", "Goal", "Goal", (Check("test", score=score),)),))
        budget = Budget(**{"max_ticks": 10, **budget})
        contract = Contract(
            "x",
            "until",
            None,
            None,
            "/p",
            "/p",
            plan,
            (),
            budget,
            stop=stop or StopRules(),
            agent=AgentChoice("command"),
        )
        self.events, self.state = [], LoopState()
        self.add(ev.RunStarted(ev.FORMAT, "r", contract, TREE, "b", 1))

    @property
    def run(self):
        return self.state.run

    @property
    def standing(self):
        return self.run.standings["x"]

    def add(self, event):
        self.events.append(event)
        apply(self.state, event)

    def pick(self):
        return UNTIL.pick(self.state, BRIEFING)

    def tick(self, green=False, score=None, output="", changed=False, end=WorkerEnd.FINISHED, usd=None, resets_at=None):
        """The tick that the mission picks next, ended as told."""
        number = self.state.last_number + 1 if self.pick().job else None
        name = str(number or f"check-{len(self.state.ticks)}")
        self.add(ev.TickStarted(name, "x", number, TREE, len(self.state.notes) if number else 0, self.pick().checks))
        if number:
            self.add(ev.WorkerStarted(name, "build", Role.BUILD, "command", "log"))
            self.add(
                ev.WorkerExited(name, "build", WorkerResult(end, spend=Spend(usd), words="why", resets_at=resets_at))
            )
        self.add(ev.TreeSeen(name, TREE, int(changed), changed, 0))
        tick = self.state.ticks[name]
        if number and end is WorkerEnd.TIMED_OUT:
            outcome, decision = Outcome.UNDONE, UNTIL.undone(self.state, tick)
        elif number and end in (WorkerEnd.CUT, WorkerEnd.LIMITED, WorkerEnd.OUTAGE):
            outcome, decision = Outcome.CUT if end is WorkerEnd.CUT else Outcome.TURNED_AWAY, Decision()
        else:
            self.add(
                ev.CheckEnded(name, 0, CheckResult("test", green, "log", int(not green), score=score, digest=output))
            )
            outcome, decision = UNTIL.decide(self.state, tick)
        self.add(ev.TickRecorded(name, outcome, decision))
        return self
