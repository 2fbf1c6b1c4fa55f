"""24 units with a dependency graph, on four lanes, against the best schedule that there is."""

import json
import random
import time

from benchmarks.bench import interleaved, report, scratch

SECONDS, LANES, ROUNDS = 5, 4, 6


def plan():
    """Each unit needs one or two from earlier rounds. So six full rounds are possible, and nothing can be faster."""
    chance, stories = random.Random(8), []
    for number in range(LANES * ROUNDS):
        earlier = range(number // LANES * LANES)
        needs = [f"U{each}" for each in chance.sample(earlier, chance.randint(1, 2))] if earlier else []
        check = [f"test -e made-U{number}"]
        stories.append(
            {"id": f"U{number}", "title": "Unit", "passes": False, "dependsOn": needs, "suggested_tests": check}
        )
    chance.shuffle(stories)  # or the order in the file would give the schedule away
    return json.dumps({"userStories": stories}, indent=1)


def whole_run():
    with scratch(f"sleep {SECONDS}; touch made-$LOOPBOARD_UNIT") as project:
        project.write("prd.json", plan())
        project.commit()
        began = time.perf_counter()
        assert project.cli("run", "prd.json", "--lanes", LANES, "--json").ended == (0, "completed", LANES * ROUNDS)
        return time.perf_counter() - began


def run():
    seconds, best = interleaved(3, ours=whole_run)["ours"], SECONDS * ROUNDS
    report(
        "24 units on four lanes, by the best schedule",
        seconds / best,
        1.15,
        detail=f"{seconds:.1f} s, against {best} s",
    )
