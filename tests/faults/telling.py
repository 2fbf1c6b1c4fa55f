"""Playing a story to its end, with the user's part, and with its runner killed at given points."""

import re
import shutil
import signal
from contextlib import suppress

import psutil
from faults.steps import Tripwire, read_points

from loopboard.core.model import events as ev
from loopboard.core.model.report import exit_code
from loopboard.core.store.home import find_project
from loopboard.core.store.ledger import Ledger
from loopboard.core.store.loop import Loop
from support import forked
from support.ideas import pushed
from support.project import is_gone, until

# Dates, ids and tick numbers may differ. Everything else that the user can see must not.
_GIT = """git log --branches --topo-order --format='%s' --name-status; git branch
git status --porcelain --branch; git stash list; git worktree list --porcelain | grep -c ^worktree"""
_STAMPS = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.+]+Z?)?")


class Telling:
    def __init__(self, project, story):
        self.project, self.story = project, story
        self.passed, self.kills = [], []
        self._scratch = project.root.parent
        story.prepare(project)
        shutil.copytree(project.root, self._scratch / "prepared", symlinks=True)

    def play(self, deadly=()):
        """From the start. Each of the points kills once."""
        self._start_again()
        self._deadly, self._answers = set(deadly), 0
        while not ((loop := self.loop()) and loop.run.ending):
            result = self._run(*self.story.arguments)
            if result.code == 3 and self._answers < 20:
                self._answers += 1
                self._answer(next(iter(result.json["gates"]), None))
            else:
                assert result.code in (exit_code(self.story.ends), -signal.SIGKILL), (
                    f"after kills at {self.kills}:\n{result.err[-3000:]}"
                )
        return self.end()

    def loop(self):
        loops = map(Loop, find_project(self.project.root).homes())
        return next((loop for loop in loops if loop.state.runs), None)

    def end(self):
        events, root = [], self.project.root
        loop = self.loop()
        Ledger(loop.home.ledger).catch_up(lambda event, _: events.append(event))
        run = loop.run
        workers = [(tick, worker) for tick in run.ticks for worker in tick.workers.values()]
        heard = [(tick.unit, worker) for tick, worker in workers if worker.result.end != "cut"]
        cut = [worker for _, worker in workers if worker.result.end == "cut"]
        files = (path for path in root.rglob("*") if path.is_file() and not {".git", "logs"} & set(path.parts))
        ways_back = [said.text if isinstance(said, ev.Noted) else said.restore_command for said in run.remarks]
        history = self.project.sh(_GIT).split("\n")
        return {
            "ending": (len(loop.state.runs), run.ending.status),
            "units": {unit: standing.status for unit, standing in run.standings.items()},
            "attempts": {unit: standing.attempts for unit, standing in run.standings.items()},
            "answers kept": {unit: len(standing.answers) for unit, standing in run.standings.items()},
            "workers heard": sorted((unit, worker.role, worker.persona or "") for unit, worker in heard),
            "whole ticks": run.iterations - sum(worker.role.writes for worker in cut),
            "their cost": run.cost - sum(worker.spend.usd or 0 for worker in cut),
            "commits recorded": sorted(tick.unit for tick in run.ticks if tick.commit),
            "gates opened": loop.state.gates_opened,
            "commands": [type(e.command.request) for e in events if isinstance(e, ev.CommandApplied)],
            "files": {str(path.relative_to(root)): _STAMPS.sub("", path.read_text()) for path in files},
            "can be brought back": {path for said in ways_back for path in said.partition(" -- ")[2].split()},
            "git": sorted(history) if self.story.side_by_side else history,
            "left running": strays(self.project),
        }

    def _run(self, *arguments):
        trace, ticks = self._scratch / "trace", loop.state.ticks.values() if (loop := self.loop()) else ()
        judged = sum(tick.outcome not in (None, "cut") for tick in ticks)
        result = forked.cli(self.project, *arguments, prepare=Tripwire(trace, self._deadly, self._answers, judged))
        self.passed += read_points(trace)
        if result.code == -signal.SIGKILL:
            self._deadly -= {self.passed[-1], self.passed[-1].kind}
            self.kills.append(self.passed[-1])
        return result

    def _answer(self, gate):
        if self.story.rewinds_to and not self.loop().state.rewinds:
            while not (state := self.loop().state).rewinds:  # once it is recorded, the next runner must finish it
                result = self._run("rewind", state.run.standings[self.story.rewinds_to].proof, "--yes")
                assert result.code in (0, -signal.SIGKILL), result.err
            return
        reply, request = self.story.replies.get(gate["kind"], ("approve",)), self.story.revisions.get(gate["kind"])
        if request and request not in [memo.text for memo in self.loop().memory]:
            reply = ("revise", request)
        named = ("--gate", gate["id"]) if reply[0] in ("approve", "reject") else ()
        result = forked.cli(self.project, *reply, *named)
        assert result.code == 0, result.err

    def _start_again(self):
        self.passed, self.kills = [], []
        for folder in (self.project.root, self._scratch / "home/.local"):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self._scratch / "prepared", self.project.root, symlinks=True)
        # Or the clock would decide whether git takes the copies for changed, and with that which steps a run has.
        self.project.sh("git update-index -q --refresh || true")


class WithGitHub(Telling):
    """The pull request's first commit gets a red check, and the next is merged."""

    def __init__(self, project, story, repo):
        super().__init__(project, story)
        self._repo = repo

    def end(self):
        return super().end() | {"pull requests": [(pull.state, sorted(pushed(pull))) for pull in self._repo.pulls]}

    def _answer(self, gate):
        assert gate is None, gate
        pull = self._repo.pulls[0]
        pull.merge() if pull.checks else pull.add_check("tests", "FAILURE", log="red")

    def _start_again(self):
        super()._start_again()
        self._repo.numbered.clear()
        self._repo.git("branch", "-D", "loopboard/prd")


def strays(project):
    """Whatever still runs under one of this project's keepers."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            env = process.environ()
            if env.get("OUT") != str(project.out):
                continue
            if "LOOPBOARD_KEEPER" in env:
                found.append(process.cmdline())
            elif any(word.endswith("keeper.py") for word in process.cmdline()):
                until(lambda idle=process.pid: is_gone(idle), "an idle keeper to notice that its runner is gone")
    return found
