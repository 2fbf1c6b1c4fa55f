"""Loops made of events alone, at fixed times, for looking at the board in each of its states."""

import json
import os
from datetime import UTC, datetime

import msgspec

from loopboard.core.model import events as ev
from loopboard.core.model import facts as f
from loopboard.core.model.contract import AgentChoice, Budget, Check, Contract, Lanes, Plan, Score, Unit, Worktree
from loopboard.core.model.findings import Finding, Severity, Statement
from loopboard.core.store import lock
from loopboard.core.store.home import Project

NOW = datetime(2026, 3, 4, 14, 3, tzinfo=UTC).timestamp()
TREE = f.Snapshot("0" * 40, "refs/loopboard/x/start")
TESTS = Check("npm test", score=Score(lower_is_better=True, pattern=r"(\d+) failing"), project_wide=True)
PHASES = {
    "Phase 01: project setup": ("Scaffold the app", "Add the database"),
    "Phase 02: crud api": ("Routes for todos", "Rate limit", "Paging"),
    "Phase 03: frontend": ("List and filter", "Edit in place", "할 일 번역"),
}
DIFF = """diff --git a/src/limit.ts b/src/limit.ts
index 1111111..2222222 100644
--- a/src/limit.ts
+++ b/src/limit.ts
@@ -11,5 +11,6 @@ export function limiter(most: number) {
   return (request: Request): boolean => {
-    if (now() - opened > WINDOW) count = 0;
+    // The window is half open, so its last millisecond belongs to the next one.
+    if (now() - opened >= WINDOW) reset("window");
     return ++count <= most;
   };
"""


def stream(at, *steps):
    """What Claude Code prints for these steps: words, or a tool with its input."""
    lines = []
    for number, step in enumerate(steps):
        if step[0] == "Edit":
            step[1].update(old_string="old\n" * 3, new_string="new\n" * 12)
        said = {"type": "text", "text": step}
        block = said if isinstance(step, str) else {"type": "tool_use", "name": step[0], "input": step[1]}
        stamp = datetime.fromtimestamp(at + 9 * number, UTC).isoformat()
        lines.append(json.dumps({"type": "assistant", "timestamp": stamp, "message": {"content": [block]}}))
    return "\n".join(lines) + "\n"


class Stage:
    """A project, and the locks that stand for its live runners."""

    def __init__(self, root):
        root.mkdir(parents=True, exist_ok=True)
        self.project, self._locks = Project(root, root / ".loopboard"), []

    def loop(self, name, units, *, alive=True, began=NOW - 41 * 60, agent="claude", **budget):
        home = self.project.home(name)
        home.create()
        if alive:
            self._locks.append(lock.acquire(home.lock))
        return Script(home, units, began, agent, Budget(**{"max_ticks": 24, "max_duration": 4 * 3600.0, **budget}))

    def write(self, path, text):
        (file := self.project.root / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        os.utime(file, (NOW - 150, NOW - 150))

    def close(self):
        for descriptor in self._locks:
            os.close(descriptor)


class Script:
    def __init__(self, home, units, began, agent, budget):
        self.home, self.at, self._began, self._agent, self._number, self._attempts = home, began, began, agent, 0, {}
        chain = bool(units[0].file)
        contract = Contract(
            *(home.name, "chain" if chain else "until", "gsd" if chain else None, "/shop/.planning" if chain else None),
            *("/nowhere/shop", "/nowhere/shop", Plan(tuple(units)), ("test",), budget),
            agent=AgentChoice(agent, model="opus"),
            commits=chain,
            lanes=Lanes("/nowhere"),
            worktree=Worktree("/nowhere/shop", "main") if chain else None,
        )
        self.add(ev.RunStarted(ev.FORMAT, f"run-{home.name}", contract, TREE, "b", 4242))

    def add(self, *events, after=0.0):
        self.at += after
        with self.home.ledger.open("ab") as ledger:
            for event in events:
                stamped = msgspec.structs.replace(event, at=self.at, worked=self.at - self._began)
                ledger.write(msgspec.json.encode(stamped) + b"\n")
        return self

    def log(self, stem, text):
        self.home.log(stem).parent.mkdir(parents=True, exist_ok=True)
        self.home.log(stem).write_text(text)

    def begin(self, unit, *steps, workers=(("build", f.Role.BUILD),), **more):
        self._number += 1
        tick = str(self._number)
        self.add(
            ev.TickStarted(tick, unit, self._number, TREE, checks=(TESTS,), **more),
            ev.StepEntered(tick, f.Step.EXECUTE),
        )
        for name, role in workers:
            self.add(
                ev.WorkerStarted(
                    tick,
                    name,
                    role,
                    self._agent,
                    f"ticks/{tick}/{name}",
                    persona=name if role is f.Role.REVIEW else None,
                )
            )
            self.log(f"ticks/{tick}/{name}", stream(self.at, *steps))
        return tick

    def tick(self, unit, action, seconds, usd, failing=0):
        tick = self.begin(unit, ("Edit", {"file_path": "/nowhere/shop/src/app.ts"}), f"ACTION: {action}")
        result = f.WorkerResult(f.WorkerEnd.FINISHED, 0, seconds - 8, f.Spend(usd), action)
        self.add(ev.WorkerExited(tick, "build", result), after=seconds - 8)
        self.log(
            f"ticks/{tick}/check",
            f"  42 passing\n  {failing} failing\n" + "  1) 429 after 100 requests\n" * bool(failing),
        )
        checked = f.CheckResult("npm test", not failing, f"ticks/{tick}/check", int(bool(failing)), 8.0, float(failing))
        self.add(ev.CheckEnded(tick, 0, checked), after=8)
        self._attempts[unit] = attempts = self._attempts.get(unit, 0) + 1
        if failing:
            outcome, standing = f.Outcome.FAILED, f.Standing(unit, attempts=attempts, since=tick)
        else:
            self.add(ev.WorkCommitted(tick, f"{0xA1B2C3D + 0x1357913 * self._number % 2**26:07x}"))
            outcome, standing = f.Outcome.PASSED, f.Standing(unit, f.UnitStatus.PROVEN, attempts, proof=tick)
        return self.add(ev.TickRecorded(tick, outcome, f.Decision((standing,))))

    def gate(self, kind, unit, question, name="g1"):
        (self.home.path / "gates").mkdir(exist_ok=True)
        (self.home.path / f"gates/{name}.diff").write_text(DIFF)
        yes, no = "The branch is merged into main.", "Nothing is merged, and the branch stays."
        return self.add(ev.GateOpened(f.Gate(name, kind, unit, question, yes, no, evidence=f"gates/{name}.diff")))


def plan(phases=PHASES):
    return [
        Unit(f"{phase:02}-{number:02}", title, title, (TESTS,), group=group, file="PLAN.md")
        for phase, (group, titles) in enumerate(phases.items(), 1)
        for number, title in enumerate(titles, 1)
    ]


def goal(text):
    return [Unit("goal", text, text, (TESTS,))]


def _halfway(stage, alive=True):
    loop = stage.loop("phases", plan(), alive=alive, max_cost=5.0)
    loop.tick("01-01", "Scaffolded with Vite", 250, 0.38).tick("01-02", "Added a schema", 410, 0.46, failing=9)
    loop.tick("01-02", "Ran the migration first", 290, 0.52).tick("02-01", "Wrote five routes", 520, 0.81, failing=6)
    return loop.tick("02-01", "Validated the body", 376, 0.64).tick("02-02", "Counted per address", 480, 0.9, failing=1)


def _to_the_end(stage, alive):
    loop = stage.loop("phases", plan(), alive=alive, max_cost=5.0)
    for number, unit in enumerate(plan()):
        loop.tick(unit.id, f"Built {unit.title.lower()}", 200 + 25 * number, 0.3 + 0.07 * (number % 4))
    return loop


def running(stage, alive=True):
    _halfway(stage, alive).begin(
        "02-02",
        ("Read", {"file_path": "/nowhere/shop/src/limit.ts"}),
        ("Bash", {"command": "npm test -- limit"}),
        "The window resets a tick early, so the 101st request gets through. I will fix the bound, and leave the test.",
        ("Edit", {"file_path": "/nowhere/shop/src/limit.ts"}),
    )


def interrupted(stage):
    running(stage, alive=False)


def gate(stage):
    question = "Merge 8 commits into main? 14 files, +612 −31, and the checks are green."
    _to_the_end(stage, True).gate(f.GateKind.MERGE, "03-03", question).add(ev.Rested())


def limit(stage):
    loop = _halfway(stage)
    tick = loop.begin("02-02")
    result = f.WorkerResult(f.WorkerEnd.LIMITED, 1, 2.0, words="You have hit your usage limit")
    loop.add(
        ev.WorkerExited(tick, "build", result), ev.TickRecorded(tick, f.Outcome.TURNED_AWAY, f.Decision()), after=2
    )
    loop.add(ev.WaitStarted(NOW + 57 * 60 + 12, "the usage limit of claude was reached"), ev.Rested())


def finished(stage):
    ending = f.Ending(f.RunStatus.COMPLETED, "All 8 units are proven, after 8 ticks")
    _to_the_end(stage, False).add(ev.BranchesMerged("Merged into main"), ev.RunEnded(ending))


def empty(stage):
    stage.write("loops/fix-flaky/LOOP.md", "---\nname: fix-flaky\n---\n")
    stage.write("prd.json", json.dumps({"userStories": [{"id": "US-1", "title": "Log in", "passes": False}]}))


LEDGER = """# superloop ledger - verify

## Contract
- intent: Hold the rate limiter to its spec
- budget: max_ticks 20 / max_files_per_unit 5 / checkin_every_n_ticks 5
- owns: <branches / ledger>

## Queue
<!-- criterion | proof type | status -->
- [x] AC-1 429 after 100 requests - test - proven
- [ ] AC-2 The limit resets each minute - test - in-progress
- [ ] AC-3 Admins are exempt - manual - blocked(no admin account - ask ops)
- [ ] The header names the limit - curl - unverified
- [ ] <criterion> - <proof type> - unverified

## Ticks
#1 2026-03-04 AC-1 -> failed, directive written (evidence: evidence/1.txt)
#2 2026-03-04 AC-1 -> proven (evidence: evidence/2.txt)
#3 2026-03-04 AC-3 -> blocked

## Counters
- consecutive failures (mission-wide): 1
- ticks used (cumulative, vs budget.max_ticks): 3
- ticks since last check-in (vs budget.checkin_every_n_ticks): 3
"""


def several(stage):
    running(stage)
    flaky = stage.loop("fix-flaky", goal("The suite passes ten times in a row"), alive=False, began=NOW - 7200)
    flaky.tick("goal", "Seeded the clock", 200, 0.2, failing=4).tick("goal", "Awaited the flush", 150, 0.3)
    flaky.add(ev.RunEnded(f.Ending(f.RunStatus.COMPLETED, "Passed on the second try")))
    spec = stage.loop("api-spec", goal("429 after 100 requests"), began=NOW - 900).tick(
        "goal", "Fixed the bound", 300, 0.4
    )
    spec.gate(f.GateKind.MERGE, "goal", 'Merge the fix for "429 after 100 requests"? 1 file, +2 −1').add(ev.Rested())
    stage.write(".superloop/verify/ledger.md", LEDGER)


def crowded(stage):
    """Two live ticks, one of them with several workers."""
    loop = _halfway(stage)
    loop.begin("03-01", ("Edit", {"file_path": "/nowhere/1/shop/src/list.tsx"}), lane=1)
    reviewers = [(persona, f.Role.REVIEW) for persona in ("correctness", "security", "coherence")]
    tick = loop.begin("02-02", ("Read", {"file_path": "/nowhere/shop/src/limit.ts"}), workers=reviewers, reads=True)
    said = Statement((Finding(Severity.HIGH, "src/limit.ts", 12, "the header can be forged"),))
    result = f.WorkerResult(f.WorkerEnd.FINISHED, 0, 40.0, f.Spend(0.12), statement=said)
    loop.add(ev.WorkerExited(tick, "security", result), after=40)


SCENES = {scene.__name__: scene for scene in (running, gate, limit, interrupted, finished, empty, several, crowded)}
