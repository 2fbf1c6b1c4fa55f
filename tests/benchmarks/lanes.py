"""Plans in lanes, each against the best schedule that there is."""

import json
import random
import time
from functools import partial

from benchmarks.bench import interleaved, report, scratch
from support import cluster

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


def whole_run(text, worker_seconds, *flags):
    with scratch(f"sleep {worker_seconds}; touch made-$LOOPBOARD_UNIT") as project:
        project.write("prd.json", text)
        project.commit()
        began, units = time.perf_counter(), len(json.loads(text)["userStories"])
        assert project.cli("run", "prd.json", "--json", *flags).ended == (0, "completed", units)
        return time.perf_counter() - began


def independent(count):
    stories = [{"id": f"U{n}", "title": "Unit", "passes": False, "dependsOn": []} for n in range(count)]
    return json.dumps({"userStories": [each | {"suggested_tests": [f"test -e made-{each['id']}"]} for each in stories]})


def against(best, target, what, *arguments):
    seconds = interleaved(3, ours=partial(whole_run, *arguments))["ours"]
    report(what, seconds / best, target, detail=f"{seconds:.1f} s, against {best} s")


def graph():
    against(SECONDS * ROUNDS, 1.15, "24 units on 4 lanes, by the best schedule", plan(), SECONDS, "--lanes", LANES)


def merge_queue():
    """At best three rounds of a 4 s worker and a 2 s suite, and then the suite once more."""
    against(
        20,
        1.35,
        "12 units on 4 lanes with a suite, by the best",
        independent(12),
        4,
        "--lanes",
        4,
        "--verify",
        "sleep 2",
    )


def through_ssh():
    what = "32 units on 16 lanes through ssh, by the best"
    if lacking := cluster.lacking("sshd"):
        print(f"{what}: not measured, since {lacking}")
        return
    with cluster.sshd() as launcher:
        against(20, 1.5, what, independent(32), 10, "--lanes", 16, "--wrap", launcher)
