"""Random workers, checks, answers, limits, crashes, clock jumps and git work, against the real runner."""

import pytest
from hypothesis import given, note
from hypothesis import strategies as st
from simulation.loops import KINDS, contracts
from simulation.world import World

from support.depth import seeded


@pytest.mark.parametrize("kind", KINDS)
def test_the_invariants_hold(tmp_path, kind):
    endings = set()

    @seeded(60, 1000)
    @given(
        contract=contracts(kind, tmp_path),
        seed=st.integers(0, 2**32),
        unruly=st.sampled_from([0.3, 0.6, 0.1]),
        fragile=st.sampled_from([0.0, 0.01, 0.04]),
    )
    def simulate(contract, seed, unruly, fragile):
        world = World(contract, tmp_path, seed, unruly, fragile)
        try:
            world.live()
            world.invariants.every_prefix_folds()
            world.invariants.the_users_work_is_theirs()
        except Exception:
            note("\n".join(repr(event)[:300] for event in world.disk.events[-40:]))
            raise
        endings.update(run.ending.status for run in world.state.runs if run.ending)

    simulate()
    assert {"completed", "stalled"} < endings and len(endings) >= 4, "it has become too tame to show much"
