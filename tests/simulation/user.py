"""A user who answers, gives orders and types at random."""

from loopboard.core.model import commands as cmd
from loopboard.core.model.options import Limits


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
