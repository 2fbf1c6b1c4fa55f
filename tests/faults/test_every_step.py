"""Kill the runner before and after each durable step, resume, and require the end of an undisturbed run.

The quick mode takes one point of each kind, and kills at many in one run. The long mode takes every point, and lets
a tick be judged between two kills, so that the second cannot hide what the first did.
"""

import random

import pytest
from faults.steps import distinct
from faults.stories import STORIES
from faults.telling import Telling

from support.depth import LONG

_TEARS = 4


def chosen(points):
    chance, points = random.Random(7), distinct(points)
    tears = chance.sample([point for point in points if point.side == "torn"], _TEARS)
    whole = [point for point in points if point.side != "torn"]
    return {*tears, *(whole if LONG else {point.kind: point for point in chance.sample(whole, len(whole))}.values())}


@pytest.mark.parametrize("name", STORIES)
def test_a_crash_at_any_step_leads_to_the_same_end(project, name):
    telling = Telling(project, STORIES[name])
    undisturbed = telling.play()
    assert (undisturbed["ending"], undisturbed["units"]) == ((1, "completed"), STORIES[name].units)
    points = chosen(telling.passed)
    left, kills, runs = [point for point in telling.passed if point in points], 0, 0
    while left:
        end = telling.play({point.stretch: point for point in left}.values() if LONG else left)
        if not telling.kills and STORIES[name].side_by_side:  # they came in another order this time
            end = telling.play({point.kind for point in left})
            left = [point for point in left if point.kind not in {kill.kind for kill in telling.kills}]
        assert telling.kills, f"no run reaches {left}"
        end["can be brought back"] &= undisturbed["can be brought back"]  # a crash may undo more, and then redo it
        differences = {key: (end[key], undisturbed[key]) for key in end if end[key] != undisturbed[key]}
        assert not differences, f"{differences} after kills at {telling.kills}"
        left, kills, runs = (
            [point for point in left if point not in telling.kills],
            kills + len(telling.kills),
            runs + 1,
        )
    print(f"{name}: {kills} kills in {runs} runs")
